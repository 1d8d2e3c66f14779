"""Holds what a user says about a file that does not explain itself: its columns, and which speaker is the user."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.reading import Kind, quoted
from memory_core.logs.speakers import SURE_NAMES, plain_name, role_of
from memory_core.text.language import _, paragraph
from memory_core.text.matching import casefolded

_SIDES = ("user", "assistant")
_KEYS = (*_SIDES, "speaker", "text", "id", "time", "system", "header")


@dataclass(frozen=True)
class Columns:
    """Holds the user's choice of a table's columns, and of who the user and the assistant are.

    A column is given by its name, or by its number from 1. None leaves it to be recognised, and "" means none.

    Attributes:
        user: In a table with a turn in each row, the user's column. Anywhere else, the speakers who are the user.
        assistant: The same for the assistant.
        speaker: In a table with a message in each row, the column that says who speaks.
        text: In such a table, the column with the message.
        id: The column that groups rows into conversations.
        time: The column with each row's time.
        system: The column with the system prompt.
        header: Whether the first row names the columns. It matters only when they are given by number.
    """

    user: tuple[str, ...] = ()
    assistant: tuple[str, ...] = ()
    speaker: str | None = None
    text: str | None = None
    id: str | None = None
    time: str | None = None
    system: str | None = None
    header: bool | None = None

    @property
    def named_speakers(self) -> set[str]:
        """Return the normalised names of the speakers that the user named for either side."""
        return set(map(speaker_key, self.user + self.assistant))

    def role_of(self, speaker: str) -> Kind | None:
        """Return a speaker's side. When only one side is named, other people are on the other side."""
        key, usual_role = speaker_key(speaker), role_of(speaker)
        if key in self.named_speakers:
            return "user" if key in map(speaker_key, self.user) else "assistant"
        is_one_side_named = bool(self.user) != bool(self.assistant)
        if not key or not is_one_side_named or usual_role in ("system", "tool"):
            return usual_role
        other_side: Kind = "assistant" if self.user else "user"
        # With user=Agent, the usual names no longer mean what they say.
        are_sides_swapped = other_side in map(role_of, self.user + self.assistant)
        return usual_role if key in SURE_NAMES and not are_sides_swapped else other_side


def speaker_key(speaker: str) -> str:
    """Normalise a speaker's name, so that "Ana Ruiz" matches "ana_ruiz". One such as "-1" or ">" keeps its marks."""
    return plain_name(speaker) if any(map(str.isalpha, speaker)) else casefolded(speaker).strip().removesuffix(".0")


def parse_columns(given: str | Mapping[str, Any] | None) -> Columns | None:
    """Read the value of --columns, such as "user=question,assistant=answer", or a mapping with the same keys."""
    if not given:
        return None
    if isinstance(given, str):
        pairs = [part.partition("=")[::2] for part in re.split(r"[,，](?=\s*\w+\s*=)", given)]
    else:
        lists = {key: value if isinstance(value, list | tuple) else [value] for key, value in given.items()}
        pairs = [(key, str(value)) for key, values in lists.items() for value in values if value is not None]
    fields: dict[str, Any] = {}
    for key, value in ((key.strip().lower(), value.strip()) for key, value in pairs):
        if key not in _KEYS or (key == "header" and value.lower() not in ("yes", "no", "true", "false")):
            raise InputError(
                _(
                    "--columns takes KEY=VALUE pairs, such as user=question,assistant=answer. The keys are {keys}, "
                    "and header is yes or no.",
                    keys=", ".join(_KEYS),
                )
            )
        if key in _SIDES:
            fields[key] = (*fields.get(key, ()), value) if value else fields.get(key, ())
        else:
            fields[key] = value.lower() in ("yes", "true") if key == "header" else value
    return Columns(**fields)


@dataclass(frozen=True)
class Preview:
    """Holds the opening of a file, for the user to choose from.

    Attributes:
        rows: A table's first rows, or a transcript's first messages as a speaker and a text.
        is_table: False for a transcript, where only the speakers are to be chosen.
        has_header: Whether the first row seems to name the columns.
        recognised: The place, from 0, of each column whose name says what it holds, by its key in Columns.
    """

    rows: Sequence[Sequence[str]]
    is_table: bool = True
    has_header: bool = False
    recognised: Mapping[str, int] = field(default_factory=dict)


class NeedsColumns(InputError):
    """Reports that a file can be read once the user has chosen its columns or its speakers."""

    def __init__(self, message: str, preview: Preview) -> None:
        super().__init__(message)
        self.preview = preview


def ask_for_columns(cause: str, preview: Preview) -> NeedsColumns:
    """Return the refusal of a table, which names its columns and the flag that chooses among them."""
    cells = enumerate(preview.rows[0], 1)
    shown = [f"{number} {quoted(cell.strip())}" for number, cell in cells if cell.strip()]
    names = ", ".join(shown[:40]) + " …" * (len(shown) > 40)
    seen = (
        _("Its columns are {names}.", names=names)
        if preview.has_header
        else _("Its first row is {cells}.", cells=names)
    )
    advice = _(
        "Choose columns by name or number, with --columns user=COLUMN,assistant=COLUMN, or for a message a row with "
        "--columns speaker=COLUMN,text=COLUMN,user=SPEAKER. Add id=COLUMN if it holds several conversations."
    )
    return NeedsColumns(paragraph(cause, seen, advice), preview)


def ask_for_speakers(speakers: Sequence[str], preview: Preview) -> NeedsColumns:
    """Return the refusal of a conversation between people whose names do not say who the user is."""
    message = _(
        "cannot tell which of the speakers {names} is the user and which the assistant. "
        "Name either side, with --columns user=SPEAKER or --columns assistant=SPEAKER.",
        names=quoted(*speakers),
    )
    return NeedsColumns(message, preview)
