"""Conversations from the files that people have, recognised by their content."""

from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePath

from memory_core.errors import InputError
from memory_core.logs.readers.files import MAX_TOTAL_BYTES, File, unpacked, uploaded
from memory_core.logs.readers.left_out import LeftOut, quoted
from memory_core.logs.readers.log import MessageLog
from memory_core.logs.readers.reading import MAX_BYTES, Contents, Conversation, Reading, at, attempt, text_of
from memory_core.logs.readers.recognise import read_text
from memory_core.logs.readers.script_data import parse_script
from memory_core.logs.readers.sqlite import read_sqlite
from memory_core.logs.readers.traces import joined
from memory_core.logs.readers.turns import conversation_of
from memory_core.logs.readers.unknown import nothing_recorded, refuse_known_binary
from memory_core.logs.readers.workbook import read_workbook
from memory_core.text.language import _, labelled, ngettext

__all__ = ["MAX_BYTES", "MAX_TOTAL_BYTES", "Conversation", "Reading", "parse_script", "read_conversations"]

_SKIPPED_SHOWN = 10


def read_conversations(data: bytes, name: str = "") -> Reading:
    """Raises InputError, and nothing else, when no conversation in the data can be read."""
    return read_files([uploaded(name, data)])


def read_files(files: Iterable[File], limit: int = MAX_TOTAL_BYTES) -> Reading:
    """A file that cannot be read is reported, and the rest still load."""
    read: list[tuple[File, Contents]] = []
    errors = []
    with ExitStack() as opened:
        found = unpacked(files, limit, opened)
        by_name = {file.name: file for file in found}
        found = [file for file in found if not (file.name[-4:] in ("-wal", "-shm") and file.name[:-4] in by_name)]
        for file in (file for file in found if file.is_wanted):
            try:
                with at(file.name):
                    read.append((file, _read_file(file, by_name.get(f"{file.name}-wal"))))
            except InputError as error:
                errors.append(str(error))
    others = [file.name for file in found if not file.is_wanted]
    if errors or not all(contents.is_guess for _file, contents in read):
        # Any text reads as user messages, so a README beside the logs would.
        others += [file.name for file, contents in read if contents.is_guess and not file.chosen]
        read = [(file, contents) for file, contents in read if file.chosen or not contents.is_guess]
    if not read:
        if len(errors) > 1:
            raise InputError(_("None of the {count} files can be read. {first}", count=len(errors), first=errors[0]))
        if others and not errors:
            raise InputError(_("There is no conversation among the files {names}.", names=quoted(*others)))
        raise InputError(errors[0] if errors else _("there is no conversation in it"))
    read[0][1].left_out.name("file", others)
    skipped = [_("A file was skipped. {cause}", cause=error) for error in errors[:_SKIPPED_SHOWN]]
    if (more := len(errors) - _SKIPPED_SHOWN) > 0:
        skipped.append(ngettext("{n} more file was skipped.", "{n} more files were skipped.", more))
    return reading_of([(file.name, contents) for file, contents in read], skipped)


def reading_of(files: list[tuple[str, Contents]], warnings: list[str]) -> Reading:
    """Joins, numbers and titles the conversations in the contents of these named files."""
    formats = dict.fromkeys(name for _name, contents in files for name in contents.formats)
    names = [name for name, contents in files for _item in contents.items]
    items = dict(enumerate(item for _name, contents in files for item in contents.items))
    records = {place: item for place, item in items.items() if isinstance(item, MessageLog)}
    unread = sum(log.is_aside and not log.entries for log in records.values())
    logs, used, aside = joined(records)
    found = {place: item for place, item in items.items() if isinstance(item, Conversation)}
    found |= {place: attempt(conversation_of, log) for place, log in logs.items()}
    with at(files[0][0]):
        if not found and formats:
            raise nothing_recorded(", ".join(formats))
        _require_one([found[place] for place in sorted(found)])
    if used > len(logs):
        warnings.append(
            ngettext(
                "{records} records repeat or continue each other, and were read as {n} conversation.",
                "{records} records repeat or continue each other, and were read as {n} conversations.",
                len(logs),
                records=f"{used:,}",
            )
        )
    left_out = LeftOut()
    left_out.count("side request", aside)
    left_out.count("unread request", unread)
    for name, contents in files:
        left_out.include(contents.left_out)
        warnings += [labelled(name, text) if len(files) > 1 else text for text in contents.warnings]
    sizes, counts = Counter(names[place] for place in found), Counter[str]()
    conversations = []
    for number, place in enumerate(sorted(found), 1):
        name, script = names[place], found[place].script
        counts[name] += 1
        if script and not script.title and (stem := PurePath(name).stem):
            script = script.model_copy(update={"title": f"{stem} {counts[name]}" if sizes[name] > 1 else stem})
        conversations.append(replace(found[place], number=number, script=script))
    return Reading(", ".join(formats), tuple(conversations), left_out.texts(), tuple(warnings))


def _read_file(file: File, write_ahead_log: File | None) -> Contents:
    if file.is_database:
        contents = read_sqlite(file, write_ahead_log)
    elif file.size > MAX_BYTES:
        raise InputError(_("the file is larger than the limit of {limit} MB. Split it.", limit=MAX_BYTES >> 20))
    elif (data := file.read(file.size + 1)).startswith(b"PK\x03\x04"):
        contents = read_workbook(data)
    else:
        refuse_known_binary(data)
        text = text_of(data)
        del data
        contents = read_text(text, PurePath(file.name).suffix.lower())
    finished = [item for item in contents.items if isinstance(item, Conversation)]
    if len(finished) == len(contents.items):
        _require_one(finished)
    return contents


def _require_one(found: list[Conversation]) -> None:
    if not found:
        raise InputError(_("there is no conversation in it"))
    if not any(conversation.script for conversation in found):
        if len(found) == 1:
            raise InputError(found[0].error)
        count, cause = f"{len(found):,}", found[0].error
        raise InputError(_("none of its {count} records can be read. Record 1: {cause}", count=count, cause=cause))
