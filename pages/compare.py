from dataclasses import replace

import streamlit as st

from memory_core.compare.comparison import Comparison
from memory_core.compare.plan import Plan
from memory_core.compare.replay import Replies
from memory_core.storage.checkpointers import LABELS
from memory_core.ui import link, replays, show
from memory_core.ui.chat.sidebar import usable_checkpointers
from memory_core.ui.compare.tabs import details, headline
from memory_core.ui.controls import price_controls, sources, strategy_controls
from memory_core.ui.controls.model_controls import model_controls

REPLIES = {"recorded": "As recorded in the script", "live": "Written by the model"}

with st.sidebar.container(gap="xsmall"):
    chosen = sources.source_controls()
    with st.popover("Upload your own", icon=":material/upload:", type="tertiary", key=f"upload-for-{chosen.name}"):
        sources.uploader("A script, a chat log or a saved comparison")
    if chosen.saved:
        st.caption("Shown as it was saved, with its own settings and prices. No model is called.")
        st.button("Delete this saved comparison", on_click=sources.remove, args=(chosen.name,))
    else:
        choices = strategy_controls.compare_controls()
        keep = price_controls.bar_controls(len(chosen.scripts) > 1)
        strategy_controls.per_strategy_controls(choices)
        prices = st.container()
        model = model_controls()
        with prices:
            pricing = price_controls.price_controls(model)
        with st.expander("Replies and checkpointer"):
            options = {"options": list(REPLIES), "format_func": REPLIES.get}
            live = link.linked(st.radio, "Replies", "replies", "recorded", link.one_of(REPLIES), **options) == "live"
            usable = usable_checkpointers()
            options = {"options": usable, "format_func": LABELS.get}
            checkpointer = link.linked(st.radio, "Replayed on", "replay_on", "memory", link.one_of(usable), **options)

with st.container(gap="xsmall"):
    with st.container(gap="xsmall"):
        show.flashes()
        comparison: Comparison | None
        if chosen.saved:
            whole = len(chosen.scripts) == len(chosen.saved.results)
            comparison = chosen.saved if whole else replace(chosen.saved.only(chosen.scripts), title=chosen.title)
        else:
            replies: Replies = "live" if live else "recorded"
            plan = Plan(chosen.scripts, choices, model, replies, checkpointer)
            comparison = replays.run_plan(plan, chosen.title, pricing, keep, "compare")
    if comparison:
        headline(comparison)
        sources.left_out(chosen)
        details(comparison)
