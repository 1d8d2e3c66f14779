"""Turning whatever went wrong into a plain message with no secret in it."""

import re
import sqlite3

from langchain_core import exceptions as langchain

from memory_core.agent.meter import ToolFailure
from memory_core.clean_text import shorten
from memory_core.errors import LabError
from memory_core.models.choice import ModelChoice
from memory_core.storage.storage import DAMAGED
from memory_core.strategies.summarize import is_overflow

SHORTEST_KEY = 8
_CUT_OFF = "The reply was cut off before its end."
_TIMEOUT = "The model took too long to answer."
_MODEL: dict[type[Exception], str] = {
    langchain.ModelPermissionDeniedError: "The API key is not allowed to use this model.",
    langchain.ModelNotFoundError: "The endpoint does not know this model. Check its name and the base URL.",
    langchain.ModelRateLimitError: "The provider's rate limit or quota was reached (429). Wait a moment.",
    langchain.ModelTimeoutError: _TIMEOUT,
    langchain.IncompleteStreamError: _CUT_OFF,
    langchain.ModelConnectionError: "The model's endpoint cannot be reached, or it dropped the connection.",
    langchain.ModelAPIError: "The provider had an error of its own.",
}
_SQLITE = {
    "BUSY": "is locked by another program",
    "LOCKED": "is locked by another program",
    "FULL": "cannot grow: the disk is full",
    "IOERR": "cannot be read or written: the disk may be full",
    "READONLY": "is read-only",
    "CANTOPEN": "cannot be opened: check the data folder's permissions",
    "CORRUPT": DAMAGED,
    "NOTADB": DAMAGED,
}


def explain(error: BaseException, model: ModelChoice | None = None) -> str:
    text = _explain(error, model)
    # A placeholder such as "x" or "ollama" is no secret, and hiding it would garble the message.
    if model and model.key and len(model.key) >= SHORTEST_KEY:
        text = text.replace(model.key.get_secret_value(), "[key]")
    return shorten(re.sub(r"\bsk-[\w*.-]{6,}", "[key]", text), 600)


def _explain(error: BaseException, model: ModelChoice | None) -> str:
    library = type(error).__module__.partition(".")[0]
    if isinstance(error, LabError):
        return str(error)
    if isinstance(error, ToolFailure) and error.__cause__:
        return f"The tool {error} failed. {_explain(error.__cause__, model)}"
    if isinstance(error, sqlite3.Error):
        while isinstance(error.__context__, sqlite3.Error):  # The store's failed COMMIT hides the first error.
            error = error.__context__
        code = (getattr(error, "sqlite_errorname", None) or "SQLITE_ERROR").split("_")[1]
        return f"The SQLite file threads.sqlite {_SQLITE.get(code, f'failed: {error}')}. It was left as it is."
    if library.startswith("psycopg"):
        # The driver's own text can quote the URL, password and all.
        if getattr(error, "sqlstate", None) == "42501":
            return "The PostgreSQL user may not create or use the memory_lab schema."
        return (
            "PostgreSQL cannot be reached, was restarted or refused the request. "
            "If a retry fails too, check the server and MEMORY_LAB_POSTGRES_URL."
        )
    if isinstance(error, langchain.ModelAuthenticationError):
        if model and model.key is None:
            return "The endpoint wants an API key. OPENAI_API_KEY is sent only to OPENAI_BASE_URL."
        return "The provider rejected the API key."
    if isinstance(error, Exception) and is_overflow(error):
        return "The request is larger than the model's context window. Choose a smaller budget or another strategy."
    for kind, message in _MODEL.items():
        if isinstance(error, kind):
            return message
    if library.startswith("httpx"):
        return _TIMEOUT if "Timeout" in type(error).__name__ else _CUT_OFF
    if isinstance(body := getattr(error, "body", None), dict) and "message" in body:
        return f"The provider refused the request: {body['message']}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'} cannot be used: {error.strerror}."
    return f"Something unexpected went wrong ({type(error).__name__}: {error})."


def check_connection(model: ModelChoice) -> None:
    """Sends one tiny request to each chosen model."""
    for name in dict.fromkeys([model.name, model.summariser]):
        try:
            model.build(name).invoke("Reply with OK.")
        except Exception as error:
            raise LabError(f"{name}: {explain(error, model)}") from None
