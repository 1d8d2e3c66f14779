"""Runs many replays at once, reports their progress, and can stop them.

Tasks wait in one queue, and threads called lanes take them from it. A lane either replays a task itself, or hands it
to a worker process (workers.py).
"""

import threading
import time
from collections import deque
from collections.abc import Callable, MutableMapping, Sequence
from contextvars import copy_context
from dataclasses import replace
from hashlib import sha256
from weakref import WeakSet, WeakValueDictionary

from memory_core.errors import LabError, Stopped
from memory_core.lab.compare.replay import RunData, replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.task import Task
from memory_core.lab.compare.workers import end_workers, replay_in_worker, wait_for_a_worker, worker_count
from memory_core.lab.models.answers import Answers
from memory_core.lab.models.calls import Calls

PARALLEL_REQUESTS = 6
TURNS_WORTH_A_WORKER = 1000
"""The main process finishes fewer turns than this before a worker would have started."""

SECONDS_TO_STOP = 2
_LANE_NAME = "replay"
Runs = MutableMapping[tuple[str, ...], Run]
"""Finished runs, by their tasks' keys."""
Find = Callable[[Task], Run | None]
"""Returns a task's run, if it has finished."""

_runners: WeakSet["Runner"] = WeakSet()
_claims: WeakValueDictionary[tuple[object, ...], threading.Semaphore] = WeakValueDictionary()
"""For each cache and task, the semaphore that a runner holds while it runs that task."""
_claims_lock = threading.Lock()


def stop_all() -> None:
    """Stop every runner and worker, and wait a moment for their threads to end."""
    for runner in list(_runners):
        runner.stop()
    end_workers()
    # A thread that comes back from native code while Python is shutting down aborts the process.
    deadline = time.monotonic() + SECONDS_TO_STOP
    for thread in threading.enumerate():
        if thread.name == _LANE_NAME and thread.is_alive():
            thread.join(max(deadline - time.monotonic(), 0))


def _answers_scope(task: Task) -> str:
    """Return the name under which a paid model's answers for a task are kept."""
    return sha256(repr(task.key).encode()).hexdigest()


