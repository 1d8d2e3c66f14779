"""Looks up what a model charges, in dollars per million tokens, and its cache rules, which are in caches.toml."""

import re
import tomllib
from contextlib import suppress
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import genai_prices
from genai_prices.data_snapshot import get_snapshot
from pydantic import Field

from memory_core.records.record import Data
from memory_core.text.language import N_, _

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Multiple = Annotated[float, Field(gt=0, allow_inf_nan=False)]

_CACHES_FILE = tomllib.loads(Path(__file__).with_name("caches.toml").read_text(encoding="utf-8"))
_CACHES_BY_MODEL = {entry["models"]: entry for entry in _CACHES_FILE["cache"]}


class CacheRule(Data):
    """Describes a provider's prompt cache.

    The defaults are an ideal cache, which is what a comparison that was saved without a rule was priced with.
    """

    provider: str = ""
    reads: Literal["prefix", "breakpoint", "unit"] = "prefix"
    """What a request can read: any shared opening, a whole earlier request, or a whole one with its reply."""
    step: int = Field(default=1, ge=1)
    """Reads are rounded down to a multiple of this many tokens."""
    look_back: int | None = None
    """How many blocks back the provider looks for an earlier request."""
    lifetime: Seconds | None = None
    """The lifetime in force. None never expires."""
    usual_lifetime: Seconds | None = None
    assumed: bool = False
    """Whether the usual lifetime is our guess, since the provider promises none."""
    write: Multiple = 1
    """The price of a write, as a multiple of the input price."""
    long_lifetime: Seconds | None = None
    long_write: Multiple = 1
    """The longer lifetime that the provider sells, and the price of a write with it."""

    @property
    def extended(self) -> bool:
        """Return whether the lifetime in force is longer than the usual one."""
        return self.usual_lifetime is not None and (self.lifetime or 0) > self.usual_lifetime

    @property
    def write_multiple(self) -> float:
        """Return the price of a write with the lifetime in force, as a multiple of the input price."""
        return self.long_write if self.extended and self.long_lifetime else self.write


def cache_of(model: str) -> tuple[CacheRule, int]:
    """Return a model's cache rule, and the fewest tokens that it caches."""
    listed = _first_match(model, _CACHES_BY_MODEL)
    rule = CacheRule.model_validate(listed | {"lifetime": listed["usual_lifetime"]})
    return rule, _first_match(model, listed["minimums"])


def token_ratio(model: str) -> float:
    """Return how many of a model's tokens go to one of OpenAI's. It is used where no logged usage shows that."""
    return float(_first_match(model, _first_match(model, _CACHES_BY_MODEL).get("ratios", {"": 1})))


def _first_match(model: str, by_pattern: dict[str, Any]) -> Any:
    """Return the value of the first pattern that matches a model's name."""
    name = model.rpartition("/")[2].lower().replace(".", "-")
    return next(value for pattern, value in by_pattern.items() if re.search(pattern, name))


DEFAULT_MODEL = "gpt-6-luna"
FOR_EVER = 10_000_000
"""The lifetime, in seconds, that a strategy is told when the cache never expires."""
HOUR = 3600
SUGGESTED_MODELS = (
    DEFAULT_MODEL,
    "gpt-6-sol",
    "claude-haiku-4-5",
    "claude-sonnet-4-6",
    "deepseek-flash",
    "gemini-3.5-flash",
)
TYPED = N_("your own prices")
"""The model name of prices that were typed in."""
_MAKERS = ("openai", "anthropic", "google", "deepseek", "mistral", "x-ai", "openrouter")
# Bedrock puts the maker and a dot before the name, as in us.anthropic.claude-sonnet-4-6.
_BEDROCK_ID = re.compile(r"^(arn:aws|bedrock)|(^|/)([a-z-]+\.){1,2}[a-z][\w-]*[-\d]")

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Rates(Data):
    """Holds one tier of a model's prices, in dollars per million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars
    cache_write: Dollars
    above: int = -1
    """The rates apply to requests of more input tokens than this."""


class Price(Data):
    """Holds one model's rates, context window and cache rule."""

    model: str
    tiers: tuple[Rates, ...] = ()
    """Empty when the price is unknown."""
    window: int | None = Field(default=None, ge=0)
    cache_minimum: int = Field(default=1024, ge=0)
    source: str = N_("typed in")
    cache: CacheRule = CacheRule()
    token_ratio: Multiple = 1
    """The model's tokens for one of OpenAI's."""
    near: tuple[str, ...] = ()
    """For a name with no price, similar names that have one."""

    def cost(self, input_tokens: int, output_tokens: int, read: float = 0, written: float = 0) -> float | None:
        """Return a request's cost in dollars, or None when the price is unknown.

        Args:
            input_tokens: All of the input, cached or not.
            output_tokens: The reply.
            read: The part of the input that was read from the cache.
            written: The part of the input that was written to the cache.
        """
        if not self.tiers:
            return None
        rates = self.tiers[0]
        for tier in self.tiers:
            if input_tokens > tier.above:
                rates = tier
        plain = input_tokens - read - written
        inputs = plain * rates.input + read * rates.cache_read + written * rates.cache_write
        return (inputs + output_tokens * rates.output) / 1_000_000

    def lasting(self, seconds: float | None) -> "Price":
        """Return a copy whose cache lasts this long, with the write price for that. None changes nothing."""
        if seconds in (None, self.cache.lifetime):
            return self
        cache = CacheRule.model_validate(self.cache.model_dump() | {"lifetime": seconds})
        write_factor = cache.write_multiple / self.cache.write_multiple
        tiers = (
            tier.model_copy(update={"cache_write": round(tier.cache_write * write_factor, 9)}) for tier in self.tiers
        )
        return self.model_copy(update={"cache": cache, "tiers": tuple(tiers)})


