"""Quoted text: lines that a recorded call copied from an earlier result, user message or call of the agent's own."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from memory_core.lab.measure.needed import strings_in
from memory_core.lab.measure.trail import first_cut
from memory_core.records.record import LOOK_UP, Message
from memory_core.records.transcript import Transcript, holds
from memory_core.text.matching import squeezed

SHORTEST_LINE = 30
LONGEST_LINE = 500
"""In characters, white space aside. A longer line is taken in pieces."""


@dataclass(frozen=True, slots=True)
class Quote:
    """All the lines that one request's calls copied are one check."""

    turn: int
    request: int
    """Its place in `Transcript.requests`."""
    missing: str
    """The first line that the request did not hold, or nothing."""
    at_risk: bool


def quotable(arguments: Any) -> Iterator[tuple[str, str]]:
    """Yield each line that is too long to be a coincidence, squeezed and as written."""
    for _name, text in strings_in(arguments):
        for line in text.splitlines():
            whole = squeezed(line)
            for start in range(0, len(whole) - SHORTEST_LINE + 1, LONGEST_LINE):
                yield whole[start : start + LONGEST_LINE], line.strip()


def _quotable_from(message: Message) -> str:
    """Return the text that a later call can quote, squeezed: what the agent was given, or wrote in a call."""
    if message.is_source:
        return squeezed(message.text)
    arguments = [json.loads(call.args) for call in message.calls if call.name != LOOK_UP]
    return "\n".join(squeezed(text) for _name, text in strings_in(arguments))


def quotes_in(transcript: Transcript, system: str) -> list[Quote]:
    """Find each request whose reply quotes earlier text, and check that the request held that text."""
    requests, said, always_sent = transcript.requests, transcript.said, squeezed(system)
    copying = {
        position: lines
        for position, sent in enumerate(requests)
        if said[sent.request.reply].recorded and not sent.request.discarded
        if (lines := dict(quotable([json.loads(call.args) for call in said[sent.request.reply].calls])))
    }
    if not copying:
        return []
    evidence, other = list(map(squeezed, transcript.evidence)), [squeezed(one.searchable) for one in transcript.other]
    given = [f"{_quotable_from(message)}\n" for message in said]
    pool, starts, cut = "".join(given), [0, *accumulate(map(len, given))], first_cut(requests)
    found = []
    for position, lines in copying.items():
        sent = requests[position]
        places = {line: pool.rfind(line, 0, starts[sent.request.reply]) for line in lines if line not in always_sent}
        origins = {line: bisect_right(starts, at) - 1 for line, at in places.items() if at >= 0}
        if not origins:
            continue
        moved = [line for line, origin in origins.items() if not holds(sent.history, origin)]
        parts = (*sent.preamble, *sent.history) if moved else ()
        held = "\n".join(other[p] if isinstance(p, int) else "\n".join(evidence[p[0] : p[1]]) for p in parts)
        missing = next((lines[line][:LONGEST_LINE] for line in moved if line not in held), "")
        earlier = min(origins.values()) < transcript.turns[sent.turn - 1].said.start
        found.append(Quote(sent.turn, position, missing, cut <= position and (earlier or bool(moved))))
    return found
