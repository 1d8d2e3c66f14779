from dataclasses import replace

import pytest

from memory_core.lab.compare.saved import dump_comparison, load_comparison
from memory_core.lab.measure.prices import Price
from memory_core.lab.report import json_csv, tables
from memory_core.lab.report.remarks import insights
from memory_core.lab.report.verdict_text import describe_verdict
from tests.support.builders import LOCKER, chatter, compare, locker_script, price, pricing, said, script_of
from tests.support.endpoint import Reply

SCRIPT = locker_script(6, words=100)
FORGETS, PINS, SUMMARY = (
    "trim:max_turns=2",
    "delete:max_turns=2,keep_first=true",
    "summarize:max_turns=1,summary_tokens=20",
)
UNKNOWN = Price(model="unlisted")
NOT_JUDGED = "Summarize would be the cheapest, but a real model is needed to judge it."
KEEP_ALL = "Keep all of the conversation: no cheaper way passed the memory checks."
FORGOTTEN = "With Trim, the agent can no longer answer “What is my locker code?”"
NO_CUT = "These chats are so short that no strategy had to cut anything."


def test_the_cheapest_that_remembers_wins_and_the_verdict_says_what_it_rests_on():
    comparison = compare(SCRIPT, "keep-all", "trim:max_turns=1", PINS)
    whole, forgetful, pinned = comparison.candidates
    found = describe_verdict(comparison)
    assert forgetful.cost < pinned.cost < whole.cost
    assert found.advice == "Switch to Delete: it is the cheapest that remembers enough."
    saved = round(1000 * whole.cost, 2) - round(1000 * pinned.cost, 2)
    assert (
        found.saving == f"It saves ${saved:.2f} per 1,000 chats ({1 - pinned.cost / whole.cost:.0%}) against Keep all."
    )
    assert found.terms == "Priced as test-model · no breaks"
    assert found.risk.startswith("The risk is old text that it no longer sends. For example: “")
    assert found.how_sure[0] == (
        "It rests on 1 fact in one conversation. With no timestamps, the costs assume no breaks."
    )


def test_keep_all_wins_when_it_alone_remembers_and_on_equal_cost():
    alone = describe_verdict(compare(SCRIPT, FORGETS, "keep-all"))
    assert (alone.advice, alone.risk) == (KEEP_ALL, f"Cutting loses things. {FORGOTTEN}")
    tied = describe_verdict(compare(SCRIPT, "trim", "keep-all"))
    assert tied.advice == "Keep all of the conversation: no other way here is cheaper."
    assert "saves" not in tied.text


def test_against_a_baseline_it_says_what_switching_loses():
    script = locker_script(4, facts=[LOCKER, {"ask": "The last topic?", "source": 4}])
    found = describe_verdict(compare(script, "keep-all", FORGETS, keep=0.5, today=0, volume=30_000))
    assert " a month (" in found.saving
    assert found.risk == f"The risk is what it forgets. {FORGOTTEN}"
    stays = describe_verdict(compare(script, "keep-all", FORGETS, today=0))
    assert stays.advice.startswith("Stay as you are") and stays.saving.startswith("It costs $")


@pytest.mark.parametrize(("keep", "winner"), [(0.5, "trim"), (0.51, "keep-all")])
def test_the_share_of_facts_asked_for_is_the_bar(keep, winner):
    script = locker_script(4, facts=[LOCKER, {"ask": "The last topic?", "source": 4}])
    assert compare(script, "keep-all", FORGETS, keep=keep).verdict.winner.strategy == winner


def test_one_missing_value_rules_a_strategy_out_whatever_the_share():
    script = script_of(said("Order 48213."), *chatter(2), said("Track it.", calls=[({"id": "48213"}, "sent")]))
    found = describe_verdict(compare(script, "keep-all", FORGETS, keep=0))
    assert found.advice == KEEP_ALL
    assert "1 detail that a tool call reused in one conversation" in found.how_sure[0]


def same_turn_only(order="48213"):
    return script_of(*chatter(3, words=80), said(f"Track {order}.", calls=[({"id": order}, "sent")]))


