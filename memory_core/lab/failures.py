"""Turns whatever went wrong into a plain message with no secret in it.

`explain` puts any error into words.
A failed request to a model goes through `diagnose` first, which also says whether to send it again.
"""

import json
import re
import sqlite3
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

from langchain_core.exceptions import ContextOverflowError, IncompleteStreamError, ModelError
from pydantic import SecretStr

from memory_core.errors import LabError
from memory_core.middleware.summary import OVERFLOW, SummaryError
from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import N_, _, os_reason, paragraph

SHORTEST_KEY = 8
"""A shorter key, such as "x" or "ollama", is a placeholder and no secret. Hiding it would garble the message."""
CUT_OFF = N_("The reply was cut off before its end.")
TOO_LARGE = N_("The request is larger than the model's context window. Choose a smaller budget or another strategy.")

# How providers word these failures in a response's body.
_NO_QUOTA = r"insufficient.(quota|balance|credit)|credit balance|billing_hard_limit|PerDay|per day|limit: 0\b"
_BAD_KEY = r"api.key.(not valid|invalid|expired)|(invalid|incorrect|valid).api.key"
_BAD_MODEL = r"model.not.(found|exist)|(invalid|unknown) model|not a valid model|supported (api )?model names"

_LOCKED = N_("The SQLite file threads.sqlite is locked by another program. It was left as it is.")
_DAMAGED = N_(
    "The SQLite file threads.sqlite is damaged: stop the app, then restore a copy or move the file away to "
    "start afresh. It was left as it is."
)
_SQLITE_MESSAGES = {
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
_POSTGRES_MESSAGES = {
    "42501": N_("The PostgreSQL user may not create or use the memory_lab schema."),
    "": N_(
        "PostgreSQL cannot be reached, was restarted or refused the request. "
        "If a retry fails too, check the server and MEMORY_LAB_POSTGRES_URL."
    ),
}
_COSMOS_MESSAGES = {
    401: N_("Cosmos DB rejected COSMOSDB_KEY."),
    403: N_("Cosmos DB refused the request. Check that COSMOSDB_KEY may write, and the account's firewall."),
    413: N_("This turn is larger than the 2 MB that Cosmos DB allows in one document."),
    429: N_("Cosmos DB is over its provisioned throughput. Try again in a moment."),
}


class Problem(LabError, ModelError):
    """A failed request to a model, in plain words, with what the caller can do about it.

    It is a ModelError that is not retryable, so LangChain's middleware leaves it alone.

    Attributes:
        fatal: Whether every other request would fail in the same way.
        temporary: Whether the failure may pass, so that the request is worth one more try.
        retry_after: For a rate limit, the seconds to wait, or 0 if the provider did not say. Otherwise None.
        can_resend: Whether the client has since switched to another provider's rules, which may succeed.
    """

    def __init__(
        self, message: str, fatal: bool = False, temporary: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.fatal = fatal
        self.temporary = temporary
        self.retry_after = retry_after
        self.can_resend = False


class Overflow(Problem, ContextOverflowError):
    """A request that is larger than the model's context window."""


class NotAReply(Exception):
    """A response that claims success, and holds an error or no JSON at all."""

    def __init__(self, body: Any) -> None:
        self.body = body


class ToolFailure(Exception):
    """A tool raised an error. The message is the tool's name, and the cause is what it raised."""


class ModelWithKey(Protocol):
    """What an error message needs from a model: the API key to hide, and what to advise if the key is rejected."""

    @property
    def key(self) -> SecretStr | None: ...
    @property
    def key_advice(self) -> str: ...


def explain(error: BaseException, model: ModelWithKey | None = None) -> str:
    """Put any error into a short message for the user, with API keys hidden.

    Args:
        error: What was raised.
        model: The model that was being called, if any. Its key is hidden whatever it looks like.
    """
    return shorten(_without_keys(_message_for(error), model.key if model else None), 600)


def _message_for(error: BaseException) -> str:
    """Put an error into words, according to its kind."""
    if isinstance(error, LabError):
        return str(error)
    if isinstance(error, SummaryError):
        if error.args == ("empty summary",):
            return _("The summariser returned an empty summary.")
        return _("The summariser refused or was cut short.")
    if isinstance(error, ToolFailure) and error.__cause__:
        return _("The tool {tool} failed. {reason}", tool=error, reason=_message_for(error.__cause__))
    if isinstance(error, sqlite3.Error):
        return _sqlite_failure(error)
    if type(error).__module__.startswith("psycopg"):  # The driver's own text can quote the URL, password and all.
        return _(_POSTGRES_MESSAGES.get(getattr(error, "sqlstate", ""), _POSTGRES_MESSAGES[""]))
    if type(error).__module__.startswith("azure."):
        return cosmos_failure(error)
    if isinstance(error, OSError) and error.strerror:
        return _("{file} cannot be used: {reason}.", file=error.filename or _("A file"), reason=os_reason(error))
    return _("Something unexpected went wrong ({kind}: {reason}).", kind=type(error).__name__, reason=error)


def _sqlite_failure(error: sqlite3.Error) -> str:
    """Say what is wrong with the SQLite file, going by SQLite's error code."""
    while isinstance(error.__context__, sqlite3.Error):  # The store's failed COMMIT hides the first error.
        error = error.__context__
    error_name = getattr(error, "sqlite_errorname", None) or "SQLITE_ERROR"
    code = error_name.split("_")[1]  # SQLITE_IOERR_WRITE gives IOERR.
    other = N_("The SQLite file threads.sqlite failed: {reason}. It was left as it is.")
    return _(_SQLITE_MESSAGES.get(code, other), reason=error)


def cosmos_failure(error: BaseException) -> str:
    """Say why Cosmos DB failed, going by the HTTP status."""
    other = N_("Cosmos DB cannot be reached or refused the request. Check COSMOSDB_ENDPOINT and COSMOSDB_KEY.")
    return _(_COSMOS_MESSAGES.get(getattr(error, "status_code", 0), other))


def _without_keys(text: str, key: SecretStr | None) -> str:
    """Hide this key, and anything else that looks like an API key."""
    if key and len(key) >= SHORTEST_KEY:
        text = text.replace(key.get_secret_value(), "[key]")
    return re.sub(r"\bsk-[\w*.-]{6,}", "[key]", text)


def diagnose(error: Exception, model: ModelWithKey) -> Problem:
    """Work out why a request to a model failed, and whether it is worth sending again.

    Args:
        error: What the model's client raised.
        model: The model that was called.
    """
    causes = _chain_of_causes(error)
    for cause in causes:
        holds_a_response = hasattr(cause, "status_code") or getattr(cause, "body", None) is not None
        if holds_a_response:
            return _diagnose_response(cause, model)
    # Classes go by name, so that this module need not import the model's client or its HTTP library.
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    if kinds & {"ConnectError", "ConnectTimeout", "ProxyError", "UnsupportedProtocol"}:
        if "SSLError" in kinds:
            return Problem(
                _("No secure connection to the model's endpoint could be made. Check the base URL."), fatal=True
            )
        message = _("The model's endpoint cannot be reached. Check the base URL, and that the server is running.")
        return Problem(message, fatal=True, temporary=True)
    if kinds & {"TimeoutException", "APITimeoutError"}:
        return Problem(_("The model took too long to answer."), temporary=True)
    if isinstance(error, IncompleteStreamError) or kinds & {"TransportError", "APIConnectionError"}:
        return Problem(_(CUT_OFF), temporary=True)
    if type(error) is ValueError or isinstance(error, ModelError):  # How LangChain reports a failed response.
        quoted = re.search(r"""message=(['"])(.*?)\1[,)]""", str(error))
        return _diagnose_response(
            NotAReply({"message": quoted[2] if quoted else str(error), "whole": str(error)}), model
        )
    return Problem(_("The endpoint's reply cannot be read. Check that the base URL is an OpenAI-compatible API."))


def _chain_of_causes(error: BaseException | None) -> list[BaseException]:
    """List an error and the errors that led to it, the outermost first."""
    causes: list[BaseException] = []
    while error and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    return causes


def _diagnose_response(error: Any, model: ModelWithKey) -> Problem:
    """Diagnose an error response from its HTTP status and its body."""
    reason = shorten(well_formed(_without_keys(_providers_reason(error.body), model.key)), 300)
    body = json.dumps(error.body, default=str)
    code = error.body.get("code") if isinstance(error.body, dict) else None
    status = getattr(error, "status_code", code if isinstance(code, int) else 200)

    def body_matches(pattern: str) -> bool:
        return re.search(pattern, body, re.IGNORECASE) is not None

    def with_reason(message: str) -> str:
        return _("{problem} It said: “{reason}”", problem=message, reason=reason) if reason else message

    if status == 200 and isinstance(error, NotAReply) and isinstance(error.body, str):
        message = _("The endpoint sent a web page or plain text, not a model's reply. Check the base URL.")
        return Problem(with_reason(message), fatal=True)
    if status == 401 or (status == 400 and body_matches(_BAD_KEY)):
        if model.key:
            message = with_reason(_("The provider rejected the API key."))
        else:
            message = _("The endpoint wants an API key.")
        return Problem(paragraph(message, _(model.key_advice)), fatal=True)
    retry_after = _retry_after(error, body)
    # Gemini uses the same words for its limit per minute, but then says how long to wait.
    exceeded_quota_for_good = body_matches("exceeded your current quota") and not retry_after
    if status == 402 or body_matches(_NO_QUOTA) or exceeded_quota_for_good:
        return Problem(with_reason(_("The account's quota or credit with the provider is used up.")), fatal=True)
    if status == 403:
        return Problem(with_reason(_("The API key is not allowed to use this model.")), fatal=True)
    if status in (404, 405) or body_matches(_BAD_MODEL):
        return Problem(
            with_reason(_("The endpoint does not know this model. Check its name and the base URL.")), fatal=True
        )
    if status == 429 or body_matches("rate_limit_exceeded"):
        never_fits = body_matches("request too large")
        return Problem(
            with_reason(_("The provider's rate limit was reached.")), retry_after=None if never_fits else retry_after
        )
    if status == 413 or body_matches(OVERFLOW.pattern):
        return Overflow(with_reason(_(TOO_LARGE)))
    if status >= 500 or status == 408 or body_matches("server_error|overloaded"):
        return Problem(with_reason(_("The provider had an error of its own.")), temporary=True)
    if body_matches("does not support tools"):
        return Problem(with_reason(_("This model takes no tools, which chat needs. Choose another model.")), fatal=True)
    return Problem(_("The provider refused the request: “{reason}”", reason=reason or f"HTTP {status}"))


def _providers_reason(body: Any) -> str:
    """Find the provider's own explanation in a response's body, which may be JSON, HTML or plain text."""
    match body:
        case [first, *_rest]:
            return _providers_reason(first)
        case dict():
            reasons = (_providers_reason(body.get(name)) for name in ("error", "message", "detail", "msg"))
            return next(filter(None, reasons), "")
        case str():
            title = re.search(r"<title[^>]*>(.*?)</title>", body[:20_000], re.IGNORECASE | re.DOTALL)
            if title:
                body = title[1]
            elif body.lstrip().startswith("<"):
                body = re.sub(r"<[^<>]*>", " ", body)
            return " ".join(body.split())
    return ""


def _retry_after(error: Any, body: str) -> float:
    """Return the seconds that the provider asks us to wait, or 0 if it does not say."""
    headers = error.response.headers if hasattr(error, "response") else {}
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    gemini_delay = re.search(r'"retryDelay": "(\d+(\.\d+)?)s"', body)
    return float(gemini_delay[1]) if gemini_delay else 0.0
