"""Opens an Excel workbook as rows of text, with each cell as Excel shows it."""

import io
import re
import warnings
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any
from zipfile import ZipFile

from memory_core.errors import InputError
from memory_core.logs.columns import Columns
from memory_core.logs.containers.headers import find_header, settle_header
from memory_core.logs.containers.sheets import SAMPLE_ROWS, Sheet
from memory_core.logs.reading import MAX_BYTES, Contents, Read
from memory_core.text.language import _

MAX_UNPACKED_BYTES = 2 * MAX_BYTES
MAX_CELLS = 2_000_000

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|.', re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<|>|=)(-?[\d.]+)\]")
_DIGITS = ("0", "#", "?")


def read_workbook(data: bytes, read: Read, columns: Columns | None) -> Contents:
    """Read the first sheet that has a header, or else the one with the most text."""
    unknown_formats: dict[str, None] = {}
    try:
        sheets = _sheets(data, unknown_formats)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in zipfile, zlib, the XML parser or openpyxl.
        raise InputError(_("this is not a readable workbook. Open it and save it again as .xlsx.")) from error
    headers = {title: header for title, rows in sheets.items() if (header := find_header(rows, columns))}
    if headers:
        chosen = max(headers, key=lambda title: headers[title].width > 1)
    else:
        chosen = max(sheets, key=lambda title: sum(len(cell) for row in sheets[title] for cell in row))
    header = settle_header(sheets[chosen][:SAMPLE_ROWS], columns)
    contents = read("rows", Sheet(_("Excel workbook"), sheets[chosen], header))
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
