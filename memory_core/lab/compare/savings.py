"""Works out what a strategy saves against the baseline, and how that saving is spread over a set."""

from dataclasses import dataclass
from functools import cached_property

from memory_core.lab.compare.candidate import Candidate

NOISE = 0.02
"""Costs nearer than this share are called the same."""
NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Figures:
    """Holds a strategy's dollars for the average conversation. Each is None when it is not known."""

    cost: float | None
    cost_high: float | None
    """The cost if the model looks up three times as much as the replay needed."""
    baseline: float | None
    baseline_high: float | None
    """The baseline's two costs on the same terms."""

    @property
    def saving(self) -> float | None:
        return None if self.baseline is None or self.cost is None else self.baseline - self.cost

    @property
    def saving_low(self) -> float | None:
        """Return the smaller of the savings at the two amounts of looking up."""
        if self.saving is None or self.baseline_high is None or self.cost_high is None:
            return None
        return min(self.saving, self.baseline_high - self.cost_high)


@dataclass(frozen=True, eq=False)
class Switch:
    """Weighs a change from today's strategy to another, beyond what turning caching on would save.

    The costs of both must be known.
    """

    today: Candidate
    rival: Candidate

    @cached_property
    def share(self) -> float:
        """Return the saving over all the conversations, as a share of what they cost today."""
        return _share_saved(self.today.costs.mean_with_caching, self.rival.cost)

    @property
    def low_end_saves(self) -> bool:
        """Return whether the change still saves if the model looks up three times as much."""
        before = self.today.cost_high if self.today.costs.look_ups else self.today.costs.mean_with_caching
        return _share_saved(before, self.rival.cost_high) > 0

    @cached_property
    def shares(self) -> dict[int, float]:
        """Return each conversation's saving, as a share of its own cost."""
        return {
            number: _share_saved(self.today.costs.by_conversation_with_caching[number], cost)
            for number, cost in self.rival.costs.by_conversation.items()
        }

    @cached_property
    def margin(self) -> float:
        """Return how far the share may be off for conversations to come, 19 times in 20. It is 0 outside a set."""
        return self.rival.sample.mean(self.shares).margin if len(self.shares) > 1 else 0.0

    @property
    def counts_requests(self) -> bool:
        """Return whether length is counted in requests, as for agents that take many steps, and not in turns."""
        runs = self.rival.finished.values()
        return 2 * sum(run.goes_by_request for run in runs) >= len(runs)

    @cached_property
    def gains_from(self) -> int | None:
        """Return the length from which conversations gain, if no longer one loses and the shorter ones gain little."""
        by_request, before = self.counts_requests, self.today.costs.by_conversation_with_caching
        lengths = {
            number: run.requests.steps if by_request else len(run.script.turns)
            for number, run in self.rival.finished.items()
        }
        longest_loser = max((lengths[number] for number, share in self.shares.items() if share < -NOISE), default=0)
        gains = {number: share * before[number] for number, share in self.shares.items() if share > NOISE}
        start = min((lengths[number] for number in gains if lengths[number] > longest_loser), default=0)
        from_long_ones = sum(gain for number, gain in gains.items() if lengths[number] >= start)
        return start if min(lengths.values()) < start and from_long_ones >= NEARLY_ALL * sum(gains.values()) else None

    @property
    def is_mixed(self) -> bool:
        """Return whether some conversations gain and others lose, by no pattern, so that the sum may be luck."""
        some_lose = any(share < -NOISE for share in self.shares.values())
        return some_lose and self.share < self.margin and self.gains_from is None

    @property
    def is_worth_it(self) -> bool:
        """Return whether the saving is large enough, and sure enough, to advise the change."""
        return self.share >= NOISE and self.low_end_saves and not self.is_mixed

    @property
    def changes_nothing(self) -> bool:
        """Return whether every conversation would cost the same."""
        return all(abs(share) < 1e-9 for share in self.shares.values())


def _share_saved(before: float | None, after: float | None) -> float:
    return 1 - after / before if before and after is not None else 0.0
