"""Keeping a change to the conversation on the page: the user's own, or the facts that a model proposes."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from memory_core.errors import LabError, Stopped
from memory_core.finder import estimate_proposal, propose_facts
from memory_core.lab.compare.plan import script_to_replay
from memory_core.lab.measure.prices import dollars
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.local.engine import MAX_REPLY_TOKENS
from memory_core.lab.models.local.speed import time_estimate
from memory_core.lab.models.model_choice import ModelChoice, describe_model
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.model_controls import model_controls
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.editing import Edit, FactRow
from memory_core.lab.workspace.jobs import Job
from memory_core.logs.script import Script
from memory_core.text.language import _, ngettext


def with_found_facts(edit: Edit) -> Edit:
    """Return the edit with the facts that a comparison would check, found ones included."""
    if any(map(edit.script.contradicts, edit.script.facts)):
        return edit.with_script_and_rows(edit.script, edit.rows)
    return edit.model_copy(update={"script": script_to_replay(edit.script, find_facts=True)})


def _upload_to_change(chosen: Chosen) -> str:
    """Name the upload to change. A bundled script or a saved comparison is first copied into a new one."""
    if chosen.is_upload:
        return chosen.name
    if st.session_state.get("copied_from") is not chosen:  # Two boxes can report a change in one run.
        st.session_state.name_of_copy = workspace().uploads.add(chosen.source)
        st.session_state.copied_from = chosen
        link.write(script=st.session_state.name_of_copy)
    return str(st.session_state.name_of_copy)


def conversation_key(chosen: Chosen) -> tuple[str, int]:
    """Identify the conversation being edited, in a way that stays the same when the first edit makes a copy."""
    is_copy = chosen.name == st.session_state.get("name_of_copy")
    name = st.session_state.copied_from.name if is_copy else chosen.name
    return name, chosen.number


def store_change(chosen: Chosen, change: Callable[[Edit], Edit]) -> None:
    """Apply a change to the chosen conversation, and store it."""
    workspace().uploads.change(_upload_to_change(chosen), chosen.number, change)
    link.write(turn=None, fact=None)


def _propose(chosen: Chosen, script: Script, model: ModelChoice) -> None:
    """Start asking a model for facts, unless it is already being asked about this conversation."""
    space, calls, name = workspace(), Calls(), _upload_to_change(chosen)

    def run() -> None:
        with suppress(Stopped):
            proposed = [FactRow(**fact.model_dump()) for fact in propose_facts(script, model.through(calls))]
            if not proposed:
                raise LabError(_("The model proposed no fact that the log bears out, so nothing was changed."))
            space.uploads.change(name, chosen.number, lambda edit: edit.with_proposal(script.turns, proposed))

    with space.lock:
        if not ((job := space.proposals.get((name, chosen.number))) and job.running):
            space.proposals[name, chosen.number] = Job(calls, run, model, space.slots)


def offer_proposal(chosen: Chosen, script: Script) -> None:
    """Offer to have a real model propose facts, with an estimate of the cost or time."""
    with st.popover(_("Ask a model"), key=f"proposal-{(chosen.name, chosen.number) in workspace().proposals}"):
        st.caption(_("A real model can propose better facts for this conversation. Your own facts stay."))
        model = model_controls()
        if model.offline:
            return
        expected = estimate_proposal([script], model)
        asks = ngettext(
            "This sends {model} {n} request, of about {tokens} tokens.",
            "This sends {model} {n} requests, of about {tokens} tokens in all.",
            expected.requests,
            model=describe_model(model.name),
            tokens=f"{expected.tokens:,}",
        )
        if model.local:
            price = time_estimate(model.name, expected.tokens, expected.requests * MAX_REPLY_TOKENS)
        elif expected.cost is None:
            price = _("Its price is unknown.")
        else:
            price = _("That is about {cost} at list price.", cost=dollars(expected.cost))
        show.notice(f"{asks} {price}")
        show.button(_("Propose facts"), "propose", _propose, chosen, script, model, type="primary")


def follow_proposal(chosen: Chosen) -> None:
    """Hold the page until the model has proposed its facts, if it is being asked. Call this last."""
    proposals = workspace().proposals
    if job := proposals.get((chosen.name, chosen.number)):
        with st.container(horizontal=True, vertical_alignment="center"):
            line = st.empty()
            st.button(_("Cancel"), key="cancel-proposal", on_click=job.work.stop)
        while not job.finished.wait(0.15):
            line.caption(_("The model is reading the conversation…"))
        proposals.pop((chosen.name, chosen.number), None)
        if problem := job.error or job.work.fatal_error:
            show.flash(problem, "error")
        st.rerun()
