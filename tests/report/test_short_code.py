"""Chat's Code view is run, and what it sends is held against what the app sends."""

import json
from contextlib import ExitStack, closing

import pytest

from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.report.short_code import ESTIMATES, OURS, OWN_SUMMARY, short_code
from memory_core.lab.settings import environment
from memory_core.lab.storage.checkpointers import LABELS
from memory_core.lab.strategies.choice import parse_choice
from tests.report.test_code import load
from tests.support.endpoint import Reply
from tests.support.talk import Talk

LINES = [f"Locker {number} holds " + "a towel and a map, " * 4 + "and that is all." for number in range(6)]
ODD = "\"\"\"'''\\\nimport this\n{model} {0} %s 中文\r\u2028"
in_memory = pytest.mark.parametrize("checkpointer", ["memory"], indirect=True)


@pytest.fixture
def both(chats, checkpointer, endpoint, monkeypatch, tmp_path):
    """The histories that the app and the code send for the same lines, and the difference that the view names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    if url := environment().postgres_url:
        monkeypatch.setenv("DATABASE_URL", url.get_secret_value())
    endpoint.respond = lambda request: Reply("Fine.")

    def histories():
        requests, endpoint.requests[:] = endpoint.requests[:], []
        own = [one["messages"] for one in requests if (one["messages"][0]["content"] or "").startswith(ODD)]
        return [[(message["role"], message["content"]) for message in messages[1:]] for messages in own]

    def run(spec):
        monkeypatch.setattr("memory_core.lab.agent.chats.SYSTEM", ODD)
        talk = Talk(chats, endpoint.model(), spec)
        talk.say(*LINES)
        app, typed = histories(), iter([*LINES, ""])
        code, difference = short_code(parse_choice(spec), talk.model, checkpointer, talk.entry.system, talk.id)
        names = {"input": lambda prompt: next(typed)}
        exec(code, names)
        if hasattr(names["checkpointer"], "conn"):
            stack.enter_context(closing(names["checkpointer"].conn))
        assert names["checkpointer"].get({"configurable": {"thread_id": talk.id}})
        assert (
            len(app) == len(LINES) and len([line for line in code.split("\n") if line]) <= 24
        )  # Four are the endpoint's.
        return app, histories(), difference

    with ExitStack() as stack:
        yield run


@pytest.mark.parametrize("checkpointer", list(LABELS), indirect=True)
def test_every_checkpointer_keeps_the_thread(both):
    app, code, difference = both("delete:max_turns=3")
    assert code == app and len(code[-1]) == 5 and not difference


@in_memory
@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ("keep-all", ""),
        ("trim:max_turns=3", ""),
        ("delete:max_turns=1", ""),
        ("langchain-summarize:trigger=100,keep=3", ""),
        (f"langchain-clear:trigger=50,exclude_tools={json.dumps(['a{b}'])}", ""),
        ("trim:max_turns=3,keep_first=true", OURS),
        ("delete:max_tokens=120,cut_to=0.5", OURS),
        (f"summarize:max_turns=3,prompt={json.dumps('Briefly. ' + ODD)}", OURS),
        ("condense:fold_tokens=400,limit_tokens=200,cache_seconds=0,by_model=true", OURS),
        ("retrieve:max_tokens=120", OURS),
        ("clear-tools", OURS),
    ],
)
def test_it_sends_the_same_history(both, spec, named):
    app, code, difference = both(spec)
    assert code == app and difference == named


@in_memory
@pytest.mark.parametrize(
    "spec", ["trim:max_tokens=100", "delete:max_tokens=100", "trim:max_tokens=1", "delete:max_tokens=1"]
)
def test_a_token_budget_cuts_between_turns_by_an_estimate(both, spec):
    app, code, difference = both(spec)
    assert difference == ESTIMATES
    for ours, theirs in zip(app, code, strict=True):
        assert theirs[0][0] == "user" and theirs[-1] == ours[-1] and abs(len(theirs) - len(ours)) <= 2


@in_memory
@pytest.mark.parametrize("spec", ["summarize:max_turns=3", "summarize:max_turns=1"])
def test_a_summary_lacks_only_the_reply_that_the_view_names(both, spec):
    app, code, difference = both(spec)
    assert difference == OWN_SUMMARY and app[-1][1] == ("assistant", "OK.")
    assert code == [[message for message in history if message != ("assistant", "OK.")] for history in app]


def test_a_plugin_that_presets_one_of_our_classes_is_not_shown_with_the_wrong_defaults(tmp_path, monkeypatch):
    source = """from memory_core.middleware import Trim
from memory_core.plugin import Settings, Strategy

class Small(Settings):
    max_tokens: int = 50

STRATEGY = Strategy(name="small", label="Small", gist="", middleware=Trim, settings=Small)
"""
    (tmp_path / "small.py").write_text(source)
    load(monkeypatch, tmp_path / "small.py")
    assert short_code(parse_choice("small"), ModelChoice(), "memory", "", "1") is None
