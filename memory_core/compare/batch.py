"""Many runs at once, with progress, that can be cancelled."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, MutableMapping, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Event
from weakref import WeakSet

from memory_core.compare.replay import Cancelled, Recording, Task, replay
from memory_core.compare.run import Run
from memory_core.errors import LabError
from memory_core.settings import environment
from memory_core.tokens import count_text

PARALLEL_REQUESTS = 6
MAX_PROCESSES = 8
# Below these many turns, starting workers takes longer than it saves. A spawned one imports everything anew.
TURNS_WORTH_A_FORK = 300
TURNS_WORTH_A_SPAWN = 1500

Results = MutableMapping[tuple[str, ...], Run]

_batches: WeakSet["Batch"] = WeakSet()
_worker_stop: Event | None = None


def _start_worker(stop: Event, shares: "SimpleQueue[list[int]]") -> None:
    global _worker_stop
    _worker_stop = stop
    gc.freeze()  # The libraries' objects need no collecting, and a fork would copy each page it touched.
    if sys.platform == "linux":  # A turn hands work between threads, which is slow across cores.
        os.sched_setaffinity(0, shares.get())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever after their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def cancel_all() -> None:
    """Python waits for queued runs before it exits, and they may cost money."""
    for batch in list(_batches):
        batch.cancelled.set()


def _replay_in_worker(task: Task) -> Recording:
    def on_turn() -> None:
        if _worker_stop and _worker_stop.is_set():
            raise Cancelled

    return replay(task, on_turn)


class Batch:
    def __init__(self, tasks: Sequence[Task], cache: Results | None = None) -> None:
        """Tasks found in the cache are not run again, and new results that did not fail are added to it."""
        self.tasks = tasks
        self._cache = {} if cache is None else cache
        self._results = {task.key: found for task in tasks if (found := self._cache.get(task.key))}
        self._to_run = list({task.key: task for task in tasks if task.key not in self._results}.values())
        self._turns = {task.key: 0 for task in self._to_run}
        self.cancelled = threading.Event()
        self._stop_workers: Event | None = None

    @property
    def complete(self) -> bool:
        return all(task.key in self._results for task in self._to_run)

    @property
    def progress(self) -> float:
        whole = sum(task.size for task in self._to_run)
        return sum(self._turns.values()) / whole if whole else 1.0

    def result(self, task: Task) -> Run | None:
        return self._results.get(task.key)

    def run(self, on_progress: Callable[[], None] = lambda: None) -> None:
        _batches.add(self)
        executor = self._executor()
        try:
            running: dict[Future[Recording], Task] = {
                executor.submit(_replay_in_worker, task)
                if isinstance(executor, ProcessPoolExecutor)
                else executor.submit(self._replay, task): task
                for task in self._to_run
            }
            while running and not self.cancelled.is_set():
                for future in wait(running, timeout=0.1).done:
                    self._keep(running.pop(future), future)
                on_progress()
        except BrokenProcessPool:
            self._stop_workers = None  # The dead worker may hold its lock, and the pool ends the others.
            raise LabError("A worker process died, perhaps for lack of memory.") from None
        except BaseException:
            self.cancelled.set()
            raise
        finally:
            if self._stop_workers:
                self._stop_workers.set()
            executor.shutdown(cancel_futures=True)

    def _replay(self, task: Task) -> Recording:
        def on_turn() -> None:
            self._turns[task.key] += 1
            if self.cancelled.is_set():
                raise Cancelled

        if self.cancelled.is_set():  # Even a first turn may cost money.
            raise Cancelled
        return replay(task, on_turn)

    def _keep(self, task: Task, future: Future[Recording]) -> None:
        with suppress(Cancelled):
            result = self._results[task.key] = Run(task.script, future.result())
            self._turns[task.key] = task.size
            if not result.recording.error:
                self._cache[task.key] = result

    def _executor(self) -> Executor:
        """Real models mostly wait, so they share threads. Offline runs compute, so they need processes."""
        if any(not task.model.offline for task in self._to_run):
            return ThreadPoolExecutor(PARALLEL_REQUESTS)
        cores = sorted(os.sched_getaffinity(0) if sys.platform == "linux" else range(os.cpu_count() or 1))
        workers = min(len(cores), MAX_PROCESSES, len(self._to_run))
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        turns = sum(task.size for task in self._to_run if task.checkpointer == "memory")
        if workers < 2 or environment().shared or turns < (TURNS_WORTH_A_FORK if can_fork else TURNS_WORTH_A_SPAWN):
            return ThreadPoolExecutor(1)
        count_text("warm")  # Forked workers inherit the loaded vocabulary.
        context = multiprocessing.get_context("fork" if can_fork else "spawn")
        self._stop_workers = context.Event()
        shares: SimpleQueue[list[int]] = context.SimpleQueue()
        for worker in range(workers):
            shares.put(cores[worker::workers])
        return ProcessPoolExecutor(workers, context, _start_worker, (self._stop_workers, shares))
