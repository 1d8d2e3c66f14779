"""Writes one Python file that builds the chosen agent, from the strategy's real source."""

import inspect
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from itertools import groupby
from typing import Any

from memory_core.errors import InputError
from memory_core.lab.measure.prices import DEFAULT_MODEL, Pricing, cache_of, list_pricing
from memory_core.lab.models.exported import ExportedClient, exported_client
from memory_core.lab.models.providers import provider_by_name
from memory_core.lab.report.checkpointer_code import CHECKPOINTER_CODE
from memory_core.lab.report.excerpt import Statement, excerpt, imports
from memory_core.lab.stand_in.model import OfflineModel
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.strategies.strategy import Helpers
from memory_core.middleware.growing import GrowingState
from memory_core.middleware.shortening import BINDS_THINKING, Shortening
from memory_core.middleware.tokens import count_tokens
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
_ROUGH_COUNT = "from langchain_core.messages.utils import count_tokens_approximately as count_tokens"
"""In the tokenizer's place where the settings count no tokens, so that the file still works if they are changed."""
_CHAT = '''def chat(agent):
    """Each line of standard input is a turn."""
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
    checkpointer_code, file = CHECKPOINTER_CODE[checkpointer], _SourceFile(provider)
    try:
        pricing = pricing or list_pricing(model)
        priced = choice.for_cache(pricing.cache_seconds).for_window(pricing.agent.window, pricing.agent.token_ratio)
        assignments, entries = file.strategy(priced, summariser or model)
        middleware = _bracketed("[", entries + file.for_the_model(model, pricing, changes_history=bool(entries)), "]")
        if middleware_only:
            head, ending = _MIDDLEWARE_HEAD, "\n".join([*assignments, f"middleware = {middleware}\n"])
        else:
            file.statements += imports(
                f"import sys\nfrom langchain.agents import create_agent\n{checkpointer_code.imports}"
            )
            state = f"state_schema={file.define(GrowingState)}"
            file.packages += checkpointer_code.packages
            arguments = [file.client(model), "tools=list(tools)", f"system_prompt={_literal(system or None)}"]
            agent = _bracketed(
                "create_agent(", [*arguments, f"middleware={middleware}", state, "checkpointer=checkpointer"], ")"
            )
            build = "def build_agent(checkpointer, tools=()):" + _indented("\n".join([*assignments, f"return {agent}"]))
            head, ending = _AGENT_HEAD, f"{build}\n\n\n{_CHAT.format(setup=_indented(checkpointer_code.setup))}"
        source = file.source(taken=["middleware"] if middleware_only else ["build_agent", "chat"])
    except InputError as cause:
        raise InputError(_("The code of {name} cannot be exported: {cause}.", name=choice.name, cause=cause)) from None
    variables = ", ".join(dict.fromkeys(file.variables))
    head = head.format(
        name=choice.name,
        packages=file.pip_line(),
        variables=variables,
        where=checkpointer_code.where,
        model=re.sub(r"[^\w./:@-]", "", model),
    )
    return f"{head}\n\n{source}\n\n\n{ending}" if source else f"{head}\n\n{ending}"


class _SourceFile:
    """Hands out expressions for the file, and collects the definitions, packages and variables that they need."""

    def __init__(self, provider: str) -> None:
        self.provider = provider
        self.statements: list[Statement] = []
        self.packages = ["langchain"]
        self.variables: list[str] = []
        self.without: list[str] = []

    def define(self, definition: Any) -> str:
        """Add a class or function with all that it refers to, and return its name."""
        self.statements += excerpt(definition, self.without)
        return str(definition.__name__)

    def client(self, model: str) -> str:
        """Return the expression that builds the model's client."""
        if _is_claude(model, self.provider):
            expression = _bracketed("ChatAnthropic(", [f"model={_literal(_claude_name(model))}", "timeout=60"], ")")
            variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")
            client = ExportedClient("from langchain_anthropic import ChatAnthropic", (), expression, (), variables)
        else:
            # A name with a slash is a router's, whose address only the user knows.
            maker = "" if "/" in model else provider_by_name(model)
            client = exported_client(self.provider or maker or "", model)
        self.statements += [*imports(client.imports), *(line for helper in client.helpers for line in excerpt(helper))]
        self.packages += client.packages
        self.variables += client.variables
        return client.expression

    def for_the_model(self, model: str, pricing: Pricing, changes_history: bool) -> list[str]:
        """Return the middleware that goes last: what the model needs, and the caching that the price assumed."""
        entries, rule, is_long_cache = [], cache_of(model)[0], pricing.agent.cache.extended
        if _is_claude(model, self.provider):
            guarded = any(statement.name == Shortening.__name__ for statement in self.statements)
            if changes_history and not guarded and BINDS_THINKING.search(model):
                entries.append(f"{self.define(Shortening)}()")
            if pricing.caching:
                self.statements += imports(
                    "from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware"
                )
                entries.append(f"""AnthropicPromptCachingMiddleware({'ttl="1h"' if is_long_cache else ""})""")
        elif pricing.caching and (rule.provider, rule.reads) == ("OpenAI", "breakpoint"):
            from memory_core.lab.models.dialects import OpenAICache  # A second of imports.

            entries.append(f"""{self.define(OpenAICache)}({'ttl="12h"' if is_long_cache else ""})""")
        return entries

    def strategy(self, choice: Choice, summariser: str) -> tuple[list[str], list[str]]:
        """Return the assignments that must come first, and the entries of the list of middleware."""
        assignments, shortened = [], "list"
        removing: list[str] = []
        others: list[str] = []
        counting = [part for part in choice.parts if part.strategy.wants("count_tokens")]
        if counting and all(part.settings.get(part.strategy.counts_unless) for part in counting):
            self.without.append("count_tokens")
            self.statements += imports(_ROUGH_COUNT)
        for part in choice.parts:
            build, helpers, settings = part.recipe
            if build is None:
                continue
            arguments = {}
            if "model" in helpers and part.settings.get(part.strategy.model_if, True):
                arguments["model"] = self.client(summariser)
            if "count_tokens" in helpers:
                arguments["count_tokens"] = self.define(count_tokens)
            if "clock" in helpers:
                self.statements += imports("import time")
                arguments["clock"] = "time.time"
            if "shortened" in helpers and shortened != "list":
                arguments["shortened"] = shortened
            arguments |= {name: _literal(value) for name, value in settings.items()}
            call = _bracketed(f"{self.define(build)}(", [f"{name}={value}" for name, value in arguments.items()], ")")
            built = build if inspect.isclass(build) else part.build(Helpers(OfflineModel()))
            if hasattr(built, "shorten") and part != choice.parts[-1]:
                name = part.name.replace("-", "_") + "_middleware"
                assignments.append(f"{name} = {call}")
                call, shortened = name, f"{name}.shorten"
            entry = f"*{call}" if isinstance(built, list | tuple) else call
            (removing if part.strategy.removes else others).append(entry)
        return assignments, removing + others

    def source(self, taken: list[str]) -> str:
        """Return the imports and definitions collected so far. None may use a name that is `taken`."""
        origins = dict.fromkeys(taken, "")
        for module, name, *_rest in self.statements:
            if name and origins.setdefault(name, _library(module)) != _library(module):
                raise InputError(_("the file needs the name {name} for something else", name=repr(name)))
        statements = dict.fromkeys(self.statements)
        imported = [statement for statement in statements if statement.text.startswith(("import ", "from "))]
        text = _import_block(imported)
        texts = (statement.text for statement in statements if statement not in imported)
        for are_definitions, group in groupby(
            texts, lambda text: bool(re.search(r"^(async def|def|class) ", text, re.M))
        ):
            text += "\n\n\n" + ("\n\n\n" if are_definitions else "\n").join(group)
        return text.strip()

    def pip_line(self) -> str:
        """Return the pinned packages that the file needs."""
        roots = {statement.module.partition(".")[0] for statement in self.statements} - sys.stdlib_module_names
        others = sorted(roots - {"memory_core", "langchain_core", "langgraph"})
        imported = [package for root in others for package in _distributions().get(root, [])[:1]]
        known = {package.partition("[")[0] for package in self.packages}
        packages = [*self.packages, *(package for package in imported if package not in known)]
        return " ".join(map(_pinned, dict.fromkeys(packages)))


def _is_claude(model: str, provider: str) -> bool:
    """Tell whether to use Anthropic's client. Claude is priced with a cache that only that client can ask for."""
    return "claude" in model.lower() and provider != "ollama"


def _claude_name(model: str) -> str:
    """Return Anthropic's own name for a model that OpenRouter, Bedrock or Vertex names."""
    routed = re.fullmatch(r".*?(claude-[\w.@-]+?)(?:-v\d+)?(?::\w+)?", model)
    return re.sub("[.@]", "-", routed[1]) if routed else model


def _bracketed(opening: str, items: list[str], closing: str) -> str:
    """Write a call or a list on one line if it is short, and otherwise with a line for each item."""
    line = ", ".join(items)
    if len(opening + line) <= 70 and "\n" not in line:
        return f"{opening}{line}{closing}"
    return opening + "".join(_indented(f"{item},") for item in items) + f"\n{closing}"


def _indented(lines: str) -> str:
    """Return the lines indented by one level, starting on a new line."""
    return f"\n{lines}".replace("\n", "\n    ")


def _literal(value: Any) -> str:
    """Write a value as Python source. Everything that a user typed goes through repr, so it stays data."""
    if not isinstance(value, str):
        return repr(value)
    # A long text is split into pieces of about 80 characters, at a line's end or a space where there is one.
    pieces = re.findall(r"[^\n]{0,80}(?:\n|\Z)|[^\n]{1,80} |[^\n]{1,80}", value)[:-1] or [""]
    quoted = [repr(piece) if '"' in piece else f'"{repr(piece)[1:-1]}"' for piece in pieces]
    if len(quoted) == 1:
        return quoted[0]
    return "(" + "".join(f"\n    {piece}" for piece in quoted) + "\n)"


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


def _library(module: str) -> str:
    """Return a name that is the same for modules that offer the same things under the same names."""
    root = module if module.startswith("memory_core") else module.partition(".")[0]
    return {"langchain_core": "langchain", "typing": "collections"}.get(root, root)


def _import_block(imported: Iterable[Statement]) -> str:
    """Write imports as isort would: __future__, the standard library, then the rest, with one line for a module."""
    sections: list[dict[str, list[str]]] = [{}, {}, {}]  # In each, the names that follow each start of a line.
    for statement in sorted(imported, key=lambda item: (item.text.startswith("from "), item.module, item.text)):
        is_standard = statement.module.partition(".")[0] in sys.stdlib_module_names
        section = sections[0 if statement.module == "__future__" else 1 if is_standard else 2]
        from_clause, _import, name = statement.text.rpartition(" import ")
        if from_clause:
            section.setdefault(f"{from_clause} import ", []).append(name)
        else:
            section[statement.text] = []
    blocks = ("\n".join(start + ", ".join(names) for start, names in section.items()) for section in sections)
    return "\n\n".join(filter(None, blocks))
