"""Choosing prices, and the bar that a strategy has to meet."""

from typing import Any

import streamlit as st

from memory_core.lab.compare.as_ran import following_logs, logged_lifetime, logged_price
from memory_core.lab.compare.comparison import DEFAULT_KEEP, Terms
from memory_core.lab.compare.winner_map import ROWS
from memory_core.lab.measure.cache import length_words
from memory_core.lab.measure.prices import DEFAULT_MODEL, SUGGESTED_MODELS, TYPED, Price, Pricing, Rates, list_price
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.logs.script import duration_text, seconds_of
from memory_core.text.language import N_, _

DEFAULT_VOLUME = 10_000
_RATES = {
    "input": N_("Input (dollars per million tokens)"),
    "output": N_("Output (dollars per million tokens)"),
    "cache_read": N_("Cache read (dollars per million tokens)"),
    "cache_write": N_("Cache write (dollars per million tokens)"),
}
_PRICE_KEYS = ("price", "summary_price", "rates", "window", "cache_minimum", "cache_lifetime", "cache")
_MAX_RATE = 100_000.0
MAX_TOKENS = 100_000_000
_MAX_VOLUME = 1_000_000_000
_PERCENT = link.between(0, 100)
_RECORDED = -1.0
"""Stands for "as the log's own times say" among the shares of turns that follow a break."""
_VOLUME = link.between(1, _MAX_VOLUME)


def linked_terms(chosen: Chosen, price_as: str = "") -> Terms:
    """Return the link's prices, volume, breaks and bar, which every page, save and report goes by.

    Args:
        chosen: The conversations, whose log or saved comparison gives the terms to start from.
        price_as: A model whose list price takes the place of the link's model or typed prices.
    """
    linked = _LinkedPrices(chosen, price_as)
    keep = link.read(chosen.key("keep"), linked.keep, _PERCENT) / 100
    volume = link.read(chosen.key("volume"), linked.volume, _VOLUME)
    return Terms(chosen.title, linked.pricing(), keep, volume, among=len(chosen.source.scripts), caveats=chosen.caveats)


def linked_window(chosen: Chosen) -> tuple[int | None, int | None]:
    """Return the priced model's listed context window, and the one in force. None is a window that is not known."""
    linked = _LinkedPrices(chosen)
    return linked.listed.window, linked.limit("window", 1)


def follow_model(model: ModelChoice) -> None:
    """Make a newly chosen real model's prices the default. The link carries their names, never the model."""
    names = (None, None) if model.free else (model.name, model.summariser)
    if st.session_state.get("model-followed", (None, None)) != names:
        st.session_state["model-followed"] = names
        link.write(model_price=names[0], model_summary_price=names[1])


def terms_controls(chosen: Chosen) -> None:
    """Draw the controls for volume, prices, breaks, the prompt cache and how much must be remembered."""
    linked = _LinkedPrices(chosen)
    pricing, saved = linked.pricing(), chosen.saved_terms
    with st.expander(_("Prices and volume")):
        bounds = {"min_value": 1, "max_value": _MAX_VOLUME, "step": 1000}
        link.linked(st.number_input, _("Conversations a month"), chosen.key("volume"), linked.volume, _VOLUME, **bounds)
        _model_box(_("Price as"), linked.key("price"), linked.start.agent.model, disabled=bool(linked.typed))
        _breaks_box(linked, pricing)
        hint = _("Providers charge much less for the start of a prompt that they have seen before.")
        link.linked(st.toggle, _("Prompt caching"), linked.key("cache"), linked.start.caching, link.boolean, help=hint)
        _lifetime_box(linked, pricing)
        label = _("Shortened chats that must lose nothing") if len(chosen.scripts) > 1 else _("Facts that must be kept")
        link.linked(
            st.slider, label, chosen.key("keep"), linked.keep, _PERCENT, min_value=0, max_value=100, format="%d%%"
        )
        with st.expander(_("More")):
            _model_box(_("Price the summariser as"), linked.key("summary_price"), linked.start_summariser, ("",))
            _cache_minimum_box(linked)
            _rate_boxes(linked)
        keys = [linked.key(name) for name in _PRICE_KEYS]
        if any(link.read(key, None, str) is not None for key in keys):
            label = _("Back to the saved prices") if saved else _("Back to list prices")
            st.button(label, type="tertiary", on_click=lambda: link.write(**dict.fromkeys(keys)))


