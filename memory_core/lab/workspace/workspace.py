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
from memory_core.lab.models.answers import Answers
from memory_core.lab.models.calls import Calls
from memory_core.lab.settings import Environment
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.lab.storage.in_memory import MemoryStorage
from memory_core.lab.workspace.jobs import OWN_LIMITS, SHARED_LIMITS, Job
from memory_core.lab.workspace.replies import Replies
from memory_core.lab.workspace.studies import RunCache, Studies
from memory_core.lab.workspace.uploads import Uploads
from memory_core.text.language import _

IDLE_MINUTES = 60
MAX_VISITORS = 200
JOBS_ON_A_SHARED_SERVER = 40


class Workspace:
    """One user's threads, uploads, saved comparisons and background jobs."""

    def __init__(self, env: Environment, server_slots: threading.Semaphore, bundled_runs: RunCache) -> None:
        """Open the data folder or, on a shared server, start empty and in memory.

        Args:
            env: The server's settings.
            server_slots: Limits the jobs of all the visitors to a shared server together.
            bundled_runs: The offline runs of the bundled scripts, which all visitors share.
        """
        self.shared = env.shared
        self.limits = SHARED_LIMITS if env.shared else OWN_LIMITS
        self.slots = [threading.Semaphore(self.limits.jobs), *([server_slots] if env.shared else [])]
        self.saved: MutableMapping[str, str] = {} if env.shared else SavedFolder(env.home)
        """The saved comparisons' JSON, by name."""
        self.uploads = Uploads(None if env.shared else env.home, self.limits)
        answers = Answers(None if env.shared else env.home / "answers")
        self.studies = Studies(self.limits, self.slots, bundled_runs, answers, self.save_comparison, self._paid_before)
        self.replies = Replies(self.limits, self.slots)
        self.proposals: dict[tuple[str, int], Job[Calls]] = {}
        """The jobs in which a model is proposing facts, by upload and conversation."""
        self.remembering: dict[str, Job[Calls]] = {}
        """The summaries that are being written for long-term memory, by their threads' ids."""
        self.model_form: dict[str, str] = {}
        """What was typed in under Model, as JSON, by the ticket in the link. The key stays with its browser tab."""
        self.lock = threading.RLock()
        self.last_seen = monotonic()
        self.open_saved = lru_cache(maxsize=1)(lambda name: load_comparison(self.saved[name].encode()))
        """Returns the saved comparison of a name. The latest one is kept."""
        self._chats: dict[str, Chats] = {"memory": Chats(MemoryStorage())}

    def chats(self, checkpointer: str) -> Chats:
        """Return the threads that are saved in this kind of checkpointer, which is opened on first use."""
        if checkpointer not in self._chats:
            self._chats.setdefault(checkpointer, Chats(open_storage(checkpointer)))
        return self._chats[checkpointer]

    def chats_with_room(self, checkpointer: str) -> Chats:
        """Return the same as `chats`, or raise InputError if there is no room for another thread."""
        chats = self.chats(checkpointer)
        if len(chats.catalogue.entries()) >= self.limits.threads:
            raise InputError(_("The limit is {limit} threads. Delete one first.", limit=f"{self.limits.threads:,}"))
        return chats

    def save(self, name: str, write: Callable[[str], str]) -> str:
        """Save a text and return its name. Nothing is overwritten, and nothing is kept twice.

        Args:
            name: The name to use. It is numbered if a different text has it already.
            write: Returns the text for a given name, since the text holds its own name.
        """
        with self.lock:
            taken = set(self.saved)
            for used_name in takewhile(taken.__contains__, _numbered(name)):
                if self.saved[used_name] == write(used_name):
                    return used_name
            if len(taken) >= self.limits.saved:
                raise InputError(
                    _("The limit is {limit} saved comparisons. Delete one first.", limit=f"{len(taken):,}")
                )
            name = unique(name, taken)
            text = write(name)
            counted = [text, *self.saved.values()] if self.shared else [text]
            self._check_room(sum(len(saved_text.encode()) for saved_text in counted))
            self.saved[name] = text
        return name

    def save_comparison(self, comparison: Comparison) -> str:
        """Save a comparison under its title, and return the name that it got."""
        return self.save(comparison.title, lambda name: dump_comparison(replace(comparison, title=name)))

    def _paid_before(self, plan: Plan) -> Comparison | None:
        """Return the latest saved comparison that this plan made, titled with its saved name."""
        names = [name for name in self.saved if was_made_by(self.saved[name], plan.fingerprint)]
        return replace(self.open_saved(names[-1]), title=names[-1]) if names else None

    def save_file(self, data: bytes) -> str:
        """Save a comparison that was downloaded and uploaded again, and return its name."""
        self._check_room(len(data))
        return self.save_comparison(load_comparison(data))

    def delete_saved(self, name: str) -> None:
        with self.lock:
            if name in set(self.saved):
                del self.saved[name]
            self.open_saved.cache_clear()

    def _check_room(self, size: int) -> None:
        """Raise InputError if saved comparisons may not take this many bytes."""
        if size > self.limits.saved_bytes:
            raise InputError(
                _("Saved comparisons may take at most {limit} MB here.", limit=self.limits.saved_bytes >> 20)
            )


def _numbered(name: str) -> Iterator[str]:
    """Yield "name", "name (2)", "name (3)" and so on."""
    return chain([name], (f"{name} ({number})" for number in count(2)))


def unique(name: str, taken: set[str]) -> str:
    """Return the name, with a number after it if it is taken."""
    return next(free for free in _numbered(name) if free not in taken)


class Visitors:
    """The workspaces of everyone who is using the server."""

    def __init__(self) -> None:
        self._workspaces: dict[str, Workspace] = {}
        self._slots = threading.Semaphore(JOBS_ON_A_SHARED_SERVER)
        self._bundled_runs = RunCache(OWN_LIMITS.turns_cached)
        self._lock = threading.Lock()

    def workspace(self, visitor: str, env: Environment) -> Workspace:
        """Return a visitor's workspace, which is made on their first visit, and note that it is in use."""
        self.expire()
        with self._lock:
            if visitor not in self._workspaces:
                if len(self._workspaces) >= MAX_VISITORS:
                    raise LabError(_("This server has as many visitors as it can hold. Try again later."))
                self._workspaces[visitor] = Workspace(env, self._slots, self._bundled_runs)
            self._workspaces[visitor].last_seen = monotonic()
            return self._workspaces[visitor]

    def expire(self) -> None:
        """Drop the workspaces of a shared server that have been idle for too long."""
        with self._lock:
            cutoff = monotonic() - 60 * IDLE_MINUTES
            self._workspaces = {
                visitor: space
                for visitor, space in self._workspaces.items()
                if not space.shared or space.last_seen > cutoff
            }

    def keep_expiring(self) -> None:
        """Drop idle workspaces once a minute, for as long as the server runs."""
        while True:
            sleep(60)
            self.expire()
