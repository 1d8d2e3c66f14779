"""Opens a file as records, rows, text or databases. This is the reader's first stage, and knows no log format."""

import io
import re

from memory_core.errors import InputError
from memory_core.logs.columns import Columns
from memory_core.logs.containers.databases import read_sqlite
from memory_core.logs.containers.documents import load_json, load_line, load_yaml
from memory_core.logs.containers.files import File
from memory_core.logs.containers.sheets import read_delimited
from memory_core.logs.containers.workbooks import read_workbook
from memory_core.logs.reading import MAX_BYTES, Contents, ReadData
from memory_core.logs.speakers import starts_with_speaker
from memory_core.text.language import N_, _

_REFUSALS_BY_SIGNATURE = {
    b"\x1f\x8b": N_("this looks like a gzip archive. Unpack it and use the file inside."),
    b"\x28\xb5\x2f\xfd": N_("this looks like a zstd archive. Unpack it and use the file inside."),
    b"\x80\x04\x95": N_("this looks like a Python pickle, which is never opened because it could run code."),
    b"\x80\x05\x95": N_("this looks like a Python pickle, which is never opened because it could run code."),
    b"\xd0\xcf\x11\xe0": N_("this looks like an old or locked Office file. Save it as .xlsx, with no password."),
    b"PGDMP": N_("this looks like a PostgreSQL dump. Restore it, and give the database's URL."),
    b"\x37\x7f\x06": N_("this is the write-ahead log of a SQLite file. Give it together with that file."),
    b"%PDF-": N_("this is a formatted document. Copy the conversation out of it as plain text."),
}

_FENCED = re.compile(r"\s*```\w*(\n.*)\n```\s*", re.DOTALL)
_JSON_START = re.compile(r"""\s*(\{|\[\s*([\[\]{"'“]|//|$))""")
_JSON_KEY = re.compile(r'"(turns|messages|role|conversations)"\s*:\s*["\[]')
_TURNS_KEY = re.compile(r"""^[^\S\n]*+["']?turns["']?[^\S\n]*+[:：][^\S\n]*+([\[#&-]|$)""", re.I | re.M)
_YAML_LINE = re.compile(
    r"^(format|title|greeting|tools|facts|turns|messages):|^[^\S\n]*+- *(user|role):|^[a-z_]+: *\n\s*+- ",
    re.M,
)
_USER_LINE = re.compile(r"^(user|human|customer)\s*:", re.I | re.M)
_MARKUP_START = re.compile(r"\s*(<\?xml|<!doctype|<html|\{\\rtf)", re.I)


def read_file(file: File, write_ahead_log: File | None, read: ReadData, columns: Columns | None) -> Contents:
    """Open a file of any kind, and hand what it holds to `read`.

    Args:
        file: The file to open.
        write_ahead_log: The -wal file that came with it, if it is a SQLite database.
        read: Turns records, rows, text or databases into conversations.
        columns: What the user said about its columns or speakers.
    """
    if file.is_database:
        return read_sqlite(file, write_ahead_log, read)
    data = file.read(file.size + 1)
    if data.startswith(b"PK\x03\x04"):  # A zip archive that has not been unpacked by now can only be a workbook.
        return read_workbook(data, read, columns)
    for signature, refusal in _REFUSALS_BY_SIGNATURE.items():
        if data.startswith(signature):
            raise InputError(_(refusal))
    if _has_oversized_record(file):
        return _read_line_by_line(file, read)
    try:
        text = text_of(data)
    except InputError:
        if not file.is_json_lines:
            raise
        return _read_line_by_line(file, read)
    del data  # A large file should not be in memory twice while it is parsed.
    return read_text(text, file.suffix, read, columns)


def _has_oversized_record(file: File) -> bool:
    """Return whether a line of JSON Lines is over the limit. A JSON document on one line is not such a record."""
    if file.size <= MAX_BYTES:
        return False
    lengths = [len(line) for line in file.lines() if line.strip()]
    has_records = file.suffix in (".jsonl", ".ndjson", ".parquet") or (len(lengths) > 1 and file.is_json_lines)
    return has_records and max(lengths, default=0) > MAX_BYTES


def _read_line_by_line(file: File, read: ReadData) -> Contents:
    """Read JSON Lines so that a bad line costs only itself."""
    return read(
        "records", [record for number, line in enumerate(file.lines(), 1) for record in load_line(line, number)]
    )


def text_of(data: bytes) -> str:
    """Decode UTF-8 bytes. Raise InputError, naming the line, if they are not text, or if they are blank."""
    advice = _("Save the file as UTF-8 (in Excel, as CSV UTF-8 or .xlsx).")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(_("line {line} is not UTF-8 text. {advice}", line=line, advice=advice)) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            _("line {line} holds a NUL character, so it is not UTF-8 text. {advice}", line=line, advice=advice)
        )
    if not text or text.isspace():
        raise InputError(_("there is no text in it"))
    return text


def read_text(text: str, suffix: str, read: ReadData, columns: Columns | None) -> Contents:
    """Work out whether text is JSON, YAML, a table or plain text, and hand it to `read` as that.

    Text that is meant as a script is never read as plain text, so that its mistakes are reported.

    Args:
        text: The file's text.
        suffix: The suffix of its name, such as ".csv".
        read: Turns records, rows or text into conversations.
        columns: What the user said about its columns or speakers.
    """
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    if _MARKUP_START.match(text):
        raise InputError(_("this is a formatted document. Copy the conversation out of it as plain text."))
    named_as_yaml, named_as_table = suffix in (".yaml", ".yml"), suffix in (".csv", ".tsv")
    if _JSON_START.match(text):
        try:
            return read("records", load_json(text))
        except InputError:
            if not named_as_yaml:
                raise
    if named_as_yaml:
        return read("records", load_yaml(text))
    opening = text[:200_000]
    is_transcript = starts_with_speaker(opening)
    if not named_as_table and not is_transcript and _TURNS_KEY.search(opening):
        return read("records", load_yaml(text))
    if table := read_delimited(text, named_as_table, read, columns):
        return table
    if not is_transcript and not _USER_LINE.search(opening):
        if suffix in (".json", ".jsonl") or _JSON_KEY.search(opening):
            return read("records", load_json(text))
        if _YAML_LINE.search(opening):
            return read("records", load_yaml(text))
    return read("text", text)
