"""The transcripts that coding agents keep: a line for each message, among lines of bookkeeping."""

from collections import defaultdict
from typing import Any

from memory_core.errors import InputError
from memory_core.language import _
from memory_core.scripts.readers.content import content_entries
from memory_core.scripts.readers.fields import first, label, mapping, thread_of
from memory_core.scripts.readers.log import LogEntry, MessageLog, omitted
from memory_core.scripts.readers.messages import is_message, read_message
from memory_core.scripts.readers.reading import Conversation, attempt
from memory_core.scripts.readers.turns import conversation_of
from memory_core.scripts.readers.usage import tokens_of

_Line = dict[str, Any]
_COMMAND_OUTPUT = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "<system-reminder>", "[Request interrupted")
_CODEX_CONTEXT = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<INSTRUCTIONS>")


def is_wrapped(line: _Line) -> bool:
    """As Claude Code and others write a message."""
    inner = line.get("message")
    return isinstance(inner, dict) and "content" in inner and "messages" not in line and is_message(line)


def read_wrapped(lines: list[_Line]) -> list[MessageLog | Conversation]:
    sessions: dict[str, list[_Line]] = defaultdict(list)
    current = next(filter(None, map(thread_of, lines)), "")
    for line in lines:
        current = thread_of(line) or (label(line.get("id")) if line.get("type") == "session" else current)
        sessions[current].append(line)
    return [attempt(_session, id, own) for id, own in sessions.items() if any(map(is_wrapped, own))]


def _session(id: str, lines: list[_Line]) -> Conversation:
    lines = list(map(_unqueued, lines))
    # A file also holds the summaries of other sessions.
    ids = {label(line.get("uuid")) for line in lines} - {""}
    titles = (
        first(line, "customTitle", "aiTitle") or (line.get("summary") if label(line.get("leafUuid")) in ids else "")
        for line in reversed(lines)
    )
    log = MessageLog(thread=id, title=next(filter(None, map(label, titles)), ""))
    # A resumed session writes lines again.
    said = list(
        {label(line.get("uuid")) or index: line for index, line in enumerate(lines) if is_wrapped(line)}.values()
    )
    own = [line for line in said if not line.get("isSidechain") and not line.get("parent_tool_use_id")]
    if not own:
        raise InputError(_("it holds only a sub-agent's messages. Use the transcript of the session that started it."))
    kept = _without_rewound(own)
    for line in _with_whole_replies(kept):
        entries = [LogEntry("summary")] if line.get("isCompactSummary") else read_message(line)
        is_made_up = (
            line.get("isMeta") or line.get("isApiErrorMessage") or line["message"].get("model") == "<synthetic>"
        )
        has_result = any(entry.kind == "tool" for entry in entries)
        for entry in entries:
            is_output = entry.kind == "user" and (has_result or _is_command_output(entry.text))
            if is_output and entry.text.startswith("<local-command-std") and _ends_in_a_command(log):
                log.entries[-1:] = omitted("inserted")
            is_added = is_output or (is_made_up and entry.kind in ("user", "assistant"))
            log.entries += omitted("inserted") if is_added else [entry]
    log.entries += omitted("sub-agent", len(said) - len(own)) + omitted("branch", len(own) - len(kept))
    return conversation_of(log)


def _unqueued(line: _Line) -> _Line:
    """What the user typed while the agent was working is written as an attachment."""
    match line:
        case {"attachment": {"type": "queued_command", "prompt": prompt} as queued}:
            if queued.get("commandMode", "prompt") == "prompt":
                return line | {"message": {"role": "user", "content": prompt}}
    return line


def _is_command_output(text: str) -> bool:
    return text.startswith(_COMMAND_OUTPUT) and text.rstrip().endswith((">", "]"))


def _ends_in_a_command(log: MessageLog) -> bool:
    """Such as /model, which the program answers by itself."""
    return bool(log.entries) and log.entries[-1].text.startswith("<command-name>")


