"""Downloads of a local model. There is one at a time for the whole server, and every tab follows it."""

import threading
from contextlib import suppress
from pathlib import Path

from memory_core.errors import Stopped
from memory_core.lab.models.local.download import Download
from memory_core.lab.models.local.engine import engine_for
from memory_core.lab.models.local.files import folder_of
from memory_core.lab.workspace.jobs import Job

_jobs: dict[Path, Job[Download]] = {}
_lock = threading.Lock()


def download_job(name: str) -> Job[Download] | None:
    """Return the latest attempt to download a local model, if there has been one since the server started."""
    return _jobs.get(folder_of(name))


def start_download(name: str) -> None:
    """Download a local model and then load it. If the user has not been shown its size, only find that out."""
    download = Download(name)

    def fetch_and_load() -> None:
        with suppress(Stopped):
            if download.size:
                download.run()
                engine_for(name).start_loading()
            else:
                download.look_up()

    with _lock:
        earlier = download_job(name)
        if not (earlier and earlier.running):
            download.size = earlier.work.size if earlier else download.size
            _jobs[folder_of(name)] = Job(download, fetch_and_load, None, slots=[])
