"""What the requests of one job share: a way to stop, the provider's rate limit, and the answers paid for."""

import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryFile
from typing import Any, TypeVar

from pydantic import SecretStr

from memory_core.errors import Stopped
from memory_core.lab.failures import Problem
from memory_core.records.record import OFFLINE
from memory_core.text.language import N_, _, os_reason, paragraph
from memory_core.whole_files import replace_file

KEPT_FOR_SECONDS = 7 * 24 * 3600


class Answers:
    """One file an answer in `folder`, or in memory without one. A scope names a run; any text will do."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._held: dict[str, dict[str, bytes]] = {}
        for run in folder.glob("run-*") if folder else ():
            with suppress(OSError):  # Another process may be clearing up too.
                if time.time() - run.stat().st_mtime > KEPT_FOR_SECONDS:
                    shutil.rmtree(run)

    def find(self, scope: str, key: str) -> bytes | None:
        if run := self._run(scope):
            with suppress(OSError):
                return (run / f"{key}.json").read_bytes()
        return self._held.get(scope, {}).get(key)

    def check_room(self, scope: str) -> None:
        """Raise OSError unless the folder can take another file."""
        if run := self._run(scope):
            run.mkdir(mode=0o700, parents=True, exist_ok=True)
            with TemporaryFile(dir=run, buffering=0) as probe:
                probe.write(b"0")

    def keep(self, scope: str, key: str, answer: bytes) -> None:
        """Store an answer. If the disk cannot take it, hold it in memory and raise OSError."""
        self._held.setdefault(scope, {})[key] = answer
        if run := self._run(scope):
            run.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(run / f"{key}.json", answer)
            self._held.get(scope, {}).pop(key, None)

    def count(self, scope: str) -> int:
        run = self._run(scope)
        return len(self._held.get(scope, ())) + (len(list(run.glob("*.json"))) if run else 0)

    def forget(self, scope: str) -> None:
        self._held.pop(scope, None)
        if run := self._run(scope):
            shutil.rmtree(run, ignore_errors=True)

    def _run(self, scope: str) -> Path | None:
        digest = sha256(scope.encode(errors="backslashreplace")).hexdigest()[:32]
        return self._folder / f"run-{digest}" if self._folder else None


T = TypeVar("T")

PATIENCE_SECONDS = 180.0
"""How long a job waits out a rate limit while nothing gets through."""
MAX_WAITS = 25
HEAD_START_SECONDS = 2.0
RETRY_SECONDS = 0.3
_POLL_SECONDS = 0.05
_END = object()


class Calls:
    def __init__(self, answers: Answers | None = None, patience: float = PATIENCE_SECONDS) -> None:
        self.answers = answers
        self.fatal = ""
        """Why the job stopped itself, if it did."""
        self._patience = patience
        self._stopped = False
        self._changed = threading.Condition()
        self._in_flight = 0
        self._at_once = float("inf")
        self._resume_at = 0.0
        self._waits: list[float] = []
        self._alone_until: dict[str, float] = {}

    def stop(self) -> None:
        self._stopped = True  # No lock, so that a signal handler may call this. Whoever waits, polls.

    @property
    def stopped(self) -> bool:
        return self._stopped

    @property
    def waiting(self) -> float:
        """Seconds until the provider's rate limit lets requests go again."""
        return max(0.0, self._resume_at - time.monotonic())

    def check(self) -> None:
        if self._stopped:
            raise Stopped

    def send(
        self, model: str, request: Callable[[], Iterable[T]], diagnose: Callable[[Exception], Problem]
    ) -> Generator[T, None, None]:
        """Yields the reply's pieces. Raises a Problem once waiting and trying again have not helped."""
        retried = False
        while True:
            started = False
            with self._place(model) as round_:
                try:
                    with closing(self._pieces(request)) as pieces:
                        for piece in pieces:
                            if not started:
                                started = True
                                self._got_through(model)
                            yield piece
                    return
                except Exception as error:
                    problem = diagnose(error)
                if problem.wait is not None and not started:
                    if self._slow_down(problem.wait, round_):
                        continue
                    problem = Problem(paragraph(str(problem), _("Try again later.")), fatal=True)
                if problem.mended and not started:
                    continue
                if started or retried or not problem.passing:
                    if problem.fatal:
                        self.fatal = self.fatal or str(problem)
                        self.stop()
                    raise problem from None
            retried = True
            time.sleep(RETRY_SECONDS)

    @contextmanager
    def _place(self, model: str) -> Generator[float, None, None]:
        """A model's first request goes alone for a moment, so that a wrong key costs one request."""
        with self._changed:
            while True:
                self.check()
                alone = self._in_flight and time.monotonic() < self._alone_until.get(model, 0)
                if not (alone or self.waiting) and self._in_flight + 1 <= self._at_once:
                    break
                self._changed.wait(_POLL_SECONDS)
            self._alone_until.setdefault(model, time.monotonic() + HEAD_START_SECONDS)
            self._in_flight += 1
            round_ = self._resume_at
        try:
            yield round_
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def _got_through(self, model: str) -> None:
        with self._changed:
            self._alone_until[model] = 0
            self._at_once += 1 / self._at_once
            self._waits.clear()
            self._changed.notify_all()

    def _slow_down(self, asked: float, round_: float) -> bool:
        """Requests refused together count as one wait. Afterwards they go one at a time, then ever more at once."""
        with self._changed:
            count = len(self._waits)
            wait = asked * 2 ** (count // 5) if asked else min(2.0**count, 30)
            if count >= MAX_WAITS or sum(self._waits) + wait > self._patience:
                return False
            if round_ == self._resume_at:
                self._waits.append(wait)
            self._at_once = 1
            self._resume_at = max(self._resume_at, time.monotonic() + wait)
            return True

    def _pieces(self, request: Callable[[], Iterable[T]]) -> Generator[T, None, None]:
        """A blocked read cannot be interrupted, so it is left to a thread that does not hold up the exit."""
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


class Attempt:
    """One go at a run. The nth time that it asks something, it gets what an earlier go got the nth time."""

    def __init__(self, calls: Calls, scope: str = "") -> None:
        self.calls = calls
        self._scope = scope
        self._asked: Counter[str] = Counter()

    def find(self, request: str) -> bytes | None:
        """Return the answer that was kept for a request. Without one, stop unless the new answer could be kept."""
        self.calls.check()
        if not (answers := self.calls.answers):
            return None
        if (kept := answers.find(self._scope, self._key(request))) is None:
            with self._stopping_on_a_full_disk():
                answers.check_room(self._scope)
        return kept

    def answered(self, request: str, keep: bytes | None = None) -> None:
        if keep and self.calls.answers:
            with self._stopping_on_a_full_disk():
                self.calls.answers.keep(self._scope, self._key(request), keep)
        self._asked[request] += 1

    @contextmanager
    def _stopping_on_a_full_disk(self) -> Generator[None, None, None]:
        """End the whole job when answers cannot be kept, since they would all have to be paid for again."""
        try:
            yield
        except OSError as error:
            self.calls.fatal = self.calls.fatal or _(
                "Stopped before paying for more, because the model's answers cannot be kept in the data folder: "
                "{cause}. Make room there and start again. The answers that were kept are not paid for twice.",
                cause=os_reason(error),
            )
            self.calls.stop()
            raise Stopped from None

    def _key(self, request: str) -> str:
        return f"{request}-{self._asked[request]}"


@dataclass(frozen=True)
class Connection:
    """All that a client needs: the models to ask, where they are, and the key."""

    name: str = OFFLINE
    summariser: str = OFFLINE
    base_url: str = ""
    key: SecretStr | None = None
    timeout: float = 60.0
    uses_environment: bool = False
    """Whether the OPENAI_* variables were set for this endpoint, and so may be sent to it."""
    embedding_model: str = ""
    key_advice: str = N_("Set OPENAI_API_KEY to a valid key. It is sent only to OPENAI_BASE_URL.")
    attempt: Attempt | None = field(default=None, compare=False, repr=False)
