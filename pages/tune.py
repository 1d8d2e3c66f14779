import streamlit as st

from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.ui import replays, show
from memory_core.lab.ui.controls import price_controls, sources
from memory_core.lab.ui.controls.model_controls import model_controls, stand_in_reason
from memory_core.lab.ui.linked_plan import linked_terms
from memory_core.lab.ui.tune_results import results

with st.sidebar.container(gap="xsmall"):
    chosen = sources.source_controls()
    price_controls.bar_controls(len(chosen.scripts) > 1)
    prices = st.container(gap="xsmall")
    model = model_controls()
    with prices:
        price_controls.price_controls(model, scripts=chosen.scripts.values())

with st.container(gap="xsmall"):
    with st.container(gap="xsmall"):
        show.flashes()
        if reason := stand_in_reason():
            show.notice(reason)
        sweep = Sweep(chosen.scripts, sampled=True, find_facts=chosen.unreviewed)
        tuning = replays.run_sweep(sweep, linked_terms(chosen, model))
    results(tuning, chosen, model)
