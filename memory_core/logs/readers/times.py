"""Times, as logs and tables write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

_KEYS = (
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


def time_in(fields: dict[str, Any]) -> float | None:
    return next((time for key in _KEYS if key in fields and (time := time_of(fields[key])) is not None), None)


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
