"""Writes the small parts of Python source: literals, calls, imports and definitions."""

import re
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from memory_core.lab.report.excerpt import Statement

LINE_WIDTH = 76
_TEXT_PIECE = re.compile(r"[^\n]{0,80}(?:\n|\Z)|[^\n]{1,80} |[^\n]{1,80}")
"""Matches up to about 80 characters, ending at a line's end or a space where there is one."""


def literal(value: Any) -> str:
    """Write a value as Python source, on one line. Everything that a user typed goes through repr, so it stays data."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)


def wrapped_literal(value: Any) -> str:
    """Write a value as `literal` does, but split a long text over several lines."""
    pieces = _TEXT_PIECE.findall(value)[:-1] if isinstance(value, str) else []  # The last match is always empty.
    if len(pieces) <= 1:
        return literal(value)
    return "(" + "".join(indented(literal(piece)) for piece in pieces) + "\n)"


def indented(lines: str) -> str:
    """Return the lines indented by one level, starting on a new line."""
    return f"\n{lines}".replace("\n", "\n    ")


def bracketed(opening: str, items: Sequence[str], closing: str) -> str:
    """Write a call or a list on one line if it is short, and otherwise with a line for each item."""
    line = opening + ", ".join(items) + closing
    if len(line) <= LINE_WIDTH and "\n" not in line:
        return line
    return opening + "".join(indented(f"{item},") for item in items) + f"\n{closing}"


def packed(opening: str, items: Sequence[str], closing: str) -> str:
    """Write a call or a list with as many items on each line as fit."""
    text = opening + "".join(items[:1])
    for item in items[1:]:
        last_line = text.rpartition("\n")[2]
        fits = len(f"{last_line}, {item},") <= LINE_WIDTH - len("agent = ")  # The caller may assign the result.
        text += f", {item}" if fits else f",\n    {item}"
    return text + closing


def import_sections(statements: Iterable[Statement]) -> list[str]:
    """Write imports as isort would: __future__, the standard library, then the rest, with one line for a module."""
    sections: list[dict[str, list[str]]] = [{}, {}, {}]  # Each maps the start of a line to the names that follow it.
    for statement in sorted(statements, key=lambda item: (item.text.startswith("from "), item.module, item.text)):
        is_standard = statement.module.partition(".")[0] in sys.stdlib_module_names
        section = sections[0 if statement.module == "__future__" else 1 if is_standard else 2]
        from_clause, _import, name = statement.text.rpartition(" import ")
        if from_clause:
            section.setdefault(f"{from_clause} import ", []).append(name)
        else:
            section[statement.text] = []
    return ["\n".join(start + ", ".join(names) for start, names in section.items()) for section in sections if section]


def spaced_definitions(statements: Iterable[Statement]) -> list[str]:
    """Split top-level statements into blocks: one for each class or function, and one for each run of constants."""

    def has_definition(text: str) -> bool:
        return bool(re.search(r"^(async def|def|class) ", text, re.MULTILINE))

    blocks: list[str] = []
    for are_definitions, group in groupby((statement.text for statement in statements), has_definition):
        texts = list(group)
        blocks += texts if are_definitions else ["\n".join(texts)]
    return blocks
