"""Cutting a definition out of its source, with everything that it refers to."""

import ast
import inspect
import re
import symtable
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from graphlib import TopologicalSorter
from itertools import zip_longest
from typing import Any

from memory_core.errors import InputError

_OWN_MODULE = re.compile(r"memory_core\b|memory_lab_plugin_\d")


class Excerpt:
    """The top-level statements that some definitions need, followed through this package and plugin files."""

    def __init__(self, strategy: str) -> None:
        self._strategy = strategy
        self.imports: set[tuple[str, str]] = set()
        """Each module with a statement that imports one name from it."""
        self._taken: dict[str, dict[ast.stmt, str]] = defaultdict(dict)
        self._needs: dict[str, dict[str, None]] = defaultdict(dict)
        self._origins = {"build_agent": "", "chat": ""}
        self._followed: set[tuple[str, str]] = set()

    def add(self, definition: Any) -> str:
        """Gives the name that it has in the excerpt."""
        module, name = definition.__module__, getattr(definition, "__name__", "")
        if getattr(sys.modules.get(module), name, None) is not definition:
            raise self._refusal("its middleware must be a class defined at the top level of a file")
        if _OWN_MODULE.match(module):
            self._follow(module, name)
        else:
            self.add_imports(f"from {module} import {name}")
        return name

    def add_imports(self, source: str) -> None:
        for statement in ast.parse(source).body:
            for name, module, line in _imported(statement):
                self._claim(name, _library(module))
                self.imports.add((module, line))

    def definitions(self) -> Iterator[str]:
        """Each module's statements in their own order, after those of the modules that it needs."""
        text = ""
        for module in TopologicalSorter({name: self._needs[name] for name in self._taken}).static_order():
            for statement, source in sorted(self._taken[module].items(), key=lambda item: item[0].lineno):
                if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                    yield from filter(None, (text, source))
                    text = ""
                else:
                    text = f"{text}\n{source}" if text else source
        yield from filter(None, [text])

    def _follow(self, module: str, name: str) -> None:
        if (module, name) in self._followed:
            return
        self._followed.add((module, name))
        for statement, source in _statements(inspect.getsource(sys.modules[module])):
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self._follow_import(module, name, statement)
            elif name in _changes(statement):
                if any(_OWN_MODULE.match(found) for node in ast.walk(statement) for _, found, _ in _imported(node)):
                    raise self._refusal("import from memory_core only at the top level of the file")
                self._claim(name, module)
                self._taken[module][statement] = source
                for used in _globals(symtable.symtable(ast.unparse(statement), module, "exec")):
                    self._follow(module, used)

    def _follow_import(self, module: str, name: str, statement: ast.Import | ast.ImportFrom) -> None:
        for alias, (bound, source, line) in zip(statement.names, _imported(statement), strict=True):
            if bound == "*":
                raise self._refusal("name what you import, in place of import *")
            if bound != name and source != "__future__":
                continue
            if not _OWN_MODULE.match(source):
                self.add_imports(line)
            elif alias.asname or inspect.ismodule(getattr(sys.modules[module], name)):
                raise self._refusal("write from memory_core.plugin import NAME, without as")
            else:
                self._needs[module][source] = None
                self._follow(source, name)

    def _claim(self, name: str, origin: str) -> None:
        if self._origins.setdefault(name, origin) != origin:
            raise self._refusal(f"the file needs the name {name!r} for something else, so rename yours")

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"The code of {self._strategy} cannot be exported: {cause}.")


@cache
def _statements(source: str) -> list[tuple[ast.stmt, str]]:
    """Each top-level statement with its text, and the comment above it."""
    lines, body = source.split("\n"), ast.parse(source).body
    found, previous_end = [], 0
    for statement, following in zip_longest(body, body[1:]):
        start = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())]) - 1
        while start > previous_end and lines[start - 1].startswith("#"):
            start -= 1
        shares_line = statement.col_offset or (following and following.col_offset)
        previous_end = statement.end_lineno or 0
        found.append((statement, ast.unparse(statement) if shares_line else "\n".join(lines[start:previous_end])))
    return found


def _imported(node: ast.AST) -> list[tuple[str, str, str]]:
    """For each name that an import binds: the name, the module, and an import of that name alone."""
    if isinstance(node, ast.Import):
        return [(a.asname or a.name.partition(".")[0], a.name, f"import {ast.unparse(a)}") for a in node.names]
    if isinstance(node, ast.ImportFrom):
        module = node.module or ""
        return [(a.asname or a.name, module, f"from {module} import {ast.unparse(a)}") for a in node.names]
    return []


def _library(module: str) -> str:
    """Equal for modules that offer the same things under the same names."""
    root = module.partition(".")[0]
    return {"langchain_core": "langchain", "typing": "collections"}.get(root, root)


@cache
def _changes(statement: ast.AST) -> set[str]:
    """The top-level names that a statement binds, or alters as in `NAME[key] = value` and `NAME.add(value)`."""
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Name(id=name, ctx=ast.Store()):
            return {name}
        case (
            ast.Attribute(value=owner, ctx=ast.Store())
            | ast.Subscript(value=owner, ctx=ast.Store())
            | ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)))
        ):
            return set(re.findall(r"^\w+", ast.unparse(owner)))
        case ast.comprehension() | ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            return set()
    return {name for name, _, _ in _imported(statement)}.union(*map(_changes, ast.iter_child_nodes(statement)))


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    # A class body may read a global and bind the same name.
    in_function = isinstance(table, symtable.Function)
    read = (symbol for symbol in table.get_symbols() if symbol.is_referenced())
    yield from (symbol.get_name() for symbol in read if symbol.is_global() or not in_function)
    for child in table.get_children():
        yield from _globals(child)
