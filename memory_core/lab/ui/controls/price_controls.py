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
_KEYS = ("price", "summary_price", "rates", "window", "cache_minimum", "cache_lifetime", "cache")
_MAX_RATE = 100_000.0
MAX_TOKENS = 100_000_000
_MAX_VOLUME = 1_000_000_000
_PERCENT = link.between(0, 100)
_RECORDED = -1.0
_VOLUME = link.between(1, _MAX_VOLUME)


def linked_terms(chosen: Chosen, price_as: str = "") -> Terms:
    """Return the link's prices, volume, breaks and bar, which every page, save and report goes by.

    Args:
        chosen: The conversations, whose log or saved comparison gives the terms to start from.
        price_as: A model whose list price takes the place of the link's model or typed prices.
    """
    linked, caveats = _Linked(chosen, price_as), chosen.source.to_compare(chosen.scripts, needs_usage=False)[1]
    keep = link.read(chosen.key("keep"), linked.keep, _PERCENT) / 100
    volume = link.read(chosen.key("volume"), linked.volume, _VOLUME)
    return Terms(chosen.title, linked.pricing(), keep, volume, among=len(chosen.source.scripts), caveats=caveats)


def linked_window(chosen: Chosen) -> tuple[int | None, int | None]:
    """Return the priced model's listed context window, and the one in force. None is a window that is not known."""
    linked = _Linked(chosen)
    return linked.listed.window, linked.limit("window", 1)


def follow(model: ModelChoice) -> None:
    """A real model starts at its own prices. A link never carries the model, so it carries their names."""
    names = (None, None) if model.free else (model.name, model.summariser)
    if st.session_state.get("model-followed", (None, None)) != names:
        st.session_state["model-followed"] = names
        link.write(model_price=names[0], model_summary_price=names[1])


def terms_controls(chosen: Chosen) -> None:
    linked = _Linked(chosen)
    pricing, saved = linked.pricing(), chosen.saved_terms
    with st.expander(_("Prices and volume")):
        bounds = {"min_value": 1, "max_value": _MAX_VOLUME, "step": 1000}
        link.linked(st.number_input, _("Conversations a month"), chosen.key("volume"), linked.volume, _VOLUME, **bounds)
        _model_box(_("Price as"), linked.key("price"), linked.start.agent.model, disabled=bool(linked.typed))
        _breaks_box(linked, pricing)
        hint = _("Providers charge much less for the start of a prompt that they have seen before.")
        link.linked(st.toggle, _("Prompt caching"), linked.key("cache"), linked.start.caching, link.switch, help=hint)
        _lifetime_box(linked, pricing)
        label = _("Shortened chats that must lose nothing") if len(chosen.scripts) > 1 else _("Facts that must be kept")
        link.linked(
            st.slider, label, chosen.key("keep"), linked.keep, _PERCENT, min_value=0, max_value=100, format="%d%%"
        )
        with st.expander(_("More")):
            _model_box(_("Price the summariser as"), linked.key("summary_price"), linked.own_summariser, ("",))
            _cache_minimum_box(linked)
            _rate_boxes(linked)
        keys = [linked.key(name) for name in _KEYS]
        if any(link.read(key, None, str) is not None for key in keys):
            label = _("Back to the saved prices") if saved else _("Back to list prices")
            st.button(label, type="tertiary", on_click=lambda: link.write(**dict.fromkeys(keys)))


class _Linked:
    """The terms to start from, and the link's changes to them."""

    def __init__(self, chosen: Chosen, price_as: str = "") -> None:
        saved, scripts, self.key = chosen.saved_terms, chosen.scripts.values(), chosen.key
        ran_on = link.read("model_price", DEFAULT_MODEL, str)
        agent = logged_price(scripts) or list_price(ran_on)
        agent = agent.lasting(logged_lifetime(scripts, agent.model))
        helper = link.read("model_summary_price", ran_on, str)
        self.start = (
            saved.pricing
            if saved
            else following_logs(
                Pricing(agent=agent, summariser=agent if helper == ran_on else list_price(helper)), scripts
            )
        )
        self.keep = round(100 * (saved.keep if saved else DEFAULT_KEEP))
        # A comparison that was saved without a volume takes the one chosen for others.
        self.volume = (saved.volume or link.read("volume", DEFAULT_VOLUME, _VOLUME)) if saved else DEFAULT_VOLUME
        self.is_timed = any(turn.pauses[0] is not None for script in scripts for turn in script.turns[1:])
        agent, summariser = self.start.agent, self.start.summariser
        self.own_summariser = "" if summariser.model == agent.model else summariser.model
        self.listed = self._named(price_as or link.read(self.key("price"), agent.model, str), agent)
        self.lasting = self.listed.lasting(link.read(self.key("cache_lifetime"), None, seconds_of))
        self.typed = None if price_as else link.read(self.key("rates"), None, _rates)

    @staticmethod
    def _named(name: str, start: Price) -> Price:
        return start if name == start.model else list_price(name)

    def limit(self, name: str, low: int) -> Any:
        return link.read(self.key(name), getattr(self.listed, name), link.between(low, MAX_TOKENS))

    def pricing(self) -> Pricing:
        agent = self.lasting
        if self.typed:
            agent = Price(model=TYPED, tiers=(self.typed,), cache=agent.cache, token_ratio=agent.token_ratio)
        name = link.read(self.key("summary_price"), self.own_summariser, str)
        summariser = self._named(name, self.start.summariser) if name else agent
        if not name and agent == self.start.agent and not self.own_summariser:
            summariser = self.start.summariser
        limits = {"window": self.limit("window", 1), "cache_minimum": self.limit("cache_minimum", 0)}
        breaks = link.read(self.key("pauses"), None, _breaks)
        is_same_model = agent.model == self.start.agent.model
        is_same_cache = is_same_model and link.read(self.key("cache_lifetime"), None, seconds_of) is None
        return Pricing(
            agent=agent.model_copy(update=limits),
            summariser=agent if self.typed and not summariser.tiers else summariser,
            caching=link.read(self.key("cache"), self.start.caching, link.switch),
            pauses=self.start.pauses if breaks is None else max(breaks, 0),
            ignore_times=self.start.ignore_times if breaks is None else self.is_timed and breaks != _RECORDED,
            logged_models=self.start.logged_models if is_same_model else (),
            logged_lifetimes=self.start.logged_lifetimes and is_same_cache,
        )


