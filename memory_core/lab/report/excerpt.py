"""A definition as source that stands alone: each import from this project gives way to what it imports."""

import ast
import inspect
import re
import sys
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from memory_core.errors import InputError
from memory_core.text.language import _

_OWN_MODULE = re.compile(r"memory_core\b|memory_lab_plugin_\d")


class Statement(NamedTuple):
    module: str
    """Where it was written or, for an import, what it imports from."""
    name: str
    """Empty unless it defines one."""
    text: str
    line: int = 0


def excerpt(definition: Any, without: Collection[str] = ()) -> Iterator[Statement]:
    """`without` names what the caller provides in some other way."""
    module, name = definition.__module__, getattr(definition, "__name__", "")
    if getattr(sys.modules.get(module), name, None) is not definition:
        raise InputError(_("its middleware must be a class or function defined at the top level of a file"))
    return imports(f"from {module} import {name}", None, without)


def imports(source: str, wanted: set[str] | None = None, without: Collection[str] = ()) -> Iterator[Statement]:
    for node in ast.parse(source).body:
        assert isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names:
            module = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
            start = f"from {module} " if isinstance(node, ast.ImportFrom) else ""
            name = alias.asname or alias.name.partition(".")[0]
            if name == "*":
                raise InputError(_("name what you import, in place of import *"))
            if name in without or (wanted is not None and name not in wanted and module != "__future__"):
                continue
            if not _OWN_MODULE.match(module):
                yield Statement(module, name, f"{start}import {ast.unparse(alias)}")
            elif name != alias.name or not start or inspect.ismodule(getattr(sys.modules[module], name)):
                raise InputError(_("write from memory_core.plugin import NAME, without as"))
            else:
                yield from _statements(module, {name}, without)


def _statements(module: str, wanted: set[str], without: Collection[str]) -> Iterator[Statement]:
    source = inspect.getsource(sys.modules[module])
    body, lines = [(node, _defines(node)) for node in ast.parse(source).body], source.split("\n")
    while more := {used for node, names in body if names & wanted for used in _names(node)} - wanted:
        wanted |= more
    for (node, names), (following, _next) in pairwise([*body, (ast.Pass(), set())]):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from imports(ast.unparse(node), wanted, without)
        elif names & wanted:
            if re.search(r"^ +(from|import) memory_core\b", ast.unparse(node), re.MULTILINE):
                raise InputError(_("import from memory_core only at the top level of the file"))
            start = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())]) - 1
            while start and lines[start - 1].startswith("#"):
                start -= 1
            shares_line = any(other.col_offset and other.lineno == node.end_lineno for other, _own in body)
            end = (following if _is_docstring(following) else node).end_lineno
            text = ast.unparse(node) if shares_line else "\n".join(lines[start:end])
            yield Statement(module, _name_of(node), text, start)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _name_of(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return ""


def _defines(node: ast.stmt) -> set[str]:
    """The top-level names that a statement sets or alters."""
    if name := _name_of(node):
        return {name}
    match node:
        case ast.Import() | ast.ImportFrom() | ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            return set()
    # Any other statement may set or alter whatever it mentions.
    names = _names(node) | {getattr(part, "asname", "") or getattr(part, "name", "") or "" for part in ast.walk(node)}
    return set() if "STRATEGY" in names else {name.partition(".")[0] for name in names if name}


def _names(node: ast.stmt) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
