import pytest

from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.measure.proxy_cache import with_cache_available_at

PROXY = "http://127.0.0.1:4000/v1"


def test_openais_long_cache_is_not_priced_behind_a_proxy():
    sold = with_cache_available_at(PROXY, list_pricing("gpt-6-luna", cache_lifetime=43200))
    assert (sold.cache_seconds, sold.agent.tiers) == (1800, list_pricing("gpt-6-luna").agent.tiers)


@pytest.mark.parametrize(
    ("model", "seconds", "base_url"),
    [("gpt-6-luna", 43200, ""), ("gpt-6-luna", 43200, "https://api.openai.com/v1"), ("claude-sonnet-4-6", 3600, PROXY)],
)
def test_other_long_caches_are_priced_as_asked(model, seconds, base_url):
    assert with_cache_available_at(base_url, list_pricing(model, cache_lifetime=seconds)).cache_seconds == seconds
