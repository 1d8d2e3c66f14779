"""Conversations from the files that people have, recognised by their content."""

import io
from dataclasses import replace
from pathlib import PurePath

from memory_core.clean_text import well_formed
from memory_core.errors import InputError
from memory_core.scripts.readers.reading import MAX_BYTES, Conversation, Reading, at
from memory_core.scripts.readers.recognise import read_text
from memory_core.scripts.readers.script_data import parse_script
from memory_core.scripts.readers.workbook import read_workbook

__all__ = ["MAX_BYTES", "Conversation", "Reading", "parse_script", "read_conversations"]

_NOT_UTF8 = "is not UTF-8 text. Save the file as UTF-8 (in Excel, as CSV UTF-8 or .xlsx)."


def read_conversations(data: bytes, name: str = "") -> Reading:
    """Raises InputError, and nothing else, when no conversation in the data can be read."""
    path = PurePath(well_formed(name))
    with at(path.name):
        if len(data) > MAX_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_BYTES >> 20} MB. Split it.")
        is_zip = data.startswith(b"PK\x03\x04")
        reading = read_workbook(data) if is_zip else read_text(_decode(data), path.suffix.lower())
        found = reading.conversations
        if not found:
            raise InputError("there is no conversation in it")
        if not any(conversation.script for conversation in found):
            prefix = f"none of its {len(found):,} records can be read. Record 1: " if len(found) > 1 else ""
            raise InputError(prefix + found[0].error)
    return replace(reading, conversations=tuple(_titled(one, path.stem, len(found) > 1) for one in found))


def _decode(data: bytes) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} {_NOT_UTF8}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"line {line} holds a NUL character, so it {_NOT_UTF8}")
    if not text.strip():
        raise InputError("there is no text in it")
    return text


def _titled(conversation: Conversation, stem: str, one_of_many: bool) -> Conversation:
    script = conversation.script
    if not script or script.title or not stem:
        return conversation
    title = f"{stem} {conversation.number}" if one_of_many else stem
    return replace(conversation, script=script.model_copy(update={"title": title}))
