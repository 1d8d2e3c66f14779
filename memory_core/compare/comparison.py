"""Several runs of one script, or of each script in a set, and how each strategy stands over them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from memory_core.compare.outcome import Outcome, Result
from memory_core.compare.replay import Run
from memory_core.measure.prices import Pricing
from memory_core.measure.table import total
from memory_core.strategies.choice import describe_settings
from memory_core.strategies.registry import BASELINE, label_of

DEFAULT_KEEP = 0.9


def percentile(values: Iterable[float], share: float) -> float:
    """Interpolated between the two nearest values, as spreadsheets do."""
    ordered = sorted(values)
    position = share * (len(ordered) - 1)
    low, high = ordered[math.floor(position)], ordered[math.ceil(position)]
    return low + (high - low) * (position % 1)


@dataclass(frozen=True)
class Standing:
    """One strategy with one set of settings, over every conversation."""

    label: str
    outcomes: dict[int, Outcome]

    @property
    def first(self) -> Outcome:
        return next(iter(self.outcomes.values()))

    @property
    def run(self) -> Run:
        return self.first.result.run

    @cached_property
    def errors(self) -> dict[int, str]:
        return {n: outcome.result.run.error for n, outcome in self.outcomes.items() if outcome.result.run.error}

    @cached_property
    def finished(self) -> list[Outcome]:
        return [outcome for number, outcome in self.outcomes.items() if number not in self.errors]

    @cached_property
    def checkable(self) -> list[Result]:
        return [outcome.result for outcome in self.finished if outcome.result.checkable]

    @cached_property
    def cost(self) -> float | None:
        """Of the average conversation."""
        whole = total(outcome.cost for outcome in self.outcomes.values())
        return None if whole is None else whole / len(self.outcomes)

    def cost_at(self, share: float) -> float | None:
        costs = [outcome.cost for outcome in self.finished if outcome.cost is not None]
        return percentile(costs, share) if costs and len(costs) == len(self.finished) else None

    def prompt_at(self, share: float) -> int | None:
        sizes = [outcome.largest_prompt for outcome in self.finished]
        return round(percentile(sizes, share)) if sizes else None

    @cached_property
    def tally(self) -> tuple[int, int, str]:
        """How many were kept, out of how many, of what."""
        if len(self.outcomes) > 1:
            return sum(not result.losses for result in self.checkable), len(self.checkable), "conversations"
        result = self.first.result
        if self.errors:
            return 0, 0, "facts"
        if result.facts_checked or not result.needed:
            return result.facts_kept, result.facts_checked, "facts"
        return len(result.needed) - len(result.missing), len(result.needed), "needed values"

    @property
    def score(self) -> float:
        kept, checked, _ = self.tally
        return kept / checked if checked else 0.0

    @property
    def missing_values(self) -> int:
        return sum(len(result.missing) for result in self.checkable)

    @property
    def fits(self) -> bool:
        return all(outcome.overflows_at is None for outcome in self.outcomes.values())

    def qualifies(self, keep: float) -> bool:
        misses_a_value = len(self.outcomes) == 1 and bool(self.first.result.missing)
        remembers = bool(self.checkable) and self.score >= keep - 1e-9 and not misses_a_value
        return remembers and self.fits and not self.errors

    @property
    def offline_summary(self) -> bool:
        return any(outcome.result.offline_summary for outcome in self.outcomes.values())


@dataclass(frozen=True)
class Comparison:
    title: str
    results: dict[int, list[Result]]
    """By conversation number. Every conversation has the same strategies, in the same order."""
    pricing: Pricing
    keep: float = DEFAULT_KEEP
    not_run: int = 0
    """Conversations that a cancel left out."""

    @property
    def is_set(self) -> bool:
        return len(self.results) > 1

    @cached_property
    def standings(self) -> list[Standing]:
        runs = [result.run for result in next(iter(self.results.values()))]
        names = [run.strategy for run in runs]
        labels: list[str] = []
        for run in runs:
            settings = describe_settings(run.settings) or ("defaults" if run.all_settings else "")
            label = label_of(run.strategy) + (f" ({settings})" if settings and names.count(run.strategy) > 1 else "")
            labels.append(f"{label} #{len(labels) + 1}" if label in labels else label)
        return [
            Standing(label, {number: row[index].priced(self.pricing) for number, row in self.results.items()})
            for index, label in enumerate(labels)
        ]

    @property
    def baseline(self) -> Standing | None:
        return next((standing for standing in self.standings if standing.run.strategy == BASELINE), None)

    def only(self, numbers: Iterable[int]) -> "Comparison":
        return Comparison(self.title, {n: self.results[n] for n in numbers}, self.pricing, self.keep)

    def worst(self) -> list[int]:
        """The conversations in which some strategy lost something, most losses first."""
        losses = {number: max(result.losses for result in row) for number, row in self.results.items()}
        return sorted((number for number in losses if losses[number]), key=lambda number: -losses[number])
