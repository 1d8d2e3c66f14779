"""Reads a list of messages, as any provider, LangChain or ShareGPT writes it."""

from typing import Any

from memory_core.errors import InputError
from memory_core.logs.fields import as_text, by_conversation, first, mapping, mappings, parse_if_json
from memory_core.logs.formats.blocks import (
    ACKNOWLEDGEMENTS,
    CALLS,
    call_entries,
    content_entries,
    result_entries,
    summary_entries,
    text_entries,
    typed_block,
)
from memory_core.logs.reading import Contents, LogEntry, MessageLog, omitted, quoted
from memory_core.logs.refusals import BAD_DATA_ERRORS, attempt, error_at, require_all
from memory_core.logs.speakers import is_conversation_id, known_role, plain_name, role_of
from memory_core.logs.times import find_time, is_newest_first
from memory_core.logs.token_counts import USAGE_KEYS, find_usage
from memory_core.text.language import _

_SPEAKER_KEYS = ("role", "from", "sender", "speaker", "author", "type")
_CONTENT_KEYS = ("content", "parts", "value", "text", "message", "refusal", "output")
_PLAIN_KEYS = frozenset(("role", "content", "tool_calls", "tool_call_id"))
# The fields of a message that are not read, each with the kind in LeftOut that it is counted as.
_OTHER_PARTS = {
    "reasoning_content": "thinking",
    "reasoning": "thinking",
    "thinking": "thinking",
    "thoughts": "thinking",
    "audio": "audio",
    "images": "image",
    "invalid_tool_calls": "malformed call",
}
_RESULT_ITEMS = ("_call_output", "tool_search_output")
_SUMMARY_ITEMS = ("compaction", "compaction_summary")
_OTHER_ITEMS = ("item_reference", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "ghost_snapshot")


def is_message(item: object) -> bool:
    """Return whether the item is a message in any known form, or an item of the Responses API."""
    if isinstance(item, dict) and "role" in item:
        return True
    message = fields_of(item)
    if "role" in message or _is_responses_item(message):
        return True
    return bool(role_of(_speaker(message))) and any(key in message for key in _CONTENT_KEYS)


def holds_messages(value: object) -> bool:
    """Return whether the value is a list with a message among its first items."""
    return isinstance(value, list) and any(map(is_message, value[:100]))


def format_of(messages: list[Any]) -> str:
    """Return the name, for people, of the format that the first messages are in."""
    for message in map(fields_of, messages[:8]):
        blocks = mappings(first(message, "content", "parts"))
        if "from" in message:
            return "ShareGPT"
        if "role" not in message and role_of(message.get("type")):
            return _("LangChain messages")
        if blocks and "type" not in blocks[0]:
            return _("Gemini contents") if "parts" in message else _("Bedrock messages")
        if blocks and "parts" in message:
            return _("OpenTelemetry messages") if "content" in blocks[0] else _("messages with parts")
        if any(block.get("type") in ("tool_use", "thinking", "image") for block in blocks):
            return _("Anthropic messages")
    return _("OpenAI messages")


def read_messages(messages: list[Any]) -> list[LogEntry]:
    """Read messages, last first if their dates run backwards. Raise InputError with the number of a bad one."""
    entries: list[LogEntry] = []
    numbered = list(enumerate(messages, 1))
    if is_newest_first(find_time(mapping(item)) for item in messages):
        numbered.reverse()
    for number, item in numbered:
        try:
            entries += read_message(item)
        except BAD_DATA_ERRORS as error:
            raise error_at(_("message {number}", number=number), error) from None
    return without_acknowledgements(entries)


def without_acknowledgements(entries: list[LogEntry]) -> list[LogEntry]:
    """Mark as inserted the replies that Gemini CLI writes itself after its context or a summary."""
    for place, entry in enumerate(entries):
        if entry.text in ACKNOWLEDGEMENTS and place and entries[place - 1].kind in ("context", "summary"):
            entries[place] = omitted("inserted")[0]
    return entries


def read_message(item: Any) -> list[LogEntry]:
    """Read one message into entries. A reply that has usage starts with the entry of its request."""
    if type(item) is dict and item.keys() <= _PLAIN_KEYS and (entries := _plain_entries(item)):
        return entries
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str):
        known_role(item[0])  # Raises the right error for a [role, text] pair whose role is unknown.
    message = fields_of(item)
    entries = _item_entries(message) if _is_responses_item(message) else _message_entries(message)
    if any(key in message for key in USAGE_KEYS) or message.get("response_metadata"):
        tokens = find_usage(message, mapping(message, "response_metadata"))
        if tokens and role_of(_speaker(message)) == "assistant":
            entries.insert(0, LogEntry("request", data=tokens))
    if (time := find_time(message)) is not None:
        for entry in entries:
            entry.time = None if entry.kind == "request" else time
    return entries


def _plain_entries(message: dict[str, Any]) -> list[LogEntry]:
    """Read the plain messages that make up most of a large log, quickly. Return nothing for any other."""
    role, content, calls = role_of(message.get("role")), message.get("content"), message.get("tool_calls")
    if role and type(content) is str and not calls and not content.startswith("[{"):
        return (
            [LogEntry(role, content, as_text(message.get("tool_call_id")))]
            if role == "tool"
            else text_entries(role, content)
        )
    if role == "assistant" and not content and type(calls) is list and len(calls) == 1:
        return call_entries(role, calls[0])
    return []