class _LinkedPrices:
    """The prices and terms to start from, and the link's changes to them.

    Attributes:
        start: The prices before any change: a saved comparison's, the log's own, or else the chosen model's.
        keep: The percentage that must be remembered, before any change.
        volume: The conversations a month, before any change.
        is_timed: Whether the conversations record when their turns happened.
        start_summariser: The summariser's model before any change, or "" if it is the agent's.
        listed: The list price of the model that the link prices as.
        with_lifetime: The same, with the link's cache lifetime.
        typed: The prices that the user typed in, if any.
        key: Gives the link's key for a term.
    """

    def __init__(self, chosen: Chosen, price_as: str = "") -> None:
        saved, scripts, self.key = chosen.saved_terms, chosen.scripts.values(), chosen.key
        self.start = saved.pricing if saved else _starting_prices(chosen)
        self.keep = round(100 * (saved.keep if saved else DEFAULT_KEEP))
        # A comparison that was saved without a volume takes the one chosen for others.
        self.volume = (saved.volume or link.read("volume", DEFAULT_VOLUME, _VOLUME)) if saved else DEFAULT_VOLUME
        self.is_timed = any(turn.pauses[0] is not None for script in scripts for turn in script.turns[1:])
        agent, summariser = self.start.agent, self.start.summariser
        self.start_summariser = "" if summariser.model == agent.model else summariser.model
        self.listed = self._named(price_as or link.read(self.key("price"), agent.model, str), agent)
        self.with_lifetime = self.listed.lasting(link.read(self.key("cache_lifetime"), None, seconds_of))
        self.typed = None if price_as else link.read(self.key("rates"), None, _parse_rates)

    @staticmethod
    def _named(name: str, start: Price) -> Price:
        """Return a model's price: `start` if it is that model's, or else the list price."""
        return start if name == start.model else list_price(name)

    def limit(self, name: str, low: int) -> Any:
        """Return the link's `window` or `cache_minimum`, which is at least `low`, or else the listed one."""
        return link.read(self.key(name), getattr(self.listed, name), link.between(low, MAX_TOKENS))

    def _summariser_price(self, agent: Price) -> Price:
        """Return the price of the link's summariser. With none named, it follows the `agent`'s price."""
        if name := link.read(self.key("summary_price"), self.start_summariser, str):
            price = self._named(name, self.start.summariser)
        else:
            is_unchanged = agent == self.start.agent and not self.start_summariser
            price = self.start.summariser if is_unchanged else agent
        return agent if self.typed and not price.tiers else price

    def pricing(self) -> Pricing:
        """Return the prices in force, with all of the link's changes."""
        agent = self.with_lifetime
        if self.typed:
            agent = Price(model=TYPED, tiers=(self.typed,), cache=agent.cache, token_ratio=agent.token_ratio)
        summariser = self._summariser_price(agent)
        limits = {"window": self.limit("window", 1), "cache_minimum": self.limit("cache_minimum", 0)}
        breaks = link.read(self.key("pauses"), None, _parse_breaks)
        is_same_model = agent.model == self.start.agent.model
        is_same_cache = is_same_model and link.read(self.key("cache_lifetime"), None, seconds_of) is None
        return Pricing(
            agent=agent.model_copy(update=limits),
            summariser=summariser,
            caching=link.read(self.key("cache"), self.start.caching, link.boolean),
            pauses=self.start.pauses if breaks is None else max(breaks, 0),
            ignore_times=self.start.ignore_times if breaks is None else self.is_timed and breaks != _RECORDED,
            logged_models=self.start.logged_models if is_same_model else (),
            logged_lifetimes=self.start.logged_lifetimes and is_same_cache,
        )


def _starting_prices(chosen: Chosen) -> Pricing:
    """Return the prices of the model that the log names, or else of the real model that was chosen, or the default."""
    scripts, model = chosen.scripts.values(), link.read("model_price", DEFAULT_MODEL, str)
    agent = logged_price(scripts) or list_price(model)
    agent = agent.lasting(logged_lifetime(scripts, agent.model))
    summariser = link.read("model_summary_price", model, str)
    pricing = Pricing(agent=agent, summariser=agent if summariser == model else list_price(summariser))
    return following_logs(pricing, scripts)


def _parse_breaks(text: str) -> float:
    """Parse the link's share of turns that follow a break, which may be _RECORDED."""
    return _RECORDED if float(text) == _RECORDED else float(link.between(0.0, 1.0)(text))


