"""Fetches a model's files from the Hugging Face hub, in a way that can be cancelled and resumed.

The hub's own client cannot be cancelled, and discards a partly fetched file.
"""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from memory_core.errors import LabError
from memory_core.lab.failures import Problem
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.local import files
from memory_core.lab.settings import environment
from memory_core.text.language import _, os_reason

_NEEDED_FILE = re.compile(r"(?!consolidated)\w[\w.-]*\.(json|safetensors|jinja)")
"""Weights, settings and the chat template, from the top folder. Code and pickled weights are never fetched."""


@dataclass(frozen=True)
class HubFile:
    """One of a model's files on the hub."""

    name: str
    url: str
    size: int
    sha256: str
    """Empty for small files, for which the hub gives none."""


class Download:
    """One attempt to fetch a model. It goes on from whatever earlier attempts left on disk.

    Args:
        name: The local model's full name.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.size = files.ENGLISH_MODELS.get(files.source_of(name), 0)
        """The bytes in all, or 0 until the hub has been asked."""
        self._folder = files.folder_of(name)
        self._unfinished = self._folder.with_name(f".{self._folder.name}.unfinished")
        self._calls = Calls()

    @property
    def fetched(self) -> int:
        """Return how many bytes are on disk."""
        try:
            return sum(file.stat().st_size for file in self._unfinished.glob("*/*"))
        except FileNotFoundError:  # The download has just ended, and moved them.
            return self.size

    def cancel(self) -> None:
        """Make `run` raise `Stopped` at once. What has been fetched is kept."""
        self._calls.stop()

    def look_up(self) -> tuple[str, list[HubFile]]:
        """Ask the hub for the model's latest revision and its files, and note their total size."""
        [(revision, hub_files)] = self._calls.send(self.name, lambda: [self._list_files()], self._diagnose)
        self.size = sum(file.size for file in hub_files)
        return revision, hub_files

    def run(self) -> None:
        """Fetch what is missing. The model's folder appears only when every file is whole."""
        files.check_installed()
        if files.is_downloaded(self.name):
            return
        with self._download_lock():
            revision, hub_files = self.look_up()
            target = self._unfinished / revision
            target.mkdir(parents=True, exist_ok=True)
            for older_revision in set(self._unfinished.iterdir()) - {target}:
                shutil.rmtree(older_revision)
            self._check_room()
            for file in hub_files:
                self._fetch(file, target / file.name)
            shutil.rmtree(self._folder, ignore_errors=True)  # What is left of a model that was partly deleted.
            target.rename(self._folder)
            self._unfinished.rmdir()

    @contextmanager
    def _download_lock(self) -> Iterator[None]:
        """Keep other processes from writing the same files, and put a failure of the disk into words."""
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._unfinished}.lock", blocking=False):
                yield
        except Timeout:
            raise LabError(_("Another program is downloading this model. Try again when it has finished.")) from None
        except OSError as error:
            raise self._diagnose(error) from None

    def _check_room(self) -> None:
        """Raise `LabError` unless the model fits this computer's memory and disk."""
        files.spare_memory(self.size)
        needed, free = self.size - self.fetched, shutil.disk_usage(self._unfinished).free
        if free < needed:
            raise LabError(
                _(
                    "The model needs {needed} of disk space, and this computer has {free} free.",
                    needed=files.size_words(needed),
                    free=files.size_words(free),
                )
            )

    def _list_files(self) -> tuple[str, list[HubFile]]:
        """Request the model's latest revision, and the address, size and checksum of each file that is needed."""
        source = files.source_of(self.name)
        with _hub_client() as hub:
            model = hub.get(f"/api/models/{source}").raise_for_status().json()
            names = [file["rfilename"] for file in model["siblings"] if _NEEDED_FILE.fullmatch(file["rfilename"])]
            if "config.json" not in names or not any(name.endswith(".safetensors") for name in names):
                raise Problem(_("{name} cannot be used: it has no config.json and .safetensors files.", name=source))
            revision = bytes.fromhex(model["sha"]).hex()  # It becomes a folder's name, so it must be a hash.
            return revision, [_look_up_file(hub, name, f"/{source}/resolve/{revision}/{name}") for name in names]

    def _fetch(self, file: HubFile, path: Path) -> None:
        """Fetch the rest of one file, and discard it if it arrives damaged."""
        path.touch()
        if path.stat().st_size < file.size:
            list(self._calls.send(self.name, partial(_save_the_rest, file, path), self._diagnose))
        if not _is_intact(file, path):
            path.unlink()
            raise LabError(_("{file} arrived damaged, and was discarded. Try again.", file=file.name))

    def _diagnose(self, error: Exception) -> Problem:
        """Put an error into words, and mark it as temporary if another try may help."""
        if isinstance(error, Problem):
            return error
        if isinstance(error, OSError):
            return Problem(_("The model cannot be saved: {reason}.", reason=os_reason(error)))
        if not isinstance(error, httpx.HTTPStatusError):
            return Problem(_("The model hub cannot be reached. Check the network, and try again."), temporary=True)
        if error.response.status_code in (401, 403, 404):
            source = files.source_of(self.name)
            return Problem(_("The hub has no model {name}, or wants an HF_TOKEN that may read it.", name=source))
        return Problem(_("The model hub answered with error {status}. Try again.", status=error.response.status_code))


def _hub_client() -> httpx.Client:
    """Return a client for the hub. httpx drops the token when the hub redirects it to another host."""
    env = environment()
    headers = {"Accept-Encoding": "identity"}  # Sizes and ranges then count the file's own bytes.
    if env.hub_token:
        headers["Authorization"] = f"Bearer {env.hub_token.get_secret_value().strip()}"
    return httpx.Client(base_url=env.hub_url, headers=headers, follow_redirects=True, timeout=env.hub_timeout)


def _look_up_file(hub: httpx.Client, name: str, url: str) -> HubFile:
    """Ask for a file's size and checksum. For a large file, the checksum comes with the hub's redirect."""
    response = hub.head(url).raise_for_status()
    responses = [*response.history, response]
    tags = [hop.headers["x-linked-etag"] for hop in responses if "x-linked-etag" in hop.headers]
    checksum = re.search(r"[0-9a-f]{64}", tags[0] if tags else response.headers.get("etag", ""))
    return HubFile(name, url, int(response.headers["content-length"]), checksum[0] if checksum else "")


def _save_the_rest(file: HubFile, path: Path) -> Iterator[None]:
    """Fetch what the saved file lacks. It yields before each write, which is where a cancelled download ends."""
    start = path.stat().st_size
    headers = {"Range": f"bytes={start}-"} if start else {}
    with _hub_client() as hub, hub.stream("GET", file.url, headers=headers) as response, path.open("r+b") as saved:
        # A proxy may ignore the range, and send the whole file.
        is_only_the_rest = response.raise_for_status().status_code == httpx.codes.PARTIAL_CONTENT
        saved.seek(start if is_only_the_rest else 0)
        for piece in response.iter_bytes():
            yield
            saved.write(piece)


def _is_intact(file: HubFile, path: Path) -> bool:
    """Tell whether a saved file has the size and checksum that the hub gave."""
    if path.stat().st_size != file.size:
        return False
    with path.open("rb") as saved:
        return not file.sha256 or hashlib.file_digest(saved, "sha256").hexdigest() == file.sha256
