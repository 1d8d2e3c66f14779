import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain.agents.middleware import AgentMiddleware

from memory_core.errors import InputError
from memory_core.lab.stand_in.model import OfflineModel
from memory_core.lab.strategies.built_in import BUILT_IN
from memory_core.lab.strategies.choice import choose, describe_settings, own_choice, parse_choice, stack
from memory_core.lab.strategies.strategy import Helpers


def test_settings_are_read_with_their_types():
    choice = parse_choice(" Trim: max_turns = 2, keep_first=true,cut_to=0.5,")
    assert (choice.name, choice.given) == ("trim", {"max_turns": 2, "keep_first": True, "cut_to": 0.5})
    assert parse_choice("summarize:prompt=Names, then dates,keep_turns=3").given["prompt"] == "Names, then dates"


@given(st.text(st.sampled_from('a=,:" \\{\n中'), min_size=1), st.integers(1, 9))
def test_a_written_choice_reads_back_the_same(prompt, keep_turns):
    choice = choose("summarize", prompt=prompt, keep_turns=keep_turns)
    assert parse_choice(choice.spec).settings == choice.settings


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("trimm", "no strategy 'trimm'. Choose from keep-all, trim"),
        ("trim:max_token=5", "no setting 'max_token'. Its settings: max_tokens"),
        ("keep-all:max_tokens=5", "Its settings: none"),
        ("trim+sumarize:max_tokens=5", "no strategy 'sumarize'"),
        ("trim:max_tokens=5+sumarize", "no strategy 'sumarize'"),
        ("trim+", "no strategy ''"),
        ("trim+trim", "only once"),
        ("trim:500", "key=value"),
        ("trim:max_tokens=0", "max_tokens"),
        ("trim:max_tokens=2,000", "max_tokens"),
        ("trim:cut_to=1.5", "cut_to"),
        ("trim:cut_to=NaN", "cut_to"),
    ],
)
def test_a_bad_choice_names_the_cause(spec, message):
    with pytest.raises(InputError, match=message):
        parse_choice(spec)


def test_every_budget_has_the_same_default():
    assert {choose(s.name).settings.get(key) for s in BUILT_IN for key in ("max_tokens", "trigger")} == {2000, None}


def test_settings_in_words_leave_out_what_has_no_effect():
    assert describe_settings({"max_tokens": 2000, "max_turns": 1, "keep_first": False}) == "1 turn"
    assert describe_settings({"max_tokens": 2000, "max_turns": None, "cut_to": 0.5}) == "2,000 tokens, cut to 50%"


@given(st.lists(st.sampled_from(["+trim", "+", "a", '"', "\\", "=1", ":", ","]), min_size=1).map("".join))
def test_a_stack_reads_back_the_same_whatever_its_text_holds(prompt):
    choice = stack([choose("summarize", prompt=prompt), choose("langchain-clear", exclude_tools=[prompt])])
    assert parse_choice(choice.spec) == choose(choice.name, **json.loads(json.dumps(choice.given))) == choice


def test_each_part_of_a_stack_takes_its_own_settings():
    choice = parse_choice("Clear-tools + summarize:max_tokens=4000")
    assert [part.settings["max_tokens"] for part in choice.parts] == [2000, 4000]
    assert (choice.spec, choice.label) == ("clear-tools+summarize:max_tokens=4000", "Clear tools + Summarize")
    assert describe_settings(choice.given) == "Summarize: 4,000 tokens"
    with pytest.raises(InputError, match="no setting 'max_tokens'"):
        choose(choice.name, max_tokens=5)


@pytest.mark.parametrize("prompt", ["names+dates", "C++ and 1+1"])
def test_a_plus_in_unquoted_text_is_text_unless_a_strategy_follows(prompt):
    assert parse_choice(f"summarize:prompt={prompt}+trim").given == {"summarize.prompt": prompt}


@pytest.mark.parametrize("typed", ["a,b_c", "a, b_c", '["a","b_c"]', "[a,b_c]", '"a b_c"', "a|b_c"])
def test_tool_names_are_read_however_they_are_typed(typed):
    choice = parse_choice(f"langchain-clear:exclude_tools={typed},keep=1")
    assert choice.given == {"exclude_tools": ["a", "b_c"], "keep": 1}
    assert describe_settings(choice.given, choice.name) == "1 result kept, except a, b_c"


def test_a_users_own_middleware_is_built_afresh_and_never_taken_for_another():
    one, other = (own_choice("ours + theirs", lambda model: AgentMiddleware()) for _ in range(2))
    [first], [second] = (one.middleware(Helpers(OfflineModel())) for _ in range(2))
    assert first is not second
    assert one.key != other.key
    assert (one.label, one.spec, one.settings, one.picklable) == ("ours + theirs", "ours + theirs", {}, False)


@pytest.mark.parametrize(
    ("name", "factory", "message"),
    [
        ("trim", lambda model: [], "name that no strategy has"),
        ("ours", [AgentMiddleware()], "lambda model"),
        ("ours", lambda: [], "lambda model"),
        ("ours", lambda model: None, "not NoneType"),
    ],
)
def test_a_mistake_in_own_middleware_is_named(name, factory, message):
    with pytest.raises(InputError, match=message):
        own_choice(name, factory).middleware(Helpers(OfflineModel()))
