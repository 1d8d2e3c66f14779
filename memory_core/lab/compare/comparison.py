"""Several runs of one script, or of each script in a set, and the verdict: which strategy to ship."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from memory_core.lab.compare.as_ran import logged_ledger
from memory_core.lab.compare.prediction import Prediction
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import Interval, Sample, Stratum
from memory_core.lab.compare.standing import Standing
from memory_core.lab.measure.bill_check import BillCheck, check_requests, check_totals
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.strategies.registry import BASELINE, reads_the_clock
from memory_core.logs.caveats import DOUBTS, Caveats
from memory_core.records.record import is_local
from memory_core.text.language import _

DEFAULT_KEEP = 0.9
Finding = Literal["winner", "misread", "all failed", "nothing to check", "none qualifies", "price unknown"]
SETTLED_COST_MARGIN = 0.1
NOISE = 0.02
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
    caveats: Caveats = ()
    against: Prediction | None = None
    has_words: bool = True

    def applied_to(self, results: dict[int, list[Run]], not_run: int = 0, sample: Sample | None = None) -> "Comparison":
        comparison = Comparison(results=results, not_run=not_run, sample=sample, **vars(self))
        return comparison if self.has_words else comparison.without_words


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
    caveats: Caveats = ()
    against: Prediction | None = None
    """An earlier comparison's, to check against what this log was billed."""
    has_words: bool = True
    plan: str = ""
    """The fingerprint of the plan that a real model was paid for."""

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

    @cached_property
    def idle(self) -> list[Standing]:
        """Those that never had to act, and so would only repeat keep-all."""
        if (whole := self.keep_all) is None:
            return []
        shown = (whole, self.baseline, self.verdict.winner)
        uncut = (s for s in self.standings if not (s.cuts or s.errors or s.summary_errors or s in shown))
        return [s for s in uncut if s.costs == whole.costs and s.answers == whole.answers]

    @property
    def acting(self) -> list[Standing]:
        return [standing for standing in self.standings if standing not in self.idle]

    @property
    def acted_to_the_end(self) -> list[Standing]:
        return [standing for standing in self.acting if not standing.failed]

    @property
    def baseline(self) -> Standing | None:
        """What savings are measured against."""
        return self.keep_all if self.today is None else self.standings[self.today]

    def monthly(self, cost: float | None) -> float | None:
        return None if cost is None or self.volume is None else cost * self.volume

    def saving(self, standing: Standing) -> float | None:
        """On the average conversation, against the baseline. None too when we cannot reproduce the log's bill."""
        baseline, check = self.baseline, self.verdict.bill_check
        is_sound = self.verdict.finding != "misread" and not (check and check.apart)
        if baseline is None or baseline.cost is None or standing.cost is None or not is_sound:
            return None
        return baseline.cost - standing.cost

    def gain(self, standing: Standing) -> Interval | None:
        """What switching to it saves, both sides simulated. A real bill's own gap from that widens the range."""
        baseline = self.baseline
        if baseline is None or not baseline.costs or not standing.costs:
            return None
        check = self.verdict.bill_check if baseline.run.is_read else None
        is_billed = check and not (check.apart or check.lacks_caching or self.pricing.ignore_times)
        sides = [
            baseline.simulated_costs,
            *([baseline.costs] if is_billed else []),
        ]
        found = [
            standing.sample.mean({n: side[n] - own for n, own in standing.simulated_costs.items()}) for side in sides
        ]
        return Interval(found[0].value, min(one.low for one in found), max(one.high for one in found))

    @cached_property
    def caching_saving(self) -> Interval | None:
        """What the log's own requests would save with the cache that the rules allow, if it is far from that."""
        check, sample = self.verdict.bill_check, self.standings[0].sample
        if not check or check.apart or not check.lacks_caching or self.verdict.finding == "misread":
            return None
        return sample.mean({n: one.billed.usd - one.ours.usd for n, one in self.verdict.bill_checks.items()})

    @cached_property
    def without_words(self) -> "Comparison":
        results = {number: [run.without_words for run in row] for number, row in self.results.items()}
        return replace(self, title=_("Conversations"), results=results, has_words=False)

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
        measured = [standing for standing in self.standings if not standing.unmeasured]
        losses = {n: max((s.runs[n].checks.losses for s in measured), default=0) for n in self.results}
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
        if any(key in DOUBTS for key, _count in self.comparison.caveats):
            return "misread"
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
    def cheapest(self) -> Standing | None:
        return min(self.qualified, key=lambda s: by_cost(s.simulated_cost, s)) if self.finding == "winner" else None

    @cached_property
    def is_close(self) -> bool:
        """Today's strategy qualifies, and another is cheaper by no more than the noise."""
        today, cheapest = self.comparison.baseline, self.cheapest
        if today is None or today not in self.qualified or cheapest is None or cheapest is today:
            return False
        gain = self.comparison.gain(cheapest)
        return (
            gain is not None and gain.value > 0 and (gain.holds(0) or gain.value < NOISE * (today.simulated_cost or 0))
        )

    @cached_property
    def winner(self) -> Standing | None:
        winner, whole = self.comparison.baseline if self.is_close else self.cheapest, self.comparison.keep_all
        # A log that kept everything goes by the name that has code.
        return whole if winner and winner.run.is_read and not winner.cuts and whole in self.qualified else winner

    @property
    def stays(self) -> bool:
        """Whether the winner does what is done today."""
        today, winner = self.comparison.baseline, self.winner
        if today is None or winner is None or today not in self.qualified:
            return False
        return winner is today or (bool(winner.costs) and winner.simulated_costs == today.simulated_costs)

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
        """Rivals that act on the clock, and were priced with breaks that their replay did not have."""
        share, won = self.comparison.pricing.pauses, self.winner.strategy if self.winner else None
        rivals = [s for s in self.qualified if won and s.strategy != won and reads_the_clock(s.strategy)]
        return [s for s in rivals if share and s.setup.break_share != share]

    @property
    def nothing_was_cut(self) -> bool:
        return len(self.finished) > 1 and not any(standing.cuts for standing in self.finished)

    @cached_property
    def cheaper_but_not_judged(self) -> Standing | None:
        """The strategy that would be the cheapest, if only a weak model had not stood in for a real one."""
        waiting = [s for s in self.contenders if s.weak_model and s.fits and s.sound]
        return min(waiting, key=lambda standing: by_cost(standing.cost, standing), default=None)

    @property
    def has_unknown_facts(self) -> bool:
        judged = [standing for standing in self.contenders if not standing.unmeasured]
        return any(f.status == "unknown" for s in judged for run in s.finished.values() for f in run.facts)

    @property
    def answers_miss_the_bar(self) -> bool:
        if self.winner is None or is_local(self.winner.setup.model):
            return False
        right, asked = self.winner.answers
        return right < self.comparison.keep * asked - 1e-9

    @cached_property
    def near_the_bar(self) -> list[Standing]:
        """Contenders that more conversations could put on the other side of it."""
        keep = self.comparison.keep
        judged = [s for s in self.contenders if not s.unmeasured]
        usable = [s for s in judged if s.cuts and s.fits and not s.untested and not s.unproven(keep)]
        return [s for s in usable if keep > 0 and s.score_interval and s.score_interval.holds(keep)]

    @cached_property
    def near_in_cost(self) -> list[Standing]:
        """Others that qualify and might be the cheaper, going by the difference in each conversation."""
        winner = self.cheapest
        if winner is None or len(winner.costs) < 2:
            return []
        costs = winner.simulated_costs
        gaps = {s: {n: s.simulated_costs[n] - cost for n, cost in costs.items()} for s in self.qualified if s.costs}
        return [s for s, gap in gaps.items() if any(gap.values()) and winner.sample.mean(gap).holds(0)]

    @property
    def settled(self) -> bool:
        """Whether a larger sample would say nothing new."""
        cost = self.winner.cost_interval if self.winner else None
        precise = cost is None or cost.margin <= SETTLED_COST_MARGIN * cost.value
        return precise and not self.near_the_bar and not self.near_in_cost

    @cached_property
    def bill_checks(self) -> dict[int, BillCheck]:
        comparison, found = self.comparison, dict[int, BillCheck | None]()
        whole, pricing = comparison.keep_all, comparison.pricing
        if pricing.ignore_times:  # The log was billed for its own breaks.
            pricing = pricing.model_copy(update={"pauses": 0.0, "ignore_times": False})
        for number in comparison.standings[0].sample.numbers:
            script = comparison.results[number][0].worded.script
            if read := logged_ledger(script):
                found[number] = check_requests(script, read, pricing)
            elif script.billed and whole and whole.setup.replies == "recorded" and number in whole.bills:
                found[number] = check_totals(script, whole.runs[number].priced(pricing).rows, pricing)
        return {number: check for number, check in found.items() if check}

    @cached_property
    def bill_check(self) -> BillCheck | None:
        return sum(self.bill_checks.values(), BillCheck()) if self.bill_checks else None


def by_cost(cost: float | None, standing: Standing) -> tuple[float, bool]:
    """On equal cost the simplest comes first."""
    return round(cost or 0.0, 12), standing.strategy != BASELINE
