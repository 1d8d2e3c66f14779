"""Exports one Python file that builds the chosen agent, from the strategy's real source."""

import re
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version

from memory_core.errors import InputError
from memory_core.lab.measure.prices import DEFAULT_MODEL, Pricing, list_pricing
from memory_core.lab.report.code_writer import CHECKPOINTERS, CodeWriter
from memory_core.lab.report.python_source import indented
from memory_core.lab.strategies.choice import Choice
from memory_core.middleware.growing import GrowingState
from memory_core.text.language import _

_AGENT_HEAD = '''"""A LangChain agent with the {name} memory strategy.

    pip install {packages}
    python agent.py [THREAD]

It reads {variables}.
{where}
For ainvoke, give build_agent a checkpointer that works asynchronously.
"""'''
_MIDDLEWARE_HEAD = '''"""The {name} memory strategy. Pass `middleware`, at the end, to LangChain's create_agent.

    pip install {packages}

It is made for {model}, whose prompt cache it goes by. For another model, export it again with --model.
"""'''
_CHAT = '''def chat(agent):
    """Take each line of standard input as a turn, and print the reply."""
    config = {{"configurable": {{"thread_id": sys.argv[1] if len(sys.argv) > 1 else "1"}}}}
    for line in filter(None, map(str.strip, sys.stdin)):
        state = agent.invoke({{"messages": [("user", line)]}}, config, durability="exit")
        print(state["messages"][-1].text, flush=True)


if __name__ == "__main__":{setup}
    chat(build_agent(checkpointer))
'''


def export_code(
    choice: Choice,
    checkpointer: str = "sqlite",
    system: str = "",
    model: str = DEFAULT_MODEL,
    summariser: str = "",
    provider: str = "",
    middleware_only: bool = False,
    pricing: Pricing | None = None,
) -> str:
    """Return the file's source. Raise InputError for a plugin that cannot stand alone.

    Args:
        choice: The strategy and its settings.
        checkpointer: Where the agent keeps its threads.
        system: The system prompt.
        model: The agent's model.
        summariser: The summariser's model, if it differs.
        provider: Whose rules the models follow. Otherwise their names decide.
        middleware_only: Whether to leave the agent out, and give only a list of middleware.
        pricing: Gives the prompt cache and the window to build for. Otherwise they are the model's own.
    """
    writer = CodeWriter(provider)
    try:
        pricing = pricing or list_pricing(model)
        priced = choice.for_cache(pricing.cache_seconds).for_window(pricing.agent.window, pricing.agent.token_ratio)
        assignments, middleware = writer.strategy(priced, summariser or model)
        middleware += writer.provider_middleware(model, pricing, changes_history=bool(middleware))
        if middleware_only:
            ending = "\n".join([*assignments, f"middleware = {writer.bracketed('[', middleware, ']')}\n"])
        else:
            ending = _agent_and_chat(writer, checkpointer, model, system, assignments, middleware)
        preamble = writer.preamble(own_names=["middleware"] if middleware_only else ["build_agent", "chat"])
    except InputError as cause:
        raise InputError(_("The code of {name} cannot be exported: {cause}.", name=choice.name, cause=cause)) from None
    head = (_MIDDLEWARE_HEAD if middleware_only else _AGENT_HEAD).format(
        name=choice.name,
        packages=_pip_arguments(writer),
        variables=", ".join(dict.fromkeys(writer.variables)),
        where=CHECKPOINTERS[checkpointer].where,
        model=re.sub(r"[^\w./:@-]", "", model),  # No character may end the docstring.
    )
    return f"{head}\n\n{preamble}\n\n\n{ending}" if preamble else f"{head}\n\n{ending}"


def _agent_and_chat(
    writer: CodeWriter, checkpointer: str, model: str, system: str, assignments: list[str], middleware: list[str]
) -> str:
    """Write `build_agent`, and the loop that chats on standard input. The two lists come from `writer.strategy`."""
    writer.add_imports("import sys")
    setup, state = writer.checkpointer(checkpointer), f"state_schema={writer.define(GrowingState)}"
    agent = writer.agent(writer.model(model), system, middleware, "tools=list(tools)", state)
    body = "\n".join([*assignments, f"return {agent}"])
    return f"def build_agent(checkpointer, tools=()):{indented(body)}\n\n\n{_CHAT.format(setup=indented(setup))}"


def _pip_arguments(writer: CodeWriter) -> str:
    """Return the pinned packages that the file needs: those that the writer named, then those of its other imports."""
    modules = {statement.module.partition(".")[0] for statement in writer.statements} - sys.stdlib_module_names
    modules -= {"memory_core", "langchain_core", "langgraph"}  # Ours is copied in, and langchain brings the other two.
    imported = [package for module in sorted(modules) for package in _distributions().get(module, [])[:1]]
    named = {package.partition("[")[0] for package in writer.packages}
    packages = [*writer.packages, *(package for package in imported if package not in named)]
    return " ".join(map(_pinned, dict.fromkeys(packages)))


@cache
def _distributions() -> dict[str, list[str]]:
    """Return the names of the packages that provide each top-level module."""
    maybe_not_installed = {f"langchain_{maker}": [f"langchain-{maker}"] for maker in ("anthropic", "openai")}
    return {**packages_distributions(), **maybe_not_installed}


def _pinned(package: str) -> str:
    """Return a package as pip takes it, pinned to the installed version if there is one."""
    try:
        return f'"{package}=={version(package.partition("[")[0])}"'
    except PackageNotFoundError:  # The exported agent may need more than the lab does.
        return f'"{package}"'
