import pytest

from memory_core.lab.report.losses import value_sentence
from tests.support.builders import LOOK_UP, chatter, run, run_live, said, script_of, speak_the_script

ORDER = said("My order is 48213.")
TRACK = said("Track it.", calls=[({"order_id": "48213"}, "on its way")])


def needed(spec, *turns, **fields):
    return [(value.turn, value.value, value.dropped_at) for value in run(script_of(*turns, **fields), spec).needed]


def test_a_missing_value_names_the_turn_that_dropped_it():
    [value] = run(script_of(ORDER, *chatter(4), TRACK), "trim:max_turns=3").missing
    assert value_sentence(value, "Trim") == "At turn 6 the agent needed order 48213, which Trim dropped at turn 4."


def test_which_arguments_are_needed_values():
    args = {
        "deep": [{"ids": ["AB12", "ZX90"]}],
        "short": "A12",
        "no_digit": "ABCD",
        "spaced": "12 Elm",
        "number": 5555,
        "from_system": "SYS1",
        "from_reply": "OWN1",
        "new": "NEW1",
    }
    first = said("xAB12x A12 ABCD 12 Elm 5555 SYS1", "OWN1", calls=[({}, "ZX90")])
    second = said("Go.", calls=[(args, "NEW1"), ({"again": "AB12"}, "")])
    assert needed("keep-all", first, second, system="Branch SYS1.") == [(2, "AB12", None), (2, "ZX90", None)]


@pytest.mark.parametrize(("spec", "dropped_at"), [("trim:max_turns=2", None), ("trim:max_turns=1", 2)])
def test_an_earlier_call_s_arguments_keep_a_value(spec, dropped_at):
    assert needed(spec, ORDER, TRACK, TRACK)[-1] == (3, "48213", dropped_at)


def test_a_summary_keeps_a_value():
    assert needed("summarize:max_turns=1", ORDER, *chatter(1), TRACK) == [(3, "48213", None)]


def test_live_calls_are_not_scored(endpoint):
    script = script_of(ORDER, TRACK, tools=[LOOK_UP])
    speak_the_script(endpoint, script)
    result, requests = run_live(endpoint, script, "trim:max_turns=1")
    assert requests[-1]["messages"][-1]["content"] == "on its way"
    assert result.needed == []
