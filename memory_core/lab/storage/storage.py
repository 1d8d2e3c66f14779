"""Defines what every kind of storage offers, and opens and tidies the data folder."""

import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.store.base import BaseStore

from memory_core.errors import LabError
from memory_core.text.language import N_, _, os_reason
from memory_core.whole_files import DRAFTS, replace_file

DATA_FORMAT = 1
LOCK_SECONDS = 180
BUSY = N_("Another window is still taking a turn on this thread. Try again when it has finished.")


@dataclass(frozen=True)
class Table:
    """Holds how many rows one thread has in a checkpointer's table, and their size in bytes."""

    name: str
    rows: int
    size: int


class Storage(ABC):
    """Keeps threads, with a checkpointer, a store and a lock for each thread."""

    saver: BaseCheckpointSaver[str]
    store: BaseStore

    @abstractmethod
    def lock(self, thread_id: str, wait: bool = True) -> AbstractContextManager[object]:
        """Hold a thread's lock, so that nobody else, in any process, writes to it. Raise LabError if it stays busy.

        Args:
            thread_id: The thread to lock.
            wait: Whether to wait up to LOCK_SECONDS for the lock, or to fail at once.
        """

    @contextmanager
    def writer(self, thread_id: str) -> Iterator[BaseCheckpointSaver[str]]:
        """Take the thread's lock, and yield a checkpointer to use while it is held."""
        with self.lock(thread_id):
            yield self.saver

    @abstractmethod
    def tables(self, thread_id: str) -> list[Table]:
        """List the checkpointer's tables, each with this thread's rows and their size."""

    @abstractmethod
    def scrub(self) -> None:
        """Erase deleted data from the database's files."""

    @abstractmethod
    def close(self) -> None:
        """Close the connections."""


class _WithoutErrorTexts(JsonPlusSerializer):
    """Stores only the type of a failed turn's error, because a provider's error text can quote the API key."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        return super().dumps_typed(type(obj).__name__ if isinstance(obj, BaseException) else obj)


def strict_serializer() -> JsonPlusSerializer:
    """Return a serializer that builds only known types. The default builds any type that stored data names."""
    return _WithoutErrorTexts(allowed_msgpack_modules=None)


def check_format(stored_format: int, where: str) -> None:
    """Raise LabError if data is in a newer format than this release reads.

    Args:
        stored_format: The format number that the data gives.
        where: What holds the data, as the message should name it.
    """
    if stored_format > DATA_FORMAT:
        raise LabError(
            _(
                "{where} was written by a newer Memory Lab (format {found}; this one reads {known}). "
                "Upgrade to open it. Nothing was changed.",
                where=where,
                found=stored_format,
                known=DATA_FORMAT,
            )
        )


def open_folder(home: Path) -> Path:
    """Create the data folder if it is missing, check its format, and return its path."""
    marker = home / "format"
    try:
        if not marker.exists():
            home.mkdir(parents=True, exist_ok=True)
            replace_file(marker, f"{DATA_FORMAT}\n".encode(), 0o666)
        stored_format = int(marker.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise LabError(
            _("The data folder {home} cannot be used: {cause}.", home=home, cause=os_reason(error))
        ) from error
    except ValueError:
        raise LabError(_("{file} should hold the data folder's format number, such as 1.", file=marker)) from None
    check_format(stored_format, _("The data folder {home}", home=home))
    return home


def write_private_text(path: Path, text: str) -> None:
    """Write a text file that only its owner can read. A crash leaves the old file or the new one."""
    replace_file(path, text.encode())


def writing_lock(home: Path) -> FileLock:
    """Return the lock to hold while writing users' files, so that no other server takes them for leftovers."""
    return FileLock(home / "writing.lock", is_singleton=True)


def remove_leftovers(home: Path) -> None:
    """Erase what a killed process left in the data folder: half-written files, and uploads that were never listed."""

    def leftovers() -> list[Path]:
        # An upload's title is written last and removed first, so a folder without one is not in use.
        unlisted = [folder for folder in home.glob("uploads/upload-*/") if not (folder / "title").exists()]
        # Comparisons are written without the lock, so a new draft of one may still be in use.
        old_drafts = [draft for draft in home.glob(f"comparisons/{DRAFTS}") if time.time() - draft.stat().st_mtime > 60]
        return [*home.glob(f"uploads/**/{DRAFTS}"), *old_drafts, *unlisted]

    with suppress(OSError):  # A folder that cannot be changed can still be read.
        if leftovers():
            with writing_lock(home):
                for path in leftovers():
                    if path.is_dir():
                        shutil.rmtree(path)
                    else:
                        path.unlink()
