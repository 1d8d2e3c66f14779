"""The top of a comparison: its verdict and cards, and word of any better setting."""

import streamlit as st

from memory_core.errors import LabError
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.compare.tuning import Tuning
from memory_core.lab.compare.verdict import decide
from memory_core.lab.report.insights import better_setting, insights
from memory_core.lab.report.verdict_text import say
from memory_core.lab.ui import replays, show
from memory_core.lab.ui.speech import spoken
from memory_core.lab.ui.workspace import workspace
from memory_core.text.language import paragraph

POLL_SECONDS = 3


def headline(comparison: Comparison) -> None:
    verdict = decide(comparison)
    said = say(verdict)
    show.html("verdict", said)
    show.html("cards", comparison, verdict.winner)
    show.html("small", paragraph(insights(comparison), said.basis))


def tuning_beside(comparison: Comparison, plan: Plan | None) -> Tuning | None:
    """The sweep of the same conversations. It starts only once the comparison is on screen."""
    if (
        plan is None
        or not plan.model.offline
        or plan.replies == "live"
        or decide(comparison).finding == "nothing to check"
    ):
        return None
    sweep = Sweep(plan.scripts, sampled=True, find_facts=plan.find_facts)
    terms = Terms(comparison.title, comparison.pricing, comparison.keep, comparison.volume)
    job = workspace().studies.find(sweep)
    if job and not job.running and not (tuning := job.work.tuning(terms)).pending:
        show.html("small", better_setting(comparison, tuning))
        return tuning
    if not (job and (job.error or job.work.cancelled)):
        st.session_state["sweep-is-due"] = False
        st.fragment(spoken(_keep_sweeping), run_every=POLL_SECONDS)(sweep, terms)
    return None


def _keep_sweeping(sweep: Sweep, terms: Terms) -> None:
    if not st.session_state["sweep-is-due"]:
        st.session_state["sweep-is-due"] = True
        return
    try:
        job = replays.watch(sweep, terms, "tune")
    except LabError:  # Over a limit. Tune says so to whoever asks for it.
        return
    if not job.running:
        st.rerun()
