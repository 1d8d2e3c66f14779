"""An Excel workbook: the first sheet that has a header."""

import io
import re
import warnings
from datetime import datetime, time
from typing import Any
from zipfile import ZipFile

from memory_core.errors import InputError
from memory_core.logs.readers.number_format import shown_number
from memory_core.logs.readers.reading import MAX_BYTES, Contents
from memory_core.logs.readers.table import find_header, no_header, read_table
from memory_core.text.language import _

MAX_UNPACKED_BYTES = 2 * MAX_BYTES
MAX_CELLS = 2_000_000


def read_workbook(data: bytes) -> Contents:
    unknown_formats: dict[str, None] = {}
    try:
        sheets = _sheets(data, unknown_formats)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in zipfile, zlib, the XML parser or openpyxl.
        raise InputError(_("this is not a readable workbook. Open it and save it again as .xlsx.")) from error
    headers = {title: found for title, rows in sheets.items() if (found := find_header(rows))}
    if not headers:
        raise no_header()
    chosen = max(headers, key=lambda title: headers[title][1].width > 1)
    contents = read_table(_("Excel workbook"), sheets[chosen], *headers[chosen])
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
            if (shown := shown_number(number, cell.number_format)) is not None:
                return shown
            unknown_formats[cell.number_format] = None
        case datetime() as moment if moment.time() == time():
            return moment.date().isoformat()
    return str(cell.value)
