"""Extracts a class or function as source that stands alone: imports from this project become the code they import."""

import ast
import inspect
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from memory_core.errors import InputError
from memory_core.text.language import _

_OWN_MODULE = re.compile(r"memory_core\b|memory_lab_plugin_\d")
_NESTED_IMPORT = re.compile(r"^ +(from|import) memory_core\b", re.MULTILINE)


class Statement(NamedTuple):
    """One top-level statement of the extracted source."""

    module: str
    """Where it was written or, for an import, what it imports from."""
    name: str
    """The name that it defines or imports, if any."""
    text: str
    line: int = 0
    """Where it starts, which keeps apart two statements with the same text."""

    @property
    def is_import(self) -> bool:
        return self.text.startswith(("import ", "from "))


class _Parsed(NamedTuple):
    """Holds one top-level statement of a module, with the names that it defines and uses."""

    node: ast.stmt
    defines: set[str]
    uses: set[str]
    text: str
    line: int


def excerpt(definition: Any, without: Collection[str] = ()) -> Iterator[Statement]:
    """Yield the statements that define a class or function and everything that it refers to.

    Args:
        definition: A class or function at the top level of its module.
        without: Names to leave out, because the caller provides them in some other way.
    """
    module, name = definition.__module__, getattr(definition, "__name__", "")
    if getattr(sys.modules.get(module), name, None) is not definition:
        raise InputError(_("its middleware must be a class or function defined at the top level of a file"))
    return imports(f"from {module} import {name}", None, without)


def imports(source: str, wanted: set[str] | None = None, without: Collection[str] = ()) -> Iterator[Statement]:
    """Yield a statement for each name that some import lines bring in, or its source if it is this project's.

    Args:
        source: Import statements and nothing else.
        wanted: The names to keep, or None for all.
        without: Names to leave out.
    """
    return _imported(ast.parse(source).body, wanted, without)


def _imported(nodes: Iterable[ast.stmt], wanted: set[str] | None, without: Collection[str]) -> Iterator[Statement]:
    """Do the work of `imports`, on statements that are already parsed."""
    for node in nodes:
        assert isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names:
            module = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
            from_clause = f"from {module} " if isinstance(node, ast.ImportFrom) else ""
            name = alias.asname or alias.name.partition(".")[0]
            if name == "*":
                raise InputError(_("name what you import, in place of import *"))
            if name in without or (wanted is not None and name not in wanted and module != "__future__"):
                continue
            if not _OWN_MODULE.match(module):
                yield Statement(module, name, f"{from_clause}import {ast.unparse(alias)}")
            elif name != alias.name or not from_clause or inspect.ismodule(getattr(sys.modules[module], name)):
                raise InputError(_("write from memory_core.plugin import NAME, without as"))
            else:
                yield from _statements(module, {name}, without)


def _statements(module: str, wanted: set[str], without: Collection[str]) -> Iterator[Statement]:
    """Yield, in their order, the module's statements that define the wanted names or anything that those use."""
    parsed = _parse(inspect.getsource(sys.modules[module]))
    # Add what the wanted statements use, and what those use in turn, until nothing is new.
    while more := {name for statement in parsed if statement.defines & wanted for name in statement.uses} - wanted:
        wanted |= more
    for statement in parsed:
        if isinstance(statement.node, ast.Import | ast.ImportFrom):
            yield from _imported([statement.node], wanted, without)
        elif statement.defines & wanted:
            if "memory_core" in statement.text and _NESTED_IMPORT.search(ast.unparse(statement.node)):
                raise InputError(_("import from memory_core only at the top level of the file"))
            yield Statement(module, _name_of(statement.node), statement.text, statement.line)


@lru_cache(maxsize=64)
def _parse(source: str) -> list[_Parsed]:
    """Split a module's source into its top-level statements. One export visits the same module many times."""
    nodes, lines = ast.parse(source).body, source.split("\n")
    parsed = []
    for node, following in pairwise([*nodes, ast.Pass()]):
        # Take its decorators, the comments above it, and a constant's docstring below it.
        start = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())]) - 1
        while start and lines[start - 1].startswith("#"):
            start -= 1
        end = (following if _is_docstring(following) else node).end_lineno
        # After a semicolon, the statement's lines would bring another statement along.
        shares_line = any(other.col_offset and other.lineno == node.end_lineno for other in nodes)
        text = ast.unparse(node) if shares_line else "\n".join(lines[start:end])
        parsed.append(_Parsed(node, _names_defined(node), _names_used(node), text, start))
    return parsed


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _name_of(node: ast.stmt) -> str:
    """Return the one name that a definition or a simple assignment binds, or an empty text."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return ""


def _names_defined(node: ast.stmt) -> set[str]:
    """Return the top-level names that a statement sets or alters. A plugin's STRATEGY is never exported."""
    if name := _name_of(node):
        return {name}
    match node:
        case ast.Import() | ast.ImportFrom() | ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            return set()
    # Any other statement may set or alter whatever it mentions.
    names = _names_used(node) | {
        getattr(part, "asname", "") or getattr(part, "name", "") or "" for part in ast.walk(node)
    }
    return set() if "STRATEGY" in names else {name.partition(".")[0] for name in names if name}


def _names_used(node: ast.stmt) -> set[str]:
    """Return every variable name that a statement mentions."""
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
