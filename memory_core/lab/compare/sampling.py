"""Which of a big set's conversations to replay, and how sure a figure from them is."""

import math
import random
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate
from statistics import NormalDist, fmean, variance

from memory_core.logs.script import Script, per_script
from memory_core.records.record import Data

SAMPLED_ABOVE = 300
SIZES = (100, 200, 300, 400, 500)
"""The first only gives a page something to show: a sample never stops there."""
STRATA = 20
CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Stratum(Data):
    """Conversations of about one length."""

    size: int
    drawn: tuple[int, ...]


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return max(self.value - self.low, self.high - self.value)

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


class Sample(Data):
    strata: tuple[Stratum, ...]

    @classmethod
    def whole(cls, numbers: Iterable[int]) -> "Sample":
        drawn = tuple(numbers)
        return cls(strata=(Stratum(size=len(drawn), drawn=drawn),))

    @property
    def numbers(self) -> list[int]:
        return sorted(number for stratum in self.strata for number in stratum.drawn)

    @property
    def population(self) -> int:
        return sum(stratum.size for stratum in self.strata)

    def _groups(self, values: Mapping[int, float]) -> list[tuple[int, list[float]]]:
        groups = [(stratum.size, [values[n] for n in stratum.drawn if n in values]) for stratum in self.strata]
        return [(size, found) for size, found in groups if found]

    def average(self, values: Mapping[int, float]) -> float:
        groups = self._groups(values)
        return sum(size * fmean(found) for size, found in groups) / sum(size for size, found in groups)

    def quantile(self, values: Mapping[int, float], share: float) -> float:
        weighed = sorted((value, size / len(found)) for size, found in self._groups(values) for value in found)
        reached = list(accumulate(weight for value, weight in weighed))
        return weighed[bisect_left(reached, share * reached[-1])][0]

    def _variance(self, values: Mapping[int, float]) -> float:
        """Return the average's variance. A set replayed whole is taken as a sample of the chats still to come."""
        groups = self._groups(values)
        whole = sum(size for size, found in groups)
        return sum(
            (size / whole) ** 2 * variance(found) / len(found) * (1 - len(found) / size if len(self.strata) > 1 else 1)
            for size, found in groups
            if len(found) > 1
        )

    def mean(self, values: Mapping[int, float]) -> Interval:
        value, margin = self.average(values), _student(len(values) - 1) * math.sqrt(self._variance(values))
        return Interval(value, value - margin, value + margin)

    def share(self, passed: Mapping[int, bool]) -> Interval:
        """Return the share that passed of the conversations that could be checked, with Wilson's interval."""
        checked = self.average({number: number in passed for number in self.numbers})
        share = self.average({number: passed.get(number, False) for number in self.numbers}) / checked
        spread = self._variance({n: (passed[n] - share) / checked if n in passed else 0.0 for n in self.numbers})
        weights = [s.size / len(s.drawn) for s in self.strata for number in s.drawn if number in passed]
        # As many as a plain random sample would need to be this sure.
        count = sum(weights) ** 2 / sum(weight**2 for weight in weights)
        count = share * (1 - share) / spread if spread and len(self.strata) > 1 else count
        middle = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
        margin = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
        return Interval(share, max(0.0, min(share, middle - margin)), min(1.0, max(share, middle + margin)))


def percentile(values: Iterable[float], share: float) -> float:
    """Return a percentile, interpolated between the two nearest values as spreadsheets do."""
    ordered = sorted(values)
    position = share * (len(ordered) - 1)
    low, high = ordered[math.floor(position)], ordered[math.ceil(position)]
    return low + (high - low) * (position % 1)


def _student(freedom: int) -> float:
    """Return Student's t at 95%. The series is within 1% of it from three degrees of freedom."""
    if freedom < 3:
        return 4.303 if freedom == 2 else 12.706
    terms = (_Z**3 + _Z) / 4, (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96, (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3) / 384
    return _Z + sum(term / freedom**power for power, term in enumerate(terms, 1))


@per_script
def characters_sent(script: Script) -> int:
    """Estimate what keeping everything would send, well enough to rank by cost without counting a token."""
    history, sent = len(script.system), 0
    for turn in script.turns:
        history += len(turn.user) + len(turn.assistant or "")
        for step in turn.steps:
            history += len(step.say) + sum(len(call.result) for call in step.calls)
            sent += history
        sent += history
    return sent


def growing_samples(costs: Mapping[int, float], seed: int = 0) -> list[Sample]:
    """Draw samples that each hold the one before. `costs` need only be roughly in proportion to the real ones.

    Strata hold equal shares of a blend of count and cost, so long conversations are drawn far more often than short
    ones, and weigh less. The very longest is always drawn, since it decides what fits the context window.
    """
    *others, longest = sorted(costs, key=costs.__getitem__)
    whole, reached = sum(costs[number] for number in others), 0.0
    groups: list[list[int]] = [[] for place in range(STRATA)]
    for number in others:
        groups[min(int(reached * STRATA), STRATA - 1)].append(number)
        reached += (1 / len(others) + costs[number] / whole) / 2
    shuffle = random.Random(seed)
    shuffled = [[longest], *(shuffle.sample(group, len(group)) for group in groups if group)]
    return [_first(shuffled, size) for size in SIZES if size < len(costs)] + (
        [Sample.whole(costs)] if len(costs) <= SIZES[-1] else []
    )


def _first(groups: list[list[int]], count: int) -> Sample:
    """Deal a sample from each group in turn, so that what a small group lacks comes from the others."""
    dealt = [group[place] for place in range(count) for group in groups if place < len(group)]
    drawn = set(dealt[:count])
    return Sample(strata=tuple(Stratum(size=len(g), drawn=tuple(n for n in g[:count] if n in drawn)) for g in groups))
