"""Plain data as a script, or a message that names the place and the cause."""

from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from memory_core.errors import InputError
from memory_core.scripts.readers.reading import quoted
from memory_core.scripts.script import MAX_TURNS, Call, Fact, Script, ScriptData, ScriptTurn, Step

TOO_MANY_TURNS = f"has more than {MAX_TURNS:,} turns, the limit for one conversation"

_PARTS: dict[object, type[ScriptData]] = {"turns": ScriptTurn, "steps": Step, "calls": Call, "facts": Fact}
_CAUSES = {
    "missing": "is missing",
    "too_short": "is empty",
    "too_long": TOO_MANY_TURNS,
    "string_type": "should be text; put it in quotes",
    "string_unicode": "is not valid text",
    "tuple_type": "should be a list",
    "dict_type": "should be keys with values",
    "model_type": "should be keys with values",
    "int_parsing": "should be a turn number",
    "int_type": "should be a turn number",
    "int_from_float": "should be a turn number",
    "literal_error": "should be 1, the only format that this version reads",
}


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
        keys = list(_PARTS.get(path[-2] if path else None, Script).model_fields)
        close = get_close_matches(key.lower(), keys, 1)
        hint = f"The keys are {', '.join(keys)}; text that holds a colon needs quotes."
        cause = f"unknown key {quoted(key)}. " + (f"Did you mean '{close[0]}'?" if close else hint)
    elif problem["input"] is None:
        cause = "is empty"
    else:
        cause = _CAUSES.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    places: list[str] = []
    for part in path:
        places.append(f"{places.pop().removesuffix('s')} {part + 1}" if isinstance(part, int) else part)
    if not places and problem["type"] == "value_error":
        return cause
    return f"{', '.join(places) or 'script'}: {cause}"
