"""The chat's threads on one checkpointer, and everything that can be done to them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any
from uuid import uuid4

from langchain_core.messages import AnyMessage, RemoveMessage

from memory_core.errors import InputError, LabError
from memory_core.lab.agent.agent import Agent, Listener, Middleware
from memory_core.lab.agent.conversion import storable, to_langchain
from memory_core.lab.agent.draft import Draft
from memory_core.lab.agent.playback import played_back
from memory_core.lab.agent.small_model import SMALL_MODEL_SYSTEM, SmallModelRequest, changed_state_lines
from memory_core.lab.agent.state import FIRST_BUSINESS_CONTEXT, CustomState
from memory_core.lab.agent.thread import Thread, read_checkpoints
from memory_core.lab.agent.tools import SESSION_TOOLS, MemoryPrompt, save_memory
from memory_core.lab.agent.tracing import messages_of_turn
from memory_core.lab.measure.visibility import fork_point
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.storage.long_term import LongTermMemory, SearchByMeaning
from memory_core.lab.storage.storage import Storage
from memory_core.lab.storage.thread_catalogue import Catalogue, ThreadEntry
from memory_core.lab.strategies.choice import Choice
from memory_core.middleware.summary import PROMPT, as_lines, write_summary
from memory_core.records.record import Record, turn_deleted
from memory_core.records.transcript import Transcript, holds
from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import N_, _

SYSTEM = (
    "You are a friendly assistant. Answer briefly. "
    "If you were not told something, say that you do not know it rather than guessing."
)
UNTITLED = N_("New thread")
DEFAULT_USER = "user-1"
CLEAR = "/clear"
CLEARED = "Conversation cleared"
TITLE_LENGTH = 60
REMEMBERED_TOKENS = 120
REMEMBERED_TOPICS = (N_("earlier conversation"), N_("earlier conversation, summarised by the offline stand-in"))
THREADS_KEPT_OPEN = 16
LARGEST_COUNT = 10**15


def first_state(user: str) -> CustomState:
    """Return the session state that a user's new thread starts with."""
    return CustomState(
        user_id=user,
        session_start=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        business=FIRST_BUSINESS_CONTEXT,
    )


