"""The Walkthrough page: tells the chosen conversation's comparison in six steps, one to a screen."""

from dataclasses import replace

import streamlit as st

from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.report.story import Story
from memory_core.lab.strategies.registry import DEFAULT_NAMES
from memory_core.lab.ui import linked_plan, replays, show
from memory_core.lab.ui.controls import sources, strategy_controls
from memory_core.lab.ui.walkthrough_steps import draw_step, step_controls
from memory_core.text.language import _

linked_plan.open_paid_result()
with st.sidebar:
    chosen = sources.source_controls(default=sources.long_sample())
    st.caption(_("Move with a clicker, Page Up and Page Down, or the arrow keys. Settings and prices follow Compare."))
step = step_controls(showing=(chosen.name, chosen.number))

with st.container(gap="xsmall", key="before-the-step"):
    show.flashes()
    plan, terms = linked_plan.plan_and_terms(chosen, strategy_controls.linked_choices(DEFAULT_NAMES), ModelChoice())
    comparison = linked_plan.saved_comparison(chosen) or replays.run_plan(plan, terms, "compare")

# The check of an earlier prediction is Compare's to show, so the story leaves it out.
if comparison and (story := Story(replace(comparison, against=None))).can_be_told:
    with st.container(gap="xsmall", key=f"step-{step}"):
        draw_step(story, step)
