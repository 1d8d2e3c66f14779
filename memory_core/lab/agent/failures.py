"""Turning whatever went wrong into a plain message with no secret in it."""

from memory_core.errors import LabError
from memory_core.lab.agent.meter import ToolFailure
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.models.problems import without_keys
from memory_core.lab.storage.failures import database_failure
from memory_core.lab.strategies.summary import SummaryError, why_unusable
from memory_core.text.cleaning import shorten
from memory_core.text.language import _, os_reason


def explain(error: BaseException, model: ModelChoice | None = None) -> str:
    return shorten(without_keys(_explain(error), model.key if model else None), 600)


def _explain(error: BaseException) -> str:
    if isinstance(error, LabError):
        return str(error)
    if isinstance(error, SummaryError):
        return why_unusable(error)
    if isinstance(error, ToolFailure) and error.__cause__:
        return _("The tool {tool} failed. {reason}", tool=error, reason=_explain(error.__cause__))
    if reason := database_failure(error):
        return reason
    if isinstance(error, OSError) and error.strerror:
        return _("{file} cannot be used: {reason}.", file=error.filename or _("A file"), reason=os_reason(error))
    return _("Something unexpected went wrong ({kind}: {reason}).", kind=type(error).__name__, reason=error)
