"""Tracing the messages of a request, or of the state, back to what was said."""

import json
from collections.abc import Sequence
from itertools import chain, compress, count, takewhile
from operator import attrgetter, ne
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolMessage

from memory_core.lab.agent.messages import ROLES, said_id, said_index
from memory_core.records.transcript import Transcript

Traced = list[tuple[int, int] | BaseMessage]


class Tracer:
    """Knows what a thread's earlier turns said, and what this one has so far."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self.said = list(transcript.said)

    def trace(self, messages: Sequence[BaseMessage]) -> Traced:
        """Ranges of said messages that are there unaltered, and between them the messages that nobody said."""
        opening, length = self._opening(messages)
        found: Traced = []
        start = stop = len(self.said)
        for message in reversed(messages[length:]):
            index = self._place(message, start)
            if index != start - 1:
                found += [(start, stop)] if start < stop else []
                stop = start if index is None else index + 1
            if index is None:
                found.append(message)
            else:
                start = index
        if opening and isinstance(last := opening[-1], tuple) and last[1] == start:
            start = last[0]
            opening.pop()
        return [*opening, *([(start, stop)] if start < stop else []), *reversed(found)]

    def _opening(self, messages: Sequence[Any]) -> tuple[Traced, int]:
        """The messages up to this turn and their number, if each is in its place, altered or not.

        In most histories they are. Tracing them one by one makes 1,000 turns over twice as slow.
        """
        texts, arguments = self._transcript.texts, self._transcript.arguments
        first = said_index(messages[0]) if messages else None
        if first is None or not 0 < (length := len(texts) - first) <= len(messages):
            return [], 0
        if said_index(messages[length - 1]) != len(texts) - 1:
            return [], 0
        altered = set(compress(count(first), map(ne, map(attrgetter("content"), messages), texts[first:])))
        for index in takewhile(first.__le__, reversed(arguments)):
            if arguments[index] != [call["args"] for call in getattr(messages[index - first], "tool_calls", ())]:
                altered.add(index)
        found: Traced = []
        start = first
        for index in sorted(altered):
            message = messages[index - first]
            if message.id != said_id(index) or type(message.content) is not str:
                return [], 0
            found += [(start, index), message] if start < index else [message]
            start = index + 1
        return found + ([(start, len(texts))] if start < len(texts) else []), length

    def _place(self, message: BaseMessage, following: int) -> int | None:
        index = said_index(message)
        if index is not None:
            return index if index < len(self.said) and self._same(message, index) else None
        if "lc_source" in message.additional_kwargs:
            return None
        # A copy has lost its id. Of words that were said twice, it is the nearest before the message that follows it.
        nearest_first = chain(reversed(range(following)), range(following, len(self.said)))
        text, call_id, said = message.text, getattr(message, "tool_call_id", ""), self.said
        alike = (n for n in nearest_first if said[n].text == text and said[n].call_id == call_id)
        return next((n for n in alike if self._same(message, n)), None)

    def _same(self, message: Any, index: int) -> bool:
        said, content = self.said[index], message.content
        if said.role != ROLES.get(message.type) or said.text != (content if type(content) is str else message.text):
            return False
        if not said.calls:
            return True
        arguments = self._transcript.arguments.get(index) or [json.loads(call.args) for call in said.calls]
        return arguments == [call["args"] for call in message.tool_calls]


def of_turn(stored: Sequence[AnyMessage], transcript: Transcript, said: range) -> list[AnyMessage]:
    """A turn's stored messages: as said, altered or copied, and whatever else answers its calls."""
    places = [n for part in transcript.stored for n in ([None] if isinstance(part, int) else range(*part))]
    found, calls = [], set()
    for message, place in zip(stored, places, strict=True):
        own = place in said or said_index(message) in said
        if own or (isinstance(message, ToolMessage) and message.tool_call_id in calls):
            found.append(message)
        if isinstance(message, AIMessage):
            calls = {call["id"] for call in message.tool_calls} if own else set()
    return found
