import json
from contextlib import suppress
from functools import cache, reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_core.errors import InputError
from memory_core.lab.compare.saved import SavedFolder, dump_comparison, dumped_bytes, load_comparison
from memory_core.lab.report import json_csv, terminal
from tests.support.builders import LOCKER, chatter, compare, locker_script, price, pricing, said, script_of
from tests.support.endpoint import Reply, is_summary

SCRIPT = script_of(
    said("My locker code is 7315."),
    *chatter(1),
    said("Open it.", calls=[({"code": "7315"}, "opened")]),
    system="Be brief.",
    greeting="Hello.",
    facts=[LOCKER],
)
RUN = ("conversations", 0, "runs", 0)
TURN = (*RUN, "records", 2)


@cache
def saved(title="Test"):
    return dump_comparison(compare(SCRIPT, "summarize:max_turns=2", title=title))


def edited(path, value):
    file = json.loads(saved())
    reduce(getitem, path[:-1], file)[path[-1]] = value
    return json.dumps(file).encode()


def shown(comparison):
    return (
        json_csv.comparison_data(comparison),
        json_csv.comparison_csv(comparison),
        terminal.comparison_text(comparison, True),
    )


@pytest.mark.parametrize("scripts", [SCRIPT, [SCRIPT, locker_script(1)]], ids=["one", "set"])
def test_a_paid_comparison_reopens_whole_with_no_model_call(endpoint, scripts):
    endpoint.respond = lambda request: Reply(status=400) if is_summary(request) else Reply()
    model = endpoint.model(key="secret-key")
    prices = pricing(price(3, 7, window=5000), caching=False)
    specs = ("keep-all", "delete:max_turns=2", "summarize:max_turns=2")
    paid = compare(scripts, *specs, prices=prices, keep=0.75, model=model, replies="live", title="周一")
    text = dump_comparison(paid)
    endpoint.requests.clear()
    reopened = load_comparison(text.encode("utf-8-sig"))
    assert shown(reopened) == shown(paid)
    assert (reopened.title, reopened.keep, dump_comparison(reopened)) == ("周一", 0.75, text)
    assert not endpoint.requests
    assert "secret-key" not in text
    assert endpoint.url not in text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a saved comparison"),
        (b"\xff\xfe{}", "not UTF-8"),
        (b"[" * 100_000, "not a saved comparison"),
        (b'{"turns": ["hi"]}', "not a saved comparison"),
        (b'{"kind": "memory-lab comparison", "format": 2}', "newer Memory Lab"),
    ],
    ids=["empty", "utf-16", "deep", "script", "newer"],
)
def test_another_kind_of_file_is_named_as_such(content, message):
    with pytest.raises(InputError, match=message):
        load_comparison(content)


def test_a_file_that_was_cut_short_is_refused():
    with pytest.raises(InputError, match="not a saved comparison"):
        load_comparison(saved().encode()[:-20])


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ((*RUN, "records"), []),
        ((*RUN, "questions"), []),
        ((*RUN, "questions", 0, "requests", 0, "parts"), [99]),
        ((*TURN, "turn"), 7),
        ((*TURN, "stored"), [[3, 1]]),
        ((*TURN, "stored"), [[0, 10**15]]),
        ((*TURN, "stored"), [-1]),
        ((*TURN, "requests"), []),
        ((*TURN, "requests", 0, "reused"), -1),
        ((*TURN, "requests", 0, "parts"), [0] * 1000),
        ((*TURN, "requests", 0, "usage", "input_tokens"), -5),
        ((*TURN, "said", 0, "tokens"), 10**30),
        ((*RUN, "records", 3, "said", 1, "calls", 0, "args"), "[" * 5000),
        (("conversations", 0, "script", "turns", 1, "user"), "something else"),
    ],
    ids=lambda item: str(item[-1]) if isinstance(item, tuple) else "",
)
def test_an_edit_that_would_give_wrong_numbers_is_refused(path, value):
    with pytest.raises(InputError, match="damaged: the records of conversation 1, run 1"):
        load_comparison(edited(path, value))


@pytest.mark.parametrize(
    ("number", "strategy", "message"), [(1, "summarize", "same number"), (2, "trim", "other strat")]
)
def test_conversations_that_do_not_make_a_set_are_refused(number, strategy, message):
    first, second = (json.loads(saved())["conversations"][0] for _ in range(2))
    second["number"], second["runs"][0]["strategy"] = number, strategy
    with pytest.raises(InputError, match=message):
        load_comparison(edited(("conversations",), [first, second]))


def paths(value, path=()):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key)
        yield from paths(item, (*path, key))


@settings(max_examples=150)
@given(st.data(), st.sampled_from([None, -1, 0, 1, 3, 10**400, 1e308, "", "x", [], [[0, 2]], {}, True]))
def test_any_single_edit_is_refused_or_still_shows(draws, value):
    path = draws.draw(st.sampled_from(list(paths(json.loads(saved())))))
    with suppress(InputError):
        assert shown(load_comparison(edited(path, value)))[0]["runs"]


def test_the_folder_keeps_comparisons_under_any_name(home):
    names = ["../up", "周一: a/b"]
    SavedFolder(home).update({name: saved(name) for name in names})
    folder = SavedFolder(home)
    assert dict(folder) == {name: saved(name) for name in names}
    del folder["../up"]
    assert list(folder) == names[1:]
    assert len(list(home.rglob("*.json"))) == 1


def test_a_damaged_file_is_listed_and_can_be_saved_over(home):
    SavedFolder(home)["Test"] = saved()
    [path] = home.rglob("*.json")
    path.write_bytes(b"\xff")
    folder = SavedFolder(home)
    assert list(folder) == [path.name]
    folder["Test"] = saved()
    assert dict(folder) == {"Test": saved()}


def test_its_size_is_known_without_writing_it_out():
    comparison = compare(locker_script(16, words=500), "keep-all", "trim:max_turns=1")
    assert dumped_bytes(comparison) == pytest.approx(len(dump_comparison(comparison).encode()), rel=0.02)
