"""The list of threads. Checkpointers cannot list theirs, so it is kept in the store beside them."""

from langgraph.store.base import BaseStore

from memory_core.errors import LabError
from memory_core.records.record import Data
from memory_core.text.language import _

_NAMESPACE = ("threads",)
_ALL = 1_000_000


class ThreadEntry(Data):
    id: str
    title: str
    user: str
    created: str
    head: str
    """The checkpoint of the last completed turn or edit."""
    system: str
    strategy: str
    """The one last used, as NAME:key=value."""
    waiting: dict[str, str] = {}
    """Messages that have had no reply yet, by their ids."""
    sent_to: dict[str, str] = {}
    """The name of the model that each waiting message was sent to. Older entries do not say."""

    def without(self, message_id: str) -> "ThreadEntry":
        """With that message no longer waiting."""
        left = {name: dict(getattr(self, name)) for name in ("waiting", "sent_to")}
        for by_id in left.values():
            by_id.pop(message_id, None)
        return self.model_copy(update=left)


class Catalogue:
    """An entry is changed only by the holder of its lock, which `Chats` takes."""

    def __init__(self, store: BaseStore) -> None:
        self._store = store

    def entries(self, user: str | None = None) -> list[ThreadEntry]:
        items = self._store.search(_NAMESPACE, limit=_ALL)
        found = [ThreadEntry(**item.value) for item in items if user in (None, item.value["user"])]
        return sorted(found, key=lambda entry: entry.created, reverse=True)

    def get(self, thread_id: str) -> ThreadEntry:
        entry = self.find(thread_id)
        if entry is None:
            raise LabError(_("This thread has been deleted."))
        return entry

    def find(self, thread_id: str) -> ThreadEntry | None:
        item = self._store.get(_NAMESPACE, thread_id)
        return ThreadEntry(**item.value) if item else None

    def put(self, entry: ThreadEntry, **changes: object) -> ThreadEntry:
        changed = entry.model_copy(update=changes)
        self._store.put(_NAMESPACE, entry.id, changed.model_dump())
        return changed

    def remove(self, thread_id: str) -> None:
        self._store.delete(_NAMESPACE, thread_id)
