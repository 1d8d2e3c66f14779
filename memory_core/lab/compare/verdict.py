"""Decides which of a comparison's strategies to ship, and how sure that is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.savings import NOISE, Switch
from memory_core.lab.strategies.registry import BASELINE, reads_the_clock
from memory_core.records.record import is_local

Finding = Literal["winner", "misread", "all failed", "nothing to check", "none qualifies", "price unknown"]
SETTLED_COST_MARGIN = 0.1
"""A sample is large enough once the winner's cost is known to within this share."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """Decides which strategy to ship: the cheapest that remembers enough and fits. report/ puts that into words."""

    candidates: list[Candidate]
    keep: float
    """The bar: the share of the checks that a strategy must pass."""
    baseline: Candidate | None
    """The strategy that savings are measured against."""
    keep_all: Candidate | None
    is_misread: bool
    """Whether the log was probably read wrongly, so that nothing can be advised."""

    def switch_to(self, candidate: Candidate) -> Switch | None:
        """Return how a strategy compares with the baseline chat by chat, if both costs are known."""
        if self.baseline and self.baseline.costs.by_conversation and candidate.costs.by_conversation:
            return Switch(self.baseline, candidate)
        return None

    @cached_property
    def finished(self) -> list[Candidate]:
        """Return the strategies whose runs did not fail."""
        return [candidate for candidate in self.candidates if not candidate.failed]

    @cached_property
    def qualified(self) -> list[Candidate]:
        """Return the strategies that may win."""
        return [candidate for candidate in self.finished if candidate.qualifies(self.keep)]

    @cached_property
    def finding(self) -> Finding:
        """Return "winner", or the reason why there is none."""
        if self.is_misread:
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
        today, keep_all, eligible = self.baseline, self.keep_all, self.qualified
        if today in eligible:
            switches = filter(None, map(self.switch_to, eligible))
            eligible = [switch.rival for switch in switches if switch.is_worth_it] or [today]
        winner = min(eligible, key=lambda candidate: by_cost(candidate.cost_high, candidate))
        # A log that kept everything goes by the name that has code.
        if winner.run.is_from_log and keep_all in self.qualified and self._is_like_today(keep_all):
            return keep_all
        return winner

    def _is_like_today(self, candidate: Candidate) -> bool:
        """Return whether a strategy is the baseline, or costs the same in every conversation."""
        switch = self.switch_to(candidate)
        return candidate is self.baseline or bool(switch and switch.changes_nothing)

    @property
    def stays(self) -> bool:
        """Return whether the winner does what is done today."""
        return self.winner is not None and self.baseline in self.qualified and self._is_like_today(self.winner)

    @cached_property
    def declined(self) -> Switch | None:
        """Return the switch to a cheaper strategy that qualifies, if its saving is too small or unsure to advise."""
        switch = self.switch_to(self.cheapest) if self.stays and self.cheapest else None
        return switch if switch and switch.share > 1e-9 else None

    @property
    def advises_switch(self) -> bool:
        """Return whether to change strategy: because that saves, or because today's forgets or outgrows the model."""
        today, winner = self.baseline, self.winner
        if winner is None or self.stays:
            return False
        if today is None or today.memory.forgets(self.keep) or not today.fits or not today.sound:
            return True
        switch = self.switch_to(winner)
        return bool(switch and switch.is_worth_it)

    @property
    def advises_caching(self) -> bool:
        """Return whether the baseline is a log whose agent never turned caching on, and would gain by it."""
        today = self.baseline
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
        keep = self.keep
        unproven = [
            candidate
            for candidate in self.contenders
            if candidate.fits and not candidate.dropped and candidate.memory.unproven(keep)
        ]
        return min(unproven, key=lambda candidate: by_cost(candidate.cost, candidate), default=None)

    @property
    def priced_with_other_breaks(self) -> list[Candidate]:
        """Return the rivals that act on the clock, and were priced with breaks that their replay did not have."""
        if self.winner is None or not (share := self.winner.pricing.pauses):
            return []
        rivals = [candidate for candidate in self.qualified if candidate.strategy != self.winner.strategy]
        return [rival for rival in rivals if reads_the_clock(rival.strategy) and rival.setup.break_share != share]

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
        return right < self.keep * asked - 1e-9

    @cached_property
    def near_the_bar(self) -> list[Candidate]:
        """Return the contenders that more conversations could put on the other side of the bar."""
        keep = self.keep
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
