"""Starting replays from a page and following them. Free ones start by themselves; paid ones wait for a button."""

from collections.abc import Callable
from itertools import count
from time import monotonic
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.local_run import time_of_plan
from memory_core.lab.compare.plan import Experiment, Outcome, Plan, estimate, rehearsal
from memory_core.lab.compare.sweep import Sweep, Tuning
from memory_core.lab.measure.prices import dollars
from memory_core.lab.models.model_choice import describe_model
from memory_core.lab.report.losses import failures
from memory_core.lab.report.verdict_figures import map_figure
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.local_controls import loading_view
from memory_core.lab.ui.link import in_tab_language
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.jobs import Job
from memory_core.lab.workspace.studies import Study
from memory_core.text.language import _, ngettext, paragraph

FAILURES_SHOWN = 3
REDRAW_SECONDS = 2
TICKS_PER_BAR_MOVE = 10
"""The progress bar moves less often than the job is looked at, since each move makes the browser redo the page."""


def _watch(experiment: Experiment[Outcome], terms: Terms, purpose: str) -> Job[Study[Outcome]]:
    """Start or keep watching free work, and abandon whatever this tab last watched for the same `purpose`."""
    studies, previous = workspace().studies, st.session_state.get(f"job-{purpose}", experiment.key)
    st.session_state[f"job-{purpose}"] = experiment.key
    if previous != experiment.key:
        studies.abandon(previous)
    return studies.watch(experiment, terms)


def _progress_row(job: Job[Study[Any]], text: Callable[[], str]) -> Callable[[], object]:
    """Draw a progress bar with Cancel, and return a function that moves the bar."""
    runner = job.work.runner

    def words() -> str:
        return _("Waiting for the provider's rate limit…") if runner.calls.seconds_to_wait else text()

    with st.container(horizontal=True, vertical_alignment="center"):
        bar = st.progress(runner.progress, words())
        st.button(_("Cancel"), key=f"cancel-{id(job)}", on_click=job.work.cancel)
    return lambda: bar.progress(runner.progress, words())


def _follow(
    job: Job[Study[Any]],
    text: Callable[[], str],
    so_far: Callable[[DeltaGenerator], None] = lambda place: None,
) -> None:
    """Show a job's progress, and return when the job ends.

    Args:
        job: The replays.
        text: Gives the progress bar's words.
        so_far: Draws the results so far into a placeholder, from the first second on.
    """
    slot, study = st.empty(), job.work
    if job.finished.wait(0.25):
        return
    with slot.container():
        move, interim = _progress_row(job, text), st.empty()
    runs_drawn, due, ticks = 0, monotonic() + 1, count()
    while not job.finished.wait(0.05):
        study.last_seen = monotonic()
        if next(ticks) % TICKS_PER_BAR_MOVE == 0:
            move()
        if monotonic() > due and runs_drawn != len(study.runner.runs):
            runs_drawn, started = len(study.runner.runs), monotonic()
            so_far(interim)
            due = monotonic() + max(REDRAW_SECONDS, 10 * (monotonic() - started))  # Drawing holds up the replays.
    slot.empty()
    if study.runner.stopped and not study.cancelled and not job.error:  # Another tab walked away from it.
        st.rerun()


def _offer_to_resume(job: Job[Study[Any]], experiment: Experiment[Any], terms: Terms) -> None:
    """Say why a job ended early, if it did, and offer to resume it or retry what failed."""
    runner = job.work.runner
    if job.error:
        show.error(job.error)
    elif runner.stopped and not runner.complete:
        show.notice(_("Stopped before the end. Resuming keeps what is done."))
    if not runner.sound:
        label = _("Retry what failed") if runner.complete or job.error else _("Resume")
        show.button(label, f"again-{experiment.key}", workspace().studies.start, experiment, terms)


def other_paid_runs(plan: Plan | None = None) -> None:
    """Show the progress of every paid run other than `plan`, so that changing a control never hides what is spent."""
    if any(plan is None or job.work.experiment.key != plan.key for job in workspace().studies.running_paid_jobs()):
        st.fragment(in_tab_language(_draw_paid_runs), run_every=1)(plan.key if plan else None)


def _draw_paid_runs(shown: int | None) -> None:
    """Show the progress of the paid runs other than the `shown` one. When all have ended, say how."""
    jobs = [job for job in workspace().studies.running_paid_jobs() if job.work.experiment.key != shown]
    for job in jobs:
        st.session_state.setdefault("paid-elsewhere", {})[id(job)] = job
        _progress_row(job, lambda: _("A run with a real model is still going, with the earlier settings."))
    if not jobs:
        for job in st.session_state.pop("paid-elsewhere", {}).values():
            if job.error or job.work.saved_as:
                show.flash(job.error or _saved_words(job), "error" if job.error else "note")
        st.rerun()


