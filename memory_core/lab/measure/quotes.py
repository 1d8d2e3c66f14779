"""Checks quoted text: the lines that a recorded call copied from an earlier result, user message or call."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from memory_core.lab.measure.needed import strings_in
from memory_core.lab.measure.presence import Presence
from memory_core.records.record import LOOK_UP, Message
from memory_core.records.transcript import Transcript
from memory_core.text.matching import without_spacing
from memory_core.text.search import TextSearch

SHORTEST_LINE = 30
LONGEST_LINE = 500
"""In characters, white space aside. A longer line is taken in pieces."""


@dataclass(frozen=True, slots=True)
class Quote:
    """Holds the result of checking one request for all the lines that its reply's calls copied."""

    turn: int
    request: int
    """The request's place in `Transcript.requests`."""
    missing: str
    """The first line that the request did not hold, or nothing."""
    at_risk: bool
    """The strategy had cut or altered something by then, so that the check could have failed."""


def quotable(arguments: Any) -> Iterator[tuple[str, str]]:
    """Yield each line of a call's arguments that is too long to be a coincidence, without spacing and as written."""
    for _name, text in strings_in(arguments):
        for line in text.splitlines():
            whole = without_spacing(line)
            for start in range(0, len(whole) - SHORTEST_LINE + 1, LONGEST_LINE):
                yield whole[start : start + LONGEST_LINE], line.strip()


def _quotable_from(message: Message) -> str:
    """Return the text that a later call can quote, without spacing: what the agent was given, or wrote in a call."""
    if message.is_source:
        return without_spacing(message.text)
    arguments = [json.loads(call.args) for call in message.calls if call.name != LOOK_UP]
    return "\n".join(without_spacing(text) for _name, text in strings_in(arguments))


def _line_search(texts: Iterable[str]) -> TextSearch:
    """Prepare texts to be searched for quotable lines, with the largest pieces that the shortest line allows."""
    return TextSearch(texts, piece_length=SHORTEST_LINE // 2, step=SHORTEST_LINE // 2)


def quotes_in(transcript: Transcript, system: str, presence: Presence | None = None) -> list[Quote]:
    """Find each request whose reply quotes earlier text, and check that the request held that text.

    Args:
        transcript: The run.
        system: The script's system prompt. A line that is in it needs no memory.
        presence: The run's index of messages, if the caller has one to share.
    """
    lines_by_position = dict(_lines_in_calls(transcript))
    if not lines_by_position:
        return []
    presence, always_sent = presence or Presence(transcript), without_spacing(system)
    sources = _line_search(map(_quotable_from, transcript.said))
    said = _line_search(map(without_spacing, transcript.evidence))
    other = _line_search(without_spacing(text.searchable) for text in transcript.other)

    def is_anywhere_in_request(line: str, position: int) -> bool:
        """Return whether any message or other text of the request at this position has the line."""
        in_said = any(presence.holds(position, ("said", index)) for index in said.containing(line))
        return in_said or any(presence.holds(position, ("other", index)) for index in other.containing(line))

    quotes = []
    for position, lines in lines_by_position.items():
        sent = presence.requests[position]
        origins = {
            line: origin
            for line in lines
            if line not in always_sent and (origin := sources.last_containing(line, sent.request.reply)) is not None
        }
        if not origins:
            continue
        origin_cut = [line for line, origin in origins.items() if not presence.holds(position, ("said", origin))]
        missing = next((lines[line] for line in origin_cut if not is_anywhere_in_request(line, position)), "")
        is_from_earlier_turn = min(origins.values()) < transcript.turns[sent.turn - 1].said.start
        at_risk = presence.first_cut <= position and (is_from_earlier_turn or bool(origin_cut))
        quotes.append(Quote(sent.turn, position, missing[:LONGEST_LINE], at_risk))
    return quotes


def _lines_in_calls(transcript: Transcript) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the position of each request whose recorded calls have long lines, with those lines from `quotable`."""
    for position, sent in enumerate(transcript.requests):
        reply = transcript.said[sent.request.reply]
        is_used_recording = reply.recorded and not sent.request.discarded
        if is_used_recording and (lines := dict(quotable([json.loads(call.args) for call in reply.calls]))):
            yield position, lines
