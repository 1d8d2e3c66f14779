"""Conversations from the files that people have, recognised by their content."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePath

from memory_core.errors import InputError
from memory_core.scripts.readers.files import MAX_TOTAL_BYTES, File, unpacked, uploaded
from memory_core.scripts.readers.reading import MAX_BYTES, Conversation, Reading, at, named, text_of
from memory_core.scripts.readers.recognise import read_text
from memory_core.scripts.readers.script_data import parse_script
from memory_core.scripts.readers.workbook import read_workbook

__all__ = ["MAX_BYTES", "MAX_TOTAL_BYTES", "Conversation", "Reading", "parse_script", "read_conversations"]


def read_conversations(data: bytes, name: str = "") -> Reading:
    """Raises InputError, and nothing else, when no conversation in the data can be read."""
    return read_files([uploaded(name, data)])


def read_files(files: Iterable[File], limit: int = MAX_TOTAL_BYTES) -> Reading:
    readings, errors = [], []
    with ExitStack() as opened:
        found = unpacked(files, limit, opened)
        for file in found:
            try:
                readings += [_read_file(file)] if file.is_wanted else []
            except InputError as error:
                errors.append(str(error))
    if not readings:
        raise InputError(errors[0] if errors else "there is no conversation in it")
    conversations = (one for reading in readings for one in reading.conversations)
    return Reading(
        " and ".join(dict.fromkeys(reading.format for reading in readings)),
        tuple(replace(one, number=number) for number, one in enumerate(conversations, 1)),
        (
            *(note for reading in readings for note in reading.left_out),
            *named("other file(s)", (file.name for file in found if not file.is_wanted)),
            *errors,
        ),
    )


def _read_file(file: File) -> Reading:
    path = PurePath(file.name)
    with at(path.name):
        if file.size > MAX_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_BYTES >> 20} MB. Split it.")
        data = file.read(file.size + 1)
        is_zip = data.startswith(b"PK\x03\x04")
        reading = read_workbook(data) if is_zip else read_text(text_of(data), path.suffix.lower())
        found = reading.conversations
        if not found:
            raise InputError("there is no conversation in it")
        if not any(conversation.script for conversation in found):
            prefix = f"none of its {len(found):,} records can be read. Record 1: " if len(found) > 1 else ""
            raise InputError(prefix + found[0].error)
    return replace(reading, conversations=tuple(_titled(one, path.stem, len(found) > 1) for one in found))


def _titled(conversation: Conversation, stem: str, one_of_many: bool) -> Conversation:
    script = conversation.script
    if not script or script.title or not stem:
        return conversation
    title = f"{stem} {conversation.number}" if one_of_many else stem
    return replace(conversation, script=script.model_copy(update={"title": title}))
