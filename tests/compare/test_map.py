from dataclasses import replace

import pytest

from memory_core.lab.compare.comparison import Terms
from memory_core.lab.compare.plan import Plan, first_turns
from memory_core.lab.compare.winner_map import ROWS, WinnerMap
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.report.verdict_figures import map_figure
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.lab.strategies.choice import parse_choice
from tests.compare.test_tuning import tuned
from tests.support.builders import LOCKER, carried_out, chatter, compare, locker_script, said, script_of

SCRIPT = locker_script(16, words=500)
SPECS = ("keep-all", "trim:max_turns=1", "trim:max_turns=5,keep_first=true")


def really_wins(turns, share):
    return compare(first_turns(SCRIPT, turns), *SPECS, prices=list_pricing(pauses=share)).verdict.winner


def test_each_cell_is_what_a_replay_of_that_length_with_that_share_of_breaks_gives():
    chart = WinnerMap(compare(SCRIPT, *SPECS, prices=list_pricing()))
    assert chart.lengths[-1] == 16
    cells = {(turns, share): chart.cell(turns, share) for turns in chart.lengths[2::2] for share in (0, 0.2, 0.7)}
    for (turns, share), cell in cells.items():
        winner = really_wins(turns, share)
        assert (cell.candidate.label, cell.cost) == (winner.label, pytest.approx(winner.cost, rel=0.01))
    assert {cell.candidate.strategy for cell in cells.values()} == {"keep-all", "trim"}


def test_the_verdict_names_the_share_of_breaks_at_which_the_winner_changes():
    comparison = compare(SCRIPT, *SPECS, prices=list_pricing())
    share = next(share for share in ROWS if really_wins(16, share).strategy == "trim")
    assert share > 0 and describe_verdict(comparison).how_sure[1] == (
        f"Once {share:.0%} of turns follow a break, use Trim. Chats of over 16 turns were not measured."
    )


def test_from_the_other_side_it_says_what_shorter_or_busier_chats_should_use():
    reach = describe_verdict(compare(SCRIPT, *SPECS, prices=list_pricing(pauses=0.9))).how_sure[1]
    assert "turns, use Keep all." in reach and "of turns follow a break, use Keep all." in reach


def test_you_are_here_follows_the_log_s_own_times():
    turns = [turn.model_copy(update={"pause": 86400 if n % 3 == 0 else 60}) for n, turn in enumerate(SCRIPT.turns)]
    chart = WinnerMap(compare(SCRIPT.model_copy(update={"turns": tuple(turns)}), *SPECS, prices=list_pricing()))
    assert chart.share_here == pytest.approx(5 / 15)


def test_a_strategy_that_looks_facts_up_does_qualify_where_the_map_says():
    script, prices = locker_script(12, words=500), list_pricing(caching=False)
    chart = tuned([script], prices, keep=0.9).map
    for turns in chart.lengths[2::3]:
        cell = chart.cell(turns, 0)
        assert (
            compare(first_turns(script, turns), cell.candidate.choice.spec, prices=prices).candidates[0].qualifies(0.9)
        )


def test_each_block_of_the_picture_leads_back_to_its_setting():
    comparison = compare(SCRIPT, *SPECS, prices=list_pricing())
    bars = [trace for trace in map_figure(WinnerMap(comparison)).data if trace.type == "bar"]
    assert {bar.name: {place for place, _, _ in bar.customdata} for bar in bars} == {"Keep all": {0}, "Trim": {2}}


def with_breaks(script, spec, share, turns=None):
    prices = list_pricing().with_breaks(share)
    plan, terms = (
        Plan({1: script}, [parse_choice("keep-all"), parse_choice(spec)], pricing=prices, length=turns),
        Terms("", prices),
    )
    return plan.outcome(carried_out(plan, terms).result, terms)


LONG_REPLIES = script_of(
    said("My locker code is 7315."), *(said(f"Topic {n}", "word " * 700) for n in range(11)), facts=[LOCKER]
)


def test_a_strategy_that_reads_the_clock_is_replayed_with_the_chosen_breaks():
    never, often, always = (with_breaks(LONG_REPLIES, "condense", share) for share in (0, 0.5, 1))
    folds = [sum(bool(row.action) for row in found.candidates[1].costs.turn_rows) for found in (never, often, always)]
    assert folds[0] < folds[1] <= folds[2]
    assert (
        "may be cheaper" not in describe_verdict(always).text
        and "follow a break, use" not in describe_verdict(never).text
    )


def test_one_that_never_acts_costs_what_keeping_all_does_at_any_share():
    whole, idle = with_breaks(locker_script(6, words=300), "condense", 0.2).candidates
    assert not idle.memory.cuts and idle.cost == pytest.approx(whole.cost)


def test_a_cell_of_the_swept_map_is_what_compare_gives_at_its_length_and_breaks():
    chart = tuned([LONG_REPLIES], list_pricing(), keep=0.9).map
    cells = {(turns, share): chart.cell(turns, share) for turns in chart.lengths[3::2] for share in (0.2, 1)}
    assert "condense" in {cell.candidate.strategy for cell in cells.values()}
    for (turns, share), cell in cells.items():
        winner = with_breaks(LONG_REPLIES, cell.candidate.choice.spec, share, turns).verdict.winner
        assert (winner.strategy, winner.cost) == (cell.candidate.strategy, pytest.approx(cell.cost))


def test_no_region_rests_on_the_stand_ins_summaries_or_on_a_setting_that_fails_at_another_length():
    specs = ("keep-all", "summarize:max_turns=2,summary_tokens=20", "trim:max_turns=6")
    late = script_of(*chatter(5, 500), *locker_script(11, words=500).turns, facts=[LOCKER])
    chart = WinnerMap(compare(late, *specs, prices=list_pricing(caching=False)))
    assert replace(chart.whole.candidates[2], turns=10).qualifies(0.9)
    assert [trace.name for trace in map_figure(chart).data] == ["Keep all"]


def test_you_are_here_marks_a_sets_typical_chat():
    chart = WinnerMap(compare([*[locker_script(5)] * 4, locker_script(25)], "keep-all", prices=list_pricing()))
    [here] = [note for note in map_figure(chart).layout.annotations if note.text == "You are here"]
    assert chart.lengths[here.x] == 5