def _without_rewound(lines: list[_Line]) -> list[_Line]:
    """A prompt with the same parent as an earlier one replaces it and all that followed."""
    kept: list[_Line] = []
    prompts: dict[str, int] = {}
    for line in lines:
        parent = label(first(line, "parentUuid", "parentId"))
        if parent and not line.get("isMeta") and {"user"} == {entry.kind for entry in read_message(line)} - {"omitted"}:
            if parent in prompts:
                del kept[prompts[parent] :]
                prompts = {earlier: place for earlier, place in prompts.items() if place < len(kept)}
            prompts[parent] = len(kept)
        kept.append(line)
    return kept


def _with_whole_replies(lines: list[_Line]) -> list[_Line]:
    """One reply may be written a block a line, with results in between. Its last line has the final usage."""
    whole: dict[object, _Line] = {}
    for index, line in enumerate(lines):
        message = line["message"]
        id = label(message.get("id")) if isinstance(message["content"], list) else ""
        if earlier := whole.get(id):
            blocks = earlier["message"]["content"]
            message = message | {"content": blocks + [block for block in message["content"] if block not in blocks]}
        whole[id or index] = (earlier or line) | {"message": message}
    return list(whole.values())


def is_codex(line: _Line) -> bool:
    return line.get("type") in ("session_meta", "response_item") and "payload" in line


def read_codex(lines: list[_Line]) -> list[MessageLog | Conversation]:
    sessions: dict[str, list[_Line]] = defaultdict(list)
    current = ""
    for line in lines:
        current = label(mapping(line, "payload").get("id")) if line.get("type") == "session_meta" else current
        sessions[current].append(line)
    return [attempt(_codex_session, id, own) for id, own in sessions.items()]


def _codex_session(id: str, lines: list[_Line]) -> Conversation:
    log, model, total = MessageLog(thread=id), "", None
    unbilled: LogEntry | None = None
    for line in lines:
        kind, payload = line.get("type"), mapping(line, "payload")
        if kind == "session_meta" and not log.entries:
            prompt = mapping(payload, "base_instructions").get("text") or payload.get("instructions")
            log.entries += content_entries("system", prompt)
        elif kind == "turn_context":
            model = label(payload.get("model"))
        elif kind == "compacted":
            log.entries.append(LogEntry("summary"))
        elif kind == "response_item":
            for entry in read_message(payload | {"timestamp": line.get("timestamp")}):
                if entry.kind == "user" and entry.text.startswith(_CODEX_CONTEXT):
                    entry.kind = "system"
                if entry.kind == "user":
                    unbilled = None
                elif entry.kind in ("assistant", "call") and not unbilled:
                    log.entries.append(unbilled := LogEntry("request"))
                log.entries.append(entry)
        # The count follows its reply, and is repeated until the next.
        elif (info := mapping(payload, "info")) and unbilled and (not total or info.get("total_token_usage") != total):
            unbilled.data, total = tokens_of(mapping(info, "last_token_usage"), model), info.get("total_token_usage")
            unbilled = None
    return conversation_of(log)


def is_gemini_cli(line: _Line) -> bool:
    return "projectHash" in line and "sessionId" in line


def read_gemini_cli(lines: list[_Line]) -> list[MessageLog | Conversation]:
    """A session is one record, or a heading and then a line each time that a message changes."""
    sessions: dict[str, list[Any]] = defaultdict(list)
    current = ""
    for line in lines:
        current = label(line.get("sessionId")) or current
        sessions[current] += line.get("messages") or [line]
    return [attempt(_gemini_session, id, own) for id, own in sessions.items()]


def _gemini_session(id: str, lines: list[_Line]) -> Conversation:
    said = {line.get("id", index): line for index, line in enumerate(lines) if line.get("type") in ("user", "gemini")}
    return conversation_of(MessageLog([entry for line in said.values() for entry in read_message(line)], thread=id))
