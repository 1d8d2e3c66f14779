"""Converts between LangChain's messages and the plain messages and usage in records."""

import json
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)

from memory_core.middleware.blocks import compact_json
from memory_core.middleware.tokens import MESSAGE_OVERHEAD, REQUEST_OVERHEAD, count_tokens
from memory_core.records.record import Ending, Message, MessageKey, Parts, Role, ToolCall, Usage
from memory_core.records.transcript import Transcript
from memory_core.text.cleaning import well_formed

ROLES: dict[str, Role] = {"human": "user", "ai": "assistant", "tool": "tool", "system": "system"}
_SOURCES = {"summary": "summarization", "note": "note"}
"""The `lc_source` that marks a message which a strategy wrote, by the message's role."""
_SAID_PREFIX = "said-"


def said_id(index: int) -> str:
    """Return the id of a said message. The id holds its index in the transcript, so requests can be traced to it."""
    return f"{_SAID_PREFIX}{index}"


def said_index(message: BaseMessage) -> int | None:
    """Return the index in a message's id, or None if `said_id` did not make that id."""
    before, _prefix, number = (message.id or "").partition(_SAID_PREFIX)
    return int(number) if not before and number.isdecimal() else None


def ending_of(message: BaseMessage) -> Ending:
    """Return why a reply is not a whole answer, or an empty text if it is whole."""
    reason = message.response_metadata.get("finish_reason")
    return reason if reason in ("length", "content_filter", "refusal") else ""


def storable(value: Any) -> Any:
    """Return JSON data with only the characters and integers that every checkpointer accepts."""
    match value:
        case str():
            return well_formed(value)
        case dict():
            return {storable(key): storable(item) for key, item in value.items()}
        case list():
            return list(map(storable, value))
        case int() if abs(value) >= 2**63:
            return str(value)
    return value


def _role(message: BaseMessage) -> Role:
    """Return a message's role. What a strategy wrote is a summary or a note, except for a filler reply."""
    source = message.additional_kwargs.get("lc_source", "filler")
    if source == "filler":
        return ROLES.get(message.type, "note")
    return "summary" if source == "summarization" else "note"


def key_of(message: Any) -> MessageKey:
    """Return `to_plain(message).key` without building the plain message, since a request may hold hundreds."""
    if type(message.content) is not str:
        return to_plain(message).key
    call_id = message.tool_call_id if message.type == "tool" else ""
    calls = _plain_calls(message) if message.type == "ai" and message.tool_calls else ()
    return _role(message), message.content, call_id, message.name or "", calls


def _plain_calls(reply: AIMessage) -> tuple[ToolCall, ...]:
    return tuple(
        ToolCall(id=call["id"] or "", name=call["name"], args=well_formed(compact_json(call["args"])))
        for call in reply.tool_calls
    )


def to_plain(message: BaseMessage) -> Message:
    """Convert a LangChain message into a record's message, counting its tokens."""
    return Message(
        role=_role(message),
        text=well_formed(message.text),
        tokens=count_tokens([message]),
        calls=_plain_calls(message) if isinstance(message, AIMessage) else (),
        call_id=message.tool_call_id if isinstance(message, ToolMessage) else "",
        name=message.name or "",
        recorded=bool(message.response_metadata.get("recorded")),
        ending=ending_of(message),
    )


def to_langchain(message: Message, id: str) -> AnyMessage:
    """Convert a record's message into a LangChain message with the given id."""
    match message.role:
        case "assistant":
            calls = [{"id": call.id, "name": call.name, "args": json.loads(call.args)} for call in message.calls]
            marks = {"recorded": message.recorded, "finish_reason": message.ending}
            metadata = {name: mark for name, mark in marks.items() if mark}
            return AIMessage(message.text, id=id, tool_calls=calls, response_metadata=metadata)
        case "tool":
            return ToolMessage(message.text, id=id, tool_call_id=message.call_id, name=message.name or None)
        case "system":
            return SystemMessage(message.text, id=id)
        case "summary" | "note":
            return HumanMessage(message.text, id=id, additional_kwargs={"lc_source": _SOURCES[message.role]})
    return HumanMessage(message.text, id=id)


def by_id(transcript: Transcript, parts: Parts) -> dict[str, Message]:
    """Return the messages that some parts point to, in order, by the ids that they have in the agent's state."""
    messages = {}
    for position, part in enumerate(parts):
        if isinstance(part, int):
            messages[f"other-{part}-{position}"] = transcript.other[part]
        else:
            messages.update({said_id(index): transcript.said[index] for index in range(*part)})
    return messages


def usage_of(reply: AIMessage, sent_tokens: int) -> Usage:
    """Return the usage that a reply reports or, if it reports none, our own count from the tokens that were sent."""
    reported = reply.usage_metadata
    if not reported or not reported["input_tokens"]:
        return Usage(
            input_tokens=REQUEST_OVERHEAD + sent_tokens, output_tokens=count_tokens([reply]) - MESSAGE_OVERHEAD
        )
    details: dict[str, Any] = dict(reported.get("input_token_details", {}))
    # The name may begin with a service tier, as in "priority_cache_read".
    cache_reads = (count for name, count in details.items() if name.endswith("cache_read"))
    return Usage(
        input_tokens=reported["input_tokens"],
        output_tokens=reported["output_tokens"],
        reported=True,
        cached_tokens=next(cache_reads, None),
    )


@dataclass(frozen=True)
class SummaryCall:
    """One call that a strategy made to its summariser."""

    usage: Usage
    reply: str
    recorded: bool
    """Whether the reply was played back from a recording."""