class Chats:
    """Creates, changes and answers the threads in one storage. Several windows or processes may use it at once."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.catalogue = Catalogue(storage.store)
        self._open: dict[str, Thread] = {}

    def thread(self, entry: ThreadEntry) -> Thread:
        """Return a thread to read. Its history is loaded again only when somebody else has moved its head."""
        thread = self._open.get(entry.id)
        if thread is None or thread.head != entry.head:
            self.catalogue.get(entry.id)  # Raises if another window has deleted the thread.
            thread = Thread(self.storage.saver, entry.id, read_checkpoints(self.storage.saver, entry.id, entry.head))
            self._keep_open(thread)
        return thread

    def _keep_open(self, thread: Thread) -> None:
        """Cache a thread among the most recent ones. The dict is replaced, since pages read it without a lock."""
        others = [(thread_id, other) for thread_id, other in list(self._open.items()) if thread_id != thread.id]
        self._open = dict([*others[-THREADS_KEPT_OPEN:], (thread.id, thread)])

    def create(self, choice: Choice, title: str = UNTITLED, user: str = DEFAULT_USER, token: str = "") -> ThreadEntry:
        """Create an empty thread. Calls with the same `token`, such as the two of a double click, create only one."""
        started = Record(format=1, sequence=0, event="Thread started")
        state = first_state(well_formed(user))
        return self.create_with(lambda thread: thread.write(started, state=state), choice, title, SYSTEM, token)

    def create_with(
        self, fill: Callable[[Thread], None], choice: Choice, title: str, system: str, token: str = ""
    ) -> ThreadEntry:
        """Create a thread whose checkpoints `fill` writes. See `create` for `token`."""
        thread_id = sha256(well_formed(token or uuid4().hex).encode()).hexdigest()[:12]
        with self.storage.writer(thread_id) as saver:
            if existing := self.catalogue.find(thread_id):
                return existing
            saver.delete_thread(thread_id)  # What an interrupted call with this token left.
            thread = Thread(saver, thread_id)
            fill(thread)
            entry = ThreadEntry(
                id=thread_id,
                title=shorten(well_formed(title), TITLE_LENGTH),
                user=thread.checkpoints[-1].state.user_id,
                created=datetime.now(UTC).isoformat(),
                head=thread.head,
                system=system,
                strategy=choice.spec,
            )
            self._keep_open(Thread(self.storage.saver, thread_id, thread.checkpoints))
            return self.catalogue.put(entry)

    def fork(self, thread_id: str, sequence: int, choice: Choice, token: str = "", exact: bool = False) -> ThreadEntry:
        """Create a thread that is a copy of another, up to and including the record with that sequence.

        A fork at the latest turn also takes the edits made since, unless `exact` is set.
        """
        entry = self.catalogue.get(thread_id)
        source = self.thread(entry)
        if not 0 <= sequence < len(source.checkpoints):
            raise InputError(_("This thread has no step {step}.", step=sequence))
        last = sequence if exact else fork_point(source.transcript, sequence)
        turns = sum(turn.record.sequence <= last for turn in source.transcript.turns)
        title = _("Fork at turn {turn} of {title}", turn=turns, title=entry.title)

        def fill(thread: Thread) -> None:
            thread.copy_from(source, last)
            self.catalogue.get(thread_id)  # Raises if another window deleted the source in the meantime.

        return self.create_with(fill, choice, title, entry.system, token)

    def rename(self, thread_id: str, title: str) -> None:
        if not title.strip():
            raise InputError(_("A thread needs a name."))
        with self._locked_entry(thread_id) as entry:
            self.catalogue.put(entry, title=shorten(well_formed(title), TITLE_LENGTH))

    def delete(self, thread_id: str) -> None:
        """Delete a thread, and erase what the database still holds of it."""
        with self.storage.lock(thread_id), self.storage.lock(f"{thread_id}-entry"):
            # In this order, an interruption leaves a listed thread that can be deleted again.
            self.storage.saver.delete_thread(thread_id)
            self.catalogue.remove(thread_id)
            self._open.pop(thread_id, None)
        self.storage.scrub()

    @contextmanager
    def _locked_entry(self, thread_id: str) -> Iterator[ThreadEntry]:
        """Lock a thread's catalogue entry. It has its own lock, since the thread's is held for a whole reply."""
        with self.storage.lock(f"{thread_id}-entry"):
            yield self.catalogue.get(thread_id)

    @contextmanager
    def _writing(self, thread_id: str) -> Iterator[tuple[ThreadEntry, Thread]]:
        """Lock a thread, and give its entry and a copy of the thread to write to."""
        with self.storage.writer(thread_id) as saver:
            entry = self.catalogue.get(thread_id)
            # A copy, since pages may be reading the open one.
            yield entry, Thread(saver, thread_id, self.thread(entry).checkpoints)

    def _commit(self, entry: ThreadEntry, thread: Thread, **changes: object) -> None:
        """Complete a turn or an edit by moving the head in the catalogue, along with any other changes to the entry."""
        record = thread.transcript.records[-1]
        with self._locked_entry(entry.id) as latest:
            if latest.head != entry.head:  # A database restart releases the lock.
                raise LabError(_("Another window changed this thread in the meantime."))
            if record.turn and latest.title == UNTITLED:
                changes["title"] = shorten(record.said[0].text, 32)
            self.catalogue.put(latest.without(record.message_id), head=thread.head, **changes)
        self._keep_open(Thread(self.storage.saver, thread.id, thread.checkpoints))

    def keep(self, thread_id: str, text: str, model: ModelChoice, message_id: str) -> None:
        """Store a message at once, even while a reply is being written. It waits in the catalogue until answered."""
        if not text.strip():
            raise InputError(_("The message is empty."))
        with self._locked_entry(thread_id) as entry:
            if not _has_answered(self.thread(entry), message_id):
                waiting, sent_to = entry.waiting | {message_id: text}, entry.sent_to | {message_id: model.name}
                self.catalogue.put(entry, waiting=waiting, sent_to=sent_to)

    def send(
        self,
        thread_id: str,
        text: str,
        choice: Choice,
        model: ModelChoice,
        long_term: bool = False,
        listener: Listener | None = None,
        message_id: str = "",
        recorded: str | None = None,
    ) -> None:
        """Send the user's message, and store the turn that answers it.

        Args:
            thread_id: The thread.
            text: The message, or /clear.
            choice: The memory strategy.
            model: The model that answers.
            long_term: Whether the agent can save and recall long-term memories.
            listener: Follows the turn as it happens.
            message_id: Send the same id again to retry a message. One that has been answered is not answered twice.
            recorded: A reply to play back in the model's place.
        """
        text, message_id = well_formed(text), message_id or uuid4().hex
        if text.strip().lower() == CLEAR:
            return self.clear(thread_id)
        self.keep(thread_id, text, model, message_id)
        with self._writing(thread_id) as (entry, thread):
            if _has_answered(thread, message_id):
                return None
            playback = [] if recorded is None else [played_back(text, recorded)]
            agent = self._agent(entry, thread, choice, model, long_term, playback)
            return self._take_turn(entry, thread, agent, text, listener, message_id)

    def answer_again(
        self,
        thread_id: str,
        choice: Choice,
        model: ModelChoice,
        long_term: bool = False,
        listener: Listener | None = None,
        message_id: str = "",
    ) -> None:
        """Take the last turn again, in place of one whose reply was cut short. If this fails, the old turn stays.

        Calls with the same new `message_id` answer once. See `send` for the other arguments.
        """
        message_id = message_id or uuid4().hex
        with self._writing(thread_id) as (entry, thread):
            if _has_answered(thread, message_id):
                return
            if not can_answer_again(thread.transcript):
                raise InputError(_("Only a reply that was cut short, and that nothing has followed, can be retried."))
            before = Thread(thread.saver, thread_id, thread.checkpoints[:-1])
            agent = self._agent(entry, before, choice, model, long_term)
            self._take_turn(entry, before, agent, thread.transcript.records[-1].said[0].text, listener, message_id)

    def _agent(
        self,
        entry: ThreadEntry,
        thread: Thread,
        choice: Choice,
        model: ModelChoice,
        long_term: bool,
        playback: Middleware = (),
    ) -> Agent:
        """Build the chat's agent, with the session tools and, if asked for, long-term memory."""
        tools = [*SESSION_TOOLS, save_memory] if long_term else SESSION_TOOLS
        store = self.storage.store if long_term else None
        embeddings = model.embeddings() if long_term else None
        meaning = SearchByMeaning(embeddings, f"{model.base_url} {model.embedding_model}") if embeddings else None
        system = SMALL_MODEL_SYSTEM if model.local and entry.system == SYSTEM else entry.system
        prompt: Middleware = [MemoryPrompt(meaning)]
        if model.local:
            prompt = [MemoryPrompt(state_lines=changed_state_lines), SmallModelRequest(thread.transcript)]
        return Agent(choice, model, thread.saver, system, tools, store, prompt, playback)

    def _take_turn(
        self, entry: ThreadEntry, thread: Thread, agent: Agent, text: str, listener: Listener | None, message_id: str
    ) -> None:
        """Take a turn and commit it."""
        count_the_turn = {"counters": {"turns": 1}}
        agent.take_turn(thread, text, user=entry.user, listener=listener, update=count_the_turn, message_id=message_id)
        self._commit(entry, thread, strategy=agent.choice.spec)

    def discard(self, thread_id: str, message_id: str) -> None:
        """Drop a message that is waiting for an answer."""
        with self._locked_entry(thread_id) as entry:
            self.catalogue.put(entry.without(message_id))

    def clear(self, thread_id: str) -> None:
        """Remove every stored message, and whatever a strategy has noted in the state."""
        with self._writing(thread_id) as (entry, thread):
            if thread.transcript.records[-1].event != CLEARED:
                self._remove(entry, thread, thread.messages(), CLEARED, private={})

    def delete_turn(self, thread_id: str, turn: int) -> None:
        """Remove the stored messages of the turn with that number."""
        with self._writing(thread_id) as (entry, thread):
            transcript = thread.transcript
            if not 1 <= turn <= len(transcript.turns):
                raise InputError(_("This thread has no turn {turn}.", turn=turn))
            if any(record.event == turn_deleted(turn) for record in transcript.records):
                return
            said = transcript.turns[turn - 1].said
            if not holds(transcript.stored, said.start):  # A summary may hold it, and would go on doing so.
                raise InputError(_("Turn {turn} is no longer among the stored messages.", turn=turn))
            self._remove(entry, thread, messages_of_turn(thread.messages(), transcript, said), turn_deleted(turn))

    def _remove(
        self,
        entry: ThreadEntry,
        thread: Thread,
        removed: list[AnyMessage],
        event: str,
        private: dict[str, Any] | None = None,
    ) -> None:
        """Remove messages from the state, and commit that as an event. See `Thread.write` for `private`."""
        ids = dict.fromkeys(str(message.id) for message in removed)
        kept = [message for message in thread.messages() if message.id not in ids]
        record = Draft(thread.transcript).finish(kept, event=event)
        thread.write(record, [RemoveMessage(id=id) for id in ids], private=private)
        self._commit(entry, thread)

    def edit_state(self, thread_id: str, state: CustomState) -> None:
        """Replace the thread's session state."""
        if not state.user_id.strip():
            raise InputError(_("The user id is empty."))
        if any(abs(count) > LARGEST_COUNT for count in state.counters.values()):
            raise InputError(_("A counter cannot be larger than {limit}.", limit=f"{LARGEST_COUNT:,}"))
        state = CustomState(**storable(state.model_dump()))
        with self._writing(thread_id) as (entry, thread):
            stored = thread.transcript.stored
            edited = Record(format=1, sequence=len(thread.checkpoints), event="State edited", stored=stored)
            thread.write(edited, state=state)
            self._commit(entry, thread, user=state.user_id)

    def memories(self, user: str) -> LongTermMemory:
        return LongTermMemory(self.storage.store, user)

    def remember(self, thread_id: str, model: ModelChoice) -> None:
        """Save a short summary of the thread to long-term memory. Only stored messages count, not deleted ones."""
        entry = self.catalogue.get(thread_id)
        transcript = self.thread(entry).transcript
        stored = [to_langchain(message, "") for message in transcript.messages(transcript.stored)]
        if not stored:
            raise InputError(_("There is nothing to remember yet."))
        summary = write_summary(model.build(model.summariser), PROMPT, REMEMBERED_TOKENS, as_lines(stored))
        if not self._still_stores(thread_id, transcript):
            raise LabError(_("Messages were removed while the summary was written, so nothing was saved."))
        self.memories(entry.user).save(REMEMBERED_TOPICS[model.offline], summary, key=f"thread {thread_id}")

    def _still_stores(self, thread_id: str, earlier: Transcript) -> bool:
        """Return whether the user has deleted no turn, and not cleared the thread, since it was `earlier`."""
        later = self.thread(self.catalogue.get(thread_id)).transcript
        removals = {CLEARED, *(turn_deleted(turn.number) for turn in earlier.turns)}
        return not any(record.event in removals for record in later.records[len(earlier.records) :])


def can_answer_again(transcript: Transcript) -> bool:
    """Tell whether the thread ends with a reply that was cut short."""
    last = transcript.records[-1]
    return last.turn is not None and bool(last.said[-1].ending)


def _has_answered(thread: Thread, message_id: str) -> bool:
    """Tell whether the thread has a turn that answered the message with that id."""
    return any(record.message_id == message_id for record in thread.transcript.records)
