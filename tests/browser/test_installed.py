import json
import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from tests.support.programs import ROOT
from tests.support.server import serving

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The built wheel, in a folder of its own that comes first on the path."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "-wn", "-o", folder, ROOT], check=True, capture_output=True)
    install = ["pip", "install", "--no-deps", "--no-index", "--target", folder / "site", next(folder.glob("*.whl"))]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
    return folder / "site"


@pytest.fixture(scope="module")
def server(browser, installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    with serving(folder, [installed / "bin" / "memory-lab"], PYTHONPATH=str(installed)) as running:
        yield running


def test_the_wheel_compares_from_any_folder(installed):
    command = [installed / "bin" / "memory-lab", "compare", "tutor", "--format", "json"]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(installed)}, check=True, capture_output=True)
    assert [len(run["turns"]) for run in json.loads(done.stdout)["runs"]] == [12] * 4


def test_the_wheel_serves_every_part_of_the_app_from_any_folder(visit):
    me = visit("compare?script=tutor").sees("facts kept")
    me.never_sees("Deploy")  # Hidden by the config file, which must have come along.


def test_the_server_listens_on_one_loopback_address_only(server):
    port = urlsplit(server.url).port
    socket.create_connection(("127.0.0.1", port), timeout=2).close()
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.2", port), timeout=2).close()
