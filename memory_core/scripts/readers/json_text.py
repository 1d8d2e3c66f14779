"""JSON and JSON Lines as plain data."""

import json
import re
from collections import Counter
from typing import Any

from memory_core.errors import InputError
from memory_core.scripts.readers.reading import quoted
from memory_core.scripts.script import TOO_DEEP

_NOT_SPACE = re.compile(r"[^\s\ufeff]")


def load_json(text: str) -> list[Any]:
    """The values that follow each other in the text. A bad line of JSON Lines becomes an InputError."""
    try:
        return _values(text)
    except InputError:
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        if not _is_json_lines([line.rstrip() for _, line in lines]):
            raise
    values: list[Any] = []
    for number, line in lines:
        try:
            values += _values(line, number)
        except InputError as error:
            values.append(error)
    return values


def _is_json_lines(lines: list[str]) -> bool:
    whole = sum(line.startswith(("{", "[")) and line.endswith(("}", "]")) for line in lines)
    commented = any(line.startswith(("//", "/*", "#")) for line in lines)
    return 1 < len(lines) <= 2 * whole and not lines[0].endswith(("[", "{", ",")) and not commented


def _values(text: str, first_line: int = 1) -> list[Any]:
    values, end = [], 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            place = f"line {first_line + error.lineno - 1}, column {error.colno}"
            raise InputError(f"{place}: not valid JSON: {_cause(error)}") from None
        except (ValueError, RecursionError) as error:
            line = first_line + text.count("\n", 0, start.start())
            cause = TOO_DEEP if isinstance(error, RecursionError) else f"cannot be read: {error}"
            raise InputError(f"the JSON that starts on line {line} {cause}") from None
        values.append(value)
    return values


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if not after:
        return "it ends before its brackets are closed"
    if before.endswith(",") and after[0] in "]}":
        return "remove the comma before the closing bracket"
    if after[0] in "/#":
        return "remove the comment"
    if after[0] in "'“”‘’":
        return 'text needs straight double quotes (")'
    return error.msg.lower().removesuffix(" at").removesuffix(" starting")


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(key)} appears twice")
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_without_duplicates)


def decoded(value: Any) -> Any:
    """The data in a field that some logs store as JSON text. Any other text stays text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value
