"""Tracing the messages of a request, or of the state, back to what was said."""

from collections.abc import Sequence
from itertools import chain

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, ToolMessage

from memory_core.agent.messages import ROLES, said_index, to_plain
from memory_core.records import Message
from memory_core.tokens import compact_json
from memory_core.transcript import Transcript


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
