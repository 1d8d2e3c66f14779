"""What every place to keep threads offers (a checkpointer, a store, a lock per thread), and the data folder."""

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
    name: str
    rows: int
    size: int


class Storage(ABC):
    saver: BaseCheckpointSaver[str]
    store: BaseStore

    @abstractmethod
    def lock(self, thread_id: str, wait: bool = True) -> AbstractContextManager[object]:
        """Waits until nobody else, in any process, is writing to the thread. Raises LabError if it stays busy."""

    @contextmanager
    def writer(self, thread_id: str) -> Iterator[BaseCheckpointSaver[str]]:
        """Takes the thread's lock, and gives a checkpointer for use while it is held."""
        with self.lock(thread_id):
            yield self.saver

    @abstractmethod
    def tables(self, thread_id: str) -> list[Table]:
        """The checkpointer's tables, with this thread's rows and the bytes of their contents."""

    @abstractmethod
    def scrub(self) -> None:
        """Removes what was deleted from the database's files."""

    @abstractmethod
    def close(self) -> None: ...


class _WithoutErrorTexts(JsonPlusSerializer):
    """LangGraph stores the error of a failed turn, and a provider's error can quote the API key."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        return super().dumps_typed(type(obj).__name__ if isinstance(obj, BaseException) else obj)


def strict_serializer() -> JsonPlusSerializer:
    """The default one constructs any type that the stored data names."""
    return _WithoutErrorTexts(allowed_msgpack_modules=None)


def check_format(found: int, where: str) -> None:
    if found > DATA_FORMAT:
        raise LabError(
            _(
                "{where} was written by a newer Memory Lab (format {found}; this one reads {known}). "
                "Upgrade to open it. Nothing was changed.",
                where=where,
                found=found,
                known=DATA_FORMAT,
            )
        )


def open_folder(home: Path) -> Path:
    marker = home / "format"
    try:
        if not marker.exists():
            home.mkdir(parents=True, exist_ok=True)
            replace_file(marker, f"{DATA_FORMAT}\n".encode(), 0o666)
        found = int(marker.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise LabError(
            _("The data folder {home} cannot be used: {cause}.", home=home, cause=os_reason(error))
        ) from error
    except ValueError:
        raise LabError(_("{file} should hold the data folder's format number, such as 1.", file=marker)) from None
    check_format(found, _("The data folder {home}", home=home))
    return home


def write_whole(path: Path, text: str) -> None:
    """Write a text file that only its owner can read. A crash leaves the old file or the new one."""
    replace_file(path, text.encode())


def writing_to(home: Path) -> FileLock:
    """Return the lock to hold while writing users' files, so that no other server takes them for leftovers."""
    return FileLock(home / "writing.lock", is_singleton=True)


def remove_leftovers(home: Path) -> None:
    """Erase what a killed process left in the data folder: half-written files, and uploads that were never listed."""

    def leftovers() -> list[Path]:
        unlisted = [folder for folder in home.glob("uploads/upload-*/") if not (folder / "title").exists()]
        # Comparisons are written without the lock, so a new draft of one may still be in use.
        old = [draft for draft in home.glob(f"comparisons/{DRAFTS}") if time.time() - draft.stat().st_mtime > 60]
        return [*home.glob(f"uploads/**/{DRAFTS}"), *old, *unlisted]

    with suppress(OSError):  # A folder that cannot be changed can still be read.
        if leftovers():
            with writing_to(home):
                for path in leftovers():
                    if path.is_dir():
                        shutil.rmtree(path)
                    else:
                        path.unlink()
