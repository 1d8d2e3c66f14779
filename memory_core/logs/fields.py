"""Finding a value or a time in a record, under any of the names that logs give it."""

import json
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar

_THREAD_KEYS = (
    *("thread_id", "threadId", "threadid", "conversation_id", "conversationId", "conversationid"),
    *("session_id", "sessionId", "sessionid", "chat_id", "litellm_session_id"),
)

_TIME_KEYS = (
    *("timestamp", "start_time", "startTime", "starttime", "request_created_at"),
    *("created_at", "createdAt", "createdat", "create_time", "sent_at", "created", "time", "ts", "datetime", "date"),
)
# Not strptime's, which follow the computer's language.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?\s?([ap]m)?", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b")
_DATES = (
    re.compile(r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?"),
    re.compile(r"(?P<day>\d\d?)[ -](?P<month>[A-Za-z]{3})[a-z]*,?[ -](?P<year>\d{4})"),
    re.compile(r"(?P<month>[A-Za-z]{3})[a-z]* (?P<day>\d\d?),? (?P<year>\d{4})"),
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


def time_in(fields: dict[str, Any]) -> float | None:
    return next((time for key in _TIME_KEYS if key in fields and (time := time_of(fields[key])) is not None), None)


def time_of(value: object, day_first: bool | None = None) -> float | None:
    """Seconds since 1970, or since midnight for a time of day. A date that could be read two ways is not read."""
    if isinstance(value, str):
        text = value.strip().removesuffix(" UTC")
        if day_first is not None:
            text = _YEAR_LAST.sub(r"\3-\2-\1" if day_first else r"\3-\1-\2", text)
        if not re.fullmatch(r"\d{9,19}(\.\d+)?", text):
            return _written(text)
        value = float(text)
    if not isinstance(value, int | float) or not 1e8 < value < 1e20:
        return None
    while value > 1e11:  # Milliseconds, microseconds or nanoseconds.
        value /= 1000
    return float(value)


def is_day_first(texts: Iterable[str]) -> bool | None:
    """For dates such as 01/02/2026, when the others show it or it changes no pause. Otherwise None."""
    dates = {(int(found[1]), int(found[2]), int(found[3])) for text in texts if (found := _YEAR_LAST.search(text))}
    by_day, by_month = (all(date[place] <= 12 for date in dates) for place in (1, 0))
    return by_day if by_day != by_month or len(dates) == 1 else None


def _written(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return _typed(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _typed(text: str) -> float | None:
    date = next(filter(None, (pattern.search(text) for pattern in _DATES)), None)
    rest = re.sub(r"^(,|at\b)|\bon$", "", (text.replace(date[0], "") if date else text).strip()).strip()
    if not (clock := _CLOCK.fullmatch(rest or "0:00" * bool(date))):
        return None
    hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
    seconds = 3600.0 * hour + 60 * int(clock[2]) + int(clock[3] or 0)
    if not date:
        return seconds
    try:
        month = int(date["month"]) if date["month"].isdecimal() else _MONTHS.index(date["month"].lower()) + 1
        return datetime(int(date["year"]), month, int(date["day"]), tzinfo=UTC).timestamp() + seconds
    except ValueError:
        return None
