"""Finding a value in a record, under any of the names that logs give it."""

import json
from typing import Any

_THREAD_KEYS = (
    *("thread_id", "threadId", "threadid", "conversation_id", "conversationId", "conversationid"),
    *("session_id", "sessionId", "sessionid", "chat_id", "litellm_session_id"),
)


def first(fields: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := fields.get(key)) is not None:
            return value
    return None


def decoded(value: Any) -> Any:
    """The data in a field that some logs store as JSON text. Any other text stays text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def unquoted(value: Any) -> Any:
    """The list or mapping in a field that was turned into JSON text, perhaps twice."""
    for _time in range(2):
        if isinstance(value, str) and value.startswith(("{", "[", '"')):
            value = decoded(value)
    return value


def mapping(value: Any, *path: str) -> dict[str, Any]:
    """The mapping at the end of the path, or an empty one."""
    value = unquoted(value)
    if not isinstance(value, dict):
        return {}
    return mapping(value.get(path[0]), *path[1:]) if path else value


def label(value: object) -> str:
    return str(value) if isinstance(value, str | int) else ""


def thread_of(*places: dict[str, Any]) -> str:
    ids = (label(place[key]) for place in places if place for key in _THREAD_KEYS if key in place)
    return next(filter(None, ids), "")