@pytest.mark.parametrize("scripts", [same_turn_only(), [same_turn_only(), same_turn_only("51177")]], ids=["one", "set"])
def test_a_strategy_cannot_win_on_checks_that_its_cuts_never_put_at_risk(scripts):
    comparison = compare(scripts, "keep-all", "trim:max_tokens=1")
    assert comparison.candidates[1].cost < comparison.candidates[0].cost
    assert describe_verdict(comparison).advice == KEEP_ALL
    assert (
        "No check could have caught what these leave out, so they cannot win: Trim."
        in describe_verdict(comparison).how_sure
    )


def test_conversations_that_could_not_fail_do_not_dilute_those_that_did():
    scripts = [*(same_turn_only(str(order)) for order in range(1000, 1009)), SCRIPT]
    assert compare(scripts, "keep-all", FORGETS).candidates[1].memory.tally == (0, 1, "conversations")


def test_a_strategy_that_outgrows_the_window_is_ruled_out():
    comparison = compare(SCRIPT, "keep-all", PINS, prices=pricing(price(window=300)))
    assert comparison.verdict.qualified == [comparison.candidates[1]]
    assert describe_verdict(comparison).advice.startswith("Switch to Delete")
    too_small = compare(SCRIPT, "keep-all", PINS, prices=pricing(price(window=10)))
    assert "more than the model can read" in describe_verdict(too_small).advice


def test_nothing_qualifies():
    comparison = compare(SCRIPT, FORGETS)
    assert comparison.verdict.winner is None
    assert describe_verdict(comparison).advice == "No strategy qualifies: none passed the memory checks."


def test_with_nothing_to_check_cost_alone_picks_no_winner():
    verdict = compare(locker_script(4, facts=[]), "keep-all", FORGETS).verdict
    assert (verdict.winner, verdict.finding) == (None, "nothing to check")


def test_every_strategy_failed(endpoint):
    endpoint.respond = lambda request: Reply(status=400)
    script = script_of(said("Order 48213."), said("Go.", calls=[({"id": "48213"}, "")]), "left to the model")
    comparison = compare(script, "keep-all", model=endpoint.model())
    assert describe_verdict(comparison).advice == "No verdict: every strategy failed."
    assert comparison.candidates[0].memory.tally[:2] == (0, 0)


def test_an_unknown_price_picks_no_winner_unless_only_one_qualifies():
    several = compare(SCRIPT, "keep-all", PINS, prices=pricing(UNKNOWN))
    assert several.verdict.winner is None
    assert "a price is unknown. These remember enough: Keep all, Delete." in describe_verdict(several).advice
    alone = describe_verdict(compare(SCRIPT, "keep-all", FORGETS, prices=pricing(UNKNOWN)))
    assert alone.advice.startswith("Keep all of") and "$" not in alone.text
    assert "No price is known for unlisted" in alone.how_sure[0]


@pytest.mark.parametrize("fact", [LOCKER, {"ask": "My code?", "source": 1}], ids=["kept", "not-kept"])
def test_the_stand_ins_summary_gets_its_cost_but_no_pass_or_fail(fact):
    comparison = compare(locker_script(6, words=100, facts=[fact]), "keep-all", SUMMARY)
    summarised, said = comparison.candidates[1], describe_verdict(comparison)
    assert said.advice.startswith("Keep all") and said.caveats == (NOT_JUDGED,)
    assert not summarised.qualifies(0.9) and not summarised.memory.forgets(0.9)
    card = tables.card(comparison, summarised)
    assert (card.mark, card.problems) == ("?", ["Needs a real model to judge"])
    assert [words for _value, words in card.figures] == ["per 1,000 chats"]
    assert json_csv.summaries(comparison)[1]["qualifies"] is None


def test_a_real_model_is_asked_for_only_when_the_stand_ins_summary_would_be_cheapest(endpoint):
    assert describe_verdict(compare(SCRIPT, PINS, SUMMARY)).caveats == ()
    assert "real model" not in describe_verdict(compare(SCRIPT, "summarize")).text  # It never had to write a summary.
    assert describe_verdict(compare(SCRIPT, SUMMARY)).risk.startswith("A real model is needed to judge Summarize")
    real = describe_verdict(compare(SCRIPT, "keep-all", SUMMARY, model=endpoint.model()))
    assert real.advice.startswith("Switch to Summarize") and "real model is needed" not in real.text


