"""Chat replies, written beside the page so that they can be followed, stopped and tried again."""

from dataclasses import dataclass, field
from uuid import uuid4

from memory_core.errors import InputError, LabError, Stopped
from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import CLEAR, Chats
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.storage.catalogue import Entry
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.workspace.jobs import Job
from memory_core.lab.workspace.workspace import Workspace
from memory_core.records.record import Message
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _


@dataclass
class Reply:
    thread_id: str
    text: str
    """The message that it answers."""
    model: str
    again: bool
    """Whether it takes the place of the last reply, which was cut short."""
    calls: Calls = field(default_factory=Calls)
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
        return [*self.said, *writing]


@dataclass(frozen=True)
class Unanswered:
    id: str
    text: str
    model: str
    """The one that it was sent to."""
    job: Job[Reply] | None
    """None after a restart."""


@dataclass(frozen=True)
class Sender:
    space: Workspace
    chats: Chats
    thread_id: str
    choice: Choice
    model: ModelChoice
    long_term: bool = False

    def send(self, text: str, message_id: str = "", again: bool = False) -> None:
        """Returns at once. Retry a message by sending its id again."""
        limits, entry = self.space.limits, self.chats.catalogue.get(self.thread_id)
        message_id, reply = message_id or uuid4().hex, Reply(entry.id, well_formed(text), self.model.name, again)
        turns = len(self.chats.thread(entry).transcript.turns) + len(entry.waiting.keys() - {message_id})
        if len(text) > limits.message_characters:
            raise InputError(
                _("A message may have at most {limit} characters.", limit=f"{limits.message_characters:,}")
            )
        if turns >= limits.turns_in_a_thread and text.strip().lower() != CLEAR and not again:
            most = f"{limits.turns_in_a_thread:,}"
            raise InputError(_("A thread may have at most {limit} turns. Start a new one.", limit=most))
        with self.space.lock:
            ahead = _of_thread(self.space, entry.id)
            if message_id not in ahead or not ahead[message_id].running:  # Another tab may have retried it.
                job = Job(reply, lambda: self._write(reply, message_id, ahead), self.model, self.space.slots)
                self.space.replies[message_id] = job

    def _write(self, reply: Reply, message_id: str, ahead: dict[str, Job[Reply]]) -> None:
        for job in ahead.values():  # The thread's lock alone would not keep quick messages in order.
            job.finished.wait()
        model, listener = self.model.through(reply.calls), Listener(reply.on_token, reply.on_said)
        try:
            reply.calls.check()
            if reply.again:
                self.chats.answer_again(self.thread_id, self.choice, model, self.long_term, listener, message_id)
            else:
                self.chats.send(self.thread_id, reply.text, self.choice, model, self.long_term, listener, message_id)
        except Stopped:
            raise LabError(reply.calls.fatal or _("You stopped this reply.")) from None


def _of_thread(space: Workspace, thread_id: str) -> dict[str, Job[Reply]]:
    return {id: job for id, job in list(space.replies.items()) if job.work.thread_id == thread_id}


def replies_in_hand(space: Workspace) -> dict[str, Job[Reply]]:
    """Those being written or failed. Take this before reading the thread, or one could finish unseen between."""
    with space.lock:
        for id in [id for id, job in space.replies.items() if not job.running and not job.error]:
            del space.replies[id]
        return dict(space.replies)


def unanswered(chats: Chats, entry: Entry, in_hand: dict[str, Job[Reply]]) -> list[Unanswered]:
    found = {id: Unanswered(id, text, entry.sent_to.get(id, ""), None) for id, text in entry.waiting.items()}
    for id, job in in_hand.items():
        if job.work.thread_id == entry.id:
            found[id] = Unanswered(id, job.work.text, job.work.model, job)
    answered = {record.message_id for record in chats.thread(entry).transcript.records}
    return [message for id, message in found.items() if id not in answered]


def stop_replies(space: Workspace, thread_id: str) -> None:
    """Also those that wait their turn, so that nothing more is sent."""
    for job in _of_thread(space, thread_id).values():
        job.work.calls.stop()


def drop_replies(space: Workspace, thread_id: str) -> None:
    with space.lock:
        stop_replies(space, thread_id)
        for id in _of_thread(space, thread_id):
            del space.replies[id]


def discard(space: Workspace, chats: Chats, thread_id: str, message_id: str) -> None:
    chats.discard(thread_id, message_id)
    with space.lock:
        space.replies.pop(message_id, None)
