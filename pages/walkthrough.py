import streamlit as st

from memory_core.lab.compare.comparison import Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.strategies.choice import choose
from memory_core.lab.strategies.registry import BASELINE, DEFAULT_NAMES
from memory_core.lab.ui import linked_plan, replays, show
from memory_core.lab.ui.controls import sources, strategy_controls
from memory_core.lab.ui.walkthrough_steps import STEPS, Story, clicker
from memory_core.text.language import _

linked_plan.open_paid_result()
with st.sidebar:
    chosen = sources.source_controls()
    st.caption(_("Move with a clicker, Page Up and Page Down, or the arrow keys. Settings and prices follow Compare."))
step = clicker(showing=(chosen.name, chosen.number))

basics = None
with st.container(gap="xsmall"):
    show.flashes()
    if not (comparison := linked_plan.as_saved(chosen)):
        plan, terms = linked_plan.plan_and_terms(chosen, strategy_controls.linked_choices(DEFAULT_NAMES), ModelChoice())
        comparison = replays.run_plan(plan, terms, "compare")
    if comparison:
        number = comparison.telling_example
        plan = Plan({number: comparison.results[number][0].script}, [choose(BASELINE), choose("trim", max_turns=1)])
        basics = replays.run_plan(plan, Terms(chosen.title, comparison.pricing), "basics")

if basics and comparison and not any(standing.errors for standing in basics.standings):
    with st.container(gap="xsmall", key=f"step-{step}"):
        STEPS[step - 1](Story(comparison, number, *basics.standings))
