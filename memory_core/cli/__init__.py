"""The command line's entry, and where its text goes: the result to a file or a stream, the rest to standard error."""

import os
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from memory_core.errors import InputError, LabError
from memory_core.text.cleaning import printable
from memory_core.text.language import _, os_reason, speaking

HELP_FLAGS = ["-h", "--help"]
COMMANDS = ("serve", "compare", "tune", "convert", "export")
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


def main() -> None:
    import typer  # Here, because memory_core.api uses this package too.

    from memory_core.cli.commands import app, usage_error

    args = sys.argv[1:]
    lang = "zh" if "--lang=zh" in args or ("--lang", "zh") in pairwise(args) else "en"
    commands = [arg for arg in args if arg in COMMANDS]
    if commands and args[0].startswith(("--plugin", "--lang")):
        args.remove(commands[0])
        args.insert(0, commands[0])
    elif not commands and set(args) & set(HELP_FLAGS):
        args = ["--help"]
    elif not args or (args[0].startswith("-") and args[0] not in HELP_FLAGS):
        args.insert(0, "serve")
    with speaking(lang):
        try:
            sys.exit(app(args, prog_name="memory-lab", standalone_mode=False) or 0)
        except typer.TyperException as error:
            tell(usage_error(error))
            sys.exit(error.exit_code)
        except LabError as error:
            tell(_("Error: {error}", error=error))
            sys.exit(2 if isinstance(error, InputError) else 1)
