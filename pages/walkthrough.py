import streamlit as st

from memory_core.compare.comparison import Terms
from memory_core.compare.plan import Plan
from memory_core.models.choice import ModelChoice
from memory_core.report.assumptions import model_words
from memory_core.strategies.choice import choose
from memory_core.strategies.registry import BASELINE, DEFAULT_NAMES
from memory_core.ui import link, replays, show
from memory_core.ui.controls import price_controls, sources, strategy_controls
from memory_core.ui.walkthrough.steps import STEPS, Runs


def move(by: int) -> None:
    link.write(step=min(max(link.read("step", 1, link.between(1, len(STEPS))) + by, 1), len(STEPS)))


with st.sidebar:
    chosen = sources.source_controls(allow_all=False)
    st.caption("Move with a clicker, Page Up and Page Down, or the arrow keys. Settings and prices follow Compare.")

step = link.read("step", 1, link.between(1, len(STEPS)))
with st.bottom, st.container(horizontal=True, vertical_alignment="center", wrap=False):
    st.progress(step / len(STEPS), f"Step {step} of {len(STEPS)}")
    st.button("Back", shortcut="PageUp", disabled=step == 1, on_click=move, args=(-1,))
    st.button("Next", shortcut="PageDown", type="primary", disabled=step == len(STEPS), on_click=move, args=(1,))
    with st.container(key="arrow-keys"):  # A button takes one shortcut, and some clickers send arrows.
        st.button("Left", shortcut="Left", on_click=move, args=(-1,))
        st.button("Right", shortcut="Right", on_click=move, args=(1,))

pricing, keep = price_controls.linked_pricing(ModelChoice()), price_controls.linked_keep()
with st.container():
    plan = Plan(chosen.scripts, [choose(BASELINE), choose("trim", max_turns=1)])
    basics = replays.run_plan(plan, Terms(chosen.title, pricing, keep), "basics")
    comparison = chosen.saved.only(chosen.scripts) if chosen.saved else None
    if comparison is None:
        plan = Plan(chosen.scripts, strategy_controls.linked_choices(also=DEFAULT_NAMES))
        comparison = replays.run_plan(plan, Terms(chosen.title, pricing, keep), "walkthrough")

if basics and comparison and not any(standing.errors for standing in basics.standings):
    runs = Runs(basics.standings[0], basics.standings[1], comparison)
    with st.container(gap="xsmall", key=f"step-{step}"):
        STEPS[step - 1](runs)
        if STEPS[step - 1].__name__ in ("three_ways", "forgotten", "decision"):
            show.html("small", model_words(comparison))
