"""Several runs of one script, or of each script in a set, and the verdict: which strategy to ship."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import Sample, Stratum
from memory_core.lab.compare.standing import Standing
from memory_core.lab.measure.bill_check import BillCheck, check_bill
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.strategies.registry import BASELINE, reads_the_clock

DEFAULT_KEEP = 0.9
Finding = Literal["winner", "all failed", "nothing to check", "none qualifies", "price unknown"]
SETTLED_COST_MARGIN = 0.1
SAME_COST = 0.005
"""Costs nearer than this share are called the same."""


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
    among: int = 1
    """How many conversations the source holds."""
    untried: tuple[str, ...] = ()
    """Strategies that were left out, though nobody asked for that."""

    def applied_to(self, results: dict[int, list[Run]], not_run: int = 0, sample: Sample | None = None) -> "Comparison":
        return Comparison(results=results, not_run=not_run, sample=sample, **vars(self))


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
    among: int = 1
    untried: tuple[str, ...] = ()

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

    @cached_property
    def verdict(self) -> "Verdict":
        return Verdict(self)

    @property
    def keep_all(self) -> Standing | None:
        return next((standing for standing in self.standings if standing.strategy == BASELINE), None)

    @property
    def baseline(self) -> Standing | None:
        """What savings are measured against."""
        return self.keep_all if self.today is None else self.standings[self.today]

    def monthly(self, cost: float | None) -> float | None:
        return None if cost is None or self.volume is None else cost * self.volume

    def saving(self, standing: Standing) -> float | None:
        """On the average conversation, against the baseline."""
        baseline = self.baseline
        return (
            None
            if baseline is None or baseline.cost is None or standing.cost is None
            else baseline.cost - standing.cost
        )

    def repriced(self, **changes: object) -> "Comparison":
        return replace(self, pricing=self.pricing.model_copy(update=changes))

    def only(self, numbers: Iterable[int]) -> "Comparison":
        return replace(
            self, results={number: self.results[number] for number in numbers}, not_run=0, sample=None, among=1
        )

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


@dataclass(frozen=True, eq=False)
class Verdict:
    """The cheapest that remembers enough and fits the context window. report/verdict_text.py puts it into words."""

    comparison: Comparison

    @cached_property
    def finished(self) -> list[Standing]:
        return [standing for standing in self.comparison.standings if not standing.failed]

    @cached_property
    def qualified(self) -> list[Standing]:
        return [standing for standing in self.finished if standing.qualifies(self.comparison.keep)]

    @cached_property
    def finding(self) -> Finding:
        if not self.finished:
            return "all failed"
        if not any(checks.made for standing in self.finished for checks in standing.checks.values()):
            return "nothing to check"
        if not self.qualified:
            return "none qualifies"
        if len(self.qualified) > 1 and any(standing.cost is None for standing in self.qualified):
            return "price unknown"
        return "winner"

    @cached_property
    def winner(self) -> Standing | None:
        return min(self.qualified, key=lambda s: by_cost(s.cost, s)) if self.finding == "winner" else None

    @property
    def contenders(self) -> list[Standing]:
        """The winner, and those cheap enough to have won."""
        cost = self.winner.cost if self.winner else None
        return [s for s in self.finished if s is self.winner or cost is None or s.cost is None or s.cost < cost]

    @cached_property
    def unproven(self) -> Standing | None:
        """The cheapest that would have won on other evidence than found facts."""
        keep = self.comparison.keep
        found = [s for s in self.contenders if s.fits and not s.dropped and s.unproven(keep)]
        return min(found, key=lambda s: by_cost(s.cost, s), default=None)

    @property
    def understated(self) -> list[Standing]:
        """Rivals that act on the clock. Breaks that are only priced, not replayed, give them no chance to."""
        won = self.winner.strategy if self.winner else None
        return [s for s in self.qualified if won and s.strategy != won and reads_the_clock(s.strategy)]

    @property
    def nothing_was_cut(self) -> bool:
        return len(self.finished) > 1 and not any(standing.cuts for standing in self.finished)

    @property
    def hangs_on_the_stand_in(self) -> bool:
        return any(standing.offline_summary for standing in self.contenders)

    @property
    def has_unknown_facts(self) -> bool:
        return any(f.status == "unknown" for s in self.contenders for run in s.finished.values() for f in run.facts)

    @property
    def answers_miss_the_bar(self) -> bool:
        right, asked = self.winner.answers if self.winner else (0, 0)
        return right < self.comparison.keep * asked - 1e-9

    @cached_property
    def near_the_bar(self) -> list[Standing]:
        """Contenders that more conversations could put on the other side of it."""
        keep = self.comparison.keep
        usable = [s for s in self.contenders if s.cuts and s.fits and not s.untested and not s.unproven(keep)]
        return [s for s in usable if keep > 0 and s.score_interval and s.score_interval.holds(keep)]

    @cached_property
    def near_in_cost(self) -> list[Standing]:
        """Others that qualify and might be the cheaper, going by the difference in each conversation."""
        winner = self.winner
        if winner is None or len(winner.costs) < 2:
            return []
        gaps = {s: {n: s.costs[n] - cost for n, cost in winner.costs.items()} for s in self.qualified if s.costs}
        return [s for s, gap in gaps.items() if any(gap.values()) and winner.sample.mean(gap).holds(0)]

    @property
    def settled(self) -> bool:
        """Whether a larger sample would say nothing new."""
        cost = self.winner.cost_interval if self.winner else None
        precise = cost is None or cost.margin <= SETTLED_COST_MARGIN * cost.value
        return precise and not self.near_the_bar and not self.near_in_cost

    @cached_property
    def bill_check(self) -> BillCheck | None:
        whole = self.comparison.keep_all
        if whole is None or whole.setup.replies != "recorded":
            return None
        logged = ((run.script, whole.bills[number]) for number, run in whole.finished.items() if run.script.billed)
        checks = [check for script, bill in logged if (check := check_bill(script, bill.rows, whole.pricing))]
        return sum(checks, BillCheck()) if checks else None


def by_cost(cost: float | None, standing: Standing) -> tuple[float, bool]:
    """On equal cost the simplest comes first."""
    return round(cost or 0.0, 12), standing.strategy != BASELINE
