"""Lists files, folders and zip archives as one list of files, within limits that are checked before unpacking."""

import gzip
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, NoReturn

from memory_core.errors import InputError
from memory_core.logs.containers.parquet import write_rows
from memory_core.logs.reading import MAX_BYTES
from memory_core.logs.refusals import locating_errors
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _

MAX_TOTAL_BYTES = 4 * MAX_BYTES
"""The size limit of files that have to be read whole."""
MAX_SAMPLED_BYTES = 2 * 2**30
"""The size limit of files on disk, of which only a sample may be read."""
MAX_FILES = 20_000

_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_SUFFIXES = ".json .jsonl .ndjson .yaml .yml .csv .tsv .xlsx .txt .md .db .sqlite .sqlite3 .parquet"
_JSON_RECORD = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_COPY_SUFFIXES = (".bak", ".orig", ".old", ".tmp", ".part")
# What the exports of ChatGPT and Claude hold beside the conversations.
_ACCOUNT_FILES = (
    "user users user_settings projects memories message_feedback model_comparisons shared_conversations "
    "export_manifest sora shopping"
)


@dataclass(frozen=True)
class File:
    """Describes a file on disk, in an archive or from an upload, and opens it on demand."""

    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    path: Path | None = None
    """Where it is on disk, unless it was uploaded or packed."""
    chosen: bool = True
    """Whether the user named it. False when it merely came in a folder or an archive."""

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """Open the file, and turn any failure while it is read into an InputError."""
        try:
            with self.open() as stream:
                yield stream
        except InputError:
            raise
        except Exception as error:  # A damaged archive fails in zipfile or zlib, a locked one with RuntimeError.
            cause = getattr(error, "strerror", None) or _("it is damaged, or needs a password")
            raise InputError(cause) from error

    def read(self, limit: int) -> bytes:
        """Return up to `limit` bytes from the start of the file."""
        with self.opened() as stream:
            return stream.read(limit)

    def lines(self) -> Iterator[bytes]:
        """Yield each line. One that is over the limit is cut just past it, so that it is never held whole."""
        with self.opened() as stream:
            while line := stream.readline(MAX_BYTES + 1):
                is_cut = len(line) > MAX_BYTES and not line.endswith(b"\n")
                yield line + b"\n" if is_cut else line
                while is_cut and (rest := stream.readline(MAX_BYTES)):
                    is_cut = not rest.endswith(b"\n")

    @property
    def suffix(self) -> str:
        """Return the lower-case suffix, ignoring a final .gz."""
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    @property
    def is_json_lines(self) -> bool:
        """Return whether either of the first two lines looks like a whole JSON object or list."""
        lines = (line.strip(b"\xef\xbb\xbf\r\n") for line in islice(self.lines(), 2))
        return any(line.startswith((b"{", b"[")) and line.endswith((b"}", b"]")) for line in lines)

    @property
    def is_database(self) -> bool:
        """Return whether the file is a SQLite database."""
        return self.size > 0 and self.read(16) == b"SQLite format 3\0"

    @cached_property
    def is_wanted(self) -> bool:
        """Return whether to read the file.

        In a folder or an archive, that takes a known suffix or the look of JSON, as SWE-agent's .traj files have.
        """
        if self.chosen:
            return True
        if self.suffix == ".json" and PurePosixPath(self.name.lower()).stem in _ACCOUNT_FILES.split():
            return False
        if self.suffix in _SUFFIXES.split():
            return True
        try:
            return self.suffix not in _COPY_SUFFIXES and bool(_JSON_RECORD.match(self.read(200)))
        except InputError:
            return False


def uploaded(name: str, data: bytes) -> File:
    """Wrap bytes that are already in memory as a File."""
    return File(well_formed(name), len(data), partial(io.BytesIO, data))


def on_disk(path: Path) -> Iterator[File]:
    """Yield the file at this path, or every visible file in the folder. A pipe is read at once. Raise OSError."""
    if not path.is_dir():
        if path.is_file():
            yield File(well_formed(path.name), path.stat().st_size, partial(_open_binary, path), path)
            return
        with path.open("rb") as pipe:
            if len(data := pipe.read(MAX_TOTAL_BYTES + 1)) > MAX_TOTAL_BYTES:
                raise too_large(MAX_TOTAL_BYTES)
        yield uploaded(path.name, data)
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        for file_path in (Path(folder, name) for name in sorted(names) if not _is_hidden(name)):
            if file_path.is_file():
                name = well_formed(file_path.relative_to(path).as_posix())
                yield File(name, file_path.stat().st_size, partial(_open_binary, file_path), file_path, chosen=False)


