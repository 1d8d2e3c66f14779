"""The app as a real process on loopback."""

import os
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress

from tests.support.programs import ROOT, free_port


@contextmanager
def serving(folder, command=(sys.executable, "-m", "memory_core"), **settings):
    port = free_port()
    env = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "MEMORY_LAB_"))}
    env |= {"HOME": str(folder), "MEMORY_LAB_HOME": str(folder / "data"), "OPENAI_BASE_URL": "http://127.0.0.1:9/v1"}
    log = folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--server.port", str(port), "--server.headless", "true"],
            cwd=folder,
            env=env | {"PYTHONPATH": str(ROOT)} | settings,
            stdout=output,
            stderr=output,
        )
    url = f"http://127.0.0.1:{port}"
    try:
        deadline = time.monotonic() + 90
        while not _answers(url):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield url
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in log.read_text() and "unexpected" not in log.read_text(), log.read_text()


def _answers(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(f"{url}/_stcore/health", timeout=5):
        return True
    return False
