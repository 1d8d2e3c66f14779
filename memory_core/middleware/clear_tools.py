"""Sending a placeholder for old tool results."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AnyMessage

from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, turns_newest_first


class ClearTools(AgentMiddleware):
    """Once over budget, sends a placeholder for old tool results. The thread still stores them."""

    def __init__(
        self, *, max_tokens: int = 2000, keep_results: int = 2, count_tokens: CountTokens = count_tokens
    ) -> None:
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
