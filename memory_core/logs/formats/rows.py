"""Reads rows of cells: a message a row (speaker and text), or a turn a row (user and assistant)."""

import re
from collections.abc import Iterable
from itertools import islice
from unicodedata import normalize

from memory_core.errors import InputError
from memory_core.logs.containers.headers import Header
from memory_core.logs.containers.sheets import Sheet
from memory_core.logs.fields import by_conversation
from memory_core.logs.reading import MESSAGE_KINDS, Contents, Kind, LogEntry, MessageLog, omitted, quoted
from memory_core.logs.refusals import BAD_DATA_ERRORS, attempt, error_at
from memory_core.logs.speakers import known_role
from memory_core.logs.times import is_newest_first, parse_time_cell
from memory_core.text.language import _

_Row = tuple[int, list[str]]
_MARKDOWN_RULE = re.compile(r":?-{3,}:?")


def read_rows(sheet: Sheet) -> Contents:
    """Return a log for each conversation in the sheet, and name the columns and rows that were not read."""
    format_name, rows, header = sheet
    numbered = ((number, [cell.strip() for cell in cells]) for number, cells in enumerate(rows, 1))
    # This takes the rows up to the header out of `numbered`, which leaves the body.
    title_rows = sum(any(cells) for _number, cells in islice(numbered, header.row)) - header.is_in_file
    headings = [name.strip() for name in header.names if name.strip()]
    body: Iterable[_Row] = (row for row in numbered if _holds_data(row[1], headings))
    has_ids = header.columns["id"]  # Without them the rows are one conversation, and are read as they come.
    groups = (
        by_conversation(body, lambda row: normalize("NFKC", header.cell(row[1], "id")) or None)
        if has_ids
        else {"": body}
    )
    contents = Contents([format_name], [attempt(_read_conversation, id, group, header) for id, group in groups.items()])
    others = [name for index, name in enumerate(header.names) if index not in header.used and name.strip()]
    contents.left_out.count("title row", title_rows)
    contents.left_out.name("column", others)
    if not (header.columns.get("speaker") or header.columns.get("assistant")):
        warning = _("The table has no column of replies or of speakers, so every row was read as the user's message.")
        contents.warnings.append(warning)
    if header.is_guessed:
        warning = _(
            "The row {cells} was read as the header. If it is a message, add header=no.", cells=quoted(*headings)
        )
        contents.warnings.append(warning)
    return contents


def _holds_data(cells: list[str], headings: list[str]) -> bool:
    """Return False for an empty row, Markdown's rule under a header, and the header of a file joined to this one."""
    filled = list(filter(None, cells))
    return filled != headings and not all(map(_MARKDOWN_RULE.fullmatch, filled))


def _read_conversation(id: str, rows: Iterable[_Row], header: Header) -> MessageLog:
    """Read one conversation's rows, from the bottom up if their dates run backwards."""
    entries_by_row = []
    for number, cells in rows:
        try:
            entries_by_row.append(_row_entries(cells, header))
        except BAD_DATA_ERRORS as error:
            raise error_at(_("row {number}", number=number), error) from None
    if is_newest_first(entries[0].time for entries in entries_by_row if entries and entries[0].kind in MESSAGE_KINDS):
        entries_by_row.reverse()
    log, prompts = MessageLog(title=id, thread=id, is_whole=True), set()
    for entries in entries_by_row:
        if "system" in header.columns:  # A column of system prompts repeats the same one in every row.
            entries = [entry for entry in entries if entry.kind != "system" or entry.text not in prompts]
            prompts |= {entry.text for entry in entries if entry.kind == "system"}
        log.entries += entries
    return log


def _row_entries(cells: list[str], header: Header) -> list[LogEntry]:
    """Read one row's messages, and count what it holds besides. Raise InputError if it is wider than the header."""
    if extra := [cell for cell in cells[header.last_named + 1 :] if cell]:
        raise InputError(
            _("{text} is under no heading; name its column, or put the text in quotes", text=quoted(extra[0]))
        )
    messages: list[tuple[Kind | None, str]]
    if "speaker" in header.columns:
        speaker, text = header.cell(cells, "speaker"), header.cell(cells, "text")
        messages = [(header.sides.role_of(speaker) or (known_role(speaker) if text else None), text)]
    else:
        sides: tuple[Kind, ...] = ("system", "user", "assistant")
        messages = [(role, header.cell(cells, role)) for role in sides]
    time = parse_time_cell(header.time(cells))
    entries = [LogEntry(role, text, time=time) for role, text in messages if role and text]
    unnamed_cells = sum(bool(cells[index]) for index in header.unnamed if index < len(cells))
    left_out = omitted("cell", unnamed_cells) + omitted("empty row", not entries)
    if messages[-1] == ("assistant", ""):
        entries.append(LogEntry("no reply"))
    return entries + left_out