def _breaks(text: str) -> float:
    return _RECORDED if float(text) == _RECORDED else float(link.between(0.0, 1.0)(text))


def _breaks_box(linked: _Linked, pricing: Pricing) -> None:
    def shown(pricing: Pricing) -> float:
        return _RECORDED if linked.is_timed and not pricing.ignore_times else pricing.pauses

    label = _("How often do people come back after a break?")
    hint = _("After a break the provider has dropped its cache, so the whole conversation is charged in full again.")
    key, default = linked.key("pauses"), shown(linked.start)
    shares = sorted({*ROWS, default, shown(pricing), *[_RECORDED] * linked.is_timed})
    special = {_RECORDED: _("As the recorded times say"), 0.0: _("Never"), 1.0: _("On every turn")}
    words = {share: special.get(share) or _("On {share} of turns", share=f"{share * 100:g}%") for share in shares}
    show.picker(label, key, words, shown(pricing), lambda new: _write(key, new, default), help=hint)


def _lifetime_box(linked: _Linked, pricing: Pricing) -> None:
    rule, key = linked.listed.cache, linked.key("cache_lifetime")
    sold = [rule.usual_lifetime, rule.long_lifetime] if rule.long_lifetime else [300, 1800, 3600, 86400]
    lengths = sorted({length for length in (*sold, rule.lifetime, pricing.agent.cache.lifetime) if length is not None})
    words: dict[float | None, str] = {length: length_words(length) for length in lengths}
    if rule.lifetime is None:
        words[None] = _("For ever")

    def changed(length: float | None) -> None:
        link.write(**{key: None if length is None or length == rule.lifetime else duration_text(length)})

    hint = _("How long after its last use. Some providers charge more for the longer one.")
    chosen = pricing.agent.cache.lifetime
    show.picker(_("The cache lasts"), key, words, chosen, changed, help=hint, disabled=not pricing.caching)


def _write(key: str, value: object, default: object) -> None:
    link.write(**{key: None if value == default else value})


def _model_box(label: str, key: str, default: str, first: tuple[str, ...] = (), **options: Any) -> None:
    chosen = link.read(key, default, str)
    names = {name: name for name in (*first, *SUGGESTED_MODELS, default, chosen)}
    names |= {name: _(words) for name, words in (("", N_("The same")), (TYPED, TYPED)) if name in names}
    hint = _("Pick one, or type any model's name. OpenRouter's names work too.")
    show.picker(
        label, key, names, chosen, lambda new: _write(key, new, default), accept_new_options=True, help=hint, **options
    )


def _cache_minimum_box(linked: _Linked) -> None:
    label, key = _("Shortest request that is cached, in tokens"), linked.key("cache_minimum")
    bounds = {"min_value": 0, "max_value": MAX_TOKENS, "step": 1000, "placeholder": _("Unknown")}
    link.linked(st.number_input, label, key, linked.listed.cache_minimum, link.between(0, MAX_TOKENS), **bounds)


def _rates(text: str) -> Rates:
    return Rates(**dict(zip(_RATES, map(link.between(0.0, _MAX_RATE), text.split(",")), strict=True)))


def _rate_boxes(linked: _Linked) -> None:
    # With no list price to start from, the cache earns no discount until one is typed.
    listed = (linked.lasting.tiers or (Rates(input=1, output=1, cache_read=1, cache_write=1),))[0]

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
            help=_("The cache prices below keep their proportion to it.") if name == "input" else None,
            min_value=0.0,
            max_value=_MAX_RATE,
            format="%g",
        )


def _with_rate(rates: Rates, name: str, rate: float, listed: Rates) -> Rates:
    changes = {name: rate}
    if name == "input":
        # Cache prices left at another model's level would make the total meaningless.
        scale = rates if rates.input else listed
        for key in ("cache_read", "cache_write"):
            share = getattr(scale, key) / scale.input if scale.input else 1
            changes[key] = min(round(rate * share, 6), _MAX_RATE)
    return rates.model_copy(update=changes)
