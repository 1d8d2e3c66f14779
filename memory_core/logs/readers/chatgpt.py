"""A conversation of ChatGPT's export: a tree, of which the branch last shown is read."""

from typing import Any

from memory_core.errors import InputError
from memory_core.logs.readers.content import call_entries, content_entries
from memory_core.logs.readers.fields import first, label
from memory_core.logs.readers.log import LogEntry, MessageLog, omitted
from memory_core.logs.readers.roles import known_role
from memory_core.logs.readers.times import time_of
from memory_core.text.language import _


def read_chatgpt(record: dict[str, Any]) -> MessageLog:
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
        for entry in _entries(message):
            entry.time = time_of(message.get("create_time"))
            entries.append(entry)
    return MessageLog(entries, label(record.get("title")), label(first(record, "conversation_id", "id")))


def _entries(message: dict[str, Any]) -> list[LogEntry]:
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
