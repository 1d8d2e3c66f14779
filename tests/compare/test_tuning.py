import pytest

from memory_core.lab.compare.comparison import Terms
from memory_core.lab.compare.plan import first_turns
from memory_core.lab.compare.runner import Runner
from memory_core.lab.compare.sweep import MAX_TUNED_ON, Sweep, Tuning, turn_sizes
from memory_core.lab.report.verdict_text import describe_tuning
from memory_core.lab.strategies.choice import parse_choice
from tests.support.builders import LOCKER, carried_out, chatter, compare, locker_script, price, pricing, said, script_of

# A small budget keeps one fact of the two, and misses the needed value.
SCRIPT = script_of(
    said("Hello."),
    said("Hear me out." + " Well" * 200),
    said("My order is 48213."),
    *chatter(1, words=90),
    said("Track it to Elm Road.", calls=[({"id": "48213"}, "sent")]),
    facts=[{"ask": "Where to?", "expect": "Elm Road"}, {"ask": "How did I begin?", "source": 1}],
)
CACHED, UNCACHED = pricing(price(cache_read=0.01, cache_minimum=0)), pricing(caching=False)


def tuned(scripts=(SCRIPT,), prices=CACHED, keep=0.5):
    sweep, terms = Sweep(dict(enumerate(scripts, 1)), pricing=prices), Terms("", prices, keep)
    return Tuning(sweep, carried_out(sweep, terms).result, terms)


def test_budgets_follow_the_size_of_the_input():
    for words in (20, 2000):
        script = locker_script(24, words)
        sizes, budgets = turn_sizes(script), Sweep({1: script}).budgets
        assert len(budgets) == 6
        assert budgets[0] == pytest.approx(4 * max(sizes), rel=0.1)
        assert budgets[-1] == pytest.approx(0.75 * sum(sizes), rel=0.1)
    assert Sweep({1: script_of("hi")}).budgets == [20]


def test_leaving_a_ladder_early_finds_the_winner_that_trying_everything_would():
    tuning = tuned(prices=UNCACHED)
    everything = compare(
        SCRIPT, *(c.spec for ladder in tuning.sweep.ladders for c in ladder), prices=UNCACHED, keep=0.5
    )
    assert len(tuning.points) < len(everything.candidates)
    assert tuning.winner.cost == min(s.cost for s in everything.candidates if s.qualifies(0.5))
    assert {point.strategy for point in tuning.points} >= {"keep-all", "trim", "summarize", "clear-tools", "retrieve"}


def test_the_sweep_measures_against_what_is_run_today():
    sweep, terms = Sweep({1: SCRIPT}, today=parse_choice("trim:max_turns=1")), Terms("", CACHED, 0.5)
    assert "against Trim" in describe_tuning(Tuning(sweep, carried_out(sweep, terms).result, terms)).saving


def test_with_nothing_to_check_it_says_so_before_it_sweeps():
    tuning = tuned([locker_script(6, facts=[])])
    assert [point.strategy for point in tuning.points] == ["keep-all"]
    assert "nothing to check" in describe_tuning(tuning).advice


@pytest.mark.parametrize(("count", "tuned_on"), [(1, 1), (2, 1), (3, 2), (9, 6), (100, MAX_TUNED_ON)])
def test_held_out_conversations_take_no_part_in_the_sweep(count, tuned_on):
    sweep = Sweep({number: script_of(f"hello {number}") for number in range(1, count + 1)})
    assert (len(sweep.tuned_on), len(sweep.held_out)) == (tuned_on, count - tuned_on)
    assert sweep.plan(sweep.ladders[1][0]).numbers == list(sweep.tuned_on)


def test_a_shortened_script_keeps_only_the_facts_that_it_reaches():
    assert [fact.ask for fact in first_turns(SCRIPT, 4).facts] == ["How did I begin?"]
    reused = locker_script(4, facts=[{"ask": "Code?", "expect": "7315", "used_at": [3, 1]}])
    assert [len(first_turns(reused, turns).facts) for turns in (2, 3)] == [0, 1]


