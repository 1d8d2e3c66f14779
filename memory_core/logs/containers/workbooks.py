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
from memory_core.logs.reading import MAX_BYTES, Contents, ReadData
from memory_core.text.language import _

MAX_UNPACKED_BYTES = 2 * MAX_BYTES
MAX_CELLS = 2_000_000

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|.', re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<|>|=)(-?[\d.]+)\]")
_DIGIT_PLACES = ("0", "#", "?")


def read_workbook(data: bytes, read: ReadData, columns: Columns | None) -> Contents:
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
    """Return each sheet's rows by its title. Add the number formats that are not understood to `unknown_formats`."""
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
                rows.append([_cell_text(cell, unknown_formats) for cell in row])
    return sheets


def _cell_text(cell: Any, unknown_formats: dict[str, None]) -> str:
    """Return a cell much as Excel shows it: 00417 is often the number 417 with a format."""
    match cell.value:
        case None:
            return ""
        case str(text):
            return re.sub(r"_x000D_\n?|\r\n?", "\n", text)
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number):
            if (shown := _format_number(number, cell.number_format)) is not None:
                return shown
            unknown_formats[cell.number_format] = None
        case datetime() as moment if moment.time() == time():
            return moment.date().isoformat()
    return str(cell.value)


def _format_number(number: float, code: str) -> str | None:
    """Write a number in an Excel format such as #,##0.00. Return None for one that is not understood."""
    if code in ("General", "@", ""):
        return _general_format(number)
    section, has_sign = _format_section(number, re.findall(r'(?:"[^"]*"|\\.|[^;])+', code) or [""])
    tokens = _TOKEN.findall(section)
    if {"/", "E", "e", "@"} & {*tokens}:
        return None

    # Find where the digits, the decimal point and the commas stand among the tokens.
    point = tokens.index(".") if "." in tokens else len(tokens)
    places = [index for index, token in enumerate(tokens) if token in _DIGIT_PLACES]
    whole_places = [index for index in places if index < point]
    decimal_places = [index for index in places if index > point]
    commas = [index for index, token in enumerate(tokens) if token == "," and places and index > places[0]]

    # A percent sign multiplies by 100, and a comma after the last digit divides by 1,000.
    value = abs(Decimal(_general_format(number))) * 100 ** tokens.count("%")
    value /= 1000 ** sum(index > places[-1] for index in commas)
    rounded = value.quantize(Decimal(10) ** -len(decimal_places), ROUND_HALF_UP, Context(prec=400))
    whole, _point, decimals = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole_places))
    decimals = decimals.rstrip("0").ljust(sum(tokens[index] == "0" for index in decimal_places), "0")
    if any(index < places[-1] for index in commas):
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)

    # Deal the digits out to their places, from the point outwards. The first place takes all that are left.
    shown = ["" if index in commas else _token_text(token, abs(number)) for index, token in enumerate(tokens)]
    for index in reversed(whole_places):
        size = len(whole) if index == whole_places[0] else 1
        whole, shown[index] = whole[:-size], whole[-size:]
    for place, index in enumerate(decimal_places):
        shown[index] = decimals[place : place + 1]
    if decimal_places:
        shown[point] = f"{whole}." if decimals else whole
    sign = "-" if number < 0 and not has_sign else ""
    return sign + "".join(shown).strip()


def _format_section(number: float, sections: list[str]) -> tuple[str, bool]:
    """Return the section of a format that applies to the number, and whether that section shows the sign itself.

    Without conditions, the sections are for positive numbers, negative numbers and zero.
    """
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


def _token_text(token: str, number: float) -> str:
    """Return what Excel shows for a token of a format, other than a digit's place."""
    if token.lower() == "general":
        return _general_format(number)
    if token[0] == "[":  # A colour, a condition, or a currency such as [$€-407].
        return token[2:-1].split("-")[0] if token[1] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": ""}.get(token[0], token)


def _general_format(number: float) -> str:
    """Write a number as Excel's General format does, with up to 15 significant digits."""
    return str(number) if isinstance(number, int) else f"{number:.15g}"
