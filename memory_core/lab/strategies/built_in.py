"""The built-in strategies as the lab offers them: their labels, settings forms and sweeps."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware, SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from pydantic import BeforeValidator, Field

from memory_core.lab.strategies.strategy import InWords, Settings, Strategy
from memory_core.middleware import ClearTools, Condense, CondenseByModel, Delete, Retrieve, Summarize, Trim
from memory_core.middleware.condense import default_limit
from memory_core.middleware.summary import PROMPT
from memory_core.text.language import N_, _, ngettext

Tokens = Annotated[int, InWords(lambda n: ngettext("{n} token", "{n} tokens", n))]


class TokenBudget(Settings):
    """The settings of a strategy that keeps the history within a number of tokens."""

    max_tokens: Tokens = Field(
        2000,
        ge=1,
        le=10_000_000,
        title=N_("Budget in tokens"),
        description=N_("Tokens of history, the current turn included, without the system prompt and tools."),
    )


class Budget(TokenBudget):
    """The settings of a strategy whose budget may be in turns instead."""

    max_turns: Annotated[int | None, InWords(lambda n: ngettext("{n} turn", "{n} turns", n))] = Field(
        None,
        ge=1,
        le=5000,
        title=N_("Budget in turns"),
        description=N_("Turns of history, the current one included. When given, it replaces the token budget."),
    )


class WindowSettings(Budget):
    """The settings of Trim and Delete."""

    keep_first: Annotated[bool, InWords(lambda pinned: _("first turn pinned"))] = Field(
        False, title=N_("Pin the first turn"), description=N_("Always keep turn 1. It counts against the budget.")
    )
    cut_to: Annotated[float, InWords(lambda share: _("cut to {share}", share=f"{share:.0%}"))] = Field(
        1.0,
        ge=0,
        le=1,
        title=N_("Cut back to"),
        description=N_(
            "Once over budget, cut back to this share of it and hold the cut still until over "
            "again. Below 1, this keeps the provider's prompt cache warm."
        ),
    )


def _sweep_trim_or_delete(max_tokens: int) -> list[dict[str, Any]]:
    """Return the settings of Trim and Delete that tuning tries at each budget."""
    return [{}, {"cut_to": 0.5}, {"keep_first": True}, {"keep_first": True, "cut_to": 0.5}]


class SummarizeSettings(Budget):
    keep_turns: Annotated[int, InWords(lambda n: ngettext("{n} turn kept", "{n} turns kept", n))] = Field(
        2,
        ge=1,
        le=5000,
        title=N_("Turns kept word for word"),
        description=N_("The newest turns, the current one included. Fewer are kept if they would not fit."),
    )
    summary_tokens: Annotated[int, InWords(lambda n: _("{n}-token summary", n=f"{n:,}"))] = Field(
        400,
        ge=20,
        le=1_000_000,
        title=N_("Summary length in tokens"),
        description=N_("The length that the summariser is asked to stay within."),
    )
    prompt: Annotated[str, InWords(lambda text: _("own prompt"))] = Field(
        PROMPT,
        min_length=1,
        max_length=8000,
        title=N_("Summariser's instructions"),
        description=N_("Sent as the summariser's system prompt, followed by the conversation."),
    )


def _split_tool_names(typed: Any) -> Any:
    """Split typed text into tool names, at spaces and punctuation.

    Brackets count as punctuation too, since a shell strips the quotes from ["a","b"].
    """
    return re.findall(r"[^\s,，、;|+\[\]\"']+", typed) if isinstance(typed, str) else typed


ToolNames = Annotated[
    list[str], BeforeValidator(_split_tool_names), InWords(lambda names: _("except {tools}", tools=", ".join(names)))
]


class CondenseSettings(Settings):
    fold_tokens: Tokens = Field(
        4000,
        ge=1,
        le=10_000_000,
        title=N_("Smallest fold in tokens"),
        description=N_(
            "Old messages are shelved only once they reach this size, or a quarter of it after a break. "
            "The newest, up to a quarter of it, stay word for word."
        ),
    )
    limit_tokens: Annotated[int | None, InWords(lambda n: _("at most {n} tokens", n=f"{n:,}"))] = Field(
        None,
        ge=200,
        le=10_000_000,
        title=N_("Hard limit in tokens"),
        description=N_(
            "A history above this is folded at any cost. If that is not enough, the oldest stubs merge into ranges. "
            "Unless set, it is half of the window, but from 64,000 to 128,000."
        ),
    )
    window_tokens: Annotated[int | None, InWords(lambda n: _("{n}-token window", n=f"{n:,}"))] = Field(
        None,
        ge=1,
        le=100_000_000,
        title=N_("Context window in tokens"),
        description=N_("The limit is lowered so that each request fits this. Unless set, it is the model's."),
    )
    cache_seconds: Annotated[int | None, InWords(lambda n: ngettext("{n}-second cache", "{n}-second cache", n))] = (
        Field(
            None,
            ge=0,
            le=10_000_000,
            title=N_("Cache lifetime in seconds"),
            description=N_(
                "After a pause this long, folding loses no cache. Unless set, it is the cache that is priced."
            ),
        )
    )
    by_model: Annotated[bool, InWords(lambda on: _("described by the summariser"))] = Field(
        False,
        title=N_("The summariser describes what is shelved"),
        description=N_("Otherwise a stub shows how its text begins, which needs no model call."),
    )
    keep_tools: ToolNames = Field(
        [], title=N_("Tools never shelved"), description=N_("Their names, with commas between them.")
    )
    keep_replies: Annotated[bool, InWords(lambda on: _("replies kept whole"))] = Field(
        False, title=N_("Keep all replies whole"), description=N_("Otherwise long old replies are shelved too.")
    )


def _fit_condense_to_window(settings: Mapping[str, Any], window: int) -> dict[str, Any]:
    """Give Condense the window. Of a much larger one give only the limit, so that another price replays nothing."""
    if settings["window_tokens"] is not None:
        return {}
    limit = settings["limit_tokens"] or default_limit(window)
    return {"window_tokens": window} if window < 3 * limit else {"limit_tokens": limit}


ResultsKept = Annotated[int, InWords(lambda n: ngettext("{n} result kept", "{n} results kept", n))]


class ClearToolsSettings(TokenBudget):
    keep_results: ResultsKept = Field(
        2,
        ge=0,
        le=5000,
        title=N_("Tool results kept"),
        description=N_("The newest results, which are never cleared. Nor are the current turn's."),
    )


class RetrieveSettings(TokenBudget):
    recent_share: Annotated[float, InWords(lambda share: _("{share} recent", share=f"{share:.0%}"))] = Field(
        0.15,
        ge=0,
        le=1,
        title=N_("Share for recent turns"),
        description=N_(
            "The most of the budget that goes to the newest turns. The rest is for older turns "
            "that match. The previous turn is sent whenever it fits."
        ),
    )


class LangChainSummarizeSettings(Settings):
    trigger: Tokens = Field(
        2000,
        ge=1,
        le=10_000_000,
        title=N_("Starts at, in tokens"),
        description=N_("It acts once the history is this long, by LangChain's own estimate."),
    )
    keep: Annotated[int, InWords(lambda n: ngettext("{n} message kept", "{n} messages kept", n))] = Field(
        20,
        ge=1,
        le=5000,
        title=N_("Messages kept word for word"),
        description=N_("The newest messages. A history with no more than these is never summarised."),
    )


def langchain_summarize(model: BaseChatModel, trigger: int, keep: int) -> SummarizationMiddleware[Any, Any]:
    return SummarizationMiddleware(model, trigger=("tokens", trigger), keep=("messages", keep))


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


BUILT_IN = (
    Strategy(name="keep-all", label=N_("Keep all"), gist=N_("Reads everything"), middleware=None, colour="#0F84C6"),
    Strategy(
        name="trim",
        label=N_("Trim"),
        gist=N_("Skips old turns"),
        middleware=Trim,
        settings=WindowSettings,
        sweep=_sweep_trim_or_delete,
        counts_unless="max_turns",
        colour="#E69F00",
    ),
    Strategy(
        name="delete",
        label=N_("Delete"),
        gist=N_("Removes old turns"),
        middleware=Delete,
        settings=WindowSettings,
        removes=True,
        sweep=_sweep_trim_or_delete,
        counts_unless="max_turns",
        repeats="trim",
        colour="#D55E00",
    ),
    Strategy(
        name="summarize",
        label=N_("Summarize"),
        gist=N_("Reads a recap"),
        middleware=Summarize,
        settings=SummarizeSettings,
        removes=True,
        sweep=lambda max_tokens: [{"summary_tokens": max(20, max_tokens // share)} for share in (5, 3, 2)],
        colour="#009E73",
        in_chat={"summary_tokens": 80},
    ),
    Strategy(
        name="condense",
        label=N_("Condense"),
        gist=N_("Shelves old text"),
        middleware=Condense,
        settings=CondenseSettings,
        budget="fold_tokens",
        cache_setting="cache_seconds",
        fit_window=_fit_condense_to_window,
        model_if="by_model",
        with_model=CondenseByModel,
        colour="#7B4FC9",
        in_chat={"fold_tokens": 400, "limit_tokens": 200, "cache_seconds": 0},
    ),
    Strategy(
        name="clear-tools",
        label=N_("Clear tools"),
        gist=N_("Skips old tool results"),
        middleware=ClearTools,
        settings=ClearToolsSettings,
        sweep=lambda max_tokens: [{"keep_results": 0}, {"keep_results": 3}],
        colour="#A6761D",
        rare=True,
    ),
    Strategy(
        name="retrieve",
        label=N_("Retrieve"),
        gist=N_("Looks up old turns"),
        middleware=Retrieve,
        settings=RetrieveSettings,
        sweep=lambda max_tokens: [{}, {"recent_share": 0.6}],
        colour="#CC79A7",
    ),
    Strategy(
        name="langchain-summarize",
        label=N_("LangChain summarize"),
        gist=N_("LangChain's own recap"),
        middleware=langchain_summarize,
        settings=LangChainSummarizeSettings,
        removes=True,
        sweep=lambda max_tokens: [],
        budget="trigger",
        colour="#3F7F6B",
        in_chat={"keep": 4},
        rare=True,
    ),
    Strategy(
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
    ),
)
BUILT_IN_NAMES = frozenset(strategy.name for strategy in BUILT_IN)
OUR_NAMES = tuple(strategy.name for strategy in BUILT_IN if not strategy.name.startswith("langchain"))
"""The names of the built-in strategies other than LangChain's own, in order."""
