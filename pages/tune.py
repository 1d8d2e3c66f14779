import streamlit as st

from memory_core.lab.compare.comparison import Terms
from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.ui import replays, show
from memory_core.lab.ui.compare.sidebar import unreviewed
from memory_core.lab.ui.controls import price_controls, sources
from memory_core.lab.ui.controls.model_controls import model_controls, stand_in_reason
from memory_core.lab.ui.tune.view import results

with st.sidebar.container(gap="xsmall"):
    chosen = sources.source_controls()
    keep = price_controls.bar_controls(len(chosen.scripts) > 1)
    prices = st.container(gap="xsmall")
    model = model_controls()
    with prices:
        pricing = price_controls.price_controls(model, scripts=chosen.scripts.values())

with st.container(gap="xsmall"):
    with st.container(gap="xsmall"):
        show.flashes()
        if reason := stand_in_reason():
            show.notice(reason)
        sweep = Sweep(chosen.scripts, sampled=True, find_facts=unreviewed(chosen))
        tuning = replays.run_sweep(sweep, Terms(chosen.title, pricing, keep, price_controls.linked_volume()))
    results(tuning, chosen, model)
