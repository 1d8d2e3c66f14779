"""Sending a placeholder for old tool results."""

from collections.abc import Sequence
from itertools import accumulate

from langchain_core.messages import AnyMessage

from memory_core.middleware.shortening import Shortening
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, loaded, turns_newest_first


class ClearTools(Shortening):
    """Once over budget, sends a placeholder for old tool results. The thread still stores them."""

    def __init__(
        self, *, max_tokens: int = 2000, keep_results: int = 2, count_tokens: CountTokens = count_tokens
    ) -> None:
        self.count_tokens = loaded(count_tokens)
        self.max_tokens = max_tokens
        self.keep_results = keep_results

    def to_send(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        return self.shorten(messages)

    def shorten(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        sent = list(messages)
        if any(size > self.max_tokens for size in accumulate(map(self.count_tokens, turns_newest_first(sent)))):
            current = sum(message.type == "tool" for message in next(turns_newest_first(sent)))
            results = [index for index, message in enumerate(sent) if message.type == "tool"]
            for index in results[: -max(self.keep_results, current) or None]:
                sent[index] = sent[index].model_copy(update={"content": "[cleared]", "artifact": None})
        return sent