class Pricing(Data):
    """Holds all that a run's cost depends on: the models' prices, caching, and how often people take a break."""

    agent: Price
    summariser: Price
    caching: bool = True
    pauses: float = Field(default=0, ge=0, le=1)
    """The share of turns that find the cache cold, among those whose pause is not known."""
    ignore_times: bool = False
    """Whether every pause is treated as not known."""
    logged_models: tuple[Price, ...] = ()
    """A logged request to one of these models is priced as that model. All others are priced as `agent`."""
    logged_lifetimes: bool = False
    """Whether a log's cache lasts as long as the log shows, and not as long as `agent` says."""

    @property
    def follows_logs(self) -> tuple[bool, bool]:
        """Return whether a log's own models apply, and whether its own cache lifetime does."""
        return bool(self.logged_models), self.logged_lifetimes

    def price_of(self, model: str, has_hour_cache: bool | None) -> Price:
        """Return the price of a request.

        Args:
            model: The model that the log names for it, if any.
            has_hour_cache: Whether the log's cache lasted an hour. None when there is no log.
        """
        price = self.agent
        if model != self.agent.model:
            price = next((logged for logged in self.logged_models if logged.model == model), self.agent)
        if self.logged_lifetimes and has_hour_cache is not None:
            lasts_an_hour = has_hour_cache and price.cache.long_lifetime == HOUR
            return price.lasting(HOUR if lasts_an_hour else price.cache.usual_lifetime)
        # A lifetime that was chosen applies to every model, and otherwise each has its own.
        is_chosen = self.agent.cache.lifetime != self.agent.cache.usual_lifetime
        return price.lasting(self.agent.cache.lifetime) if is_chosen else price

    def with_breaks(self, share: float) -> "Pricing":
        """Return the pricing with a share of turns that follow a break, in place of any recorded times."""
        return self.model_copy(update={"pauses": share, "ignore_times": True})

    @property
    def cache_seconds(self) -> int:
        """Return the lifetime to tell a strategy that times itself by the cache, in replays and exported code."""
        lifetime = self.agent.cache.lifetime
        return round(min(FOR_EVER if lifetime is None else lifetime, FOR_EVER)) if self.caching else 0

    @property
    def words(self) -> str:
        """Describe the pricing in a phrase, such as "priced as gpt-6-luna with prompt caching"."""
        model = _(TYPED) if self.agent.model == TYPED else self.agent.model
        if not self.agent.tiers:
            return _("with no price known for {model}", model=model)
        if self.caching:
            return _("priced as {model} with prompt caching", model=model)
        return _("priced as {model} without prompt caching", model=model)


def list_price(model: str, provider: str = "") -> Price:
    """Return a model's list price, which has no tiers when it is not known.

    Args:
        model: The model's name, or its id on Bedrock or OpenRouter.
        provider: Who served it, as a log names them. The model's maker is assumed when they have no price for it.
    """
    # Some prices depend on the hour, so every look-up is for noon.
    return _list_price(model.strip(), provider, datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0))


