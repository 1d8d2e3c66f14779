"""Errors whose text is written for the person using the app."""

from typing import TYPE_CHECKING

from memory_core.text.language import N_, _, labelled, language

if TYPE_CHECKING:
    from pydantic import ValidationError
    from pydantic_core import ErrorDetails

_VALIDATION_MESSAGES = {
    "missing": N_("Field required"),
    "extra_forbidden": N_("Extra inputs are not permitted"),
    "json_invalid": N_("Invalid JSON: {error}"),
    "greater_than": N_("Input should be greater than {gt}"),
    "greater_than_equal": N_("Input should be greater than or equal to {ge}"),
    "less_than": N_("Input should be less than {lt}"),
    "less_than_equal": N_("Input should be less than or equal to {le}"),
    "string_type": N_("Input should be a valid string"),
    "finite_number": N_("Input should be a finite number"),
    **dict.fromkeys(("int_parsing", "int_from_float", "int_type"), N_("Input should be a valid integer")),
    **dict.fromkeys(("float_parsing", "float_type"), N_("Input should be a valid number")),
    **dict.fromkeys(("bool_parsing", "bool_type"), N_("Input should be a valid boolean")),
}
"""Pydantic's messages, marked for translation, since pydantic writes only English."""


class LabError(Exception):
    """Reports a failure, with a message that says what happened and how to go on."""


class InputError(LabError):
    """Reports a wrong file, flag or setting, with a message that names the place and the cause."""


class Stopped(BaseException):
    """Signals that the user stopped the work. Like KeyboardInterrupt, it passes every handler and retry."""


def first_problem(error: "ValidationError") -> str:
    """Say where validation first failed and why. The value is left out, because it may be a secret."""
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    return labelled(place, cause_of(problem)) if place else cause_of(problem)


def cause_of(problem: "ErrorDetails") -> str:
    """Return the reason for one validation error, in the reader's language."""
    text = problem["msg"].removeprefix("Value error, ")
    if problem["type"] in _VALIDATION_MESSAGES:
        return _(_VALIDATION_MESSAGES[problem["type"]], **problem.get("ctx", {}))
    is_translated = problem["type"] == "value_error"  # Our own validators raise these.
    if language() == "en" or is_translated:
        return text
    if problem["type"] == "literal_error":
        return _("Input should be one of {choices}", choices=problem["ctx"]["expected"].replace(" or ", ", "))
    return _("This value is not valid ({reason})", reason=text)
