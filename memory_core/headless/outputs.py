"""Writes a command's result: whole or not at all, and never over a file that the command reads."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from memory_core.errors import InputError
from memory_core.text.cleaning import printable
from memory_core.text.language import _, os_reason
from memory_core.whole_files import replace_file

PathName = str | os.PathLike[str]
CompareFormat = Literal["table", "json", "csv", "requests-csv", "html"]
TuneFormat = Literal["table", "json"]
Output = PathName | BinaryIO | None


def print_note(text: str) -> None:
    """Print a note or an error to standard error, without the characters that could control a terminal."""
    print(printable(text), file=sys.stderr)


def check_output(out: Output, *inputs: PathName | Iterable[PathName] | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is one of the inputs.

    Args:
        out: A path, a stream, or None for no output.
        inputs: The files and folders that the command reads. Each may be one name, several, or None.
    """
    if isinstance(out, str | os.PathLike) and not _is_writable(Path(out)):
        raise InputError(_("--out: {path} cannot be written. Does its folder exist?", path=out))
    output_status = _regular_file_status(out)
    if output_status is None:
        return
    for path in _files_read(inputs):
        input_status = _regular_file_status(path)
        if input_status and os.path.samestat(input_status, output_status):
            raise InputError(
                _("The result would overwrite {path}, which this command reads. Give --out another file.", path=path)
            )


def write_result(render: Callable[[], str], out: Output, format: str = "") -> None:
    """Write a command's result as UTF-8.

    Args:
        render: Returns the result's text. It is not called when there is no output.
        out: A path, a stream, or None for no output.
        format: The result's `--format`.
    """
    try:
        if isinstance(out, str | os.PathLike):
            # Excel reads a CSV file as UTF-8 only when it has a byte-order mark.
            _write_file(Path(out), render().encode("utf-8-sig" if format.endswith("csv") else "utf-8"))
        elif out is not None:
            out.write(render().encode())
            out.flush()
    except BrokenPipeError:
        raise  # The command ends quietly, as when its output goes to `head`.
    except OSError as error:
        path = out if isinstance(out, str | os.PathLike) else _("the output")
        raise InputError(_("--out: {path} cannot be written: {cause}.", path=path, cause=os_reason(error))) from None


def _write_file(path: Path, data: bytes) -> None:
    """Replace the file that a path or a link leads to, keeping its permissions. A pipe or a device is only written."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)
    elif path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
        replace_file(path.resolve(), data)
        with suppress(OSError):  # Some file systems have no permissions.
            path.chmod(mode)
    else:
        replace_file(path.resolve(), data, 0o666)


def _is_writable(path: Path) -> bool:
    """Return whether a result can be written to the path. Replacing a file in one step needs a writable folder too."""
    try:
        if path.exists() and (path.is_dir() or not os.access(path, os.W_OK)):
            return False
        is_device = path.exists() and not path.is_file()
        return is_device or os.access(f"{path.resolve().parent}/.", os.W_OK)
    except (OSError, RuntimeError):  # The name is too long, or links lead in a circle.
        return False


def _regular_file_status(file: Output) -> os.stat_result | None:
    """Return the status of a regular file that has content, or None. A stream that is redirected to one counts."""
    with suppress(OSError, ValueError, AttributeError):
        if file is not None:
            status = Path(file).stat() if isinstance(file, str | os.PathLike) else os.fstat(file.fileno())
            return status if stat.S_ISREG(status.st_mode) and status.st_size else None
    return None


def _files_read(inputs: Iterable[PathName | Iterable[PathName] | None]) -> Iterator[Path]:
    """Yield each named file, the files that are read in each folder, and SQLite's files beside any of them."""
    from memory_core.logs.containers.files import on_disk  # Here, so that --help does not wait for the reader.

    for given in filter(None, inputs):
        for name in [given] if isinstance(given, str | os.PathLike) else given:
            paths = [Path(name)]
            with suppress(OSError):  # Reading it will say what is wrong.
                if Path(name).is_dir():
                    paths = [file.path for file in on_disk(Path(name)) if file.path and file.is_wanted]
            yield from (Path(f"{path}{ending}") for path in paths for ending in ("", "-wal", "-shm"))
