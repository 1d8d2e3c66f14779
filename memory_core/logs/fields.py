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
    """Return the value of the first of these keys that is there and is not None."""
    for key in keys:
        if (value := fields.get(key)) is not None:
            return value
    return None


def parse_if_json(value: Any) -> Any:
    """Parse a field that some logs store as JSON text. Any other text stays text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def from_json_text(value: Any) -> Any:
    """Parse a list or a mapping that was turned into JSON text, perhaps twice. Return anything else unchanged."""
    if not isinstance(value, str):
        return value
    for _time in range(2):
        if isinstance(value, str) and value.startswith(("{", "[", '"')):
            value = parse_if_json(value)
    return value


def mapping(value: Any, *path: str) -> dict[str, Any]:
    """Follow a path of keys, and return the mapping at its end, or an empty one if there is none."""
    value = from_json_text(value)
    if not isinstance(value, dict):
        return {}
    return mapping(value.get(path[0]), *path[1:]) if path else value


def mappings(value: object) -> list[dict[str, Any]]:
    """Return the mappings in a list. Anything other than a list has none."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    """Return a string or a whole number as text, such as an id or a name. Anything else gives ""."""
    return str(value) if isinstance(value, str | int) else ""


def find_thread_id(*holders: dict[str, Any]) -> str:
    """Return the first thread, conversation or session id in any of the mappings, or ""."""
    ids = (as_text(holder[key]) for holder in holders if holder for key in _THREAD_KEYS if key in holder)
    return next(filter(None, ids), "")


def by_conversation(items: Iterable[_Item], id_of: Callable[[_Item], str | None]) -> dict[str, list[_Item]]:
    """Group items by their ids. An item with no id goes with the one before, as under a merged cell or a heading."""
    groups: dict[str, list[_Item]] = {}
    current = ""
    for item in items:
        if (id := id_of(item)) is not None:
            current = id
        groups.setdefault(current, []).append(item)
    return groups


def keys_of(value: object) -> set[str]:
    """Return a mapping's keys, stripped and in lower case. Anything else has none."""
    return {key.strip().lower() for key in value} if isinstance(value, dict) else set()