def _saved_words(job: Job[Study[Any]]) -> str:
    return _("Saved as “{name}”, so it can be shown again for free.", name=job.work.saved_as)


def needs_confirmation(plan: Plan) -> bool:
    """Tell whether a plan needs a real model, and has neither been started nor paid for before."""
    studies = workspace().studies
    return bool(plan.paid) and studies.find(plan) is None and not studies.paid_for(plan).complete


def run_plan(plan: Plan, terms: Terms, purpose: str) -> Comparison | None:
    """Replay a plan with its progress in sight, and return the comparison. None while there is nothing to show.

    A plan that needs a real model shows its estimate and waits for a button.

    Args:
        plan: What to replay.
        terms: The prices and the bar to judge it on.
        purpose: Names the place on the page. A new plan for the same purpose abandons the last one.
    """
    studies = workspace().studies
    if needs_confirmation(plan):
        _offer_paid_run(plan, terms, purpose)
        return None
    job = (studies.find(plan) or studies.start(plan, terms)) if plan.paid else _watch(plan, terms, purpose)
    study = job.work

    def so_far(place: DeltaGenerator) -> None:
        if (interim := study.outcome(terms)) and interim.sample:
            with place.container():
                show.html("small", _("So far, while more of your chats are checked:"))
                show.html("verdict", describe_verdict(interim))
                show.html("cards", interim, interim.verdict.winner)

    _follow(job, lambda: _("Replaying through each strategy…"), so_far)
    if study.saved_as and st.session_state.get("saved-last") != study.saved_as:
        st.session_state["saved-last"] = study.saved_as
        st.rerun()  # So that the sidebar lists it.
    comparison = study.outcome(terms)
    for failure in list(dict.fromkeys(failures(comparison)))[:FAILURES_SHOWN] if comparison else ():
        show.error(failure)
    _offer_to_resume(job, plan, terms)
    show.html("small", _saved_words(job) if study.saved_as else "")
    return comparison


def run_sweep(sweep: Sweep, terms: Terms) -> Tuning:
    """Run Tune's search with its progress and its map so far in sight, and return the result."""
    job = _watch(sweep, terms, "tune")
    runs, drawings = job.work.runner.runs, count()

    def progress() -> str:
        return ngettext(
            "Trying settings at no cost: {n} try so far…", "Trying settings at no cost: {n} tries so far…", len(runs)
        )

    def so_far(place: DeltaGenerator) -> None:
        if terms.pricing.agent.tiers and (chart := job.work.outcome(terms).map_so_far) and chart.longest > 1:
            words = _("The cheapest setting so far that remembers enough. A cheaper one may yet turn up.")
            figure = map_figure(chart)
            with place.container():
                show.html("small", words)
                show.chart(figure, words, f"so-far-{next(drawings)}")

    _follow(job, progress, so_far)
    _offer_to_resume(job, sweep, terms)
    return job.work.outcome(terms)


def _offer_paid_run(plan: Plan, terms: Terms, purpose: str) -> None:
    """Rehearse a plan offline to estimate its cost or time, and offer to run it with the real model."""
    studies = workspace().studies
    rehearsed = rehearsal(plan)
    job = _watch(rehearsed, terms, f"{purpose}-estimate")
    _follow(job, lambda: _("Working out what it would cost…"))
    runner = job.work.runner
    if not runner.complete:
        _offer_to_resume(job, rehearsed, terms)
        return
    expected = estimate(plan, rehearsed, runner.result, studies.paid_for(plan), terms.pricing)
    asks = ngettext(
        "This run asks {model} about {n} time, for about {tokens} tokens.",
        "This run asks {model} about {n} times, for about {tokens} tokens.",
        expected.requests,
        model=describe_model(plan.model.name),
        tokens=f"{expected.tokens:,}",
    )
    price = (
        _("Its price is unknown.") if expected.cost is None else _("That is about {cost}.", cost=dollars(expected.cost))
    )
    if plan.model.local:
        loading_view(plan.model.name)
        price = time_of_plan(plan, rehearsed, runner.result)
    show.notice(paragraph(asks, price, _("The result is saved, so it can be shown again for free.")))
    with st.container(horizontal=True, vertical_alignment="center"):
        show.button(_("Run with the real model"), f"pay-{plan.key}", studies.start, plan, terms, type="primary")
        if purpose == "compare":
            st.button(
                _("Or ask it one question, side by side"), type="tertiary", on_click=lambda: link.write(tab="turn")
            )
