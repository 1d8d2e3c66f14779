"""Asking a real model for better facts than the rules found, after an estimate."""

from contextlib import suppress

import streamlit as st

from memory_core.errors import LabError, Stopped
from memory_core.finder import estimate_proposal, propose_facts
from memory_core.lab.measure.prices import dollars
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.ui import show
from memory_core.lab.ui.controls.model_controls import model_controls
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.workspace import workspace
from memory_core.lab.ui.your_chats.changes import own_copy
from memory_core.lab.workspace.editing import FactRow
from memory_core.lab.workspace.jobs import Job
from memory_core.logs.script import Script
from memory_core.text.language import _, ngettext


def _start(chosen: Chosen, script: Script, model: ModelChoice) -> None:
    space, calls, name = workspace(), Calls(), own_copy(chosen)

    def run() -> None:
        with suppress(Stopped):
            proposed = [FactRow(**fact.model_dump()) for fact in propose_facts(script, model.through(calls))]
            if not proposed:
                raise LabError(_("The model proposed no fact that the log bears out, so nothing was changed."))
            space.uploads.change(name, chosen.number, lambda edit: edit.with_proposal(script.turns, proposed))

    with space.lock:
        if not ((job := space.proposals.get((name, chosen.number))) and job.running):
            space.proposals[name, chosen.number] = Job(calls, run, model, space.slots)


def offer(chosen: Chosen, script: Script) -> None:
    with st.popover(_("Ask a model"), key=f"proposal-{(chosen.name, chosen.number) in workspace().proposals}"):
        st.caption(_("A real model can propose better facts for this conversation. Your own facts stay."))
        model = model_controls()
        if model.offline:
            return
        found = estimate_proposal([script], model)
        asks = ngettext(
            "This asks {model} {n} time, for about {tokens} tokens.",
            "This asks {model} {n} times, for about {tokens} tokens.",
            found.requests,
            model=model.name,
            tokens=f"{found.tokens:,}",
        )
        if found.cost is None:
            price = _("Its price is unknown.")
        else:
            price = _("That is about {cost} at list price.", cost=dollars(found.cost))
        show.notice(f"{asks} {price}")
        show.button(_("Propose facts"), "propose", _start, chosen, script, model, type="primary")


def follow(chosen: Chosen) -> None:
    """Holds the page until the model has answered, so it comes last."""
    proposals = workspace().proposals
    if job := proposals.get((chosen.name, chosen.number)):
        with st.container(horizontal=True, vertical_alignment="center"):
            line = st.empty()
            st.button(_("Cancel"), key="cancel-proposal", on_click=job.work.stop)
        while not job.finished.wait(0.15):
            line.caption(_("The model is reading the conversation…"))
        proposals.pop((chosen.name, chosen.number), None)
        if problem := job.error or job.work.fatal:
            show.flash(problem, "error")
        st.rerun()
