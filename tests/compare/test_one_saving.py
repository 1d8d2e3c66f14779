"""One saving: the baseline's card less the winner's, on every surface, and when it is worth a switch."""

import csv
import html
import io
import re
from dataclasses import replace
from decimal import Decimal
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_core.lab.compare.saved import dump_comparison, load_comparison
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.report import json_csv, markup, money, tables, terminal
from memory_core.lab.report.cost_chart import cost_line
from memory_core.lab.report.verdict_text import describe_verdict
from tests.compare.test_log_method import STEADY, against_log
from tests.support.billed_logs import CLAUDE, GPT, HEAD, as_logged, billed_script
from tests.support.builders import chatter, compare, price, pricing, said, script_of

LATE = "trim:max_turns=5,keep_first=true"
"""It loses the cache on every turn from the sixth, which only a long chat makes up for."""
CONDENSE = "condense:fold_tokens=200,limit_tokens=1500"


def fetching_script(fetches, words=900):
    """The agent reads twelve files, talks on, and then quotes from the first few."""
    lines = [f"the valve of tank {number} must stay shut at night" for number in range(12)]
    reads = [
        said(f"Read {n}.", calls=[({"file": f"f{n}"}, f"{line}\n" + " row" * words)]) for n, line in enumerate(lines)
    ]
    quotes = [said("Quote it.", calls=[({"text": line}, "ok")]) for line in lines[:fetches]]
    return script_of(*reads, *chatter(26), *quotes)


UNCACHED = {turn: {"cached_tokens": 0, "cache_write_tokens": 0} for turn in range(1, 15)}
LOGS = [
    billed_script(20, pauses={5: 900, 11: 4000}),
    billed_script(14, thinking=500, changes={1: {"cached_tokens": 0}, 9: {"cached_tokens": HEAD}}),
    billed_script(16, model=GPT, changes={7: {"model": CLAUDE, "cached_tokens": 0}}),
    billed_script(14, changes=UNCACHED),
    billed_script(14, changes={9: {"grows": -5000, "cached_tokens": HEAD}}),
    billed_script(3, words=50),
]


@st.composite
def comparisons(draw):
    """Give the arguments of a comparison. The test makes it, since replays draw random numbers of their own."""
    scripts = draw(st.lists(st.sampled_from(LOGS), min_size=1, max_size=3) | st.just([fetching_script(2)]))
    model = draw(st.sampled_from([None, CLAUDE, "gpt-6-luna", "gemini-3.5-flash"]))
    lifetime = draw(st.sampled_from([None, 60, 3600]))
    has_usage = scripts[0].as_ran is not None
    prices = as_logged(*scripts) if has_usage and not model else list_pricing(model or GPT, cache_lifetime=lifetime)
    prices = draw(st.sampled_from([prices, prices.with_breaks(0.5), prices.model_copy(update={"caching": False})]))
    specs = ["keep-all", STEADY, CONDENSE, *["as-ran"] * has_usage]
    today = draw(st.sampled_from([None, *range(len(specs)), len(specs) - 1]))
    volume = draw(st.sampled_from([None, 1, 37, 10_000]))
    return partial(compare, scripts, *specs, prices=prices, today=today, volume=volume)


def dollars_in(text):
    return [Decimal(found.replace(",", "")) for found in re.findall(r"\$([\d,]*\d(?:\.\d+)?)", text)]


def signed(text):
    """The ends of a saving in words, lowest first, with what it adds below zero."""
    amounts = dollars_in(text) if not text.startswith("It costs") else []
    if len(amounts) == 2 and re.search("or add up to|less to", text):
        return [-amounts[1], amounts[0]]
    ends = sorted(-amount if re.search(r" adds |\d more", text) else amount for amount in amounts) or [0]
    return [ends[0], ends[-1]]


@settings(max_examples=60)
@given(comparisons())
def test_the_saving_is_the_baselines_card_less_the_winners_on_every_surface(make):
    comparison = make()
    winner, baseline, verdict = comparison.verdict.winner, comparison.baseline, describe_verdict(comparison)
    assert winner is not None
    before, after = (dollars_in(" ".join(tables.card(comparison, one).figures[-1])) for one in (baseline, winner))
    gap = sorted([before[0] - after[0], before[-1] - after[-1]])
    assert signed(verdict.saving) == gap
    if verdict.advice.startswith(("Stay", "Keep all")):
        assert gap == [0, 0]

    place = comparison.candidates.index(winner)
    for table in (tables.summary_table, tables.set_table if comparison.is_set else tables.cost_table):
        row = table(comparison)[place]
        assert dollars_in(row[money.heading(comparison)]) == after
        assert signed(next((cell for name, cell in row.items() if name.startswith("Against")), "")) == gap

    cards = html.unescape(markup.piece("cards", comparison, winner))
    assert set(before + after) <= set(dollars_in(cards))
    reopened = describe_verdict(load_comparison(dump_comparison(comparison).encode())).text
    data = json_csv.comparison_data(comparison)
    for text in (
        terminal.comparison_text(comparison),
        html.unescape(markup.piece("verdict", verdict)),
        reopened,
        data["verdict"]["text"],
    ):
        assert verdict.saving in text and verdict.terms in text

    summary, scale = data["strategies"][place], money.scale(comparison)
    last_digit = 10.0 ** before[0].as_tuple().exponent
    assert scale * summary["saving_usd"] == pytest.approx(float(before[0] - after[0]), abs=last_digit)
    assert scale * cost_line(winner, False).costs[-1] == pytest.approx(float(after[0]), abs=last_digit)
    for written in (json_csv.comparison_csv, json_csv.requests_csv):
        rows = [row for row in csv.DictReader(io.StringIO(written(comparison))) if row["strategy"] == winner.strategy]
        assert sum(float(row["cost_usd"]) for row in rows) / len(comparison.results) == pytest.approx(
            summary["cost_usd"]
        )


