import streamlit as st

from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.ui import replays, show
from memory_core.lab.ui.compare import links, sidebar
from memory_core.lab.ui.compare.headline import headline, tuning_beside
from memory_core.lab.ui.compare.tabs import details
from memory_core.lab.ui.controls import price_controls, sources, strategy_controls
from memory_core.lab.ui.controls.model_controls import model_controls, stand_in_reason
from memory_core.text.language import _

links.open_paid_result()
plan: Plan | None = None
comparison: Comparison | None = None
with st.sidebar.container(gap="xsmall"):
    chosen = sources.source_controls()
    with st.popover(_("Upload your own"), icon=":material/upload:", type="tertiary", key=f"upload-for-{chosen.name}"):
        sources.uploader(_("A script, a chat log or a saved comparison"))
    if chosen.saved and not links.is_afresh(chosen):
        st.caption(_("Shown as it was saved. No model is called."))
        pricing = price_controls.price_controls(ModelChoice(), chosen.saved.pricing, chosen.scripts.values())
        sources.delete_control(chosen.name)
        comparison = sidebar.saved_view(chosen.saved, chosen, pricing, price_controls.linked_volume())
    else:
        links.way_back_to_saved(chosen)
        choices = strategy_controls.compare_controls()
        keep = price_controls.bar_controls(len(chosen.scripts) > 1)
        prices = st.container(gap="xsmall")
        strategy_controls.per_strategy_controls(choices)
        model = model_controls()
        with prices:
            pricing = price_controls.price_controls(model, scripts=chosen.scripts.values())
        replies, checkpointer = sidebar.replay_controls()
        plan = Plan(
            chosen.scripts, choices, model, replies, checkpointer, sampled=True, find_facts=sidebar.unreviewed(chosen)
        )
        terms = Terms(chosen.title, pricing, keep, price_controls.linked_volume(), sidebar.today(choices))

with st.container(gap="xsmall"):
    with st.container(gap="xsmall"):
        show.flashes()
        if plan and (reason := stand_in_reason()):
            show.notice(reason)
        replays.other_spending(plan)
        links.note_paid_result(plan)
        comparison = replays.run_plan(plan, terms, "compare") if plan else comparison
    if comparison:
        headline(comparison)
        tuning = tuning_beside(comparison, plan)
        sources.left_out(chosen)
        details(comparison, tuning)
