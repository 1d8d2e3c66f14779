"""Adds a run's priced requests up into the few numbers that strategies are compared by."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from memory_core.lab.measure.costing import PricedRequest, by_turn, price_requests, total, turn_costs
from memory_core.lab.measure.prices import Pricing, list_price
from memory_core.lab.measure.request_table import RequestTable


class Totals(NamedTuple):
    """Holds one run's costs and largest request, at one pricing."""

    running: list[float]
    """The cost up to the end of each turn. Empty when the cost is unknown."""
    running_high: list[float]
    """The same for a model that looks up far more."""
    running_with_caching: list[float]
    """The same as `running`, except for a log whose agent never turned caching on."""
    largest_prompt: int
    overflows_at: int | None
    """The first turn with a request that is too long for its model."""

    @property
    def cost(self) -> float | None:
        """Return the whole run's cost, or None if it is unknown."""
        return self.running[-1] if self.running else None

    def cheaper_after(self, baseline: "Totals") -> int | None:
        """Return the turn after which the running cost stays below the baseline's, or None if it ends no lower."""
        is_cheaper = [cost < other - 1e-12 for cost, other in zip(self.running, baseline.running, strict=False)]
        if not is_cheaper or not is_cheaper[-1]:
            return None
        return max((turn for turn, cheaper in enumerate(is_cheaper, 1) if not cheaper), default=0)


def run_totals(table: RequestTable, high: RequestTable, pricing: Pricing, failed: bool, is_from_log: bool) -> Totals:
    """Price a run's requests, and add them up.

    Args:
        table: The run's requests.
        high: The same for a model that looks up far more. It is `table` itself if nothing was looked up.
        pricing: The models' prices, and how the prompt cache behaves.
        failed: Whether the run stopped early, which leaves its cost unknown.
        is_from_log: Whether this is the log's own run, which is known to have fitted the model's window.
    """
    requests = price_requests(table, pricing)
    running = [] if failed else _running([total(request.cost for request in turn) for turn in by_turn(requests)])
    running_high = running_with_caching = running
    if running and high is not table:
        running_high = _running(turn_costs(high, pricing))
    if running and table.uncached:
        running_with_caching = _running(turn_costs(replace(table, uncached=False), pricing))
    largest_prompt = max((request.input_tokens for request in requests), default=0)
    overflows = (request.line.turn for request in requests if _overflows(request))
    overflows_at = None if is_from_log else next(overflows, None)
    return Totals(running, running_high, running_with_caching, largest_prompt, overflows_at)


def _running(costs: Sequence[float | None]) -> list[float]:
    """Return the running sum of some costs, or nothing if one is unknown."""
    return [] if None in costs else list(accumulate(cost or 0.0 for cost in costs))


def _overflows(request: PricedRequest) -> bool:
    """Return whether a request is too long for its model.

    If the log's own request was longer than the listed window too, the list is wrong, and nothing overflows.
    """
    price, logged = request.price, request.line.logged
    if not price.window or request.input_tokens <= price.window:
        return False
    was_sent_more = logged is not None and logged.model == price.model and logged.input_tokens > price.window
    return not (was_sent_more and price.window == list_price(price.model).window)
