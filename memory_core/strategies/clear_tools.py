from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import (
    AgentMiddleware,
    ClearToolUsesEdit,
    ContextEditingMiddleware,
    ModelRequest,
    ModelResponse,
)
from pydantic import Field

from memory_core.strategies.strategy import Strategy, TokenBudget
from memory_core.strategies.turns import turns_newest_first


class ClearToolsSettings(TokenBudget):
    keep_results: int = Field(
        2,
        ge=0,
        le=5000,
        title="Tool results kept",
        description="The newest results, which are never cleared. Nor are the current turn's.",
    )


class ClearTools(AgentMiddleware):
    """Once over budget, sends a placeholder for old tool results. The thread still stores them."""

    def __init__(self, count_tokens: Callable[[Any], int], max_tokens: int, keep_results: int) -> None:
        self.count_tokens = count_tokens
        self.max_tokens = max_tokens
        self.keep_results = keep_results

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> Any:
        current = sum(message.type == "tool" for message in next(turns_newest_first(request.messages)))
        edit = ClearToolUsesEdit(trigger=self.max_tokens, keep=max(self.keep_results, current))
        langchain: ContextEditingMiddleware[Any, Any] = ContextEditingMiddleware(
            edits=[edit], token_counter=self.count_tokens
        )
        return langchain.wrap_model_call(request, handler)


STRATEGY = Strategy(
    name="clear-tools",
    label="Clear tools",
    gist="Skips old tool results",
    middleware=ClearTools,
    settings=ClearToolsSettings,
    sweep=lambda max_tokens: [{"keep_results": 0}, {"keep_results": 3}],
)
