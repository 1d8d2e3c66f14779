"""Choosing prices, and the bar that a strategy has to meet."""

from typing import Any

import streamlit as st

from memory_core.compare.comparison import DEFAULT_KEEP
from memory_core.measure.prices import DEFAULT_MODEL, SUGGESTED_MODELS, Price, Pricing, Rates, list_price
from memory_core.models.choice import ModelChoice
from memory_core.ui import link

_RATES = {"input": "Input", "output": "Output", "cache_read": "Cache read", "cache_write": "Cache write"}
_MAX_RATE = 100_000.0
_MAX_TOKENS = 100_000_000
_PERCENT = link.between(0, 100)


def linked_keep() -> float:
    return int(link.read("keep", round(DEFAULT_KEEP * 100), _PERCENT)) / 100


def _rates(text: str) -> Rates:
    return Rates(**dict(zip(_RATES, map(link.between(0.0, _MAX_RATE), text.split(",")), strict=True)))


def _link_rates(rates: Rates | None) -> None:
    link.write(rates=rates and ",".join(str(getattr(rates, name)) for name in _RATES))


def _default_model(model: ModelChoice) -> str:
    return model.name if not model.offline and list_price(model.name).tiers else DEFAULT_MODEL


def _own_summariser(model: ModelChoice) -> str:
    return model.summariser if model.summariser != model.name else ""


def linked_pricing(model: ModelChoice) -> Pricing:
    agent = list_price(link.read("price", _default_model(model), str))
    if typed := link.read("rates", None, _rates):
        agent = Price(model="your own prices", tiers=(typed,), window=agent.window, cache_minimum=agent.cache_minimum)
    summariser = link.read("summary_price", _own_summariser(model), str)
    limits = {
        "window": link.read("window", agent.window, link.between(1, _MAX_TOKENS)),
        "cache_minimum": link.read("cache_minimum", agent.cache_minimum, link.between(0, _MAX_TOKENS)),
    }
    return Pricing(
        agent=agent.model_copy(update=limits),
        summariser=list_price(summariser) if summariser else agent,
        caching=link.read("cache", True, link.switch),
    )


def bar_controls(of_a_set: bool) -> float:
    label = "Conversations that must lose nothing" if of_a_set else "Facts that must be kept"
    link.linked(
        st.slider, label, "keep", round(DEFAULT_KEEP * 100), _PERCENT, min_value=0, max_value=100, format="%d%%"
    )
    hint = "Providers charge much less for the start of a prompt that they have seen before."
    link.linked(st.toggle, "Prompt caching", "cache", True, link.switch, help=hint)
    return linked_keep()


def price_controls(model: ModelChoice) -> Pricing:
    pricing, typed = linked_pricing(model), link.read("rates", None, _rates)
    with st.expander("Prices and context window"):
        _model_box("Price as", "price", _default_model(model), disabled=bool(typed))
        _model_box("Price the summariser as", "summary_price", _own_summariser(model) or None, placeholder="The same")
        start = (pricing.agent.tiers or list_price(DEFAULT_MODEL).tiers)[0]
        link.control(
            st.toggle, "Type my own prices", "typed", bool(typed), lambda on: _link_rates(start if on else None)
        )
        for name, label in _RATES.items() if typed else ():
            _rate_box(start, name, label)
        listed = list_price(link.read("price", _default_model(model), str))
        for name, label, low in (("window", "Context window", 1), ("cache_minimum", "Shortest prefix cached", 0)):
            bounds = {"min_value": low, "max_value": _MAX_TOKENS, "step": 1000, "placeholder": "Unknown"}
            link.linked(
                st.number_input,
                f"{label} (tokens)",
                name,
                getattr(listed, name),
                link.between(low, _MAX_TOKENS),
                **bounds,
            )
    return pricing


def _model_box(label: str, name: str, default: str | None, **options: Any) -> None:
    chosen = link.read(name, default, str)
    models = list(dict.fromkeys(filter(None, [*SUGGESTED_MODELS, chosen])))
    hint = "Pick one, or type any model that genai-prices knows."
    link.linked(st.selectbox, label, name, default, str, options=models, accept_new_options=True, help=hint, **options)


def _rate_box(rates: Rates, name: str, label: str) -> None:
    def changed(rate: float) -> None:
        # Cache prices left at another model's level would make the total meaningless.
        shares = {"cache_read": 1.0, "cache_write": 1.0}
        shares = {key: getattr(rates, key) / rates.input for key in shares} if rates.input else shares
        scaled = {key: min(round(rate * share, 6), _MAX_RATE) for key, share in shares.items() if name == "input"}
        _link_rates(rates.model_copy(update=scaled | {name: rate}))

    link.control(
        st.number_input,
        f"{label} (dollars per million tokens)",
        f"rate-{name}",
        getattr(rates, name),
        changed,
        help="The cache prices below keep their proportion to it." if name == "input" else None,
        min_value=0.0,
        max_value=_MAX_RATE,
        format="%g",
    )
