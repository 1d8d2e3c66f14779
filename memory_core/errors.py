"""Errors whose text is written for the person using the app."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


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
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause
