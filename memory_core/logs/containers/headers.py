"""Works out what each column of a table holds: from the names in its header, or from what the user chose."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median

from memory_core.errors import InputError
from memory_core.logs.columns import Columns, Preview, ask_for_columns, ask_for_speakers, speaker_key
from memory_core.logs.reading import quoted
from memory_core.logs.speakers import is_conversation_id, plain_name, role_of
from memory_core.logs.times import TIME_KEYS, with_date
from memory_core.text.language import _

HEADER_ROWS = 50

_SPEAKER_NAMES = ("role", "speaker", "sender", "from", "author", "角色", "说话人", "发言人")
_TEXT_NAMES = ("content", "message", "text", "utterance", "value", "body", "内容", "消息")
_DATE_NAMES = ("date", "日期")
_TIME_NAMES = (*map(plain_name, TIME_KEYS[:-1]), "date_time", "时间", "发送时间", *_DATE_NAMES)
_TEXT_SUFFIX = re.compile(r"_(message|text|input|query|question|response|reply|answer|output)$")
_UNKNOWN_SPEAKERS_SHARE = 0.1
"""With fewer rows than this from unknown speakers, only their conversations are skipped."""

Rows = Sequence[list[str]]


@dataclass(frozen=True)
class Header:
    """Says how to read a table.

    Attributes:
        names: The cells of the header. A table without one has its columns' numbers.
        columns: The indexes of the columns by what they hold: id, time, date, system, and either speaker and text
            or user and assistant.
        row: The header's row, from 1. For a table without one, the number of rows above its first message.
        is_in_file: False for a table without a header.
        is_guessed: True when only the look of the first row says that it is the header.
        sides: Which speakers are the user, and which the assistant.
    """

    names: list[str]
    columns: dict[str, list[int]]
    row: int = 1
    is_in_file: bool = True
    is_guessed: bool = False
    sides: Columns = field(default_factory=Columns)

    @property
    def width(self) -> int:
        """Count the recognised columns, other than those of times."""
        return sum(len(places) for meaning, places in self.columns.items() if meaning not in ("time", "date"))

    @property
    def rows_above(self) -> int:
        """Count the rows above the table, such as a title."""
        return self.row - 1 if self.is_in_file else self.row

    @cached_property
    def used(self) -> set[int]:
        """Return the indexes of the columns that are read."""
        return {index for places in self.columns.values() for index in places}

    @cached_property
    def unnamed(self) -> list[int]:
        """Return the indexes of the columns that have no name and are not read."""
        return [index for index, name in enumerate(self.names) if not name.strip() and index not in self.used]

    @cached_property
    def last_named(self) -> int:
        """Return the index of the last column that has a name."""
        return max(index for index, name in enumerate(self.names) if name.strip())

    def cell(self, cells: list[str], meaning: str) -> str:
        """Return a row's cell in the column with this meaning, or "" if there is none."""
        return next((cells[index] for index in self.columns.get(meaning, []) if index < len(cells)), "")

    def time(self, cells: list[str]) -> str:
        """Return a row's time, with its date if that has a column of its own."""
        date, time = self.cell(cells, "date"), self.cell(cells, "time")
        return with_date(date, time) or date


def settle_header(rows: Rows, columns: Columns | None) -> Header:
    """Return the header of a table, given its first rows. Raise NeedsColumns when the user has to choose."""
    if not any(map(any, rows)):
        raise InputError(_("there is no text in it"))
    header = find_header(rows, columns) or (_numbered_header(rows, columns) if columns else None)
    preview = _preview(rows, header)
    if not header:
        cause = _("this table does not have the columns that were chosen.") if columns else _unknown_columns()
        raise ask_for_columns(cause, preview)
    for meaning, places in header.columns.items():
        if len(places) > 1:
            names = quoted(*(header.names[place] for place in places))
            raise ask_for_columns(
                _("the columns {names} could each be '{meaning}'.", names=names, meaning=meaning), preview
            )
    body = [row for row in rows[header.row :] if any(row) and row != header.names]
    if "speaker" in header.columns:
        _check_speakers(header, body, preview)
    elif not columns and _holds_names_for_messages(header, body):
        raise ask_for_columns(_unknown_columns(), preview)
    return header


def find_header(rows: Rows, columns: Columns | None = None) -> Header | None:
    """Return the first row that names the columns. One of a single column comes last, as it could be a title."""
    single = None
    for number, cells in enumerate(rows[:HEADER_ROWS], 1):
        if header := _named_header(cells, columns) if columns else header_of(cells):
            if header.width > 1 or sum(map(bool, cells)) > 1:
                return replace(header, row=number)
            single = single or replace(header, row=number)
    return single


