"""Maps the cheapest setting that meets the bar, by conversation length and share of breaks."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median_low

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import percentile
from memory_core.lab.compare.savings import Switch
from memory_core.lab.compare.verdict import by_cost
from memory_core.lab.measure.cache import count_turns_after_breaks
from memory_core.lab.strategies.registry import BASELINE, reads_the_clock

LENGTHS = 8
ROWS = (0.0, 0.05, 0.1, 0.2, 0.5, 1.0)
"""The shares of turns that follow a break."""


def typical_length(comparison: Comparison) -> int:
    """Return the median number of turns in a comparison's conversations."""
    return median_low(len(row[0].script.turns) for row in comparison.results.values())


def lengths_of(comparison: Comparison) -> list[int]:
    """Return the lengths that the map has columns for. They spread over the turns of all the conversations."""
    turns = [len(row[0].script.turns) for row in comparison.results.values()]
    steps = [step / LENGTHS for step in range(1, LENGTHS + 1)]
    every_turn = [turn for count in turns for turn in range(1, count + 1)]
    return sorted({typical_length(comparison), *(round(percentile(every_turn, step)) for step in steps)})


def is_safe(candidate: Candidate, keep: float) -> bool:
    """Return whether a setting may win a cell. A short chat may have nothing to check, so cutting nothing is enough."""
    return candidate.qualifies(keep) or (candidate.fits and candidate.sound and not candidate.memory.cuts)


@dataclass(frozen=True)
class Cell:
    """Holds the setting that wins at one length and share of breaks, and its cost there."""

    place: int
    """The setting's place in the comparison."""
    candidate: Candidate
    cost: float
    cost_high: float | None


@dataclass(frozen=True, eq=False)
class WinnerMap:
    """Tells which setting would win if the conversations were shorter, or had other breaks."""

    whole: Comparison
    """The settings at the full length of the conversations."""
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
        """Return the share of turns, after the first, that follow a break in the conversations themselves."""
        candidate = next(iter(self.whole.verdict.finished), self.whole.candidates[0])
        after_break, later_turns = {}, {}
        for number, run in candidate.finished.items():
            after_break[number], later_turns[number] = count_turns_after_breaks(run.requests, candidate.pricing)
        if not any(later_turns.values()):
            return 0.0
        return candidate.sample.average(after_break) / candidate.sample.average(later_turns)

    @cached_property
    def steady(self) -> list[int]:
        """Return the places of the settings that may win a cell. One that passes at only some lengths may not."""

        def is_steady(candidate: Candidate) -> bool:
            """Tell whether a setting can be judged and priced, and forgets too much at none of the lengths."""
            if candidate.memory.weak_model or candidate.run.is_from_log or candidate.cost is None:
                return False
            if candidate.memory.cuts and (not candidate.memory.remembers(keep) or candidate.memory.unproven(keep)):
                return False
            shortened = (replace(candidate, turns=turns) for turns in self.lengths)
            return not any(shorter.memory.cuts and shorter.memory.forgets(keep) for shorter in shortened)

        keep = self.whole.keep
        return [place for place, candidate in enumerate(self.whole.candidates) if is_steady(candidate)]

    @property
    def knows_breaks(self) -> bool:
        """Return whether other breaks can be judged, which needs replays of any strategy that reads the clock."""
        return bool(self.replayed) or not any(
            reads_the_clock(candidate.strategy) for candidate in self.whole.candidates
        )

    def cell(self, turns: int, share: float | None = None) -> Cell | None:
        """Return the winner at a length and a share of breaks. Without a share, the chats keep their own breaks."""
        cells = []
        nearest = min(self.replayed, key=lambda row: abs(row - (share or 0)), default=0)
        for place in self.steady:
            candidate = replace(self.whole.candidates[place], turns=turns)
            if share is not None:
                runs = self.replayed.get(nearest, {}).get(place)
                if reads_the_clock(candidate.strategy) and not runs:
                    continue
                candidate = replace(
                    candidate, runs=runs or candidate.runs, pricing=candidate.pricing.with_breaks(share)
                )
            figures = self.whole.figures(candidate)
            if is_safe(candidate, self.whole.keep) and figures.cost is not None:
                cells.append(Cell(place, candidate, figures.cost, figures.cost_high))
        if keep_all := next((cell for cell in cells if cell.candidate.strategy == BASELINE), None):
            cells = [cell for cell in cells if Switch(keep_all.candidate, cell.candidate).is_worth_it] or [keep_all]
        return min(cells, key=lambda cell: by_cost(cell.cost_high, cell.candidate), default=None)

    def strategy_at(self, turns: int, share: float | None = None) -> str | None:
        """Return the name of the strategy that wins at a length and a share of breaks."""
        return cell.candidate.strategy if (cell := self.cell(turns, share)) else None

    def first_other(self, strategy: str, places: Iterable[tuple[int, float | None]]) -> tuple[int, float, str] | None:
        """Return the first of some lengths and shares at which another strategy wins, with that strategy's name."""
        winners = ((turns, share or 0, self.strategy_at(turns, share)) for turns, share in places)
        return next(((turns, share, other) for turns, share, other in winners if other and other != strategy), None)
