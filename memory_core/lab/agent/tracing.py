"""Matches the messages of a request or a state with the messages that were said, to record them as ranges."""

import json
from collections.abc import Sequence
from itertools import chain, compress, count, takewhile
from operator import attrgetter, ne
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolMessage

from memory_core.lab.agent.conversion import ROLES, said_id, said_index
from memory_core.records.transcript import Transcript

Traced = list[tuple[int, int] | BaseMessage]
"""Half-open ranges of said messages that are present unaltered, and between them the messages that nobody said."""


class Tracer:
    """Traces messages back to what was said in a thread's earlier turns, or so far in the current one.

    Attributes:
        said: Everything that has been said. The current turn's draft appends to it.
    """

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self.said = list(transcript.said)

    def trace(self, messages: Sequence[BaseMessage]) -> Traced:
        """Return the messages, with each run of unaltered said messages replaced by its range."""
        earlier, earlier_count = self._trace_earlier_turns(messages)
        # The rest is traced from the end, since a copy is recognised by the message that follows it.
        backwards: Traced = []
        start = stop = len(self.said)  # The range that is being extended.
        for message in reversed(messages[earlier_count:]):
            index = self._index_of(message, following=start)
            if index != start - 1:
                if start < stop:
                    backwards.append((start, stop))
                stop = start if index is None else index + 1
            if index is None:
                backwards.append(message)
            else:
                start = index
        if earlier and isinstance(last := earlier[-1], tuple) and last[1] == start:  # The two ranges meet.
            start = last[0]
            earlier.pop()
        if start < stop:
            backwards.append((start, stop))
        return [*earlier, *reversed(backwards)]

    def _trace_earlier_turns(self, messages: Sequence[Any]) -> tuple[Traced, int]:
        """Trace the messages that come before the current turn in bulk, and return them with their number.

        This works when each is still in its place, altered or not, as in most histories. Otherwise nothing is traced.
        Tracing them one by one makes 1,000 turns over twice as slow.
        """
        end = len(self._transcript.said)
        first = said_index(messages[0]) if messages else None
        if first is None:
            return [], 0
        length = end - first
        if not 0 < length <= len(messages) or said_index(messages[length - 1]) != end - 1:
            return [], 0
        traced: Traced = []
        start = first
        for index in sorted(self._altered_indexes(messages, first)):
            message = messages[index - first]
            if message.id != said_id(index) or type(message.content) is not str:
                return [], 0
            if start < index:
                traced.append((start, index))
            traced.append(message)
            start = index + 1
        if start < end:
            traced.append((start, end))
        return traced, length

    def _altered_indexes(self, messages: Sequence[Any], first: int) -> set[int]:
        """Line the messages up with those said from index `first` on, and return where text or arguments differ."""
        arguments = self._transcript.arguments
        # This compares the whole history for every request, so it is written to run without a Python loop.
        text_differs = map(ne, map(attrgetter("content"), messages), self._transcript.texts[first:])
        altered = set(compress(count(first), text_differs))
        for index in takewhile(lambda index: index >= first, reversed(arguments)):
            calls = getattr(messages[index - first], "tool_calls", ())
            if arguments[index] != [call["args"] for call in calls]:
                altered.add(index)
        return altered

    def _index_of(self, message: BaseMessage, following: int) -> int | None:
        """Return the index of the said message that a message is, unaltered, or None.

        A copy has lost its id, so it is found by its text. If that was said twice, the nearest match before the index
        `following` is taken.
        """
        index = said_index(message)
        if index is not None:
            return index if index < len(self.said) and self._is_unaltered(message, index) else None
        if "lc_source" in message.additional_kwargs:  # A strategy wrote it.
            return None
        text, call_id = message.text, getattr(message, "tool_call_id", "")
        for index in chain(reversed(range(following)), range(following, len(self.said))):
            candidate = self.said[index]
            if candidate.text == text and candidate.call_id == call_id and self._is_unaltered(message, index):
                return index
        return None

    def _is_unaltered(self, message: Any, index: int) -> bool:
        """Tell whether a message has the role, text and call arguments of the said message with that index."""
        original = self.said[index]
        text = message.content if type(message.content) is str else message.text
        if original.role != ROLES.get(message.type) or original.text != text:
            return False
        if not original.calls:
            return True
        arguments = self._transcript.arguments.get(index) or [json.loads(call.args) for call in original.calls]
        return arguments == [call["args"] for call in message.tool_calls]


def messages_of_turn(stored: Sequence[AnyMessage], transcript: Transcript, said: range) -> list[AnyMessage]:
    """Return a turn's stored messages, whether unaltered, altered or copied, and whatever else answers its calls.

    Args:
        stored: The messages that the thread's state holds.
        transcript: The thread's records.
        said: The indexes of the messages that were said in the turn.
    """
    indexes: list[int | None] = []
    for part in transcript.stored:
        indexes += [None] if isinstance(part, int) else range(*part)
    selected, call_ids = [], set()
    for message, index in zip(stored, indexes, strict=True):
        is_of_turn = index in said or said_index(message) in said
        if is_of_turn or (isinstance(message, ToolMessage) and message.tool_call_id in call_ids):
            selected.append(message)
        if isinstance(message, AIMessage):
            call_ids = {call["id"] for call in message.tool_calls} if is_of_turn else set()
    return selected
