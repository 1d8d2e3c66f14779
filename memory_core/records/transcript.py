"""A thread's records put together: what was said, stored and sent at each turn."""

import json
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import Any

from memory_core.records.record import LOOK_UP, OFFLINE, Message, MessageKey, Part, Parts, Record, Request


@dataclass(frozen=True)
class Sent:
    """A request, with its turn's number and its whole history, including the parts reused from the request before."""

    turn: int
    request: Request
    history: Parts

    @property
    def preamble(self) -> list[Part]:
        """Return the parts that come before the history: the tool definitions and the system prompt."""
        return [part for part in (self.request.schemas, self.request.system) if part is not None]


@dataclass(frozen=True)
class Turn:
    """A turn's record, with the indexes of the messages said in the turn, and the requests that it sent."""

    number: int
    record: Record
    said: range
    sent: tuple[Sent, ...]

    @property
    def steps(self) -> list[Sent]:
        """Return the requests whose replies went into the conversation."""
        return [sent for sent in self.sent if not sent.request.discarded]


class Transcript:
    """Joins a thread's records, so that their indexes and parts can be turned back into messages.

    Attributes:
        records: Every record, those of edits included.
        turns: The records that are turns.
        said: Everything that the user, the model and the tools said, in order.
        other: The texts that nobody said, such as prompts, summaries and placeholders.
        other_index: The index of each text in `other`, by its key.
        last_history: The history of the latest request.
        tokens_before: For each index in `said`, and for its end, the tokens of all the messages before it.
        texts: The text of each said message, as a plain list that a request can be compared with quickly.
        arguments: The parsed arguments of each said message that calls tools, by its index, for the same purpose.
    """

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.records: list[Record] = []
        self.turns: list[Turn] = []
        self.said: list[Message] = []
        self.other: list[Message] = []
        self.other_index: dict[MessageKey, int] = {}
        self.last_history: Parts = ()
        self.texts: list[str] = []
        self.arguments: dict[int, list[Any]] = {}
        self.tokens_before = [0]
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        """Append the thread's next record."""
        self.records.append(record)
        start = len(self.said)
        for message in record.said:
            if message.calls:
                self.arguments[len(self.said)] = [json.loads(call.args) for call in message.calls]
            self.said.append(message)
            self.texts.append(message.text)
            self.tokens_before.append(self.tokens_before[-1] + message.tokens)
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
        """Return a transcript that can grow without changing this one."""
        duplicate = Transcript()
        vars(duplicate).update({name: copy(value) for name, value in vars(self).items()})
        return duplicate

    def followed_by(self, record: Record) -> "Transcript":
        """Return a copy with one more record."""
        extended = self.copy()
        extended.add(record)
        return extended

    @property
    def stored(self) -> Parts:
        """Return the parts that the agent's state holds now."""
        return self.records[-1].stored if self.records else ()

    @property
    def requests(self) -> list[Sent]:
        """Return every request of every turn, in order."""
        return [sent for turn in self.turns for sent in turn.sent]

    @property
    def evidence(self) -> list[str]:
        """Return, for each said message, the text that may carry a fact.

        The stand-in's replies only quote earlier messages, so only their calls' arguments count.
        """
        texts = [message.searchable for message in self.said]
        offline_requests = (sent for turn in self.turns if turn.record.model == OFFLINE for sent in turn.sent)
        for sent in offline_requests:
            reply = self.said[sent.request.reply]
            if not reply.recorded:
                texts[sent.request.reply] = "\n".join(call.args for call in reply.calls)
        return texts

    def without_look_ups(self, requests: Iterable[Sent]) -> list[Sent]:
        """Leave out the requests that the model answered with a look-up that the log did not have."""
        return [sent for sent in requests if not self.said[sent.request.reply].looks_up]

    def within_reach(self, sent: Sent) -> Parts:
        """Return the parts that the model could have looked up instead of answering a request."""
        record, schemas = self.turns[sent.turn - 1].record, sent.request.schemas
        can_look_up = record.shelves and schemas is not None and f'"{LOOK_UP}"' in self.other[schemas].text
        return record.stored if can_look_up else ()

    def messages(self, parts: Iterable[Part]) -> list[Message]:
        """Return the messages that some parts point to."""
        messages: list[Message] = []
        for part in parts:
            messages += [self.other[part]] if isinstance(part, int) else self.said[part[0] : part[1]]
        return messages

    def request_messages(self, sent: Sent) -> list[Message]:
        """Return a whole request: its tool definitions, system prompt and history."""
        return self.messages([*sent.preamble, *sent.history])

    def tokens(self, parts: Iterable[Part | None]) -> int:
        """Count the tokens of some parts, skipping any that is None."""
        before = self.tokens_before
        return sum(
            self.other[part].tokens if isinstance(part, int) else before[part[1]] - before[part[0]]
            for part in parts
            if part is not None
        )

    def summaries(self, parts: Parts) -> list[Message]:
        """Return the summaries among some parts."""
        return [self.other[part] for part in parts if isinstance(part, int) and self.other[part].role == "summary"]


def count_messages(parts: Parts) -> int:
    """Count the messages that some parts point to."""
    return sum(1 if isinstance(part, int) else part[1] - part[0] for part in parts)


def count_said(parts: Parts) -> int:
    """Count the said messages that are among the parts, unaltered."""
    return sum(part[1] - part[0] for part in parts if not isinstance(part, int))


def holds(parts: Parts, index: int) -> bool:
    """Tell whether the said message with that index is among the parts, unaltered."""
    return any(not isinstance(part, int) and part[0] <= index < part[1] for part in parts)
