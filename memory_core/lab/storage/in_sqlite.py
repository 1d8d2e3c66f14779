"""Keeps threads in one SQLite file in the data folder."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.sqlite import SqliteStore

from memory_core.errors import LabError
from memory_core.lab.storage.storage import BUSY, LOCK_SECONDS, Storage, Table, open_folder, strict_serializer
from memory_core.text.language import _

WAIT_SECONDS = 5
_ROW_SIZES = {"checkpoints": "length(checkpoint) + length(metadata)", "writes": "length(value)"}
"""For each of the checkpointer's tables, the SQL that gives a row's size in bytes."""


class SqliteStorage(Storage):
    """Keeps threads in threads.sqlite inside a folder, with a lock file for each."""

    saver: SqliteSaver
    store: SqliteStore

    def __init__(self, home: Path) -> None:
        self.path = open_folder(home) / "threads.sqlite"
        self._locks = home / "locks"
        with ExitStack() as opened, self.lock("setup"):
            self._check_file()
            self.saver = SqliteSaver(opened.enter_context(self._connect()), serde=strict_serializer())
            self.saver.setup()
            self.store = SqliteStore(opened.enter_context(self._connect()))
            self.store.conn.isolation_level = None  # The store begins its own transactions.
            self.store.setup()
            self._opened = opened.pop_all()  # Setting up has succeeded, so the connections stay open.

    def _check_file(self) -> None:
        """Raise LabError if the file is read-only or damaged."""
        if not self.path.exists():
            return
        # SQLite would open it for reading, and stay that way after the file was made writable.
        if not os.access(self.path, os.W_OK, effective_ids=os.access in os.supports_effective_ids):
            raise LabError(_("The SQLite file {path} is read-only. It was left as it is.", path=self.path))
        # SQLite would go on writing to the sound parts of a damaged file.
        with self._connect() as connection:
            if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise LabError(
                    _(
                        "The SQLite file {path} is damaged: stop the app, then restore a copy or move the file away to "
                        "start afresh. It was left as it is.",
                        path=self.path,
                    )
                )

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """Open a connection that any thread may use, and that overwrites what it deletes."""
        with closing(sqlite3.connect(self.path, timeout=WAIT_SECONDS, check_same_thread=False)) as connection:
            connection.execute("PRAGMA secure_delete = ON")
            yield connection

    @contextmanager
    def lock(self, thread_id: str, wait: bool = True) -> Iterator[None]:
        path = self._locks / f"{thread_id}.lock"
        try:
            with FileLock(path, timeout=LOCK_SECONDS if wait else 0):
                try:
                    yield
                finally:
                    with suppress(OSError):  # filelock tries again when the file that it waited for is gone.
                        path.unlink()
        except Timeout:
            raise LabError(_(BUSY)) from None

    def tables(self, thread_id: str) -> list[Table]:
        tables = []
        with self.saver.cursor(transaction=False) as cursor:
            for name, size in _ROW_SIZES.items():
                query = f"SELECT count(*), coalesce(sum({size}), 0) FROM {name} WHERE thread_id = ?"
                tables.append(Table(name, *cursor.execute(query, (thread_id,)).fetchone()))
        return tables

    def scrub(self) -> None:
        # secure_delete has zeroed the pages, but the write-ahead log keeps their old versions.
        with self._connect() as connection:
            busy = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        if busy:
            raise LabError(
                _(
                    "Deleted, but another program is reading the SQLite file, so its write-ahead log "
                    "keeps a copy until every program has closed the file."
                )
            )

    def close(self) -> None:
        self._opened.close()
