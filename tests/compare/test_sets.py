from statistics import median, quantiles

import pytest

from memory_core.lab.report import tables
from memory_core.lab.report.verdict_text import describe_verdict
from tests.support.builders import LOCKER, chatter, compare, locker_script, said, script_of

SCRIPTS = [
    locker_script(1),
    script_of(*chatter(3), said("My locker code is 7315."), *chatter(1), facts=[LOCKER]),
    locker_script(4),
    locker_script(5, facts=[]),
    locker_script(6, facts=[LOCKER, {"ask": "The first topic?", "source": 2}]),
]
SPECS = ("keep-all", "trim:max_turns=3")


def test_shares_count_only_conversations_with_something_to_check():
    comparison = compare(SCRIPTS, *SPECS)
    assert [candidate.memory.tally for candidate in comparison.candidates] == [
        (4, 4, "conversations"),
        (1, 3, "conversations"),
    ]
    row = tables.set_table(comparison)[1]
    assert (row["Chats shortened"], row["Share that lost something"]) == ("4", "67% (likely 21% to 94%)")
    assert row["Chats with nothing to check"] == "1"
    assert "5 facts in 5 conversations" in describe_verdict(comparison).how_sure[0]


@pytest.mark.parametrize(("keep", "cheapest"), [(0.9, "Keep all"), (0.3, "Trim")])
def test_the_verdict_asks_for_a_share_of_conversations_that_pass(keep, cheapest):
    assert compare(SCRIPTS, *SPECS, keep=keep).verdict.cheapest.label == cheapest


def test_cost_and_largest_prompt_are_summed_up_over_every_conversation():
    candidate = compare(SCRIPTS, *SPECS).candidates[0]
    alone = [compare(script, "keep-all").candidates[0].costs.first_totals for script in SCRIPTS]
    costs, sizes = [outcome.cost for outcome in alone], [outcome.largest_prompt for outcome in alone]
    assert candidate.cost == pytest.approx(sum(costs) / 5)
    assert (candidate.costs.percentile(0.5), candidate.costs.prompt_percentile(0.5)) == (median(costs), median(sizes))
    assert candidate.costs.percentile(0.95) == pytest.approx(quantiles(costs, n=20, method="inclusive")[-1])
    assert candidate.costs.prompt_percentile(0.95) == round(quantiles(sizes, n=20, method="inclusive")[-1])


def test_the_worst_affected_come_first_and_open_on_their_own():
    comparison = compare(SCRIPTS, *SPECS)
    assert comparison.worst() == [5, 3]
    assert comparison.only([5]).candidates[1].memory.tally == (0, 2, "facts")


def test_a_share_near_the_bar_is_not_called():
    near = "With more chats, these could pass or fail the other way: Trim."
    assert near in describe_verdict(compare(SCRIPTS, *SPECS, keep=0.5)).how_sure
    assert near not in describe_verdict(compare(SCRIPTS, *SPECS, keep=0.9)).how_sure
