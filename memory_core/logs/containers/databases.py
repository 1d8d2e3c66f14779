"""Reads LangGraph's checkpoint tables from a SQLite file, without writing to that file or beside it.

Stored objects are read as plain data, and none is ever built.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import ormsgpack

from memory_core.errors import InputError
from memory_core.logs.containers.files import File
from memory_core.logs.reading import Contents, ReadData, quoted
from memory_core.text.language import _

_SNAPSHOT_EXTENSION = 7
"""The msgpack extension code of a DeltaChannel's snapshot, which holds a value and not an object."""

_ATTEMPTS = 3
_WAL_MODE = b"\x02"
"""The 19th byte of a SQLite file that keeps its newest changes in a -wal file."""


class Database(Protocol):
    """Gives read access to LangGraph's tables, in SQLite or PostgreSQL.

    A subgraph's checkpoints have a namespace. Checkpoint ids are unique across namespaces, and sort by time.
    """

    decode: "Decoder"

    def threads(self) -> list[str]:
        """List the thread ids, oldest first."""

    def links(self, thread: str) -> list[tuple[str, str, str]]:
        """List each of a thread's checkpoints as its id, its parent's id and its namespace."""

    def checkpoint(self, thread: str, id: str, namespace: str = "") -> dict[str, Any]:
        """Return a decoded checkpoint, with its channel_values."""

    def writes(self, thread: str, channel: str) -> list[tuple[str, str, bytes]]:
        """List the writes to a channel in the order applied, each as a checkpoint id, an encoding and a value."""

    def catalogue_entry(self, thread: str) -> Any:
        """Return Memory Lab's own catalogue entry for a thread, or None if another program wrote the thread."""


class Decoder:
    """Decodes LangGraph's stored values into plain data, and refuses pickled or encrypted ones."""

    def __init__(self) -> None:
        # Every checkpoint repeats the messages of the one before.
        self._decode_object = lru_cache(maxsize=20_000)(self._object_fields)

    def __call__(self, encoding: str, data: bytes | str | None) -> Any:
        """Decode one stored value. Bytes and empty values give None."""
        if encoding in ("null", "empty", "bytes", "bytearray") or data is None:
            return None
        if encoding == "json":
            return json.loads(data)
        if encoding != "msgpack" or isinstance(data, str):
            raise InputError(
                _("it is stored as {encoding}. Pickled or encrypted data is not read.", encoding=quoted(encoding))
            )
        return ormsgpack.unpackb(data, ext_hook=self._decode_object, option=ormsgpack.OPT_NON_STR_KEYS)

    def _object_fields(self, code: int, data: bytes) -> Any:
        """Return the fields of an object, which LangGraph stores as its module, its class and its fields."""
        value = self("msgpack", data)
        if code == _SNAPSHOT_EXTENSION:
            return value
        return value[2] if isinstance(value, list) and len(value) > 2 else None


def read_sqlite(file: File, write_ahead_log: File | None, read: ReadData) -> Contents:
    """Hand a SQLite file's checkpoints to `read`. An uploaded or packed file is first copied to a temporary folder."""
    try:
        if file.path:
            return _read_on_disk(file.path.resolve(), read)
        with TemporaryDirectory() as folder:
            for name, part in (("copy", file), ("copy-wal", write_ahead_log)):
                if part:
                    Path(folder, name).write_bytes(part.read(part.size))
            contents = _read_file(Path(folder, "copy"), "mode=rw", read)
        if not write_ahead_log and file.read(19)[18:] == _WAL_MODE:
            contents.warnings.append(
                _(
                    "This SQLite file was in WAL mode. If a file ending in -wal is beside it, add that too, "
                    "or the newest threads and turns are missing."
                )
            )
        return contents
    except (sqlite3.Error, OSError) as error:
        raise InputError(_("this SQLite file cannot be read: {cause}", cause=error)) from None


