"""What outlives a rerun and a reload: one workspace on your own machine, one per visitor on a shared server."""

import threading
from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count, takewhile
from time import monotonic, sleep

from memory_core.errors import InputError, LabError
from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.saved import SavedFolder, dump_comparison, load_comparison, was_made_by
from memory_core.lab.models.calls import Answers, Calls
from memory_core.lab.settings import Environment
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.lab.storage.in_memory import MemoryStorage
from memory_core.lab.workspace.jobs import OWN, SHARED, Job
from memory_core.lab.workspace.replies import Replies
from memory_core.lab.workspace.studies import RunCache, Studies
from memory_core.lab.workspace.uploads import Uploads
from memory_core.text.language import _

IDLE_MINUTES = 60
MAX_VISITORS = 200
JOBS_ON_A_SHARED_SERVER = 40


class Workspace:
    def __init__(self, env: Environment, server_slots: threading.Semaphore, bundled_runs: RunCache) -> None:
        self.shared = env.shared
        self.limits = SHARED if env.shared else OWN
        self.slots = [threading.Semaphore(self.limits.jobs), *([server_slots] if env.shared else [])]
        self.saved: MutableMapping[str, str] = {} if env.shared else SavedFolder(env.home)
        self.uploads = Uploads(None if env.shared else env.home, self.limits)
        answers = Answers(None if env.shared else env.home / "answers")
        self.studies = Studies(self.limits, self.slots, bundled_runs, answers, self.save_comparison, self._paid_before)
        self.replies = Replies(self.limits, self.slots)
        self.proposals: dict[tuple[str, int], Job[Calls]] = {}
        self.remembering: dict[str, Job[Calls]] = {}
        """The summaries that are being written for long-term memory, by their threads' ids."""
        self.model_form: dict[str, str] = {}
        """Without the key, which stays with the browser tab that it was typed in."""
        self.lock = threading.RLock()
        self.seen = monotonic()
        self.open_saved = lru_cache(maxsize=1)(lambda name: load_comparison(self.saved[name].encode()))
        self._chats: dict[str, Chats] = {"memory": Chats(MemoryStorage())}

    def chats(self, checkpointer: str) -> Chats:
        if checkpointer not in self._chats:
            self._chats.setdefault(checkpointer, Chats(open_storage(checkpointer)))
        return self._chats[checkpointer]

    def chats_with_room(self, checkpointer: str) -> Chats:
        """For making a thread."""
        chats = self.chats(checkpointer)
        if len(chats.catalogue.entries()) >= self.limits.threads:
            raise InputError(_("The limit is {limit} threads. Delete one first.", limit=f"{self.limits.threads:,}"))
        return chats

    def save(self, name: str, write: Callable[[str], str]) -> str:
        """Under a numbered name if something else has this one, so that nothing is overwritten or kept twice."""
        with self.lock:
            taken = set(self.saved)
            for free in takewhile(taken.__contains__, _numbered(name)):
                if self.saved[free] == write(free):
                    return free
            if len(taken) >= self.limits.saved:
                raise InputError(
                    _("The limit is {limit} saved comparisons. Delete one first.", limit=f"{len(taken):,}")
                )
            name = unique(name, taken)
            text = write(name)
            self._check_room(sum(len(held.encode()) for held in [text, *(self.saved.values() if self.shared else ())]))
            self.saved[name] = text
        return name

    def save_comparison(self, comparison: Comparison) -> str:
        return self.save(comparison.title, lambda name: dump_comparison(replace(comparison, title=name)))

    def _paid_before(self, plan: Plan) -> Comparison | None:
        """The latest that was saved of it, under its name here."""
        names = [name for name in self.saved if was_made_by(self.saved[name], plan.fingerprint)]
        return replace(self.open_saved(names[-1]), title=names[-1]) if names else None

    def save_file(self, data: bytes) -> str:
        """A comparison that was downloaded."""
        self._check_room(len(data))
        return self.save_comparison(load_comparison(data))

    def delete_saved(self, name: str) -> None:
        with self.lock:
            if name in set(self.saved):
                del self.saved[name]
            self.open_saved.cache_clear()

    def _check_room(self, size: int) -> None:
        if size > self.limits.saved_bytes:
            raise InputError(
                _("Saved comparisons may take at most {limit} MB here.", limit=self.limits.saved_bytes >> 20)
            )


def _numbered(name: str) -> Iterator[str]:
    return chain([name], (f"{name} ({number})" for number in count(2)))


def unique(name: str, taken: set[str]) -> str:
    return next(free for free in _numbered(name) if free not in taken)


class Visitors:
    def __init__(self) -> None:
        self._workspaces: dict[str, Workspace] = {}
        self._slots = threading.Semaphore(JOBS_ON_A_SHARED_SERVER)
        self._bundled_runs = RunCache(OWN.turns_cached)
        self._lock = threading.Lock()

    def workspace(self, visitor: str, env: Environment) -> Workspace:
        self.expire()
        with self._lock:
            if visitor not in self._workspaces:
                if len(self._workspaces) >= MAX_VISITORS:
                    raise LabError(_("This server has as many visitors as it can hold. Try again later."))
                self._workspaces[visitor] = Workspace(env, self._slots, self._bundled_runs)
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