def header_of(cells: list[str]) -> Header | None:
    """Return the row as a header, if its names alone show where the messages are and whose they are."""
    recognised = _recognised_columns(cells)
    if recognised["speaker"] and recognised["text"]:
        return Header(cells, _keep_meanings(recognised, "speaker", "text"))
    filled = sum(bool(cell.strip()) for cell in cells)
    if recognised["text"]:  # Beside any other column, nothing says that the messages are all the user's.
        return Header(cells, _keep_meanings(recognised) | {"user": recognised["text"]}) if filled == 1 else None
    header = Header(cells, _keep_meanings(recognised, "system", "user", "assistant"))
    # Without an assistant's column, any other column could hold the replies or the speakers.
    is_all_known = filled == sum(map(len, header.columns.values()))
    return header if recognised["user"] and (recognised["assistant"] or is_all_known) else None


def _unknown_columns() -> str:
    """Return the cause to report when a header does not say where the messages are."""
    return _("this is a table, and nothing says which columns hold the user's and the assistant's messages.")


def _recognised_columns(cells: list[str]) -> dict[str, list[int]]:
    """Return the places of the columns whose names say what they hold."""
    names = [plain_name(cell) for cell in cells]
    places = {"id": [place for place, name in enumerate(names) if is_conversation_id(name)][:1]}
    places["time"] = [names.index(name) for name in _TIME_NAMES if name in names][:1]
    places["date"] = [names.index(name) for name in _DATE_NAMES if name in names][:1]
    for meaning, choices in (("speaker", _SPEAKER_NAMES), ("text", _TEXT_NAMES)):
        best = next((choice for choice in choices if choice in names), None)
        places[meaning] = [place for place, name in enumerate(names) if name == best]
    roles = [role_of(_TEXT_SUFFIX.sub("", name)) for name in names]
    for role in ("system", "user", "assistant"):
        places[role] = [place for place, column_role in enumerate(roles) if column_role == role]
    return places


def _keep_meanings(places: dict[str, list[int]], *meanings: str) -> dict[str, list[int]]:
    """Return the columns with these meanings, and those of ids and times, which any table may have."""
    return {meaning: places[meaning] for meaning in ("id", "time", "date", *meanings)}


def _named_header(cells: list[str], columns: Columns) -> Header | None:
    """Return the row as a header, if it has a column that the user named or would be a header anyway."""
    header = _header_with_choices(cells, _recognised_columns(cells), columns) if columns.header is not False else None
    given = (*columns.user, *columns.assistant) if header and "speaker" not in header.columns else ()
    given += tuple(filter(None, (columns.speaker, columns.text, columns.id, columns.time, columns.system)))
    return header if not all(map(str.isdecimal, given)) or header_of(cells) else None


def _numbered_header(rows: Rows, columns: Columns) -> Header | None:
    """Return the header of a table whose columns were all chosen by number."""
    start = _first_table_row(rows)
    if _looks_like_a_header(rows[start:]) if columns.header is None else columns.header:
        header = _header_with_choices(rows[start], _recognised_columns(rows[start]), columns)
        return header and replace(header, row=start + 1, is_guessed=columns.header is None)
    numbers = [str(number) for number in range(1, max(map(len, rows)) + 1)]
    header = _header_with_choices(numbers, _recognised_columns([]), columns)
    return header and replace(header, row=start, is_in_file=False)


def _header_with_choices(cells: list[str], recognised: dict[str, list[int]], columns: Columns) -> Header | None:
    """Lay the user's choices over the columns that were recognised. Return None when one of them is not there."""
    single = {key: getattr(columns, key) for key in ("speaker", "text", "id", "time", "system")}
    chosen = {key: [name] if name else [] for key, name in single.items() if name is not None}
    sides = {"user": list(columns.user), "assistant": list(columns.assistant)}
    names = [name for name in (*columns.user, *columns.assistant) if not name.isdecimal()]
    are_sides_columns = bool(names) and all(_column_index(cells, name) is not None for name in names)
    looks_like_speakers = recognised["speaker"] and recognised["text"] and not are_sides_columns
    has_speakers = columns.speaker != "" and bool(columns.speaker or columns.text or looks_like_speakers)
    if not has_speakers:
        chosen |= {side: named for side, named in sides.items() if named}
    places = {key: [_column_index(cells, name) for name in named] for key, named in chosen.items()}
    if any(None in indexes for indexes in places.values()):
        return None
    taken = {place for indexes in places.values() for place in indexes}
    merged = {key: [place for place in indexes if place not in taken] for key, indexes in recognised.items()}
    merged |= {key: [place for place in indexes if place is not None] for key, indexes in places.items()}
    if not merged["time"]:
        merged["date"] = []
    if has_speakers:
        is_complete = merged["speaker"] and merged["text"] and merged["speaker"] != merged["text"]
        return Header(cells, _keep_meanings(merged, "speaker", "text"), sides=columns) if is_complete else None
    is_complete = merged["user"] and merged["user"] != merged["assistant"]
    return Header(cells, _keep_meanings(merged, "system", "user", "assistant")) if is_complete else None


