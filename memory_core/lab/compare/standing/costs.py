"""What a strategy costs over the conversations of a comparison, and whether it fits the model."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from memory_core.lab.compare.as_ran import own_terms
from memory_core.lab.compare.bill import Bill
from memory_core.lab.compare.sampling import Interval, percentile
from memory_core.lab.compare.standing.runs import StrategyRuns
from memory_core.lab.measure.table import Row, look_up_cost


class Spending(NamedTuple):
    """Where the money goes in the average conversation."""

    input_tokens: float
    cached_share: float
    summariser_cost: float


class Costs(StrategyRuns):
    """Each mapping is by conversation number, and is empty when any cost is unknown."""

    @property
    def bill(self) -> Bill:
        """The bill of the first conversation."""
        return self.run.priced(self.pricing)

    @property
    def rows(self) -> Sequence[Row]:
        """The first conversation's rows: by turn or, for an agent's run, by request."""
        return self.bill.request_rows if self.run.goes_by_request else self.bill.rows

    @cached_property
    def bills(self) -> dict[int, Bill]:
        return {number: run.priced(self.pricing) for number, run in self.finished.items()}

    def _each(self, running: Callable[[Bill], list[float]]) -> dict[int, float]:
        if self.failed or not all(bill.running for bill in self.bills.values()):
            return {}
        return {n: running(bill)[: self.turns][-1] for n, bill in self.bills.items()}

    def _average(self, costs: Mapping[int, float]) -> float | None:
        return self.sample.average(costs) if costs else None

    @cached_property
    def costs(self) -> dict[int, float]:
        return self._each(lambda bill: bill.running)

    @cached_property
    def costs_with_caching(self) -> dict[int, float]:
        """The same as `costs`, except for a log whose agent never turned caching on."""
        return self._each(lambda bill: bill.running_with_caching)

    @cached_property
    def cost(self) -> float | None:
        """The cost of the average conversation, which is what a bill adds up."""
        return self._average(self.costs)

    @cached_property
    def cost_high(self) -> float | None:
        """The cost if the model looks up three times as much as the replay needed."""
        return self._average(self._each(lambda bill: bill.running_high))

    @cached_property
    def cost_with_caching(self) -> float | None:
        return self._average(self.costs_with_caching)

    @cached_property
    def is_repriced(self) -> bool:
        """Whether it is the log's own run, on terms that make it cost something else than it was billed."""
        if not self.run.is_read or not self.costs:
            return False
        terms = own_terms(self.pricing, [run.worded.script for run in self.finished.values()])
        billed = sum(run.priced(terms).cost or 0 for run in self.finished.values())
        return not math.isclose(billed, sum(bill.cost or 0 for bill in self.bills.values()), rel_tol=0.001)

    @cached_property
    def cost_interval(self) -> Interval | None:
        """For a set: where the average cost of the conversations still to come is likely to lie."""
        if len(self.costs) < 2:
            return None
        found = self.sample.mean(self.costs)
        return Interval(found.value, max(0.0, found.low), found.high)

    @cached_property
    def spending(self) -> Spending:
        sent, cached, helpers = {}, {}, {}
        for number, bill in self.bills.items():
            requests = bill.requests
            sent[number] = sum(request.input_tokens for request in requests)
            cached[number] = sum(request.read for request in requests)
            helpers[number] = sum(request.helper_cost or 0 for request in requests)
        tokens = self.sample.average(sent)
        return Spending(tokens, self.sample.average(cached) / tokens if tokens else 0.0, self.sample.average(helpers))

    def cost_at(self, share: float) -> float | None:
        """Return a percentile of the conversations' costs, such as the median at 0.5."""
        return self._percentile(self.costs, share)

    def prompt_at(self, share: float) -> int | None:
        """Return a percentile of the conversations' largest requests."""
        size = self._percentile({number: bill.largest_prompt for number, bill in self.bills.items()}, share)
        return None if size is None else round(size)

    def _percentile(self, values: Mapping[int, float], share: float) -> float | None:
        if not values:
            return None
        is_weighted = len(self.sample.strata) > 1
        return self.sample.quantile(values, share) if is_weighted else percentile(values.values(), share)

    @property
    def look_ups(self) -> float:
        """The look-ups in the average conversation."""
        return self.sample.average({number: run.look_ups for number, run in self.finished.items()})

    def look_ups_to_spend(self, saving: float) -> float:
        """Return how many look-ups the average conversation could make in all before a saving was gone."""
        acted = [run for run in self.finished.values() if run.checks.cut] or self.finished.values()
        return self.look_ups + saving / fmean(look_up_cost(run.ledger, self.pricing) for run in acted)

    @cached_property
    def fits(self) -> bool:
        """Whether every request fits the model's context window."""
        last = self.turns or math.inf
        return all(bill.overflows_at is None or bill.overflows_at > last for bill in self.bills.values())
