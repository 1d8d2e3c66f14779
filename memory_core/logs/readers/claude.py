"""A conversation of Claude's export."""

from typing import Any

from memory_core.logs.readers.fields import label
from memory_core.logs.readers.log import MessageLog, omitted
from memory_core.logs.readers.messages import read_messages


def read_claude(record: dict[str, Any]) -> MessageLog:
    branch = _last_branch(record["chat_messages"])
    entries = omitted("branch", len(record["chat_messages"]) - len(branch)) + read_messages(list(map(_plain, branch)))
    return MessageLog(entries, label(record.get("name")), label(record.get("uuid")))


def _plain(message: dict[str, Any]) -> dict[str, Any]:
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
    """Exports that name each message's parent also hold the messages that were edited or retried."""
    if not messages or not all(message.get("parent_message_uuid") for message in messages[1:]):
        return messages
    earlier = {message.get("uuid"): message for message in messages[:-1]}
    branch = messages[-1:]
    while parent := earlier.pop(branch[-1].get("parent_message_uuid"), None):
        branch.append(parent)
    return branch[::-1]
