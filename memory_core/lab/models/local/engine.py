"""The one loaded copy of a local model, which answers every caller's requests in the order that they came."""

import atexit
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from memory_core.errors import LabError
from memory_core.lab.failures import TOO_LARGE, Overflow, Problem, explain
from memory_core.lab.models.local import files
from memory_core.lab.models.local.speed import Timing, note_timing
from memory_core.middleware.tokens import count_text
from memory_core.text.cleaning import shorten
from memory_core.text.language import _

MAX_REPLY_TOKENS = 512
MAX_CACHED_REQUESTS = 4
POLL_SECONDS = 0.05
_THREAD_SETTINGS = {"CANDLE_BARRIER_POOL_SPIN_LIMIT": "200", "CANDLE_CPU_AFFINITY": "0"}
"""By default the library's threads spin while they wait for each other, which all but stops it on a busy computer."""
_WARM_UP = [{"role": "user", "content": "Count from one to fifty in words. " * 12}]
_WARM_UP_TOKENS = 12


@dataclass(frozen=True)
class Finish:
    """The last piece of a reply, which says whether it ended by itself or at a length limit."""

    reason: str


@dataclass
class _Request:
    """One caller's request, and the queue through which its reply comes back."""

    messages: list[dict[str, str]]
    """Empty to only load the model."""
    max_tokens: int
    pieces: SimpleQueue[str | Finish | Problem] = field(default_factory=SimpleQueue)
    has_been_read: bool = False
    """Whether the model has read the messages and begun to write."""
    abandoned: bool = False
    """Whether the caller has stopped waiting."""
    context: Context = field(default_factory=copy_context)
    """The caller's context, so that errors are in the caller's language."""