def test_it_says_when_a_cheaper_strategy_lost_on_facts_that_cannot_be_checked(endpoint):
    script = locker_script(6, words=100, facts=[{"ask": "My code?", "source": 1}])
    found = describe_verdict(compare(script, "keep-all", SUMMARY, model=endpoint.model()))
    assert found.advice.startswith("Keep all") and "counts as not kept" in found.how_sure[-1]


@pytest.mark.parametrize(("answer", "right", "warned"), [("It is 7315.", 1, False), ("No idea.", 0, True)])
def test_a_real_model_s_score_is_given_with_a_warning_when_it_misses_the_bar(endpoint, answer, right, warned):
    endpoint.respond = lambda request: Reply(answer)
    found = describe_verdict(compare(SCRIPT, "keep-all", model=endpoint.model()))
    assert f"With Keep all, big answered {right} of 1 correctly." in found.how_sure[0]
    assert any("answers were wrong" in caution for caution in found.how_sure) == warned


def test_a_run_whose_history_the_server_dropped_cannot_win(endpoint):
    endpoint.context = 512
    comparison = compare(
        locker_script(10, words=150), "keep-all", PINS, model=endpoint.model(), prices=pricing(price(0, 0, 0, 0))
    )
    assert comparison.verdict.winner.label == "Delete"
    assert "OLLAMA_CONTEXT_LENGTH" in describe_verdict(comparison).text
    assert "So these cannot win: Keep all." in describe_verdict(comparison).text


def test_facts_that_a_live_model_never_said_are_accounted_for():
    script = script_of(
        said("Hi.", "Your code is 7315."), said("My name is Ines."), facts=[LOCKER, {"ask": "Who?", "expect": "Ines"}]
    )
    assert "1 more fact is left out" in describe_verdict(compare(script, "keep-all", replies="live")).how_sure[0]


def test_the_reason_that_less_costs_more_comes_from_the_figures():
    script, cached = locker_script(12, words=100), price(cache_read=0.01, cache_minimum=0)
    assert "each cut loses that discount" in insights(
        compare(script, "keep-all", "trim:max_turns=6", prices=pricing(cached))
    )
    for prices in (pricing(cached, price(500, 500)), pricing(price(), price(500, 500), caching=False)):
        words = insights(compare(script, "keep-all", SUMMARY, prices=prices))
        assert "writing its summaries is billed too" in words and "discount" not in words


def test_a_log_s_own_usage_is_set_beside_ours_with_a_warning_when_they_are_far_apart():
    sent = sum(row.input_tokens for row in compare(SCRIPT, "keep-all").candidates[0].costs.turn_rows)
    close, far = (
        compare(locker_script(6, words=100, billed={"input_tokens": n}), "keep-all") for n in (sent, 3 * sent)
    )
    assert describe_verdict(close).caveats == ()
    assert (
        "come to 33% of" in describe_verdict(far).caveats[0]
        and "The log gives only totals" in describe_verdict(far).caveats[0]
    )


def test_runs_of_one_strategy_have_labels_of_their_own():
    labels = [candidate.label for candidate in compare(SCRIPT, "trim", FORGETS, FORGETS).candidates]
    assert labels == ["Trim (defaults)", "Trim (2 turns)", "Trim (2 turns) #3"]


def test_a_tie_in_which_nothing_was_cut_says_so():
    assert NO_CUT in describe_verdict(compare(SCRIPT, "keep-all", "trim")).how_sure
    assert NO_CUT not in describe_verdict(compare(SCRIPT, "keep-all", FORGETS)).how_sure
    assert NO_CUT not in describe_verdict(compare(SCRIPT, "keep-all", "trim:max_turns=6")).how_sure


def test_a_cancelled_set_says_how_much_of_it_ran_also_once_saved():
    partial = replace(compare([SCRIPT, SCRIPT], "keep-all"), not_run=3)
    assert "only 2 of 5 conversations ran" in describe_verdict(load_comparison(dump_comparison(partial).encode())).text
