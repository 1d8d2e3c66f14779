"""The command line's entry and exit. Results go to standard output, and everything else to standard error."""

import atexit
import os
import sys
import threading
from contextlib import suppress
from itertools import pairwise

import typer

from memory_core.cli.commands import HELP_FLAGS, INTERRUPTED, app
from memory_core.cli.help_text import usage_error
from memory_core.errors import InputError, LabError
from memory_core.headless.outputs import print_note
from memory_core.text.language import _, speaking

COMMANDS = ("serve", "compare", "tune", "convert", "export")


def main() -> None:
    """Run the command as the program, and end the process."""
    status = INTERRUPTED
    # Exit handlers run in reverse order, so those that libraries register later clean up before this one runs.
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
    args = sys.argv[1:]
    # The language is read before the parser runs, so that the parser's own errors are in it.
    wants_chinese = "--lang=zh" in args or ("--lang", "zh") in pairwise(args)
    with speaking("zh" if wants_chinese else "en"):
        try:
            return int(app(_with_command_first(args), prog_name="memory-lab", standalone_mode=False) or 0)
        except typer.TyperException as error:
            print_note(usage_error(error))
            return error.exit_code
        except LabError as error:
            print_note(_("Error: {error}", error=error))
            return 2 if isinstance(error, InputError) else 1


def _with_command_first(args: list[str]) -> list[str]:
    """Put the command where Typer expects it. Users may type --plugin or --lang before it, or leave out `serve`."""
    command = next((arg for arg in args if arg in COMMANDS), None)
    shared_flag_comes_first = bool(args) and args[0].startswith(("--plugin", "--lang"))
    if command and shared_flag_comes_first:
        position = args.index(command)
        return [command, *args[:position], *args[position + 1 :]]
    if not command and set(args) & set(HELP_FLAGS):
        return ["--help"]
    leaves_out_serve = not args or (args[0].startswith("-") and args[0] not in HELP_FLAGS)
    if leaves_out_serve:
        return ["serve", *args]
    return args
