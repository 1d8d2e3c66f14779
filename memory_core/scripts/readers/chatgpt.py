"""A conversation of ChatGPT's export: a tree, of which the branch last shown is read."""

from typing import Any

from memory_core.errors import InputError
from memory_core.scripts.readers.content import add_content
from memory_core.scripts.readers.transcript import Transcript


def read_chatgpt(record: dict[str, Any]) -> Transcript:
    transcript = Transcript(record.get("title"))
    nodes = dict(record["mapping"])
    branch: list[dict[str, Any]] = []
    current = record.get("current_node")
    while current is not None or not branch:
        if current not in nodes:
            raise InputError("'current_node' and its parents do not lead to the first message")
        branch.append(nodes.pop(current))
        current = branch[-1].get("parent")
    transcript.left_out["message(s) on other branches"] += sum(bool(n.get("message")) for n in nodes.values())
    for node in reversed(branch):
        if node.get("message"):
            _add_message(transcript, node["message"])
    return transcript


def _add_message(transcript: Transcript, message: dict[str, Any]) -> None:
    role, content = message["author"]["role"], message["content"]
    text = content.get("text") or content.get("result") or ""
    kind = content.get("content_type")
    transcript.left_out["attachment(s)"] += len((message.get("metadata") or {}).get("attachments") or [])
    if kind == "user_editable_context":
        add_content(transcript, "system", [content.get("user_profile"), content.get("user_instructions")])
    elif kind in ("thoughts", "reasoning_recap"):
        transcript.left_out["thinking block(s)"] += 1
    elif role == "assistant" and message.get("recipient") not in (None, "all"):
        transcript.call(message["recipient"], text or "\n".join(content.get("parts") or []))
    elif role == "tool":
        # The text block marks the list as content, which would otherwise be kept as the tool's JSON.
        add_content(transcript, role, [{"type": "text", "text": text}, *(content.get("parts") or [])])
    else:
        add_content(transcript, role, content.get("parts") or text or content)
