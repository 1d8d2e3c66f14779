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
from memory_core.text.matching import casefolded

MAX_RECALLED = 8
"""The most memories that one search returns."""
_MAX_ITEMS = 100_000
_EMBEDDING_BATCH = 64
_EMBEDDED_CHARACTERS = 2000


class SearchByMeaning:
    """Searches texts by meaning, with an embedding model.

    Args:
        embeddings: The embedding model's client.
        model: A name that tells this model from others. Only a hash of it is stored.
    """

    def __init__(self, embeddings: Embeddings, model: str) -> None:
        self._embeddings = embeddings
        self._model = model
        self._query_vectors: dict[str, list[float]] = {}

    def closest(
        self, query: str, texts: Mapping[str, str], limit: int, store: BaseStore, namespace: tuple[str, ...]
    ) -> list[str]:
        """Return the keys of the texts that are closest in meaning to the query, the closest first.

        Args:
            query: What to search for.
            texts: The texts by their keys. Those that are new, changed or from another model are embedded first.
            limit: The most keys to return.
            store: Where the texts' vectors are kept.
            namespace: Their namespace in that store.
        """
        if query not in self._query_vectors:  # A turn searches again for each of its requests.
            self._query_vectors[query] = self._embeddings.embed_query(query[:_EMBEDDED_CHARACTERS])
        query_vector = self._query_vectors[query]
        text_vectors = self._vectors(texts, len(query_vector), store, namespace)
        vectors = [query_vector, *text_vectors.values()]
        # In place of each text, the index is given its position in that list, so that nothing is embedded twice.
        # The query is at position 0.
        index = InMemoryStore(
            index={
                "dims": len(query_vector),
                "embed": lambda positions: [vectors[int(position)] for position in positions],
                "fields": ["position"],
            }
        )
        index.batch(
            [PutOp(namespace, key, {"position": str(position)}) for position, key in enumerate(text_vectors, 1)]
        )
        return [item.key for item in index.search(namespace, query="0", limit=limit)]

    def _vectors(
        self, texts: Mapping[str, str], dims: int, store: BaseStore, namespace: tuple[str, ...]
    ) -> dict[str, list[float]]:
        """Return each text's vector, embedding and storing those that are missing or out of date."""
        # A stored vector's "of" is the digest of the model and text that it was made from.
        digests = {key: sha256(f"{self._model} {dims} {text}".encode()).hexdigest() for key, text in texts.items()}
        stored = {item.key: item.value for item in store.search(namespace, limit=_MAX_ITEMS)}
        missing = [key for key in texts if stored.get(key, {}).get("of") != digests[key]]
        for start in range(0, len(missing), _EMBEDDING_BATCH):
            keys = missing[start : start + _EMBEDDING_BATCH]
            embedded = self._embeddings.embed_documents([texts[key][:_EMBEDDED_CHARACTERS] for key in keys])
            for key, vector in zip(keys, embedded, strict=True):
                stored[key] = {"of": digests[key], "vector": b64encode(array("f", vector)).decode()}
            store.batch([PutOp(namespace, key, stored[key]) for key in keys])
        return {key: array("f", b64decode(stored[key]["vector"])).tolist() for key in texts}


@dataclass(frozen=True)
class Memory:
    """Holds one thing that is remembered about a user."""

    key: str
    topic: str
    text: str

    @property
    def line(self) -> str:
        """Return the memory as the line that the model reads in its prompt."""
        return f"- [{self.topic}] {' '.join(self.text.split())}"


class LongTermMemory:
    """Saves, searches and deletes the memories of one user.

    Args:
        store: The LangGraph store that holds every user's memories.
        user: The user's id.
    """

    def __init__(self, store: BaseStore, user: str) -> None:
        self._store = store
        # Namespaces match by prefix and forbid dots, so a user id is no safe label as it stands.
        self._namespace = ("memories", sha256(user.encode()).hexdigest())
        self._vector_namespace = ("vectors", self._namespace[1])

    def save(self, topic: str, text: str, key: str = "") -> None:
        """Save a memory under `key`, or else under its topic, so that a second one on a topic replaces the first."""
        topic = casefolded(well_formed(topic))
        saved = datetime.now(UTC).isoformat()  # SQLite's own timestamps are whole seconds, too coarse to order by.
        self._put(key or topic, {"topic": topic, "text": well_formed(text), "saved": saved})

    def all(self) -> list[Memory]:
        """Return all the user's memories, newest first."""
        items = self._store.search(self._namespace, limit=_MAX_ITEMS)
        newest_first = sorted(items, key=lambda item: (item.value.get("saved", ""), item.key), reverse=True)
        return [Memory(item.key, item.value["topic"], item.value["text"]) for item in newest_first]

    def search(self, query: str, meaning: SearchByMeaning | None = None) -> list[Memory]:
        """Return the memories that best match the query: by meaning if that is given, and else by shared words.

        The newest fill up the rest, because an allergy matters to a question that never names it.
        """
        memories = {memory.key: memory for memory in self.all()}
        if meaning and memories and query.strip():
            return self._search_by_meaning(query, memories, meaning)
        query_terms = terms(query)
        most_shared_first = sorted(memories.values(), key=lambda memory: -len(query_terms & terms(memory.line)))
        return most_shared_first[:MAX_RECALLED]

    def _search_by_meaning(self, query: str, memories: Mapping[str, Memory], meaning: SearchByMeaning) -> list[Memory]:
        """Return the memories that are closest in meaning to the query, the closest first."""
        texts = {key: f"{memory.topic}: {memory.text}" for key, memory in memories.items()}
        try:
            closest = meaning.closest(query, texts, MAX_RECALLED, self._store, self._vector_namespace)
        finally:
            # A memory that was deleted while the model worked must not leave its vector behind.
            deleted = {memory.key for memory in set(memories.values()) - set(self.all())}
            self._store.batch([PutOp(self._vector_namespace, key, None) for key in deleted])
        return [memories[key] for key in closest if key not in deleted]

    def delete(self, key: str) -> None:
        self._put(key, None)

    def _put(self, key: str, value: dict[str, str] | None) -> None:
        """Store a memory, or delete it when `value` is None. Either way, delete the old text's vector."""
        self._store.batch([PutOp(self._namespace, key, value), PutOp(self._vector_namespace, key, None)])
