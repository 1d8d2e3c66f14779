"""Keeps the answers that a run has paid for, until its result is safe."""

import shutil
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile

from memory_core.whole_files import replace_file

KEPT_FOR_SECONDS = 7 * 24 * 3600


class Answers:
    """Keeps a paid model's answers, so that an unfinished run can start again without paying twice.

    Answers are grouped by scope, which is any text that names a run. Scopes untouched for a week are erased.

    Args:
        folder: Where to keep a file for each answer. Without one, they are kept in memory.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._in_memory: dict[str, dict[str, bytes]] = {}
        for run_folder in folder.glob("run-*") if folder else ():
            with suppress(OSError):  # Another process may be clearing up too.
                if time.time() - run_folder.stat().st_mtime > KEPT_FOR_SECONDS:
                    shutil.rmtree(run_folder)

    def find(self, scope: str, key: str) -> bytes | None:
        """Return a kept answer, or None."""
        if run_folder := self._folder_of(scope):
            with suppress(OSError):
                return (run_folder / f"{key}.json").read_bytes()
        return self._in_memory.get(scope, {}).get(key)

    def check_room(self, scope: str) -> None:
        """Raise OSError unless the folder can take another file."""
        if run_folder := self._folder_of(scope):
            run_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with TemporaryFile(dir=run_folder, buffering=0) as probe:
                probe.write(b"0")

    def keep(self, scope: str, key: str, answer: bytes) -> None:
        """Store an answer. If the disk cannot take it, hold it in memory and raise OSError."""
        self._in_memory.setdefault(scope, {})[key] = answer
        if run_folder := self._folder_of(scope):
            run_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(run_folder / f"{key}.json", answer)
            self._in_memory.get(scope, {}).pop(key, None)

    def count(self, scope: str) -> int:
        """Count the answers that are kept for a run."""
        run_folder = self._folder_of(scope)
        on_disk = len(list(run_folder.glob("*.json"))) if run_folder else 0
        return on_disk + len(self._in_memory.get(scope, ()))

    def forget(self, scope: str) -> None:
        """Erase a run's answers."""
        self._in_memory.pop(scope, None)
        if run_folder := self._folder_of(scope):
            shutil.rmtree(run_folder, ignore_errors=True)

    def _folder_of(self, scope: str) -> Path | None:
        """Return the folder of a run's answers, or None if answers are kept in memory."""
        digest = sha256(scope.encode(errors="backslashreplace")).hexdigest()[:32]
        return self._folder / f"run-{digest}" if self._folder else None
