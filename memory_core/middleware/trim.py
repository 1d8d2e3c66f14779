"""Sending only the newest turns that fit a budget."""

from collections.abc import Sequence
from itertools import islice

from langchain_core.messages import AnyMessage

from memory_core.middleware.shortening import Shortening
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, loaded, starts_turn, turns_newest_first


class Window(Shortening):
    """Choose the newest whole turns that fit a budget. The current turn always fits.

    Args:
        max_tokens: The budget for the history, the current turn included.
        max_turns: A budget in turns, which replaces `max_tokens` if it is given.
        keep_first: Whether turn 1 is always kept.
        cut_to: The share of the budget that a history over it is cut back to. Below 1, the history is then left to
            grow, which keeps the provider's prompt cache warm.
        count_tokens: Counts the tokens in a list of messages.
    """

    def __init__(
        self,
        *,
        max_tokens: int = 2000,
        max_turns: int | None = None,
        keep_first: bool = False,
        cut_to: float = 1.0,
        count_tokens: CountTokens = count_tokens,
    ) -> None:
        self.size: CountTokens = loaded(count_tokens) if max_turns is None else lambda turn: 1
        self.budget = max_tokens if max_turns is None else max_turns
        self.keep_first = keep_first
        self.cut_to = cut_to

    def fit(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        """Return the messages of the turns that fit."""
        pinned: list[AnyMessage] = []
        if self.keep_first:
            starts = (index for index, message in enumerate(messages) if starts_turn(message))
            pinned = messages[: next(islice(starts, 1, None), 0)]
        rest = messages[len(pinned) :]
        spent = self.size(pinned) if pinned else 0
        turns = self._sliding(rest, spent) if self.cut_to == 1 else self._with_held_cut(rest, spent)
        return pinned + [message for turn in turns for message in turn]

    def _sliding(self, messages: list[AnyMessage], spent: int) -> Sequence[list[AnyMessage]]:
        """Return as many of the newest turns as fit, with `spent` of the budget used already."""
        kept: list[list[AnyMessage]] = []
        for turn in turns_newest_first(messages):
            spent += self.size(turn)
            if kept and spent > self.budget:
                break
            kept.append(turn)
        return kept[::-1]

    def _with_held_cut(self, messages: list[AnyMessage], spent: int) -> Sequence[list[AnyMessage]]:
        """Return the turns from where the cut now stands, for a `cut_to` below 1.

        The cut moves only when a request is over budget. Every earlier request's cut is worked out again, so that the
        result depends on the history alone and no state is kept.
        """
        turns = list(turns_newest_first(messages))[::-1]
        start = 0
        for index, turn in enumerate(turns):
            requests = [turn[:stop] for stop in range(1, len(turn)) if turn[stop].type == "ai"]
            for size in map(self.size, [*requests, turn] if turn is turns[-1] else requests):
                if spent + size > self.budget:
                    while start < index and spent + size > self.budget * self.cut_to:
                        spent -= self.size(turns[start])
                        start += 1
            spent += self.size(turn)
        return turns[start:]


class Trim(Window):
    """Send only the newest turns. The thread still stores all of them. The arguments are those of `Window`."""

    def to_send(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        return self.fit(messages)
