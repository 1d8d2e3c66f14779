"""Works out what the prompt cache did to the bill of the logs in a comparison."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from memory_core.lab.compare.as_ran import billed_pricing, logged_requests
from memory_core.lab.compare.sampling import Sample
from memory_core.lab.measure.cache_misses import CacheMiss, cache_misses, longer_cache
from memory_core.lab.measure.costing import total, turn_costs
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.measure.request_table import RequestTable
from memory_core.logs.script import Script


@dataclass(frozen=True, eq=False)
class CacheReport:
    """Gives dollars for the average conversation that has usage, or None when a price is unknown."""

    scripts: dict[int, Script]
    """The conversations that have usage, by number."""
    pricing: Pricing
    sample: Sample

    @cached_property
    def _tables(self) -> dict[int, RequestTable]:
        return {number: table for number, script in self.scripts.items() if (table := logged_requests(script))}

    def _average(self, costs: Mapping[int, float | None]) -> float | None:
        known = {number: cost for number, cost in costs.items() if cost is not None}
        return self.sample.average(known) if len(known) == len(costs) else None

    @cached_property
    def _costs(self) -> dict[int, float | None]:
        return {number: total(turn_costs(table, self.pricing)) for number, table in self._tables.items()}

    @cached_property
    def cost(self) -> float | None:
        """Return what the logs' own requests cost on the comparison's terms."""
        return self._average(self._costs)

    @property
    def billed(self) -> float | None:
        """Return what all the logs together cost on the terms that they ran on."""
        terms = billed_pricing(self.pricing, list(self.scripts.values()))
        return total(cost for table in self._tables.values() for cost in turn_costs(table, terms))

    @cached_property
    def misses(self) -> dict[int, list[CacheMiss]]:
        """Return each conversation's cache misses. There are none while other breaks replace the log's."""
        is_what_if = self.pricing.ignore_times or self.pricing.pauses > 0
        return {
            number: [] if is_what_if else cache_misses(table, self.pricing) for number, table in self._tables.items()
        }

    @cached_property
    def miss_cost(self) -> float | None:
        """Return what the misses cost beyond hits."""
        return self._average(
            {number: total(miss.cost_usd for miss in misses) for number, misses in self.misses.items()}
        )

    @property
    def never_reads(self) -> bool:
        """Return whether the logs have several requests, of which none read anything from the cache."""
        reads = [line.reported_cached_tokens for table in self._tables.values() for line in table.lines if line.billed]
        return len(reads) > 2 * len(self._tables) and not any(reads)

    @cached_property
    def longer_lifetime(self) -> tuple[float, float] | None:
        """Return the longer lifetime that the provider sells, in seconds, and what the logs would cost with it."""
        offers = {
            number: offer for number, table in self._tables.items() if (offer := longer_cache(table, self.pricing))
        }
        if not offers or not self.pricing.caching:
            return None
        lifetime = Counter(seconds for seconds, _cost in offers.values()).most_common(1)[0][0]
        longer = {number: cost for number, (seconds, cost) in offers.items() if seconds == lifetime}
        cost = self._average(self._costs | longer)
        return None if cost is None else (lifetime, cost)

    @cached_property
    def cost_with_caching(self) -> float | None:
        """Return what the logs would cost had their agent asked for caching, or None if it did."""
        uncached = {number: replace(table, uncached=False) for number, table in self._tables.items() if table.uncached}
        costs = {number: total(turn_costs(table, self.pricing)) for number, table in uncached.items()}
        return self._average(self._costs | costs) if uncached else None