@lru_cache(maxsize=256)
def _list_price(model: str, provider: str, noon: datetime) -> Price:
    """Build a model's price from its entry in genai-prices, as of one day's noon."""
    try:
        entry = _look_up(model, noon, provider)
    except LookupError:
        cache, minimum = cache_of(model)
        return Price(
            model=model,
            source="not in genai-prices",
            cache=cache,
            cache_minimum=minimum,
            near=_similar_names(model, noon),
        )
    cache, minimum = cache_of(entry.model.id)
    names = ("input", "output", "cache_read", "cache_write")
    listed = {name: vars(entry.model_price).get(f"{name}_mtok") for name in names}
    tiers: list[Rates] = []
    if listed["input"] is not None and listed["output"] is not None:
        starts = {tier.start for price in listed.values() for tier in getattr(price, "tiers", ())}
        for above in [-1, *sorted(starts)]:
            rates = {name: _rate(price, above) for name, price in listed.items() if price is not None}
            # A listed write below the input price is a storage fee, for a cache that has to be made by hand.
            if rates.get("cache_write", 0) < rates["input"]:
                rates["cache_write"] = rates["input"] * (cache.write if "cache_read" in rates else 1)
            tiers.append(Rates(above=above, **{"cache_read": rates["input"]} | rates))
    return Price(
        model=model,
        tiers=tuple(tiers),
        window=entry.model.context_window,
        cache_minimum=minimum,
        source=f"genai-prices {genai_prices.__version__}, for {noon:%Y-%m-%d}",
        cache=cache,
        token_ratio=token_ratio(entry.model.id),
    )


def _look_up(model: str, noon: datetime, provider: str = "") -> Any:
    """Find a price at the provider that the model's id or the log points to, and otherwise at the model's maker."""
    usage = genai_prices.Usage(input_tokens=1)
    sellers = [(provider, model)] if provider else []
    if _BEDROCK_ID.search(model):
        sellers.insert(0, ("aws", model.rpartition("/")[2]))
    if "/" in model:  # Such as openai/gpt-6-luna.
        sellers.append(("openrouter", model.removeprefix("openrouter/")))
    for seller, name in sellers:
        with suppress(LookupError):
            return genai_prices.calc_price(usage, name, provider_id=seller, genai_request_timestamp=noon)
    return genai_prices.calc_price(usage, model, genai_request_timestamp=noon)


def _similar_names(model: str, noon: datetime) -> tuple[str, ...]:
    """Return up to three models that have a price, and a name like an unknown one."""
    names = {listed.id for provider in get_snapshot().providers if provider.id in _MAKERS for listed in provider.models}
    typed = model.lower()[:100]
    close = get_close_matches(typed, names, 8, 0.7)
    containing = sorted((name for name in names if typed and typed in name), key=lambda name: (len(name), name))
    near = []
    for name in dict.fromkeys([*containing[:8], *close]):
        with suppress(LookupError):
            _look_up(name, noon)
            near.append(name)
    return tuple(near[:3])


def _rate(price: Any, above: int) -> float:
    """Return a listed price, which may have tiers, for a request of more tokens than `above`."""
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
    return float(reached[-1] if reached else getattr(price, "base", price))


def list_pricing(
    model: str = DEFAULT_MODEL,
    summariser: str = "",
    caching: bool = True,
    window: int | None = None,
    pauses: float = 0.0,
    cache_lifetime: float | None = None,
    provider: str = "",
) -> Pricing:
    """Return a pricing at list prices.

    Args:
        model: The agent's model.
        summariser: The summariser's model, if that is another.
        caching: Whether the prompt cache is on.
        window: A context window in place of the model's own.
        pauses: The share of turns that follow a break, among those whose pause is not known.
        cache_lifetime: A lifetime in seconds in place of the provider's usual one.
        provider: Who serves the agent's model, if not its maker.
    """
    agent = list_price(model, provider).lasting(cache_lifetime)
    return Pricing(
        agent=agent.model_copy(update={"window": window or agent.window}),
        summariser=list_price(summariser).lasting(cache_lifetime) if summariser else agent,
        caching=caching,
        pauses=pauses,
    )


def dollars(amount: float | None) -> str:
    """Write an amount for people to read, such as $12.50 or $0.00314."""
    if amount is None:
        return _("unknown")
    if amount >= 1 or amount == 0:
        return f"${amount:,.2f}"
    exponent = int(f"{amount:e}".partition("e")[2])
    return f"${amount:.{2 - exponent}f}"  # Three significant digits, so a small cost never reads as free.
