"""The newest turns that fit a budget: what trim sends and what delete keeps."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AnyMessage
from pydantic import Field

from memory_core.lab.strategies.strategy import Budget, InWords
from memory_core.middleware.turns import CountTokens, starts_turn, turns_newest_first
from memory_core.text.language import N_, _


class WindowSettings(Budget):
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


def sweep_window(max_tokens: int) -> list[dict[str, Any]]:
    return [{}, {"cut_to": 0.5}, {"keep_first": True}, {"keep_first": True, "cut_to": 0.5}]


class Window(AgentMiddleware):
    def __init__(
        self,
        count_tokens: CountTokens,
        max_tokens: int,
        max_turns: int | None,
        keep_first: bool,
        cut_to: float,
    ) -> None:
        self.size: CountTokens = count_tokens if max_turns is None else lambda turn: 1
        self.budget = max_tokens if max_turns is None else max_turns
        self.keep_first = keep_first
        self.cut_to = cut_to

    def fit(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        pinned: list[AnyMessage] = []
        if self.keep_first:
            starts = (index for index, message in enumerate(messages) if starts_turn(message))
            pinned = messages[: next(islice(starts, 1, None), 0)]
        rest = messages[len(pinned) :]
        spent = self.size(pinned) if pinned else 0
        turns = self._sliding(rest, spent) if self.cut_to == 1 else self._held_still(rest, spent)
        return pinned + [message for turn in turns for message in turn]

    def _sliding(self, messages: list[AnyMessage], spent: int) -> Sequence[list[AnyMessage]]:
        kept: list[list[AnyMessage]] = []
        for turn in turns_newest_first(messages):
            spent += self.size(turn)
            if kept and spent > self.budget:
                break
            kept.append(turn)
        return kept[::-1]

    def _held_still(self, messages: list[AnyMessage], spent: int) -> Sequence[list[AnyMessage]]:
        """Redo the cut of every earlier request, so that it depends on the history alone."""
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
