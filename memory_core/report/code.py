"""Take the code: one Python file that builds the chosen agent, cut from the strategy's real source."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import packages_distributions, version
from typing import Any

from memory_core.report.excerpt import Excerpt
from memory_core.strategies.choice import Choice
from memory_core.tokens import count_tokens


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
    excerpt = Excerpt(choice.name)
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
