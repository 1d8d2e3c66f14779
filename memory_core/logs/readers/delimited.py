"""CSV, with whichever delimiter makes its header readable."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.readers.plain_text import is_heading, starts_with_speaker
from memory_core.logs.readers.reading import MAX_BYTES, Contents
from memory_core.logs.readers.records import read_records
from memory_core.logs.readers.table import HEADER_ROWS, find_header, header_of, no_header, read_table
from memory_core.text.language import _

MAX_ROWS = 1_000_000

csv.field_size_limit(MAX_BYTES)


def read_delimited(text: str, named_as_table: bool) -> Contents | None:
    """None for text that has no header and whose file name does not promise one."""
    # Line by line, so that a stray quote in a title cannot swallow the header.
    lines = [line[:10_000] for line in text.split("\n", HEADER_ROWS)[:HEADER_ROWS]]
    if records := _as_records(text, lines[0]):
        return read_records(records)
    headers = [
        (*found, delimiter)
        for delimiter in ",;\t|"
        if (found := find_header(next(_cells([line], delimiter), []) for line in lines))
    ]
    if not headers:
        if named_as_table:
            raise no_header()
        return None
    row, header, delimiter = max(headers, key=lambda found: found[1].width)
    if not named_as_table and any(starts_with_speaker(line) or is_heading(line) for line in lines[: row - 1]):
        return None  # The table is part of a message.
    if len(header.names) == 1:
        if not named_as_table:
            return None
        # With one column, a comma is part of the message.
        delimiter = "\0"
    return read_table("CSV", _rows(text, row, delimiter), row, header)


def _as_records(text: str, first_line: str) -> list[dict[str, Any]]:
    """The rows of a tracing tool's export, or of any table that has JSON in a `messages` column."""
    names = next(_cells([first_line], ","), [])
    is_trace = {*names} >= {"input", "output"} or {*names} >= {"inputs", "outputs"}
    if not (is_trace or "messages" in names) or not re.search(r'"[\[{]', text[:200_000]) or header_of(names):
        return []
    rows = islice(_rows(text, 1, ","), 1, None)
    return [{name: cell or None for name, cell in zip(names, row, strict=False)} for row in rows if any(row)]


def _cells(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _rows(text: str, header_row: int, delimiter: str) -> Iterator[list[str]]:
    lines = io.StringIO(text)
    for line in islice(lines, header_row - 1):
        yield next(_cells([line], delimiter), [])
    row = header_row
    try:
        for cells in _cells(lines, delimiter, strict=True):
            if row > MAX_ROWS:
                raise InputError(
                    _("the table has more than the limit of {limit} rows. Split it.", limit=f"{MAX_ROWS:,}")
                )
            yield cells
            row += 1
    except csv.Error:
        raise InputError(
            _('row {row}: a quote (") is not closed, or text follows it. Double any quote inside quoted text.', row=row)
        ) from None
