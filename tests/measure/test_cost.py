"""Costs worked by hand. A message is 4 tokens and its words, and a request adds 3."""

import pytest

from memory_core.lab.measure.prices import Price, list_pricing
from tests.support.builders import chatter, price, pricing, rows_of, run, said, script_of
from tests.support.endpoint import Reply, is_summary

UNKNOWN = Price(model="unlisted")


def words(word, count):
    return " ".join([word] * count)


# The system prompt is 100 tokens, each user message 50 and each reply 10, of which 6 are output.
SCRIPT = script_of(*(said(words(w, 46), words("yes", 6)) for w in ("one", "two", "six")), system=words("rule", 96))


def rates(cache_minimum, **fields):
    return price(input=2, output=10, cache_read=0.2, cache_write=2.5, cache_minimum=cache_minimum, **fields)


def micro_dollars(rows):
    return [round(row.cost_usd * 1e6, 6) for row in rows]


@pytest.mark.parametrize(
    ("spec", "minimum", "read", "written", "costs"),
    [
        ("keep-all", 100, [100, 150, 210], [53, 63, 63], [20 + 132.5 + 60, 30 + 157.5 + 60, 42 + 157.5 + 60]),
        ("keep-all", 200, [0, 0, 210], [0, 213, 63], [306 + 60, 532.5 + 60, 42 + 157.5 + 60]),
        ("keep-all", 1024, [0, 0, 0], [0, 0, 0], [306 + 60, 426 + 60, 546 + 60]),
        ("trim:max_turns=2", 100, [100, 150, 100], [53, 63, 113], [212.5, 247.5, 20 + 282.5 + 60]),
    ],
)
def test_cache_reads_writes_and_the_minimum(spec, minimum, read, written, costs):
    rows = rows_of(run(SCRIPT, spec), pricing(rates(minimum)))
    assert [row.cached_tokens for row in rows] == read
    assert [row.cache_write_tokens for row in rows] == written
    assert micro_dollars(rows) == costs


def test_with_caching_off_every_token_pays_the_input_price():
    rows = rows_of(run(SCRIPT), pricing(rates(100), caching=False))
    assert [(row.input_tokens, row.cached_tokens) for row in rows] == [(153, 0), (213, 0), (273, 0)]
    assert micro_dollars(rows) == [366, 486, 606]


def test_the_summariser_pays_its_own_price_and_an_unknown_one_is_not_zero(endpoint):
    def respond(request):
        sent, written = (1000, 50) if is_summary(request) else (200, 10)
        usage = {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written}
        return Reply("Fine.", usage=usage)

    endpoint.respond = respond
    result = run(SCRIPT, "summarize:max_turns=2", endpoint.model(), "live")
    assert micro_dollars(rows_of(result, pricing(rates(1024), price(0.5, 4)))) == [500, 500, 500 + 500 + 200]
    prices = pricing(rates(1024), UNKNOWN)
    partly_known = result.totals(prices)
    assert [row.cost_usd is None for row in rows_of(result, prices)] == [False, False, True]
    assert (partly_known.cost, list(partly_known.running)) == (None, [])


def test_an_unknown_price_is_null_even_for_a_turn_that_was_not_billed():
    result = run(script_of(said("hello"), said("bye", "")))
    assert [row.cost_usd for row in rows_of(result, pricing(UNKNOWN))] == [None, None]
    last = rows_of(result)[-1]
    assert (last.turn, last.model_calls, last.input_tokens, last.cost_usd) == (2, 0, 0, 0)


def test_a_sliding_window_sends_fewer_tokens_and_costs_more_unless_its_cut_holds_still():
    script = script_of(*chatter(20, words=400))
    results = [run(script, spec) for spec in ("keep-all", "trim:max_turns=8", "trim:max_turns=8,cut_to=0.5")]
    whole, sliding, held = (result.totals(list_pricing()) for result in results)
    sent = [sum(row.input_tokens for row in rows_of(result, list_pricing())) for result in results]
    assert sent[1] < sent[0]
    assert sliding.cost > whole.cost
    assert sliding.cost > held.cost
    whole, sliding, _ = (result.totals(list_pricing(caching=False)) for result in results)
    assert sliding.cost < whole.cost


def test_the_break_even_turn_is_the_last_at_which_it_is_not_cheaper():
    def cheaper_after(spec, prices):
        return run(SCRIPT, spec).totals(prices).cheaper_after(run(SCRIPT).totals(prices))

    assert cheaper_after("trim:max_turns=1", pricing()) == 1
    assert cheaper_after("trim:max_turns=2", pricing()) == 2
    assert cheaper_after("trim:max_turns=2", pricing(rates(100))) is None
    assert cheaper_after("trim:max_turns=3", pricing()) is None
    assert cheaper_after("trim:max_turns=1", pricing(UNKNOWN)) is None


def test_the_first_request_larger_than_the_window_is_named():
    result = run(SCRIPT)
    found = [result.totals(pricing(price(window=size))).overflows_at for size in (152, 212, 213, 273, None)]
    assert found == [1, 2, 3, None, None]


def test_turns_a_day_apart_make_a_window_cheaper_than_keeping_all():
    script = script_of(*(turn | {"pause": "1d"} for turn in chatter(20, words=400)))
    whole, sliding, prices = run(script), run(script, "trim"), list_pricing("claude-sonnet-4-5")
    assert [row.cached_tokens for row in rows_of(whole, prices)] == [0] * 20
    assert whole.totals(prices).cost > 2 * sliding.totals(prices).cost
