"""Downloading a local model, from a hub on loopback."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from memory_core.errors import LabError, Stopped
from memory_core.lab.models.local import files
from memory_core.lab.models.local.download import Download
from tests.support.hub import NOT_A_MODEL, WEIGHTS

NAME = "local:acme/chat"


def saved():
    return {path.name: path.read_bytes() for path in files.folder_of(NAME).iterdir()}


@contextmanager
def hanging_halfway(hub):
    """Cancels the download on the way out."""
    hub.halfway, download = "hang", Download(NAME)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(download.run)
        while download.fetched < len(WEIGHTS) // 3 and not running.done():
            time.sleep(0.01)
        yield download
        download.cancel()
        assert isinstance(running.exception(timeout=20), Stopped)
    hub.halfway = ""


def test_it_fetches_weights_and_settings_once_and_never_code(hub):
    others = ["model.py", "training_args.bin", "onnx/config.json", "../escape.json", "consolidated.safetensors"]
    hub.models["acme/chat"] = NOT_A_MODEL | dict.fromkeys(others, b"no")
    download = Download(NAME)
    assert not hub.requests and not files.is_downloaded(NAME)
    download.run()
    assert saved() == NOT_A_MODEL and download.size == len(WEIGHTS) + 4
    hub.requests.clear()
    Download(NAME).run()
    assert not hub.requests


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_cancelled_download_resumes_where_it_stopped(hub, honours_ranges):
    with hanging_halfway(hub):
        assert not files.is_downloaded(NAME)
    hub.honours_ranges, kept = honours_ranges, Download(NAME).fetched - 4
    Download(NAME).run()
    assert saved() == NOT_A_MODEL and hub.ranges == [None, f"bytes={kept}-"] and kept > len(WEIGHTS) // 4


def test_a_dropped_connection_is_reported_and_resumed(hub):
    hub.halfway = "drop"
    with pytest.raises(LabError, match="cannot be reached"):
        Download(NAME).run()
    hub.halfway = ""
    Download(NAME).run()
    assert saved() == NOT_A_MODEL and hub.ranges[-1] == f"bytes={len(WEIGHTS) // 2}-"


def test_halves_of_two_revisions_are_never_joined(hub):
    with hanging_halfway(hub):
        hub.revision, hub.models["acme/chat"] = "b2" * 20, NOT_A_MODEL | {"model.safetensors": WEIGHTS[::-1]}
    Download(NAME).run()
    assert saved()["model.safetensors"] == WEIGHTS[::-1]


def test_a_damaged_file_is_discarded(hub):
    hub.damages = True
    with pytest.raises(LabError, match="arrived damaged"):
        Download(NAME).run()
    assert not files.is_downloaded(NAME)
    hub.damages = False
    Download(NAME).run()
    assert saved() == NOT_A_MODEL


def test_a_second_download_of_the_same_model_is_refused(hub):
    with hanging_halfway(hub), pytest.raises(LabError, match="Another program"):
        Download(NAME).run()


@pytest.mark.parametrize(
    ("measure", "lack"), [("shutil.disk_usage", "3 MB of disk space"), ("psutil.virtual_memory", "MB of memory")]
)
def test_a_lack_of_room_is_told_before_any_weights_are_fetched(hub, monkeypatch, measure, lack):
    monkeypatch.setattr(measure, lambda *path: SimpleNamespace(free=1_000_000, available=1_000_000))
    with pytest.raises(LabError, match=f"{lack}, and this computer has 1 MB free"):
        Download(NAME).run()
    assert not hub.ranges


def test_a_model_that_is_missing_or_of_another_kind_is_named(hub):
    with pytest.raises(LabError, match="no model acme/secret, or wants an HF_TOKEN"):
        Download("local:acme/secret").run()
    hub.models["acme/chat"] = {"chat.gguf": b""}
    with pytest.raises(LabError, match="acme/chat cannot be used"):
        Download(NAME).run()


def test_with_no_network_the_message_is_plain(hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
    with pytest.raises(LabError, match="hub cannot be reached"):
        Download(NAME).run()


def test_a_model_whose_weights_were_deleted_is_fetched_again_with_the_token(hub, monkeypatch):
    Download(NAME).run()
    shutil.copy(files.folder_of(NAME) / "config.json", files.folder_of(NAME) / "stray.json")
    (files.folder_of(NAME) / "model.safetensors").unlink()
    monkeypatch.setenv("HF_TOKEN", "hf_test")
    Download(NAME).run()
    assert saved() == NOT_A_MODEL and hub.requests[-1][2]["Authorization"] == "Bearer hf_test"
