"""Where a command's text goes: the result to a file or a stream, and the rest to standard error."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from memory_core.errors import InputError
from memory_core.text.cleaning import printable
from memory_core.text.language import _, os_reason

Name = str | os.PathLike[str]


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def write(text: Callable[[], str], out: Name | BinaryIO | None, format: str = "") -> None:
    if isinstance(out, str | os.PathLike):
        try:
            # Excel reads a CSV file as UTF-8 only when it has a byte-order mark.
            Path(out).write_bytes(text().encode("utf-8-sig" if format == "csv" else "utf-8"))
        except OSError as error:
            raise InputError(_("--out: {path} cannot be written: {cause}.", path=out, cause=os_reason(error))) from None
    elif out is not None:
        out.write(text().encode())
        out.flush()  # Now, so that a closed pipe ends the command quietly.