def _breaks_box(linked: _LinkedPrices, pricing: Pricing) -> None:
    """Draw the choice of how many turns follow a break."""

    def shown(pricing: Pricing) -> float:
        """Return the option that stands for these prices' breaks."""
        return _RECORDED if linked.is_timed and not pricing.ignore_times else pricing.pauses

    label = _("How often do people come back after a break?")
    hint = _("After a break the provider has dropped its cache, so the whole conversation is charged in full again.")
    key, default = linked.key("pauses"), shown(linked.start)
    shares = sorted({*ROWS, default, shown(pricing), *([_RECORDED] if linked.is_timed else [])})
    special = {_RECORDED: _("As the recorded times say"), 0.0: _("Never"), 1.0: _("On every turn")}
    words = {share: special.get(share) or _("On {share} of turns", share=f"{share * 100:g}%") for share in shares}
    show.picker(label, key, words, shown(pricing), lambda new: _write_unless_default(key, new, default), help=hint)


def _lifetime_box(linked: _LinkedPrices, pricing: Pricing) -> None:
    """Draw the choice of how long the prompt cache lasts, among the lifetimes that the provider sells."""
    rule, key = linked.listed.cache, linked.key("cache_lifetime")
    sold = [rule.usual_lifetime, rule.long_lifetime] if rule.long_lifetime else [300, 1800, 3600, 86400]
    lengths = sorted({length for length in (*sold, rule.lifetime, pricing.agent.cache.lifetime) if length is not None})
    words: dict[float | None, str] = {length: length_words(length) for length in lengths}
    if rule.lifetime is None:
        words[None] = _("For ever")

    def changed(length: float | None) -> None:
        link.write(**{key: None if length is None or length == rule.lifetime else duration_text(length)})

    hint = _("How long the discount lasts after the last message. Some providers charge more for longer.")
    chosen = pricing.agent.cache.lifetime
    show.picker(_("The cache lasts"), key, words, chosen, changed, help=hint, disabled=not pricing.caching)


def _write_unless_default(key: str, value: object, default: object) -> None:
    link.write(**{key: None if value == default else value})


def _model_box(label: str, key: str, default: str, first: tuple[str, ...] = (), **options: Any) -> None:
    """Draw the choice of a model to price as. `first` holds options to list before the suggested models."""
    chosen = link.read(key, default, str)
    names = {name: name for name in (*first, *SUGGESTED_MODELS, default, chosen)}
    names |= {name: _(words) for name, words in (("", N_("The same")), (TYPED, TYPED)) if name in names}
    hint = _("Pick one, or type any model's name. OpenRouter's names work too.")
    show.picker(
        label,
        key,
        names,
        chosen,
        lambda new: _write_unless_default(key, new, default),
        accept_new_options=True,
        help=hint,
        **options,
    )


def _cache_minimum_box(linked: _LinkedPrices) -> None:
    """Draw the box for the size below which the provider caches nothing."""
    label, key = _("Shortest request that is cached, in tokens"), linked.key("cache_minimum")
    bounds = {"min_value": 0, "max_value": MAX_TOKENS, "step": 1000, "placeholder": _("Unknown")}
    link.linked(st.number_input, label, key, linked.listed.cache_minimum, link.between(0, MAX_TOKENS), **bounds)


def _parse_rates(text: str) -> Rates:
    """Parse the link's four typed prices, which are separated by commas."""
    return Rates(**dict(zip(_RATES, map(link.between(0.0, _MAX_RATE), text.split(",")), strict=True)))


def _rate_boxes(linked: _LinkedPrices) -> None:
    """Draw the switch for typing prices in and, when it is on, a box for each price."""
    # With no list price to start from, the cache earns no discount until one is typed.
    listed = (linked.with_lifetime.tiers or (Rates(input=1, output=1, cache_read=1, cache_write=1),))[0]

    def write(rates: Rates | None) -> None:
        link.write(**{linked.key("rates"): rates and ",".join(str(getattr(rates, name)) for name in _RATES)})

    typed = linked.typed
    link.control(st.toggle, _("Type my own prices"), "typed", bool(typed), lambda on: write(listed if on else None))
    if not typed:
        return
    for name, label in _RATES.items():
        link.control(
            st.number_input,
            _(label),
            f"rate-{name}",
            getattr(typed, name),
            lambda rate, name=name: write(_with_rate(typed, name, rate, listed)),  # type: ignore[misc]
            help=_("Changing this changes the two cache prices below in proportion.") if name == "input" else None,
            min_value=0.0,
            max_value=_MAX_RATE,
            format="%g",
        )


def _with_rate(rates: Rates, name: str, rate: float, listed: Rates) -> Rates:
    """Change one typed price. The cache prices keep their proportion to the input price."""
    changes = {name: rate}
    if name == "input":
        # Cache prices left at another model's level would make the total meaningless.
        scale = rates if rates.input else listed
        for key in ("cache_read", "cache_write"):
            share = getattr(scale, key) / scale.input if scale.input else 1
            changes[key] = min(round(rate * share, 6), _MAX_RATE)
    return rates.model_copy(update=changes)
