"""Keeps threads in PostgreSQL, in a schema of their own."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import PostgresStore
from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool

from memory_core.errors import LabError
from memory_core.lab.storage.storage import (
    BUSY,
    DATA_FORMAT,
    LOCK_SECONDS,
    Storage,
    Table,
    check_format,
    strict_serializer,
)
from memory_core.text.language import _

WAIT_SECONDS = 5
_CONNECTION_OPTIONS: dict[str, Any] = {"autocommit": True, "row_factory": dict_row, "connect_timeout": WAIT_SECONDS}
_ROW_SIZES = {
    "checkpoints": "pg_column_size(checkpoint) + pg_column_size(metadata)",
    "checkpoint_blobs": "length(blob)",
    "checkpoint_writes": "length(blob)",
}
"""For each of the checkpointer's tables, the SQL that gives a row's size in bytes."""


def _use_schema(connection: psycopg.Connection[Any]) -> None:
    """Point a connection at our schema. LangGraph's table names are fixed, and another agent may use them too."""
    connection.execute("SET search_path TO memory_lab")


def _refuse_transaction_pooler(url: str) -> None:
    """Raise LabError if the URL leads to a transaction pooler. Nothing is set or written to find out.

    Such a pooler would pass our search path and our locks on to other clients.
    """
    with psycopg.connect(url, **_CONNECTION_OPTIONS) as first, psycopg.connect(url, **_CONNECTION_OPTIONS) as second:
        # With sessions of their own, two clients meet two server processes, each always the same one.
        pairings = {
            (client, row["pg_backend_pid"])
            for client in (first, first, second, second) * 3
            for row in cast(Iterable[DictRow], client.execute("SELECT pg_backend_pid()", prepare=False))
        }
    server_processes = {process for _client, process in pairings}
    if len(pairings) != 2 or len(server_processes) != 2:
        raise LabError(
            _(
                "MEMORY_LAB_POSTGRES_URL leads to a transaction pooler, such as PgBouncer, which cannot hold the locks "
                "that keep threads safe. Use the database's direct URL (on Neon, the host without “-pooler”; on "
                "Supabase, port 5432), or pool_mode = session. Nothing was written."
            )
        )


class PostgresStorage(Storage):
    """Keeps threads in the schema memory_lab, with an advisory lock for each. The tables are made on first use."""

    saver: PostgresSaver
    store: PostgresStore

    def __init__(self, url: str) -> None:
        self._url = url
        _refuse_transaction_pooler(url)
        with self.lock("setup"):
            self._check_schema()
            self._pool: ConnectionPool[psycopg.Connection[DictRow]] = ConnectionPool(
                url,
                kwargs=_CONNECTION_OPTIONS,
                min_size=1,
                max_size=4,
                timeout=WAIT_SECONDS,
                reconnect_timeout=WAIT_SECONDS,
                configure=_use_schema,
                check=self._check_connection,
                open=True,
            )
            self.saver = PostgresSaver(self._pool, serde=strict_serializer())
            self.store = PostgresStore(self._pool)
            self.saver.setup()
            self.store.setup()

    def _check_connection(self, connection: psycopg.Connection[DictRow]) -> None:
        """Test a pooled connection before it is used, and replace all the dead ones if it fails."""
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.Error:
            self._pool.check()  # After a restart all are dead, and the pool would wait longer after each one.
            raise

    def _check_schema(self) -> None:
        """Create the schema if it is missing, and refuse one that a newer release wrote."""
        with psycopg.connect(self._url, **_CONNECTION_OPTIONS) as connection:
            if not connection.execute("SELECT FROM pg_namespace WHERE nspname = 'memory_lab'").rowcount:
                connection.execute("CREATE SCHEMA memory_lab")
            connection.execute(f"CREATE TABLE IF NOT EXISTS memory_lab.format AS SELECT {DATA_FORMAT} AS version")
            row: Any = connection.execute("SELECT version FROM memory_lab.format").fetchone()
        check_format(row["version"], _("The PostgreSQL database"))

    @contextmanager
    def lock(self, thread_id: str, wait: bool = True) -> Iterator[psycopg.Connection[Any]]:
        """Hold a thread's advisory lock, and yield the connection that holds it.

        That connection is not from the pool, so that waiting turns never exhaust the pool. It polls for the lock,
        because a blocked statement and LangGraph's CREATE INDEX CONCURRENTLY would wait for each other.
        """
        with psycopg.connect(self._url, **_CONNECTION_OPTIONS) as connection:
            deadline = time.monotonic() + LOCK_SECONDS
            attempt = "SELECT WHERE pg_try_advisory_lock(hashtextextended(%s, 0))"
            while not connection.execute(attempt, (f"memory-lab:{thread_id}",)).rowcount:
                if not wait or time.monotonic() > deadline:
                    raise LabError(_(BUSY))
                time.sleep(0.05)
            yield connection

    @contextmanager
    def writer(self, thread_id: str) -> Iterator[PostgresSaver]:
        """Take the thread's lock, and yield a checkpointer that writes on the lock's own connection.

        So a turn that lost the lock in a restart cannot write. Its messages would otherwise go onto the checkpoint that
        it started from, and so into a turn that has overtaken it.
        """
        with self.lock(thread_id) as connection:
            _use_schema(connection)
            yield PostgresSaver(connection, serde=strict_serializer())

    def tables(self, thread_id: str) -> list[Table]:
        tables = []
        with self._pool.connection() as connection:
            for name, size in _ROW_SIZES.items():
                query = f"SELECT count(*) AS rows, coalesce(sum({size}), 0) AS size FROM {name} WHERE thread_id = %s"
                tables += [Table(name, **row) for row in connection.execute(query, (thread_id,))]
        return tables

    def scrub(self) -> None:
        # Deleted rows stay in a table's file until it is rewritten.
        with self._pool.connection() as connection:
            connection.execute(f"VACUUM (FULL) store, {', '.join(_ROW_SIZES)}")

    def close(self) -> None:
        self._pool.close()
