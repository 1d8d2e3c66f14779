"""No command, full disk or kill damages a user's files, or leaves their text behind."""

import os
import resource
import signal
import stat
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from memory_core.api import compare, tune
from memory_core.cli import run
from memory_core.errors import InputError
from memory_core.lab.compare.runner import PARALLEL_REQUESTS
from memory_core.lab.workspace.jobs import OWN_LIMITS
from memory_core.lab.workspace.uploads import Uploads
from tests.support.builders import locker_script
from tests.support.endpoint import Reply
from tests.support.programs import ROOT
from tests.support.talk import files_holding

ENV = {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}


@pytest.fixture
def log():
    Path("logs").mkdir()
    Path("logs/mine.jsonl").write_text(locker_script(3).model_dump_json())
    return Path("logs/mine.jsonl")


def command(*args, largest_file=resource.RLIM_INFINITY):
    """Run the program where no file can grow past a size, which is how a full disk looks to it."""
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (largest_file, largest_file))
    program = [sys.executable, "-m", "memory_core", *map(str, args)]
    return subprocess.run(program, env=os.environ | ENV, preexec_fn=limit, capture_output=True, text=True, timeout=180)


@pytest.mark.parametrize(
    "line",
    [
        "compare logs/mine.jsonl --out logs/mine.jsonl",
        "tune logs --out logs/../logs/mine.jsonl",
        "convert logs/mine.jsonl --out soft",
        "convert soft --out hard",
        "compare support --against logs/mine.jsonl --out logs/mine.jsonl",
        "convert support --tools logs/mine.jsonl --out logs/mine.jsonl",
        "export --strategy trim --system logs/mine.jsonl --out logs/mine.jsonl",
    ],
)
def test_an_output_is_never_an_input(log, line, monkeypatch, capsys):
    Path("soft").symlink_to(log)
    Path("hard").hardlink_to(log)
    before = log.read_bytes()
    monkeypatch.setattr(sys, "argv", ["memory-lab", *line.split()])
    assert run() == 2
    assert "which this command reads" in capsys.readouterr().err
    assert log.read_bytes() == before


@pytest.mark.parametrize("function", [compare, tune])
def test_nor_is_a_stream_that_appends_to_one(log, function):
    with log.open("ab") as stream, pytest.raises(InputError, match="which this command reads"):
        function([log], out=stream)


def test_a_report_may_be_written_beside_the_logs_again_and_keeps_its_link_and_permissions(log):
    Path("logs/report.html").write_text("Earlier.")
    Path("logs/report.html").chmod(0o600)
    Path("latest").symlink_to("logs/report.html")
    compare("logs", strategies=["keep-all"], out="latest", format="html")
    assert Path("latest").is_symlink()
    assert "<html" in Path("logs/report.html").read_text()
    assert stat.S_IMODE(Path("logs/report.html").stat().st_mode) == 0o600


def test_a_full_disk_leaves_the_earlier_output():
    Path("out").mkdir()
    Path("out/support.yaml").write_text("Earlier.")
    ended = command("convert", "support", "--out", "out/support.yaml", largest_file=1000)
    assert (ended.returncode, "cannot be written" in ended.stderr) == (2, True)
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"support.yaml": "Earlier."}


def test_a_run_whose_answers_cannot_be_kept_stops_paying(endpoint):
    endpoint.respond = lambda request: Reply("Long answer. " * 200)
    flags = ["--replies", "live", "--model", "big", "--base-url", endpoint.url]
    ended = command("compare", "support", *flags, largest_file=1000)
    assert (ended.returncode, "Stopped before paying for more" in ended.stderr) == (1, True)
    assert 0 < len(endpoint.requests) <= PARALLEL_REQUESTS


UPLOAD_AND_DIE = """
import os, signal, sys
from pathlib import Path
from memory_core.lab.workspace.jobs import OWN_LIMITS
from memory_core.lab.workspace.uploads import Uploads
uploads = Uploads(Path(sys.argv[1]), OWN_LIMITS)
uploads.paste("Hello.")
writes = iter(range(int(sys.argv[2])))
os.fsync = lambda file: next(writes, None) is not None or os.kill(os.getpid(), signal.SIGKILL)
uploads.paste("My card ends in 7315.")
"""


@pytest.mark.slow
@pytest.mark.parametrize("writes_before", [0, 1])
def test_a_kill_during_an_upload_leaves_nothing_readable_and_then_nothing(home, writes_before):
    program = [sys.executable, "-c", UPLOAD_AND_DIE, str(home), str(writes_before)]
    assert subprocess.run(program, env=os.environ | ENV, timeout=120).returncode == -signal.SIGKILL
    left = [path for path in home.rglob("*") if path.is_file() and b"7315" in path.read_bytes()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in left] == [0o600]
    assert list(Uploads(home, OWN_LIMITS).titles().values()) == ["Pasted text"]
    assert not files_holding(home, "7315")


BUSY_IN_NATIVE_CODE = """
import time
from pathlib import Path
from typing import Annotated
from pydantic import AfterValidator, TypeAdapter
from memory_core.cli import main
from memory_core.lab.compare import runner

def wait_for_ever(value):
    Path("started").touch()
    while True:
        time.sleep(0.001)

# Rust calls back into Python here, as it does whenever a record is validated.
runner.replay = lambda task, on_turn: TypeAdapter(Annotated[int, AfterValidator(wait_for_ever)]).validate_python(1)
main()
"""


@pytest.mark.slow
def test_ctrl_c_ends_cleanly_while_a_replay_is_busy_in_native_code(endpoint):
    program = [sys.executable, "-c", BUSY_IN_NATIVE_CODE, "compare", "support", "--model", "big"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*program, "--base-url", endpoint.url], env=os.environ | ENV, preexec_fn=heed) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
