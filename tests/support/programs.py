"""Programs that some tests need, and a PostgreSQL server of their own."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT.parent / "shared" / "samples"


def require(found, what):
    """Skips the test when the program is missing, except where MEMORY_LAB_TEST_ALL forbids that."""
    if not found:
        (pytest.fail if os.environ.get("MEMORY_LAB_TEST_ALL") else pytest.skip)(f"{what} is not installed")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find_postgres():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self, programs):
        self.programs = programs
        self.folder = Path(tempfile.mkdtemp(prefix="memory-lab-postgres-"))
        self.data = self.folder / "data"
        self.port = free_port()
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-A", "trust", "-U", "lab", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()

    def _run(self, program, *args, check=True):
        command = [self.programs / program, "-D", self.data, *args]
        subprocess.run(command, check=check, capture_output=True, user=self.user, cwd=self.folder)

    def url(self, database="postgres"):
        return f"postgresql://lab@127.0.0.1:{self.port}/{database}"

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -F"
        self._run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "-w", "-m", "fast", "stop", check=False)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)
