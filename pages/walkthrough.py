import streamlit as st

from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.report.figures import crossing
from memory_core.lab.strategies.choice import choose
from memory_core.lab.strategies.registry import BASELINE, DEFAULT_NAMES
from memory_core.lab.ui import linked_plan, replays, show
from memory_core.lab.ui.controls import sources, strategy_controls
from memory_core.lab.ui.walkthrough_steps import STEPS, Story, clicker
from memory_core.logs.source import NAMES
from memory_core.text.language import _

linked_plan.open_paid_result()
with st.sidebar:
    chosen = sources.source_controls()
    st.caption(_("Move with a clicker, Page Up and Page Down, or the arrow keys. Settings and prices follow Compare."))
step = clicker(showing=(chosen.name, chosen.number))


def compared(chosen: sources.Chosen, purpose: str) -> Comparison | None:
    plan, terms = linked_plan.plan_and_terms(chosen, strategy_controls.linked_choices(DEFAULT_NAMES), ModelChoice())
    return linked_plan.as_saved(chosen) or replays.run_plan(plan, terms, purpose)


def long() -> Comparison | None:
    """A sample that is too short for the lines to cross gives way to a long one. A log tells its own story."""
    if chosen.name not in NAMES or chosen.name == sources.LONG or (comparison and crossing(comparison)):
        return comparison
    return compared(sources.long_example(), "long")


basics = None
with st.container(gap="xsmall"):
    show.flashes()
    if comparison := compared(chosen, "compare"):
        number = comparison.telling_example
        plan = Plan({number: comparison.results[number][0].script}, [choose(BASELINE), choose("trim", max_turns=1)])
        basics = replays.run_plan(plan, Terms(chosen.title, comparison.pricing), "basics")

if basics and comparison and not any(standing.errors for standing in basics.standings):
    with st.container(gap="xsmall", key=f"step-{step}"):
        STEPS[step - 1](Story(comparison, number, basics.standings[0], basics.standings[1], long))