class Engine:
    """A local model's worker process, and the queue of requests for it. Get one from `engine_for`.

    Args:
        name: The local model's full name.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.loading = False
        self.load_error = ""
        """Why the latest attempt to load the model failed, if it did."""
        self._folder = files.folder_of(name)
        self._process: subprocess.Popen[str] | None = None
        self._load_seconds = 0.0
        self._answering: _Request | None = None
        self._requests: SimpleQueue[_Request] = SimpleQueue()
        threading.Thread(target=self._serve, name="local model", daemon=True).start()

    @property
    def request_tokens(self) -> int:
        """Return the rough size of the request that the model is reading, or 0 if it is idle or writing."""
        request = self._answering
        if request is None or request.has_been_read:
            return 0
        return sum(count_text(message["content"]) for message in request.messages)

    def start_loading(self) -> None:
        """Load the model in the background, unless it is loaded or loading."""
        if not (self.loading or self._is_running()):
            self.loading, self.load_error = True, ""
            self._requests.put(_Request([], 0))

    def load(self) -> None:
        """Wait until the model is loaded and its speed is measured."""
        list(self.reply([]))

    def reply(self, messages: list[dict[str, str]]) -> Iterator[str | Finish]:
        """Yield a reply's text as it is written, and then how it finished. Closing the iterator stops the model.

        While nothing arrives it yields empty texts, so that a caller who is waiting can stop.

        Args:
            messages: Each with a `role` and a `content`.
        """
        request = _Request(messages, MAX_REPLY_TOKENS)
        self._requests.put(request)
        try:
            piece: str | Finish | Problem = ""
            while not isinstance(piece, Finish):
                try:
                    piece = request.pieces.get(timeout=POLL_SECONDS)
                except Empty:
                    piece = ""
                if isinstance(piece, Problem):
                    raise piece
                yield piece
        except GeneratorExit:
            self._abandon(request)
            raise

    def unload(self) -> None:
        """End the worker process. The next request loads the model again."""
        if process := self._process:
            process.kill()
            process.wait()

    def _abandon(self, request: _Request) -> None:
        """Stop a request at its next token.

        Reading a long request cannot be interrupted, so the worker is ended once that has taken as long as a reload.
        """

        def unload_if_still_busy() -> None:
            if self._answering is request:
                self.unload()

        request.abandoned = True
        timer = threading.Timer(self._load_seconds, unload_if_still_busy)
        timer.daemon = True
        timer.start()

    def _is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def _serve(self) -> None:
        """Handle the queued requests one at a time, for as long as the process lasts."""
        while True:
            request = self._requests.get()
            if not request.abandoned:
                request.context.run(self._handle, request)

    def _handle(self, request: _Request) -> None:
        """Load the model if need be, and answer a request. Any error goes to the caller's queue."""
        try:
            self._load_if_needed()
            if request.messages and not request.abandoned:
                self._answer(request)
            else:
                request.pieces.put(Finish("stop"))
        except Exception as error:
            request.pieces.put(error if isinstance(error, Problem) else Problem(explain(error)))

    def _load_if_needed(self) -> None:
        """Start the worker and warm the model up, unless it is running. Raise a fatal `Problem` if that fails."""
        try:
            if not self._is_running():
                self.loading, self.load_error = True, ""
                started = time.monotonic()
                self._start_worker()
                self._answer(_Request(_WARM_UP, _WARM_UP_TOKENS))  # It measures the speed, and tries the template.
                self._load_seconds = time.monotonic() - started
        except Exception as error:
            self.unload()
            self.load_error = explain(error)
            raise Problem(self.load_error, fatal=True) from None
        finally:
            self.loading = False

    def _start_worker(self) -> None:
        """Start the worker process, and wait until it has loaded the model."""
        files.check_installed()
        if not files.is_downloaded(self.name):
            raise LabError(_("{model} has not been downloaded.", model=files.short_name(self.name)))
        weights = files.weights_size(self._folder)
        # For the default model, a cached request that fills the window takes about half as much as the weights.
        cached_requests = min(MAX_CACHED_REQUESTS, 1 + int(files.spare_memory(weights) / weights))
        worker = Path(__file__).with_name("worker.py")
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(worker), str(self._folder), str(cached_requests)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            env=_THREAD_SETTINGS | os.environ,
            start_new_session=True,  # Ctrl-C is for the parent, which then ends the worker.
        )
        if reason := self._receive().get("error"):
            raise LabError(_("The model cannot be loaded: {reason}", reason=shorten(reason, 300)))

    def _answer(self, request: _Request) -> None:
        """Send a request to the worker, and pass each token on to its caller."""
        self._answering = request
        try:
            self._send({"messages": request.messages, "max_tokens": request.max_tokens})
            while "text" in (event := self._receive()):
                request.has_been_read = True
                request.pieces.put(event["text"])
                self._send(not request.abandoned)  # After each token, the worker asks whether to go on.
        finally:
            self._answering = None
        if "error" in event:
            if "sequence length is greater than" in event["error"]:
                raise Overflow(_(TOO_LARGE))
            raise Problem(_("The model on this computer failed: {reason}", reason=shorten(event["error"], 300)))
        note_timing(self.name, Timing(**event["timing"]))
        request.pieces.put(Finish(event["finish"]))

    def _send(self, value: object) -> None:
        """Write one line of JSON to the worker."""
        assert self._process and self._process.stdin
        with suppress(OSError):  # The worker has ended, which the next read reports.
            print(json.dumps(value), file=self._process.stdin, flush=True)

    def _receive(self) -> dict[str, Any]:
        """Read one line of JSON from the worker. Raise `Problem` if the worker has ended."""
        assert self._process and self._process.stdout
        if not (line := self._process.stdout.readline()):
            self.unload()
            raise Problem(_("The model on this computer stopped unexpectedly. It may have run out of memory."))
        return dict(json.loads(line))


_engines: dict[Path, Engine] = {}
_engines_lock = threading.Lock()


def engine_for(name: str) -> Engine:
    """Return this process's engine for a local model, which loads nothing until it is asked to."""
    folder = files.folder_of(name)
    with _engines_lock:
        if folder not in _engines:
            _engines[folder] = Engine(name)
        return _engines[folder]


@atexit.register
def unload_all() -> None:
    """End every worker process."""
    for engine in list(_engines.values()):
        engine.unload()
