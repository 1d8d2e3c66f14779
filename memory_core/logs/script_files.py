"""Parses a script from plain data, with errors that name the place and the cause, and writes scripts as YAML."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, Literal

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from memory_core.errors import InputError, cause_of, first_problem
from memory_core.logs.containers.documents import NUMBER
from memory_core.logs.fields import keys_of
from memory_core.logs.logged_usage import Billed, Count
from memory_core.logs.reading import Contents, Conversation, quoted
from memory_core.logs.refusals import attempt, is_list_of_messages, require_all, too_many_turns
from memory_core.logs.script import Call, Fact, Script, ScriptTurn, Step
from memory_core.logs.script_data import ScriptData, Text
from memory_core.text.language import N_, _, labelled, listed

_MODEL_OF_LIST: dict[object, type[ScriptData]] = {"turns": ScriptTurn, "steps": Step, "calls": Call, "facts": Fact}
_ITEM_NAMES = {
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
    "bool_parsing": N_("should be true or false"),
    "bool_type": N_("should be true or false"),
    "int_parsing": N_("should be a turn number"),
    "int_type": N_("should be a turn number"),
    "int_from_float": N_("should be a turn number"),
    "literal_error": N_("should be 1, the only format that this version reads"),
}


class ReadingWarnings(ScriptData):
    """Holds what must be said beside a conversation's figures. A written script keeps it under `warnings`."""

    lacks: tuple[Literal["system", "opening system", "tools"], ...] = ()
    """With "opening system", the script's prompt is only what the log added later."""
    caveats: tuple[Text, ...] = ()
    """Keys of CAVEATS and DOUBTS."""
    notes: tuple[Text, ...] = ()
    sampled_from: Count = 0

    def attached_to(self, script: Script, number: int = 0) -> Conversation:
        """Return a script as a conversation with these warnings. A prompt that was added since ends its warning."""
        lacks_prompt = "opening system" in self.lacks or ("system" in self.lacks and not script.system)
        return Conversation(
            number,
            script,
            warnings=self.notes,
            is_logged=bool(self.lacks),
            has_prompt=bool(self.lacks) and not lacks_prompt,
            caveats=self.caveats,
            sampled_from=self.sampled_from,
        )


def is_script(record: Any) -> bool:
    """Return whether a record is a script or is meant as one, so that its mistakes are explained as a script's."""
    if not (keys := keys_of(record)) or "messages" in keys:
        return False
    items = [item for value in record.values() if isinstance(value, list) for item in value]
    if any(map(is_list_of_messages, items)):
        return False
    has_turns = any(item_keys and item_keys <= set(ScriptTurn.model_fields) for item_keys in map(keys_of, items))
    if has_turns or keys <= set(Script.model_fields):
        return True
    return bool(get_close_matches("turns", keys, n=1, cutoff=0.75))  # The key may be mistyped.


def read_script(record: Any) -> Conversation:
    """Read a script, with the warnings that were written into it when it was made from a log."""
    fields = dict(record)
    try:
        warnings = ReadingWarnings.model_validate(fields.pop("warnings", None) or {})
    except ValidationError as error:
        raise InputError(labelled("warnings", first_problem(error))) from None
    return warnings.attached_to(parse_script(fields))


def is_turn(item: Any) -> bool:
    """Return whether a record is one turn. Other logs have a "user" too, among many fields that a turn lacks."""
    keys = keys_of(item)
    return "user" in keys and ("assistant" in keys or len(keys - set(ScriptTurn.model_fields)) <= 1)


def read_loose_turns(turns: list[Any]) -> Contents:
    """Read records that are each one turn as a single script."""
    require_all(turns)
    return Contents([_("script")], [attempt(read_script, {"turns": turns})])


def parse_script(data: object) -> Script:
    """Validate plain data as a script. Raise InputError, with the place and the cause, at its first mistake."""
    try:
        return Script.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
        # A mistyped key is the reason why the right one is missing.
        mistyped = (problem for problem in problems if problem["type"] == "extra_forbidden")
        raise InputError(_explain(next(mistyped, problems[0]))) from None


def _explain(problem: ErrorDetails) -> str:
    """Put a validation error in a script writer's words, such as "turn 3, user: is empty"."""
    path = problem["loc"]
    if problem["type"] == "extra_forbidden":
        path, key = path[:-1], str(path[-1])
        part_type = Billed if path == ("billed",) else _MODEL_OF_LIST.get(path[-2] if path else None, Script)
        keys = list(part_type.model_fields)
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
    elif {"billed", "as_ran"} & {*path} and problem["type"].startswith(("int_", "greater")):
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
    """Name an item of the list under this key, such as "turn 3"."""
    return _(_ITEM_NAMES[key], number=number) if key in _ITEM_NAMES else f"{key.removesuffix('s')} {number}"


class _Dumper(yaml.SafeDumper):
    """Writes YAML with indented lists and no aliases. The quicker C dumper would escape emoji."""

    def ignore_aliases(self, data: object) -> bool:
        """Write a repeated value in full each time."""
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indent a list under its key, which PyYAML does not do by default."""
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    """Write text of several lines as a block, and quote text that would otherwise be read back differently."""
    style = "|" if "\n" in text else None
    # Only escapes keep these line breaks, and only quotes keep a number as text.
    if re.search("[\x85\u2028\u2029]", text) or NUMBER.fullmatch(text):
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def script_to_yaml(*scripts: Script, warnings: Sequence[ReadingWarnings] = ()) -> str:
    """Write scripts as YAML documents, each with the warnings at the same place in `warnings`, if it has any."""
    data = [script.model_dump(mode="json", exclude_defaults=True) for script in scripts]
    for fields, script_warnings in zip(data, warnings, strict=False):
        if written := script_warnings.model_dump(mode="json", exclude_defaults=True):
            fields["warnings"] = written
    return yaml.dump_all(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
