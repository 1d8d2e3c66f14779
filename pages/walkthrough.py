import streamlit as st

from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.strategies.choice import choose
from memory_core.lab.strategies.registry import BASELINE, DEFAULT_NAMES
from memory_core.lab.ui import replays, show
from memory_core.lab.ui.compare import links, sidebar
from memory_core.lab.ui.controls import price_controls, sources, strategy_controls
from memory_core.lab.ui.walkthrough.clicker import clicker
from memory_core.lab.ui.walkthrough.steps import STEPS, Story
from memory_core.text.language import _

links.open_paid_result()
with st.sidebar:
    chosen = sources.source_controls()
    st.caption(_("Move with a clicker, Page Up and Page Down, or the arrow keys. Settings and prices follow Compare."))
step = clicker(len(STEPS), showing=(chosen.name, chosen.number))

volume, keep = price_controls.linked_volume(), price_controls.linked_keep()
comparison: Comparison | None
basics = None
with st.container(gap="xsmall"):
    show.flashes()
    if chosen.saved and not links.is_afresh(chosen):
        pricing = price_controls.linked_pricing(ModelChoice(), chosen.saved.pricing)
        comparison = sidebar.saved_view(chosen.saved, chosen, pricing, volume)
    else:
        pricing, choices = price_controls.linked_pricing(ModelChoice()), strategy_controls.linked_choices(DEFAULT_NAMES)
        plan = Plan(chosen.scripts, choices, sampled=True, find_facts=sidebar.unreviewed(chosen))
        comparison = replays.run_plan(
            plan, Terms(chosen.title, pricing, keep, volume, sidebar.today(choices)), "compare"
        )
    if comparison:
        number = comparison.telling_example
        plan = Plan({number: comparison.results[number][0].script}, [choose(BASELINE), choose("trim", max_turns=1)])
        basics = replays.run_plan(plan, Terms(chosen.title, pricing), "basics")

if basics and comparison and not any(standing.errors for standing in basics.standings):
    with st.container(gap="xsmall", key=f"step-{step}"):
        STEPS[step - 1](Story(comparison, number, *basics.standings))
