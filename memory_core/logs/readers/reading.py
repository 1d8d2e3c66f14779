"""What reading gives: the conversations, the records that failed, and what was left out."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from memory_core.errors import InputError
from memory_core.logs.readers.left_out import LeftOut
from memory_core.logs.readers.log import MessageLog
from memory_core.logs.script import Script, too_deep
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _, labelled

MAX_BYTES = 50 * 2**20
# Logs have no schema, so any field can hold the wrong type.
FAULTS = (InputError, RecursionError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)

_Read = TypeVar("_Read")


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
    has_prompt: bool = False
    """Its log opens with a system prompt. Later system messages are only notes to the model."""


@dataclass(frozen=True)
class Reading:
    format: str
    conversations: tuple[Conversation, ...]
    left_out: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass
class Contents:
    """What one file holds. Its conversations are not numbered yet, and other files may continue its logs."""

    formats: list[str]
    items: list[Conversation | MessageLog]
    left_out: LeftOut = field(default_factory=LeftOut)
    warnings: list[str] = field(default_factory=list)
    is_guess: bool = False
    """Nothing but the user's choice of this file says that it is a conversation."""


def placed(place: str, error: Exception) -> InputError:
    if isinstance(error, InputError):
        cause = str(error)
    elif isinstance(error, RecursionError):
        cause = too_deep()
    else:
        cause = _("a field is missing or holds the wrong kind of value ({error})", error=error)
    return InputError(well_formed(labelled(place, cause) if place else cause))


@contextmanager
def at(place: str) -> Iterator[None]:
    """Puts the place before any error."""
    try:
        yield
    except FAULTS as error:
        raise placed(place, error) from None


def attempt(read: Callable[..., _Read], *arguments: Any, place: str = "") -> _Read | Conversation:
    """A bad record is reported, and the rest still load."""
    try:
        return read(*arguments)
    except FAULTS as error:
        return Conversation(0, None, str(placed(place, error)))


def text_of(data: bytes) -> str:
    advice = _("Save the file as UTF-8 (in Excel, as CSV UTF-8 or .xlsx).")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(_("line {line} is not UTF-8 text. {advice}", line=line, advice=advice)) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            _("line {line} holds a NUL character, so it is not UTF-8 text. {advice}", line=line, advice=advice)
        )
    if not text or text.isspace():
        raise InputError(_("there is no text in it"))
    return text