def test_the_report_gives_the_same_saving():
    comparison = against_log(LOGS[0], STEADY, volume=10_000)
    assert describe_verdict(comparison).saving.startswith("It saves $")
    assert describe_verdict(comparison).saving in html.unescape(markup.comparison_html(comparison))


@pytest.mark.parametrize(
    ("change", "term"),
    [
        ({"pauses": 0.5, "ignore_times": True}, "a break on 50% of turns"),
        ({"ignore_times": True}, "no breaks"),
        ({"caching": False}, "prompt caching off"),
        ({"agent": list_pricing(GPT).agent, "logged_models": ()}, f"Priced as {GPT}"),
    ],
)
def test_a_what_if_reprices_the_baseline_renames_it_and_is_named(change, term):
    comparison = against_log(LOGS[0], STEADY)
    other = comparison.repriced(**change)
    assert (comparison.baseline.label, other.baseline.label) == ("As it ran", "Your log, repriced")
    assert other.baseline.cost == pytest.approx(other.keep_all.cost) != comparison.baseline.cost
    assert term in describe_verdict(other).terms and term not in describe_verdict(comparison).terms


def test_one_chat_a_month_is_singular():
    assert "1 chat a month" in describe_verdict(against_log(LOGS[0], volume=1)).terms


def test_a_saving_that_depends_on_look_ups_is_a_range_and_is_advised_only_if_its_low_end_saves():
    few = compare(fetching_script(1), "keep-all", CONDENSE)
    whole, condensed = few.candidates
    assert condensed.cost < condensed.cost_high < whole.cost
    assert (
        describe_verdict(few).advice.startswith("Switch to Condense")
        and len(dollars_in(describe_verdict(few).saving)) == 2
    )
    one, three = (
        [one for one in table.lines if one.look_up] for table in (condensed.run.requests, condensed.run.requests_high)
    )
    assert len(three) == 3 * len(one) > 0

    # Look-ups are made dear enough for three times as many to undo the saving.
    extra_output = sum(line.output_tokens for line in one)
    dear = price(output=(whole.cost - condensed.cost) * 1e6 / (2 * extra_output))
    many = replace(few, pricing=pricing(dear))
    assert many.candidates[1].cost < 0.98 * many.candidates[0].cost < many.candidates[1].cost_high
    assert (
        describe_verdict(many).advice
        == "Keep all of the conversation: any saving depends on how much the model looks up."
    )
    assert describe_verdict(many).risk.startswith("Condense may save up to $")


def shelved_fact(origin):
    """The question has no word in common with the fact, so no search finds it."""
    filler = "\n".join(f"Row {number} of the sheet is empty." for number in range(150))
    first = said("Look.", calls=[({"file": "a"}, f"{filler}\nGate QX-7731 opens late.\n{filler}")])
    fact = {"ask": "Which ID did you give me when we spoke of “etc”?", "expect": "QX-7731", "origin": origin}
    return script_of(first, *fetching_script(0).turns, facts=[fact])


def test_a_found_fact_on_the_shelf_does_not_fail_a_strategy_and_its_question_is_never_shown():
    found, written = (compare(shelved_fact(origin), "keep-all", CONDENSE) for origin in ("found", "given"))
    assert [one.candidates[1].run.facts[0].status for one in (found, written)] == ["shelved", "shelved"]
    assert [one.verdict.winner.strategy for one in (found, written)] == ["condense", "keep-all"]
    assert (
        describe_verdict(found).risk.endswith("If it never does, it keeps 0 of 1 fact.")
        and "etc" not in describe_verdict(found).text
    )


def test_the_example_of_a_risk_is_never_json():
    rows = [said(f"Row {n}.", "Done.", calls=[({"n": n}, f'{{"id": {n}, "state": "open{n}"}}')]) for n in range(6)]
    script = script_of(said("My locker code is 7315."), *rows, facts=[{"ask": "My code?", "expect": "7315"}])
    verdict = describe_verdict(compare(script, "keep-all", "trim:max_turns=2,keep_first=true"))
    assert "For example" in verdict.risk and "{" not in verdict.risk + "".join(verdict.hidden)


def test_chats_that_each_say_switch_say_so_together_and_their_savings_add_up():
    scripts = [billed_script(turns, pauses=dict.fromkeys(range(2, turns, 3), 900)) for turns in (9, 14, 60)]
    alone, together = [against_log(script, STEADY) for script in scripts], against_log(scripts, STEADY)
    assert all(describe_verdict(one).advice.startswith("Switch to Trim") for one in (*alone, together))
    savings = [one.figures(one.verdict.winner).saving for one in alone]
    assert 3 * together.figures(together.verdict.winner).saving == pytest.approx(sum(savings))
    assert any("plain sum" in words and "still to come" in words for words in describe_verdict(together).how_sure)


def test_when_only_long_chats_gain_it_says_from_what_length():
    comparison = against_log([billed_script(turns) for turns in (3, 6, 7, 150)], LATE)
    assert min(comparison.verdict.switch_to(comparison.candidates[2]).shares.values()) < -0.02
    assert describe_verdict(comparison).advice.startswith("Switch to Trim")
    assert describe_verdict(comparison).saving.endswith("Only chats of 150 turns or more gain from Trim.")


def test_gains_and_losses_with_no_pattern_are_no_reason_to_switch():
    gains = billed_script(10, pauses=dict.fromkeys(range(6, 11), 900))
    comparison = against_log([gains, billed_script(10), gains, gains], LATE)
    assert comparison.verdict.switch_to(comparison.candidates[2]).share > 0.02
    assert describe_verdict(comparison).advice == "Stay as you are: some chats would gain, and others lose."
