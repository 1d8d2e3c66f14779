"""What a pricing assumes about the prompt cache, in words."""

from memory_core.lab.measure.prices import Price, Pricing
from memory_core.text.language import _, ngettext


def cache_words(pricing: Pricing) -> str:
    if not pricing.caching:
        return _("Prompt caching is off: every token sent is billed at the input price.")
    price = pricing.agent
    sentences = [_whose(price), _reads(price)]
    if price.cache_minimum:
        sentences.append(_("Nothing under {size} tokens is cached.", size=f"{price.cache_minimum:,}"))
    sentences += _lifetime(price)
    sentences.append(
        _("Other conversations are assumed to keep the system prompt and tools cached, even over a break.")
    )
    share = f"{pricing.pauses * 100:.3g}%"
    if pricing.ignore_times:
        sentences.append(_("Recorded times are set aside, and {share} of turns find the cache empty.", share=share))
    elif pricing.pauses:
        sentences.append(_("Of the turns with no recorded time, {share} find the cache empty.", share=share))
    else:
        sentences.append(_("A turn with no recorded time is taken to follow without a break."))
    if price.cache.provider == "Anthropic":
        sentences.append(
            _("Claude caches only through Anthropic's own API with cache_control, not its OpenAI-compatible one.")
        )
    return " ".join(sentences)


def length_words(seconds: float) -> str:
    if seconds and seconds % 3600 == 0:
        return ngettext("{n} hour", "{n} hours", int(seconds // 3600))
    if seconds and seconds % 60 == 0:
        return ngettext("{n} minute", "{n} minutes", int(seconds // 60))
    return ngettext("{n} second", "{n} seconds", round(seconds))


def _whose(price: Price) -> str:
    if price.cache.provider:
        return _("The prompt cache is simulated by {provider}'s rules.", provider=price.cache.provider)
    return _("The prompt cache is simulated by general rules, not this provider's own.")


def _reads(price: Price) -> str:
    if price.cache.reads == "prefix":
        return _("A request reads whatever opening it shares with an earlier one.")
    if price.cache.reads == "unit":
        return _("A request reads an earlier one and its reply only if it begins with all of that request.")
    return _("A request reads an earlier one only if it begins with all of it, so any edit loses the cached history.")


def _lifetime(price: Price) -> list[str]:
    rule = price.cache
    if rule.lifetime is None:
        return [_("Nothing expires.")]
    length = length_words(rule.lifetime)
    if rule.assumed:
        return [_("No lifetime is promised, so the cache is assumed to last {length} after each use.", length=length)]
    sentences = [_("The cache lasts {length} after each use.", length=length)]
    if rule.extended and rule.long_lifetime:
        longest = length_words(rule.long_lifetime)
        sentences.append(_("Writes pay the price of the cache of {length}, which has to be asked for.", length=longest))
        if rule.lifetime > rule.long_lifetime:
            sentences.append(_("The provider promises none longer than that."))
    return sentences
