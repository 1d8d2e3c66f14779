"""Needed values: what a recorded tool call shows that the agent had to remember."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from memory_core.records import Message
from memory_core.tokens import compact_json
from memory_core.transcript import Sent, Transcript


@dataclass(frozen=True)
class NeededValue:
    turn: int
    name: str
    """The argument that it was passed as."""
    value: str
    dropped_at: int | None

    @property
    def missing(self) -> bool:
        return self.dropped_at is not None

    def sentence(self, strategy: str) -> str:
        name = self.name.removesuffix("_ids").removesuffix("_id").replace("_", " ")
        return (
            f"At turn {self.turn} the agent needed {name} {self.value}, "
            f"which {strategy} dropped at turn {self.dropped_at}."
        )


def needed_values(transcript: Transcript, system: str) -> list[NeededValue]:
    requests = [sent for turn in transcript.turns for sent in turn.sent]
    found = []
    for position, sent in enumerate(requests):
        reply = transcript.said[sent.request.reply]
        if not reply.recorded:
            continue
        values = {value: name for call in reply.calls for name, value in _strings("", json.loads(call.args))}
        for value, name in values.items():
            origin = _origin(transcript, sent, value) if _identifies(value) and value not in system else None
            if origin is not None:
                found.append(
                    NeededValue(sent.turn, name, value, _dropped_at(transcript, requests, position, value, origin))
                )
    return found


def _strings(name: str, value: Any) -> Iterator[tuple[str, str]]:
    waiting = [(name, value)]  # No recursion: a saved file may nest its arguments to any depth.
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, str):
            yield name, value
        elif isinstance(value, dict):
            waiting += reversed(value.items())
        elif isinstance(value, list):
            waiting += [(name, item) for item in reversed(value)]


def _identifies(value: str) -> bool:
    return len(value) >= 4 and any(map(str.isdigit, value)) and not any(map(str.isspace, value))


def _origin(transcript: Transcript, sent: Sent, value: str) -> int | None:
    """The latest user or tool message before this request that holds the value."""
    for index in reversed(range(sent.request.reply)):
        message = transcript.said[index]
        if message.role != "assistant" and value in message.text:
            return index
    return None


def _dropped_at(transcript: Transcript, requests: list[Sent], position: int, value: str, origin: int) -> int | None:
    dropped_at = None
    for sent in reversed(requests[: position + 1]):
        if sent.request.reply <= origin or any(_has(m, value) for m in reversed(transcript.messages(sent.history))):
            break
        dropped_at = sent.turn
    return dropped_at


def _has(message: Message, value: str) -> bool:
    return value in message.text or any(compact_json(value)[1:-1] in call.args for call in message.calls)
