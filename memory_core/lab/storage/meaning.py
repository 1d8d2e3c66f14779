"""Ranking memories by meaning, through a LangGraph store's vector index.

The vectors are kept as plain items in the checkpointer's own store, and indexed in memory for each search. So
PostgreSQL needs no pgvector, a model may have any number of dimensions, and no database waits for the model.
"""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Mapping
from hashlib import sha256

from langchain_core.embeddings import Embeddings
from langgraph.store.base import BaseStore, PutOp
from langgraph.store.memory import InMemoryStore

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
