"""A comparison as a file: its scripts, records and prices, so that it reopens with no model call."""

from collections.abc import Iterator, MutableMapping
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from memory_core.compare.comparison import Comparison
from memory_core.compare.integrity import fits_together
from memory_core.compare.replay import Recording
from memory_core.compare.run import Run
from memory_core.errors import InputError, first_problem
from memory_core.measure.prices import Pricing
from memory_core.records import Data
from memory_core.scripts.readers import MAX_BYTES
from memory_core.scripts.script import Script
from memory_core.storage.folder import open_folder, write_whole

FORMAT = 1


class _Version(Data):
    kind: Literal["memory-lab comparison"]
    format: int = Field(ge=1)


class _Header(_Version):
    name: str


class _Conversation(Data):
    number: int = Field(ge=1)
    script: Script
    runs: tuple[Recording, ...] = Field(min_length=1)


class _File(_Header):
    keep: float = Field(ge=0, le=1)
    not_run: int = Field(default=0, ge=0)
    pricing: Pricing
    conversations: tuple[_Conversation, ...] = Field(min_length=1)


def dump_comparison(comparison: Comparison) -> str:
    conversations = (
        _Conversation(number=number, script=row[0].script, runs=tuple(result.recording for result in row))
        for number, row in comparison.results.items()
    )
    file = _File(
        kind="memory-lab comparison",
        format=FORMAT,
        name=comparison.title,
        keep=comparison.keep,
        not_run=comparison.not_run,
        pricing=comparison.pricing,
        conversations=tuple(conversations),
    )
    return file.model_dump_json()


def load_comparison(data: bytes) -> Comparison:
    if len(data) > 4 * MAX_BYTES:
        raise InputError(f"A saved comparison may be at most {4 * MAX_BYTES >> 20} MB.")
    try:
        text = data.decode("utf-8-sig")
        if (found := _Version.model_validate_json(text).format) > FORMAT:
            raise InputError(f"This comparison was saved by a newer Memory Lab (format {found}). Upgrade to open it.")
        file = _File.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"This is not a saved comparison ({first_problem(error)}).") from None
    except UnicodeDecodeError:
        raise InputError("This is not a saved comparison: it is not UTF-8 text.") from None
    if damage := _damage(file):
        raise InputError(f"This saved comparison is damaged: {damage}.")
    results = {one.number: [Run(one.script, run) for run in one.runs] for one in file.conversations}
    return Comparison(file.name, results, file.pricing, file.keep, file.not_run)


def _damage(file: _File) -> str:
    if len({one.number for one in file.conversations}) < len(file.conversations):
        return "two conversations have the same number"
    lineups = [[(run.strategy, run.all_settings) for run in one.runs] for one in file.conversations]
    for one, lineup in zip(file.conversations, lineups, strict=True):
        if lineup != lineups[0]:
            return f"conversation {one.number} has other strategies than the first"
        for place, run in enumerate(one.runs, 1):
            if not fits_together(one.script, run):
                return f"the records of conversation {one.number}, run {place}, do not fit together"
    return ""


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
                    name = _Header.model_validate_json(path.read_bytes()).name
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
