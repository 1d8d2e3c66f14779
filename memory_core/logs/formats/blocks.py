"""Reads a message's content, as text or any provider's blocks, and sets apart what software wrote as the user."""

import json
import re
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.fields import as_text, first, mapping, mappings, parse_if_json
from memory_core.logs.reading import Kind, LogEntry, omitted, quoted
from memory_core.logs.script_data import json_text
from memory_core.text.language import _

CALLS = ("tool_use", "tool_call", "function_call", "mcp_tool_use")
"""The types of block that are tool calls."""

_RESULTS = ("tool_result", "tool_call_response", "function_response", "mcp_tool_result")
_TEXT = ("text", "input_text", "output_text", "refusal", "audio_transcription")
# Blocks that hold no content, and so are dropped without a note.
_MARKERS = ("cache_point", "step_start", "step_finish", "token_budget", "thought_signature")
# For a word in a block's type, the kind in LeftOut that such a block is counted as.
_MEDIA = {
    **dict.fromkeys(("thinking", "reasoning", "thought"), "thinking"),
    "image": "image",
    "audio": "audio",
    **dict.fromkeys(("file", "document", "video", "inline_data", "blob", "uri", "media", "binary"), "attachment"),
}
# Gemini and Bedrock name a block by its one key.
_TYPE_KEYS = (*CALLS, *_RESULTS, "text", *_MEDIA, "file_data", "reasoning_content", "executable_code")
_TYPE_KEYS += ("code_execution_result", "guard_content", "citations_content", *_MARKERS)
_ID_KEYS = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "id")

ACKNOWLEDGEMENTS = ("Got it. Thanks for the context!", "Got it. Thanks for the additional context!")
"""What Gemini CLI writes in the model's name, after its context or a summary."""

# How LangChain, LangMem and the coding agents open a summary.
_SUMMARY = re.compile(
    r"\s*(Here is a summary of the conversation to date|This session is being continued from a previous conversation"
    r"|You are in the middle of a conversation that has been summarized|Another language model started to solve"
    r"|Summary of (the )?(earlier |previous )?conversation( so far| earlier)?:|<state_snapshot>)"
)
# Standing context that a coding agent sends in the user's name, and that belongs with the system prompt.
_CONTEXT = re.compile(
    r"\s*(<(environment_context|user_instructions|recommended_plugins|session_context)>(?s:.*)</\2>\s*$"
    r"|# AGENTS\.md instructions|This is the Gemini CLI\. We are)"
)
# Messages that a coding agent's software writes in the user's name, and that are left out.
_NOTICE = re.compile(
    r"\s*(<(task-notification|teammate-message|local-command-\w+|bash-(input|stdout|stderr)|user-memory-input"
    r"|turn_aborted|user_shell_command|subagent_notification|hook_prompt)[ >]|<skill>\s*<name>"
    r"|System: Potential loop detected\.|\[Request interrupted by user[\w ]*\]\s*$)"
)
# These stand beside the user's words, from the start of a line. One that is never closed takes one pass to skip.
_ADDED_BESIDE_PROMPT = re.compile(
    r"^(?:<(system-reminder|ide_opened_file|ide_selection|ide_diagnostics|user-prompt-submit-hook|hook_context"
    r"|environment_details|mode_notice)>.*?(?:(?P<end></\1>)|\Z)"
    r"|Here is (?:a summary of changes in )?the user's editor context[^\n]*\n```json\n.*?(?:(?P<fence>^```)|\Z)"
    r"|\A# (?:Context from my IDE setup|Files mentioned by the user):"
    r".*?(?P<heading>^## My request(?: for Codex)?:))",
    re.DOTALL | re.MULTILINE,
)
_CLINE_WRAPPER = re.compile(r"\s*<(user_input|user_command) (?:mode|slash)=[^>]*>(.*)</\1>(.*)", re.DOTALL)
_COMMAND = re.compile(r"\s*<command-(name|message)>")


