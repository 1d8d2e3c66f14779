"""Keeps the list of threads in the store, because checkpointers cannot list theirs."""

from langgraph.store.base import BaseStore

from memory_core.errors import LabError
from memory_core.records.record import Data
from memory_core.text.language import _

_NAMESPACE = ("threads",)
_MAX_THREADS = 1_000_000


class ThreadEntry(Data):
    """Holds what is known about a thread apart from its checkpoints."""

    id: str
    title: str
    user: str
    created: str
    """When the thread was started, in ISO 8601."""
    head: str
    """The checkpoint of the last completed turn or edit."""
    system: str
    """The system prompt."""
    strategy: str
    """The strategy last used, as NAME:key=value."""
    waiting: dict[str, str] = {}
    """Messages that have had no reply yet, by their ids."""
    sent_to: dict[str, str] = {}
    """The name of the model that each waiting message was sent to. Older entries do not say."""

    def without(self, message_id: str) -> "ThreadEntry":
        """Return a copy in which this message is no longer waiting."""
        waiting = {key: text for key, text in self.waiting.items() if key != message_id}
        sent_to = {key: model for key, model in self.sent_to.items() if key != message_id}
        return self.model_copy(update={"waiting": waiting, "sent_to": sent_to})


class Catalogue:
    """Reads and writes thread entries. Change an entry only while holding its lock, which `Chats` takes."""

    def __init__(self, store: BaseStore) -> None:
        self._store = store

    def entries(self, user: str | None = None) -> list[ThreadEntry]:
        """List one user's threads, or everyone's, newest first."""
        items = self._store.search(_NAMESPACE, limit=_MAX_THREADS)
        entries = [ThreadEntry(**item.value) for item in items if user in (None, item.value["user"])]
        return sorted(entries, key=lambda entry: entry.created, reverse=True)

    def get(self, thread_id: str) -> ThreadEntry:
        """Return a thread's entry. Raise LabError if the thread has been deleted."""
        entry = self.find(thread_id)
        if entry is None:
            raise LabError(_("This thread has been deleted."))
        return entry

    def find(self, thread_id: str) -> ThreadEntry | None:
        """Return a thread's entry, or None if there is no such thread."""
        item = self._store.get(_NAMESPACE, thread_id)
        return ThreadEntry(**item.value) if item else None

    def put(self, entry: ThreadEntry, **changes: object) -> ThreadEntry:
        """Store the entry with these fields changed, and return it."""
        changed = entry.model_copy(update=changes)
        self._store.put(_NAMESPACE, entry.id, changed.model_dump())
        return changed

    def remove(self, thread_id: str) -> None:
        self._store.delete(_NAMESPACE, thread_id)
