"""Checks needed values: the identifiers that a recorded tool call shows that the agent had to remember."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse
from typing import Any

from memory_core.lab.measure.presence import Presence
from memory_core.lab.measure.trail import Target, Trail
from memory_core.records.transcript import Transcript
from memory_core.text.search import TextSearch


@dataclass(frozen=True, slots=True)
class NeededValue:
    """Holds the result of checking one value in the request whose reply used it."""

    turn: int
    name: str
    """The argument that the value was passed as."""
    value: str
    dropped_at: int | None
    """The turn from which the value stayed lost. A recorded reply that repeats it later does not change that."""
    at_risk: bool = False
    """The strategy had cut or altered something by then, so that the check could have failed."""
    request: int = 0
    """The place in `Transcript.requests` of the request that needed the value."""

    @property
    def missing(self) -> bool:
        """Return whether the request lacked the value."""
        return self.dropped_at is not None


def needed_values(transcript: Transcript, system: str, presence: Presence | None = None) -> list[NeededValue]:
    """Find each value that a recorded call took from an earlier message, and check that its request held the value.

    Args:
        transcript: The run.
        system: The script's system prompt. A value that is in it needs no memory.
        presence: The run's index of messages, if the caller has one to share.
    """
    passed = [(position, name, value) for position, name, value in _passed_values(transcript) if value not in system]
    if not passed:
        return []
    presence = presence or Presence(transcript)
    sources = _identifier_search(message.text if message.is_source else "" for message in transcript.said)
    said = _identifier_search(transcript.evidence)
    other = _identifier_search(text.searchable for text in transcript.other)
    target_of = cache(lambda value: _target(transcript, said, other, value))
    trail_of = cache(lambda value: Trail(transcript, presence, system, target_of(value)))
    results = []
    for position, name, value in passed:
        sent = presence.requests[position]
        origin = sources.last_containing(value, before=sent.request.reply)
        if origin is None:
            continue
        holds_origin = presence.holds(position, ("said", origin))
        dropped_at = None
        if not holds_origin and not _is_anywhere_in_request(transcript, presence, position, target_of(value)):
            dropped_at = trail_of(value).lost_at(position) or sent.turn
        is_from_earlier_turn = origin < transcript.turns[sent.turn - 1].said.start
        at_risk = presence.first_cut <= position and (is_from_earlier_turn or not holds_origin)
        results.append(NeededValue(sent.turn, name, value, dropped_at, at_risk, position))
    return results


def strings_in(value: Any) -> Iterator[tuple[str, str]]:
    """Yield each string in a call's arguments, at any depth, after the name of its argument."""
    waiting = [("", value)]  # No recursion: a saved file may nest its arguments to any depth.
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, str):
            yield name, value
        elif isinstance(value, dict):
            waiting += reversed(value.items())
        elif isinstance(value, list):
            waiting += [(name, item) for item in reversed(value)]


def is_identifier(value: str) -> bool:
    """Return whether a string looks like an identifier: four or more characters, with a digit and no space."""
    return len(value) >= 4 and any(map(str.isdigit, value)) and not any(map(str.isspace, value))


def _identifier_search(texts: Iterable[str]) -> TextSearch:
    """Prepare texts to be searched for identifiers. A word of letters alone cannot hold one, and is left out."""
    return TextSearch(" ".join(filterfalse(str.isalpha, text.split())) for text in texts)


def _passed_values(transcript: Transcript) -> Iterator[tuple[int, str, str]]:
    """Yield the request's position, the argument's name and the value, for each identifier in a recorded call."""
    for position, sent in enumerate(transcript.requests):
        reply = transcript.said[sent.request.reply]
        if reply.recorded and not sent.request.discarded:
            names = {value: name for call in reply.calls for name, value in strings_in(json.loads(call.args))}
            yield from ((position, name, value) for value, name in names.items() if is_identifier(value))


def _target(transcript: Transcript, said: TextSearch, other: TextSearch, value: str) -> Target:
    """Describe a value for its trail. The value may be written plainly, or escaped as in a call's arguments."""
    spellings = {value, json.dumps(value, ensure_ascii=False)[1:-1]}
    mentions = sorted({index for spelling in spellings for index in said.containing(spelling)})
    told = next(index for index in mentions if transcript.said[index].is_source)
    return Target(
        is_in=lambda text: any(spelling in text for spelling in spellings),
        mentions=mentions,
        source=[told],
        first_tellings=[told],
        told_by=told,
        other_texts=[index for spelling in spellings for index in other.containing(spelling)],
    )


def _is_anywhere_in_request(transcript: Transcript, presence: Presence, position: int, target: Target) -> bool:
    """Return whether a request has a value anywhere, even in a recorded reply that only repeats it.

    A value that the agent's first tool definitions give as an example does not count there.
    """
    texts = set(target.other_texts)
    if presence.requests[0].request.schemas in texts:
        texts.discard(presence.requests[position].request.schemas)
    in_said = any(presence.holds(position, ("said", index)) for index in target.mentions)
    return in_said or any(presence.holds(position, ("other", index)) for index in texts)
