"""Lists a log's requests that missed the prompt cache, what that cost, and what a longer cache would save."""

from dataclasses import dataclass, replace
from math import inf

from memory_core.lab.measure.costing import price_requests, total, turn_costs
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.measure.request_table import MissCause, RequestTable

SMALLEST_MISS = 1024
"""Caches round their reads, so a request that falls short by fewer tokens is not said to have missed."""


@dataclass(frozen=True)
class CacheMiss:
    """Describes one request that paid again for tokens that it could have read from the cache."""

    request: int
    """The request's number, from 1, as in the CSV of requests."""
    turn: int
    tokens: int
    """The tokens that it could have read from the cache, and paid for again."""
    cost_usd: float | None
    """What it cost beyond a request that had read them."""
    cause: MissCause
    pause: float | None
    """Seconds since the previous request."""


def cache_misses(table: RequestTable, pricing: Pricing) -> list[CacheMiss]:
    """List the requests that read less than a cache that never expires or fails would have given them.

    Args:
        table: The run that a log holds.
        pricing: The prices, with the log's own breaks.
    """
    if table.uncached:
        return []
    # The same requests are priced again with no pauses and no logged misses, and the two are compared.
    warm_lines = tuple(line._replace(pause=0.0, shares_logged_miss=False) for line in table.lines)
    both = zip(price_requests(table, pricing), price_requests(replace(table, lines=warm_lines), pricing), strict=True)
    misses, number, pause = [], 0, None
    for real, warm in both:
        line = real.line
        if line.pause is not None:  # The pauses before requests that were not billed add up.
            pause = (pause or 0) + line.pause
        if not line.billed:
            continue
        number += 1
        if line.logged and line.logged.read is not None and warm.read - real.read >= SMALLEST_MISS:
            cost = None if real.cost is None or warm.cost is None else real.cost - warm.cost
            cause = line.logged.cause
            lifetime = real.price.cache.lifetime or inf
            expired_with_this_lifetime = lifetime < line.logged.lifetime and lifetime < (pause or 0)
            if cause in ("text changed", "unknown") and expired_with_this_lifetime:
                cause = "break"
            misses.append(CacheMiss(number, line.turn, round(warm.read - real.read), cost, cause, pause))
        pause = None
    return misses


def longer_cache(table: RequestTable, pricing: Pricing) -> tuple[float, float] | None:
    """Return the longer lifetime that the log's provider sells, and what the log would cost with it."""
    assert table.log
    price = pricing.price_of(table.log.first.model, table.log.has_hour_cache)
    lifetime = price.cache.long_lifetime
    if lifetime is None or price.cache.extended or table.uncached:
        return None
    longer = pricing.model_copy(update={"agent": price.lasting(lifetime), "logged_lifetimes": False})
    others = (pricing.agent, *pricing.logged_models) if pricing.logged_models else ()
    cost = total(turn_costs(table, longer.model_copy(update={"logged_models": others})))
    return None if cost is None else (lifetime, cost)
