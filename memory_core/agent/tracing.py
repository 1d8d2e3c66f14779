"""Tracing the messages of a request, or of the state, back to what was said."""

from collections.abc import Sequence
from itertools import chain

from langchain_core.messages import BaseMessage

from memory_core.agent.messages import ROLES, said_index, to_plain
from memory_core.records import Message
from memory_core.tokens import compact_json


def trace(messages: Sequence[BaseMessage], said: Sequence[Message]) -> list[tuple[int, int] | Message]:
    """Ranges of said messages that are there unaltered, and between them the texts that nobody said."""
    found: list[tuple[int, int] | Message] = []
    start = stop = len(said)
    for message in reversed(messages):
        index = _place(message, said, start)
        if index != start - 1:
            found += [(start, stop)] if start < stop else []
            stop = start if index is None else index + 1
        if index is None:
            found.append(to_plain(message))
        else:
            start = index
    found += [(start, stop)] if start < stop else []
    return found[::-1]


def _place(message: BaseMessage, said: Sequence[Message], following: int) -> int | None:
    index = said_index(message)
    if index is not None:
        return index if index < len(said) and _same(message, said[index]) else None
    if "lc_source" in message.additional_kwargs:
        return None
    # A copy has lost its id. Of words that were said twice, it is the nearest before the message that follows it.
    nearest_first = chain(reversed(range(following)), range(following, len(said)))
    text, call_id = message.text, getattr(message, "tool_call_id", "")
    return next(
        (n for n in nearest_first if said[n].text == text and said[n].call_id == call_id and _same(message, said[n])),
        None,
    )


def _same(message: BaseMessage, said: Message) -> bool:
    if said.role != ROLES.get(message.type) or (said.text != message.content and said.text != message.text):
        return False
    return not said.calls or [call.args for call in said.calls] == [
        compact_json(call["args"]) for call in getattr(message, "tool_calls", ())
    ]
