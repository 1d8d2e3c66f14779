"""An Excel workbook: the first sheet that has a header."""

import io
import re
import warnings
from dataclasses import replace
from datetime import datetime, time
from typing import Any
from zipfile import ZipFile

from memory_core.errors import InputError
from memory_core.scripts.readers.reading import MAX_BYTES, Reading, named
from memory_core.scripts.readers.table import NO_HEADER, find_header, read_table

MAX_UNPACKED_BYTES = 2 * MAX_BYTES
MAX_CELLS = 2_000_000


def read_workbook(data: bytes) -> Reading:
    try:
        sheets = _sheets(data)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in zipfile, zlib, the XML parser or openpyxl.
        raise InputError("this is not a readable workbook. Open it and save it again as .xlsx.") from error
    headers = {title: found for title, rows in sheets.items() if (found := find_header(rows))}
    if not headers:
        raise InputError(NO_HEADER)
    chosen = max(headers, key=lambda title: headers[title][1].width > 1)
    reading = read_table("Excel workbook", sheets[chosen], *headers[chosen])
    others = [title for title, rows in sheets.items() if title != chosen and any(map(any, rows))]
    return replace(reading, left_out=reading.left_out + named("other sheet(s)", others))


def _sheets(data: bytes) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook  # Slow to import, and few files need it.

    with ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("this is a zip archive but not an .xlsx workbook. Unpack it and use the file inside.")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"the workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB")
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
                    raise InputError(f"the workbook has more than the limit of {MAX_CELLS:,} cells")
                rows.append([_shown(cell) for cell in row])
    return sheets


def _shown(cell: Any) -> str:
    """The cell much as Excel shows it: 00417 is often the number 417 with a format."""
    match cell.value:
        case None:
            return ""
        case str(text):
            return re.sub(r"_x000D_\n?|\r\n?", "\n", text)
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number) if digits := re.fullmatch(r"0+(?:\.(0+))?", cell.number_format):
            return f"{number:0{len(digits[0])}.{len(digits[1] or '')}f}"
        case datetime() as moment if moment.time() == time():
            return moment.date().isoformat()
    return str(cell.value)
