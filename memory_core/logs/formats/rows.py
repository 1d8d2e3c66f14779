"""Rows of cells: a message a row (role and content), or a turn a row (user and assistant)."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice, zip_longest

from memory_core.errors import InputError
from memory_core.logs.containers.sheets import Header, Sheet
from memory_core.logs.fields import by_conversation, is_day_first, time_of
from memory_core.logs.reading import Contents, LogEntry, MessageLog, omitted, quoted
from memory_core.logs.refusals import at, attempt
from memory_core.logs.speakers import known_role, role_of
from memory_core.text.language import N_, _

_Row = tuple[int, list[str]]


def read_rows(sheet: Sheet) -> Contents:
    format_name, rows, header_row, header = sheet
    for meaning, columns in header.columns.items():
        if len(columns) > 1:
            names = quoted(*(header.names[index] for index in columns))
            message = N_("row {row}: the columns {names} could each be '{meaning}'; keep one")
            raise InputError(_(message, row=header_row, names=names, meaning=meaning))
    numbered = ((number, [cell.strip() for cell in cells]) for number, cells in enumerate(rows, 1))
    titles = sum(any(cells) for _number, cells in islice(numbered, header_row - 1))
    next(numbered)
    headings = [name.strip() for name in header.names if name.strip()]
    # Files joined end to end repeat their header.
    body: Iterable[_Row] = (row for row in numbered if (filled := list(filter(None, row[1]))) and filled != headings)
    if header.columns["time"]:
        body = list(body)
        header = replace(header, day_first=is_day_first(header.time(cells) for _number, cells in body))
    has_ids = header.columns["id"]  # Without them the rows are one conversation, and are read as they come.
    groups = by_conversation(body, lambda row: header.cell(row[1], "id") or None) if has_ids else {"": body}
    contents = Contents([format_name], [attempt(_log, id, group, header) for id, group in groups.items()])
    used = {index for columns in header.columns.values() for index in columns}
    others = [name for index, name in enumerate(header.names) if index not in used and name.strip()]
    contents.left_out.count("title row", titles)
    contents.left_out.name("column", others)
    return contents


def _log(id: str, rows: Iterable[_Row], header: Header) -> MessageLog:
    log, prompts = MessageLog(title=id, thread=id, is_whole=True), set()
    for number, cells in rows:
        with at(_("row {number}", number=number)):
            entries = _entries(cells, header)
        # A column of system prompts repeats the same one in every row.
        log.entries += [entry for entry in entries if entry.kind != "system" or entry.text not in prompts]
        prompts |= {entry.text for entry in entries if entry.kind == "system"}
    return log


def _entries(cells: list[str], header: Header) -> list[LogEntry]:
    last = max(index for index, name in enumerate(header.names) if name.strip())
    if extra := [cell for cell in cells[last + 1 :] if cell]:
        raise InputError(
            _("{text} is under no heading; name its column, or put the text in quotes", text=quoted(extra[0]))
        )
    unnamed = sum(bool(cell) and not name.strip() for name, cell in zip_longest(header.names, cells, fillvalue=""))
    if "role" in header.columns:
        messages = [(header.cell(cells, "role"), header.cell(cells, "content"))]
    else:
        messages = [(role, header.cell(cells, role)) for role in ("system", "user", "assistant")]
    written = header.time(cells)
    time = time_of(written, header.day_first) if written else None
    entries = [LogEntry(known_role(speaker), text, time=time) for speaker, text in messages if text]
    notes = (
        omitted("cell", unnamed) + omitted("empty row", not entries) + omitted("time", bool(written) and time is None)
    )
    speaker, reply = messages[-1]
    return entries + [LogEntry("no reply")] * (role_of(speaker) == "assistant" and not reply) + notes
