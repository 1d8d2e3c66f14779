from datetime import UTC, datetime

import genai_prices
import pytest

from memory_core.lab.measure.prices import SUGGESTED_MODELS, Price, Rates, dollars, list_price, list_pricing
from tests.support.builders import price


def test_each_kind_of_token_pays_its_own_rate():
    # 500 plain at 2, 300 read at 0.2, 200 written at 2.5 and 100 out at 8.
    assert price(2, 8, 0.2, 2.5).cost(1000, 100, read=300, written=200) == pytest.approx(2360e-6)


def test_a_request_above_a_tier_pays_its_rates_for_every_token():
    higher = Rates(input=3, output=5, cache_read=1, cache_write=1, above=1000)
    tiered = Price(model="tiered", tiers=(*price(1, 2).tiers, higher))
    assert tiered.cost(1000, 10) == pytest.approx(1020e-6)
    assert tiered.cost(1001, 10) == pytest.approx(3053e-6)


@pytest.mark.parametrize("model", SUGGESTED_MODELS)
def test_listed_prices_agree_with_the_library(model):
    noon = datetime.now(UTC).replace(hour=12, minute=0)
    listed = list_price(model)
    for size in (5000, *(tier.above + step for tier in listed.tiers[1:] for step in (0, 1))):
        usage = genai_prices.Usage(input_tokens=size, output_tokens=70, cache_read_tokens=900, cache_write_tokens=400)
        expected = genai_prices.calc_price(usage, model, genai_request_timestamp=noon).total_price
        assert listed.cost(size, 70, read=900, written=400) == pytest.approx(float(expected))


@pytest.mark.parametrize("model", ["no-such-model", ""])
def test_an_unknown_model_has_no_price(model):
    assert list_price(model).cost(1000, 1000) is None


def test_the_summariser_follows_the_agent_unless_named_and_the_window_can_be_set():
    assert list_pricing("gpt-6-sol").summariser.model == "gpt-6-sol"
    chosen = list_pricing("gpt-6-sol", "claude-haiku-4-5", window=8000)
    assert (chosen.agent.window, chosen.summariser.cache_minimum) == (8000, 4096)


def test_a_small_or_unknown_cost_never_reads_as_free():
    amounts = [None, 0, 0.00000123456, 0.5, 1234.567]
    assert list(map(dollars, amounts)) == ["unknown", "$0.00", "$0.00000123", "$0.500", "$1,234.57"]


def test_a_mistyped_name_suggests_names_that_have_prices():
    assert list_price("gpt-6-lunar").near[0] == "gpt-6-luna"
    assert "claude-haiku-4-5" in list_price("haiku-4-5").near
    assert all(list_price(name).tiers for name in list_price("sonnet").near)
    assert list_price("zzzz").near == list_price("gpt-6-luna").near == ()


@pytest.mark.parametrize(
    ("routed", "direct"),
    [
        ("openai/gpt-6-luna", "gpt-6-luna"),
        ("anthropic/claude-haiku-4.5", "claude-haiku-4-5"),
        ("google/gemini-3.5-flash", "gemini-3.5-flash"),
    ],
)
def test_openrouter_s_names_have_the_maker_s_prices_and_cache(routed, direct):
    fields = {"tiers", "cache", "cache_minimum"}
    assert list_price(routed).model_dump(include=fields) == list_price(direct).model_dump(include=fields)


@pytest.mark.parametrize(
    ("model", "multiple"), [("gpt-6-luna", 2.5), ("claude-sonnet-4-5", 2), ("gemini-3.5-flash", 1)]
)
def test_a_longer_cache_has_its_own_write_price_in_every_tier_and_can_be_undone(model, multiple):
    listed = list_price(model)
    longer = listed.lasting(3600)
    assert [tier.cache_write for tier in longer.tiers] == pytest.approx(
        [tier.input * multiple for tier in listed.tiers]
    )
    assert longer.lasting(listed.cache.lifetime) == listed
