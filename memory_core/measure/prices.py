"""What a model charges, in dollars per million tokens."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any

import genai_prices
from pydantic import Field

from memory_core.records import Data

DEFAULT_MODEL = "gpt-6-luna"
SUGGESTED_MODELS = (
    DEFAULT_MODEL,
    "gpt-6-sol",
    "claude-haiku-4-5",
    "claude-sonnet-4-6",
    "deepseek-v4-flash",
    "gemini-3.5-flash",
)
USUAL_CACHE_MINIMUM = 1024
# genai-prices does not list the shortest prefix that a provider caches.
_CACHE_MINIMUMS = {
    "claude-haiku-4-5": 4096,
    "claude-opus-4-5": 4096,
    "claude-opus-4-6": 4096,
    "claude-3-haiku": 2048,
    "claude-3-5-haiku": 2048,
    "deepseek": 64,
}

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Rates(Data):
    input: Dollars
    output: Dollars
    cache_read: Dollars
    cache_write: Dollars
    above: int = -1
    """They apply to requests of more input tokens than this."""


class Price(Data):
    model: str
    tiers: tuple[Rates, ...] = ()
    """Empty when the price is unknown."""
    window: int | None = Field(default=None, ge=0)
    cache_minimum: int = Field(default=USUAL_CACHE_MINIMUM, ge=0)
    source: str = "typed in"

    def cost(self, input_tokens: int, output_tokens: int, read: int = 0, written: int = 0) -> float | None:
        if not self.tiers:
            return None
        rates = [self.tiers[0], *(tier for tier in self.tiers if input_tokens > tier.above)][-1]
        plain = input_tokens - read - written
        inputs = plain * rates.input + read * rates.cache_read + written * rates.cache_write
        return (inputs + output_tokens * rates.output) / 1_000_000


class Pricing(Data):
    agent: Price
    summariser: Price
    caching: bool = True

    @property
    def words(self) -> str:
        if not self.agent.tiers:
            return f"with no price known for {self.agent.model}"
        return f"priced as {self.agent.model} {'with' if self.caching else 'without'} prompt caching"


def list_price(model: str) -> Price:
    # Some prices depend on the hour, so every look-up is for noon.
    return _list_price(model.strip(), datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0))


@lru_cache(maxsize=256)
def _list_price(model: str, noon: datetime) -> Price:
    try:
        found = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, genai_request_timestamp=noon)
    except LookupError:
        return Price(model=model, source="not in genai-prices")
    names = ("input", "output", "cache_read", "cache_write")
    listed = {name: vars(found.model_price).get(f"{name}_mtok") for name in names}
    tiers: list[Rates] = []
    if listed["input"] is not None and listed["output"] is not None:
        listed = {name: listed["input"] if price is None else price for name, price in listed.items()}
        starts = {tier.start for price in listed.values() for tier in getattr(price, "tiers", ())}
        for above in [-1, *sorted(starts)]:
            tiers.append(Rates(above=above, **{name: _rate(price, above) for name, price in listed.items()}))
    minimums = (tokens for prefix, tokens in _CACHE_MINIMUMS.items() if found.model.id.startswith(prefix))
    return Price(
        model=model,
        tiers=tuple(tiers),
        window=found.model.context_window,
        cache_minimum=next(minimums, USUAL_CACHE_MINIMUM),
        source=f"genai-prices {genai_prices.__version__}, for {noon:%Y-%m-%d}",
    )


def _rate(price: Any, above: int) -> float:
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
    return float(reached[-1] if reached else getattr(price, "base", price))


def list_pricing(
    model: str = DEFAULT_MODEL, summariser: str = "", caching: bool = True, window: int | None = None
) -> Pricing:
    agent = list_price(model)
    return Pricing(
        agent=agent.model_copy(update={"window": window or agent.window}),
        summariser=list_price(summariser or model),
        caching=caching,
    )


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if amount >= 1 or amount == 0:
        return f"${amount:,.2f}"
    exponent = int(f"{amount:e}".partition("e")[2])
    return f"${amount:.{2 - exponent}f}"  # Three significant digits, so a small cost never reads as free.


def per_thousand(cost: float | None) -> str:
    return dollars(None if cost is None else cost * 1000)
