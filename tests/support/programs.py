"""Programs that some tests need, and a PostgreSQL server of their own."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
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


@contextmanager
def listening(command, port, **options):
    """Runs a server until the block ends."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            deadline = time.monotonic() + 60
            while not _is_open(port):
                assert process.poll() is None and time.monotonic() < deadline, f"{command[0]} did not start"
                time.sleep(0.02)
            yield
        finally:
            process.kill()


def _is_open(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def cosmos_serving():
    """npm's @vercel/cosmosdb-server, installed in the virtual environment's folder or on the PATH. Gives its URL."""
    program = shutil.which("cosmosdb-server", path=Path(sys.prefix, "node_modules", ".bin"))
    program = require(program or shutil.which("cosmosdb-server"), "cosmosdb-server")
    require(find_spec("langchain_azure_cosmosdb"), "langchain-azure-cosmosdb")
    port = free_port()
    with listening([program, "--no-ssl", "--host", "127.0.0.1", "--port", str(port)], port):
        yield f"http://127.0.0.1:{port}"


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

    @contextmanager
    def pooler(self, **settings):
        """A PgBouncer in front of it. Gives its port."""
        program = require(shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin"), "PgBouncer")
        port, config, users = free_port(), self.folder / "pgbouncer.ini", self.folder / "users"
        users.write_text('"lab" ""')
        settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
        settings |= {"auth_type": "trust", "auth_file": users}
        lines = "".join(f"{name} = {value}\n" for name, value in settings.items())
        config.write_text(f"[databases]\n* = host=127.0.0.1 port={self.port}\n[pgbouncer]\n{lines}")
        with listening([program, config], port, user=self.user, cwd=self.folder):
            yield port

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)
