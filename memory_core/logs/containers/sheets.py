"""Opens CSV and other delimited text as rows, and finds which column holds what."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from memory_core.errors import InputError
from memory_core.logs.columns import Columns
from memory_core.logs.containers.headers import HEADER_ROWS, Header, find_header, header_of, settle_header
from memory_core.logs.reading import MAX_BYTES, Contents, ReadData
from memory_core.logs.speakers import is_heading, starts_with_speaker
from memory_core.text.language import _

MAX_ROWS = 1_000_000
SAMPLE_ROWS = 200
_DELIMITERS = "\t,;|"
# Columns may also be lined up with spaces, or parted by a run of marks such as " ||| ".
_WIDE_GAP = re.compile(r" [^\w\s]{2,}+ |(?<![.!? ]) {2,}")
_NO_DELIMITER = "\0"
"""The delimiter of a table of one column. Text that holds it has been refused already."""

csv.field_size_limit(MAX_BYTES)


class Sheet(NamedTuple):
    """Holds a table's rows from the top of its file, with the header that says how to read them."""

    format: str
    rows: Iterable[list[str]]
    header: Header


def read_delimited(text: str, named_as_table: bool, read: ReadData, columns: Columns | None) -> Contents | None:
    """Read text as a table. Return None when it has no known header and its file name does not promise a table."""
    # Line by line, so that a stray quote in a title cannot swallow the header.
    lines = [line[:10_000] for line in text.split("\n", HEADER_ROWS)[:HEADER_ROWS]]
    if not columns and (records := _as_records(text, lines[0])):
        return read("records", records)
    headers = [
        (header, delimiter)
        for delimiter in ",;\t|"
        if (header := find_header([next(_csv_reader([line], delimiter), []) for line in lines], columns))
    ]
    if not headers:
        return read("rows", sheet_of(text, delimiter_of(text) or _NO_DELIMITER, columns)) if named_as_table else None
    header, delimiter = max(headers, key=lambda pair: (pair[0].width, len(pair[0].names)))
    if not named_as_table and any(starts_with_speaker(line) or is_heading(line) for line in lines[: header.row - 1]):
        return None  # The table is part of a message.
    if len(header.names) == 1:
        if not named_as_table:
            return None
        delimiter = _NO_DELIMITER  # With one column, a comma is part of the message.
    return read("rows", sheet_of(text, delimiter, columns, header.row))


def sheet_of(text: str, delimiter: str, columns: Columns | None, header_row: int = 1) -> Sheet:
    """Return delimited text as a sheet. Raise NeedsColumns when neither its header nor the user explains it."""
    header = settle_header(_first_rows(text, delimiter, header_row), columns)
    return Sheet("CSV", _rows(text, max(header.row, 1), delimiter), header)


def delimiter_of(text: str) -> str | None:
    """Return the delimiter that cuts the most rows into the same number of cells, or None if none cuts any."""

    def regularity(delimiter: str) -> tuple[float, int]:
        """Return the share of the rows that have the commonest number of cells, and that number."""
        widths = Counter(len(row) for row in _first_rows(text, delimiter) if any(row))
        count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
        return count / max(widths.total(), 1), width

    best = max(_DELIMITERS, key=regularity)
    return best if regularity(best)[0] > 0 else None


def undeclared_table(text: str, columns: Columns | None) -> Sheet | None:
    """Return text as a sheet if it has a table's shape, although neither its name nor a header says so."""
    if delimiter := _table_delimiter(text):
        return sheet_of(text, delimiter, columns)
    gaps = Counter(len(_WIDE_GAP.findall(line.strip())) for line in text[:200_000].split("\n") if line.strip())
    usual, count = max(gaps.items(), key=lambda pair: pair[1], default=(0, 0))
    if usual > 1 and count >= max(2, 0.8 * gaps.total()):
        return sheet_of("\n".join(_WIDE_GAP.sub("\t", line.strip()) for line in text.split("\n")), "\t", columns)
    return None


def _table_delimiter(text: str) -> str | None:
    """Return the delimiter of text that has a table's shape, or None for prose that merely has commas."""
    if not (delimiter := delimiter_of(text)):
        return None
    rows = [row for row in _first_rows(text, delimiter) if any(row)]
    split = [row for row in rows if sum(map(bool, row)) > 1]
    if len(split) < max(2, 0.6 * len(rows)) or all(row[0].endswith((":", "：")) for row in split):
        return None
    if delimiter in "\t|":
        return delimiter
    width, count = Counter(map(len, split)).most_common(1)[0]
    # People put a space after a comma, and a comma inside a number. Tables seldom do.
    tight_delimiter = re.compile(rf"{delimiter}(?! |\d{{3}}\b(?!{delimiter}))")
    tight_lines = sum(bool(tight_delimiter.search(line)) for line in text[:200_000].split("\n"))
    regular = [row for row in split if len(row) == width]
    has_key = width > 2 and any(map(_is_key_column, zip(*regular[1:], strict=True)))
    return delimiter if count >= 0.6 * len(rows) and (tight_lines >= 0.8 * len(split) or has_key) else None


def _is_key_column(cells: Sequence[str]) -> bool:
    """Return whether the cells are numbers, or a few values that repeat, as ids and speakers are."""
    return len(cells) > 1 and (all(map(str.isdecimal, cells)) or 2 * len(set(cells)) <= len(cells))


def _as_records(text: str, first_line: str) -> list[dict[str, Any]]:
    """Return the rows of a tracing tool's export, or of any table that has JSON in a `messages` column."""
    names = next(_csv_reader([first_line], ","), [])
    is_trace = {*names} >= {"input", "output"} or {*names} >= {"inputs", "outputs"}
    if not (is_trace or "messages" in names) or not re.search(r'"[\[{]', text[:200_000]) or header_of(names):
        return []
    rows = islice(_rows(text, 1, ","), 1, None)
    return [{name: cell or None for name, cell in zip(names, row, strict=False)} for row in rows if any(row)]


def _csv_reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    """Parse lines as delimited rows, ignoring spaces after a delimiter."""
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _first_rows(text: str, delimiter: str, header_row: int = 1) -> list[list[str]]:
    """Return the first rows, from which a table's layout is judged. A stray quote is no error here."""
    return list(islice(_rows(text[:1_000_000], header_row, delimiter, strict=False), SAMPLE_ROWS))


def _rows(text: str, header_row: int, delimiter: str, strict: bool = True) -> Iterator[list[str]]:
    """Yield every row. Those above the header are parsed line by line, so a stray quote there swallows nothing."""
    lines = io.StringIO(text)
    for line in islice(lines, header_row - 1):
        yield next(_csv_reader([line], delimiter), [])
    row = header_row
    try:
        for cells in _csv_reader(lines, delimiter, strict):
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
