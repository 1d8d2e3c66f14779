"""Sending a placeholder for old tool results."""

import re
from collections.abc import Sequence
from itertools import accumulate

from langchain_core.messages import AnyMessage

from memory_core.middleware.placeholders import UsesPlaceholders
from memory_core.middleware.protected import must_stay_whole
from memory_core.middleware.scoped_cache import ScopedCache
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, loaded, turns_newest_first

CLEARED = "[cleared]"


class ClearTools(UsesPlaceholders):
    """Send a placeholder for old tool results once the history is over budget. The thread still stores them.

    The current turn's results, a reviewer's decisions and the results of tool searches are never cleared.

    Args:
        max_tokens: The size of history above which results are cleared.
        keep_results: How many of the newest results are never cleared.
        count_tokens: Counts the tokens in a list of messages.
    """

    placeholder = re.compile(re.escape(CLEARED))
    advice = "That result is no longer in the conversation. Fetch it again, then repeat the call."

    def __init__(
        self, *, max_tokens: int = 2000, keep_results: int = 2, count_tokens: CountTokens = count_tokens
    ) -> None:
        self.count_tokens = loaded(count_tokens)
        self.max_tokens = max_tokens
        self.keep_results = keep_results
        self._placeholders = ScopedCache[AnyMessage]()
        """Each result's placeholder, so that a long run does not make them all again for every request."""

    def to_send(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        return self.shorten(messages)

    def sends_placeholders(self, stored: Sequence[AnyMessage]) -> bool:
        return self.shorten(stored) != stored

    def shorten(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """Return the history with its old results cleared, if it is over budget."""
        sent = list(messages)
        running_totals = accumulate(map(self.count_tokens, turns_newest_first(sent)))
        if not any(total > self.max_tokens for total in running_totals):  # This stops counting once it is over.
            return sent
        results = [index for index, message in enumerate(sent) if message.type == "tool"]
        in_current_turn = sum(message.type == "tool" for message in next(turns_newest_first(sent)))
        old_count = max(len(results) - max(self.keep_results, in_current_turn), 0)
        for index in results[:old_count]:
            sent[index] = self._cleared(sent[index])
        return sent

    def _cleared(self, result: AnyMessage) -> AnyMessage:
        """Return a result's placeholder, or the result itself if it must stay whole."""
        placeholder = self._placeholders.get(result)
        if placeholder is None:
            if must_stay_whole(result):
                return result
            placeholder = result.model_copy(update={"content": CLEARED, "artifact": None})
            self._placeholders.put(result, placeholder)
        return placeholder
