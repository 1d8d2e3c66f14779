"""Saved comparisons in the data folder."""

from collections.abc import Iterator, MutableMapping
from hashlib import sha256
from pathlib import Path

from pydantic import ValidationError

from memory_core.lab.storage.folder import open_folder, write_whole
from memory_core.records.record import Data


class _Named(Data):
    name: str


class SavedFolder(MutableMapping[str, str]):
    """Saved comparisons by name, one file each in the data folder."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._folder = home / "comparisons"
        self._names: dict[Path, str] = {}

    def _path(self, name: str) -> Path:
        # A name may hold anything, so it is no file name.
        return self._folder / f"{sha256(name.encode()).hexdigest()[:16]}.json"

    def _files(self) -> dict[str, Path]:
        files = {}
        for path in sorted(self._folder.glob("*.json")):
            if path not in self._names:
                try:
                    name = _Named.model_validate_json(path.read_bytes()).name
                except (ValidationError, OSError):
                    name = ""
                # A file that was damaged or copied in is listed too, under its own name.
                self._names[path] = name if self._path(name) == path else path.name
            files[self._names[path]] = path
        return files

    def __getitem__(self, name: str) -> str:
        return self._files()[name].read_text(encoding="utf-8", errors="replace")

    def __setitem__(self, name: str, text: str) -> None:
        open_folder(self._home)
        self._folder.mkdir(exist_ok=True)
        write_whole(self._path(name), text)
        self._names.pop(self._path(name), None)

    def __delitem__(self, name: str) -> None:
        self._files()[name].unlink()

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._files()))

    def __len__(self) -> int:
        return len(self._files())