def _message_entries(message: dict[str, Any]) -> list[LogEntry]:
    """Read a message's content and its tool calls, and count its thinking, audio and images as left out."""
    speaker, content = _speaker(message), first(message, *_CONTENT_KEYS)
    calls = first(message, "tool_calls", "toolcalls") or message.get("function_call") or []
    if speaker is None:
        raise InputError(_("has no 'role'"))
    if source := message.get("lc_source"):
        return summary_entries(content) if source == "summarization" else omitted("inserted")
    if plain_name(speaker) in CALLS:
        speaker, calls, content = "assistant", parse_if_json(content) or message, None
    role = known_role(speaker)
    if role == "user" and message.get("name") == "summary":
        return summary_entries(content)
    if not calls and not any(key in message for key in (*_CONTENT_KEYS, *_OTHER_PARTS)):
        raise InputError(_("has no 'content'. Its keys are {keys}.", keys=quoted(*message)))
    if not content and isinstance(message.get("parts"), list):
        content = message["parts"]
    if calls and isinstance(content, list):
        # LangChain repeats in tool_calls the calls that a provider put in the content.
        content = [block for block in content if typed_block(block)[0] not in CALLS]
    entries = []
    for key in [key for key in message if key in _OTHER_PARTS and message[key]]:
        entries += omitted(_OTHER_PARTS[key], len(message[key]) if isinstance(message[key], list) else 1)
    if content or not calls:
        entries += content_entries(role, content, as_text(first(message, "tool_call_id", "toolcallid", "call_id")))
    called = [entry for call in (calls if isinstance(calls, list) else [calls]) for entry in call_entries(role, call)]
    # Calls that are stored with their results were still made together.
    return entries + sorted(called, key=lambda entry: entry.kind == "tool")


def _is_responses_item(message: dict[str, Any]) -> bool:
    """Return whether this is an item of the Responses API other than a message."""
    kind = message.get("type")
    if "role" in message or not isinstance(kind, str):
        return kind == "additional_tools"
    is_call = kind.endswith(("_call", *_RESULT_ITEMS)) and not {"value", "content"} & message.keys()
    return is_call or kind in ("reasoning", *_SUMMARY_ITEMS, *_OTHER_ITEMS)


def _item_entries(item: dict[str, Any]) -> list[LogEntry]:
    """Read an item of the Responses API: a result, a call, reasoning, a summary, or something to leave out."""
    kind = item["type"]
    if kind.endswith(_RESULT_ITEMS):
        return result_entries(first(item, "output", "tools"), as_text(item.get("call_id")))
    if kind == "image_generation_call":
        return omitted("image")
    if kind.endswith("_call"):
        arguments = {key: item[key] for key in ("queries", "code") if key in item}
        call = {
            "name": kind.removesuffix("_call"),
            "args": first(item, "action", "operation", "input") or arguments,
        } | item
        result = first(item, "output", "results", "outputs")
        # The provider ran it, and did not say what it found.
        if result is None and "call_id" not in item and kind not in CALLS:
            return omitted("no result")
        return call_entries("assistant", call | {"result": result})
    if kind == "reasoning":
        return omitted("thinking")
    return [LogEntry("summary")] if kind in _SUMMARY_ITEMS else [LogEntry("omitted", "block", data=kind)]


def _speaker(message: dict[str, Any]) -> Any:
    """Return who wrote a message, as the log names them, or None."""
    speaker = first(message, *_SPEAKER_KEYS)
    if isinstance(speaker, dict):
        return speaker.get("role")
    return "user" if speaker is None and message.keys() == {"parts"} else speaker  # Gemini's default.


def fields_of(item: object) -> dict[str, Any]:
    """Return a message's fields, without the wrappers of LangChain and of transcripts. Other data has none."""
    match item:
        case [str(speaker), str(text)] if role_of(speaker):
            return {"role": speaker, "content": text}
        case {"lc": _any, "id": [*_path, str(kind)], "kwargs": dict(fields)}:
            return fields_of({"type": kind, "data": fields})
        case {"type": str(kind), "data": dict(fields)}:
            fields = {"content": ""} | fields | {"type": kind}
        case {"message": {"content": _any} as inner, **outer}:
            fields = outer | inner
        case dict():
            fields = {str(key).strip().lower(): value for key, value in item.items()}
        case _:
            return {}
    if isinstance(fields.get("type"), str):
        fields["type"] = fields["type"].removesuffix("Chunk").removesuffix("Message")
    if extra := mapping(fields.get("additional_kwargs")):
        return extra | {key: value for key, value in fields.items() if value != [] or key not in extra}
    return fields


def read_loose_messages(messages: list[Any]) -> Contents:
    """Read messages that stand in the file one by one, grouped by their conversation's id if they have one."""
    require_all(messages)
    key = next(filter(is_conversation_id, messages[0]), None) if isinstance(messages[0], dict) else None
    groups = by_conversation(
        messages, lambda item: as_text(item[key]) if isinstance(item, dict) and item.get(key) is not None else None
    )
    return Contents([format_of(messages)], [attempt(_read_conversation, *group) for group in groups.items()])


def _read_conversation(thread: str, messages: list[Any]) -> MessageLog:
    """Read one conversation's messages as a whole log."""
    return MessageLog(read_messages(messages), thread=thread, is_whole=True)
