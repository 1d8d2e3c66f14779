"""Keeps threads in memory, for as long as the process lasts."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.base import Op, Result
from langgraph.store.memory import InMemoryStore

from memory_core.errors import LabError
from memory_core.lab.storage.storage import BUSY, LOCK_SECONDS, Storage, Table, strict_serializer
from memory_core.text.language import _


class _SharedStore(InMemoryStore):
    """Locks LangGraph's in-memory store, which raises when one visitor adds an item while another searches."""

    def __init__(self) -> None:
        super().__init__()
        self._in_use = threading.Lock()

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        with self._in_use:
            return super().batch(ops)


class MemoryStorage(Storage):
    """Keeps threads in LangGraph's in-memory checkpointer and store, with a lock in this process for each."""

    saver: InMemorySaver

    def __init__(self) -> None:
        self.saver = InMemorySaver(serde=strict_serializer())
        self.store = _SharedStore()
        self._locks: dict[str, threading.Lock] = {}

    @contextmanager
    def lock(self, thread_id: str, wait: bool = True) -> Iterator[None]:
        lock = self._locks.setdefault(thread_id, threading.Lock())
        if not lock.acquire(timeout=LOCK_SECONDS if wait else 0):
            raise LabError(_(BUSY))
        try:
            yield
        finally:
            lock.release()

    def tables(self, thread_id: str) -> list[Table]:
        checkpoints = list(self.saver.storage.get(thread_id, {}).get("", {}).values())
        blobs = [blob for key, blob in list(self.saver.blobs.items()) if key[0] == thread_id]
        batches = [batch for key, batch in list(self.saver.writes.items()) if key[0] == thread_id]
        # LangGraph keeps each serialized value as a pair of its type and its bytes.
        sizes = {
            "storage": [len(checkpoint[1]) + len(metadata[1]) for checkpoint, metadata, _parent in checkpoints],
            "blobs": [len(blob[1]) for blob in blobs],
            "writes": [len(value[1]) for batch in batches for _task, _channel, value, _path in list(batch.values())],
        }
        return [Table(name, len(rows), sum(rows)) for name, rows in sizes.items()]

    def scrub(self) -> None:
        """Do nothing, since there are no files."""

    def close(self) -> None:
        """Do nothing, since there is no connection."""


class KeepObjects:
    """Serializes by keeping the objects themselves, since encoding is most of an in-memory replay's time."""

    def dumps_typed(self, obj: Any) -> tuple[str, Any]:
        return "object", _copy_containers(obj)

    def loads_typed(self, data: tuple[str, Any]) -> Any:
        return _copy_containers(data[1])


def _copy_containers(value: Any) -> Any:
    """Copy dicts and lists but not messages, since LangGraph changes only a checkpoint's containers in place."""
    if isinstance(value, dict):
        return {key: _copy_containers(item) for key, item in value.items()}
    return value.copy() if isinstance(value, list) else value


def scratch_saver() -> InMemorySaver:
    """Return a quick in-memory checkpointer for one replay."""
    return InMemorySaver(serde=KeepObjects())
