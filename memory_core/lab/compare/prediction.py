"""What a comparison predicted, turn by turn, and how a later log's bill stands against that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from memory_core.lab.compare.as_ran import logged_ledger
from memory_core.lab.measure.bill_check import Spent
from memory_core.lab.measure.prices import Dollars, Pricing
from memory_core.lab.measure.table import Row, turn_table
from memory_core.logs.script import Script
from memory_core.records.record import Data

CLOSE = 0.05
"""A bill within this share of the prediction is as predicted."""
MOST_OF_IT = 0.8
LIKE_LENGTH = 1.25


class PredictedTurn(Data):
    before_usd: Dollars
    """As it was billed or, with no usage in the log, the baseline's."""
    cost_usd: Dollars
    input_tokens: int
    output_tokens: int
    cached_tokens: int


class Prediction(Data):
    strategy: str
    model: str = ""
    """The one that the log named."""
    pricing: Pricing
    conversations: tuple[Annotated[tuple[PredictedTurn, ...], Field(min_length=1)], ...] = Field(min_length=1)


def predicted_turns(before: Sequence[Row], after: Sequence[Row]) -> tuple[PredictedTurn, ...]:
    return tuple(
        PredictedTurn(before_usd=old.cost_usd or 0, **vars(new)) for old, new in zip(before, after, strict=False)
    )


@dataclass(frozen=True)
class Checked:
    """Sums over the later log's conversations, each set against earlier ones of like length."""

    conversations: int
    too_long: int
    """Those that are longer than any earlier one, and so are left out."""
    before_usd: float
    predicted: Spent
    billed: Spent

    @property
    def came_true(self) -> bool:
        promised, saved = self.before_usd - self.predicted.usd, self.before_usd - self.billed.usd
        if promised > CLOSE * self.before_usd:
            return saved >= MOST_OF_IT * promised or (saved > 0 and self.billed.usd <= (1 + CLOSE) * self.predicted.usd)
        return self.billed.usd <= (1 + CLOSE) * self.predicted.usd


def checked(prediction: Prediction, scripts: Iterable[Script]) -> Checked:
    """At the earlier prices. A chat's first turns cost what a chat of that length would."""
    ledgers = [ledger for script in scripts if (ledger := logged_ledger(script))]
    count, before, predicted, billed = 0, 0.0, Spent(), Spent()
    for rows in (turn_table(ledger, prediction.pricing) for ledger in ledgers):
        if longer := [turns for turns in prediction.conversations if len(turns) >= len(rows)]:
            like = [turns[: len(rows)] for turns in longer if len(turns) <= LIKE_LENGTH * min(map(len, longer))]
            count, billed = count + 1, billed + Spent.over(rows)
            for turn in (turn for turns in like for turn in turns):
                spent = (turn.input_tokens, turn.output_tokens, turn.cached_tokens, 0, turn.cost_usd)
                before += turn.before_usd / len(like)
                predicted += Spent(*(amount / len(like) for amount in spent))
    return Checked(count, len(ledgers) - count, before, predicted, billed)
