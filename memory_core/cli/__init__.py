"""The command line's entry and exit. Results go through `outputs`, and everything else to standard error."""

import atexit
import os
import sys
import threading
from contextlib import suppress
from itertools import pairwise

from memory_core.errors import InputError, LabError
from memory_core.text.cleaning import printable
from memory_core.text.language import _, speaking

HELP_FLAGS = ["-h", "--help"]
COMMANDS = ("serve", "compare", "tune", "convert", "export")
INTERRUPTED = 130


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def main() -> None:
    """Run the command as the program, and end the process."""
    status = INTERRUPTED
    # Handlers run in the reverse of this order, so every library has cleaned up before this one runs.
    atexit.register(lambda: _end_before_threads_are_torn_down(status))
    try:
        status = run()
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        raise
    except Exception:
        status = 1
        raise
    sys.exit(status)


def _end_before_threads_are_torn_down(status: int) -> None:
    """End the process at once if a replay or a request is still running.

    Python cannot wait for them, since a request may hang. But a thread that comes back from native code while the
    interpreter is being torn down aborts the process.
    """
    if any(thread.name in ("replay", "model request") for thread in threading.enumerate()):
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(status)


def run() -> int:
    """Run the command in `sys.argv`, and return its exit status."""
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
            return int(app(args, prog_name="memory-lab", standalone_mode=False) or 0)
        except typer.TyperException as error:
            tell(usage_error(error))
            return error.exit_code
        except LabError as error:
            tell(_("Error: {error}", error=error))
            return 2 if isinstance(error, InputError) else 1
