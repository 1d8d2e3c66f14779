"""The map: which setting is the cheapest that meets the bar, by conversation length and share of breaks."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median_low

from memory_core.lab.compare.comparison import Comparison, by_cost
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import percentile
from memory_core.lab.compare.savings import Switch
from memory_core.lab.compare.standing import Standing
from memory_core.lab.measure.cache import cold_share
from memory_core.lab.strategies.registry import BASELINE, reads_the_clock

LENGTHS = 8
ROWS = (0.0, 0.05, 0.1, 0.2, 0.5, 1.0)
"""The shares of turns that follow a break."""


def typical_length(comparison: Comparison) -> int:
    return median_low(len(row[0].script.turns) for row in comparison.results.values())


def lengths_of(comparison: Comparison) -> list[int]:
    """Up to the longest conversation, and no further. A set's lengths fall where its conversations do."""
    turns = [len(row[0].script.turns) for row in comparison.results.values()]
    steps = [step / LENGTHS for step in range(1, LENGTHS + 1)]
    every_turn = [turn for count in turns for turn in range(1, count + 1)]
    return sorted({typical_length(comparison), *(round(percentile(every_turn, step)) for step in steps)})


def is_safe(standing: Standing, keep: float) -> bool:
    """Early on there may be nothing to check yet, but what has cut nothing has lost nothing."""
    return standing.qualifies(keep) or (standing.fits and standing.sound and not standing.cuts)


@dataclass(frozen=True)
class Cell:
    place: int
    standing: Standing
    cost: float
    cost_high: float | None


@dataclass(frozen=True, eq=False)
class WinnerMap:
    whole: Comparison
    replayed: dict[float, dict[int, dict[int, Run]]] = field(default_factory=dict)
    """By share of breaks, and then by place: the runs of settings that read the clock, made with those breaks."""

    @cached_property
    def lengths(self) -> list[int]:
        return lengths_of(self.whole)

    @property
    def longest(self) -> int:
        return self.lengths[-1]

    @cached_property
    def share_here(self) -> float:
        """Of the turns after the first, those that follow a break."""
        standing = next((s for s in self.whole.standings if not s.failed), self.whole.standings[0])
        counts = {number: cold_share(run.ledger, standing.pricing) for number, run in standing.finished.items()}
        cold, turns = ({number: pair[side] for number, pair in counts.items()} for side in (0, 1))
        return standing.sample.average(cold) / standing.sample.average(turns) if any(turns.values()) else 0.0

    @cached_property
    def steady(self) -> list[int]:
        """The settings that may colour it. One that passes at only some lengths is lucky, not safe."""

        def is_steady(standing: Standing) -> bool:
            if standing.weak_model or standing.run.is_read or standing.cost is None:
                return False
            if standing.cuts and (not standing.remembers(keep) or standing.unproven(keep)):
                return False
            return not any(s.cuts and s.forgets(keep) for s in (replace(standing, turns=n) for n in self.lengths))

        keep = self.whole.keep
        return [place for place, standing in enumerate(self.whole.standings) if is_steady(standing)]

    @property
    def knows_breaks(self) -> bool:
        """Not while a strategy that would act on other breaks has only been shown its own."""
        return bool(self.replayed) or not any(reads_the_clock(s.strategy) for s in self.whole.standings)

    def cell(self, turns: int, share: float | None = None) -> Cell | None:
        """Return the winner at a length and a share of breaks. Without a share, the chats keep their own breaks."""
        cells = []
        nearest = min(self.replayed, key=lambda row: abs(row - (share or 0)), default=0)
        for place in self.steady:
            standing = replace(self.whole.standings[place], turns=turns)
            if share is not None:
                runs = self.replayed.get(nearest, {}).get(place)
                if reads_the_clock(standing.strategy) and not runs:
                    continue
                standing = replace(standing, runs=runs or standing.runs, pricing=standing.pricing.with_breaks(share))
            figures = self.whole.figures(standing)
            if is_safe(standing, self.whole.keep) and figures.cost is not None:
                cells.append(Cell(place, standing, figures.cost, figures.cost_high))
        if plain := next((cell for cell in cells if cell.standing.strategy == BASELINE), None):
            cells = [cell for cell in cells if Switch(plain.standing, cell.standing).is_worth_it] or [plain]
        return min(cells, key=lambda cell: by_cost(cell.cost_high, cell.standing), default=None)

    def strategy_at(self, turns: int, share: float | None = None) -> str | None:
        return cell.standing.strategy if (cell := self.cell(turns, share)) else None

    def first_other(self, strategy: str, places: Iterable[tuple[int, float | None]]) -> tuple[int, float, str] | None:
        """The first of these lengths and shares at which another strategy wins, and which."""
        found = ((turns, share or 0, self.strategy_at(turns, share)) for turns, share in places)
        return next(((turns, share, other) for turns, share, other in found if other and other != strategy), None)
