"""Gets a local model ready for the command line and for Python callers, showing progress in the terminal."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from memory_core.lab.models.local import files
from memory_core.lab.models.local.download import Download
from memory_core.lab.models.local.engine import engine_for
from memory_core.text.language import _

REDRAW_SECONDS = 0.2


def download_and_load(name: str, progress: bool) -> None:
    """Download a local model if that has not been done, and load it. After Ctrl-C, the next call resumes.

    Args:
        name: The local model's full name.
        progress: Whether to say on standard error what is going on.
    """
    console = Console(stderr=True, force_jupyter=False, quiet=not progress, markup=False, highlight=False)
    files.check_installed()
    if not files.is_downloaded(name):
        _download(Download(name), console)
    console.print(_("Loading {model}…", model=files.short_name(name)))
    engine_for(name).load()


def _download(download: Download, console: Console) -> None:
    """Run a download on another thread, and draw its progress bar until it ends or Ctrl-C cancels it."""
    download.look_up()
    model, size, folder = files.short_name(download.name), files.size_words(download.size), files.models_folder()
    console.print(_("Downloading {model} ({size}) to {folder}.", model=model, size=size, folder=folder), soft_wrap=True)
    columns = (BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, redirect_stdout=False) as display, ThreadPoolExecutor(1) as pool:
        bar = display.add_task("", total=download.size)
        fetching = pool.submit(copy_context().run, download.run)
        try:
            while wait([fetching], REDRAW_SECONDS).not_done:
                display.update(bar, completed=download.fetched)
        finally:
            download.cancel()
        fetching.result()
        display.update(bar, completed=download.size)
