"""Sending a message, and following its reply as it is written."""

from dataclasses import dataclass, field
from uuid import uuid4

import streamlit as st

from memory_core.agent.agent import Listener
from memory_core.agent.chats import CLEAR
from memory_core.agent.failures import explain
from memory_core.clean_text import well_formed
from memory_core.errors import InputError
from memory_core.models.choice import ModelChoice
from memory_core.records import Message
from memory_core.ui import show
from memory_core.ui.chat.sidebar import Open
from memory_core.ui.workspace import workspace
from memory_core.workspace.jobs import Job


@dataclass
class Reply:
    thread_id: str
    text: str
    said: list[Message] = field(default_factory=list)
    writing: str = ""

    def on_token(self, token: str) -> None:
        self.writing += token

    def on_said(self, message: Message) -> None:
        self.writing = ""
        self.said.append(message)

    @property
    def so_far(self) -> list[Message]:
        ended = self.said and self.said[-1].role == "assistant" and not self.said[-1].calls
        writing = [] if ended else [Message(role="assistant", text=well_formed(self.writing) or "…", tokens=0)]
        return [user_message(self.text), *self.said, *writing]


def user_message(text: str) -> Message:
    return Message(role="user", text=text, tokens=0)


@dataclass(frozen=True)
class Sender:
    now: Open
    model: ModelChoice
    long_term: bool

    def send(self, text: str, message_id: str = "") -> None:
        try:
            self._start(well_formed(text), message_id)
        except Exception as failure:
            show.flash(f"{explain(failure)} This was not sent:\n{well_formed(text)}", "error")

    def _start(self, text: str, message_id: str) -> None:
        space, now = workspace(), self.now
        message_id, reply = message_id or uuid4().hex, Reply(now.entry.id, text)
        turns = len(now.chats.thread(now.entry).transcript.turns) + len(now.entry.waiting.keys() - {message_id})
        if len(text) > space.limits.message_characters:
            raise InputError(f"A message may have at most {space.limits.message_characters:,} characters.")
        if turns >= space.limits.turns_in_a_thread and text.strip().lower() != CLEAR:
            raise InputError(f"A thread may have at most {space.limits.turns_in_a_thread:,} turns. Start a new one.")
        ahead = [job for job in list(space.replies.values()) if job.work.thread_id == now.entry.id]

        def run() -> None:
            for job in ahead:  # The lock alone would not keep quick messages in order.
                job.finished.wait()
            listener = Listener(reply.on_token, reply.on_said)
            now.chats.send(now.entry.id, text, now.choice, self.model, self.long_term, listener, message_id)

        space.replies[message_id] = Job(reply, run, self.model, space.slots)


def replies_in_hand() -> dict[str, Job[Reply]]:
    """Those being written or failed. Take this before reading the thread, or one could finish unseen between."""
    replies = workspace().replies
    for id, job in list(replies.items()):
        if not job.running and not job.error:
            replies.pop(id, None)
    return dict(replies)


def unanswered(
    sender: Sender, jobs: dict[str, Job[Reply]]
) -> list[tuple[Job[Reply], st.delta_generator.DeltaGenerator]]:
    """Shows the messages that have no reply yet, and gives a place on the page for each one being written."""
    entry = sender.now.entry
    answered = {record.message_id for record in sender.now.chats.thread(entry).transcript.records}
    texts = entry.waiting | {id: job.work.text for id, job in jobs.items() if job.work.thread_id == entry.id}
    writing = []
    for id, text in texts.items():
        job = jobs.get(id)
        if id in answered:
            continue
        if job and not job.error:
            writing.append((job, st.empty()))
            continue
        show.html("messages", [user_message(text)])
        show.error(f"{job.error if job else 'This message got no reply.'} Your message is kept.")
        with st.container(horizontal=True):
            st.button("Retry", key=f"retry-{id}", type="primary", on_click=sender.send, args=(text, id))
            st.button("Discard", key=f"discard-{id}", on_click=_discard, args=(sender.now, id))
    return writing


@show.action
def _discard(now: Open, message_id: str) -> None:
    now.chats.discard(now.entry.id, message_id)
    workspace().replies.pop(message_id, None)


def stream(writing: list[tuple[Job[Reply], st.delta_generator.DeltaGenerator]]) -> None:
    """Last on the page, since it lasts as long as the reply."""
    while writing:
        for job, place in writing:
            with place:
                show.html("messages", job.work.so_far)
        if writing[0][0].finished.wait(0.06):
            st.rerun()
