"""A thread's records put together: what was said, stored and sent at each turn."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from memory_core.records.record import LOOK_UP, OFFLINE, Message, MessageKey, Part, Parts, Record, Request


@dataclass(frozen=True)
class Sent:
    """A request with its history written out in full."""

    turn: int
    request: Request
    history: Parts

    @property
    def preamble(self) -> list[Part]:
        return [part for part in (self.request.schemas, self.request.system) if part is not None]


@dataclass(frozen=True)
class Turn:
    number: int
    record: Record
    said: range
    sent: tuple[Sent, ...]

    @property
    def steps(self) -> list[Sent]:
        """The requests whose replies went into the conversation."""
        return [sent for sent in self.sent if not sent.request.discarded]


class Transcript:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.records: list[Record] = []
        self.turns: list[Turn] = []
        self.said: list[Message] = []
        self.other: list[Message] = []
        self.other_index: dict[MessageKey, int] = {}
        self.last_history: Parts = ()
        # What was said, in the form that a request is quickest compared with.
        self.texts: list[str] = []
        self.arguments: dict[int, list[Any]] = {}
        self._tokens_before = [0]
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        self.records.append(record)
        start = len(self.said)
        for message in record.said:
            if message.calls:
                self.arguments[len(self.said)] = [json.loads(call.args) for call in message.calls]
            self.said.append(message)
            self.texts.append(message.text)
            self._tokens_before.append(self._tokens_before[-1] + message.tokens)
        for message in record.other:
            self.other_index[message.key] = len(self.other)
            self.other.append(message)
        if record.turn is not None:
            sent = []
            for request in record.requests:
                self.last_history = self.last_history[: request.reused] + request.parts
                sent.append(Sent(record.turn, request, self.last_history))
            self.turns.append(Turn(record.turn, record, range(start, len(self.said)), tuple(sent)))

    def copy(self) -> "Transcript":
        twin = Transcript()
        vars(twin).update(
            {name: value if isinstance(value, tuple) else value.copy() for name, value in vars(self).items()}
        )
        return twin

    def followed_by(self, record: Record) -> "Transcript":
        twin = self.copy()
        twin.add(record)
        return twin

    @property
    def stored(self) -> Parts:
        return self.records[-1].stored if self.records else ()

    @property
    def requests(self) -> list[Sent]:
        return [sent for turn in self.turns for sent in turn.sent]

    @property
    def evidence(self) -> list[str]:
        """For each said message, the text that may carry a fact. The stand-in's replies only quote, so they do not."""
        texts = [message.searchable for message in self.said]
        for sent in (sent for turn in self.turns if turn.record.model == OFFLINE for sent in turn.sent):
            if not (reply := self.said[sent.request.reply]).recorded:
                texts[sent.request.reply] = "\n".join(call.args for call in reply.calls)
        return texts

    def without_look_ups(self, requests: Iterable[Sent]) -> list[Sent]:
        return [sent for sent in requests if not self.said[sent.request.reply].looks_up]

    def within_reach(self, sent: Sent) -> Parts:
        """What the model could have looked up instead of answering that request."""
        record, schemas = self.turns[sent.turn - 1].record, sent.request.schemas
        offered = record.shelves and schemas is not None and f'"{LOOK_UP}"' in self.other[schemas].text
        return record.stored if offered else ()

    def messages(self, parts: Iterable[Part]) -> list[Message]:
        found: list[Message] = []
        for part in parts:
            found += [self.other[part]] if isinstance(part, int) else self.said[part[0] : part[1]]
        return found

    def request_messages(self, sent: Sent) -> list[Message]:
        """The whole request: tool definitions, system prompt and history."""
        return self.messages([*sent.preamble, *sent.history])

    def tokens(self, parts: Iterable[Part | None]) -> int:
        before = self._tokens_before
        return sum(
            self.other[part].tokens if isinstance(part, int) else before[part[1]] - before[part[0]]
            for part in parts
            if part is not None
        )

    def summaries(self, parts: Parts) -> list[Message]:
        return [self.other[p] for p in parts if isinstance(p, int) and self.other[p].role == "summary"]


def count_messages(parts: Parts) -> int:
    return sum(1 if isinstance(part, int) else part[1] - part[0] for part in parts)


def count_said(parts: Parts) -> int:
    """How many said messages are among the parts, unaltered."""
    return sum(part[1] - part[0] for part in parts if not isinstance(part, int))


def holds(parts: Parts, index: int) -> bool:
    """Whether the said message is among the parts, unaltered."""
    return any(not isinstance(part, int) and part[0] <= index < part[1] for part in parts)
