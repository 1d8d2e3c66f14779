"""Answers that were paid for, kept until the run that asked for them has finished."""

import shutil
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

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

    def keep(self, scope: str, key: str, answer: bytes) -> None:
        if run := self._run(scope):
            with suppress(OSError):  # On a full disk the run goes on, and keeps its answers in memory.
                run.mkdir(mode=0o700, parents=True, exist_ok=True)
                draft = run / f"{uuid4().hex}.part"
                draft.write_bytes(answer)
                draft.replace(run / f"{key}.json")
                return
        self._held.setdefault(scope, {})[key] = answer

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
