"""Replays tasks in worker processes, which stay alive between comparisons, since starting one takes seconds."""

import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor, Future, wait
from typing import Any

from loky import ProcessPoolExecutor, cpu_count

from memory_core.errors import LabError, Stopped
from memory_core.lab.compare.replay import RunData, replay
from memory_core.lab.compare.task import Task
from memory_core.lab.settings import environment
from memory_core.lab.strategies.registry import load_plugins, plugin_paths, use_plugins
from memory_core.middleware.tokens import count_text
from memory_core.text.language import _, language, speaking

MAX_WORKERS = 7
IDLE_SECONDS = 300
_pools_lock = threading.Lock()
_pools: dict[tuple[str, ...], Any] = {}
"""The pool of workers, by the plugins that it loaded. There is at most one."""


def worker_count() -> int:
    """Return how many worker processes to use. One core is left for the main process, which replays too."""
    return 0 if environment().shared else min(int(cpu_count()) - 1, MAX_WORKERS)


def _start_worker(parent: int, plugins: tuple[str, ...]) -> None:
    """Prepare a new worker process, and make it end when its parent does."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=end_with_parent, daemon=True).start()
    use_plugins(load_plugins(plugins))
    count_text("warm")  # Loads the tokenizer before the worker is given a task.


def _call_in_worker(stopped: threading.Event, function: Any, *args: object) -> Any:
    """Call a function in a worker, starting the pool if need be. Raise `Stopped` as soon as `stopped` is set."""
    plugins = plugin_paths()
    try:
        with _pools_lock:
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
    """Wait until a worker is up. A lane takes no task before that, since the main process would finish it sooner."""
    _call_in_worker(stopped, int)


def _replay_in_language(code: str, task: Task) -> RunData:
    with speaking(code):
        return replay(task)


def replay_in_worker(task: Task, stopped: threading.Event) -> RunData:
    """Replay a task in a worker process, with any error in the caller's language."""
    run_data: RunData = _call_in_worker(stopped, _replay_in_language, language(), task)
    return run_data


def end_workers() -> None:
    """Kill the worker processes."""
    while _pools:
        _pools.popitem()[1].shutdown(wait=False, kill_workers=True)
