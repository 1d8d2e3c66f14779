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
        terms = linked_terms(chosen, model)
        tuning = replays.run_sweep(Sweep(chosen.scripts, True, chosen.unreviewed, terms.pricing.cache_seconds), terms)
    results(tuning, chosen, model)
