import streamlit as st

from memory_core.compare.sweep import Sweep
from memory_core.compare.tuning import Tuning
from memory_core.ui import replays, show
from memory_core.ui.controls import price_controls, sources
from memory_core.ui.controls.model_controls import model_controls
from memory_core.ui.tune import view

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
    view.as_they_come(job, tuning)
else:
    with st.container(gap="xsmall"):
        replays.offer_to_go_on(job)
        if tuning.points:
            view.results(tuning, chosen.title, model)
