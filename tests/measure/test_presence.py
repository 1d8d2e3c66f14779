"""The indexes that judging uses give the same answers as reading each request and each text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_core.lab.measure.presence import Presence
from memory_core.lab.measure.text_search import TextSearch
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


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.text("ab\n", max_size=5), max_size=6), st.text("ab", min_size=1, max_size=3))
def test_a_search_finds_the_texts_that_contain_a_string_and_nothing_across_two(texts, string):
    search, expected = TextSearch(texts), [index for index, text in enumerate(texts) if string in text]
    assert list(search.containing(string)) == expected
    for before in range(len(texts) + 1):
        assert search.last_containing(string, before) == max((i for i in expected if i < before), default=None)
