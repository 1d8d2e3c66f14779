from dataclasses import replace

import pytest

from memory_core.lab.measure.bill_check import BillCheck, check_totals
from memory_core.lab.measure.prices import Price
from memory_core.logs.script import Billed
from tests.support.builders import price, pricing, rows_of, run, said, script_of

# Requests of 1,007, 2,021 and 3,035 tokens, of which 3,022 are read. 18 tokens are output.
SCRIPT = script_of(*(said(" ".join([word] * 1000), " ".join(["yes"] * 6)) for word in ("one", "two", "six")))
PRICES = pricing(price(input=1, output=10, cache_read=0.1, cache_write=1.25, cache_minimum=0))
OURS = (302.2 + 3041 * 1.25 + 180) / 1e6


def check(prices=PRICES, **billed):
    script = SCRIPT.model_copy(update={"billed": Billed(**billed) if billed else None})
    return check_totals(script, rows_of(run(SCRIPT), prices), prices)


def test_a_log_without_usage_has_no_check_and_one_that_agrees_has_no_warning():
    assert check() is None
    agreed = check(input_tokens=6063, output_tokens=18, cached_tokens=3022, cache_write_tokens=3041)
    assert (agreed.ours.usd, agreed.billed.usd) == pytest.approx((OURS, OURS))
    assert (agreed.apart, agreed.cause) == (False, "")
    assert check(input_tokens=6063).ratio == pytest.approx(1)


@pytest.mark.parametrize(
    ("billed", "cause"),
    [
        ({"input_tokens": 12000}, "only totals"),
        ({"input_tokens": 3000}, "only totals"),
        ({"input_tokens": 6063, "output_tokens": 900}, "hidden reasoning"),
        ({"input_tokens": 6063, "cached_tokens": 1000}, "has no times"),
        ({"input_tokens": 6063, "cached_tokens": 5000}, "read more than we expect"),
        ({"input_tokens": 6063, "cached_tokens": 1000, "model": "claude-haiku-4-5"}, "another kind of cache"),
    ],
)
def test_a_gap_is_given_its_likely_cause(billed, cause):
    found = check(**billed)
    assert found.apart
    assert cause in found.cause


def test_it_asks_for_caching_in_the_prices_only_when_that_is_off():
    uncached = PRICES.model_copy(update={"caching": False})
    assert "off in the prices" in check(uncached, input_tokens=6063, cached_tokens=3022).cause


def test_totals_that_agree_are_not_given_as_the_reason_for_a_gap():
    misfit = replace(check(input_tokens=6063), misfit_input=6063)
    assert misfit.apart and "near its bill in total, but" in misfit.words


def test_checks_add_up_and_work_without_a_price():
    both = sum([check(input_tokens=6063), check(input_tokens=3 * 6063, output_tokens=3 * 18)], BillCheck())
    assert (both.conversations, both.ratio) == (2, pytest.approx(0.5))
    unpriced = check(pricing(Price(model="unlisted")), input_tokens=12126)
    assert "6,063 tokens in the log, which is 50% of the 12,126" in unpriced.words
    assert "only totals" in unpriced.cause
