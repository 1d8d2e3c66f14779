"""Reads the times in a log, in the same way whatever kind of file holds them."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from dateutil import parser  # type: ignore[import-untyped]

from memory_core.logs.reading import Contents

TIME_KEYS = (
    *("timestamp", "start_time", "startTime", "starttime", "request_created_at"),
    *("created_at", "createdAt", "createdat", "create_time", "sent_at", "created", "time", "ts", "datetime", "date"),
)

_UNIX_TIME = re.compile(r"\d{9,19}(\.\d+)?")
# dateutil would take any number for a day of the month.
_CLOCK_OR_DATE = re.compile(r"\d:\d\d|\d[-/.年]\d\d?[-/.月]\d|[A-Za-z]{3}.*\b\d{4}\b")
_YEAR_LAST = re.compile(r"(?<![\d:.])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")
_FIRST_DAY = datetime(1970, 1, 1)


@dataclass
class _FileTimes:
    """What the times of one file have shown so far."""

    day_first: bool | None = None
    dates: set[tuple[int, int, int]] = field(default_factory=set)
    """The three numbers of each date that ends with its year."""
    unread: set[str] = field(default_factory=set)

    def shown_order(self) -> bool | None:
        """Return whether the day comes first. With only one date, either order gives the same pauses."""
        fits_day_first, fits_month_first = (all(date[month] <= 12 for date in self.dates) for month in (1, 0))
        return fits_day_first if fits_day_first != fits_month_first or len(self.dates) == 1 else None


_file_times: ContextVar[_FileTimes] = ContextVar("file_times")


def with_times(read_file: Callable[[], Contents]) -> Contents:
    """Read one file, and count the times in it that cannot be read.

    Only the file's other dates can say which day 01/02/2026 is, so a file with such a date is read a second time.
    """
    token = _file_times.set(times := _FileTimes())
    try:
        contents = read_file()
        if times.unread and (day_first := times.shown_order()) is not None:
            times.day_first, times.unread = day_first, set()
            contents = read_file()
    finally:
        _file_times.reset(token)
    contents.left_out.count("time", len(times.unread))
    return contents


def time_in(fields: dict[str, Any]) -> float | None:
    """Return a record's time, under any of the usual names. Its date may stand in a field of its own."""
    date, clock = fields.get("date"), fields.get("time")
    if isinstance(date, str) and isinstance(clock, str) and len(clock) < 12:
        fields = fields | {"time": f"{date} {clock}"}
    return next((time for key in TIME_KEYS if key in fields and (time := time_of(fields[key])) is not None), None)


def time_of(value: object) -> float | None:
    """Return seconds since 1970, or since midnight for a time of day. Return None for anything else."""
    if isinstance(value, str):
        if not _UNIX_TIME.fullmatch(text := value.strip()):
            return _written_time(text)
        value = float(text)
    if not isinstance(value, int | float) or not 1e8 < value < 1e20:
        return None
    while value > 1e11:  # Milliseconds, microseconds or nanoseconds.
        value /= 1000
    return float(value)


def _written_time(text: str) -> float | None:
    if len(text) > 80 or not _CLOCK_OR_DATE.search(text):
        return None
    try:
        moment = datetime.fromisoformat(text)  # Most logs write this form, and dateutil is far slower.
    except ValueError:
        times = _file_times.get(_FileTimes())
        try:
            moment = _parse(text, times)
        except (ValueError, ArithmeticError):
            times.unread.add(text)
            return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _parse(text: str, times: _FileTimes) -> datetime:
    """Parse a time in any usual form. Raise ValueError for a date that could be two different days."""
    day_first = False
    if date := _YEAR_LAST.search(text):
        first, second = int(date[1]), int(date[3])
        times.dates.add((first, second, int(date[4])))
        if first != second and max(first, second) <= 12 and times.day_first is None:
            raise ValueError(text)
        day_first = bool(times.day_first)
    text = re.sub("([上下]午)\\s*([\\d:]+)", r" \2 \1", text)
    text = text.translate(str.maketrans("年月日", "-- ")).replace("上午", "AM").replace("下午", "PM")
    # A zone known only by its name counts as UTC, which changes no pause.
    moment: datetime = parser.parse(
        text, default=_FIRST_DAY, dayfirst=day_first, tzinfos=lambda _name, offset: offset or 0
    )
    return moment
