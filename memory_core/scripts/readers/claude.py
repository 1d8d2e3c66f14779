"""A conversation of Claude's export."""

from typing import Any

from memory_core.scripts.readers.content import add_content
from memory_core.scripts.readers.reading import at
from memory_core.scripts.readers.transcript import Transcript


def read_claude(record: dict[str, Any]) -> Transcript:
    transcript = Transcript(record.get("name"))
    branch = _last_branch(record["chat_messages"])
    transcript.left_out["message(s) on other branches"] += len(record["chat_messages"]) - len(branch)
    for number, message in enumerate(branch, 1):
        with at(f"message {number}"):
            files = [*(message.get("attachments") or []), *(message.get("files") or [])]
            content = message.get("content") or [message.get("text")]
            blocks = content if isinstance(content, list) else [content]
            add_content(transcript, message["sender"], blocks + [{"type": "file"}] * len(files))
    return transcript


def _last_branch(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Exports that name each message's parent also hold the messages that were edited or retried."""
    if not messages or not all(message.get("parent_message_uuid") for message in messages[1:]):
        return messages
    earlier = {message.get("uuid"): message for message in messages[:-1]}
    branch = messages[-1:]
    while parent := earlier.pop(branch[-1].get("parent_message_uuid"), None):
        branch.append(parent)
    return branch[::-1]
