"""CSV, with whichever delimiter makes its header readable."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice

from memory_core.errors import InputError
from memory_core.scripts.readers.reading import MAX_BYTES, Reading
from memory_core.scripts.readers.table import HEADER_ROWS, NO_HEADER, find_header, read_table

MAX_ROWS = 1_000_000

csv.field_size_limit(MAX_BYTES)


def read_delimited(text: str, named_as_table: bool) -> Reading | None:
    """None for text that has no header and whose file name does not promise one."""
    # Line by line, so that a stray quote in a title cannot swallow the header.
    lines = [line[:10_000] for line in text.split("\n", HEADER_ROWS)[:HEADER_ROWS]]
    headers = [
        (*found, delimiter)
        for delimiter in ",;\t|"
        if (found := find_header(next(_cells([line], delimiter), []) for line in lines))
    ]
    if not headers:
        if named_as_table:
            raise InputError(NO_HEADER)
        return None
    row, header, delimiter = max(headers, key=lambda found: found[1].width)
    if len(header.names) == 1:
        if not named_as_table:
            return None
        # With one column, a comma is part of the message.
        delimiter = "\0"
    return read_table("CSV", _rows(text, row, delimiter), row, header)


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
                raise InputError(f"the table has more than the limit of {MAX_ROWS:,} rows. Split it.")
            yield cells
            row += 1
    except csv.Error:
        raise InputError(
            f'row {row}: a quote (") is not closed, or text follows it. Double any quote inside quoted text.'
        ) from None
