"""Work that runs beside the page, so that a click, a page switch or a reload cannot stop it."""

import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import Generic, TypeVar

from memory_core.errors import LabError
from memory_core.lab.agent.failures import explain
from memory_core.lab.models.choice import ModelChoice
from memory_core.text.language import _

Work = TypeVar("Work")


class Job(Generic[Work]):
    """`work` is whatever the page follows while `run` goes on. Nothing in it may call Streamlit."""

    def __init__(
        self, work: Work, run: Callable[[], None], model: ModelChoice | None, slots: list[threading.Semaphore]
    ) -> None:
        self.work = work
        self.error = ""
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
