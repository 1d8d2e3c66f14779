"""Writes Chat's replies in the background, so that they can be followed, stopped and tried again."""

import threading
import time
from dataclasses import dataclass, field
from uuid import uuid4

from memory_core.errors import InputError, LabError, Stopped
from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import Chats
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.storage.thread_catalogue import ThreadEntry
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.workspace.jobs import Job, Limits
from memory_core.records.record import Message
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _


@dataclass
class Reply:
    """A reply that is being written, as far as it has got."""

    thread_id: str
    text: str
    """The user's message, which the reply answers."""
    model: ModelChoice
    again: bool = False
    """Whether it takes the place of the last reply, which was cut short."""
    calls: Calls = field(default_factory=Calls)
    said: list[Message] = field(default_factory=list)
    """The messages that are finished."""
    writing: str = ""
    """The text so far of the message that is being streamed."""
    last_heard: float = field(default_factory=time.monotonic)
    """When the model last sent something or, until then, when the request could start."""

    def on_token(self, token: str) -> None:
        """Add streamed text to the message that is being written."""
        self.writing, self.last_heard = self.writing + token, time.monotonic()

    def on_said(self, message: Message) -> None:
        """Note a finished message, which takes the place of the text that was being streamed."""
        self.writing, self.last_heard = "", time.monotonic()
        self.said.append(message)

    @property
    def so_far(self) -> list[Message]:
        """Return the finished messages and, until the reply has ended, the one that is being written."""
        ended = self.said and self.said[-1].role == "assistant" and not self.said[-1].calls
        writing = [] if ended else [Message(role="assistant", text=well_formed(self.writing) or "…", tokens=0)]
        return [*self.said, *writing]


@dataclass(frozen=True)
class Unanswered:
    """A user's message that has no reply yet."""

    id: str
    text: str
    model: str
    """The model that the message was sent to."""
    job: Job[Reply] | None
    """The job that is answering the message or failed to. None after a restart."""


class Replies:
    """A workspace's replies that are being written or have failed, by their messages' ids."""

    def __init__(self, limits: Limits, slots: list[threading.Semaphore]) -> None:
        self._limits = limits
        self._slots = slots
        self._jobs: dict[str, Job[Reply]] = {}
        self._lock = threading.RLock()

    def start(self, chats: Chats, reply: Reply, choice: Choice, long_term: bool = False, message_id: str = "") -> None:
        """Store a message and start its reply in the background, after any earlier ones in its thread.

        Args:
            chats: The threads.
            reply: The message, its thread and its model.
            choice: The strategy.
            long_term: Whether long-term memory is on.
            message_id: The id of a message that got no reply, to retry it.
        """
        limits, entry = self._limits, chats.catalogue.get(reply.thread_id)
        message_id = message_id or f"{time.time_ns():x}{uuid4().hex[:16]}"  # PostgreSQL keeps them sorted by id.
        turns = len(chats.thread(entry).transcript.turns) + len(entry.waiting.keys() - {message_id})
        if len(reply.text) > limits.message_characters:
            raise InputError(
                _("A message may have at most {limit} characters.", limit=f"{limits.message_characters:,}")
            )
        if turns >= limits.turns_in_a_thread and not reply.again:
            most = f"{limits.turns_in_a_thread:,}"
            raise InputError(_("A thread may have at most {limit} turns. Start a new one.", limit=most))

        def write() -> None:
            """Wait for the thread's earlier replies, and then write this one."""
            for job in ahead.values():  # The thread's lock alone would not keep quick messages in order.
                job.finished.wait()
            reply.last_heard = time.monotonic()
            model, listener = reply.model.through(reply.calls), Listener(reply.on_token, reply.on_said)
            try:
                reply.calls.check()
                if reply.again:
                    chats.answer_again(entry.id, choice, model, long_term, listener, message_id)
                else:
                    chats.send(entry.id, reply.text, choice, model, long_term, listener, message_id)
            except Stopped:
                raise LabError(reply.calls.fatal_error or _("You stopped this reply.")) from None

        with self._lock:
            ahead = self._of_thread(entry.id)
            if message_id in ahead and ahead[message_id].running:  # Another tab has retried it.
                return
            if not reply.again:
                chats.keep(entry.id, reply.text, reply.model, message_id)
            try:
                self._jobs[message_id] = Job(reply, write, reply.model, self._slots)
            except LabError:
                if message_id not in entry.waiting:  # The sender is told that it was not sent.
                    chats.discard(entry.id, message_id)
                raise

    def _of_thread(self, thread_id: str) -> dict[str, Job[Reply]]:
        """Return a thread's reply jobs, by their messages' ids."""
        return {message_id: job for message_id, job in list(self._jobs.items()) if job.work.thread_id == thread_id}

    def running_or_failed(self) -> dict[str, Job[Reply]]:
        """Return the running and failed replies. Call this before reading the thread, or one could end unseen."""
        with self._lock:
            self._jobs = {message_id: job for message_id, job in self._jobs.items() if job.running or job.error}
            return dict(self._jobs)

    def check_idle(self, thread_id: str) -> None:
        """Refuse an edit while a reply is being written, since the edit would hold the page until it ended."""
        if any(job.running for job in self._of_thread(thread_id).values()):
            raise LabError(_("A reply is still being written, so nothing was changed. Wait for it, or press Stop."))

    def stop(self, thread_id: str) -> None:
        """Stop a thread's reply, and those that wait behind it, so that nothing more is sent."""
        for job in self._of_thread(thread_id).values():
            job.work.calls.stop()

    def drop(self, thread_id: str) -> None:
        """Stop and forget all of a thread's replies."""
        self.stop(thread_id)
        for message_id in self._of_thread(thread_id):
            self.discard(message_id)

    def discard(self, message_id: str) -> None:
        """Stop and forget the reply to one message."""
        with self._lock:
            if job := self._jobs.pop(message_id, None):
                job.work.calls.stop()


def unanswered(chats: Chats, entry: ThreadEntry, reply_jobs: dict[str, Job[Reply]]) -> list[Unanswered]:
    """List a thread's messages that have no reply: the stored ones, and those that `reply_jobs` are answering."""
    messages = {
        message_id: Unanswered(message_id, text, entry.sent_to.get(message_id, ""), None)
        for message_id, text in entry.waiting.items()
    }
    for message_id, job in reply_jobs.items():
        if job.work.thread_id == entry.id:
            messages[message_id] = Unanswered(message_id, job.work.text, job.work.model.name, job)
    answered = {record.message_id for record in chats.thread(entry).transcript.records}
    return [message for message_id, message in messages.items() if message_id not in answered]
