"""Keeps what a comparison predicted, turn by turn, and checks a later log's bill against that."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from memory_core.lab.compare.as_ran import logged_requests
from memory_core.lab.compare.savings import NOISE
from memory_core.lab.measure.costing import Row, turn_rows
from memory_core.lab.measure.prices import Dollars, Pricing
from memory_core.lab.measure.real_sizes import SMALL_SHRINK
from memory_core.logs.script import Script
from memory_core.records.record import Data

CLOSE = 0.05
"""A bill within this share of the prediction is as predicted."""
ENOUGH_OF_THE_SAVING = 0.8
"""A prediction came true if this share of its saving was made."""
LIKE_LENGTH = 1.25
"""Earlier chats are of like length if they are at most this many times as long as the nearest."""
Outcome = Literal["not advised", "same log", "no chats", "too short", "not made", "came true", "fell short"]


class PredictedTurn(Data):
    """Holds one turn's cost and tokens under the advised strategy, beside its cost before."""

    before_usd: Dollars
    """What the turn was billed or, with no usage in the log, what it cost under the baseline."""
    cost_usd: Dollars
    cost_high_usd: Dollars | None = None
    """The cost if the model looks up three times as much as the replay needed."""
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cut_before: bool = False
    cut: bool = False
    """Whether the earlier agent, and the advised one, shortened the history in this turn."""


class Prediction(Data):
    """Holds what the advised strategy was predicted to cost, for each turn of each conversation."""

    strategy: str
    advised: bool = True
    """Whether the verdict advised any change."""
    model: str = ""
    """The model that the log named."""
    pricing: Pricing
    conversations: tuple[Annotated[tuple[PredictedTurn, ...], Field(min_length=1)], ...] = Field(min_length=1)


def predicted_turns(before: Sequence[Row], after: Sequence[Row], high: Sequence[Row]) -> tuple[PredictedTurn, ...]:
    """Set each turn of the advised strategy, at both ends of its cost, beside the same turn as it was."""
    return tuple(
        PredictedTurn(
            before_usd=old.cost_usd or 0,
            cost_high_usd=most.cost_usd,
            cut_before=bool(old.action),
            cut=bool(new.action),
            **vars(new),
        )
        for old, new, most in zip(before, after, high, strict=False)
    )


class Spent(NamedTuple):
    """Holds tokens and dollars, summed over some turns."""

    input: float
    output: float
    read: float
    usd: float

    @classmethod
    def over(cls, weighted: Sequence[tuple[Row | PredictedTurn, float]]) -> "Spent":
        """Add up some turns, each times its weight."""
        names = ("input_tokens", "output_tokens", "cached_tokens", "cost_usd")
        return cls(*(sum(weight * (getattr(turn, name) or 0) for turn, weight in weighted) for name in names))

    @property
    def read_share(self) -> float:
        """Return the share of the input that was read from the cache."""
        return self.read / self.input if self.input else 0


@dataclass(frozen=True)
class Checked:
    """Holds sums over a later log's conversations, each set against earlier ones of like length."""

    outcome: Outcome
    conversations: int
    too_long: int
    """How many are longer than any earlier conversation, and so are left out."""
    before_usd: float
    predicted: Spent
    billed: Spent

    @property
    def came_true(self) -> bool | None:
        """Return whether the prediction came true, or None when there was nothing to confirm."""
        return {"came true": True, "fell short": False}.get(self.outcome)


def checked(prediction: Prediction, scripts: Iterable[Script]) -> Checked:
    """Check a prediction against a later log, at the earlier prices.

    Each later chat is matched with the first turns of the earlier chats that are nearest in length, and no shorter.
    """
    tables = [table for script in scripts if (table := logged_requests(script))]
    chats = [turn_rows(table, prediction.pricing) for table in tables]
    new_chats = [rows for rows in chats if not any(_is_same_chat(rows, turns) for turns in prediction.conversations)]
    matched: list[list[Row]] = []
    expected: list[tuple[PredictedTurn, float]] = []
    for rows in new_chats:
        if longer := [turns for turns in prediction.conversations if len(turns) >= len(rows)]:
            similar = [turns[: len(rows)] for turns in longer if len(turns) <= LIKE_LENGTH * min(map(len, longer))]
            expected += [(turn, 1 / len(similar)) for turns in similar for turn in turns]
            matched.append(rows)
    before = sum(weight * turn.before_usd for turn, weight in expected)
    highest = sum(weight * (turn.cost_high_usd or turn.cost_usd) for turn, weight in expected)
    predicted, billed = Spent.over(expected), Spent.over([(row, 1) for rows in matched for row in rows])

    foreseen = [turn for turn, _weight in expected]
    is_same_strategy = all(turn.cut == turn.cut_before for turn in foreseen)
    only_needs_caching = is_same_strategy and predicted.read > 0 and all(table.uncached for table in tables)
    outcome: Outcome
    if not prediction.advised:
        outcome = "not advised"
    elif not matched:
        outcome = "same log" if chats and not new_chats else "no chats"
    elif abs(before - predicted.usd) < NOISE * before and is_same_strategy:
        outcome = "too short"
    elif only_needs_caching or not _strategy_changed(foreseen, matched):
        outcome = "not made"
    else:
        outcome = "came true" if _came_true(before, highest, billed.usd) else "fell short"
    return Checked(outcome, len(matched), len(new_chats) - len(matched), before, predicted, billed)


def _is_same_chat(rows: Sequence[Row], earlier: Sequence[PredictedTurn]) -> bool:
    """Return whether a chat was in the earlier log too, which its turns then cost to the last digit."""
    costs = zip((row.cost_usd or 0 for row in rows), (turn.before_usd for turn in earlier), strict=False)
    return len(rows) == len(earlier) and all(math.isclose(now, then) for now, then in costs)


def _strategy_changed(expected: Sequence[PredictedTurn], later: Sequence[Sequence[Row]]) -> bool:
    """Return False when the later log shows that its agent shortens chats as the earlier did, and not as advised."""
    should_cut, used_to_cut = any(turn.cut for turn in expected), any(turn.cut_before for turn in expected)
    if should_cut == used_to_cut:
        return True
    sizes = [[row.largest_prompt for row in rows if row.largest_prompt] for rows in later]
    # A log of messages alone shows a cut only as a request that is smaller than the one before.
    shrinks = any(new < (1 - SMALL_SHRINK) * old for chat in sizes for old, new in pairwise(chat))
    return should_cut == (shrinks or any(row.action for rows in later for row in rows))


def _came_true(before: float, predicted: float, billed: float) -> bool:
    """Return whether a bill was close to the prediction, or made most of the saving that was promised."""
    is_as_predicted = billed <= (1 + CLOSE) * predicted
    promised, saved = before - predicted, before - billed
    if promised > CLOSE * before:
        return saved >= ENOUGH_OF_THE_SAVING * promised or (saved > 0 and is_as_predicted)
    return is_as_predicted
