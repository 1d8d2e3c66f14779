"""The map: which setting is the cheapest that meets the bar, by conversation length and share of breaks."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from memory_core.lab.compare.comparison import Comparison, by_cost
from memory_core.lab.compare.standing import Standing, percentile
from memory_core.lab.measure.cache import cold_share

LENGTHS = 8
PRICED_SHARES = (0.0, 0.1, 0.3, 1.0)
"""Cost is all but straight between these."""
SHARES = tuple(percent / 100 for percent in range(101))


def lengths_of(comparison: Comparison) -> list[int]:
    """Up to the longest conversation, and no further. A set's lengths fall where its conversations do."""
    turns = [len(row[0].script.turns) for row in comparison.results.values()]
    steps = [step / LENGTHS for step in range(1, LENGTHS + 1)]
    every_turn = [turn for count in turns for turn in range(1, count + 1)]
    return sorted({round(percentile(every_turn, step)) for step in steps})


def is_safe(standing: Standing, keep: float) -> bool:
    """Early on there may be nothing to check yet, but what has cut nothing has lost nothing."""
    return standing.qualifies(keep) or (
        not standing.cuts and standing.fits and not standing.failed and not standing.summary_errors
    )


@dataclass(frozen=True)
class Cell:
    standing: Standing
    cost: float


@dataclass(frozen=True, eq=False)
class WinnerMap:
    whole: Comparison
    shorter: dict[int, Comparison]
    """The same runs stopped early, by length."""

    @cached_property
    def longest(self) -> int:
        return max(len(row[0].script.turns) for row in self.whole.results.values())

    @property
    def lengths(self) -> list[int]:
        return [*self.shorter, self.longest]

    @cached_property
    def share_here(self) -> float:
        """Of the turns after the first, those that follow a break."""
        standing = next((s for s in self.whole.standings if not s.failed), self.whole.standings[0])
        counts = {number: cold_share(run.ledger, standing.pricing) for number, run in standing.finished.items()}
        cold, turns = ({number: pair[side] for number, pair in counts.items()} for side in (0, 1))
        return standing.sample.average(cold) / standing.sample.average(turns) if any(turns.values()) else 0.0

    @cached_property
    def _costs(self) -> dict[int, list[tuple[Standing, list[float]]]]:
        found = {}
        for turns, comparison in {**self.shorter, self.longest: self.whole}.items():
            priced = [comparison.repriced(pauses=share, ignore_times=True).standings for share in PRICED_SHARES]
            found[turns] = [
                (standing, [column[place].cost or 0.0 for column in priced])
                for place, standing in enumerate(comparison.standings)
                if is_safe(standing, comparison.keep)
                and standing.cost is not None
                and not standing.dropped
                and not standing.run.is_read
            ]
        return found

    def cell(self, turns: int, share: float) -> Cell | None:
        cells = [Cell(standing, _between(costs, share)) for standing, costs in self._costs[turns]]
        return min(cells, key=lambda cell: by_cost(cell.cost, cell.standing), default=None)

    def place_of(self, standing: Standing) -> int:
        return next(
            c.standings.index(standing) for c in (self.whole, *self.shorter.values()) if standing in c.standings
        )

    def could_win(self, place: int) -> bool:
        """Whether that strategy would take a cell at the longest length, if it turned out to keep every fact."""
        standing = self.whole.standings[place]
        if not standing.cuts or (standing.missing_values and not self.whole.is_set):
            return False
        for share in (0.0, 1.0):
            cost = self.whole.repriced(pauses=share, ignore_times=True).standings[place].cost
            if cost is not None and ((cell := self.cell(self.longest, share)) is None or cost < cell.cost):
                return True
        return False

    def strategy_at(self, turns: int, share: float) -> str | None:
        return cell.standing.strategy if (cell := self.cell(turns, share)) else None

    @cached_property
    def reach(self) -> "Reach":
        share, here = self.share_here, self.strategy_at(self.longest, self.share_here)

        def edge(shares: Sequence[float]) -> tuple[float, str | None] | None:
            return next(((s, other) for s in shares if (other := self.strategy_at(self.longest, s)) != here), None)

        shorter = ((turns, self.strategy_at(turns, share)) for turns in reversed(self.lengths))
        return Reach(
            strategy=here,
            more_breaks=edge([s for s in SHARES if s > share]),
            fewer_breaks=edge([s for s in reversed(SHARES) if s < share]),
            shorter=next(((turns, other) for turns, other in shorter if other != here), None),
        )


@dataclass(frozen=True)
class Reach:
    """The region around the conversations as they are. Each edge is where it ends, and what wins there."""

    strategy: str | None
    more_breaks: tuple[float, str | None] | None
    fewer_breaks: tuple[float, str | None] | None
    shorter: tuple[int, str | None] | None


@lru_cache(maxsize=8)
def map_of(comparison: Comparison) -> WinnerMap:
    """From these runs alone, so it leaves the length be when they cannot tell what a shorter one would keep."""
    recalls = any(run.recalls for row in comparison.results.values() for run in row)
    lengths = [] if recalls else lengths_of(comparison)[:-1]
    return WinnerMap(comparison, {turns: replace(comparison, turns=turns) for turns in lengths})


def _between(costs: list[float], share: float) -> float:
    upper = max(1, bisect_left(PRICED_SHARES, share))
    low, high = PRICED_SHARES[upper - 1 : upper + 1]
    return costs[upper - 1] + (costs[upper] - costs[upper - 1]) * (share - low) / (high - low)
