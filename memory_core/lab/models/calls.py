"""What the requests of one job share: a way to stop, the provider's rate limit, and the answers paid for."""

import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, contextmanager
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from memory_core.errors import Stopped
from memory_core.lab.failures import Problem
from memory_core.lab.models.answers import Answers
from memory_core.text.language import _, paragraph

T = TypeVar("T")

PATIENCE_SECONDS = 180.0
"""How long a job waits out a rate limit while nothing gets through."""
MAX_WAITS = 25
"""How many times in a row it waits."""
HEAD_START_SECONDS = 2.0
"""How long a model's first request goes alone."""
RETRY_SECONDS = 0.3
_POLL_SECONDS = 0.05
_END = object()
"""Follows the last piece of a reply in the queue between two threads."""


class Calls:
    """Sends one job's requests. It waits out rate limits, retries a temporary failure once, and can be stopped.

    Args:
        answers: Where to keep the answers that were paid for.
        patience: How many seconds to wait out a rate limit while nothing gets through.
    """

    def __init__(self, answers: Answers | None = None, patience: float = PATIENCE_SECONDS) -> None:
        self.answers = answers
        self.fatal_error = ""
        """Why the job stopped itself, if it did."""
        self._patience = patience
        self._stopped = False
        self._changed = threading.Condition()
        self._in_flight = 0
        self._max_in_flight = float("inf")
        """Unlimited until the provider refuses a request. Then it is 1, and grows with each success."""
        self._resume_at = 0.0
        """When the latest wait for a rate limit ends, on the monotonic clock."""
        self._waits: list[float] = []
        """The length of each wait since a request last got through."""
        self._head_start_until: dict[str, float] = {}
        """For each model, until when its first request goes alone."""

    def stop(self) -> None:
        """Make the job's requests raise `Stopped`, those under way included."""
        self._stopped = True  # No lock, so that a signal handler may call this. Whoever waits, polls.

    @property
    def stopped(self) -> bool:
        return self._stopped

    @property
    def seconds_to_wait(self) -> float:
        """Return the seconds until the provider's rate limit lets requests go again."""
        return max(0.0, self._resume_at - time.monotonic())

    def check(self) -> None:
        """Raise `Stopped` if the job has been stopped."""
        if self._stopped:
            raise Stopped

    def send(
        self, model: str, request: Callable[[], Iterable[T]], diagnose: Callable[[Exception], Problem]
    ) -> Generator[T, None, None]:
        """Send a request, and yield its reply's pieces. Raise a `Problem` once waiting and retrying have not helped.

        A request is never sent again once a piece of its reply has been yielded.

        Args:
            model: The model's name.
            request: Sends the request, and returns the pieces.
            diagnose: Tells what kind of problem an error is.
        """
        retried = False
        while True:
            reply_started = False
            with self._wait_for_a_slot(model) as resume_at_when_sent:
                try:
                    with closing(self._read_on_a_thread(request)) as pieces:
                        for piece in pieces:
                            if not reply_started:
                                reply_started = True
                                self._note_success(model)
                            yield piece
                    return
                except Exception as error:
                    problem = diagnose(error)
                if problem.retry_after is not None and not reply_started:
                    if self._slow_down(problem.retry_after, resume_at_when_sent):
                        continue
                    problem = Problem(paragraph(str(problem), _("Try again later.")), fatal=True)
                if problem.can_resend and not reply_started:
                    continue
                if reply_started or retried or not problem.temporary:
                    if problem.fatal:
                        self.fatal_error = self.fatal_error or str(problem)
                        self.stop()
                    raise problem from None
            retried = True
            time.sleep(RETRY_SECONDS)

    @contextmanager
    def _wait_for_a_slot(self, model: str) -> Generator[float, None, None]:
        """Wait until a request may go, and hold its slot during the block.

        A model's first request goes alone for a moment, so that a wrong key costs one request.

        Yields:
            The value of `_resume_at` when the request goes, by which `_slow_down` tells a new refusal from a known one.
        """
        with self._changed:
            while True:
                self.check()
                must_let_first_finish = self._in_flight and time.monotonic() < self._head_start_until.get(model, 0)
                has_free_slot = self._in_flight + 1 <= self._max_in_flight
                if has_free_slot and not must_let_first_finish and not self.seconds_to_wait:
                    break
                self._changed.wait(_POLL_SECONDS)
            self._head_start_until.setdefault(model, time.monotonic() + HEAD_START_SECONDS)
            self._in_flight += 1
            resume_at_when_sent = self._resume_at
        try:
            yield resume_at_when_sent
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def _note_success(self, model: str) -> None:
        """End the model's head start, and let a few more requests go at once."""
        with self._changed:
            self._head_start_until[model] = 0
            self._max_in_flight += 1 / self._max_in_flight
            self._waits.clear()
            self._changed.notify_all()

    def _slow_down(self, retry_after: float, resume_at_when_sent: float) -> bool:
        """Pause the job for a rate limit, and tell whether there is patience left to try again.

        Requests that were refused together count as one wait. Afterwards they go one at a time, then ever more at once.
        """
        with self._changed:
            waits_so_far = len(self._waits)
            # The provider's own figure doubles after every five waits. Without one, wait 1, 2, 4 and up to 30 seconds.
            wait = retry_after * 2 ** (waits_so_far // 5) if retry_after else min(2.0**waits_so_far, 30)
            if waits_so_far >= MAX_WAITS or sum(self._waits) + wait > self._patience:
                return False
            is_first_refusal_since_last_wait = resume_at_when_sent == self._resume_at
            if is_first_refusal_since_last_wait:
                self._waits.append(wait)
            self._max_in_flight = 1
            self._resume_at = max(self._resume_at, time.monotonic() + wait)
            return True

    def _read_on_a_thread(self, request: Callable[[], Iterable[T]]) -> Generator[T, None, None]:
        """Yield a reply's pieces. A blocked read cannot be interrupted, so a thread that can be abandoned does it."""
        arrived: SimpleQueue[Any] = SimpleQueue()
        abandoned = threading.Event()

        def read() -> None:
            try:
                self.check()
                for piece in request():
                    if abandoned.is_set() or self._stopped:
                        return
                    arrived.put(piece)
                arrived.put(_END)
            except BaseException as error:
                arrived.put(error)

        threading.Thread(target=read, name="model request", daemon=True).start()
        try:
            while True:
                try:
                    piece = arrived.get(timeout=_POLL_SECONDS)
                except Empty:
                    self.check()
                    continue
                if piece is _END:
                    return
                if isinstance(piece, BaseException):
                    raise piece
                yield piece
        finally:
            abandoned.set()
