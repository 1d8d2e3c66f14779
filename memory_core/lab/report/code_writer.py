"""Writes the parts of an agent's code: its model, checkpointer, middleware, `create_agent` call and imports.

`code.py` puts these parts together as an exported file, and `short_code.py` as the few lines that Chat shows.
"""

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from memory_core.errors import InputError
from memory_core.lab.measure.prices import Pricing, cache_of
from memory_core.lab.models.providers import OPTIONS, PRESETS, provider_by_name
from memory_core.lab.report import python_source
from memory_core.lab.report.excerpt import Statement, excerpt, imports
from memory_core.lab.stand_in.model import OfflineModel
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.strategies.strategy import Helpers
from memory_core.middleware.shortening import BINDS_THINKING, Shortening
from memory_core.middleware.tokens import count_tokens
from memory_core.text.language import _

LIBRARY = "memory_core.middleware"
TIMEOUT_SECONDS = 60
_ROUGH_COUNT = "from langchain_core.messages.utils import count_tokens_approximately as count_tokens"
"""Stands in for the tokenizer where the settings count no tokens, so that the file still works if they are changed."""


class CheckpointerCode(NamedTuple):
    """Holds the code that opens one kind of checkpointer."""

    imports: str
    setup: str
    """The statements that assign `checkpointer`."""
    packages: tuple[str, ...]
    where: str
    """A sentence for an exported file's docstring."""


CHECKPOINTERS = {
    "memory": CheckpointerCode(
        "from langgraph.checkpoint.memory import InMemorySaver",
        "checkpointer = InMemorySaver()",
        (),
        "Threads are kept in memory, and end with the process.",
    ),
    "sqlite": CheckpointerCode(
        "import sqlite3\nfrom langgraph.checkpoint.sqlite import SqliteSaver",
        'checkpointer = SqliteSaver(sqlite3.connect("agent.sqlite", check_same_thread=False))',
        ("langgraph-checkpoint-sqlite",),
        "Threads are kept in agent.sqlite, in the working folder.",
    ),
    "postgres": CheckpointerCode(
        "import os\nimport psycopg\nfrom langgraph.checkpoint.postgres import PostgresSaver",
        'checkpointer = PostgresSaver(psycopg.connect(os.environ["DATABASE_URL"], autocommit=True))\n'
        "checkpointer.setup()",
        ("langgraph-checkpoint-postgres", "psycopg[binary]"),
        "Threads are kept in the PostgreSQL database at DATABASE_URL.",
    ),
    "cosmos": CheckpointerCode(
        "import os\nfrom langchain_azure_cosmosdb import CosmosDBSaverSync",
        'checkpointer = CosmosDBSaverSync("agent", "threads", key=os.environ["COSMOSDB_KEY"],\n'
        '    cosmos_client_kwargs={"enable_endpoint_discovery": False})',
        ("langchain-azure-cosmosdb",),
        "Threads are kept in Cosmos DB, with the key in COSMOSDB_KEY.",
    ),
}


class Endpoint(NamedTuple):
    """Holds an address to write into the code, and the environment variable with its key, if it needs one."""

    base_url: str
    key_variable: str


