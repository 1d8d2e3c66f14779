"""Compares several strategies' runs of the same conversations, and decides which strategy to ship."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from memory_core.lab.compare.cache_report import CacheReport
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.prediction import Prediction
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import Sample
from memory_core.lab.compare.savings import NOISE, Figures, Switch
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.strategies.registry import BASELINE, reads_the_clock
from memory_core.logs.caveats import DOUBTS, Caveats
from memory_core.logs.script import as_ran
from memory_core.records.record import is_local
from memory_core.text.language import _

DEFAULT_KEEP = 0.9
Finding = Literal["winner", "misread", "all failed", "nothing to check", "none qualifies", "price unknown"]
SETTLED_COST_MARGIN = 0.1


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
    def verdict(self) -> "Verdict":
        return Verdict(self)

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

    def switch_to(self, candidate: Candidate) -> Switch | None:
        """Return how a strategy compares with the baseline chat by chat, if both costs are known."""
        return (
            Switch(self.baseline, candidate)
            if self.baseline and self.baseline.costs.by_conversation and candidate.costs.by_conversation
            else None
        )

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


@dataclass(frozen=True, eq=False)
class Verdict:
    """Decides which strategy to ship: the cheapest that remembers enough and fits. report/ puts that into words."""

    comparison: Comparison

    @cached_property
    def finished(self) -> list[Candidate]:
        """Return the strategies whose runs did not fail."""
        return [candidate for candidate in self.comparison.candidates if not candidate.failed]

    @cached_property
    def qualified(self) -> list[Candidate]:
        """Return the strategies that may win."""
        return [candidate for candidate in self.finished if candidate.qualifies(self.comparison.keep)]

    @cached_property
    def finding(self) -> Finding:
        """Return "winner", or the reason why there is none."""
        if self.comparison.is_misread:
            return "misread"
        if not self.finished:
            return "all failed"
        if not any(checks.made for candidate in self.finished for checks in candidate.memory.checks.values()):
            return "nothing to check"
        if not self.qualified:
            return "none qualifies"
        if len(self.qualified) > 1 and any(candidate.cost is None for candidate in self.qualified):
            return "price unknown"
        return "winner"

    @cached_property
    def cheapest(self) -> Candidate | None:
        """Return the cheapest strategy that qualifies, if the model looks up no more than the replay did."""
        return (
            min(self.qualified, key=lambda candidate: by_cost(candidate.cost, candidate))
            if self.finding == "winner"
            else None
        )

    @cached_property
    def winner(self) -> Candidate | None:
        """Return the cheapest that qualifies, by the high end of its cost. Today's stays unless a switch pays."""
        if self.finding != "winner":
            return None
        today, keep_all, eligible = self.comparison.baseline, self.comparison.keep_all, self.qualified
        if today in eligible:
            switches = filter(None, map(self.comparison.switch_to, eligible))
            eligible = [switch.rival for switch in switches if switch.is_worth_it] or [today]
        winner = min(eligible, key=lambda candidate: by_cost(candidate.cost_high, candidate))
        # A log that kept everything goes by the name that has code.
        if winner.run.is_from_log and keep_all in self.qualified and self._is_like_today(keep_all):
            return keep_all
        return winner

    def _is_like_today(self, candidate: Candidate) -> bool:
        """Return whether a strategy is the baseline, or costs the same in every conversation."""
        switch = self.comparison.switch_to(candidate)
        return candidate is self.comparison.baseline or bool(switch and switch.changes_nothing)

    @property
    def stays(self) -> bool:
        """Return whether the winner does what is done today."""
        return (
            self.winner is not None and self.comparison.baseline in self.qualified and self._is_like_today(self.winner)
        )

    @cached_property
    def declined(self) -> Switch | None:
        """Return the switch to a cheaper strategy that qualifies, if its saving is too small or unsure to advise."""
        switch = self.comparison.switch_to(self.cheapest) if self.stays and self.cheapest else None
        return switch if switch and switch.share > 1e-9 else None

    @property
    def advises_switch(self) -> bool:
        """Return whether to change strategy: because that saves, or because today's forgets or outgrows the model."""
        today, winner = self.comparison.baseline, self.winner
        if winner is None or self.stays:
            return False
        if today is None or today.memory.forgets(self.comparison.keep) or not today.fits or not today.sound:
            return True
        switch = self.comparison.switch_to(winner)
        return bool(switch and switch.is_worth_it)

    @property
    def advises_caching(self) -> bool:
        """Return whether the baseline is a log whose agent never turned caching on, and would gain by it."""
        today = self.comparison.baseline
        if today is None or not today.cost or today.costs.mean_with_caching is None or self.finding == "misread":
            return False
        return today.costs.mean_with_caching < (1 - NOISE) * today.cost

    @property
    def contenders(self) -> list[Candidate]:
        """Return the winner, and the strategies that were cheap enough to have won."""
        cost = self.winner.cost if self.winner else None
        return [
            candidate
            for candidate in self.finished
            if candidate is self.winner or cost is None or candidate.cost is None or candidate.cost < cost
        ]

    @cached_property
    def unproven(self) -> Candidate | None:
        """Return the cheapest contender that failed only because found facts cannot vouch for it."""
        keep = self.comparison.keep
        unproven = [
            candidate
            for candidate in self.contenders
            if candidate.fits and not candidate.dropped and candidate.memory.unproven(keep)
        ]
        return min(unproven, key=lambda candidate: by_cost(candidate.cost, candidate), default=None)

    @property
    def priced_with_other_breaks(self) -> list[Candidate]:
        """Return the rivals that act on the clock, and were priced with breaks that their replay did not have."""
        share, winning_strategy = self.comparison.pricing.pauses, self.winner.strategy if self.winner else None
        rivals = [
            candidate
            for candidate in self.qualified
            if winning_strategy and candidate.strategy != winning_strategy and reads_the_clock(candidate.strategy)
        ]
        return [candidate for candidate in rivals if share and candidate.setup.break_share != share]

    @property
    def nothing_was_cut(self) -> bool:
        """Return whether several strategies ran, and none had to leave anything out."""
        return len(self.finished) > 1 and not any(candidate.memory.cuts for candidate in self.finished)

    @cached_property
    def cheaper_but_not_judged(self) -> Candidate | None:
        """Return the cheapest contender that got no pass or fail, because a weak model stood in for a real one."""
        waiting = [
            candidate
            for candidate in self.contenders
            if candidate.memory.weak_model and candidate.fits and candidate.sound
        ]
        return min(waiting, key=lambda candidate: by_cost(candidate.cost, candidate), default=None)

    @property
    def has_unknown_facts(self) -> bool:
        """Return whether a contender has a fact that may or may not be in a summary."""
        judged = [candidate for candidate in self.contenders if not candidate.memory.unmeasured]
        return any(
            fact.status == "unknown"
            for candidate in judged
            for run in candidate.finished.values()
            for fact in run.facts
        )

    @property
    def answers_miss_the_bar(self) -> bool:
        """Return whether a real model answered too few of the winner's questions correctly."""
        if self.winner is None or is_local(self.winner.setup.model):
            return False
        right, asked = self.winner.memory.answers
        return right < self.comparison.keep * asked - 1e-9

    @cached_property
    def near_the_bar(self) -> list[Candidate]:
        """Return the contenders that more conversations could put on the other side of the bar."""
        keep = self.comparison.keep
        judged = [candidate for candidate in self.contenders if not candidate.memory.unmeasured]
        usable = [
            candidate
            for candidate in judged
            if candidate.memory.cuts
            and candidate.fits
            and not candidate.memory.untested
            and not candidate.memory.unproven(keep)
        ]
        return [
            candidate
            for candidate in usable
            if keep > 0 and candidate.memory.score_interval and candidate.memory.score_interval.holds(keep)
        ]

    @cached_property
    def near_in_cost(self) -> list[Candidate]:
        """Return the other qualified strategies that might be cheaper, going by each conversation's difference."""
        winner = self.cheapest
        if winner is None or len(winner.costs.by_conversation) < 2:
            return []
        switches = [Switch(other, winner) for other in self.qualified if other.costs.by_conversation]
        return [switch.today for switch in switches if not switch.changes_nothing and switch.share < switch.margin]

    @property
    def settled(self) -> bool:
        """Return whether a larger sample would say nothing new."""
        cost = self.winner.costs.interval if self.winner else None
        precise = cost is None or cost.margin <= SETTLED_COST_MARGIN * cost.value
        return precise and not self.near_the_bar and not self.near_in_cost


def by_cost(cost: float | None, candidate: Candidate) -> tuple[float, bool]:
    """Return a key that sorts by cost, with Keep all first among equals."""
    return round(cost or 0.0, 12), candidate.strategy != BASELINE
