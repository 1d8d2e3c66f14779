from itertools import accumulate

import pytest

from memory_core.lab.compare.comparison import Terms
from memory_core.lab.compare.projection import Projection, projection_plan, repeated
from memory_core.lab.compare.runner import Runner
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.report.what_if import ProjectionView
from memory_core.logs.script import Script
from tests.support.builders import chatter, compare, locker_script, price, pricing, run, script_of

SPECS = ("keep-all", "trim:max_turns=3")


def projected(measured, times):
    plan = projection_plan(measured, times)
    runner = Runner(plan.tasks)
    runner.run()
    return Projection.of(measured, plan.outcome(runner.result, Terms("Test", measured.pricing)))


def test_a_projection_costs_what_a_chat_that_really_went_on_so_would():
    script, prices = locker_script(6, words=300), list_pricing("claude-sonnet-4-6")
    really_longer = script_of(*script.turns, *script.turns, *script.turns[:3])
    longer = projected(compare(script, *SPECS, prices=prices), 2.5).longer
    assert [one.cost for one in longer.candidates] == [
        one.cost for one in compare(really_longer, *SPECS, prices=prices).candidates
    ]


def test_a_logs_real_sizes_carry_on_into_the_projected_part():
    script = script_of(*chatter(5, words=400))
    counted = [turn.sent[0].request.usage.input_tokens for turn in run(script).transcript.turns]
    billed = [20_000 + round(1.5 * tokens) for tokens in counted]
    requests = [
        {"input_tokens": size, "output_tokens": 3, "cached_tokens": before, "cache_write_tokens": size - before}
        for size, before in zip(billed, [0, *billed], strict=False)
    ]
    log = Script.model_validate(script.model_dump() | {"as_ran": {"model": "claude-sonnet-4-6", "requests": requests}})
    measured = compare(log, "keep-all", prices=list_pricing("claude-sonnet-4-6"))
    [whole] = projected(measured, 3).longer.candidates
    sizes = [row.input_tokens for row in whole.costs.chart_rows]
    assert sizes[:5] == billed and sizes[-1] == pytest.approx(billed[-1] + 10 * (billed[2] - billed[1]), rel=0.01)
    assert list(accumulate(row.cost_usd for row in whole.costs.chart_rows))[4] == pytest.approx(
        measured.candidates[0].cost
    )
    assert all(row.cached_tokens > 0.9 * row.input_tokens for row in whole.costs.chart_rows[1:])


def test_each_chat_of_a_set_grows_by_the_same_multiple_and_none_is_asked_anything():
    longer = projected(compare([locker_script(4), locker_script(10)], *SPECS), 2).longer
    assert [len(row[0].transcript.turns) for row in longer.results.values()] == [8, 20]
    assert not any(run.data.questions for row in longer.results.values() for run in row)
    assert repeated(locker_script(4), 9).facts == ()


def test_it_marks_the_projected_part_the_crossing_and_the_end_of_the_window_and_claims_no_facts():
    measured = compare(locker_script(6, words=40), *SPECS, prices=pricing(price(window=1000)))
    view = ProjectionView(projected(measured, 10))
    whole = view.projection.candidates[0]
    full_at = next(row.turn for row in whole.costs.chart_rows if row.input_tokens > 1000)
    assert f"Keep all outgrows what the model can read at turn {full_at}." in view.headline.saving
    assert "Trim is clearly cheaper from turn" in view.headline.saving
    assert [card.problems for _, card in view.cards] == [
        [f"Too long for the model at turn {full_at}"],
        ["Already forgets at the real length"],
    ]
    assert all(len(card.figures) == 1 for _, card in view.cards)
    for figure, panels in ((view.cost_figure(300), 1), (view.sizes_figure(300), 4)):
        assert [(shape.x0, shape.x1) for shape in figure.layout.shapes] == [(6.5, 60.5)] * panels
        assert figure.layout.shapes[0].label.text == "Projected" and figure.data[-1].x == (full_at,)