class CodeWriter:
    """Returns the source of each part of an agent, and collects the imports and definitions that the parts need.

    Args:
        provider: Whose rules the models follow. If empty, their names decide.
        short: Whether to write as few lines as possible. Short code imports the strategy from this project, leaves out
            default settings, and is for an agent with no tools. Other code stands alone, with the strategy's source.
        endpoint: Where the models are. If None, the code reads that from the environment.

    Attributes:
        statements: The imports and definitions that are needed so far.
        packages: The packages that are needed so far, besides those that `statements` show.
        variables: The environment variables that the models' clients read.
    """

    def __init__(self, provider: str, short: bool = False, endpoint: Endpoint | None = None) -> None:
        self.statements: list[Statement] = []
        self.packages = ["langchain"]
        self.variables: list[str] = []
        self._provider, self._short, self._endpoint = provider, short, endpoint
        self._names_left_out: list[str] = []
        self._model_variables: dict[str, str] = {}

    def add_imports(self, lines: str) -> None:
        self.statements += imports(lines)

    def define(self, definition: Any) -> str:
        """Make a class or function available to the code, with all that it refers to, and return its name."""
        name = str(getattr(definition, "__name__", ""))
        if self._short:
            self.statements.append(Statement(LIBRARY, name, f"from {LIBRARY} import {name}"))
        else:
            self.statements += excerpt(definition, self._names_left_out)
        return name

    def literal(self, value: Any) -> str:
        return python_source.literal(value) if self._short else python_source.wrapped_literal(value)

    def bracketed(self, opening: str, items: Sequence[str], closing: str) -> str:
        """Write a call or a list, over several lines if it is long."""
        lay_out = python_source.packed if self._short else python_source.bracketed
        return lay_out(opening, items, closing)

    def _keywords(self, values: Mapping[str, Any]) -> list[str]:
        """Write each value as a keyword argument."""
        return [f"{name}={self.literal(value)}" for name, value in values.items()]

    def checkpointer(self, kind: str) -> str:
        """Return the statements that assign `checkpointer`. `kind` is a key of CHECKPOINTERS."""
        self.add_imports(CHECKPOINTERS[kind].imports)
        self.packages += CHECKPOINTERS[kind].packages
        return CHECKPOINTERS[kind].setup

    def agent(self, model: str, system: str, middleware: Sequence[str], *more_arguments: str) -> str:
        """Return the call of `create_agent`, which uses the variable `checkpointer`.

        Args:
            model: The source of the model.
            system: The system prompt, as text.
            middleware: The source of each entry in the list of middleware.
            *more_arguments: The source of any other keyword arguments.
        """
        self.add_imports("from langchain.agents import create_agent")
        arguments = [model, "checkpointer=checkpointer", *more_arguments]
        if middleware or not self._short:
            arguments.append("middleware=" + self.bracketed("[", middleware, "]"))
        return self.bracketed("create_agent(", [*arguments, f"system_prompt={self.literal(system or None)}"], ")")

    def model(self, name: str) -> str:
        """Return the source of a model. Short code names it by a variable, so ask for the agent's own model first."""
        if not self._short:
            return self._client(name)
        if name not in self._model_variables:
            variable = self._model_variables[name] = "summariser" if self._model_variables else "model"
            assignment = f"{variable} = {self._client(name)}"
            self.statements.append(Statement("", variable, assignment))
        return self._model_variables[name]

    def _client(self, name: str) -> str:
        """Return the expression that builds a model's client, which asks the provider in the way that the lab does."""
        if self._uses_anthropic(name):
            self.add_imports("from langchain_anthropic import ChatAnthropic")
            self.variables += ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"]
            arguments = self._keywords({"model": _claude_name(name), "timeout": TIMEOUT_SECONDS})
            return self.bracketed("ChatAnthropic(", arguments, ")")
        from memory_core.lab.models.dialects import ChatGemini, for_endpoint  # A second of imports.

        self.add_imports("from langchain_openai import ChatOpenAI")
        self.packages.append("langchain-openai")
        self.variables += ["OPENAI_API_KEY", "OPENAI_BASE_URL"]
        rules = self._provider if self._provider in OPTIONS else provider_by_name(name) or "compatible"
        arguments = self._keywords({"model": name, **OPTIONS[rules], "timeout": TIMEOUT_SECONDS}) + self._address(name)
        has_tools = not self._short  # ChatGemini and for_endpoint are there for an agent that calls tools.
        client_class = self.define(ChatGemini) if has_tools and rules == "gemini" else "ChatOpenAI"
        client = self.bracketed(f"{client_class}(", arguments, ")")
        return f"{self.define(for_endpoint)}({client})" if has_tools and rules == "openai" else client

    def _uses_anthropic(self, model: str) -> bool:
        """Tell whether to use Anthropic's client. Claude is priced with a cache that only that client can ask for."""
        return "claude" in model.lower() and self._provider != "ollama" and self._endpoint is None

    def _address(self, model: str) -> list[str]:
        """Return ChatOpenAI's arguments for the address and the key. None are needed for OpenAI itself."""
        if self._endpoint:
            base_url, key_variable = self._endpoint
            self.add_imports("import os" if key_variable else "")
            key = f'os.environ["{key_variable}"]' if key_variable else '"none"'
            return [f"base_url={self.literal(base_url)}", f"api_key={key}"]
        # A name with a slash is a router's, whose address only the user knows.
        maker = self._provider or ("" if "/" in model else provider_by_name(model))
        preset = next((preset for name, preset in PRESETS.items() if name.lower() == maker), None)
        if preset is None or maker == "openai":
            return []
        self.add_imports("import os")
        address = f'base_url=os.environ.get("OPENAI_BASE_URL") or "{preset.base_url}"'
        return [address] if preset.public else [address, 'api_key=os.environ.get("OPENAI_API_KEY") or "none"']

    def strategy(self, choice: Choice, summariser: str) -> tuple[list[str], list[str]]:
        """Return the assignments that must come first, and the entries of the list of middleware.

        Args:
            choice: A strategy or a stack. As in the lab, the parts that remove stored messages are listed first.
            summariser: The name of the model for the parts that take one.
        """
        counting = [part for part in choice.parts if part.strategy.wants("count_tokens")]
        counts_turns_only = counting and all(part.settings.get(part.strategy.counts_unless) for part in counting)
        if counts_turns_only and not self._short:
            self._names_left_out.append("count_tokens")
            self.add_imports(_ROUGH_COUNT)
        assignments: list[str] = []
        removing: list[str] = []
        others: list[str] = []
        earlier_shorten = ""
        for part in choice.parts:
            if (build := part.recipe[0]) is None:
                continue
            call = self._middleware_call(part, summariser, earlier_shorten)
            # What a function returns shows only once it has been called.
            built = build if inspect.isclass(build) else part.build(Helpers(OfflineModel()))
            if hasattr(built, "shorten") and part != choice.parts[-1]:  # Later parts count on what this one sends.
                variable = part.name.replace("-", "_") + "_middleware"
                assignments.append(f"{variable} = {call}")
                call, earlier_shorten = variable, f"{variable}.shorten"
            entry = f"*{call}" if isinstance(built, list | tuple) else call
            (removing if part.strategy.removes else others).append(entry)
        return assignments, removing + others

    def _middleware_call(self, part: Choice, summariser: str, earlier_shorten: str) -> str:
        """Return the call that builds one strategy's middleware from its helpers and its settings."""
        build, helpers, settings = part.recipe
        arguments = []
        if "model" in helpers and part.settings.get(part.strategy.model_if, True):
            arguments.append(f"model={self.model(summariser)}")
        if self._short:  # The library's classes have defaults for the other helpers, and for every setting.
            helpers, settings = [], {name: value for name, value in settings.items() if name in part.changed}
        if "count_tokens" in helpers:
            arguments.append(f"count_tokens={self.define(count_tokens)}")
        if "clock" in helpers:
            self.add_imports("import time")
            arguments.append("clock=time.time")
        if "shortened" in helpers and earlier_shorten:
            arguments.append(f"shortened={earlier_shorten}")
        return self.bracketed(f"{self.define(build)}(", arguments + self._keywords(settings), ")")

    def provider_middleware(self, model: str, pricing: Pricing, changes_history: bool) -> list[str]:
        """Return the middleware that goes last: what the model needs, and the caching that the price assumed."""
        entries, rule, is_long_cache = [], cache_of(model)[0], pricing.agent.cache.extended
        if self._uses_anthropic(model):
            is_guarded = any(statement.name == Shortening.__name__ for statement in self.statements)
            if changes_history and not is_guarded and BINDS_THINKING.search(model):
                entries.append(f"{self.define(Shortening)}()")
            if pricing.caching:
                self.add_imports("from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware")
                lifetime = 'ttl="1h"' if is_long_cache else ""
                entries.append(f"AnthropicPromptCachingMiddleware({lifetime})")
        elif pricing.caching and (rule.provider, rule.reads) == ("OpenAI", "breakpoint"):
            from memory_core.lab.models.dialects import OpenAICache  # A second of imports.

            lifetime = 'ttl="12h"' if is_long_cache else ""
            entries.append(f"{self.define(OpenAICache)}({lifetime})")
        return entries

    def preamble(self, own_names: Sequence[str] = ()) -> str:
        """Return the imports and definitions that the parts need. Call this last.

        Raises InputError if two of them have one name, or one has any of the caller's `own_names`.
        """
        origins = dict.fromkeys(own_names, "")
        for statement in self.statements:
            origin = _origin(statement.module)
            if statement.name and origins.setdefault(statement.name, origin) != origin:
                raise InputError(_("the file needs the name {name} for something else", name=repr(statement.name)))
        statements = dict.fromkeys(self.statements)
        sections = python_source.import_sections(statement for statement in statements if statement.is_import)
        definitions = python_source.spaced_definitions(statement for statement in statements if not statement.is_import)
        small_gap, large_gap = ("\n", "\n\n") if self._short else ("\n\n", "\n\n\n")
        return large_gap.join(filter(None, [small_gap.join(sections), *definitions]))


def _claude_name(model: str) -> str:
    """Return Anthropic's own name for a model that OpenRouter, Bedrock or Vertex names."""
    routed = re.fullmatch(r".*?(claude-[\w.@-]+?)(?:-v\d+)?(?::\w+)?", model)
    return re.sub("[.@]", "-", routed[1]) if routed else model


def _origin(module: str) -> str:
    """Return a name that is the same for modules that offer the same things under the same names."""
    root = module if module.startswith("memory_core") else module.partition(".")[0]
    return {"langchain_core": "langchain", "typing": "collections"}.get(root, root)
