"""Waiting for a model without holding up the page."""

import time

import streamlit as st

from memory_core.lab.models.calls import Calls
from memory_core.lab.ui import show
from memory_core.lab.ui.link import in_tab_language
from memory_core.lab.workspace.jobs import Job
from memory_core.text.language import _

HOLDS_THE_PAGE_SECONDS = 0.5
"""A job that ends within this time is waited for, and its result drawn at once."""
REDRAW_SECONDS = 0.5


def has_finished(job: Job[Calls], words: str, key: str) -> bool:
    """Give a job a moment to finish. If it needs longer, show a message and Stop, and redraw the page at its end.

    Args:
        job: The job, whose work is the `Calls` that stop it.
        words: What is being waited for.
        key: The Stop button's key.
    """
    if job.finished.wait(job.started + HOLDS_THE_PAGE_SECONDS - time.monotonic()):
        return True
    st.fragment(in_tab_language(_follow), run_every=REDRAW_SECONDS)(job, words, key)
    return False


def _follow(job: Job[Calls], words: str, key: str) -> None:
    """Show what is being waited for, with Stop, and rerun the page once the job has ended."""
    if not job.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        show.html("small", words)
        st.button(_("Stop"), key=key, icon=":material/stop:", size="small", on_click=job.work.stop)
