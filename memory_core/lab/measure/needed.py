"""Needed values: what a recorded tool call shows that the agent had to remember."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from memory_core.lab.measure.trail import Finds, Sought, Trail, first_cut
from memory_core.middleware.tokens import compact_json
from memory_core.records.transcript import Sent, Transcript, holds


@dataclass(frozen=True, slots=True)
class NeededValue:
    turn: int
    name: str
    """The argument that it was passed as."""
    value: str
    dropped_at: int | None
    """The turn from which it stayed lost. As for a fact, an echo does not put that off."""
    at_risk: bool = False
    """The strategy had cut or altered something by then, so that the check could have failed."""
    request: int = 0
    """The place in `Transcript.requests` of the request that needed it."""

    @property
    def missing(self) -> bool:
        return self.dropped_at is not None


def needed_values(transcript: Transcript, system: str) -> list[NeededValue]:
    requests, evidence = transcript.requests, transcript.evidence
    cut = first_cut(requests)
    trail_of = cache(lambda value: Trail(transcript, system, _sought(transcript, evidence, value)).follow(requests))
    found = []
    for position, sent in enumerate(requests):
        reply = transcript.said[sent.request.reply]
        if not reply.recorded or sent.request.discarded:
            continue
        values = {value: name for call in reply.calls for name, value in strings_in(json.loads(call.args))}
        for value, name in values.items():
            origin = _origin(transcript, sent, value) if identifies(value) and value not in system else None
            if origin is None:
                continue
            intact = holds(sent.history, origin)
            dropped_at = None
            if not intact and not _is_sent(transcript, evidence, sent, value):
                dropped_at = trail_of(value).lost_at(requests, position) or sent.turn
            at_risk = cut <= position and (origin < transcript.turns[sent.turn - 1].said.start or not intact)
            found.append(NeededValue(sent.turn, name, value, dropped_at, at_risk, position))
    return found


def strings_in(value: Any) -> Iterator[tuple[str, str]]:
    """Each with the name of its argument."""
    waiting = [("", value)]  # No recursion: a saved file may nest its arguments to any depth.
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, str):
            yield name, value
        elif isinstance(value, dict):
            waiting += reversed(value.items())
        elif isinstance(value, list):
            waiting += [(name, item) for item in reversed(value)]


def identifies(value: str) -> bool:
    return len(value) >= 4 and any(map(str.isdigit, value)) and not any(map(str.isspace, value))


def _origin(transcript: Transcript, sent: Sent, value: str) -> int | None:
    """The latest user or tool message before this request that holds the value."""
    for index in reversed(range(sent.request.reply)):
        message = transcript.said[index]
        if message.is_source and value in message.text:
            return index
    return None


def _is_sent(transcript: Transcript, evidence: list[str], sent: Sent, value: str) -> bool:
    """Anywhere in the request. An example in the tools that the agent started with is no memory."""
    finds, first = _finder(value), transcript.turns[0].sent[0].request.schemas
    example = first is not None and finds(transcript.other[first].text)
    return any(
        finds(transcript.other[part].searchable) if isinstance(part, int) else any(map(finds, evidence[slice(*part)]))
        for part in (*sent.preamble, *sent.history)
        if not (example and part == sent.request.schemas)
    )


def _sought(transcript: Transcript, evidence: list[str], value: str) -> Sought:
    finds = _finder(value)
    naming = [index for index, text in enumerate(evidence) if finds(text)]
    told = next(index for index in naming if transcript.said[index].is_source)
    return Sought(finds, naming, source=[told], first_tellings=[told], reached=told)


def _finder(value: str) -> Finds:
    in_arguments = compact_json(value)[1:-1]
    return lambda text: value in text or in_arguments in text
