"""The chat's threads on one checkpointer, and everything that can be done to them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from uuid import uuid4

from langchain_core.messages import RemoveMessage

from memory_core.agent.agent import Agent, Listener
from memory_core.agent.draft import Draft
from memory_core.agent.messages import said_id, storable, to_langchain
from memory_core.agent.prompt import MemoryPrompt
from memory_core.agent.state import CustomState
from memory_core.agent.thread import Thread, read_checkpoints
from memory_core.agent.tools import SESSION_TOOLS, save_memory
from memory_core.clean_text import shorten, well_formed
from memory_core.errors import InputError, LabError
from memory_core.models.choice import ModelChoice
from memory_core.records import Record
from memory_core.storage.catalogue import Catalogue, Entry
from memory_core.storage.long_term import LongTermMemory
from memory_core.storage.storage import Storage
from memory_core.strategies.choice import Choice
from memory_core.strategies.summarize import PROMPT, as_lines, write_summary
from memory_core.transcript import holds

SYSTEM = (
    "You are a friendly assistant. Answer briefly. "
    "If you were not told something, say that you do not know it rather than guessing."
)
UNTITLED = "New thread"
DEFAULT_USER = "user-1"
CLEAR = "/clear"
TITLE_LENGTH = 60
REMEMBERED_TOKENS = 120
THREADS_KEPT_OPEN = 16
LARGEST_COUNT = 10**15


def first_state(user: str) -> CustomState:
    return CustomState(
        user_id=user,
        session_start=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        business={"channel": "web chat"},
    )


class Chats:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.catalogue = Catalogue(storage.store)
        self._open: dict[str, Thread] = {}

    def thread(self, entry: Entry) -> Thread:
        """For reading. Its history is read again only when somebody else has moved its head."""
        thread = self._open.get(entry.id)
        if thread is None or thread.head != entry.head:
            self.catalogue.get(entry.id)  # Says so if another window has deleted it.
            thread = Thread(self.storage.saver, entry.id, read_checkpoints(self.storage.saver, entry.id, entry.head))
            self._keep_open(thread)
        return thread

    def _keep_open(self, thread: Thread) -> None:
        others = [pair for pair in list(self._open.items()) if pair[0] != thread.id]
        self._open = dict([*others[-THREADS_KEPT_OPEN:], (thread.id, thread)])

    def create(self, choice: Choice, title: str = UNTITLED, user: str = DEFAULT_USER) -> Entry:
        user = well_formed(user)
        started = Record(format=1, sequence=0, event="Thread started")
        return self.create_from([(started, first_state(user))], choice, title, user, SYSTEM)

    def create_from(
        self, checkpoints: Iterable[tuple[Record, CustomState]], choice: Choice, title: str, user: str, system: str
    ) -> Entry:
        """A new thread with its own copy of these checkpoints."""
        thread = Thread(self.storage.saver, uuid4().hex[:12])
        for record, state in checkpoints:
            thread.copy_in(record, state)
        self._keep_open(thread)
        entry = Entry(
            id=thread.id,
            title=shorten(well_formed(title), TITLE_LENGTH),
            user=user,
            created=datetime.now(UTC).isoformat(),
            head=thread.head,
            system=system,
            strategy=choice.spec,
        )
        return self.catalogue.put(entry)

    def fork(self, thread_id: str, sequence: int, choice: Choice) -> Entry:
        """A new thread that is this one up to and including a checkpoint."""
        entry = self.catalogue.get(thread_id)
        checkpoints = self.thread(entry).checkpoints[: sequence + 1]
        if sequence < 0 or len(checkpoints) <= sequence:
            raise InputError(f"This thread has no step {sequence}.")
        turns = sum(checkpoint.record.turn is not None for checkpoint in checkpoints)
        title = f"Fork at turn {turns} of {entry.title}"
        copied = [(checkpoint.record, checkpoint.state) for checkpoint in checkpoints]
        return self.create_from(copied, choice, title, checkpoints[-1].state.user_id, entry.system)

    def rename(self, thread_id: str, title: str) -> None:
        if not title.strip():
            raise InputError("A thread needs a name.")
        with self.storage.lock(thread_id):
            self.catalogue.put(self.catalogue.get(thread_id), title=shorten(well_formed(title), TITLE_LENGTH))

    def delete(self, thread_id: str) -> None:
        with self.storage.lock(thread_id):
            # In this order, an interruption leaves a listed thread that can be deleted again.
            self.storage.saver.delete_thread(thread_id)
            self.catalogue.remove(thread_id)
            self._open.pop(thread_id, None)
        self.storage.scrub()

    @contextmanager
    def _writing(self, thread_id: str) -> Iterator[tuple[Entry, Thread]]:
        with self.storage.writer(thread_id) as saver:
            entry = self.catalogue.get(thread_id)
            # A copy, since pages may be reading the open one.
            yield entry, Thread(saver, thread_id, self.thread(entry).checkpoints)

    def _commit(self, entry: Entry, thread: Thread, **changes: object) -> None:
        """Moving the head is what completes a turn or an edit."""
        if self.catalogue.get(entry.id).head != entry.head:  # A database restart releases the lock.
            raise LabError("Another window changed this thread in the meantime.")
        self.catalogue.put(entry, head=thread.head, **changes)
        self._keep_open(Thread(self.storage.saver, thread.id, thread.checkpoints))

    def send(
        self,
        thread_id: str,
        text: str,
        choice: Choice,
        model: ModelChoice,
        long_term: bool = False,
        listener: Listener | None = None,
        message_id: str = "",
    ) -> None:
        """The message waits in the catalogue until it is answered. Retry it by sending its id again."""
        text, message_id = well_formed(text), message_id or uuid4().hex
        if not text.strip():
            raise InputError("The message is empty.")
        if text.strip().lower() == CLEAR:
            return self.clear(thread_id)
        with self._writing(thread_id) as (entry, thread):
            if any(checkpoint.record.message_id == message_id for checkpoint in thread.checkpoints):
                return None
            others = {id: waiting for id, waiting in entry.waiting.items() if id != message_id}
            self.catalogue.put(entry, waiting=entry.waiting | {message_id: text})
            agent = Agent(
                choice,
                model,
                thread.saver,
                entry.system,
                tools=[*SESSION_TOOLS, save_memory] if long_term else SESSION_TOOLS,
                store=self.storage.store if long_term else None,
                prompt=[MemoryPrompt()],
            )
            one_more = {"counters": {"turns": 1}}
            agent.take_turn(thread, text, user=entry.user, listener=listener, update=one_more, message_id=message_id)
            title = shorten(text, 32) if entry.title == UNTITLED else entry.title
            return self._commit(entry, thread, waiting=others, strategy=choice.spec, title=title)

    def discard(self, thread_id: str, message_id: str) -> None:
        with self.storage.lock(thread_id):
            entry = self.catalogue.get(thread_id)
            self.catalogue.put(entry, waiting={id: text for id, text in entry.waiting.items() if id != message_id})

    def clear(self, thread_id: str) -> None:
        with self._writing(thread_id) as (entry, thread):
            self._remove(entry, thread, None, "Conversation cleared")

    def delete_turn(self, thread_id: str, turn: int) -> None:
        with self._writing(thread_id) as (entry, thread):
            if not 1 <= turn <= len(thread.transcript.turns):
                raise InputError(f"This thread has no turn {turn}.")
            said = thread.transcript.turns[turn - 1].said
            if not holds(thread.transcript.stored, said.start):  # A summary may hold it, and would go on doing so.
                raise InputError(f"Turn {turn} is no longer among the stored messages.")
            self._remove(entry, thread, set(map(said_id, said)), f"Turn {turn} deleted")

    def _remove(self, entry: Entry, thread: Thread, ids: set[str] | None, event: str) -> None:
        stored = thread.messages()
        kept = [message for message in stored if ids is not None and message.id not in ids]
        removals = [RemoveMessage(id=str(message.id)) for message in stored if ids is None or message.id in ids]
        thread.write(Draft(thread.transcript).finish(kept, event=event), removals)
        self._commit(entry, thread)

    def edit_state(self, thread_id: str, state: CustomState) -> None:
        if not state.user_id.strip():
            raise InputError("The user id is empty.")
        if any(abs(count) > LARGEST_COUNT for count in state.counters.values()):
            raise InputError(f"A counter cannot be larger than {LARGEST_COUNT:,}.")
        state = CustomState(**storable(state.model_dump()))
        with self._writing(thread_id) as (entry, thread):
            stored = thread.transcript.stored
            edited = Record(format=1, sequence=len(thread.checkpoints), event="State edited", stored=stored)
            thread.write(edited, state=state)
            self._commit(entry, thread, user=state.user_id)

    def memories(self, user: str) -> LongTermMemory:
        return LongTermMemory(self.storage.store, user)

    def remember(self, thread_id: str, model: ModelChoice) -> None:
        """Saves a short summary of what the thread stores, so not of what was deleted from it."""
        entry = self.catalogue.get(thread_id)
        transcript = self.thread(entry).transcript
        stored = [to_langchain(message, "") for message in transcript.messages(transcript.stored)]
        if not stored:
            raise InputError("There is nothing to remember yet.")
        summary = write_summary(model.build(model.summariser), PROMPT, REMEMBERED_TOKENS, as_lines(stored))
        topic = "earlier conversation" + (", summarised by the offline stand-in" if model.offline else "")
        self.memories(entry.user).save(topic, summary, key=f"thread {thread_id}")
