"""JSON and JSON Lines as plain data."""

import json
import re
from collections import Counter
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.readers.left_out import quoted
from memory_core.logs.script import too_deep
from memory_core.text.language import N_, _

_NOT_SPACE = re.compile(r"[^\s\ufeff]")


def load_json(text: str) -> list[Any]:
    """The values that follow each other in the text. A bad line of JSON Lines becomes an InputError."""
    try:
        return _values(text)
    except InputError:
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        if not _is_json_lines([line.rstrip() for _number, line in lines]):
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
            message = N_("line {line}, column {column}: not valid JSON: {cause}")
            line = first_line + error.lineno - 1
            raise InputError(_(message, line=line, column=error.colno, cause=_cause(error))) from None
        except (ValueError, RecursionError) as error:
            line = first_line + text.count("\n", 0, start.start())
            cause = too_deep() if isinstance(error, RecursionError) else str(error)
            message = N_("the JSON that starts on line {line} cannot be read: {cause}")
            raise InputError(_(message, line=line, cause=cause)) from None
        values.append(value)
    return values


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if not after:
        return _("it ends before its brackets are closed")
    if before.endswith(",") and after[0] in "]}":
        return _("remove the comma before the closing bracket")
    if after[0] in "/#":
        return _("remove the comment")
    if after[0] in "'“”‘’":
        return _('text needs straight double quotes (")')
    return error.msg.lower().removesuffix(" at").removesuffix(" starting")


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _count)] = Counter(key for key, _value in pairs).most_common(1)
        raise ValueError(_("the key {key} appears twice", key=quoted(key)))
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_without_duplicates)
