"""Turning whatever went wrong into a plain message with no secret in it."""

import sqlite3

from memory_core.agent.meter import ToolFailure
from memory_core.clean_text import shorten
from memory_core.errors import LabError
from memory_core.language import N_, _
from memory_core.models.choice import ModelChoice
from memory_core.models.problems import without_keys
from memory_core.storage.storage import DAMAGED
from memory_core.strategies.summary import SummaryError, why_unusable

_LOCKED = N_("The SQLite file threads.sqlite is locked by another program. It was left as it is.")
_SQLITE = {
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


def explain(error: BaseException, model: ModelChoice | None = None) -> str:
    return shorten(without_keys(_explain(error), model.key if model else None), 600)


def _explain(error: BaseException) -> str:
    if isinstance(error, LabError):
        return str(error)
    if isinstance(error, SummaryError):
        return why_unusable(error)
    if isinstance(error, ToolFailure) and error.__cause__:
        return _("The tool {tool} failed. {reason}", tool=error, reason=_explain(error.__cause__))
    if isinstance(error, sqlite3.Error):
        while isinstance(error.__context__, sqlite3.Error):  # The store's failed COMMIT hides the first error.
            error = error.__context__
        code = (getattr(error, "sqlite_errorname", None) or "SQLITE_ERROR").split("_")[1]
        if code in ("CORRUPT", "NOTADB"):
            return f"The SQLite file threads.sqlite {DAMAGED}. It was left as it is."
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
    if isinstance(error, OSError) and error.strerror:
        return _("{file} cannot be used: {reason}.", file=error.filename or _("A file"), reason=error.strerror)
    return _("Something unexpected went wrong ({kind}: {reason}).", kind=type(error).__name__, reason=error)
