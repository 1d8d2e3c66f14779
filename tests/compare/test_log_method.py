"""A log's own requests give the sizes, models and cache misses. Only what a strategy changes is simulated."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_core import api
from memory_core.errors import InputError
from memory_core.lab.compare.as_ran import logged_run
from memory_core.lab.measure.costing import price_requests
from memory_core.lab.measure.prices import list_price, list_pricing
from memory_core.lab.report import cache_text, json_csv
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.logs.script import Script
from memory_core.logs.script_files import script_to_yaml
from tests.support.billed_logs import CLAUDE, GPT, HEAD, as_logged, billed_script
from tests.support.builders import compare

INPUTS = Path(__file__).parent / "inputs"
SESSION = Path(__file__).parents[3] / "shared" / "samples" / "coding-session.jsonl"
AS_RAN = {"baseline": "as-ran", "price_as": "log"}
STEADY = "trim:max_turns=5,cut_to=0.4,keep_first=true"


def priced(candidate):
    return price_requests(candidate.run.requests, candidate.pricing)


def against_log(scripts, *specs, **terms):
    scripts = scripts if isinstance(scripts, list) else [scripts]
    return compare(scripts, "as-ran", "keep-all", *specs, today=0, **{"prices": as_logged(*scripts)} | terms)


def reads(candidate):
    return [round(request.read) for request in priced(candidate)]


def bill_of(script):
    """Worked out from the usage alone."""
    ran, whole = script.as_ran, 0
    for one in ran.requests:
        rates, read = list_price(one.model or ran.model).tiers[0], one.cached_tokens
        written, hour = one.cache_write_tokens or 0, one.hour_write_tokens
        whole += (one.input_tokens - read - written + 2 * hour) * rates.input + (written - hour) * rates.cache_write
        whole += read * rates.cache_read + one.output_tokens * rates.output
    return whole / 1e6


CHANGES = st.fixed_dictionaries(
    {},
    optional={
        "cached_tokens": st.sampled_from([0, 2000, HEAD, HEAD + 1500, 10**6]),
        "grows": st.sampled_from([-250, 40, 9000]),
        "output_tokens": st.sampled_from([1, 3000]),
        "model": st.sampled_from([CLAUDE, GPT, "claude-haiku-4-5"]),
    },
)


@given(
    st.dictionaries(st.integers(1, 6), CHANGES),
    st.dictionaries(st.integers(2, 6), st.sampled_from([290, 310, 5000])),
    st.sampled_from([0, 700]),
    st.sampled_from([CLAUDE, GPT]),
)
def test_a_log_that_kept_everything_costs_what_it_was_billed(changes, pauses, thinking, model):
    script = billed_script(6, thinking=thinking, model=model, pauses=pauses, changes=changes)
    ran, whole = against_log(script).candidates
    assert (ran.cost, whole.cost) == pytest.approx((bill_of(script),) * 2)
    assert ran.label == "As it ran"


def test_a_message_weighs_what_the_bill_grew_by():
    script = billed_script(changes={2: {"grows": 9000}})  # As when a picture came with it.
    sizes = logged_run(script).sizes
    assert sizes.said[2] == pytest.approx(10_012, abs=5) and sizes.said[4] == pytest.approx(1012, abs=5)
    last = priced(against_log(script, "trim:max_turns=2").candidates[2])[-1]
    assert last.input_tokens == pytest.approx(HEAD + 2030, abs=20)


def test_thinking_that_leaves_the_request_is_not_credited_to_a_strategy():
    stays = billed_script(thinking=700)
    leaves = billed_script(changes={turn: {"output_tokens": 702} for turn in range(1, 9)})
    assert logged_run(stays).sizes.thinking[1] == pytest.approx(700, abs=5)
    assert sum(logged_run(leaves).sizes.thinking) < 20


def test_thinking_stays_in_a_reply_that_condense_shortens():
    saved = {}
    for name in ("thinking-stays", "thinking-off"):
        whole, condensed, _ = api.compare(
            INPUTS / f"{name}.jsonl", strategies=["keep-all", "condense"], **AS_RAN
        ).table.cost_usd
        saved[name] = 1 - condensed / whole
    assert -0.07 <= saved["thinking-stays"] <= 0.02
    assert 0.25 <= saved["thinking-off"] <= 0.35


def test_an_unexplained_miss_is_a_miss_under_every_strategy():
    script = billed_script(12, changes={1: {"cached_tokens": 0}, 8: {"cached_tokens": 0}})
    ran, whole, trimmed = against_log(script, STEADY).candidates
    for candidate in (ran, whole, trimmed):
        assert [number for number, read in enumerate(reads(candidate), 1) if not read] == [1, 8]
    assert priced(trimmed)[7].input_tokens < priced(whole)[7].input_tokens


def test_a_cache_that_outlasted_its_lifetime_does_so_for_every_strategy():
    script = billed_script(12, pauses={8: 400}, changes={8: {"cached_tokens": HEAD + 7000}})
    assert reads(against_log(script, STEADY).candidates[2])[7] > HEAD + 2000


def test_a_miss_after_a_break_goes_with_a_longer_cache_and_an_unexplained_one_stays():
    script = billed_script(pauses={3: 900}, changes={3: {"cached_tokens": 0}, 6: {"cached_tokens": 0}})
    longer = against_log(script, prices=list_pricing(CLAUDE, cache_lifetime=3600))
    assert [number for number, read in enumerate(reads(longer.baseline), 1) if not read] == [6]
    assert longer.baseline.label == "Your log, repriced" and "cache lasts 1 hour" in describe_verdict(longer).terms


def test_a_cut_that_the_log_does_not_show_is_not_credited_to_keep_all():
    script = billed_script(changes={6: {"grows": -4000, "cached_tokens": HEAD}})
    comparison = against_log(script)
    ran, whole = comparison.candidates
    assert ran.cost == pytest.approx(bill_of(script)) and ran.memory.unmeasured
    assert priced(whole)[-1].input_tokens == pytest.approx(priced(ran)[-1].input_tokens + 4000, abs=20)
    assert reads(whole)[5] > HEAD + 4000
    assert (
        describe_verdict(comparison).advice == "Switching would not save money."
        and "$" in describe_verdict(comparison).saving
    )


def test_only_the_cold_first_request_is_listed():
    result = api.compare(INPUTS / "cold-first-request.jsonl", strategies=["keep-all"], **AS_RAN)
    data = result.to_dict()
    assert [(miss["request"], miss["cause"]) for miss in data["billed"]["cache_misses"]] == [(1, "first request")]
    assert data["strategies"][0]["cost_usd"] == pytest.approx(data["billed"]["billed_usd"])
    assert "The chat's first request" in result.render(turns=True)


def test_each_miss_has_its_cost_and_cause_and_a_longer_cache_is_offered_when_it_pays():
    changes = {4: {"cached_tokens": HEAD}, 12: {"model": "claude-opus-4-6", "cached_tokens": 0}}
    comparison = against_log(billed_script(12, pauses=dict.fromkeys((6, 8, 10), 1200), changes=changes))
    misses = comparison.cache_report.misses[1]
    assert [(miss.request, miss.cause) for miss in misses] == [
        (4, "unknown"),
        *((number, "break") for number in (6, 8, 10)),
        (12, "model changed"),
    ]
    assert misses[0].cost_usd == pytest.approx(misses[0].tokens * (3.75 - 0.3) / 1e6)
    assert misses[0].tokens == pytest.approx(3 * 1018, abs=20)
    assert "A break of 20 minutes" in [row["Cause"] for row in cache_text.misses_table(comparison)]
    assert describe_verdict(comparison).caveats[0].startswith("5 requests missed")

    often = against_log(billed_script(12, pauses=dict.fromkeys(range(2, 13), 1200)))
    assert "A cache that lasts 1 hour would save $" in describe_verdict(often).caveats[0]
    assert "would save" not in describe_verdict(against_log(billed_script(12, pauses={8: 5000}))).text


def test_a_folder_costs_the_sum_of_its_files_whatever_their_models_and_caches():
    hour = {turn: {"hour_write_tokens": 1021} for turn in range(2, 9)}
    scripts = [billed_script(), billed_script(model=GPT), billed_script(model="claude-opus-4-6", changes=hour)]
    together = against_log(scripts, STEADY)
    for place, candidate in enumerate(together.candidates):
        alone = [against_log(script, STEADY).candidates[place].cost for script in scripts]
        assert 3 * candidate.cost == pytest.approx(sum(alone))
    assert 3 * together.baseline.cost == pytest.approx(sum(map(bill_of, scripts)))
    assert describe_verdict(together).terms.startswith(f"Priced as {CLAUDE}, {GPT}, claude-opus-4-6")


def test_a_model_with_no_price_is_named():
    script = billed_script(changes={8: {"model": "in-house"}})
    assert (
        f"No price is known for in-house, so those requests are priced as {CLAUDE}."
        in describe_verdict(against_log(script)).caveats
    )


def test_the_csv_of_requests_adds_up_to_each_cost():
    comparison = against_log(billed_script(12, changes={8: {"cached_tokens": 0}}), STEADY)
    rows = list(csv.DictReader(io.StringIO(json_csv.requests_csv(comparison))))
    for candidate in comparison.candidates:
        own = [row for row in rows if row["strategy"] == candidate.strategy]
        assert [int(row["request"]) for row in own] == list(range(1, 13))
        assert sum(float(row["cost_usd"]) for row in own) == pytest.approx(candidate.cost)
    assert [(row["request"], row["cache_miss"]) for row in rows if row["cache_miss"]] == [("8", "unknown")]


def test_a_coding_agents_log_is_told_that_the_code_is_for_another_agent():
    script = billed_script(30).model_copy(update={"program": "Codex"})
    said = describe_verdict(against_log(script, STEADY))
    assert "This advice is for an agent of your own: Codex cannot use these strategies." in said.caveats
    assert said.code.startswith("Code for an agent of your own: memory-lab export")


def test_a_log_that_was_sent_more_than_the_listed_window_disproves_it():
    script = billed_script(3, model="claude-haiku-4-5", changes={2: {"grows": 250_000}})
    comparison = against_log(script)
    assert comparison.keep_all.fits
    smaller = comparison.pricing.agent.model_copy(update={"window": 50_000})
    assert not replace(comparison, pricing=comparison.pricing.model_copy(update={"agent": smaller})).keep_all.fits


@pytest.mark.slow
@pytest.mark.skipif(not SESSION.exists(), reason="needs the public samples")
def test_a_real_session_costs_what_it_says_itself():
    data = api.compare(SESSION, strategies=["keep-all"], facts="given", **AS_RAN).to_dict()
    assert [round(one["cost_usd"], 2) for one in data["strategies"]] == [30.33, 30.33]


def test_a_strategy_counts_the_logged_thinking_and_no_model_is_sent_its_filler(endpoint):
    plain = billed_script(words=100, thinking=700)
    requests = tuple(one.model_copy(update={"thinking_characters": 3500}) for one in plain.as_ran.requests)
    signed = plain.model_copy(update={"as_ran": plain.as_ran.model_copy(update={"requests": requests})})
    runs = [compare(script, "trim:max_tokens=2000", model=endpoint.model()).candidates[0] for script in (plain, signed)]
    assert [run.costs.chart_rows[-1].sent_messages for run in runs] == [15, 5]
    assert len(endpoint.requests) == 2 and "xxxx" not in str(endpoint.requests)


def test_a_request_that_came_just_before_a_summary_does_not_inflate_that_summary():
    script = billed_script()
    *earlier, last = script.as_ran.requests
    after = {"input_tokens": HEAD + 1050, "cached_tokens": HEAD, "cache_write_tokens": 1050}
    data = script.model_dump(exclude_defaults=True)
    data["as_ran"] |= {"texts": [{"role": "summary", "text": "The locker code is 7315."}]}
    data["as_ran"]["requests"] = [*earlier, last.model_dump() | {"sent": [0, (14, 15)], "further": [after]}]
    ran, whole = against_log(Script.model_validate(data)).candidates
    assert reads(ran)[-2:] == [last.cached_tokens, HEAD]
    assert [one.input_tokens for one in priced(whole)[-2:]] == pytest.approx([last.input_tokens] * 2, abs=40)


def test_a_window_that_slides_unseen_is_not_taken_for_keeping_everything():
    script = billed_script(
        40, words=200, changes={turn: {"grows": -218, "cached_tokens": HEAD} for turn in range(11, 41)}
    )
    ran, whole = against_log(script).candidates
    assert ran.memory.unmeasured and ran.cost == pytest.approx(bill_of(script))
    assert whole.costs.first_totals.largest_prompt == pytest.approx(HEAD + 40 * 218, rel=0.01)


def test_the_command_prices_a_folder_by_each_model_and_writes_its_requests():
    scripts = [billed_script(), billed_script(model=GPT, seed=1)]
    Path("logs").mkdir()
    for number, script in enumerate(scripts):
        Path(f"logs/{number}.yaml").write_text(script_to_yaml(script))
    api.compare("logs", strategies=["keep-all"], conversation="all", format="requests-csv", out="out.csv", **AS_RAN)
    rows = [
        row
        for row in csv.DictReader(io.StringIO(Path("out.csv").read_text("utf-8-sig")))
        if row["strategy"] == "as-ran"
    ]
    assert {row["model"] for row in rows} == {CLAUDE, GPT}
    assert sum(float(row["cost_usd"]) for row in rows) == pytest.approx(sum(map(bill_of, scripts)))

    Path("own.yaml").write_text(script_to_yaml(billed_script(model="in-house")))
    with pytest.raises(InputError, match="no price is known for in-house"):
        api.compare("own.yaml", **AS_RAN)


def test_history_from_before_the_log_leaves_every_strategy_when_the_logs_summary_replaces_it():
    data = billed_script(changes={1: {"grows": 80_000}}).model_dump(exclude_defaults=True)
    after = {"input_tokens": HEAD + 1050, "cached_tokens": HEAD, "sent": [0, (14, 15)]}
    data["as_ran"] |= {"texts": [{"role": "summary", "text": "The locker code is 7315."}]}
    data["as_ran"]["requests"] = [*data["as_ran"]["requests"][:-1], after]
    *_, before, last = priced(against_log(Script.model_validate(data)).keep_all)
    assert (before.input_tokens, last.input_tokens) == pytest.approx((HEAD + 87_126, HEAD + 8144), abs=60)


def test_history_that_a_resumed_session_does_not_show_is_not_taken_for_its_prompt():
    """Taken for a prompt, it would leave Condense no room in the window, and every request would fold."""
    resumed = billed_script(turns=20, changes={1: {"grows": 125_000}, 3: {"grows": -125_000}})
    specs = "keep-all", "condense:window_tokens=166000"
    keep_all, condense = compare([resumed], *specs, prices=as_logged(resumed)).candidates
    assert not condense.memory.cuts and condense.cost < 1.03 * keep_all.cost
