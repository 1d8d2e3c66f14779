"""Tracing the messages of a request, or of the state, back to what was said."""

import json
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolMessage

from memory_core.agent.messages import ROLES, said_index
from memory_core.transcript import Transcript


class Tracer:
    """Knows what a thread's earlier turns said, and what this one has so far."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self.said = list(transcript.said)

    def trace(self, messages: Sequence[BaseMessage]) -> list[tuple[int, int] | BaseMessage]:
        """Ranges of said messages that are there unaltered, and between them the messages that nobody said."""
        first, opening = self._opening(messages)
        found: list[tuple[int, int] | BaseMessage] = []
        start = stop = len(self.said)
        for message in reversed(messages[opening:]):
            index = self._place(message, start)
            if index != start - 1:
                found += [(start, stop)] if start < stop else []
                stop = start if index is None else index + 1
            if index is None:
                found.append(message)
            else:
                start = index
        joined = opening and start == first + opening
        ranges = [(first, stop)] if joined else [(first, first + opening), (start, stop)]
        return [*(part for part in ranges if part[0] < part[1]), *reversed(found)]

    def _opening(self, messages: Sequence[Any]) -> tuple[int, int]:
        """The start and length of the run that the messages open with, if it reaches this turn unaltered.

        Most histories do. Tracing them message by message makes 1,000 turns over twice as slow.
        """
        first, texts = said_index(messages[0]) if messages else None, self._transcript.texts
        if first is None or list(map(attrgetter("content"), messages[: len(texts) - first])) != texts[first:]:
            return 0, 0
        for index, arguments in reversed(self._transcript.arguments.items()):
            if index < first:
                break
            if arguments != [call["args"] for call in getattr(messages[index - first], "tool_calls", ())]:
                return 0, 0
        return first, max(0, len(texts) - first)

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