class Runner:
    """Replays a set of tasks, and holds the runs that have finished so far.

    Args:
        tasks: The first tasks. `run` may add more.
        cache: Runs that need not be replayed again. New runs are added to it if they are sound.
        answers: Keeps a paid model's answers until `forget_answers`, so that a second try does not pay for them again.
    """

    def __init__(self, tasks: Sequence[Task] = (), cache: Runs | None = None, answers: Answers | None = None) -> None:
        self.tasks = list(tasks)
        self.calls = Calls(answers)
        self.runs: dict[tuple[str, ...], Run] = {}
        self._cache = {} if cache is None else cache
        self._stopped = threading.Event()
        self._failure: BaseException | None = None
        self._turns_done = self._total_turns = 0

    def stop(self) -> None:
        """Make `run` return soon. This may be called from any thread."""
        self.calls.stop()
        self._stopped.set()

    @property
    def stopped(self) -> bool:
        return self._stopped.is_set()

    @property
    def complete(self) -> bool:
        """Tell whether every task has a run, even a failed one."""
        return all(map(self.result, self.tasks))

    @property
    def sound(self) -> bool:
        """Tell whether every task has a run that can be trusted and reused."""
        return self.complete and all(run.sound for run in list(self.runs.values()))

    @property
    def progress(self) -> float:
        """Return the share of turns that are done, among the tasks known so far."""
        return min(1.0, self._turns_done / self._total_turns) if self._total_turns else float(self.complete)

    def result(self, task: Task) -> Run | None:
        """Return a task's run from this runner or the cache, or None if there is none yet."""
        if task.key not in self.runs and (cached := self._cache.get(task.key)):
            self.runs[task.key] = cached
        return self.runs.get(task.key)

    def answers_kept(self, task: Task) -> int:
        """Count the paid answers that are kept for a task."""
        return self.calls.answers.count(_answers_scope(task)) if self.calls.answers else 0

    def forget_answers(self, tasks: Sequence[Task]) -> None:
        """Erase the tasks' paid answers, unless one of the tasks is still to be retried.

        Call this once their results are safe. Starting them again is then a new run.
        """
        runs = map(self.result, tasks)
        if self.calls.answers and all(run and not (run.error or run.summary_errors) for run in runs):
            for task in tasks:
                self.calls.answers.forget(_answers_scope(task))

    def run(
        self, on_progress: Callable[[], None] = lambda: None, more: Callable[[Find], Sequence[Task]] = lambda find: ()
    ) -> None:
        """Replay the tasks, and return when all have finished or the runner is stopped.

        Args:
            on_progress: Called about twenty times a second, on the calling thread.
            more: Called whenever every task has finished. It sees the results, and returns the tasks to add.
        """
        _runners.add(self)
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
        if self.calls.fatal_error:
            raise LabError(self.calls.fatal_error)
        if self._failure:
            raise self._failure

    def _work_through(self, waiting: deque[Task], on_progress: Callable[[], None]) -> None:
        """Run tasks for a provider on threads, since they mostly wait, and offline ones in processes.

        A local model answers one request at a time, so its tasks run one after another, which keeps its cache warm.
        """
        self._total_turns += sum(task.size for task in waiting)
        expected = [task.key for task in waiting]
        local_lanes = 1 if all(task.model.free for task in waiting) else PARALLEL_REQUESTS
        can_use_workers = all(task.only_computes and task.choice.picklable for task in waiting)
        is_worth_workers = len(waiting) > 1 and self._total_turns >= TURNS_WORTH_A_WORKER
        # Each worker gets two lanes, so that it does not idle between tasks.
        worker_lanes = 2 * worker_count() if can_use_workers and is_worth_workers else 0
        threads = [
            threading.Thread(
                target=copy_context().run, args=(self._lane, waiting, in_worker), name=_LANE_NAME, daemon=True
            )
            for in_worker in [False] * local_lanes + [True] * worker_lanes
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            # Once every run is in, a lane that is still waiting for its worker to start is left behind.
            while thread.is_alive() and not all(key in self.runs for key in reversed(expected)):
                thread.join(0.05)
                on_progress()

    def _lane(self, waiting: deque[Task], in_worker: bool) -> None:
        """Take tasks from the queue until it is empty. Any error stops the runner, and the first is kept for `run`."""
        try:
            if in_worker:
                wait_for_a_worker(self._stopped)
            while not self.stopped:
                try:
                    task = waiting.popleft()
                except IndexError:
                    return
                self._run_task(task, in_worker)
        except Stopped:
            self.stop()
        except BaseException as error:
            if self._failure is None and not self.stopped:
                self._failure = error
            self.stop()

    def _run_task(self, task: Task, in_worker: bool) -> None:
        """Replay a task and keep its run. Runners that share a cache wait for each other, so none is done twice."""
        with _claims_lock:
            claim = _claims.setdefault((id(self._cache), task.key), threading.Semaphore())
        while not claim.acquire(timeout=0.1):
            self.calls.check()
        try:
            if self.result(task):
                self._turns_done += task.size
                return
            run = Run(task.script, self._replay(task, in_worker))
            if self.calls.fatal_error:
                raise Stopped
            if run.dropped and self.calls.answers:  # The server cut the history, so its answers are of no use.
                self.calls.answers.forget(_answers_scope(task))
            if run.sound:
                self._cache[task.key] = run
            self.runs[task.key] = run
        finally:
            claim.release()

    def _replay(self, task: Task, in_worker: bool) -> RunData:
        """Replay a task in a worker or on this thread, and count its turns as done."""
        if in_worker:
            run_data = replay_in_worker(task, self._stopped)
            self._turns_done += task.size
            return run_data

        def on_turn() -> None:
            self._turns_done += 1
            self.calls.check()

        return replay(replace(task, model=task.model.through(self.calls, _answers_scope(task))), on_turn)
