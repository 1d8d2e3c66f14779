"""What reading a file gives: its conversations, the records that failed, and what was left out."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from memory_core.clean_text import shorten, well_formed
from memory_core.errors import InputError
from memory_core.scripts.script import TOO_DEEP, Script

MAX_BYTES = 50 * 2**20
_NOT_UTF8 = "is not UTF-8 text. Save the file as UTF-8 (in Excel, as CSV UTF-8 or .xlsx)."


@dataclass(frozen=True)
class Conversation:
    number: int
    """The position in the file, from 1. Bad records keep their number."""
    script: Script | None
    error: str = ""
    """Why there is no script: the place and the cause."""
    left_out: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    is_logged: bool = False
    """It is a record of an agent's replies, and was not written as a script."""


@dataclass(frozen=True)
class Reading:
    format: str
    conversations: tuple[Conversation, ...]
    left_out: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@contextmanager
def at(place: str) -> Iterator[None]:
    """Puts the place before any error. Logs have no schema, so any field can hold the wrong type."""
    prefix = f"{place}: " if place else ""
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None
    except RecursionError:
        raise InputError(f"{prefix}{TOO_DEEP}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{prefix}a field is missing or holds the wrong kind of value ({error})") from None


def attempt(number: int, read: Callable[[int], Conversation]) -> Conversation:
    """A bad record is reported, and the rest still load."""
    try:
        with at(""):
            return read(number)
    except InputError as error:
        return Conversation(number, None, well_formed(str(error)))


def counted(count: int, thing: str) -> str:
    """Such as "2 tool calls with no result", from 2 and "tool call(s) with no result"."""
    return f"{count:,} {thing.replace('(s)', '' if count == 1 else 's')}"


def quoted(*names: object) -> str:
    """Words from the file, made fit for a message."""
    shown = ", ".join(f"'{shorten(well_formed(str(name)), 40)}'" for name in names[:8])
    return shown + (" and more" if len(names) > 8 else "")


def named(thing: str, names: Iterable[object]) -> tuple[str, ...]:
    """Such as "2 other columns: 'date', 'rating'", or nothing when there are no names."""
    unique = list(dict.fromkeys(names))
    return (f"{counted(len(unique), thing)}: {quoted(*unique)}",) if unique else ()


def text_of(data: bytes) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} {_NOT_UTF8}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"line {line} holds a NUL character, so it {_NOT_UTF8}")
    if not text.strip():
        raise InputError("there is no text in it")
    return text