def _column_index(cells: list[str], column: str) -> int | None:
    """Return the index of a column given by its name or its number from 1, or None if it is not there."""
    if column.isdecimal():
        return int(column) - 1 if len(column) < 9 and 1 <= int(column) <= len(cells) else None
    if column in cells:  # Before the looser match, under which "Text?" is "Text" too.
        return cells.index(column)
    keys = [speaker_key(cell) for cell in cells]
    return keys.index(speaker_key(column)) if speaker_key(column) in keys else None


def _first_table_row(rows: Rows) -> int:
    """Return the place of the table's first row, below any title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = median(filter(None, filled))
    return next(place for place, count in enumerate(filled) if count > usual / 2)


def _looks_like_a_header(rows: Rows) -> bool:
    """Return whether the first row holds short, distinct names, and not values like those below it."""
    names = [cell.strip() for cell in rows[0] if cell.strip()]
    looks_like_data = any(len(name) > 40 or re.search(r"^[\W\d]+$|[.!。！？?]$", name) for name in names)
    if looks_like_data or len(set(names)) < len(names):
        return False
    below = (row for row in rows[1:] if row != rows[0])
    return not any(name and name == cell for row in below for name, cell in zip(rows[0], row, strict=False))


def _preview(rows: Rows, header: Header | None) -> Preview:
    """Return the rows to show a user who has to choose the columns, with those that were recognised."""
    start = header.rows_above if header else _first_table_row(rows)
    shown = [row for row in rows[start:] if any(row)] or [row for row in rows if any(row)]
    has_header = header.is_in_file if header else _looks_like_a_header(shown)
    recognised = header.columns if header else _recognised_columns(shown[0] if has_header else [])
    return Preview(
        shown,
        is_table=True,
        has_header=has_header,
        recognised={meaning: places[0] for meaning, places in recognised.items() if len(places) == 1},
    )


def _check_speakers(header: Header, body: Rows, preview: Preview) -> None:
    """Raise NeedsColumns unless the first rows' speakers have sides, and the named ones are among them."""
    counts = Counter(filter(None, (header.cell(row, "speaker").strip() for row in body)))
    roles = {speaker: header.sides.role_of(speaker) for speaker in counts}
    unknown = sum(counts[speaker] for speaker, role in roles.items() if role is None)
    named = header.sides.named_speakers
    is_misnamed = bool(named and counts) and named.isdisjoint(map(speaker_key, counts))
    is_one_sided = len(counts) > 1 and set(roles.values()) == {"user"}
    if unknown > _UNKNOWN_SPEAKERS_SHARE * counts.total() or is_misnamed or is_one_sided:
        raise ask_for_speakers([speaker for speaker, _count in counts.most_common()], preview)


def _holds_names_for_messages(header: Header, body: Rows) -> bool:
    """Return whether a column called "user" or "agent" says who it was, while what they said is in another column."""
    others = [place for place in range(len(header.names)) if place not in header.used]
    if not any(_holds_sentences([row[place] for row in body if place < len(row)]) for place in others):
        return False
    sides = ([cell for row in body if (cell := header.cell(row, side))] for side in ("user", "assistant"))
    return any(len(cells) > 1 and not _holds_sentences(cells) and _are_names(cells) for cells in sides)


def _holds_sentences(cells: list[str]) -> bool:
    """Return whether most cells have three words or more, or are text of some length in another script."""
    sentences = sum(cell.count(" ") > 1 or (len(cell) > 4 and not cell.isascii()) for cell in cells)
    return 2 * sentences > len(cells)


def _are_names(cells: list[str]) -> bool:
    """Return whether the cells repeat, or all look like ids, addresses or people's names."""
    return len(set(cells)) < len(cells) or all(re.search(r"[\d@_]", cell) or cell.istitle() for cell in cells)
