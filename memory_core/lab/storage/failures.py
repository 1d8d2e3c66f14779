"""A database's error in plain words, with no address or key in them."""

import sqlite3

from memory_core.text.language import N_, _

_LOCKED = N_("The SQLite file threads.sqlite is locked by another program. It was left as it is.")
_DAMAGED = N_(
    "The SQLite file threads.sqlite is damaged: stop the app, then restore a copy or move the file away to "
    "start afresh. It was left as it is."
)
_SQLITE = {
    "CORRUPT": _DAMAGED,
    "NOTADB": _DAMAGED,
    "BUSY": _LOCKED,
    "LOCKED": _LOCKED,
    "FULL": N_("The SQLite file threads.sqlite cannot grow: the disk is full. It was left as it is."),
    "IOERR": N_(
        "The SQLite file threads.sqlite cannot be read or written: the disk may be full. It was left as it is."
    ),
    "READONLY": N_("The SQLite file threads.sqlite is read-only. It was left as it is."),
    "CANTOPEN": N_(
        "The SQLite file threads.sqlite cannot be opened: check the data folder's permissions. It was left as it is."
    ),
}
_COSMOS = {
    401: N_("Cosmos DB rejected COSMOSDB_KEY."),
    403: N_("Cosmos DB refused the request. Check that COSMOSDB_KEY may write, and the account's firewall."),
    413: N_("This turn is larger than the 2 MB that Cosmos DB allows in one document."),
    429: N_("Cosmos DB is over its provisioned throughput. Try again in a moment."),
}


def database_failure(error: BaseException) -> str:
    """Empty for any other kind of error."""
    if isinstance(error, sqlite3.Error):
        while isinstance(error.__context__, sqlite3.Error):  # The store's failed COMMIT hides the first error.
            error = error.__context__
        code = (getattr(error, "sqlite_errorname", None) or "SQLITE_ERROR").split("_")[1]
        other = N_("The SQLite file threads.sqlite failed: {reason}. It was left as it is.")
        return _(_SQLITE.get(code, other), reason=error)
    if type(error).__module__.startswith("psycopg"):
        # The driver's own text can quote the URL, password and all.
        if getattr(error, "sqlstate", None) == "42501":
            return _("The PostgreSQL user may not create or use the memory_lab schema.")
        return _(
            "PostgreSQL cannot be reached, was restarted or refused the request. "
            "If a retry fails too, check the server and MEMORY_LAB_POSTGRES_URL."
        )
    return cosmos_failure(error) if type(error).__module__.startswith("azure.") else ""


def cosmos_failure(error: BaseException) -> str:
    other = N_("Cosmos DB cannot be reached or refused the request. Check COSMOSDB_ENDPOINT and COSMOSDB_KEY.")
    return _(_COSMOS.get(getattr(error, "status_code", 0), other))
