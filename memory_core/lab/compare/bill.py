"""A run's ledger at some prices, turn by turn."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from memory_core.lab.measure.ledger import Ledger
from memory_core.lab.measure.prices import Pricing, list_price
from memory_core.lab.measure.table import (
    PricedRequest,
    RequestRow,
    Row,
    by_turn,
    price_requests,
    request_table,
    total,
    turn_costs,
    turn_table,
)


class Bill:
    """What one run costs.

    Args:
        ledger: The run.
        ledger_high: The same run by a model that looks up far more. It is `ledger` itself if nothing was looked up.
        pricing: The terms.
        failed: Whether the run stopped early, which leaves its cost unknown.
        is_read: Whether it is the log's own run, which is known to have fitted the model's window.
    """

    def __init__(self, ledger: Ledger, ledger_high: Ledger, pricing: Pricing, failed: bool, is_read: bool) -> None:
        self._ledger, self._pricing = ledger, pricing
        requests = price_requests(ledger, pricing)
        self.running = [] if failed else _running([total(one.cost for one in turn) for turn in by_turn(requests)])
        """The cost up to the end of each turn. Empty when it is unknown."""
        self.running_high = self.running_with_caching = self.running
        if self.running and ledger_high is not ledger:
            self.running_high = _running(turn_costs(ledger_high, pricing))
        if self.running and ledger.uncached:
            self.running_with_caching = _running(turn_costs(replace(ledger, uncached=False), pricing))
        self.cost = self.running[-1] if self.running else None
        self.largest_prompt = max((request.input_tokens for request in requests), default=0)
        self.overflows_at = None if is_read else next((one.line.turn for one in requests if _overflows(one)), None)

    @property
    def requests(self) -> list[PricedRequest]:
        return price_requests(self._ledger, self._pricing)

    @property
    def rows(self) -> list[Row]:
        return turn_table(self._ledger, self._pricing)

    @property
    def request_rows(self) -> list[RequestRow]:
        return request_table(self._ledger, self._pricing)

    def cheaper_after(self, baseline: "Bill") -> int | None:
        """Return the turn after which its running cost stays below the baseline's."""
        below = [own < other - 1e-12 for own, other in zip(self.running, baseline.running, strict=False)]
        if not below or not below[-1]:
            return None
        return max((turn for turn, cheaper in enumerate(below, 1) if not cheaper), default=0)


def _running(costs: Sequence[float | None]) -> list[float]:
    return [] if None in costs else list(accumulate(cost or 0.0 for cost in costs))


def _overflows(request: PricedRequest) -> bool:
    """Return whether a request is too long for its model. A log that was sent more disproves the listed window."""
    price, logged = request.price, request.line.logged
    if not price.window or request.input_tokens <= price.window:
        return False
    was_sent_more = logged is not None and logged.model == price.model and logged.input_tokens > price.window
    return not (was_sent_more and price.window == list_price(price.model).window)
