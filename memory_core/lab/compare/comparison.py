"""Several runs of one script, or of each script in a set, and the terms that they are judged on."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sample import Sample, Stratum
from memory_core.lab.compare.standing import Standing
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.strategies.registry import BASELINE

DEFAULT_KEEP = 0.9


@dataclass(frozen=True)
class Terms:
    """Changing any of these replays nothing."""

    title: str
    pricing: Pricing
    keep: float = DEFAULT_KEEP
    volume: int | None = None
    """Conversations a month."""
    today: int | None = None
    """The place of the strategy that is run today, if one was named."""

    def applied_to(self, results: dict[int, list[Run]], not_run: int = 0, sample: Sample | None = None) -> "Comparison":
        return Comparison(self.title, results, self.pricing, self.keep, not_run, self.volume, self.today, sample)


@dataclass(frozen=True, eq=False)
class Comparison:
    title: str
    results: dict[int, list[Run]]
    """By conversation number. Every conversation has the same strategies, in the same order."""
    pricing: Pricing
    keep: float = DEFAULT_KEEP
    not_run: int = 0
    """Conversations that a cancel left out."""
    volume: int | None = None
    today: int | None = None
    sample: Sample | None = None
    """How the conversations were drawn, when they are not the whole set."""
    turns: int | None = None
    """Where to take each conversation to have stopped."""

    @property
    def is_set(self) -> bool:
        return len(self.results) > 1

    @cached_property
    def left_out(self) -> list[int]:
        """Conversations in which a run failed. A strategy that mostly fails is left out itself instead."""
        failures = {n: {place for place, run in enumerate(row) if run.error} for n, row in self.results.items()}
        usable = [n for n, places in failures.items() if len(places) < len(self.results[n])]
        counts = Counter(place for number in usable for place in failures[number])
        broken = {place for place, count in counts.items() if count > len(usable) / 2}
        found = [number for number, places in failures.items() if number not in usable or places - broken]
        return found if len(found) < len(self.results) else []

    @cached_property
    def standings(self) -> list[Standing]:
        judged = self.results.keys() - set(self.left_out)
        strata = (self.sample or Sample.whole(self.results)).strata
        sample = Sample(
            strata=tuple(Stratum(size=s.size, drawn=tuple(n for n in s.drawn if n in judged)) for s in strata)
        )
        setups = [(run.setup.strategy, run.setup.settings) for run in next(iter(self.results.values()))]
        names = Counter(name for name, settings in setups)
        return [
            Standing(
                {number: row[place] for number, row in self.results.items()},
                self.pricing,
                sample,
                self.turns,
                namesakes=names[setup[0]] > 1,
                twin_number=place + 1 if setup in setups[:place] else 0,
            )
            for place, setup in enumerate(setups)
        ]

    @property
    def keep_all(self) -> Standing | None:
        return next((standing for standing in self.standings if standing.strategy == BASELINE), None)

    @property
    def baseline(self) -> Standing | None:
        """What savings are measured against."""
        return self.keep_all if self.today is None else self.standings[self.today]

    def monthly(self, cost: float | None) -> float | None:
        return None if cost is None or self.volume is None else cost * self.volume

    def repriced(self, **changes: object) -> "Comparison":
        return replace(self, pricing=self.pricing.model_copy(update=changes))

    def only(self, numbers: Iterable[int]) -> "Comparison":
        return replace(self, results={number: self.results[number] for number in numbers}, not_run=0, sample=None)

    @property
    def telling_example(self) -> int:
        """The conversation to show for a set: where most is lost, or else the longest."""
        whole = [number for number in self.results if number not in self.left_out]
        worst = (number for number in self.worst() if number in whole)
        return next(worst, None) or max(whole, key=lambda number: len(self.results[number][0].script.turns))

    def worst(self) -> list[int]:
        """The conversations in which some strategy lost something, most losses first."""
        losses = {number: max(run.checks.losses for run in row) for number, row in self.results.items()}
        return sorted((number for number in losses if losses[number]), key=lambda number: -losses[number])
