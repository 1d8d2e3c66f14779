"""The indexes that judging uses give the same answers as reading each request and each text."""

import pytest

from memory_core.lab.measure.presence import Presence
from memory_core.records.transcript import holds
from tests.support.builders import LOOK_UP, run, said, script_of

TURNS = [said(f"topic {n}" + " more" * 30, calls=[({"key": f"k{n}"}, "row " * 40)] * (n % 3)) for n in range(9)]


@pytest.mark.parametrize(
    "spec",
    [
        "trim:max_turns=2,keep_first=true",
        "summarize:max_turns=3",
        "clear-tools:max_tokens=200,keep_results=1",
        "retrieve:max_tokens=400",
    ],
)
def test_a_message_is_present_in_just_the_requests_that_hold_it(spec):
    transcript = run(script_of(*TURNS, tools=[LOOK_UP], system="Be brief."), spec).transcript
    presence = Presence(transcript)
    assert presence.first_cut < len(presence.requests)
    for position, sent in enumerate(presence.requests):
        for index in range(len(transcript.said)):
            assert presence.holds(position, ("said", index)) == holds(sent.history, index)
        for index in range(len(transcript.other)):
            assert presence.holds(position, ("other", index)) == (index in (*sent.preamble, *sent.history))
