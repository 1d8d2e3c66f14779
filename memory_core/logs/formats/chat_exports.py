"""Reads a conversation from ChatGPT's export, from Claude's, or from the LoCoMo data set."""

import re
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.fields import as_text, first, keys_of, mapping
from memory_core.logs.formats.blocks import call_entries, content_entries
from memory_core.logs.formats.message_lists import read_messages
from memory_core.logs.reading import LogEntry, MessageLog, omitted, quoted
from memory_core.logs.speakers import known_role
from memory_core.logs.times import parse_time
from memory_core.text.language import _


def is_chatgpt(record: Any) -> bool:
    """Return whether a record has the tree of messages that ChatGPT's export calls a mapping."""
    return "mapping" in keys_of(record)


def read_chatgpt(record: dict[str, Any]) -> MessageLog:
    """Read the branch that was last shown. The export holds a tree of every edit and retry."""
    nodes = dict(record["mapping"])
    branch: list[dict[str, Any]] = []
    current = record.get("current_node")
    while current is not None or not branch:
        if current not in nodes:
            raise InputError(_("'current_node' and its parents do not lead to the first message"))
        branch.append(nodes.pop(current))
        current = branch[-1].get("parent")
    entries = omitted("branch", sum(bool(node.get("message")) for node in nodes.values()))
    for message in filter(None, (node.get("message") for node in reversed(branch))):
        entries += omitted("attachment", len((message.get("metadata") or {}).get("attachments") or []))
        for entry in _chatgpt_entries(message):
            entry.time = parse_time(message.get("create_time"))
            entries.append(entry)
    thread = as_text(first(record, "conversation_id", "id"))
    return MessageLog(entries, title=as_text(record.get("title")), thread=thread, is_whole=True)


def _chatgpt_entries(message: dict[str, Any]) -> list[LogEntry]:
    """Read one of ChatGPT's messages. A reply that is addressed to a tool is a call."""
    role, content = known_role(message["author"]["role"]), message["content"]
    text = content.get("text") or content.get("result") or ""
    kind = content.get("content_type")
    if kind == "user_editable_context":
        return content_entries("system", [content.get("user_profile"), content.get("user_instructions")])
    if kind in ("thoughts", "reasoning_recap"):
        return omitted("thinking")
    if role == "assistant" and message.get("recipient") not in (None, "all"):
        return call_entries(role, {"name": message["recipient"], "args": text or "\n".join(content.get("parts") or [])})
    if role == "tool":
        # The text block marks the list as content, which would otherwise be kept as the tool's JSON.
        return content_entries(role, [{"type": "text", "text": text}, *(content.get("parts") or [])])
    return content_entries(role, content.get("parts") or text or content)


def is_claude(record: Any) -> bool:
    """Return whether a record is a conversation from Claude's export."""
    return "chat_messages" in keys_of(record)


def read_claude(record: dict[str, Any]) -> MessageLog:
    """Read the last branch of a conversation from Claude's export."""
    branch = _last_branch(record["chat_messages"])
    entries = omitted("branch", len(record["chat_messages"]) - len(branch))
    entries += read_messages([_claude_message(message) for message in branch])
    return MessageLog(entries, as_text(record.get("name")), as_text(record.get("uuid")), is_whole=True)


def _claude_message(message: dict[str, Any]) -> dict[str, Any]:
    """Rewrite one of Claude's messages as an ordinary one, with its attachments among its blocks."""
    attachments = message.get("attachments") or []
    # The text of a pasted or attached file went to the model before the message.
    texts = [file["extracted_content"] for file in attachments if file.get("extracted_content")]
    names = {file.get("file_name") for file in attachments if file.get("extracted_content")}
    files = [file for file in message.get("files") or [] if file.get("file_name") not in names]
    content = message.get("content") or [message.get("text")]
    blocks = content if isinstance(content, list) else [content]
    unread = [{"type": "file"}] * (len(attachments) - len(texts) + len(files))
    return {"role": message["sender"], "content": texts + blocks + unread, "time": message.get("created_at")}


def _last_branch(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the last message and its ancestors. An export that names parents also holds edits and retries."""
    if not messages or not all(message.get("parent_message_uuid") for message in messages[1:]):
        return messages
    earlier = {message.get("uuid"): message for message in messages[:-1]}
    branch = messages[-1:]
    while parent := earlier.pop(branch[-1].get("parent_message_uuid"), None):
        branch.append(parent)
    return branch[::-1]


def is_locomo(record: Any) -> bool:
    """Return whether a record names its first speaker as the LoCoMo data set does."""
    return isinstance(record, dict) and ("speaker_a" in record or "speaker_a" in mapping(record, "conversation"))


def read_locomo(record: dict[str, Any]) -> MessageLog:
    """Read a talk between two people. Each two messages of a session are a turn, under their speakers' names."""
    talk = mapping(record, "conversation") or record
    names = quoted(talk["speaker_a"], talk.get("speaker_b"))
    log = MessageLog(title=as_text(record.get("sample_id")), is_whole=True)
    beside_the_talk = record if "conversation" in record else ()
    log.other_fields = [key for key in beside_the_talk if key not in ("conversation", "sample_id")]
    log.warnings = (_("Two people talk ({names}). Each pair of their messages is read as one turn.", names=names),)
    sessions = [key for key in talk if re.fullmatch(r"session_\d+", key)]
    for session in sorted(sessions, key=lambda key: int(key.removeprefix("session_"))):
        date = as_text(talk.get(f"{session}_date_time"))
        for place, message in enumerate(talk[session]):
            photo = f" [photo: {message['blip_caption']}]" if message.get("blip_caption") else ""
            text = f"{message['speaker']}: {message['text']}{photo}"
            if place == 0 and date:
                log.entries.append(LogEntry("user", f"[{date}] {text}", time=parse_time(date)))
            else:
                log.entries.append(LogEntry("assistant" if place % 2 else "user", text))
        if len(talk[session]) % 2:
            log.entries.append(LogEntry("no reply"))
    return log
