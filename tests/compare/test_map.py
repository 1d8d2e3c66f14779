import pytest

from memory_core.lab.compare.sweep import first_turns
from memory_core.lab.compare.winner_map import map_of
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.report.verdict_figures import map_figure
from memory_core.lab.report.verdict_text import say
from tests.compare.test_tuning import tuned
from tests.support.builders import compare, locker_script

SCRIPT = locker_script(16, words=500)
SPECS = ("keep-all", "trim:max_turns=1", "trim:max_turns=5,keep_first=true")


def really_wins(turns, share):
    return compare(first_turns(SCRIPT, turns), *SPECS, prices=list_pricing(pauses=share)).verdict.winner


def test_each_cell_is_what_a_replay_of_that_length_with_that_share_of_breaks_gives():
    chart = map_of(compare(SCRIPT, *SPECS, prices=list_pricing()))
    assert chart.lengths[-1] == 16
    cells = {(turns, share): chart.cell(turns, share) for turns in chart.lengths[2::2] for share in (0, 0.2, 0.7)}
    for (turns, share), cell in cells.items():
        winner = really_wins(turns, share)
        assert (cell.standing.label, cell.cost) == (winner.label, pytest.approx(winner.cost, rel=0.01))
    assert {cell.standing.strategy for cell in cells.values()} == {"keep-all", "trim"}


def test_the_verdict_names_the_share_of_breaks_at_which_the_winner_changes():
    comparison = compare(SCRIPT, *SPECS, prices=list_pricing())
    share, other = map_of(comparison).reach.more_breaks
    assert [really_wins(16, s).strategy for s in (share - 0.02, share + 0.01)] == ["keep-all", other]
    assert say(comparison).how_sure[1] == (
        f"Keep all wins while under {share:.0%} of turns follow a break; past that, use Trim. "
        "Chats of over 16 turns were not measured."
    )


def test_from_the_other_side_it_says_what_shorter_or_busier_chats_should_use():
    reach = say(compare(SCRIPT, *SPECS, prices=list_pricing(pauses=0.9))).how_sure[1]
    assert "turns, use Keep all." in reach and "of turns follow a break, use Keep all." in reach


def test_you_are_here_follows_the_log_s_own_times():
    turns = [turn.model_copy(update={"pause": 86400 if n % 3 == 0 else 60}) for n, turn in enumerate(SCRIPT.turns)]
    chart = map_of(compare(SCRIPT.model_copy(update={"turns": tuple(turns)}), *SPECS, prices=list_pricing()))
    assert chart.share_here == pytest.approx(5 / 15)


def test_a_strategy_that_looks_facts_up_is_asked_for_them_at_each_length():
    script, prices = locker_script(12, words=500), list_pricing(caching=False)
    chart = tuned([script], prices, keep=0.9).map
    for turns in chart.lengths[2::3]:
        cell = chart.cell(turns, 0)
        assert compare(first_turns(script, turns), cell.standing.choice.spec, prices=prices).standings[0].qualifies(0.9)
    looking_up = compare(script, "keep-all", "retrieve:max_tokens=1200", prices=prices)
    assert map_of(looking_up).lengths == [12]


def test_each_block_of_the_picture_leads_back_to_its_setting():
    comparison = compare(SCRIPT, *SPECS, prices=list_pricing())
    bars = [trace for trace in map_figure(map_of(comparison)).data if trace.type == "bar"]
    assert {bar.name: {place for (place,) in bar.customdata} for bar in bars} == {"Keep all": {0}, "Trim": {2}}


def test_it_claims_nothing_about_more_breaks_against_a_rival_that_would_act_on_them():
    script, prices = locker_script(4), list_pricing(pauses=0.2)
    assert "however often" in say(compare(script, "keep-all", "trim", prices=prices)).how_sure[1]
    found = say(compare(script, "keep-all", "condense", prices=prices))
    assert found.how_sure[1].startswith("With more breaks, Condense may be cheaper.")
    assert "Condense saves most when it sees a break, so with real times it may cost less." in found.how_sure


def test_the_picture_says_where_a_region_rests_on_the_stand_in_s_summaries():
    summary = "summarize:max_turns=2,summary_tokens=20"
    chart = map_of(compare(SCRIPT, "keep-all", summary, prices=list_pricing(caching=False)))
    assert "Summarize, with the stand-in's summaries" in [trace.name for trace in map_figure(chart).data]
