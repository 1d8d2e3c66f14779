from dataclasses import replace
from functools import cache

import pytest

from memory_core.compare.batch import Batch
from memory_core.compare.sweep import MAX_TUNED_ON, Sweep, first_turns, turn_sizes
from memory_core.compare.tuning import MISSES_HELD_OUT, NOTHING_HELD_OUT, Tuning, choice_of
from memory_core.report.figures import trade_off_figure
from memory_core.strategies.registry import BUILT_IN
from tests.support.builders import chatter, compare, locker_script, price, pricing, said, script_of

# A small budget keeps one fact of the two, and misses the needed value.
SCRIPT = script_of(
    said("Hello."),
    said("Hear me out." + " Well" * 200),
    said("My order is 48213."),
    *chatter(1, words=90),
    said("Track it to Elm Road.", calls=[({"id": "48213"}, "sent")]),
    facts=[{"ask": "Where to?", "expect": "Elm Road"}, {"ask": "How did I begin?", "source": 1}],
)


@cache
def tuned():
    sweep = Sweep({1: SCRIPT})
    batch = Batch(sweep.tasks)
    batch.run()
    return Tuning(sweep, batch, pricing(price(cache_read=0.01, cache_minimum=0)), 0.5)


def test_budgets_follow_the_size_of_the_input():
    for words in (20, 2000):
        script = locker_script(24, words)
        sizes, budgets = turn_sizes(script), Sweep({1: script}).budgets
        assert len(budgets) == 6
        assert budgets[0] == pytest.approx(4 * max(sizes), rel=0.1)
        assert budgets[-1] == pytest.approx(0.75 * sum(sizes), rel=0.1)
    assert Sweep({1: script_of("hi")}).budgets == [20]


def test_every_strategy_is_tried_at_every_budget_offline_and_the_baseline_once():
    sweep = Sweep({1: SCRIPT})
    tried = [(choice.name, choice.given.get("max_tokens")) for choice in sweep.plan.choices]
    assert tried.count(("keep-all", None)) == 1
    assert set(tried) - {("keep-all", None)} == {(s.name, n) for s in BUILT_IN if s.middleware for n in sweep.budgets}
    assert all(task.model.offline for task in sweep.tasks)


@pytest.mark.parametrize(("count", "tuned_on"), [(1, 1), (2, 1), (3, 2), (9, 6), (100, MAX_TUNED_ON)])
def test_held_out_conversations_take_no_part_in_the_sweep(count, tuned_on):
    sweep = Sweep({number: script_of(f"hello {number}") for number in range(1, count + 1)})
    assert (len(sweep.tuned_on), len(sweep.held_out)) == (tuned_on, count - tuned_on)
    assert {task.script.turns[0].user for task in sweep.tasks} == {f"hello {number}" for number in sweep.tuned_on}


def test_a_shortened_script_keeps_only_the_facts_that_it_reaches():
    assert [fact.ask for fact in first_turns(SCRIPT, 4).facts] == ["How did I begin?"]


def test_the_winner_is_the_cheapest_setting_that_meets_the_bar():
    tuning = tuned()
    winner = tuning.verdict.winner
    assert len(tuning.points) == len(tuning.sweep.plan.choices)
    assert winner.cost == pytest.approx(min(point.cost for point in tuning.points if point.qualifies(0.5)))


def test_the_frontier_holds_the_winner_and_otherwise_only_what_nothing_cheaper_matches():
    tuning = replace(tuned(), pricing=pricing(caching=False))
    winner, frontier = tuning.verdict.winner, tuning.frontier
    assert any(point.cost < winner.cost and point.score >= winner.score for point in tuning.points)
    assert any(point is winner for point in frontier)
    for point in tuning.points:
        assert any(best.cost <= point.cost + 1e-12 and best.score >= point.score for best in frontier)
        assert not any(point.cost < b.cost - 1e-12 and point.score >= b.score for b in frontier if b is not winner)


def test_a_setting_that_outgrows_the_window_is_no_trade_off():
    tuning = replace(tuned(), pricing=pricing(price(window=10)))
    assert (tuning.frontier, tuning.verdict.winner, tuning.neighbours) == ([], None, [])


def test_neighbours_are_the_same_settings_at_the_budgets_on_either_side():
    tuning = replace(tuned(), pricing=pricing(caching=False))
    winner, budgets = tuning.verdict.winner.recording, tuning.sweep.budgets
    place = budgets.index(winner.settings["max_tokens"])
    beside = [budget for n, budget in enumerate(budgets) if abs(n - place) == 1]
    assert [(point.strategy, point.settings) for point in tuning.neighbours] == [
        (winner.strategy, winner.settings | {"max_tokens": budget}) for budget in beside
    ]


def test_scenarios_give_a_winner_by_length_with_caching_on_and_off():
    tuning = tuned()
    winners = {(scenario.length, scenario.caching): scenario.verdict.winner for scenario in tuning.scenarios}
    assert list(winners) == [(n, c) for n in ("First 1 turn", "First 2 turns", "All 5 turns") for c in (True, False)]
    assert choice_of(winners["All 5 turns", True]) == choice_of(tuning.verdict.winner)
    assert winners["All 5 turns", True].cost < winners["All 5 turns", False].cost
    assert len(winners["First 2 turns", True].bill.rows) == 2


def test_the_verdict_says_when_the_held_out_conversations_do_not_bear_it_out():
    def added(script):
        held_out = compare(script, "keep-all", "trim:max_turns=2")
        return tuned().verdict_after(held_out).cautions[len(tuned().verdict.cautions) :]

    assert added(locker_script(1)) == ()
    assert added(locker_script(4)) == (MISSES_HELD_OUT,)
    assert added(locker_script(4, facts=[])) == (NOTHING_HELD_OUT,)


def test_results_appear_as_they_come():
    sweep = Sweep({1: SCRIPT})
    assert Tuning(sweep, Batch(sweep.tasks), pricing(), 0.9).points == []
    first_two = {task.key: tuned().batch.result(task) for task in sweep.tasks[:2]}
    assert len(Tuning(sweep, Batch(sweep.tasks, first_two), pricing(), 0.9).points) == 2


def test_each_plotted_point_leads_back_to_its_setting():
    traces = [trace for trace in trade_off_figure(tuned()).data if trace.customdata]
    plotted = {place: (x, y) for t in traces for (place,), x, y in zip(t.customdata, t.x, t.y, strict=True)}
    assert plotted == {place: (1000 * point.cost, point.score) for place, point in enumerate(tuned().points)}


def test_keep_alls_win_is_explained_only_once_every_setting_has_been_tried():
    sweep = Sweep({1: locker_script(4, words=30, facts=[{"ask": "What was said?", "source": [1, 2, 3, 4]}])})
    free_reads = pricing(price(cache_read=0.0, cache_minimum=0))
    verdicts = []
    for tasks in (sweep.tasks[:3], sweep.plan.tasks):
        batch = Batch(tasks)
        batch.run()
        verdicts.append(Tuning(sweep, batch, free_reads, 0.9).verdict.text)
    assert f"only 3 of {len(sweep.plan.choices)} settings were tried" in verdicts[0]
    assert "The cache serves" not in verdicts[0]
    assert verdicts[1].startswith("Keep all wins") and "The cache serves" in verdicts[1]
