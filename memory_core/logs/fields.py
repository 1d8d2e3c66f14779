"""Finds a value in a record, under any of the names that logs give it."""

import json
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

_THREAD_KEYS = (
    *("thread_id", "threadId", "threadid", "conversation_id", "conversationId", "conversationid"),
    *("session_id", "sessionId", "sessionid", "chat_id", "litellm_session_id"),
)

_Item = TypeVar("_Item")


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


def mappings(value: object) -> list[dict[str, Any]]:
    """The mappings in a list. Anything else holds none."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def label(value: object) -> str:
    return str(value) if isinstance(value, str | int) else ""


def thread_of(*places: dict[str, Any]) -> str:
    ids = (label(place[key]) for place in places if place for key in _THREAD_KEYS if key in place)
    return next(filter(None, ids), "")


def by_conversation(items: Iterable[_Item], id_of: Callable[[_Item], str | None]) -> dict[str, list[_Item]]:
    """An item with no id belongs with the one before, as under a merged cell or a heading."""
    groups: dict[str, list[_Item]] = {}
    current = ""
    for item in items:
        current = current if (id := id_of(item)) is None else id
        groups.setdefault(current, []).append(item)
    return groups


def keys_of(value: object) -> set[str]:
    return {key.strip().lower() for key in value} if isinstance(value, dict) else set()
