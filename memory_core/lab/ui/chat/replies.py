"""Sending a message, and following its reply as it is written."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from memory_core.lab.agent.failures import explain
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.ui import show
from memory_core.lab.ui.chat.open_thread import Open
from memory_core.lab.ui.workspace import workspace
from memory_core.lab.workspace.jobs import Job
from memory_core.lab.workspace.replies import Reply, Sender, Unanswered, discard, stop_replies
from memory_core.records.record import OFFLINE, Message
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _

Writing = list[tuple[Job[Reply], DeltaGenerator]]


@dataclass(frozen=True)
class Composer:
    """What the next message goes to."""

    now: Open
    model: ModelChoice
    long_term: bool

    @property
    def sender(self) -> Sender:
        return Sender(workspace(), self.now.chats, self.now.entry.id, self.now.choice, self.model, self.long_term)

    def send(self, text: str, message_id: str = "", again: bool = False) -> None:
        try:
            self.sender.send(text, message_id, again)
        except Exception as failure:
            show.flash(
                _("{reason} This was not sent:\n{text}", reason=explain(failure), text=well_formed(text)), "error"
            )

    def retry_button(self, first_model: str, key: str, text: str, message_id: str = "", again: bool = False) -> None:
        """It says so when another model would answer, as the stand-in would after a restart."""
        retry = partial(self.send, text, message_id, again)
        if first_model in ("", self.model.name):
            show.button(_("Retry"), key, retry, type="primary")
        elif self.model.offline:
            show.html("small", _("It went to {model}. To retry there, choose it under Model.", model=first_model))
            show.button(_("Ask the stand-in instead"), f"{key}-offline", retry)
        else:
            show.button(_("Retry with the model now chosen"), f"{key}-other", retry, type="primary")


def written_by(model: str) -> dict[str, Any]:
    """Options for the `messages` piece. The stand-in quotes the user, whose text is never Markdown."""
    return {"by": _("offline stand-in") if model == OFFLINE else model, "markdown": model != OFFLINE}


def unanswered_view(composer: Composer, messages: list[Unanswered]) -> Writing:
    """Gives a place on the page for each reply that is being written."""
    now, writing = composer.now, []
    for message in messages:
        job = message.job
        again = bool(job and job.work.again)
        if not again:
            show.html("messages", [Message(role="user", text=message.text, tokens=0)])
        if job and not job.error:
            writing.append((job, st.empty()))
            continue
        reason = job.error if job else _("This message got no reply.")
        show.error(_("{reason} Your message is kept.", reason=reason))
        with st.container(horizontal=True, vertical_alignment="center"):
            composer.retry_button(message.model, f"retry-{message.id}", message.text, message.id, again)
            show.button(_("Discard"), f"discard-{message.id}", _discard, now, message.id)
    if not all(job.work.model == OFFLINE for job, place in writing):
        st.button(_("Stop"), icon=":material/stop:", on_click=stop_replies, args=(workspace(), now.entry.id))
    return writing


def _discard(now: Open, message_id: str) -> None:
    discard(workspace(), now.chats, now.entry.id, message_id)


def stream(writing: Writing) -> None:
    """Last on the page, since it lasts as long as the reply."""
    while writing:
        for job, place in writing:
            with place:
                show.html("messages", job.work.so_far, **written_by(job.work.model))
        if writing[0][0].finished.wait(0.06):
            st.rerun()
