from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate
from typing import Annotated

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AnyMessage
from pydantic import Field

from memory_core.lab.strategies.strategy import InWords, Strategy, TokenBudget
from memory_core.middleware.turns import CountTokens, turns_newest_first
from memory_core.text.language import N_, ngettext

ResultsKept = Annotated[int, InWords(lambda n: ngettext("{n} result kept", "{n} results kept", n))]


class ClearToolsSettings(TokenBudget):
    keep_results: ResultsKept = Field(
        2,
        ge=0,
        le=5000,
        title=N_("Tool results kept"),
        description=N_("The newest results, which are never cleared. Nor are the current turn's."),
    )


class ClearTools(AgentMiddleware):
    """Once over budget, sends a placeholder for old tool results. The thread still stores them."""

    def __init__(self, count_tokens: CountTokens, max_tokens: int, keep_results: int) -> None:
        self.count_tokens = count_tokens
        self.max_tokens = max_tokens
        self.keep_results = keep_results

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> ModelResponse:
        return handler(request.override(messages=self.shorten(request.messages)))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        return await handler(request.override(messages=self.shorten(request.messages)))

    def shorten(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        sent = list(messages)
        if any(size > self.max_tokens for size in accumulate(map(self.count_tokens, turns_newest_first(sent)))):
            current = sum(message.type == "tool" for message in next(turns_newest_first(sent)))
            results = [index for index, message in enumerate(sent) if message.type == "tool"]
            for index in results[: -max(self.keep_results, current) or None]:
                sent[index] = sent[index].model_copy(update={"content": "[cleared]", "artifact": None})
        return sent


STRATEGY = Strategy(
    name="clear-tools",
    label=N_("Clear tools"),
    gist=N_("Skips old tool results"),
    middleware=ClearTools,
    settings=ClearToolsSettings,
    sweep=lambda max_tokens: [{"keep_results": 0}, {"keep_results": 3}],
    colour="#A6761D",
    rare=True,
)
