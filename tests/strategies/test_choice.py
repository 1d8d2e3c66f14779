import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_core.errors import InputError
from memory_core.strategies.choice import choose, describe_settings, parse_choice
from memory_core.strategies.registry import BUILT_IN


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
    assert {choose(s.name).settings["max_tokens"] for s in BUILT_IN if s.middleware} == {2000}


def test_settings_in_words_leave_out_what_has_no_effect():
    assert describe_settings({"max_tokens": 2000, "max_turns": 1, "keep_first": False}) == "1 turn"
    assert describe_settings({"max_tokens": 2000, "max_turns": None, "cut_to": 0.5}) == "2,000 tokens, cut to 50%"
