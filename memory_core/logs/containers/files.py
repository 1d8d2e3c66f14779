"""Files, folders and zip archives as one list of files, within limits that are checked before unpacking."""

import io
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from memory_core.errors import InputError
from memory_core.logs.reading import MAX_BYTES
from memory_core.logs.refusals import at
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _

MAX_TOTAL_BYTES = 4 * MAX_BYTES
MAX_FILES = 20_000

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_SUFFIXES = ".json .jsonl .ndjson .yaml .yml .csv .tsv .xlsx .txt .md .db .sqlite .sqlite3"
# What the exports of ChatGPT and Claude hold beside the conversations.
_ACCOUNT_FILES = (
    "user users user_settings projects memories message_feedback model_comparisons shared_conversations "
    "export_manifest sora shopping"
)


@dataclass(frozen=True)
class File:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    path: Path | None = None
    """Where it is on disk, unless it was uploaded or packed."""
    chosen: bool = True
    """False when it merely came in a folder or an archive."""

    def read(self, limit: int) -> bytes:
        try:
            with self.open() as stream:
                return stream.read(limit)
        except Exception as error:  # A damaged archive fails in zipfile or zlib, a locked one with RuntimeError.
            cause = getattr(error, "strerror", None) or _("it is damaged, or needs a password")
            raise InputError(cause) from error

    @property
    def is_database(self) -> bool:
        return self.size > 0 and self.read(16) == b"SQLite format 3\0"

    @property
    def is_wanted(self) -> bool:
        path = PurePosixPath(self.name.lower())
        is_account = path.suffix == ".json" and path.stem in _ACCOUNT_FILES.split()
        return self.chosen or (path.suffix in _SUFFIXES.split() and not is_account)


def uploaded(name: str, data: bytes) -> File:
    return File(well_formed(name), len(data), partial(io.BytesIO, data))


def on_disk(path: Path) -> Iterator[File]:
    """The file, or all that the folder holds. Raises OSError."""
    if not path.is_dir():
        if path.is_file():
            yield File(well_formed(path.name), path.stat().st_size, partial(_binary, path), path)
            return
        with path.open("rb") as pipe:
            yield uploaded(path.name, pipe.read(MAX_BYTES + 1))
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        for found in (Path(folder, name) for name in sorted(names) if not _is_hidden(name)):
            if found.is_file():
                name = well_formed(found.relative_to(path).as_posix())
                yield File(name, found.stat().st_size, partial(_binary, found), found, chosen=False)


def _binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def unpacked(files: Iterable[File], limit: int, opened: ExitStack) -> list[File]:
    """With each archive replaced by its files. An archive inside one stays shut."""
    found: list[File] = []
    total = 0
    for outer in files:
        with at(outer.name):
            is_archive = outer.chosen and outer.read(4) in _ZIP and not is_workbook(outer)
            for file in _members(outer, opened) if is_archive else [outer]:
                found.append(file)
                total += _weight(file, limit)
                if len(found) > MAX_FILES:
                    raise InputError(_("there are more files than the limit of {limit}.", limit=f"{MAX_FILES:,}"))
                if total > limit:
                    raise InputError(
                        _("unpacked, there is more to read than the limit of {limit} MB. Split it.", limit=limit >> 20)
                    )
    return found


def is_workbook(file: File) -> bool:
    return file.name.lower().endswith(".xlsx") or "xl/workbook.xml" in _listing(file)


def _listing(file: File) -> dict[str, int]:
    try:
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            return {member.filename: member.file_size for member in archive.infolist()}
    except Exception:  # Whoever reads it next says that it is damaged.
        return {}


def _weight(file: File, limit: int) -> int:
    """The bytes that reading it brings into memory. A database on disk is read a thread at a time."""
    is_log = file.name.endswith("-wal")
    if not file.is_wanted and not is_log:
        return 0
    try:
        if file.path and (is_log or file.is_database):
            return 0
        if file.size <= limit and file.read(4) in _ZIP:
            return max(file.size, sum(_listing(file).values()))
    except InputError:
        return 0
    # A file on disk that is over its own limit is refused unread.
    return 0 if file.path and file.size > MAX_BYTES else file.size


def _members(file: File, opened: ExitStack) -> Iterator[File]:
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
    return name.startswith((".", "~$")) or name == "__MACOSX"
