"""The Tune page: tries many settings on the chosen conversations, and shows the cheapest that remembers enough."""

import streamlit as st

from memory_core.lab.ui import replays, show
from memory_core.lab.ui.controls import price_controls, sources
from memory_core.lab.ui.controls.model_controls import model_controls, stand_in_reason
from memory_core.lab.ui.controls.what_if_controls import window_control
from memory_core.lab.ui.linked_plan import sweep_and_terms
from memory_core.lab.ui.tune_results import results
from memory_core.text.language import _

with st.sidebar.container(gap="xsmall"):
    chosen = sources.source_controls()
    prices = st.container(gap="xsmall")  # It stands above the model, but depends on it.
    model = model_controls()
    price_controls.follow_model(model)
    with prices:
        price_controls.terms_controls(chosen)
        window_control(chosen, _("The model can read"))

with st.container(gap="xsmall"):
    with st.container(gap="xsmall"):
        show.flashes()
        if reason := stand_in_reason():
            show.notice(reason)
        tuning = replays.run_sweep(*sweep_and_terms(chosen))
    results(tuning, chosen, model)
