"""Corrects a pricing for an endpoint that cannot be asked for the provider's longer prompt cache."""

from urllib.parse import urlsplit

from memory_core.lab.measure.prices import Pricing


def with_cache_available_at(base_url: str, pricing: Pricing) -> Pricing:
    """Return the pricing with OpenAI's usual cache lifetime in place of its long one, if `base_url` is a proxy.

    OpenAI sells the long lifetime only on its Responses API, and a proxy is called through Chat Completions.
    """
    rule = pricing.agent.cache
    is_proxy = bool(base_url) and urlsplit(base_url).hostname != "api.openai.com"
    if not (is_proxy and rule.provider == "OpenAI" and rule.long_lifetime and rule.extended):
        return pricing
    agent, summariser = (price.lasting(price.cache.usual_lifetime) for price in (pricing.agent, pricing.summariser))
    return pricing.model_copy(update={"agent": agent, "summariser": summariser})
