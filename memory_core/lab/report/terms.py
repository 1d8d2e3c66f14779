"""Writes the terms that a comparison's dollars assume, such as the model and the volume, and the caveats on them."""

from collections.abc import Iterator

from memory_core.lab.compare.as_ran import logged_lifetime, logged_prices
from memory_core.lab.compare.comparison import DEFAULT_KEEP, Comparison
from memory_core.lab.measure.cache import length_words
from memory_core.lab.measure.costing import price_requests
from memory_core.lab.measure.prices import TYPED, list_price
from memory_core.lab.report.remarks import price_name, price_names
from memory_core.logs.caveats import caveat_words
from memory_core.logs.script import Script, as_ran
from memory_core.text.language import _, listed, ngettext

FAR_OFF = 0.15
"""Estimated sizes that miss the log's totals by more than this share get a caveat."""


def scripts_of(comparison: Comparison) -> list[Script]:
    """Return the compared conversations with their text, even if the comparison must not show that."""
    return [runs[0].with_words.script for runs in comparison.results.values()]


def terms_in_force(comparison: Comparison) -> str:
    """Name the model, the volume, the breaks, and every other term that is not the usual one."""
    return " · ".join(_terms(comparison))


def _terms(comparison: Comparison) -> Iterator[str]:
    """Yield a few words for each term that is worth naming."""
    pricing, agent = comparison.pricing, comparison.pricing.agent
    yield _("Priced as {model}", model=price_names(pricing))
    if comparison.volume:
        yield ngettext("{n} chat a month", "{n} chats a month", comparison.volume)
    if pricing.caching:
        yield _breaks(comparison)
        usual = logged_lifetime(scripts_of(comparison), agent.model) or agent.cache.usual_lifetime
        if agent.cache.lifetime is not None and agent.cache.lifetime != usual and not pricing.logged_lifetimes:
            yield _("cache lasts {length}", length=length_words(agent.cache.lifetime))
    else:
        yield _("prompt caching off")
    listed_price = list_price(agent.model)
    if agent.window and agent.window != listed_price.window:
        yield _("model reads up to {size} tokens", size=f"{agent.window:,}")
    if pricing.caching and agent.model != TYPED and agent.cache_minimum != listed_price.cache_minimum:
        yield _("cache starts at {size} tokens", size=f"{agent.cache_minimum:,}")
    if pricing.summariser.model != agent.model:
        yield _("summaries priced as {model}", model=price_name(pricing.summariser))
    if comparison.keep != DEFAULT_KEEP:
        yield _("must remember {bar}", bar=f"{comparison.keep * 100:g}%")


def _breaks(comparison: Comparison) -> str:
    """Say how often the costs assume that people take a break."""
    pricing, share = comparison.pricing, f"{comparison.pricing.pauses * 100:g}%"
    is_timed = not pricing.ignore_times and any(row[0].requests.timed for row in comparison.results.values())
    if is_timed and pricing.pauses:
        return _("breaks as recorded, and on {share} of turns without a time", share=share)
    if is_timed:
        return _("breaks as recorded")
    return _("a break on {share} of turns", share=share) if pricing.pauses else _("no breaks")


def caveats_of(comparison: Comparison) -> tuple[str, ...]:
    """List the warnings that affect the dollars, which are shown wherever the dollars are."""
    caveats, pricing = caveat_words(comparison.caveats), comparison.pricing
    unpriced = [price.model for price in logged_prices(scripts_of(comparison)) if not price.tiers]
    if unpriced and pricing.logged_models:
        names = listed(unpriced[:3]) if comparison.has_words else _("one of the log's models")
        words = {"names": names, "model": price_name(pricing.agent)}
        caveats.append(_("No price is known for {names}, so those requests are priced as {model}.", **words))
    if (share := _share_of_totals(comparison)) is not None and abs(share - 1) > FAR_OFF:
        caveats.append(
            _(
                "The log gives only totals, so sizes are estimated, and come to {share} of what it was billed for. "
                "A log with the usage of each request gives exact figures.",
                share=f"{share:.0%}",
            )
        )
    return tuple(caveats)


def _share_of_totals(comparison: Comparison) -> float | None:
    """Return Keep all's input as a share of the billed input, over the conversations that have only totals."""
    keep_all, estimated, billed = comparison.keep_all, 0, 0
    if keep_all is None or keep_all.setup.replies != "recorded":
        return None
    for run in keep_all.finished.values():
        script = run.with_words.script
        if script.billed and not as_ran(script):
            estimated += sum(request.input_tokens for request in price_requests(run.requests, keep_all.pricing))
            billed += script.billed.input_tokens
    return estimated / billed if billed else None
