"""A list of messages, as OpenAI, Anthropic, LangChain or ShareGPT writes it."""

from typing import Any

from memory_core.errors import InputError
from memory_core.scripts.readers.content import add_content, block_type
from memory_core.scripts.readers.json_text import decoded
from memory_core.scripts.readers.reading import at
from memory_core.scripts.readers.roles import plain_name, role_of
from memory_core.scripts.readers.transcript import Transcript

_SPEAKER_KEYS = ("role", "from", "sender", "speaker", "author", "type")
_CONTENT_KEYS = ("content", "value", "text", "message", "refusal", "output")
_CALLS = ("function_call", "tool_call")
_OTHER_PARTS = {
    "reasoning_content": "thinking block(s)",
    "audio": "audio clip(s)",
    "images": "image(s)",
    "invalid_tool_calls": "malformed tool call(s)",
}


def is_message(item: object) -> bool:
    message = _fields(item)
    if "role" in message:
        return True
    speaker = _first(message, _SPEAKER_KEYS)
    return isinstance(speaker, str) and bool(role_of(speaker)) and any(key in message for key in _CONTENT_KEYS)


def format_of(messages: list[Any]) -> str:
    for item in messages:
        message = _fields(item)
        content = message.get("content")
        if "from" in message:
            return "ShareGPT"
        if "role" not in message and role_of(message.get("type")):
            return "LangChain messages"
        if isinstance(content, list) and {"tool_use", "thinking", "image"} & set(map(block_type, content)):
            return "Anthropic messages"
    return "OpenAI messages"


def add_messages(transcript: Transcript, messages: list[Any]) -> None:
    for number, item in enumerate(messages, 1):
        with at(f"message {number}"):
            _add_message(transcript, _fields(item))


def _add_message(transcript: Transcript, message: dict[str, Any]) -> None:
    speaker, content = _first(message, _SPEAKER_KEYS), _first(message, _CONTENT_KEYS)
    calls = message.get("tool_calls") or message.get("function_call") or []
    if speaker is None:
        raise InputError("has no 'role'")
    if plain_name(speaker) in _CALLS:
        calls, content = decoded(content) or message, None
    elif speaker == "function_call_output":
        speaker = "tool"
    elif speaker == "reasoning":
        speaker, content = "assistant", [message]
    elif not calls and not any(key in message for key in _CONTENT_KEYS):
        raise InputError("has no 'content'")
    if calls and isinstance(content, list):
        # LangChain repeats in tool_calls the calls that a provider put in the content.
        content = [block for block in content if block_type(block) not in ("tool_use", *_CALLS)]
    if content or not calls:
        add_content(transcript, speaker, content, _first(message, ("tool_call_id", "call_id")) or "")
    for call in calls if isinstance(calls, list) else [calls]:
        if not isinstance(call, dict):
            raise InputError("a tool call should be JSON with a 'name' and 'arguments'")
        function = call.get("function", call)
        arguments = _first(function, ("arguments", "args", "parameters"))
        transcript.call(function.get("name"), arguments, _first(call, ("call_id", "id")) or "")
    for key, thing in _OTHER_PARTS.items():
        if part := message.get(key):
            transcript.left_out[thing] += len(part) if isinstance(part, list) else 1


def _fields(item: object) -> dict[str, Any]:
    """The message's fields, out of the wrappers that LangChain's serialisers put around them."""
    match item:
        case [str(speaker), str(text)] if role_of(speaker):
            return {"role": speaker, "content": text}
        case {"lc": _, "id": [*_, str(kind)], "kwargs": dict(fields)} | {
            "type": str(kind),
            "data": dict(fields),
        }:
            extra = fields.get("additional_kwargs")
            fields = (extra if isinstance(extra, dict) else {}) | {k: v for k, v in fields.items() if v != []}
            return {"content": ""} | fields | {"type": kind.removesuffix("Chunk").removesuffix("Message")}
        case dict():
            return {key.strip().lower(): value for key, value in item.items()}
    return {}


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)
