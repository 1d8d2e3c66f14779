"""Which strategy to ship: the cheapest that remembers enough and fits the context window.

This is data only. report/verdict_text.py puts it into words.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.map import Map
from memory_core.lab.compare.standing import Standing
from memory_core.lab.measure.bill_check import BillCheck, check_bill
from memory_core.lab.strategies.registry import BASELINE, reads_the_clock

Finding = Literal["winner", "all failed", "nothing to check", "none qualifies", "price unknown"]
SETTLED_COST_MARGIN = 0.1
SAME_COST = 0.005
"""Costs nearer than this share are called the same."""


@dataclass(frozen=True, eq=False)
class Verdict:
    comparison: Comparison
    finding: Finding
    winner: Standing | None
    finished: list[Standing]
    qualified: list[Standing]

    @property
    def contenders(self) -> list[Standing]:
        """The winner, and those cheap enough to have won."""
        cost = self.winner.cost if self.winner else None
        return [s for s in self.finished if s is self.winner or cost is None or s.cost is None or s.cost < cost]

    @property
    def saving(self) -> float | None:
        """On the average conversation, against the baseline."""
        baseline = self.comparison.baseline
        if self.winner is None or self.winner.cost is None or baseline is None or baseline.cost is None:
            return None
        return baseline.cost - self.winner.cost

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
        usable = [s for s in self.contenders if s.cuts and s.fits and not s.untested]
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
    def map(self) -> Map:
        return Map.of(self.comparison)

    @cached_property
    def bill_check(self) -> BillCheck | None:
        whole = self.comparison.keep_all
        if whole is None or whole.setup.replies != "recorded":
            return None
        logged = ((run.script, whole.bills[number]) for number, run in whole.finished.items() if run.script.billed)
        checks = [check for script, bill in logged if (check := check_bill(script, bill.rows, whole.pricing))]
        return sum(checks, BillCheck()) if checks else None


def cheapest(standings: Iterable[Standing]) -> Standing:
    """On equal cost the simplest wins, and then the first."""
    return min(standings, key=lambda standing: (round(standing.cost or 0.0, 12), standing.strategy != BASELINE))


@lru_cache(maxsize=8)
def decide(comparison: Comparison) -> Verdict:
    finished = [standing for standing in comparison.standings if not standing.failed]
    qualified = [standing for standing in finished if standing.qualifies(comparison.keep)]
    finding: Finding = "winner"
    if not finished:
        finding = "all failed"
    elif not any(checks.made for standing in finished for checks in standing.checks.values()):
        finding = "nothing to check"
    elif not qualified:
        finding = "none qualifies"
    elif len(qualified) > 1 and any(standing.cost is None for standing in qualified):
        finding = "price unknown"
    return Verdict(comparison, finding, cheapest(qualified) if finding == "winner" else None, finished, qualified)