def _open_binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def unpack_files(files: Iterable[File], limit: int, opened: ExitStack, parquet: bool) -> list[File]:
    """Return the files with each archive replaced by its members. An archive inside an archive stays shut.

    Args:
        files: The files that the user gave.
        limit: The most bytes that they may unpack to.
        opened: Keeps the archives and temporary files open until the caller has read them.
        parquet: Whether Parquet is read, or refused.
    """
    unpacked: list[File] = []
    total = 0
    for outer in files:
        with locating_errors(outer.name):
            is_archive = outer.chosen and outer.read(4) in _ZIP_SIGNATURES and not is_workbook(outer)
            for member in _members(outer, opened) if is_archive else [outer]:
                file = _decompressed(member, limit - total, opened, parquet)
                unpacked.append(file)
                total += bytes_in_memory(file)
                if len(unpacked) > MAX_FILES:
                    raise InputError(_("there are more files than the limit of {limit}.", limit=f"{MAX_FILES:,}"))
                if total > limit:
                    raise too_large(limit)
    return unpacked


def too_large(limit: int) -> InputError:
    """Return the refusal of files that unpack to more than `limit` bytes."""
    return InputError(_("unpacked, there is more to read than the limit of {limit} MB. Split it.", limit=limit >> 20))


def _decompressed(file: File, limit: int, opened: ExitStack, parquet: bool) -> File:
    """Return the file without its gzip, and Parquet as JSON Lines.

    Sizes are measured, as far as the limit, since a file can lie about its own.
    """
    try:
        if file.is_wanted and file.size <= limit and file.read(2) == b"\x1f\x8b":
            file = replace(file, size=0, open=partial(_gunzipped, file), path=None)
            with file.opened() as stream:
                file = replace(file, size=stream.seek(limit + 1))
        if file.is_wanted and file.size <= limit and file.read(4) == b"PAR1":
            if not parquet:  # One row can unpack to any size before it is measured.
                raise InputError(_("a shared server does not read Parquet. Export the log as JSON Lines or CSV."))
            path = Path(opened.enter_context(TemporaryDirectory()), "rows")
            with file.opened() as stream, path.open("wb") as rows:
                size = write_rows(stream, file.size, rows, limit)
            file = replace(file, size=size, open=partial(_open_binary, path), path=None)
    except InputError as error:
        return replace(file, size=0, open=partial(_fail, error))
    return file


def _fail(error: InputError) -> NoReturn:
    """Stand in for opening a bad file. Its error comes only when it is read, so the other files still load."""
    raise error


@contextmanager
def _gunzipped(file: File) -> Iterator[Any]:
    """Open a gzip file as its unpacked bytes."""
    with file.open() as packed, gzip.open(packed) as stream:
        yield stream


def is_workbook(file: File) -> bool:
    """Return whether a zip archive is an Excel workbook."""
    return file.name.lower().endswith(".xlsx") or "xl/workbook.xml" in _member_sizes(file)


def _member_sizes(file: File) -> dict[str, int]:
    """Return the unpacked size that a zip archive declares for each member."""
    try:
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            return {member.filename: member.file_size for member in archive.infolist()}
    except Exception:  # Whoever reads it next says that it is damaged.
        return {}


def bytes_in_memory(file: File) -> int:
    """Return how many bytes reading the file loads. A database on disk counts 0: it is read a thread at a time."""
    is_write_ahead_log = file.name.endswith("-wal")
    if not file.is_wanted and not is_write_ahead_log:
        return 0
    try:
        if file.path and (is_write_ahead_log or file.is_database):
            return 0
        if file.size <= MAX_TOTAL_BYTES and file.read(4) in _ZIP_SIGNATURES:
            return max(file.size, sum(_member_sizes(file).values()))
    except InputError:
        return 0
    return file.size


def _members(file: File, opened: ExitStack) -> Iterator[File]:
    """Yield the visible files of a zip archive, in the order of their names."""
    try:
        archive = opened.enter_context(zipfile.ZipFile(opened.enter_context(file.open())))
    except (zipfile.BadZipFile, NotImplementedError, OSError):
        raise InputError(_("this is not a readable workbook or zip archive. Save or download it again.")) from None
    if "[Content_Types].xml" in archive.namelist():
        raise InputError(_("this is a formatted document. Copy the conversation out of it as plain text."))
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        # The other methods unpack a whole block at once, whatever size the archive declares.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(_("the archive uses an unusual compression. Unpack it and use the files inside."))
        if not member.is_dir() and not any(map(_is_hidden, PurePosixPath(member.filename).parts)):
            yield File(well_formed(member.filename), member.file_size, partial(archive.open, member), chosen=False)


def _is_hidden(name: str) -> bool:
    """Return whether a name is a dot file's, an Office lock file's, or that of the folder that macOS adds to a zip."""
    return name.startswith((".", "~$")) or name == "__MACOSX"
