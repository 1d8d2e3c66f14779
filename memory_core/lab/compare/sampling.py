"""Chooses which of a big set's conversations to replay, and says how sure a figure from them is."""

import math
import random
from bisect import bisect_left
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate
from statistics import NormalDist, fmean, variance

from memory_core.logs.script import Script, per_script
from memory_core.records.record import Data

SAMPLED_ABOVE = 300
SIZES = (100, 200, 300, 400, 500)
"""The sizes of the samples. The first only gives a page something to show: a sample never stops there."""
STRATA = 20
CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Stratum(Data):
    """Describes a group of conversations of about one length."""

    size: int
    drawn: tuple[int, ...]
    """The numbers of those that are replayed."""


@dataclass(frozen=True)
class Interval:
    """Holds an estimate, and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        """Return the distance from the estimate to the farther end."""
        return max(self.value - self.low, self.high - self.value)

    def holds(self, value: float) -> bool:
        """Return whether a value lies inside the interval."""
        return self.low <= value <= self.high


class Sample(Data):
    """Holds the conversations that were drawn from a set. Its methods take a value for each, by its number."""

    strata: tuple[Stratum, ...]

    @classmethod
    def whole(cls, numbers: Iterable[int]) -> "Sample":
        """Return the sample that holds every conversation of a set."""
        drawn = tuple(numbers)
        return cls(strata=(Stratum(size=len(drawn), drawn=drawn),))

    def only(self, numbers: Container[int]) -> "Sample":
        """Return the sample without the other conversations. Those that remain stand for their whole strata."""
        strata = (
            Stratum(size=stratum.size, drawn=tuple(number for number in stratum.drawn if number in numbers))
            for stratum in self.strata
        )
        return Sample(strata=tuple(strata))

    @property
    def numbers(self) -> list[int]:
        """Return the numbers of the conversations that were drawn, in order."""
        return sorted(number for stratum in self.strata for number in stratum.drawn)

    @property
    def population(self) -> int:
        """Count the conversations of the whole set."""
        return sum(stratum.size for stratum in self.strata)

    def _values_by_stratum(self, values: Mapping[int, float]) -> list[tuple[int, list[float]]]:
        """Return the size of each stratum that has values, with those values."""
        groups = [
            (stratum.size, [values[number] for number in stratum.drawn if number in values]) for stratum in self.strata
        ]
        return [(size, drawn) for size, drawn in groups if drawn]

    def average(self, values: Mapping[int, float]) -> float:
        """Estimate the mean over the whole set, weighting each stratum by its size."""
        groups = self._values_by_stratum(values)
        return sum(size * fmean(drawn) for size, drawn in groups) / sum(size for size, drawn in groups)

    def quantile(self, values: Mapping[int, float], share: float) -> float:
        """Estimate the value below which a share of the whole set lies."""
        weighed = sorted(
            (value, size / len(drawn)) for size, drawn in self._values_by_stratum(values) for value in drawn
        )
        reached = list(accumulate(weight for value, weight in weighed))
        return weighed[bisect_left(reached, share * reached[-1])][0]

    def _variance(self, values: Mapping[int, float]) -> float:
        """Return the average's variance. A set replayed whole is taken as a sample of the chats still to come."""
        groups = self._values_by_stratum(values)
        population = sum(size for size, drawn in groups)
        total = 0.0
        for size, drawn in groups:
            if len(drawn) > 1:
                share_not_drawn = 1 - len(drawn) / size if len(self.strata) > 1 else 1
                total += (size / population) ** 2 * variance(drawn) / len(drawn) * share_not_drawn
        return total

    def mean(self, values: Mapping[int, float]) -> Interval:
        """Estimate the mean over the whole set, with Student's interval."""
        value, margin = self.average(values), _student_t(len(values) - 1) * math.sqrt(self._variance(values))
        return Interval(value, value - margin, value + margin)

    def share(self, passed: Mapping[int, bool]) -> Interval:
        """Return the share that passed of the conversations that could be checked, with Wilson's interval."""
        checked = self.average({number: number in passed for number in self.numbers})
        share = self.average({number: passed.get(number, False) for number in self.numbers}) / checked
        residuals = {number: (passed[number] - share) / checked if number in passed else 0.0 for number in self.numbers}
        spread = self._variance(residuals)
        weights = [
            stratum.size / len(stratum.drawn) for stratum in self.strata for number in stratum.drawn if number in passed
        ]
        # The count is the size that a plain random sample would need in order to be this sure.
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


def _student_t(freedom: int) -> float:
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
    total_cost, reached = sum(costs[number] for number in others), 0.0
    groups: list[list[int]] = [[] for place in range(STRATA)]
    for number in others:
        groups[min(int(reached * STRATA), STRATA - 1)].append(number)
        reached += (1 / len(others) + costs[number] / total_cost) / 2
    shuffle = random.Random(seed)
    shuffled = [[longest], *(shuffle.sample(group, len(group)) for group in groups if group)]
    samples = [_deal_sample(shuffled, size) for size in SIZES if size < len(costs)]
    return [*samples, Sample.whole(costs)] if len(costs) <= SIZES[-1] else samples


def _deal_sample(groups: list[list[int]], count: int) -> Sample:
    """Deal a sample from each group in turn, so that what a small group lacks comes from the others."""
    dealt = [group[place] for place in range(count) for group in groups if place < len(group)]
    strata = tuple(Stratum(size=len(group), drawn=tuple(group[:count])) for group in groups)
    return Sample(strata=strata).only(set(dealt[:count]))
