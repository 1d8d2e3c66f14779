import re
from typing import Annotated, Any

from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware
from pydantic import BeforeValidator, Field

from memory_core.lab.strategies.clear_tools import ResultsKept
from memory_core.lab.strategies.strategy import InWords, Settings, Strategy, Tokens
from memory_core.text.language import N_, _


def _names(typed: Any) -> Any:
    """A shell strips the quotes from ["a","b"], so any punctuation that no tool's name holds separates names."""
    return re.findall(r"[^\s,，、;|+\[\]\"']+", typed) if isinstance(typed, str) else typed


ToolNames = Annotated[
    list[str], BeforeValidator(_names), InWords(lambda names: _("except {tools}", tools=", ".join(names)))
]


class LangChainClearSettings(Settings):
    trigger: Tokens = Field(
        2000,
        ge=1,
        le=10_000_000,
        title=N_("Starts at, in tokens"),
        description=N_("It acts once the history is this long, by LangChain's own estimate."),
    )
    keep: ResultsKept = Field(
        3,
        ge=0,
        le=5000,
        title=N_("Tool results kept"),
        description=N_("The newest results, which are never cleared."),
    )
    exclude_tools: ToolNames = Field(
        [],
        title=N_("Tools never cleared"),
        description=N_("Their names, with commas between them."),
    )


def langchain_clear(trigger: int, keep: int, exclude_tools: list[str]) -> ContextEditingMiddleware[Any, Any]:
    return ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=trigger, keep=keep, exclude_tools=exclude_tools)])


STRATEGY = Strategy(
    name="langchain-clear",
    label=N_("LangChain clear"),
    gist=N_("LangChain's own tool clearing"),
    middleware=langchain_clear,
    settings=LangChainClearSettings,
    sweep=lambda max_tokens: [],
    budget="trigger",
    colour="#5B6FB5",
    in_chat={"keep": 1},
    rare=True,
)
