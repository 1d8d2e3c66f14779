"""Plain data as a script, or a message that names the place and the cause."""

from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from memory_core.errors import InputError, cause_of
from memory_core.logs.readers.left_out import quoted
from memory_core.logs.script import MAX_TURNS, Billed, Call, Fact, Script, ScriptData, ScriptTurn, Step
from memory_core.text.language import N_, _, labelled, listed

_PARTS: dict[object, type[ScriptData]] = {"turns": ScriptTurn, "steps": Step, "calls": Call, "facts": Fact}
_NUMBERED = {
    "turns": N_("turn {number}"),
    "steps": N_("step {number}"),
    "calls": N_("call {number}"),
    "facts": N_("fact {number}"),
    "tools": N_("tool {number}"),
}
_CAUSES = {
    "missing": N_("is missing"),
    "too_short": N_("is empty"),
    "string_type": N_("should be text; put it in quotes"),
    "string_unicode": N_("is not valid text"),
    "tuple_type": N_("should be a list"),
    "dict_type": N_("should be keys with values"),
    "model_type": N_("should be keys with values"),
    "int_parsing": N_("should be a turn number"),
    "int_type": N_("should be a turn number"),
    "int_from_float": N_("should be a turn number"),
    "literal_error": N_("should be 1, the only format that this version reads"),
}


def too_many_turns() -> str:
    return _("there are more than {limit} turns, the limit for one conversation", limit=f"{MAX_TURNS:,}")


def parse_script(data: object) -> Script:
    try:
        return Script.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
        # A mistyped key is the reason why the right one is missing.
        mistyped = (problem for problem in problems if problem["type"] == "extra_forbidden")
        raise InputError(_explain(next(mistyped, problems[0]))) from None


def _explain(problem: ErrorDetails) -> str:
    path = problem["loc"]
    if problem["type"] == "extra_forbidden":
        path, key = path[:-1], str(path[-1])
        keys = list((Billed if path == ("billed",) else _PARTS.get(path[-2] if path else None, Script)).model_fields)
        close = get_close_matches(key.lower(), keys, 1)
        hint = _("The keys are {keys}; text that holds a colon needs quotes.", keys=", ".join(keys))
        hint = _("Did you mean '{key}'?", key=close[0]) if close else hint
        cause = _("unknown key {key}. {hint}", key=quoted(key), hint=hint)
    elif problem["input"] is None:
        cause = _("is empty")
    elif problem["type"] == "too_long" and path == ("turns",):
        cause = too_many_turns()
    elif "used_at" in path:
        cause, path = _("should be a turn's number and a request's, such as [3, 2]"), path[:3]
    elif "billed" in path and problem["type"].startswith(("int_", "greater")):
        cause = _("should be a number of tokens")
    elif problem["type"] == "literal_error" and path[-1] == "origin":
        cause = _("should be 'given' or 'found'")
    elif problem["type"] in _CAUSES:
        cause = _(_CAUSES[problem["type"]])
    else:
        cause = cause_of(problem)
    places: list[str] = []
    for part in path:
        places.append(_numbered(places.pop(), part + 1) if isinstance(part, int) else part)
    if not places and problem["type"] == "value_error":
        return cause
    return labelled(listed(places) or _("script"), cause)


def _numbered(key: str, number: int) -> str:
    return _(_NUMBERED[key], number=number) if key in _NUMBERED else f"{key.removesuffix('s')} {number}"
