"""Reads LangGraph's checkpoint tables from PostgreSQL, in one read-only transaction."""

import re
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from memory_core.errors import InputError
from memory_core.logs.containers.databases import Database, Decoder
from memory_core.logs.reading import Contents, ReadData
from memory_core.text.language import _

WAIT_SECONDS = 10

# Only real tables: a view is a query that somebody else wrote.
_TABLES = """
    SELECT nspname, relname, array_agg(attname::text)
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relkind IN ('r', 'p') AND relname IN ('checkpoints', 'checkpoint_blobs', 'checkpoint_writes', 'store')
    AND has_schema_privilege(pg_namespace.oid, 'USAGE') AND has_table_privilege(pg_class.oid, 'SELECT')
    GROUP BY 1, 2 ORDER BY 1
"""


def read_postgres(url: str, read: ReadData) -> tuple[str, Contents]:
    """Hand each schema that has LangGraph's tables to `read`. Return the database's name and its contents."""
    url = re.sub(r"^postgres(ql)?(\+\w+)?:", "postgresql:", url.strip(), flags=re.IGNORECASE)
    settings = _parse_url(url)
    try:
        with psycopg.connect(url, connect_timeout=WAIT_SECONDS, prepare_threshold=None) as connection:
            connection.read_only, connection.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
            schemas: dict[str, dict[str, list[str]]] = {}
            for schema, table, columns in connection.execute(_TABLES):
                schemas.setdefault(schema, {})[table] = columns
            # A URL that sets the search path asks for those schemas only.
            if "search_path" in str(settings.get("options")):
                chosen = [name for (name,) in connection.execute("SELECT unnest(current_schemas(false))")]
                schemas = {name: tables for name, tables in schemas.items() if name in chosen}
            databases = [
                _PostgresDatabase(connection, name, tables)
                for name, tables in schemas.items()
                if tables.keys() >= {"checkpoints", "checkpoint_blobs", "checkpoint_writes"}
            ]
            if not databases:
                raise InputError(_("This database has no LangGraph checkpoints that this user may read."))
            return connection.info.dbname, read("databases", databases)
    except (psycopg.Error, UnicodeError) as error:
        cause = str(error).strip().split("\n")[0]
        if password := settings.get("password"):
            cause = cause.replace(str(password), "…")
        raise InputError(_("PostgreSQL cannot be read: {cause}", cause=cause)) from None


def _parse_url(url: str) -> dict[str, Any]:
    """Return the URL's settings, or raise InputError if it is malformed.

    A password with a stray symbol would be taken for part of the address, which errors would then repeat.
    """
    try:
        settings = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        settings = None
    address = "".join(str((settings or {}).get(key, "")) for key in ("host", "port", "dbname"))
    if settings is None or "@" in address or not re.fullmatch(r"[\d,]*", str(settings.get("port", ""))):
        raise InputError(
            _("Write the URL as postgresql://user:password@host/database. In a password, write @ as %40 and / as %2F.")
        )
    return settings


class _PostgresDatabase(Database):
    """Reads the tables of LangGraph's PostgresSaver in one schema."""

    def __init__(self, connection: psycopg.Connection[Any], schema: str, tables: dict[str, list[str]]) -> None:
        self._connection, self._schema, self._tables, self.decode = connection, schema, tables, Decoder()
        self._checkpoints: dict[str, Any] = {}
        self._blobs: dict[tuple[str, ...], tuple[str, bytes]] = {}

    def _query(self, query: str, *values: object) -> list[Any]:
        """Run a query, with this schema's name in place of {schema}, and return all its rows."""
        schema = sql.Identifier(self._schema).as_string(self._connection).replace("%", "%%")
        return self._connection.execute(query.replace("{schema}", schema).encode(), values, binary=True).fetchall()

    def threads(self) -> list[str]:
        query = "SELECT thread_id::text FROM {schema}.checkpoints WHERE checkpoint_ns = '' GROUP BY 1"
        return [thread for (thread,) in self._query(f"{query} ORDER BY min(checkpoint_id::text)")]

    def links(self, thread: str) -> list[tuple[str, str, str]]:
        """List a thread's checkpoints, and fetch their contents too, so that `checkpoint` needs no query."""
        columns = "checkpoint_id::text, parent_checkpoint_id::text, checkpoint_ns, checkpoint"
        rows = self._query(f"SELECT {columns} FROM {{schema}}.checkpoints WHERE thread_id = %s", thread)
        self._checkpoints = {row[0]: row[3] for row in rows}
        query = "SELECT checkpoint_ns, channel, version, type, blob FROM {schema}.checkpoint_blobs WHERE thread_id = %s"
        # LangGraph's own channels hold no messages, and a field that cannot be read need not stop the rest.
        query += " AND channel !~ '^(__|branch:)' AND (type <> 'pickle' OR channel = 'messages')"
        self._blobs = {row[:3]: row[3:] for row in self._query(query, thread)}
        return [row[:3] for row in rows]

    def checkpoint(self, thread: str, id: str, namespace: str = "") -> dict[str, Any]:
        """Return a checkpoint of the thread whose links were last asked for."""
        checkpoint = self._checkpoints[id]
        values = dict(checkpoint.get("channel_values") or {})
        for name, version in checkpoint["channel_versions"].items():
            blob = self._blobs.get((namespace, name, str(version)))
            if blob and (value := self.decode(*blob)) is not None:
                values[name] = value
        return dict(checkpoint, channel_values=values)

    def writes(self, thread: str, channel: str) -> list[tuple[str, str, bytes]]:
        by_path = 'task_path COLLATE "C", ' if "task_path" in self._tables["checkpoint_writes"] else ""
        query = "SELECT checkpoint_id::text, type, blob FROM {schema}.checkpoint_writes WHERE thread_id = %s"
        return self._query(
            f'{query} AND channel = %s ORDER BY {by_path}task_id::text COLLATE "C", idx', thread, channel
        )

    def catalogue_entry(self, thread: str) -> Any:
        if not {"prefix", "key", "value"} <= {*self._tables.get("store", ())}:
            return None
        rows = self._query("SELECT value FROM {schema}.store WHERE prefix = 'threads' AND key = %s", thread)
        return rows[0][0] if rows else None
