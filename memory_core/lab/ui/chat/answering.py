"""The end of the conversation: replies that are being written, and messages that got none."""

import time
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from memory_core.lab.agent.chats import can_answer_again
from memory_core.lab.measure.dropped import dropped_history
from memory_core.lab.models.model_choice import describe_model
from memory_core.lab.report.chat_view import author_of
from memory_core.lab.ui import show
from memory_core.lab.ui.controls.local_controls import waiting_words
from memory_core.lab.ui.link import in_tab_language
from memory_core.lab.ui.open_thread import OpenThread
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.ui.waiting import HOLDS_THE_PAGE_SECONDS
from memory_core.lab.workspace.jobs import Job
from memory_core.lab.workspace.replies import Reply, Unanswered
from memory_core.records.record import Message
from memory_core.text.language import _

REDRAW_SECONDS = 0.4
Writing = list[tuple[Job[Reply], DeltaGenerator]]
"""Each reply that is being written, with the place on the page to draw it in."""


def about_the_last_reply(chat: OpenThread) -> None:
    """Offer to retry a reply that was cut short, and say so if the server dropped history to write it."""
    transcript = chat.thread.transcript
    if can_answer_again(transcript):
        last = transcript.records[-1]
        with st.container(horizontal=True, vertical_alignment="center"):
            _retry_button(chat, last.model, f"again-{chat.entry.head}", last.said[0].text, again=True)
    if dropped := dropped_history(transcript, since=len(transcript.turns)):
        show.notice(dropped.message)


def _retry_button(
    chat: OpenThread, first_model: str, key: str, text: str, message_id: str = "", again: bool = False
) -> None:
    """Draw Retry, and say so if another model would answer, as the stand-in would after a restart."""
    retry = partial(chat.send, text, message_id, again)
    if first_model in ("", chat.model.name):
        show.button(_("Retry"), key, retry, type="primary")
    elif chat.model.offline:
        model = describe_model(first_model)
        show.html("small", _("It went to {model}. To retry there, choose it under Model.", model=model))
        show.button(_("Ask the stand-in instead"), f"{key}-offline", retry)
    else:
        show.button(_("Retry with the model now chosen"), f"{key}-other", retry, type="primary")


def unanswered_view(chat: OpenThread, messages: list[Unanswered]) -> Writing:
    """Draw the messages that have no reply yet, and return a place for each reply that is being written."""
    writing = []
    for message in messages:
        job = message.job
        again = bool(job and job.work.again)
        if not again:
            show.html("messages", [Message(role="user", text=message.text, tokens=0)])
        if job and not job.error:
            writing.append((job, st.container(gap="xsmall")))
            continue
        reason = job.error if job else _("This message got no reply.")
        show.error(_("{reason} Your message is kept.", reason=reason))
        with st.container(horizontal=True, vertical_alignment="center"):
            _retry_button(chat, message.model, f"retry-{message.id}", message.text, message.id, again)
            show.button(_("Discard"), f"discard-{message.id}", _discard, chat, message.id)
    if not all(job.work.model.offline for job, place in writing):
        st.button(_("Stop"), icon=":material/stop:", on_click=workspace().replies.stop, args=(chat.entry.id,))
    return writing


def _discard(chat: OpenThread, message_id: str) -> None:
    """Drop a message that got no reply, from the thread and from the failed jobs."""
    chat.chats.discard(chat.entry.id, message_id)
    workspace().replies.discard(message_id)


def follow_replies(writing: Writing) -> None:
    """Redraw the replies on a timer, since a page whose script waits for them never finishes loading. Call it last."""
    if not writing:
        return
    (job, place), *behind = sorted(writing, key=lambda pair: pair[0].started)
    with place:
        st.fragment(in_tab_language(_so_far), run_every=REDRAW_SECONDS)(job)
    for _job, later in behind:
        later.caption(_("Waiting for the reply to another message."))
    # The stand-in is quick, so its reply is always waited for.
    timeout = None if job.work.model.offline else job.started + HOLDS_THE_PAGE_SECONDS - time.monotonic()
    if job.finished.wait(timeout):
        st.rerun()


def _so_far(job: Job[Reply]) -> None:
    """Show what has been written of a reply, and what it is waiting for. Rerun the page once it has ended."""
    if not job.running:
        st.rerun()
    reply, silent_seconds = job.work, int(time.monotonic() - job.work.last_heard)
    show.html("messages", reply.so_far, author=author_of(reply.model.name))
    if wait := reply.calls.seconds_to_wait:
        show.html("small", _("Waiting for the provider's rate limit: {seconds} s to go.", seconds=int(wait) + 1))
    elif silent_seconds > 1 and reply.model.local:
        show.html("small", waiting_words(reply.model.name))
    elif silent_seconds > 1:
        show.html(
            "small", _("Waiting for {model}: nothing for {seconds} s.", model=reply.model.name, seconds=silent_seconds)
        )
