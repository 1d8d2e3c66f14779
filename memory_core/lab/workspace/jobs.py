"""Work that runs beside the page, where no click or reload can stop it, and the limits on a workspace."""

import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass
from typing import Generic, TypeVar

from memory_core.errors import LabError
from memory_core.lab.failures import explain
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.logs.containers.files import MAX_TOTAL_BYTES
from memory_core.logs.script import MAX_TURNS
from memory_core.text.language import _

Work = TypeVar("Work")


class Job(Generic[Work]):
    """`work` is whatever the page follows while `run` goes on. Nothing in it may call Streamlit."""

    def __init__(
        self, work: Work, run: Callable[[], None], model: ModelChoice | None, slots: list[threading.Semaphore]
    ) -> None:
        self.work = work
        self.error = ""
        self.started = time.monotonic()
        self.finished = threading.Event()
        taken = [slot for slot in slots if slot.acquire(blocking=False)]
        if len(taken) < len(slots):
            self._release(taken)
            raise LabError(_("Too much is running at once. Try again in a moment."))
        threading.Thread(
            target=copy_context().run, args=(self._run, run, model, taken), name="job", daemon=True
        ).start()

    def _run(self, run: Callable[[], None], model: ModelChoice | None, taken: list[threading.Semaphore]) -> None:
        try:
            run()
        except Exception as error:
            self.error = explain(error, model)
        finally:
            self._release(taken)
            self.finished.set()

    @staticmethod
    def _release(slots: list[threading.Semaphore]) -> None:
        for slot in slots:
            slot.release()

    @property
    def running(self) -> bool:
        return not self.finished.is_set()


@dataclass(frozen=True)
class Limits:
    message_characters: int
    turns_in_a_thread: int
    threads: int
    upload_bytes: int
    """Of one file. Several, or an archive, may come to four times as much."""
    uploads: int
    saved: int
    saved_bytes: int
    """Of one saved comparison; on a shared server, of all of a visitor's together."""
    turns_in_a_job: int
    turns_cached: int
    jobs: int


OWN = Limits(100_000, MAX_TURNS, 10_000, MAX_TOTAL_BYTES, 50, 10_000, 1000 << 20, 10_000_000, 200_000, 32)
SHARED = Limits(2000, 200, 20, 2 << 20, 5, 5, 64 << 20, 25_000, 10_000, 3)
