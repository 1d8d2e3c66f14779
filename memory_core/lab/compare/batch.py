"""Many runs at once, with progress, that can be stopped. Offline ones go to worker processes, which stay warm."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, MutableMapping, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from contextvars import copy_context
from dataclasses import replace
from hashlib import sha256
from typing import Any
from weakref import WeakSet, WeakValueDictionary

from loky import ProcessPoolExecutor, cpu_count

from memory_core.errors import LabError, Stopped
from memory_core.lab.compare.replay import Recording, Task, replay
from memory_core.lab.compare.run import Run
from memory_core.lab.models.calls import Answers, Calls
from memory_core.lab.settings import environment
from memory_core.lab.strategies.registry import loaded, plugin_paths, use_plugins
from memory_core.middleware.tokens import count_text
from memory_core.text.language import _, language, speaking

PARALLEL_REQUESTS = 6
MAX_WORKERS = 7
IDLE_SECONDS = 300
TURNS_WORTH_A_WORKER = 1000
"""The main process gets through fewer before a worker has started."""

SECONDS_TO_STOP = 2
_LANE = "replay"
Runs = MutableMapping[tuple[str, ...], Run]
Find = Callable[[Task], Run | None]

_batches: WeakSet["Batch"] = WeakSet()
_claims: WeakValueDictionary[tuple[object, ...], threading.Semaphore] = WeakValueDictionary()
_claiming = threading.Lock()
_pooling = threading.Lock()
_pools: dict[tuple[str, ...], Any] = {}
"""The one pool, by the plugins that it loaded."""


def stop_all() -> None:
    for batch in list(_batches):
        batch.stop()
    end_workers()
    # A thread that comes back from native code while Python is shutting down aborts the process.
    deadline = time.monotonic() + SECONDS_TO_STOP
    for thread in threading.enumerate():
        if thread.name == _LANE and thread.is_alive():
            thread.join(max(deadline - time.monotonic(), 0))


def _scope(task: Task) -> str:
    return sha256(repr(task.key).encode()).hexdigest()


class Batch:
    def __init__(self, tasks: Sequence[Task] = (), cache: Runs | None = None, answers: Answers | None = None) -> None:
        """Tasks found in the cache are not run again, and sound new runs are added to it.

        `answers` keeps what a real model says until `forget_answers`, so that a second go does not pay for it again.
        """
        self.tasks = list(tasks)
        self.calls = Calls(answers)
        self.runs: dict[tuple[str, ...], Run] = {}
        self._cache = {} if cache is None else cache
        self._stopped = threading.Event()
        self._failure: BaseException | None = None
        self._turns_done = self._turns_in_all = 0

    def stop(self) -> None:
        self.calls.stop()
        self._stopped.set()

    @property
    def stopped(self) -> bool:
        return self._stopped.is_set()

    @property
    def complete(self) -> bool:
        return all(map(self.result, self.tasks))

    @property
    def sound(self) -> bool:
        return self.complete and all(run.sound for run in list(self.runs.values()))

    @property
    def progress(self) -> float:
        """Through the tasks known so far."""
        return min(1.0, self._turns_done / self._turns_in_all) if self._turns_in_all else float(self.complete)

    def result(self, task: Task) -> Run | None:
        if task.key not in self.runs and (found := self._cache.get(task.key)):
            self.runs[task.key] = found
        return self.runs.get(task.key)

    def answers_kept(self, task: Task) -> int:
        return self.calls.answers.count(_scope(task)) if self.calls.answers else 0

    def forget_answers(self, tasks: Sequence[Task]) -> None:
        """Once their results are safe, unless a run is still to be retried. Starting again is then a new run."""
        if self.calls.answers and all(
            (run := self.result(task)) and not (run.error or run.summary_errors) for task in tasks
        ):
            for task in tasks:
                self.calls.answers.forget(_scope(task))

    def run(
        self, on_progress: Callable[[], None] = lambda: None, more: Callable[[Find], Sequence[Task]] = lambda find: ()
    ) -> None:
        """`more` sees the results so far, and gives the tasks that they call for next."""
        _batches.add(self)
        try:
            while not self.stopped:
                if self.complete:
                    self.tasks += more(self.result)
                if not (waiting := {task.key: task for task in self.tasks if not self.result(task)}):
                    break
                self._work_through(deque(waiting.values()), on_progress)
        except BaseException:
            self.stop()
            raise
        if self.calls.fatal:
            raise LabError(self.calls.fatal)
        if self._failure:
            raise self._failure

    def _work_through(self, waiting: deque[Task], on_progress: Callable[[], None]) -> None:
        """Run tasks for a provider on threads, since they mostly wait, and offline ones in processes.

        A local model answers one request at a time, so its tasks run one after another, which keeps its cache warm.
        """
        self._turns_in_all += sum(task.size for task in waiting)
        expected = [task.key for task in waiting]
        lanes = [False] * (PARALLEL_REQUESTS if any(not task.model.free for task in waiting) else 1)
        portable = all(task.only_computes and task.choice.picklable for task in waiting)
        if portable and len(waiting) > 1 and self._turns_in_all >= TURNS_WORTH_A_WORKER:
            lanes += [True] * 2 * worker_count()  # Two each, so that none idles between tasks.
        threads = [
            threading.Thread(target=copy_context().run, args=(self._lane, waiting, lane), name=_LANE, daemon=True)
            for lane in lanes
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive() and not all(key in self.runs for key in reversed(expected)):
                thread.join(0.05)
                on_progress()

    def _lane(self, waiting: deque[Task], in_worker: bool) -> None:
        try:
            if in_worker:
                wait_for_a_worker(self._stopped)
            while not self.stopped:
                try:
                    task = waiting.popleft()
                except IndexError:
                    return
                self._take(task, in_worker)
        except Stopped:
            self.stop()
        except BaseException as error:
            self._failure = self._failure or (None if self.stopped else error)
            self.stop()

    def _take(self, task: Task, in_worker: bool) -> None:
        """Batches that share a cache wait for each other rather than do one task twice."""
        with _claiming:
            claim = _claims.setdefault((id(self._cache), task.key), threading.Semaphore())
        while not claim.acquire(timeout=0.1):
            self.calls.check()
        try:
            if self.result(task):
                self._turns_done += task.size
                return
            run = Run(task.script, self._replay(task, in_worker))
            if self.calls.fatal:
                raise Stopped
            if run.dropped and self.calls.answers:  # They answer another request than was sent.
                self.calls.answers.forget(_scope(task))
            if run.sound:
                self._cache[task.key] = run
            self.runs[task.key] = run
        finally:
            claim.release()

    def _replay(self, task: Task, in_worker: bool) -> Recording:
        if in_worker:
            recording = replay_in_worker(task, self._stopped)
            self._turns_done += task.size
            return recording

        def on_turn() -> None:
            self._turns_done += 1
            self.calls.check()

        return replay(replace(task, model=task.model.through(self.calls, _scope(task))), on_turn)


def worker_count() -> int:
    """The main process replays too."""
    return 0 if environment().shared else min(int(cpu_count()) - 1, MAX_WORKERS)


def _start_worker(parent: int, plugins: tuple[str, ...]) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=end_with_parent, daemon=True).start()
    use_plugins(loaded(plugins))
    count_text("warm")
    gc.freeze()


def _ask_a_worker(stopped: threading.Event, function: Any, *args: object) -> Any:
    plugins = plugin_paths()
    try:
        with _pooling:
            if stopped.is_set():
                raise Stopped
            if plugins not in _pools:
                end_workers()
                _pools[plugins] = ProcessPoolExecutor(
                    worker_count(), timeout=IDLE_SECONDS, initializer=_start_worker, initargs=(os.getpid(), plugins)
                )
            future: Future[Any] = _pools[plugins].submit(function, *args)
        while not wait([future], timeout=0.1).done:
            if stopped.is_set():
                raise Stopped
        return future.result()
    except BrokenExecutor:
        end_workers()
        raise LabError(_("A worker process died, perhaps for lack of memory.")) from None


def wait_for_a_worker(stopped: threading.Event) -> None:
    """Starting one takes seconds, in which the main process can do the work that would wait for it."""
    _ask_a_worker(stopped, int)


def _replay_speaking(code: str, task: Task) -> Recording:
    with speaking(code):
        return replay(task)


def replay_in_worker(task: Task, stopped: threading.Event) -> Recording:
    recording: Recording = _ask_a_worker(stopped, _replay_speaking, language(), task)
    return recording


def end_workers() -> None:
    while _pools:
        _pools.popitem()[1].shutdown(wait=False, kill_workers=True)