def test_the_frontier_holds_the_winner_and_otherwise_only_what_nothing_cheaper_matches():
    tuning = tuned(prices=UNCACHED)
    winner, frontier = tuning.winner, tuning.frontier
    assert any(point is winner for point in frontier)
    for point in tuning.points:
        assert any(best.cost <= point.cost + 1e-12 and best.memory.score >= point.memory.score for best in frontier)
        assert not any(
            point.cost < b.cost - 1e-12 and point.memory.score >= b.memory.score for b in frontier if b is not winner
        )


def test_a_setting_that_outgrows_the_window_is_no_trade_off():
    tuning = tuned(prices=pricing(price(window=10)))
    assert (tuning.frontier, tuning.winner, tuning.neighbours) == ([], None, [])


def test_neighbours_are_the_same_settings_at_the_budgets_on_either_side():
    tuning = tuned(prices=UNCACHED)
    winner, budgets = tuning.winner, tuning.sweep.budgets
    place = budgets.index(winner.settings["max_tokens"])
    beside = [budget for n, budget in enumerate(budgets) if abs(n - place) == 1]
    assert [(point.strategy, point.settings["max_tokens"]) for point in tuning.neighbours] == [
        (winner.strategy, budget) for budget in beside
    ]


def test_the_verdict_says_when_the_held_out_conversations_do_not_bear_it_out():
    def risk(held_out):
        return describe_tuning(tuned([SCRIPT, held_out], UNCACHED)).risk

    buried = script_of(
        *chatter(3, 300), said("Go.", calls=[({"id": "x"}, "")]), facts=[{"ask": "What?", "source": [1, 2, 3]}]
    )
    assert "held out" not in risk(locker_script(1))
    assert "forgets too much in the chats that were kept aside" in risk(buried)
    assert "kept aside to test it have nothing to check" in risk(locker_script(4, facts=[]))


def test_a_sweep_that_was_stopped_says_so_and_draws_no_map():
    sweep, terms = Sweep({1: SCRIPT}), Terms("", CACHED, 0.5)
    runner = Runner(sweep.pending(lambda task: None, terms))
    assert Tuning(sweep, runner.result, terms).points == []
    runner.run()
    stopped = Tuning(sweep, runner.result, terms)
    assert ("It was stopped early, after 1 setting." in describe_tuning(stopped).first, stopped.map) == (True, None)


def test_a_map_so_far_is_drawn_once_every_strategy_has_been_tried():
    sweep, terms = Sweep({1: SCRIPT}), Terms("", CACHED, 0.5)
    names = list(dict.fromkeys(ladder[0].name for ladder in sweep.ladders))
    runner = Runner()
    for ladder in sweep.ladders[: len(names)]:
        assert Tuning(sweep, runner.result, terms).map_so_far is None
        runner.tasks += sweep.plan(ladder[0]).tasks
        runner.run()
    early = Tuning(sweep, runner.result, terms)
    assert ([candidate.strategy for candidate in early.map_so_far.whole.candidates], early.map) == (names, None)


def test_budgets_between_two_that_change_nothing_are_not_replayed():
    tuning = tuned([locker_script(8, words=200)], UNCACHED)
    budgets = tuning.sweep.budgets
    tried = {point.settings["max_tokens"] for point in tuning.points if point.strategy == "clear-tools"}
    assert len(budgets) > 2 and tried == {budgets[0], budgets[-1]}


def test_every_budget_is_tried_when_the_largest_saves_nothing_and_the_smallest_cuts():
    # No request holds the long last reply, so no turn of the conversation reaches the largest budget.
    result = said("Look.", calls=[({"id": "x"}, "row " * 300)])
    last = said("Go on.", "word " * 900)
    script = script_of(*locker_script(3, words=20).turns, result, *chatter(8, words=5), last, facts=[LOCKER])
    tuning = tuned([script], UNCACHED, keep=1)
    ladder = next(ladder for ladder in tuning.sweep.ladders if ladder[0].name == "clear-tools")
    assert {choice.spec for choice in ladder} <= {point.choice.spec for point in tuning.points}
    costs = [compare(script, choice.spec, prices=UNCACHED).candidates[0].cost for choice in ladder]
    assert costs[0] == tuning.comparison.keep_all.cost > costs[-1]
