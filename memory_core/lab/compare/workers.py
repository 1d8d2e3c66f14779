"""Processes that take offline replays off the main one, and stay warm between batches."""

import gc
import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor, Future, wait
from typing import Any

from loky import ProcessPoolExecutor, cpu_count

from memory_core.errors import LabError, Stopped
from memory_core.lab.compare.recording import Recording
from memory_core.lab.compare.replay import Task, replay
from memory_core.lab.settings import environment
from memory_core.middleware.tokens import count_text
from memory_core.text.language import _, language, speaking

MAX_WORKERS = 7
IDLE_SECONDS = 300

_lock = threading.Lock()
_pools: dict[str, Any] = {}
"""The one pool, by the plugins that it loaded."""


def worker_count() -> int:
    """The main process replays too."""
    return 0 if environment().shared else min(int(cpu_count()) - 1, MAX_WORKERS)


def _start(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=end_with_parent, daemon=True).start()
    count_text("warm")
    gc.freeze()


def _ask(stopped: threading.Event, function: Any, *args: object) -> Any:
    plugins = environment().plugins
    try:
        with _lock:
            if stopped.is_set():
                raise Stopped
            if plugins not in _pools:
                end_workers()
                _pools[plugins] = ProcessPoolExecutor(
                    worker_count(), timeout=IDLE_SECONDS, initializer=_start, initargs=(os.getpid(),)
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
    _ask(stopped, int)


def _replay_speaking(code: str, task: Task) -> Recording:
    with speaking(code):
        return replay(task)


def replay_in_worker(task: Task, stopped: threading.Event) -> Recording:
    recording: Recording = _ask(stopped, _replay_speaking, language(), task)
    return recording


def end_workers() -> None:
    while _pools:
        _pools.popitem()[1].shutdown(wait=False, kill_workers=True)
