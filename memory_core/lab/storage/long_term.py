"""What is remembered about one user across threads, in a LangGraph store."""

from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256

from langgraph.store.base import BaseStore, PutOp

from memory_core.lab.storage.meaning import ALL, Meaning
from memory_core.middleware.words import terms
from memory_core.text.cleaning import well_formed
from memory_core.text.matching import fold

RECALLED = 8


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
        self._vectors = ("vectors", self._namespace[1])

    def save(self, topic: str, text: str, key: str = "") -> None:
        """A second memory on a topic replaces the first."""
        topic = fold(well_formed(topic))
        saved = datetime.now(UTC).isoformat()  # SQLite's own timestamps are whole seconds, too coarse to order by.
        self._put(key or topic, {"topic": topic, "text": well_formed(text), "saved": saved})

    def all(self) -> list[Memory]:
        items = self._store.search(self._namespace, limit=ALL)
        newest_first = sorted(items, key=lambda item: (item.value.get("saved", ""), item.key), reverse=True)
        return [Memory(item.key, item.value["topic"], item.value["text"]) for item in newest_first]

    def search(self, query: str, meaning: Meaning | None = None) -> list[Memory]:
        """The best matches, filled up with the newest: an allergy matters to a question that never names it."""
        memories = {memory.key: memory for memory in self.all()}
        if not (meaning and memories and query.strip()):
            asked = terms(query)
            return sorted(memories.values(), key=lambda memory: -len(asked & terms(memory.line)))[:RECALLED]
        texts = {key: f"{memory.topic}: {memory.text}" for key, memory in memories.items()}
        try:
            closest = meaning.closest(query, texts, RECALLED, self._store, self._vectors)
        finally:
            # One that was forgotten while the model worked must not leave its vector behind.
            gone = {memory.key for memory in {*memories.values()} - {*self.all()}}
            self._store.batch([PutOp(self._vectors, key, None) for key in gone])
        return [memories[key] for key in closest if key not in gone]

    def delete(self, key: str) -> None:
        self._put(key, None)

    def _put(self, key: str, value: dict[str, str] | None) -> None:
        """The old text's vector goes with it."""
        self._store.batch([PutOp(self._namespace, key, value), PutOp(self._vectors, key, None)])
