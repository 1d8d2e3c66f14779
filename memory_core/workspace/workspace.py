"""What outlives a rerun and a reload: one workspace on your own machine, one per visitor on a shared server."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from time import monotonic, sleep
from typing import Any

from memory_core.agent.chats import Chats
from memory_core.compare.batch import Batch
from memory_core.compare.comparison import Comparison
from memory_core.compare.run import Run
from memory_core.compare.saved import SavedFolder, load_comparison
from memory_core.errors import InputError, LabError
from memory_core.scripts.readers import MAX_BYTES
from memory_core.scripts.script import MAX_TURNS
from memory_core.scripts.source import Source
from memory_core.settings import Environment
from memory_core.storage.checkpointers import open_storage
from memory_core.storage.memory import MemoryStorage
from memory_core.workspace.jobs import Job

IDLE_MINUTES = 60
MAX_VISITORS = 200
JOBS_ON_A_SHARED_SERVER = 40


@dataclass(frozen=True)
class Limits:
    message_characters: int
    turns_in_a_thread: int
    threads: int
    upload_bytes: int
    uploads: int
    saved: int
    turns_in_a_job: int
    turns_cached: int
    jobs: int


OWN = Limits(100_000, MAX_TURNS, 10_000, MAX_BYTES, 50, 10_000, 10_000_000, 60_000, 32)
SHARED = Limits(2000, 200, 20, 2 << 20, 5, 5, 25_000, 5000, 3)


class ResultCache(OrderedDict[tuple[str, ...], Run]):
    """Drops the oldest runs once it holds too many turns."""

    def __init__(self, max_turns: int) -> None:
        super().__init__()
        self._room = max_turns
        self._lock = threading.Lock()

    def __setitem__(self, key: tuple[str, ...], result: Run) -> None:
        with self._lock:
            self._room -= 0 if key in self else len(result.recording.records)
            super().__setitem__(key, result)
            while self._room < 0 and len(self) > 1:
                self._room += len(self.popitem(last=False)[1].recording.records)


class Workspace:
    def __init__(self, env: Environment, server_slots: threading.Semaphore) -> None:
        self.shared = env.shared
        self.limits = SHARED if env.shared else OWN
        self.slots = [threading.Semaphore(self.limits.jobs), *([server_slots] if env.shared else [])]
        self.saved: MutableMapping[str, str] = {} if env.shared else SavedFolder(env.home)
        self.uploads: dict[str, Source] = {}
        self.results = ResultCache(self.limits.turns_cached)
        self.batches: dict[int, Job[Batch]] = {}
        self.replies: dict[str, Job[Any]] = {}
        self.model_form: dict[str, str] = {}
        """Without the key, which stays with the browser tab that it was typed in."""
        self.lock = threading.RLock()
        self.seen = monotonic()
        self._load = lru_cache(maxsize=1)(lambda text: load_comparison(text.encode()))
        self._chats: dict[str, Chats] = {"memory": Chats(MemoryStorage())}

    def chats(self, checkpointer: str) -> Chats:
        if checkpointer not in self._chats:
            self._chats.setdefault(checkpointer, Chats(open_storage(checkpointer)))
        return self._chats[checkpointer]

    def add_upload(self, source: Source) -> str:
        if len(self.uploads) >= self.limits.uploads:
            raise InputError(f"The limit is {self.limits.uploads} uploads. Remove one on the Your chats page.")
        name = f"upload-{secrets.token_hex(4)}"
        self.uploads[name] = source
        return name

    def open_saved(self, name: str) -> Comparison:
        return self._load(self.saved[name])

    def save(self, name: str, write: Callable[[str], str]) -> str:
        """Under a numbered name if this one is taken, so that nothing is overwritten."""
        with self.lock:
            taken = set(self.saved)
            if len(taken) >= self.limits.saved:
                raise InputError(f"The limit is {self.limits.saved} saved comparisons. Delete one first.")
            name = unique(name, taken)
            self.saved[name] = write(name)
        return name


def unique(name: str, taken: set[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
    return next(free for free in chain([name], numbered) if free not in taken)


class Visitors:
    def __init__(self) -> None:
        self._workspaces: dict[str, Workspace] = {}
        self._slots = threading.Semaphore(JOBS_ON_A_SHARED_SERVER)
        self._lock = threading.Lock()

    def workspace(self, visitor: str, env: Environment) -> Workspace:
        self.expire()
        with self._lock:
            if visitor not in self._workspaces:
                if len(self._workspaces) >= MAX_VISITORS:
                    raise LabError("This server has as many visitors as it can hold. Try again later.")
                self._workspaces[visitor] = Workspace(env, self._slots)
            self._workspaces[visitor].seen = monotonic()
            return self._workspaces[visitor]

    def expire(self) -> None:
        with self._lock:
            cutoff = monotonic() - 60 * IDLE_MINUTES
            self._workspaces = {id: w for id, w in self._workspaces.items() if not w.shared or w.seen > cutoff}

    def keep_expiring(self) -> None:
        while True:
            sleep(60)
            self.expire()
