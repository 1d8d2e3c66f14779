"""What is remembered about one user across threads, in a LangGraph store, and searching it by words or meaning.

The vectors are kept as plain items in the checkpointer's own store, and indexed in memory for each search. So
PostgreSQL needs no pgvector, a model may have any number of dimensions, and no database waits for the model.
"""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256

from langchain_core.embeddings import Embeddings
from langgraph.store.base import BaseStore, PutOp
from langgraph.store.memory import InMemoryStore

from memory_core.middleware.words import terms
from memory_core.text.cleaning import well_formed
from memory_core.text.matching import fold

ALL = 100_000
BATCH = 64
EMBEDDED_CHARACTERS = 2000


class Meaning:
    def __init__(self, embeddings: Embeddings, model: str) -> None:
        """`model` tells one model from another. Only a hash of it is stored."""
        self._embeddings = embeddings
        self._model = model
        self._asked: dict[str, list[float]] = {}

    def closest(
        self, query: str, texts: Mapping[str, str], limit: int, store: BaseStore, namespace: tuple[str, ...]
    ) -> list[str]:
        """The keys of the closest texts. Those that are new, changed or from another model are embedded first."""
        if query not in self._asked:  # A turn searches again for each of its requests.
            self._asked[query] = self._embeddings.embed_query(query[:EMBEDDED_CHARACTERS])
        asked = self._asked[query]
        kept = self._vectors(texts, len(asked), store, namespace)
        vectors = [asked, *kept.values()]
        # The index is given each text's place in that list, so that nothing is embedded twice.
        index = InMemoryStore(
            index={"dims": len(asked), "embed": lambda places: [vectors[int(at)] for at in places], "fields": ["at"]}
        )
        index.batch([PutOp(namespace, key, {"at": str(at)}) for at, key in enumerate(kept, 1)])
        return [item.key for item in index.search(namespace, query="0", limit=limit)]

    def _vectors(
        self, texts: Mapping[str, str], dims: int, store: BaseStore, namespace: tuple[str, ...]
    ) -> dict[str, list[float]]:
        marks = {key: sha256(f"{self._model} {dims} {text}".encode()).hexdigest() for key, text in texts.items()}
        kept = {item.key: item.value for item in store.search(namespace, limit=ALL)}
        missing = [key for key in texts if kept.get(key, {}).get("of") != marks[key]]
        for start in range(0, len(missing), BATCH):
            keys = missing[start : start + BATCH]
            made = self._embeddings.embed_documents([texts[key][:EMBEDDED_CHARACTERS] for key in keys])
            for key, vector in zip(keys, made, strict=True):
                kept[key] = {"of": marks[key], "vector": b64encode(array("f", vector)).decode()}
            store.batch([PutOp(namespace, key, kept[key]) for key in keys])
        return {key: array("f", b64decode(kept[key]["vector"])).tolist() for key in texts}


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
