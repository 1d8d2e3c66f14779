"""A message's content: text, or the blocks of any provider."""

import re
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.readers.fields import decoded, first, label, mapping
from memory_core.logs.readers.inserted import said
from memory_core.logs.readers.left_out import quoted
from memory_core.logs.readers.log import Kind, LogEntry, omitted
from memory_core.logs.script import json_text
from memory_core.text.language import _

CALLS = ("tool_use", "tool_call", "function_call", "mcp_tool_use")

_RESULTS = ("tool_result", "tool_call_response", "function_response", "mcp_tool_result")
_TEXT = ("text", "input_text", "output_text", "refusal", "audio_transcription")
_MARKERS = ("cache_point", "step_start", "step_finish", "token_budget", "thought_signature")
_MEDIA = {
    **dict.fromkeys(("thinking", "reasoning", "thought"), "thinking"),
    "image": "image",
    "audio": "audio",
    **dict.fromkeys(("file", "document", "video", "inline_data", "blob", "uri", "media", "binary"), "attachment"),
}
# Gemini and Bedrock name a block by its one key.
_KEYS = (*CALLS, *_RESULTS, "text", *_MEDIA, "file_data", "reasoning_content", "executable_code")
_KEYS += ("code_execution_result", "guard_content", "citations_content", *_MARKERS)
_ID_KEYS = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "id")


def content_entries(role: Kind, content: Any, call_id: str = "") -> list[LogEntry]:
    """In order, because one message can hold calls, their results and the reply."""
    given = _blocks_in(content, '[{"toolResult"' if role == "tool" else "[{") or content
    if isinstance(given, str) and role != "tool":
        return said(role, given)
    blocks = [typed(block) for block in (given if isinstance(given, list) else [given])]
    if role == "tool" and not any(kind in _RESULTS for kind, _block in blocks):
        return result_entries(content, call_id)
    entries: list[LogEntry] = []
    # A reply is cut into blocks at each citation, even within a sentence.
    gap = "" if any(kind == "text" and block.get("citations") is not None for kind, block in blocks) else "\n\n"
    for kind, block in blocks:
        if kind in _RESULTS:
            result = first(block, "content", "result", "response", "output")
            entries += result_entries(_unwrapped(result), label(first(block, *_ID_KEYS)) or call_id)
        elif kind in CALLS:
            entries += call_entries(role, block)
        elif kind in _TEXT and (text := _text(block)):
            for entry in said(role, text):
                if entries and entries[-1].kind == entry.kind == role:
                    entries[-1].text += gap + entry.text
                else:
                    entries.append(entry)
        elif kind not in _TEXT:
            entries += _other(kind, block)
    if role == "user" and entries and all(entry.kind == "omitted" for entry in entries):
        if unknown := [entry.data for entry in entries if entry.text == "block"]:
            raise InputError(_("it holds only blocks of type {types}, which are not known", types=quoted(*unknown)))
        # Without a stand-in the turn would vanish, and its reply would join the one before.
        entries.append(LogEntry(role, "[attachment]"))
    return entries or [LogEntry(role)]


def _blocks_in(content: Any, start: str) -> list[Any]:
    """Tracers and databases keep blocks as JSON text. Other JSON is what somebody said."""
    blocks = decoded(content) if isinstance(content, str) and content.startswith(start) else None
    if not isinstance(blocks, list):
        return []
    kinds = [typed(block)[0] if "type" in mapping(block) or len(mapping(block)) == 1 else "" for block in blocks]
    is_known = any(
        kind in (*CALLS, *_RESULTS) or (kind in _TEXT and block.keys() & {"text", "content", "guardContent"})
        for kind, block in zip(kinds, blocks, strict=True)
    )
    return blocks if is_known and all(kinds) else []


