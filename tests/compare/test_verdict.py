from dataclasses import replace

import pytest

from memory_core.compare.saved import dump_comparison, load_comparison
from memory_core.compare.verdict import CONFIRM, NO_CUT, UNCHECKED, decide
from memory_core.measure.prices import Price, per_thousand
from tests.support.builders import LOCKER, chatter, compare, locker_script, price, pricing, said, script_of
from tests.support.endpoint import Reply

SCRIPT = locker_script(6, words=100)
FORGETS, PINS, SUMMARY = (
    "trim:max_turns=2",
    "delete:max_turns=2,keep_first=true",
    "summarize:max_turns=1,summary_tokens=20",
)
UNKNOWN = Price(model="unlisted")


def test_the_cheapest_that_remembers_wins_and_the_verdict_says_what_it_rests_on():
    comparison = compare(SCRIPT, "keep-all", "trim:max_turns=1", PINS)
    whole, forgetful, pinned = comparison.standings
    assert forgetful.cost < pinned.cost < whole.cost
    assert decide(comparison).text == (
        "Delete wins: it is the cheapest strategy here that keeps at least 90% of the facts, "
        f"at {per_thousand(pinned.cost)} per 1,000 conversations ({1 - pinned.cost / whole.cost:.0%} less than "
        "Keep all). It rests on 1 fact in one conversation, priced as test-model with prompt caching, "
        "and no known context window."
    )


def test_keep_all_wins_when_it_alone_remembers_and_on_equal_cost():
    assert decide(compare(SCRIPT, FORGETS, "keep-all")).headline.startswith("Keep all wins: it is the only strategy")
    tied = decide(compare(SCRIPT, "trim", "keep-all"))
    assert tied.headline.startswith("Keep all wins: it is the cheapest strategy")
    assert "less than" not in tied.text


@pytest.mark.parametrize(("keep", "winner"), [(0.5, "trim"), (0.51, "keep-all")])
def test_the_share_of_facts_asked_for_is_the_bar(keep, winner):
    script = locker_script(4, facts=[LOCKER, {"ask": "The last topic?", "source": 4}])
    assert decide(compare(script, "keep-all", FORGETS, keep=keep)).winner.strategy == winner


def test_one_missing_value_rules_a_strategy_out_whatever_the_share():
    script = script_of(said("Order 48213."), *chatter(2), said("Track it.", calls=[({"id": "48213"}, "sent")]))
    verdict = decide(compare(script, "keep-all", FORGETS, keep=0))
    assert verdict.headline.startswith("Keep all wins: it is the only strategy here that misses no needed value")
    assert "1 needed value in one conversation" in verdict.basis


def test_a_strategy_that_outgrows_the_window_is_ruled_out_and_the_headline_says_so():
    verdict = decide(compare(SCRIPT, "keep-all", PINS, prices=pricing(price(window=300))))
    assert "only strategy here that keeps at least 90% of the facts and fits the context window" in verdict.headline
    assert verdict.winner.label == "Delete"
    assert "a 300-token window" in verdict.basis


def test_nothing_qualifies():
    verdict = decide(compare(SCRIPT, FORGETS))
    assert (verdict.winner, verdict.headline) == (None, "No strategy qualifies: none keeps at least 90% of the facts.")


def test_with_nothing_to_check_cost_alone_picks_no_winner():
    verdict = decide(compare(locker_script(4, facts=[]), "keep-all", FORGETS))
    assert (verdict.winner, verdict.headline) == (None, "No verdict: there is nothing to check for forgetting.")


def test_every_strategy_failed(endpoint):
    endpoint.respond = lambda request: Reply(status=400)
    script = script_of(said("Order 48213."), said("Go.", calls=[({"id": "48213"}, "")]), "left to the model")
    comparison = compare(script, "keep-all", model=endpoint.model())
    assert decide(comparison).headline == "No verdict: every strategy failed."
    assert comparison.standings[0].tally[:2] == (0, 0)


def test_an_unknown_price_picks_no_winner_unless_only_one_qualifies():
    several = decide(compare(SCRIPT, "keep-all", PINS, prices=pricing(UNKNOWN)))
    assert several.winner is None
    assert "a price is unknown: each of Keep all, Delete keeps" in several.headline
    alone = decide(compare(SCRIPT, "keep-all", FORGETS, prices=pricing(UNKNOWN)))
    assert alone.winner.label == "Keep all"
    assert "$" not in alone.text
    assert "no price known for unlisted" in alone.basis


def test_it_asks_for_a_real_model_only_when_it_hangs_on_an_offline_summary(endpoint):
    won = decide(compare(SCRIPT, "keep-all", SUMMARY))
    assert (won.winner.label, won.cautions) == ("Summarize", (CONFIRM,))
    assert decide(compare(SCRIPT, PINS, SUMMARY)).cautions == ()
    assert decide(compare(SCRIPT, "summarize")).cautions == ()
    real = decide(compare(SCRIPT, "keep-all", SUMMARY, model=endpoint.model()))
    assert (real.winner.label, real.cautions) == ("Summarize", ())


def test_it_says_when_a_cheaper_strategy_lost_on_facts_that_cannot_be_checked():
    script = locker_script(6, words=100, facts=[{"ask": "My code?", "source": 1}])
    verdict = decide(compare(script, "keep-all", SUMMARY))
    assert (verdict.winner.label, verdict.cautions) == ("Keep all", (CONFIRM, UNCHECKED))


def test_runs_of_one_strategy_have_labels_of_their_own():
    labels = [standing.label for standing in compare(SCRIPT, "trim", FORGETS, FORGETS).standings]
    assert labels == ["Trim (defaults)", "Trim (2 turns)", "Trim (2 turns) #3"]


def test_a_tie_in_which_nothing_was_cut_says_so():
    assert NO_CUT in decide(compare(SCRIPT, "keep-all", "trim")).cautions
    assert NO_CUT not in decide(compare(SCRIPT, "keep-all", FORGETS)).cautions
    assert NO_CUT not in decide(compare(SCRIPT, "keep-all", "trim:max_turns=6")).cautions


def test_a_cancelled_set_says_how_much_of_it_ran_also_once_saved():
    partial = replace(compare([SCRIPT, SCRIPT], "keep-all"), not_run=3)
    assert "only 2 of 5 conversations ran" in decide(load_comparison(dump_comparison(partial).encode())).text
