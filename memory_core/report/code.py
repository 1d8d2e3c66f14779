"""Take the code: one Python file that builds the chosen agent, cut from the strategy's real source."""

import ast
import inspect
import re
import symtable
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions, version
from itertools import zip_longest
from typing import Any

from memory_core.errors import InputError
from memory_core.strategies.choice import Choice
from memory_core.tokens import count_tokens

_OWN_MODULE = re.compile(r"memory_core\b|memory_lab_plugin_\d")


@dataclass(frozen=True)
class _Checkpointer:
    imports: str
    packages: tuple[str, ...]
    where: str
    opening: str


_CHECKPOINTERS = {
    "memory": _Checkpointer(
        "from langgraph.checkpoint.memory import InMemorySaver",
        (),
        "Threads are kept in memory, and end with the process.",
        "    chat(build_agent(InMemorySaver()))",
    ),
    "sqlite": _Checkpointer(
        "from langgraph.checkpoint.sqlite import SqliteSaver",
        ("langgraph-checkpoint-sqlite",),
        "Threads are kept in agent.sqlite, in the working folder.",
        '    with SqliteSaver.from_conn_string("agent.sqlite") as checkpointer:\n'
        "        chat(build_agent(checkpointer))",
    ),
    "postgres": _Checkpointer(
        "import os\nfrom langgraph.checkpoint.postgres import PostgresSaver",
        ("langgraph-checkpoint-postgres", "psycopg[binary]"),
        "Threads are kept in the PostgreSQL database at DATABASE_URL.",
        '    with PostgresSaver.from_conn_string(os.environ["DATABASE_URL"]) as checkpointer:\n'
        "        checkpointer.setup()\n"
        "        chat(build_agent(checkpointer))",
    ),
}
_IMPORTS = "import sys\nfrom langchain.agents import create_agent\nfrom langchain_openai import ChatOpenAI\n"
_HEAD = '''"""A LangChain agent with the {name} memory strategy.

    pip install {packages}
    python agent.py [THREAD]

It reads OPENAI_API_KEY and, for other providers, OPENAI_BASE_URL.
{where}
"""'''
_AGENT = '''def build_agent(checkpointer, tools=()):
    return create_agent(
        {model},
        tools=list(tools),
        system_prompt={system},
        middleware=[{middleware}],
        checkpointer=checkpointer,
    )


def chat(agent):
    """Each line of standard input is a turn."""
    config = {{"configurable": {{"thread_id": sys.argv[1] if len(sys.argv) > 1 else "1"}}}}
    for line in filter(None, map(str.strip, sys.stdin)):
        state = agent.invoke({{"messages": [("user", line)]}}, config, durability="exit")
        print(state["messages"][-1].text, flush=True)


if __name__ == "__main__":
{opening}
'''


def export_code(choice: Choice, checkpointer: str, system: str, model: str = "gpt-6-luna", summariser: str = "") -> str:
    """Raises InputError for a plugin that cannot be made to stand alone."""
    saver, strategy = _CHECKPOINTERS[checkpointer], choice.strategy
    excerpt = _Excerpt(choice.name)
    excerpt.add_imports(_IMPORTS + saver.imports)
    arguments = {}
    if strategy.wants("model"):
        arguments["model"] = _client(summariser or model)
    if strategy.wants("count_tokens"):
        arguments["count_tokens"] = excerpt.add(count_tokens)
    arguments |= {name: _literal(value, 16) for name, value in choice.settings.items()}
    middleware = ""
    if strategy.middleware:
        lines = "".join(f"\n{'':16}{name}={value}," for name, value in arguments.items())
        middleware = f"\n{'':12}{excerpt.add(strategy.middleware)}({lines}\n{'':12})\n{'':8}"
    packages = ["langchain", "langchain-openai", *saver.packages, *_packages(module for module, _ in excerpt.imports)]
    pinned = (f'"{name}=={version(name.partition("[")[0])}"' for name in dict.fromkeys(packages))
    head = _HEAD.format(name=choice.name, packages=" ".join(pinned), where=saver.where)
    agent = _AGENT.format(
        model=_client(model), system=_literal(system or None, 8), middleware=middleware, opening=saver.opening
    )
    return "\n\n\n".join([f"{head}\n\n{_import_block(excerpt.imports)}", *excerpt.definitions(), agent])


def _client(model: str) -> str:
    # Some model names would switch to /responses, which compatible servers lack.
    return f"ChatOpenAI(model={_literal(model, 8)}, use_responses_api=False, timeout=60)"


def _literal(value: Any, indent: int) -> str:
    """Everything a user typed goes through repr, so it stays data."""
    if not isinstance(value, str):
        return repr(value)
    pieces = re.findall(r"[^\n]{0,80}(?:\n|\Z)|[^\n]{1,80} |[^\n]{1,80}", value)[:-1] or [""]
    quoted = [repr(piece) if '"' in piece else f'"{repr(piece)[1:-1]}"' for piece in pieces]
    if len(quoted) == 1:
        return quoted[0]
    return "(" + "".join(f"\n{'':{indent + 4}}{piece}" for piece in quoted) + f"\n{'':{indent}})"


@cache
def _distributions() -> dict[str, list[str]]:
    return dict(packages_distributions())


def _packages(modules: Iterable[str]) -> list[str]:
    roots = {module.partition(".")[0] for module in modules}
    others = roots - sys.stdlib_module_names - {"langchain", "langchain_core", "langchain_openai", "langgraph"}
    return sorted(package for root in others for package in _distributions().get(root, [])[:1])


def _import_block(imports: set[tuple[str, str]]) -> str:
    groups: dict[int, list[str]] = defaultdict(list)
    taken: dict[str, list[str]] = defaultdict(list)
    for module, line in sorted(imports):
        taken[module].append(line)
    for module, lines in taken.items():
        group = groups[0 if module == "__future__" else 1 if module.split(".")[0] in sys.stdlib_module_names else 2]
        group += [line for line in lines if line.startswith("import ")]
        if names := [line.partition(" import ")[2] for line in lines if line.startswith("from ")]:
            group.append(f"from {module} import {', '.join(names)}")
    ordered = (sorted(lines, key=lambda line: line.startswith("from ")) for _, lines in sorted(groups.items()))
    return "\n\n".join("\n".join(lines) for lines in ordered)


class _Excerpt:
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
