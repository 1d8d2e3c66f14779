"""What is remembered about one user across threads, in a LangGraph store."""

from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256

from langgraph.store.base import BaseStore

from memory_core.clean_text import well_formed
from memory_core.matching import fold
from memory_core.terms import terms

RECALLED = 8
_ALL = 100_000


@dataclass(frozen=True)
class Memory:
    key: str
    topic: str
    text: str

    @property
    def line(self) -> str:
        """As the model reads it."""
        return f"- [{self.topic}] {' '.join(self.text.split())}"


class LongTermMemory:
    def __init__(self, store: BaseStore, user: str) -> None:
        self._store = store
        # Namespaces match by prefix and forbid dots, so a user id is no safe label as it stands.
        self._namespace = ("memories", sha256(user.encode()).hexdigest())

    def save(self, topic: str, text: str, key: str = "") -> None:
        """A second memory on a topic replaces the first."""
        topic = fold(well_formed(topic))
        saved = datetime.now(UTC).isoformat()  # SQLite's own timestamps are whole seconds, too coarse to order by.
        self._store.put(self._namespace, key or topic, {"topic": topic, "text": well_formed(text), "saved": saved})

    def all(self) -> list[Memory]:
        items = self._store.search(self._namespace, limit=_ALL)
        newest_first = sorted(items, key=lambda item: (item.value.get("saved", ""), item.key), reverse=True)
        return [Memory(item.key, item.value["topic"], item.value["text"]) for item in newest_first]

    def search(self, query: str) -> list[Memory]:
        """The best matches, filled up with the newest: an allergy matters to a question that never names it."""
        asked = terms(query)
        return sorted(self.all(), key=lambda memory: -len(asked & terms(memory.line)))[:RECALLED]

    def delete(self, key: str) -> None:
        self._store.delete(self._namespace, key)
