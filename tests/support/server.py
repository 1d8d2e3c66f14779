"""The app as a real process on loopback."""

import os
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress

from tests.support.programs import ROOT, free_port


class Server:
    def __init__(self, folder, command, settings):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.folder = folder
        self.log = folder / "server.log"
        self._command = [*command, "--server.port", str(port), "--server.headless", "true"]
        self._env = {
            name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "MEMORY_LAB_"))
        }
        self._env |= {"HOME": str(folder), "MEMORY_LAB_HOME": str(folder / "data"), "PYTHONPATH": str(ROOT)}
        self._env |= {"OPENAI_BASE_URL": "http://127.0.0.1:9/v1"} | settings

    def start(self):
        with self.log.open("a") as output:
            self._process = subprocess.Popen(
                self._command, cwd=self.folder, env=self._env, stdout=output, stderr=output
            )
        deadline = time.monotonic() + 90
        while not _answers(self.url):
            assert self._process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.1)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def restart(self):
        """On the same port and data folder."""
        self.kill()
        self.start()


@contextmanager
def serving(folder, command=(sys.executable, "-m", "memory_core"), **settings):
    server = Server(folder, command, settings)
    try:
        server.start()
        yield server
    finally:
        server.kill()
    log = server.log.read_text()
    assert "Traceback" not in log and "unexpected" not in log, log


def _answers(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(f"{url}/_stcore/health", timeout=5):
        return True
    return False
