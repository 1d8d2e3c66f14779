"""CSV files and Excel workbooks as rows of text under a header."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import islice
from typing import Any, NamedTuple
from zipfile import ZipFile

from memory_core.errors import InputError
from memory_core.logs.reading import MAX_BYTES, Contents, Read
from memory_core.logs.speakers import is_conversation_id, is_heading, plain_name, role_of, starts_with_speaker
from memory_core.text.language import _

_HEADER_ROWS = 50

_ROLE_NAMES = ("role", "speaker", "sender", "from", "author", "角色", "说话人", "发言人")
_CONTENT_NAMES = ("content", "message", "text", "utterance", "value", "body", "内容", "消息")
_TIME_NAMES = ("timestamp", "created_at", "sent_at", "datetime", "date_time", "time", "date", "时间", "发送时间")

MAX_ROWS = 1_000_000

csv.field_size_limit(MAX_BYTES)

MAX_UNPACKED_BYTES = 2 * MAX_BYTES
MAX_CELLS = 2_000_000

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|.', re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<|>|=)(-?[\d.]+)\]")
_DIGITS = ("0", "#", "?")


@dataclass(frozen=True)
class Header:
    names: list[str]
    columns: dict[str, list[int]]
    """By meaning: id, time, date, and either role and content or system, user and assistant."""
    day_first: bool | None = None

    @property
    def width(self) -> int:
        return sum(len(found) for meaning, found in self.columns.items() if meaning not in ("time", "date"))

    def cell(self, cells: list[str], meaning: str) -> str:
        return next((cells[index] for index in self.columns.get(meaning, []) if index < len(cells)), "")

    def time(self, cells: list[str]) -> str:
        return f"{self.cell(cells, 'date')} {self.cell(cells, 'time')}".strip()


class Sheet(NamedTuple):
    format: str
    rows: Iterable[list[str]]
    header_row: int
    header: Header


def _no_header() -> InputError:
    return InputError(
        _(
            "found no header in the first {rows} rows. "
            "Name the columns 'role' and 'content', or 'user' and 'assistant'.",
            rows=_HEADER_ROWS,
        )
    )


def _header_of(cells: list[str]) -> Header | None:
    names = [plain_name(cell) for cell in cells]
    columns = {"id": [index for index, name in enumerate(names) if is_conversation_id(name)][:1]}
    columns["time"] = [names.index(name) for name in _TIME_NAMES if name in names][:1]
    columns["date"] = [names.index("date")] if "date" in names and names[columns["time"][0]] == "time" else []
    for meaning, choices in (("role", _ROLE_NAMES), ("content", _CONTENT_NAMES)):
        best = next((choice for choice in choices if choice in names), None)
        columns[meaning] = [index for index, name in enumerate(names) if name == best]
    if columns["role"] and columns["content"]:
        return Header(cells, columns)
    content = columns.pop("content")
    del columns["role"]
    roles = [role_of(name.removesuffix("_message").removesuffix("_text")) for name in names]
    for role in ("system", "user", "assistant"):
        columns[role] = [index for index, found in enumerate(roles) if found == role]
    if not columns["user"]:
        columns["user"], content = content, []
    # Without an assistant column, any other column could hold the replies or the speakers.
    alone = sum(map(bool, names)) == sum(map(len, columns.values()))
    return Header(cells, columns) if columns["user"] and not content and (columns["assistant"] or alone) else None


def _find_header(rows: Iterable[list[str]]) -> tuple[int, Header] | None:
    """The header's row number. One of a single column comes last, as it could be a title such as "Prompt"."""
    single = None
    for number, cells in enumerate(islice(rows, _HEADER_ROWS), 1):
        if header := _header_of(cells):
            if header.width > 1:
                return number, header
            single = single or (number, header)
    return single


def read_delimited(text: str, named_as_table: bool, read: Read) -> Contents | None:
    """None for text that has no header and whose file name does not promise one."""
    # Line by line, so that a stray quote in a title cannot swallow the header.
    lines = [line[:10_000] for line in text.split("\n", _HEADER_ROWS)[:_HEADER_ROWS]]
    if records := _as_records(text, lines[0]):
        return read("records", records)
    headers = [
        (*found, delimiter)
        for delimiter in ",;\t|"
        if (found := _find_header(next(_cells([line], delimiter), []) for line in lines))
    ]
    if not headers:
        if named_as_table:
            raise _no_header()
        return None
    row, header, delimiter = max(headers, key=lambda found: found[1].width)
    if not named_as_table and any(starts_with_speaker(line) or is_heading(line) for line in lines[: row - 1]):
        return None  # The table is part of a message.
    if len(header.names) == 1:
        if not named_as_table:
            return None
        # With one column, a comma is part of the message.
        delimiter = "\0"
    return read("rows", Sheet("CSV", _rows(text, row, delimiter), row, header))


def _as_records(text: str, first_line: str) -> list[dict[str, Any]]:
    """The rows of a tracing tool's export, or of any table that has JSON in a `messages` column."""
    names = next(_cells([first_line], ","), [])
    is_trace = {*names} >= {"input", "output"} or {*names} >= {"inputs", "outputs"}
    if not (is_trace or "messages" in names) or not re.search(r'"[\[{]', text[:200_000]) or _header_of(names):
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


