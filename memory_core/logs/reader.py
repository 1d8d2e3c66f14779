"""The log reader: containers are opened, formats read what they hold, and the assembly makes turns of it."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from memory_core.errors import InputError
from memory_core.logs.assembly import folded, reading_of
from memory_core.logs.columns import Columns, NeedsColumns
from memory_core.logs.containers import read_file
from memory_core.logs.containers.files import MAX_TOTAL_BYTES, File, unpacked, uploaded
from memory_core.logs.formats import read_held
from memory_core.logs.reading import Contents, Conversation, Reading, quoted
from memory_core.logs.refusals import at, require_one
from memory_core.logs.sampling import sampled
from memory_core.logs.sub_agents import has_own_conversation, keep_sub_agents, skip_sub_agents
from memory_core.logs.times import with_times
from memory_core.text.language import _, ngettext

_SKIPPED_SHOWN = 10


def read_conversations(data: bytes, name: str = "") -> Reading:
    """Raises InputError, and nothing else, when no conversation in the data can be read."""
    return read_files([uploaded(name, data)])


def read_files(
    files: Iterable[File], limit: int = MAX_TOTAL_BYTES, parquet: bool = True, columns: Columns | None = None
) -> Reading:
    """Read files as one set. A file that cannot be read is reported, and the rest still load.

    Args:
        files: The files, any of which may be an archive.
        limit: The most bytes that they may unpack to.
        parquet: Whether Parquet is read.
        columns: What the user said about their columns or speakers.
    """
    read: list[tuple[File, Contents]] = []
    errors: list[InputError] = []
    with ExitStack() as opened:
        found, records = sampled(unpacked(files, limit, opened, parquet))
        by_name = {file.name: file for file in found}
        found = [file for file in found if not (file.name[-4:] in ("-wal", "-shm") and file.name[:-4] in by_name)]
        for file in (file for file in found if file.is_wanted):
            try:
                with at(file.name):
                    read.append((file, _read_one(file, by_name.get(f"{file.name}-wal"), columns)))
            except InputError as error:
                errors.append(error)
    read = _settle_sub_agents(read, errors)
    others = [file.name for file in found if not file.is_wanted]
    if errors or not all(contents.is_guess for _file, contents in read):
        # Any text reads as user messages, so a README beside the logs would.
        others += [file.name for file, contents in read if contents.is_guess and not file.chosen]
        read = [(file, contents) for file, contents in read if file.chosen or not contents.is_guess]
    if not read:
        if question := next((error for error in errors if isinstance(error, NeedsColumns)), None):
            raise question
        if len(errors) > 1:
            raise InputError(_("None of the {count} files can be read. {first}", count=len(errors), first=errors[0]))
        if others and not errors:
            raise InputError(_("There is no conversation among the files {names}.", names=quoted(*others)))
        raise errors[0] if errors else InputError(_("there is no conversation in it"))
    read[0][1].left_out.name("file", others)
    skipped = [_("A file was skipped. {cause}", cause=error) for error in errors[:_SKIPPED_SHOWN]]
    if (more := len(errors) - _SKIPPED_SHOWN) > 0:
        skipped.append(ngettext("{n} more file was skipped.", "{n} more files were skipped.", more))
    reading = reading_of([(file.name, contents) for file, contents in read], skipped)
    return replace(reading, sampled_from=records or max(found.sampled_from for found in reading.conversations))


def read_database(url: str) -> tuple[str, Reading]:
    """The title of a PostgreSQL database, and its threads."""
    from memory_core.logs.containers.postgresql import read_postgres  # Slow to import.

    name, contents = read_postgres(url, read_held)
    title = _("PostgreSQL database {name}", name=name)
    return title, reading_of([(title, folded(contents))], [])


def _read_one(file: File, write_ahead_log: File | None, columns: Columns | None) -> Contents:
    return folded(with_times(lambda: read_file(file, write_ahead_log, partial(read_held, columns=columns), columns)))


def _settle_sub_agents(read: list[tuple[File, Contents]], errors: list[InputError]) -> list[tuple[File, Contents]]:
    """Return the files that still hold something once sub-agents are kept or skipped. Add the others to `errors`."""
    settle = skip_sub_agents if any(has_own_conversation(contents) for _file, contents in read) else keep_sub_agents
    remaining = []
    for file, contents in read:
        settle(contents)
        try:
            with at(file.name):
                _require_something(folded(contents))
            remaining.append((file, contents))
        except InputError as error:
            errors.append(error)
    return remaining


def _require_something(contents: Contents) -> None:
    """Raise InputError if none of a file's conversations can be read. Logs that are still to be joined may be."""
    finished = [item for item in contents.items if isinstance(item, Conversation)]
    if len(finished) == len(contents.items):
        require_one(finished)
