"""Errors whose text is written for the person using the app."""

from typing import TYPE_CHECKING

from memory_core.text.language import N_, _, labelled, language, retold

if TYPE_CHECKING:
    from pydantic import ValidationError
    from pydantic_core import ErrorDetails

VALIDATION = (
    N_("Field required"),
    N_("Extra inputs are not permitted"),
    N_("Invalid JSON: {reason}"),
    N_("Input should be greater than or equal to {ge}"),
    N_("Input should be greater than {gt}"),
    N_("Input should be less than or equal to {le}"),
    N_("Input should be less than {lt}"),
    N_("Input should be a valid integer, unable to parse string as an integer"),
    N_("Input should be a valid number, unable to parse string as a number"),
    N_("Input should be a valid boolean, unable to interpret input"),
    N_("Input should be a valid string"),
    N_("Input should be a finite number"),
)
"""Pydantic speaks only English."""


class LabError(Exception):
    """Something failed, and the message says what and how to go on."""


class InputError(LabError):
    """A file, flag or setting is wrong, and the message names the place and the cause."""


class Stopped(BaseException):
    """The user stopped the work. Like KeyboardInterrupt, it passes every handler and retry on its way out."""


def first_problem(error: "ValidationError") -> str:
    """Where validation failed and why, without the value, which may be a secret."""
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    return labelled(place, cause_of(problem)) if place else cause_of(problem)


def cause_of(problem: "ErrorDetails") -> str:
    text = problem["msg"].removeprefix("Value error, ")
    if language() == "en" or problem["type"] == "value_error":  # Our own, and so translated already.
        return text
    if problem["type"] == "literal_error":
        return _("Input should be one of {choices}", choices=problem["ctx"]["expected"].replace(" or ", ", "))
    cause = retold(text, VALIDATION)
    return _("This value is not valid ({reason})", reason=text) if cause == text else cause
