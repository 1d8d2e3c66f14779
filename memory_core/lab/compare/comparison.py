"""Compares several strategies' runs of the same conversations, on one set of prices and one bar."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from memory_core.lab.compare.cache_report import CacheReport
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.prediction import Prediction
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import Sample
from memory_core.lab.compare.savings import Figures
from memory_core.lab.compare.verdict import Verdict
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.strategies.registry import BASELINE
from memory_core.logs.caveats import DOUBTS, Caveats
from memory_core.logs.script import as_ran
from memory_core.text.language import _

DEFAULT_KEEP = 0.9


@dataclass(frozen=True)
class Terms:
    """Holds the terms on which runs are judged and shown. Changing any of them replays nothing."""

    title: str
    pricing: Pricing
    keep: float = DEFAULT_KEEP
    """The bar: the share of the checks that a strategy must pass."""
    volume: int | None = None
    """Conversations a month."""
    today: int | None = None
    """The place of the strategy that is run today, if one was named."""
    among: int = 1
    """How many conversations the source holds."""
    untried: tuple[str, ...] = ()
    """Strategies that were left out, though nobody asked for that."""
    caveats: Caveats = ()
    """What the reader noticed about the log."""
    against: Prediction | None = None
    """An earlier comparison's prediction, to check against what this log was billed."""
    has_words: bool = True
    """Whether the results may show the conversation's text."""

    def applied_to(self, results: dict[int, list[Run]], not_run: int = 0, sample: Sample | None = None) -> "Comparison":
        """Compare some runs on these terms."""
        comparison = Comparison(results=results, not_run=not_run, sample=sample, **vars(self))
        return comparison if self.has_words else comparison.without_words


@dataclass(frozen=True, eq=False)
class Comparison:
    """Holds several strategies' runs of one conversation or a set. `Terms` describes the fields that it shares."""

    title: str
    results: dict[int, list[Run]]
    """The runs, by conversation number. Every conversation has the same strategies, in the same order."""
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
    among: int = 1
    untried: tuple[str, ...] = ()
    caveats: Caveats = ()
    against: Prediction | None = None
    has_words: bool = True
    plan: str = ""
    """The fingerprint of the plan that a real model was paid for."""

    @property
    def is_set(self) -> bool:
        """Return whether there are several conversations."""
        return len(self.results) > 1

    @cached_property
    def left_out(self) -> list[int]:
        """Return the conversations in which a run failed. A strategy that mostly fails is left out in their place."""
        failed_places = {
            number: {place for place, run in enumerate(row) if run.error} for number, row in self.results.items()
        }
        usable = [number for number, places in failed_places.items() if len(places) < len(self.results[number])]
        failures = Counter(place for number in usable for place in failed_places[number])
        broken = {place for place, count in failures.items() if count > len(usable) / 2}
        numbers = [number for number, places in failed_places.items() if number not in usable or places - broken]
        return numbers if len(numbers) < len(self.results) else []

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Return each strategy's runs over all the conversations, in the order that the strategies were given."""
        judged = self.results.keys() - set(self.left_out)
        sample = (self.sample or Sample.whole(self.results)).only(judged)
        setups = [(run.setup.strategy, run.setup.settings) for run in next(iter(self.results.values()))]
        names = Counter(name for name, settings in setups)
        return [
            Candidate(
                {number: row[place] for number, row in self.results.items()},
                self.pricing,
                sample,
                self.turns,
                namesakes=names[setup[0]] > 1,
                twin_number=place + 1 if setup in setups[:place] else 0,
            )
            for place, setup in enumerate(setups)
        ]

    @cached_property
    def verdict(self) -> Verdict:
        """Return which strategy to ship."""
        return Verdict(self.candidates, self.keep, self.baseline, self.keep_all, self.is_misread)

    @property
    def keep_all(self) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.strategy == BASELINE), None)

    @cached_property
    def idle(self) -> list[Candidate]:
        """Return the strategies that never had to act, and so would only repeat Keep all."""
        if (keep_all := self.keep_all) is None:
            return []
        always_shown = (keep_all, self.baseline, self.verdict.winner)
        return [
            candidate
            for candidate in self.candidates
            if candidate not in always_shown
            and not (candidate.memory.cuts or candidate.errors or candidate.summary_errors)
            and (candidate.costs.by_conversation, candidate.memory.answers)
            == (keep_all.costs.by_conversation, keep_all.memory.answers)
        ]

    @property
    def acting(self) -> list[Candidate]:
        """Return the strategies that are worth showing, which are all but the idle ones."""
        return [candidate for candidate in self.candidates if candidate not in self.idle]

    @property
    def acted_to_the_end(self) -> list[Candidate]:
        """Return the strategies that are worth showing and did not fail."""
        return [candidate for candidate in self.acting if not candidate.failed]

    @property
    def baseline(self) -> Candidate | None:
        """Return the strategy that savings are measured against: today's, or else Keep all."""
        return self.keep_all if self.today is None else self.candidates[self.today]

    def monthly(self, cost: float | None) -> float | None:
        """Scale one conversation's cost to a month, if the volume is known."""
        return None if cost is None or self.volume is None else cost * self.volume

    @property
    def is_misread(self) -> bool:
        """Return whether the log was probably read wrongly, so that nothing can be advised."""
        return any(key in DOUBTS for key, _count in self.caveats)

    def figures(self, candidate: Candidate) -> Figures:
        """Return a strategy's cost and saving. The verdict, cards, tables, map and JSON all take theirs from here."""
        if self.baseline is None or self.is_misread:
            return Figures(candidate.cost, candidate.cost_high, None, None)
        return Figures(candidate.cost, candidate.cost_high, self.baseline.cost, self.baseline.cost_high)

    @cached_property
    def cache_report(self) -> CacheReport | None:
        """Return what the cache did to the logs' own bill, or None when no conversation has usage."""
        sample = self.candidates[0].sample
        scripts = {
            number: script for number in sample.numbers if as_ran(script := self.results[number][0].with_words.script)
        }
        return CacheReport(scripts, self.pricing, sample) if scripts else None

    @cached_property
    def without_words(self) -> "Comparison":
        """Return the same figures with no text of the conversations."""
        results = {number: [run.without_words for run in row] for number, row in self.results.items()}
        return replace(self, title=_("Conversations"), results=results, has_words=False)

    def repriced(self, **changes: object) -> "Comparison":
        """Return the same runs with some fields of the pricing changed."""
        return replace(self, pricing=self.pricing.model_copy(update=changes))

    def only(self, numbers: Iterable[int]) -> "Comparison":
        """Return the comparison of just some conversations."""
        return replace(
            self, results={number: self.results[number] for number in numbers}, not_run=0, sample=None, among=1
        )

    @property
    def example_number(self) -> int:
        """Return the number of the conversation to show for a set: where most is lost, or else the longest."""
        judged = [number for number in self.results if number not in self.left_out]
        worst = (number for number in self.worst() if number in judged)
        return next(worst, None) or max(judged, key=lambda number: len(self.results[number][0].script.turns))

    def worst(self) -> list[int]:
        """Return the conversations in which some strategy lost something, most losses first."""
        measured = [candidate for candidate in self.candidates if not candidate.memory.unmeasured]
        losses = {
            number: max((candidate.runs[number].checks.losses for candidate in measured), default=0)
            for number in self.results
        }
        return sorted((number for number in losses if losses[number]), key=lambda number: -losses[number])