def read_workbook(data: bytes, read: Read) -> Contents:
    unknown_formats: dict[str, None] = {}
    try:
        sheets = _sheets(data, unknown_formats)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in zipfile, zlib, the XML parser or openpyxl.
        raise InputError(_("this is not a readable workbook. Open it and save it again as .xlsx.")) from error
    headers = {title: found for title, rows in sheets.items() if (found := _find_header(rows))}
    if not headers:
        raise _no_header()
    chosen = max(headers, key=lambda title: headers[title][1].width > 1)
    contents = read("rows", Sheet(_("Excel workbook"), sheets[chosen], *headers[chosen]))
    others = [title for title, rows in sheets.items() if title != chosen and any(map(any, rows))]
    contents.left_out.name("sheet", others)
    contents.left_out.name("format", unknown_formats)
    return contents


def _sheets(data: bytes, unknown_formats: dict[str, None]) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook  # Slow to import, and few files need it.

    with ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(_("this is a zip archive but not an .xlsx workbook. Unpack it and use the file inside."))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                _("the workbook unpacks to more than the limit of {limit} MB", limit=MAX_UNPACKED_BYTES >> 20)
            )
    sheets: dict[str, list[list[str]]] = {}
    cells = 0
    # openpyxl warns about styles and extensions, which do not matter here.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        book: Any = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs write a wrong size, which would cut rows off.
            rows = sheets[sheet.title] = []
            for row in sheet.iter_rows():
                cells += len(row) or 1
                if cells > MAX_CELLS:
                    raise InputError(_("the workbook has more than the limit of {limit} cells", limit=f"{MAX_CELLS:,}"))
                rows.append([_shown(cell, unknown_formats) for cell in row])
    return sheets


def _shown(cell: Any, unknown_formats: dict[str, None]) -> str:
    """The cell much as Excel shows it: 00417 is often the number 417 with a format."""
    match cell.value:
        case None:
            return ""
        case str(text):
            return re.sub(r"_x000D_\n?|\r\n?", "\n", text)
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number):
            if (shown := _shown_number(number, cell.number_format)) is not None:
                return shown
            unknown_formats[cell.number_format] = None
        case datetime() as moment if moment.time() == time():
            return moment.date().isoformat()
    return str(cell.value)


def _shown_number(number: float, code: str) -> str | None:
    """None for a format that is not understood, such as a fraction."""
    if code in ("General", "@", ""):
        return _general(number)
    section, has_sign = _section(number, re.findall(r'(?:"[^"]*"|\\.|[^;])+', code) or [""])
    tokens = _TOKEN.findall(section)
    if {"/", "E", "e", "@"} & {*tokens}:
        return None
    value = abs(Decimal(_general(number))) * 100 ** tokens.count("%")
    point = tokens.index(".") if "." in tokens else len(tokens)
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    whole_places, decimal_places = [i for i in places if i < point], [i for i in places if i > point]
    commas = [index for index, token in enumerate(tokens) if token == "," and places and index > places[0]]
    value /= 1000 ** sum(index > places[-1] for index in commas)
    rounded = value.quantize(Decimal(10) ** -len(decimal_places), ROUND_HALF_UP, Context(prec=400))
    whole, _point, decimals = f"{rounded:f}".partition(".")
    shown = ["" if index in commas else _literal(token, abs(number)) for index, token in enumerate(tokens)]
    whole = whole.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole_places))
    if any(index < places[-1] for index in commas):
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    for index in reversed(whole_places):
        size = len(whole) if index == whole_places[0] else 1
        whole, shown[index] = whole[:-size], whole[-size:]
    decimals = decimals.rstrip("0").ljust(sum(tokens[index] == "0" for index in decimal_places), "0")
    for place, index in enumerate(decimal_places):
        shown[index] = decimals[place : place + 1]
    if decimal_places:
        shown[point] = whole + "." * bool(decimals)
    return "-" * (number < 0 and not has_sign) + "".join(shown).strip()


def _section(number: float, sections: list[str]) -> tuple[str, bool]:
    """The part of the format that applies, and whether it shows the sign itself."""
    if not _CONDITION.search(sections[0]):
        index = 1 if number < 0 else 2 if number == 0 else 0
        return (sections[index], index == 1) if index < len(sections) else (sections[0], False)
    for section in sections:
        if not (condition := _CONDITION.search(section)):
            return section, False
        limit = float(condition[2])
        if ("<" if number < limit else ">" if number > limit else "=") in condition[1]:
            return section, False
    return "General", False


def _literal(token: str, number: float) -> str:
    if token.lower() == "general":
        return _general(number)
    if token[0] == "[":  # A colour, a condition, or a currency such as [$€-407].
        return token[2:-1].split("-")[0] if token[1] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": ""}.get(token[0], token)


def _general(number: float) -> str:
    return str(number) if isinstance(number, int) else f"{number:.15g}"