def content_entries(role: Kind, content: Any, call_id: str = "") -> list[LogEntry]:
    """Read a message's content into entries, in order, since one message can hold calls, results and a reply.

    Args:
        role: Whose message it is.
        content: Text, a block, or a list of blocks.
        call_id: The call that it answers, for a result that does not name its own.
    """
    given = _blocks_in_json_text(content, '[{"toolResult"' if role == "tool" else "[{") or content
    if isinstance(given, str) and role != "tool":
        return text_entries(role, given)
    blocks = [typed_block(block) for block in (given if isinstance(given, list) else [given])]
    if role == "tool" and not any(kind in _RESULTS for kind, _block in blocks):
        return result_entries(content, call_id)
    entries: list[LogEntry] = []
    # A reply is cut into blocks at each citation, even within a sentence.
    separator = "" if any(kind == "text" and block.get("citations") is not None for kind, block in blocks) else "\n\n"
    for kind, block in blocks:
        if kind in _RESULTS:
            result = first(block, "content", "result", "response", "output")
            entries += result_entries(_unwrapped_result(result), as_text(first(block, *_ID_KEYS)) or call_id)
        elif kind in CALLS:
            entries += call_entries(role, block)
        elif kind in _TEXT and (text := _block_text(block)):
            for entry in text_entries(role, text):
                if entries and entries[-1].kind == entry.kind == role:
                    entries[-1].text += separator + entry.text
                else:
                    entries.append(entry)
        elif kind == "compaction":
            entries += summary_entries(block.get("content"))
        elif kind not in _TEXT:
            entries += _omitted_block(kind, block)
    if role == "user" and entries and all(entry.kind == "omitted" for entry in entries):
        if unknown := [entry.data for entry in entries if entry.text == "block"]:
            raise InputError(_("it holds only blocks of type {types}, which are not known", types=quoted(*unknown)))
        # Without a stand-in the turn would vanish, and its reply would join the one before.
        entries.append(LogEntry(role, "[attachment]"))
    return entries or [LogEntry(role)]


def _blocks_in_json_text(content: Any, start: str) -> list[Any]:
    """Return the blocks that a tracer or a database kept as JSON text. Other JSON is what somebody said, and has none.

    Args:
        content: A message's content.
        start: How the text has to begin to be parsed at all.
    """
    blocks = parse_if_json(content) if isinstance(content, str) and content.startswith(start) else None
    if not isinstance(blocks, list):
        return []
    kinds = [typed_block(block)[0] if "type" in mapping(block) or len(mapping(block)) == 1 else "" for block in blocks]
    is_known = any(
        kind in (*CALLS, *_RESULTS) or (kind in _TEXT and block.keys() & {"text", "content", "guardContent"})
        for kind, block in zip(kinds, blocks, strict=True)
    )
    return blocks if is_known and all(kinds) else []


def call_entries(role: Kind, call: Any) -> list[LogEntry]:
    """Read a tool call, followed by its result where a log keeps the two together."""
    if not isinstance(call, dict):
        raise InputError(_("a tool call should be JSON with a 'name' and 'arguments'"))
    function = first(call, "function", "custom") or call
    given = first(function, "arguments", "args", "parameters", "input")
    arguments = parse_if_json(given or {})
    name, call_id = as_text(first(function, "name", "toolName")), as_text(first(call, *_ID_KEYS))
    if role == "user":
        return [LogEntry("user call", name, call_id)]
    entries = [LogEntry("call", name, call_id, arguments if isinstance(arguments, dict) else {"input": given})]
    result = first(call, "result", "output")
    return entries if result is None else entries + content_entries("tool", result, call_id)


def result_entries(content: Any, call_id: str) -> list[LogEntry]:
    """Read a tool's result, which is either blocks or the tool's own data. Such data may well have a "type" too."""
    if isinstance(content, dict) and content.get("type") == "computer_screenshot":
        return [*omitted("image"), LogEntry("tool", "", call_id)]
    if not isinstance(content, list) or not any(map(_is_result_block, content)):
        return [LogEntry("tool", "" if content is None else json_text(content), call_id)]
    entries, texts = [], []
    for kind, block in map(typed_block, content):
        if kind and kind not in _TEXT:
            entries += _omitted_block(kind, block)
        else:
            texts.append(_block_text(block) if kind else json_text(block))
    return [*entries, LogEntry("tool", "\n\n".join(filter(None, texts)), call_id)]


def _is_result_block(block: Any) -> bool:
    """Return whether an item of a result is a provider's block of text, an image or a file."""
    kind = block.get("type") if isinstance(block, dict) else None
    is_file = kind == "input_file" or (kind == "document" and "type" in mapping(block, "source"))
    return is_file or kind in (*_TEXT, "image", "image_url", "input_image")


def typed_block(block: Any) -> tuple[str, Any]:
    """Return a block's type, in one spelling for all providers, and its fields. The type is "" if it has none."""
    if not isinstance(block, dict):
        return ("", block) if isinstance(block, list) else ("text", {"text": block})
    if kind := as_text(first(block, "type", "content_type")):
        if kind == "dynamic-tool" or (kind.startswith("tool-") and "state" in block):  # The AI SDK's stored messages.
            return "tool_call", {"toolName": kind.removeprefix("tool-")} | (block.get("toolInvocation") or block)
        return _snake_case(kind), block
    if block.get("thought") is True:
        return "thought", block
    values = {_snake_case(key): value for key, value in block.items() if value is not None}
    kind = next((key for key in _TYPE_KEYS if key in values), "")
    if kind == "guard_content":
        return typed_block(mapping(values[kind], "text") or values[kind])
    if kind == "citations_content":
        return "text", {"text": "".join(map(_block_text, values[kind]["content"])), "citations": []}
    return kind, values[kind] if kind in (*CALLS, *_RESULTS) else block