def _read_on_disk(path: Path, read: ReadData) -> Contents:
    """Read a database that may be in use, and try again if it changes meanwhile.

    Even a read-only connection writes the -shm file. An immutable one does not, but it ignores the newest changes,
    which are in the -wal file. So when there are any, a copy is read.
    """
    for _attempt in range(_ATTEMPTS):
        before = _size_and_time(path)
        journals = [suffix for suffix in ("-wal", "-journal") if _size_and_time(Path(f"{path}{suffix}"))[0]]
        if journals:
            with TemporaryDirectory() as folder:
                for suffix in ("", *journals):
                    shutil.copyfile(f"{path}{suffix}", Path(folder, f"copy{suffix}"))
                if _size_and_time(path) == before:
                    return _read_file(Path(folder, "copy"), "mode=rw", read)
        else:
            contents = _read_file(path, "mode=ro&immutable=1", read)
            if _size_and_time(path) == before:
                return contents
    raise InputError(_("it kept changing while it was read. Read a backup of it instead."))


def _size_and_time(path: Path) -> tuple[int, int]:
    """Return a file's size and time of last change, or zeros if it is missing."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _read_file(path: Path, mode: str, read: ReadData) -> Contents:
    """Open a SQLite file for queries only, with these URI options, and hand it to `read`."""
    with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as connection:
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("PRAGMA query_only = ON")
        return read("databases", [_SqliteDatabase(connection)])


class _SqliteDatabase(Database):
    """Reads the tables of LangGraph's SqliteSaver. Raises InputError if the file has none."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._query, self.decode = connection.execute, Decoder()
        # Only real tables: a view is a query that the file's author wrote.
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        self._tables = [name for (name,) in self._query(tables)]
        if not self._tables:
            raise InputError(_("this SQLite file has no tables. If a file ending in -wal is beside it, add that too."))
        if not self._has_columns(
            "checkpoints", "thread_id checkpoint_ns checkpoint_id parent_checkpoint_id type checkpoint"
        ):
            raise InputError(
                _(
                    "this SQLite file holds no LangGraph checkpoints. Its tables are {names}.",
                    names=quoted(*self._tables),
                )
            )

    def _has_columns(self, table: str, columns: str) -> bool:
        """Return whether a table stores these columns. A generated column is a query too, and does not count."""
        query = "SELECT name FROM pragma_table_info(?)"
        return table in self._tables and {*columns.split()} <= {name for (name,) in self._query(query, (table,))}

    def threads(self) -> list[str]:
        query = "SELECT thread_id FROM checkpoints WHERE checkpoint_ns = '' GROUP BY 1 ORDER BY min(checkpoint_id)"
        return [thread for (thread,) in self._query(query)]

    def links(self, thread: str) -> list[tuple[str, str, str]]:
        query = "SELECT checkpoint_id, parent_checkpoint_id, checkpoint_ns FROM checkpoints WHERE thread_id = ?"
        return self._query(query, (thread,)).fetchall()

    def checkpoint(self, thread: str, id: str, namespace: str = "") -> dict[str, Any]:
        query = "SELECT type, checkpoint FROM checkpoints WHERE (thread_id, checkpoint_ns, checkpoint_id) = (?, ?, ?)"
        return dict(self.decode(*self._query(query, (thread, namespace, id)).fetchone()))

    def writes(self, thread: str, channel: str) -> list[tuple[str, str, bytes]]:
        if not self._has_columns("writes", "thread_id checkpoint_ns checkpoint_id task_id idx channel type value"):
            return []
        order = "task_path, task_id, idx" if self._has_columns("writes", "task_path") else "task_id, idx"
        query = f"SELECT checkpoint_id, type, value FROM writes WHERE thread_id = ? AND channel = ? ORDER BY {order}"
        return self._query(query, (thread, channel)).fetchall()

    def catalogue_entry(self, thread: str) -> Any:
        if not self._has_columns("store", "prefix key value"):
            return None
        query = "SELECT CAST(value AS TEXT) FROM store WHERE prefix = 'threads' AND key = ?"
        return (self._query(query, (thread,)).fetchone() or [None])[0]
