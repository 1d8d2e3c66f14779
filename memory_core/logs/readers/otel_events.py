"""OpenTelemetry's events, which tell of one request a message at a time."""

import re
from typing import Any

from memory_core.logs.readers.fields import first, label, mapping, unquoted

_NAME = re.compile(r"gen_ai\.(choice|(?:system|developer|user|assistant|tool)(?=\.message$))(\.message)?")


def message_in(event: dict[str, Any], attributes: dict[str, Any], body: Any) -> tuple[str, dict[str, Any]]:
    """A role, or "choice" for the reply, and the message. Both are empty for a span or any other event."""
    name = first(event, "eventName", "event_name") or attributes.get("event.name") or event.get("name")
    if not (found := _NAME.fullmatch(label(name))):
        return "", {}
    kind = found[1]
    fields = mapping(body) or ({"content": body} if isinstance(body, str) and body else attributes)
    if kind == "choice" and (reply := fields.get("message")) is not None:
        is_whole = mapping(reply).keys() & {"role", "content", "tool_calls"} or reply == {}
        fields = mapping(reply) if is_whole else {"content": reply}
    return kind, {
        "role": "assistant" if kind == "choice" else kind,
        "content": fields.get("content"),
        "tool_calls": unquoted(fields.get("tool_calls")),
        "tool_call_id": fields.get("id"),
    }