def _snake_case(name: str) -> str:
    """Rewrite "toolUse" or "tool-use" as "tool_use"."""
    return (name if name.islower() else re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()).replace("-", "_")


def _block_text(block: dict[str, Any]) -> str:
    """Return the text of a text block. Raise InputError if it holds data instead."""
    text = first(block, "text", "content", "refusal")
    if isinstance(text, dict) and "value" in text:  # The Assistants API.
        text = text["value"]
    if isinstance(text, dict | list):
        raise _not_understood(text)
    return "" if text is None else json_text(text)


def _omitted_block(kind: str, block: Any) -> list[LogEntry]:
    """Return the note that a block was left out. A marker, such as a cache point, needs none."""
    if not kind:
        raise _not_understood(block)
    if kind in _MARKERS:
        return []
    known = next((thing for word, thing in _MEDIA.items() if word in kind), None)
    if known == "thinking" and "id" not in block:  # One with an id is held by the provider, and need not be sent back.
        compact = json.dumps(block, ensure_ascii=False, separators=(",", ":"), default=str)
        return [LogEntry("omitted", known, data=1, characters=len(compact))]
    return omitted(known) if known else [LogEntry("omitted", "block", data=kind)]


def _not_understood(block: Any) -> InputError:
    """Return the refusal of content that is neither text nor a known block."""
    if isinstance(block, dict):
        return InputError(_("its content is not text, but data with the keys {keys}", keys=quoted(*block)))
    return InputError(_("its content is not text, but a list inside a list"))


def _unwrapped_result(result: Any) -> Any:
    """Return a result without the wrapper that Gemini, Bedrock or the AI SDK puts around it."""
    match result:
        case {"type": "text" | "json" | "content" | "error-text", "value": value}:
            return value
        case {"result": str(text)} | {"output": str(text)} | {"content": str(text)} if len(result) == 1:
            return text
        case [*blocks] if all(map(_is_bedrock_result_block, blocks)):
            texts = [
                block if "image" in block else {"type": "text", "text": json_text(*block.values())} for block in blocks
            ]
            return [{"type": "text", "text": ""}, *texts]  # The empty block marks the list as content, and not data.
    return result


def _is_bedrock_result_block(block: Any) -> bool:
    """Return whether a block has Bedrock's form: one key, which is text, json or image."""
    return isinstance(block, dict) and len(block) == 1 and block.keys() <= {"text", "json", "image"}


def summary_entries(content: Any) -> list[LogEntry]:
    """Read content that is known to be a summary of earlier messages."""
    texts = [content] if isinstance(content, str) else [as_text(block.get("text")) for block in mappings(content)]
    return [LogEntry("summary", "\n".join(texts))]


def text_entries(role: Kind, text: str) -> list[LogEntry]:
    """Read a message's text, telling a user's own words from the summaries, context and notices that software adds."""
    if role in ("user", "system") and _SUMMARY.match(text):
        return [LogEntry("summary", text)]
    if role != "user":
        return [LogEntry(role, text)]
    if _CONTEXT.match(text):
        return [LogEntry("context", text)]
    if _NOTICE.match(text):
        return [LogEntry("notice")]
    if wrapped := _CLINE_WRAPPER.fullmatch(text):
        return text_entries(role, wrapped[2] + wrapped[3].rstrip())
    if is_command(text):
        return [LogEntry(role, f"{_text_in_tag('command-name', text)} {_text_in_tag('command-args', text)}".strip())]
    if "<" in text or text.startswith(("# ", "Here is ")):
        typed = _ADDED_BESIDE_PROMPT.sub(
            lambda match: "" if any(match.group("end", "fence", "heading")) else match[0], text
        )
        if typed != text:
            return [LogEntry("notice"), *(text_entries(role, typed.strip()) if typed.strip() else [])]
    return [LogEntry(role, text)]


def is_command(text: str) -> bool:
    """Return whether the text is a slash command, as Claude Code writes one."""
    return bool(_COMMAND.match(text))


def _text_in_tag(tag: str, text: str) -> str:
    """Return the text inside the first <tag>, or "" if there is none."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
