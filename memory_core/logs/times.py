"""Reads the times in a log, in the same way whatever kind of file holds them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeVar

from memory_core.logs.reading import Contents

TIME_KEYS = (
    *("timestamp", "start_time", "startTime", "starttime", "request_created_at"),
    *("created_at", "createdAt", "createdat", "create_time", "sent_at", "created", "time", "ts", "datetime", "date"),
)

_UNIX_TIME = re.compile(r"\d{9,19}(\.\d+)?")
# dateutil would take any number for a day of the month.
_CLOCK_OR_DATE = re.compile(r"\d:\d\d|\d[-/.年]\d\d?[-/.月]\d|[A-Za-z]{3}.*\b\d{4}\b")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")
# A time of day with no date, perhaps followed by AM or PM and a zone.
_CLOCK_ALONE = re.compile(r"([上下]午 ?)?\d\d?[:.]\d\d([:.]\d\d([.,]\d+)?)?[A-Za-z. ]{0,10}([+-][\d:]{1,5})?")
_DOTTED_CLOCK = re.compile(r"(?<=\d )\d\d?\.\d\d(\.\d\d)?$")
_SPREADSHEET_DAYS = re.compile(r"[3-6]\d{4}(\.\d+)?")
_DAYS_TO_1970 = 25569
_EARLIEST_DATE = 1e8
"""A time in 1973. A smaller number of seconds is a time of day, or no time at all."""
_FIRST_DAY = datetime(1970, 1, 1)
_Time = TypeVar("_Time")


@dataclass
class _FileTimes:
    """Collects what the times of one file have shown so far."""

    day_first: bool | None = None
    """Whether 01/02 is the first of February. None until the file's dates have shown it."""
    dates: set[tuple[int, int, int]] = field(default_factory=set)
    """The three numbers of each date that ends with its year."""
    unread: set[str] = field(default_factory=set)
    """The texts that look like times, but could not be read."""

    def is_day_first(self) -> bool | None:
        """Return whether the day comes first, or None if unknown. With one date, either order gives the same pauses."""
        fits_day_first = all(second <= 12 for _first, second, _year in self.dates)
        fits_month_first = all(first <= 12 for first, _second, _year in self.dates)
        return fits_day_first if fits_day_first != fits_month_first or len(self.dates) == 1 else None


_file_times: ContextVar[_FileTimes] = ContextVar("file_times")


def read_with_times(read_file: Callable[[], Contents]) -> Contents:
    """Read one file, and count the times in it that cannot be read.

    Only the file's other dates can say which day 01/02/2026 is, so a file with such a date is read a second time.
    """
    token = _file_times.set(times := _FileTimes())
    try:
        contents = read_file()
        if times.unread and (day_first := times.is_day_first()) is not None:
            times.day_first, times.unread = day_first, set()
            contents = read_file()
    finally:
        _file_times.reset(token)
    contents.left_out.count("time", len(times.unread))
    return contents


def find_time(fields: dict[str, Any]) -> float | None:
    """Return a record's time, under any of the usual names. Its date may stand in a field of its own."""
    for key in TIME_KEYS:
        if key in fields and (time := parse_time(with_date(fields.get("date"), fields[key]))) is not None:
            return time
    return None


def with_date(date: object, time: _Time) -> _Time | str:
    """Put the date, from another field or column, before a time of day. Return any other time unchanged."""
    has_other_date = isinstance(date, str) and date not in ("", time)
    if has_other_date and isinstance(time, str) and _CLOCK_ALONE.fullmatch(time.strip()):
        return f"{date} {time}"
    return time


def is_newest_first(times: Iterable[float | None]) -> bool:
    """Return whether every item has a date, and they run backwards. Times of day start again at midnight."""
    dates = []
    for time in times:
        if time is None or time < _EARLIEST_DATE:
            return False
        dates.append(time)
    return len(dates) > 1 and dates[0] > dates[-1] and dates == sorted(dates, reverse=True)


def parse_time_cell(cell: str) -> float | None:
    """Read a cell of a table's column of times, where a spreadsheet may have left its count of days since 1900."""
    if _SPREADSHEET_DAYS.fullmatch(cell):
        return round((float(cell) - _DAYS_TO_1970) * 86400)
    if (time := parse_time(cell)) is None and cell:
        _file_times.get(_FileTimes()).unread.add(cell)
    return time


def parse_time(value: object) -> float | None:
    """Return seconds since 1970, or since midnight for a time of day. Return None for anything else."""
    if isinstance(value, str):
        if not _UNIX_TIME.fullmatch(text := value.strip()):
            return _parse_written_time(text)
        value = float(text)
    if not isinstance(value, int | float) or not _EARLIEST_DATE < value < 1e20:
        return None
    while value > 1e11:  # Milliseconds, microseconds or nanoseconds.
        value /= 1000
    return float(value)


def _parse_written_time(text: str) -> float | None:
    """Read a time that is written out. One that looks like a time but cannot be read is noted for the file."""
    if len(text) > 80 or not _CLOCK_OR_DATE.search(text):
        return None
    try:
        moment = _parse_datetime(_YEAR_LAST.sub(_year_first, text))
    except (ValueError, ArithmeticError):
        _file_times.get(_FileTimes()).unread.add(text)
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _year_first(date: re.Match[str]) -> str:
    """Rewrite a date that ends with its year. Raise ValueError if it could be two different days."""
    first, second, year = int(date[1]), int(date[3]), int(date[4])
    times = _file_times.get(_FileTimes())
    times.dates.add((first, second, year))
    is_unambiguous = first == second or max(first, second) > 12
    day_first = first > 12 if is_unambiguous else times.day_first
    if day_first is None:
        raise ValueError(date[0])
    day, month = (first, second) if day_first else (second, first)
    return f"{year + 2000 if year < 100 else year}-{month:02}-{day:02}"


def _parse_datetime(text: str) -> datetime:
    """Parse a date or a time in English or Chinese. A time of day falls on the first day of 1970."""
    # Both parsers would take the minutes of "10.05" for a fraction.
    text = _DOTTED_CLOCK.sub(lambda clock: clock[0].replace(".", ":"), text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)  # Most logs write this form, and dateutil is far slower, to import too.
    from dateutil import parser  # type: ignore[import-untyped]

    text = re.sub("([上下]午)\\s*([\\d:]+)", r" \2 \1", text)
    text = text.translate(str.maketrans("年月日", "-- ")).replace("上午", "AM").replace("下午", "PM")
    # A zone known only by its name counts as UTC, which changes no pause.
    moment: datetime = parser.parse(text, default=_FIRST_DAY, tzinfos=lambda _name, offset: offset or 0)
    return moment
