"""The thread that a replay runs on, which lasts no longer than the replay."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from langgraph.checkpoint.base import BaseCheckpointSaver

from memory_core.errors import LabError
from memory_core.lab.agent.thread import Thread
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.lab.storage.memory import scratch_saver
from memory_core.lab.storage.storage import Storage

_RUNNING = ("replays",)
_ALL = 100_000


@contextmanager
def scratch_thread(checkpointer: str, saver: BaseCheckpointSaver[str] | None = None) -> Iterator[Thread]:
    thread_id = f"replay-{uuid4().hex}"
    if saver or checkpointer == "memory":
        saver = saver or scratch_saver()
        try:
            yield Thread(saver, thread_id)
        finally:
            saver.delete_thread(thread_id)
        return
    storage = open_storage(checkpointer)
    _clear_leftovers(storage)
    with storage.writer(thread_id) as saver:
        storage.store.put(_RUNNING, thread_id, {}, index=False)
        try:
            yield Thread(saver, thread_id)
        finally:
            with suppress(Exception):  # A database that is down has already been reported.
                _erase(storage, thread_id)


def _clear_leftovers(storage: Storage) -> None:
    """A live replay holds its thread's lock, and a killed process has let go of it."""
    for listed in storage.store.search(_RUNNING, limit=_ALL):
        with suppress(LabError), storage.lock(listed.key, wait=False):
            _erase(storage, listed.key)


def _erase(storage: Storage, thread_id: str) -> None:
    storage.saver.delete_thread(thread_id)
    storage.store.delete(_RUNNING, thread_id)
