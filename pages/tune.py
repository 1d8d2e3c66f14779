import streamlit as st

from memory_core.compare.sweep import Sweep
from memory_core.compare.tuning import Tuning
from memory_core.ui import price_controls, replays, show, sources, tune_view
from memory_core.ui.model_controls import model_controls

with st.sidebar.container(gap="xsmall"):
    chosen = sources.source_controls()
    keep = price_controls.bar_controls(len(chosen.scripts) > 1)
    prices = st.container()
    model = model_controls()
    with prices:
        pricing = price_controls.price_controls(model)

show.flashes()
sweep = Sweep(chosen.scripts)
job = replays.offline_job(sweep.tasks, "tune")
tuning = Tuning(sweep, job.work, pricing, keep)
if not job.finished.wait(0.25):
    tune_view.as_they_come(job, tuning)
else:
    with st.container(gap="xsmall"):
        replays.offer_to_go_on(job)
        if tuning.points:
            tune_view.results(tuning, chosen.title, model)
