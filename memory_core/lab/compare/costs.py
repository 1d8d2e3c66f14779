"""Works out what one strategy costs over the conversations of a comparison."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from memory_core.lab.compare.as_ran import billed_pricing
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import Interval, Sample, percentile
from memory_core.lab.measure.costing import Row, look_up_cost, price_requests, request_rows, turn_rows
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.measure.totals import Totals


class Spending(NamedTuple):
    """Shows where the money goes in the average conversation."""

    input_tokens: float
    cached_share: float
    summariser_cost: float


@dataclass(frozen=True, eq=False)
class Costs:
    """Gives a candidate's costs in dollars. When any cost is unknown, the mappings are empty and the means None."""

    first: Run
    """The run of the first conversation, which outside a set is the only one."""
    runs: dict[int, Run]
    """The finished runs, by conversation number."""
    failed: bool
    """Whether another run failed, which leaves the costs unknown."""
    pricing: Pricing
    sample: Sample
    turns: int | None
    """Where to take each conversation to have stopped."""

    @property
    def first_totals(self) -> Totals:
        return self.first.totals(self.pricing)

    @cached_property
    def turn_rows(self) -> list[Row]:
        """Return a row for each turn of the first conversation."""
        return turn_rows(self.first.requests, self.pricing)

    @cached_property
    def chart_rows(self) -> Sequence[Row]:
        """Return the first conversation's rows: by turn or, for an agent's run, by request."""
        return request_rows(self.first.requests, self.pricing) if self.first.goes_by_request else self.turn_rows

    @cached_property
    def totals(self) -> dict[int, Totals]:
        return {number: run.totals(self.pricing) for number, run in self.runs.items()}

    @cached_property
    def by_conversation(self) -> dict[int, float]:
        """Return each conversation's cost, by its number."""
        return self._each(lambda totals: totals.running)

    @cached_property
    def by_conversation_with_caching(self) -> dict[int, float]:
        """Return the same as `by_conversation`, except for a log whose agent never turned caching on."""
        return self._each(lambda totals: totals.running_with_caching)

    @cached_property
    def mean(self) -> float | None:
        """Return the cost of the average conversation, which is what a bill adds up."""
        return self._average(self.by_conversation)

    @cached_property
    def mean_high(self) -> float | None:
        """Return the mean for a model that looks up three times as much as the replay needed."""
        return self._average(self._each(lambda totals: totals.running_high))

    @cached_property
    def mean_with_caching(self) -> float | None:
        return self._average(self.by_conversation_with_caching)

    @cached_property
    def interval(self) -> Interval | None:
        """Return, for a set, where the mean of the conversations still to come is likely to lie."""
        if len(self.by_conversation) < 2:
            return None
        mean = self.sample.mean(self.by_conversation)
        return Interval(mean.value, max(0.0, mean.low), mean.high)

    @cached_property
    def is_repriced(self) -> bool:
        """Return whether this is the log's own run, on terms that make it cost something else than it was billed."""
        if not self.first.is_from_log or not self.by_conversation:
            return False
        as_billed = billed_pricing(self.pricing, [run.with_words.script for run in self.runs.values()])
        billed = sum(run.totals(as_billed).cost or 0 for run in self.runs.values())
        return not math.isclose(billed, sum(totals.cost or 0 for totals in self.totals.values()), rel_tol=0.001)

    @cached_property
    def spending(self) -> Spending:
        """Return the average conversation's input tokens, their share read from the cache, and its summaries' cost."""
        sent, cached, summariser = {}, {}, {}
        for number, run in self.runs.items():
            requests = price_requests(run.requests, self.pricing)
            sent[number] = sum(request.input_tokens for request in requests)
            cached[number] = sum(request.read for request in requests)
            summariser[number] = sum(request.summary_cost or 0 for request in requests)
        tokens = self.sample.average(sent)
        cached_share = self.sample.average(cached) / tokens if tokens else 0.0
        return Spending(tokens, cached_share, self.sample.average(summariser))

    def percentile(self, share: float) -> float | None:
        """Return a percentile of the conversations' costs, such as the median at 0.5."""
        return self._percentile(self.by_conversation, share)

    def prompt_percentile(self, share: float) -> int | None:
        """Return a percentile of the sizes of the conversations' largest requests."""
        size = self._percentile({number: totals.largest_prompt for number, totals in self.totals.items()}, share)
        return None if size is None else round(size)

    @property
    def look_ups(self) -> float:
        """Count the look-ups in the average conversation."""
        return self.sample.average({number: run.look_ups for number, run in self.runs.items()})

    def look_ups_to_spend(self, saving: float) -> float:
        """Return how many look-ups the average conversation could make in all before a saving was gone."""
        acted = [run for run in self.runs.values() if run.checks.cut] or self.runs.values()
        return self.look_ups + saving / fmean(look_up_cost(run.requests, self.pricing) for run in acted)

    def _each(self, running: Callable[[Totals], list[float]]) -> dict[int, float]:
        """Return where one of the running costs stands at the end of each conversation."""
        if self.failed or not all(totals.running for totals in self.totals.values()):
            return {}
        return {number: running(totals)[: self.turns][-1] for number, totals in self.totals.items()}

    def _average(self, costs: Mapping[int, float]) -> float | None:
        return self.sample.average(costs) if costs else None

    def _percentile(self, values: Mapping[int, float], share: float) -> float | None:
        """Return a percentile of the conversations' values, weighted if they are a sample of a larger set."""
        if not values:
            return None
        is_weighted = len(self.sample.strata) > 1
        return self.sample.quantile(values, share) if is_weighted else percentile(values.values(), share)