def call_entries(role: Kind, call: Any) -> list[LogEntry]:
    """With its result, where a log keeps the two together."""
    if not isinstance(call, dict):
        raise InputError(_("a tool call should be JSON with a 'name' and 'arguments'"))
    function = first(call, "function", "custom") or call
    given = first(function, "arguments", "args", "parameters", "input")
    arguments = decoded(given or {})
    name, call_id = label(first(function, "name", "toolName")), label(first(call, *_ID_KEYS))
    if role == "user":
        return [LogEntry("user call", name, call_id)]
    entries = [LogEntry("call", name, call_id, arguments if isinstance(arguments, dict) else {"input": given})]
    result = first(call, "result", "output")
    return entries if result is None else entries + content_entries("tool", result, call_id)


def result_entries(content: Any, call_id: str) -> list[LogEntry]:
    """A result is blocks or the tool's own data, which may well have a "type" too."""
    if isinstance(content, dict) and content.get("type") == "computer_screenshot":
        return [*omitted("image"), LogEntry("tool", "", call_id)]
    if not isinstance(content, list) or not any(map(_is_result_block, content)):
        return [LogEntry("tool", "" if content is None else json_text(content), call_id)]
    entries, texts = [], []
    for kind, block in map(typed, content):
        if kind and kind not in _TEXT:
            entries += _other(kind, block)
        else:
            texts.append(_text(block) if kind else json_text(block))
    return [*entries, LogEntry("tool", "\n\n".join(filter(None, texts)), call_id)]


def _is_result_block(block: Any) -> bool:
    kind = block.get("type") if isinstance(block, dict) else None
    is_file = kind == "input_file" or (kind == "document" and "type" in mapping(block, "source"))
    return is_file or kind in (*_TEXT, "image", "image_url", "input_image")


def typed(block: Any) -> tuple[str, Any]:
    """A block's type in one spelling, and its fields. The type is empty when it has none."""
    if not isinstance(block, dict):
        return ("", block) if isinstance(block, list) else ("text", {"text": block})
    if kind := label(first(block, "type", "content_type")):
        if kind == "dynamic-tool" or (kind.startswith("tool-") and "state" in block):  # The AI SDK's stored messages.
            return "tool_call", {"toolName": kind.removeprefix("tool-")} | (block.get("toolInvocation") or block)
        return _snake(kind), block
    if block.get("thought") is True:
        return "thought", block
    values = {_snake(key): value for key, value in block.items() if value is not None}
    kind = next((key for key in _KEYS if key in values), "")
    if kind == "guard_content":
        return typed(mapping(values[kind], "text") or values[kind])
    if kind == "citations_content":
        return "text", {"text": "".join(map(_text, values[kind]["content"])), "citations": []}
    return kind, values[kind] if kind in (*CALLS, *_RESULTS) else block


def _snake(name: str) -> str:
    return (name if name.islower() else re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()).replace("-", "_")


def _text(block: dict[str, Any]) -> str:
    text = first(block, "text", "content", "refusal")
    if isinstance(text, dict) and "value" in text:  # The Assistants API.
        text = text["value"]
    if isinstance(text, dict | list):
        raise _not_understood(text)
    return "" if text is None else json_text(text)


def _other(kind: str, block: Any) -> list[LogEntry]:
    if not kind:
        raise _not_understood(block)
    if kind in _MARKERS:
        return []
    known = next((thing for word, thing in _MEDIA.items() if word in kind), None)
    return omitted(known) if known else [LogEntry("omitted", "block", data=kind)]


def _not_understood(block: Any) -> InputError:
    if isinstance(block, dict):
        return InputError(_("its content is not text, but data with the keys {keys}", keys=quoted(*block)))
    return InputError(_("its content is not text, but a list inside a list"))


def _unwrapped(result: Any) -> Any:
    """A result without the wrapper that Gemini, Bedrock or the AI SDK requires."""
    match result:
        case {"type": "text" | "json" | "content" | "error-text", "value": value}:
            return value
        case {"result": str(text)} | {"output": str(text)} | {"content": str(text)} if len(result) == 1:
            return text
        case [*blocks] if all(isinstance(b, dict) and len(b) == 1 and {*b} < {"text", "json", "image"} for b in blocks):
            texts = [{"type": "text", "text": json_text(*b.values())} if "image" not in b else b for b in blocks]
            return [{"type": "text", "text": ""}, *texts]
    return result
