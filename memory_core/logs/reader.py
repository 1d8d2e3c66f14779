"""Reads logs in three stages: `containers` opens files, `formats` reads what they hold, `assembly` makes turns."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from memory_core.errors import InputError
from memory_core.logs.assembly import assemble_reading, convert_whole_logs
from memory_core.logs.columns import Columns, NeedsColumns
from memory_core.logs.containers import read_file
from memory_core.logs.containers.files import MAX_TOTAL_BYTES, File, unpack_files, uploaded
from memory_core.logs.dispatch import read_file_data
from memory_core.logs.reading import Contents, Conversation, Reading, quoted
from memory_core.logs.refusals import locating_errors, require_one
from memory_core.logs.sampling import sample_if_too_large
from memory_core.logs.sub_agents import has_own_conversation, keep_sub_agents, skip_sub_agents
from memory_core.logs.times import read_with_times
from memory_core.text.language import _, ngettext

_MAX_SKIPPED_FILES_SHOWN = 10


def read_conversations(data: bytes, name: str = "") -> Reading:
    """Read one file's bytes. Raise InputError, and nothing else, when no conversation in it can be read."""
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
    readable: list[tuple[File, Contents]] = []
    errors: list[InputError] = []
    with ExitStack() as opened:
        unpacked, sampled_from = sample_if_too_large(unpack_files(files, limit, opened, parquet))
        by_name = {file.name: file for file in unpacked}
        unpacked = [file for file in unpacked if not _belongs_to_a_database(file, by_name)]
        for file in (file for file in unpacked if file.is_wanted):
            try:
                with locating_errors(file.name):
                    readable.append((file, _read_one_file(file, by_name.get(f"{file.name}-wal"), columns)))
            except InputError as error:
                errors.append(error)
    readable = _settle_sub_agents(readable, errors)
    ignored = [file.name for file in unpacked if not file.is_wanted]
    if errors or not all(contents.is_guess for _file, contents in readable):
        # Any text can be read as user messages, so a README that came in a folder of real logs is ignored.
        ignored += [file.name for file, contents in readable if contents.is_guess and not file.chosen]
        readable = [(file, contents) for file, contents in readable if file.chosen or not contents.is_guess]
    if not readable:
        raise _why_nothing_was_read(errors, ignored)
    _first_file, first_contents = readable[0]
    first_contents.left_out.name("file", ignored)
    warnings = [_("A file was skipped. {cause}", cause=error) for error in errors[:_MAX_SKIPPED_FILES_SHOWN]]
    if (more := len(errors) - _MAX_SKIPPED_FILES_SHOWN) > 0:
        warnings.append(ngettext("{n} more file was skipped.", "{n} more files were skipped.", more))
    reading = assemble_reading([(file.name, contents) for file, contents in readable], warnings)
    sampled_from = sampled_from or max(conversation.sampled_from for conversation in reading.conversations)
    return replace(reading, sampled_from=sampled_from)


def _belongs_to_a_database(file: File, by_name: dict[str, File]) -> bool:
    """Return whether the file is the -wal or -shm file of a SQLite database among the others."""
    return file.name.endswith(("-wal", "-shm")) and file.name[:-4] in by_name


def _why_nothing_was_read(errors: list[InputError], ignored: list[str]) -> InputError:
    """Return the most useful reason why no file gave a conversation. A choice of columns, if one helps, comes first."""
    if question := next((error for error in errors if isinstance(error, NeedsColumns)), None):
        return question
    if len(errors) > 1:
        return InputError(_("None of the {count} files can be read. {first}", count=len(errors), first=errors[0]))
    if errors:
        return errors[0]
    if ignored:
        return InputError(_("There is no conversation among the files {names}.", names=quoted(*ignored)))
    return InputError(_("there is no conversation in it"))


def read_database(url: str) -> tuple[str, Reading]:
    """Read the threads of a PostgreSQL database, and return them with a title for it."""
    from memory_core.logs.containers.postgresql import read_postgres  # Slow to import.

    name, contents = read_postgres(url, read_file_data)
    title = _("PostgreSQL database {name}", name=name)
    return title, assemble_reading([(title, convert_whole_logs(contents))], [])


def _read_one_file(file: File, write_ahead_log: File | None, columns: Columns | None) -> Contents:
    """Read one file, and turn each of its logs that needs no joining into a conversation."""
    read_data = partial(read_file_data, columns=columns)
    contents = read_with_times(lambda: read_file(file, write_ahead_log, read_data, columns))
    return convert_whole_logs(contents)


def _settle_sub_agents(readable: list[tuple[File, Contents]], errors: list[InputError]) -> list[tuple[File, Contents]]:
    """Return the files that still hold something once sub-agents are kept or skipped. Add the others to `errors`."""
    settle = skip_sub_agents if any(has_own_conversation(contents) for _file, contents in readable) else keep_sub_agents
    remaining = []
    for file, contents in readable:
        settle(contents)
        try:
            with locating_errors(file.name):
                _require_readable_item(convert_whole_logs(contents))
            remaining.append((file, contents))
        except InputError as error:
            errors.append(error)
    return remaining


def _require_readable_item(contents: Contents) -> None:
    """Raise InputError if none of a file's conversations can be read, and it has no log that is still to be joined."""
    finished = [item for item in contents.items if isinstance(item, Conversation)]
    if len(finished) == len(contents.items):
        require_one(finished)
