"""Several runs of one script, or of each script in a set, and how each strategy stands over them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from memory_core.compare.replay import Recording
from memory_core.compare.run import Bill, Run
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
    runs: dict[int, Run]
    pricing: Pricing

    @property
    def run(self) -> Run:
        """Of the first conversation, which outside a set is the only one."""
        return next(iter(self.runs.values()))

    @property
    def bill(self) -> Bill:
        return self.run.priced(self.pricing)

    @property
    def recording(self) -> Recording:
        return self.run.recording

    @property
    def strategy(self) -> str:
        return self.recording.strategy

    @property
    def settings(self) -> dict[str, Any]:
        return self.recording.settings

    @cached_property
    def bills(self) -> dict[int, Bill]:
        return {number: run.priced(self.pricing) for number, run in self.runs.items()}

    @cached_property
    def errors(self) -> dict[int, str]:
        return {number: run.error for number, run in self.runs.items() if run.error}

    @cached_property
    def finished(self) -> list[Bill]:
        return [bill for number, bill in self.bills.items() if number not in self.errors]

    @cached_property
    def checkable(self) -> list[Run]:
        return [run for run in self.runs.values() if run.checkable and not run.error]

    @cached_property
    def cost(self) -> float | None:
        """Of the average conversation."""
        whole = total(bill.cost for bill in self.bills.values())
        return None if whole is None else whole / len(self.runs)

    def cost_at(self, share: float) -> float | None:
        costs = [bill.cost for bill in self.finished if bill.cost is not None]
        return percentile(costs, share) if costs and len(costs) == len(self.finished) else None

    def prompt_at(self, share: float) -> int | None:
        sizes = [bill.largest_prompt for bill in self.finished]
        return round(percentile(sizes, share)) if sizes else None

    @cached_property
    def tally(self) -> tuple[int, int, str]:
        """How many were kept, out of how many, of what."""
        if len(self.runs) > 1:
            return sum(not result.losses for result in self.checkable), len(self.checkable), "conversations"
        result = self.run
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
        return all(bill.overflows_at is None for bill in self.bills.values())

    def qualifies(self, keep: float) -> bool:
        misses_a_value = len(self.runs) == 1 and bool(self.run.missing)
        remembers = bool(self.checkable) and self.score >= keep - 1e-9 and not misses_a_value
        return remembers and self.fits and not self.errors

    @property
    def offline_summary(self) -> bool:
        return any(run.offline_summary for run in self.runs.values())


@dataclass(frozen=True)
class Comparison:
    title: str
    results: dict[int, list[Run]]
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
        runs = [result.recording for result in next(iter(self.results.values()))]
        names = [run.strategy for run in runs]
        labels: list[str] = []
        for run in runs:
            settings = describe_settings(run.settings) or ("defaults" if run.all_settings else "")
            label = label_of(run.strategy) + (f" ({settings})" if settings and names.count(run.strategy) > 1 else "")
            labels.append(f"{label} #{len(labels) + 1}" if label in labels else label)
        return [
            Standing(label, {number: row[index] for number, row in self.results.items()}, self.pricing)
            for index, label in enumerate(labels)
        ]

    @property
    def baseline(self) -> Standing | None:
        return next((standing for standing in self.standings if standing.strategy == BASELINE), None)

    def only(self, numbers: Iterable[int]) -> "Comparison":
        return Comparison(self.title, {n: self.results[n] for n in numbers}, self.pricing, self.keep)

    def worst(self) -> list[int]:
        """The conversations in which some strategy lost something, most losses first."""
        losses = {number: max(result.losses for result in row) for number, row in self.results.items()}
        return sorted((number for number in losses if losses[number]), key=lambda number: -losses[number])
