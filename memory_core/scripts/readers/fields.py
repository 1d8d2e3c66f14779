"""Finding a value in a record, under any of the names that logs give it."""

import json
import re
from datetime import UTC, datetime
from typing import Any

TIME_KEYS = (
    *("timestamp", "start_time", "startTime", "starttime", "request_created_at"),
    *("created_at", "createdAt", "createdat", "create_time", "sent_at", "created", "time", "ts", "datetime", "date"),
)
_THREAD_KEYS = (
    *("thread_id", "threadId", "threadid", "conversation_id", "conversationId", "conversationid"),
    *("session_id", "sessionId", "sessionid", "chat_id", "litellm_session_id"),
)
_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))? ?([ap]m)?", re.IGNORECASE)
_DATED = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?),?(?: (.+))?")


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


def time_in(fields: dict[str, Any]) -> float | None:
    return next((time for key in TIME_KEYS if key in fields and (time := time_of(fields[key])) is not None), None)


def time_of(value: object) -> float | None:
    """Seconds since 1970, or since midnight for a time of day. A date that could be read two ways is not read."""
    if isinstance(value, str):
        text = value.strip().removesuffix(" UTC")
        if not re.fullmatch(r"\d{9,19}(\.\d+)?", text):
            return _written_time(text)
        value = float(text)
    if not isinstance(value, int | float) or not 1e8 < value < 1e20:
        return None
    while value > 1e11:  # Milliseconds, microseconds or nanoseconds.
        value /= 1000
    return float(value)


def _written_time(text: str) -> float | None:
    if clock := _CLOCK.fullmatch(text):
        hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
        return 3600.0 * hour + 60 * int(clock[2]) + int(clock[3] or 0)
    seconds = 0.0
    if (dated := _DATED.fullmatch(text)) and _CLOCK.fullmatch(dated[4] or "0:00"):
        text, seconds = f"{dated[1]}-{dated[2]:0>2}-{dated[3]:0>2}", _written_time(dated[4] or "") or 0
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + seconds
