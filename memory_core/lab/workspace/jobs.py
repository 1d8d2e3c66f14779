"""Background jobs, which no click or reload can stop, and the limits on a workspace."""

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
    """A function that runs in a background thread. The function must not call Streamlit."""

    def __init__(
        self, work: Work, run: Callable[[], None], model: ModelChoice | None, slots: list[threading.Semaphore]
    ) -> None:
        """Start the job, or raise LabError if too many are running.

        Args:
            work: The object through which a page follows or stops the job.
            run: The function to run. If it fails, `error` says why.
            model: The model that the job calls, whose key is kept out of `error`.
            slots: Semaphores that limit how many jobs run at once. The job holds one place in each.
        """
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
        """Run the function, keep the reason if it fails, and give up the job's places."""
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
    """How much one workspace may hold and run."""

    message_characters: int
    turns_in_a_thread: int
    threads: int
    upload_bytes: int
    """The size of one file. Several files, or an archive, may come to four times as much."""
    uploads: int
    saved: int
    """The number of saved comparisons."""
    saved_bytes: int
    """The size of one saved comparison or, on a shared server, of all of a visitor's together."""
    turns_in_a_job: int
    """The turns that one comparison or sweep may replay."""
    turns_cached: int
    """The turns of the finished runs that are kept for reuse."""
    jobs: int
    """The jobs that may run at once."""


OWN_LIMITS = Limits(
    message_characters=100_000,
    turns_in_a_thread=MAX_TURNS,
    threads=10_000,
    upload_bytes=MAX_TOTAL_BYTES,
    uploads=50,
    saved=10_000,
    saved_bytes=1000 << 20,
    turns_in_a_job=10_000_000,
    turns_cached=200_000,
    jobs=32,
)
"""The limits on the user's own computer."""
SHARED_LIMITS = Limits(
    message_characters=2000,
    turns_in_a_thread=200,
    threads=20,
    upload_bytes=2 << 20,
    uploads=5,
    saved=5,
    saved_bytes=64 << 20,
    turns_in_a_job=25_000,
    turns_cached=10_000,
    jobs=3,
)
"""The limits for each visitor to a shared server."""
