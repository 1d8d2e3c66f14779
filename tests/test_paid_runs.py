"""Nothing that a real model has been paid for is asked for again."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from memory_core.api import compare
from memory_core.errors import InputError, LabError
from memory_core.lab.compare.runner import PARALLEL_REQUESTS
from tests.support.builders import said, script_of
from tests.support.endpoint import Reply, text_of
from tests.support.programs import ROOT

REQUESTS = 60
"""Ten conversations, two strategies, and two turns and a question in each."""


@pytest.fixture
def paid(endpoint):
    scripts = (
        script_of(said(f"My locker is {7000 + n}."), said("Thanks."), facts=[{"ask": "My locker?", "expect": 7000 + n}])
        for n in range(10)
    )
    Path("ten.jsonl").write_text("\n".join(script.model_dump_json() for script in scripts))
    options = {"conversation": "all", "model": "big", "base_url": endpoint.url, "replies": "live"}
    return lambda **more: compare("ten.jsonl", strategies=["keep-all", "trim"], **options, **more)


@pytest.mark.parametrize(
    ("how", "code"),
    [(signal.SIGINT, 130), pytest.param(signal.SIGKILL, -9, marks=pytest.mark.slow)],
    ids=["ctrl-c", "kill"],
)
def test_a_command_stopped_near_its_end_pays_only_for_what_is_missing(paid, endpoint, how, code):
    nearly_done = threading.Event()

    def respond(request):
        if len(endpoint.requests) <= 0.9 * REQUESTS:
            return Reply()
        nearly_done.set()
        return Reply(hang=True)

    endpoint.respond = respond
    flags = "ten.jsonl --conversation all --strategy keep-all --strategy trim --replies live --model big"
    command = [sys.executable, "-m", "memory_core", "compare", *flags.split(), "--base-url", endpoint.url]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A shell's background jobs inherit "ignore".
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, preexec_fn=heed) as process:
        assert nearly_done.wait(180)
        process.send_signal(how)
        assert process.wait(30) == code  # Long before the hanging requests would time out.
        assert (b"pay only for what is missing" in process.stderr.read()) == (how == signal.SIGINT)
    endpoint.respond = lambda request: Reply()
    endpoint.requests.clear()
    assert paid().verdict.strategy == "keep-all"
    assert 0 < len(endpoint.requests) <= 0.1 * REQUESTS + PARALLEL_REQUESTS


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device")
def test_a_full_disk_loses_nothing_and_a_finished_run_is_paid_for_again(paid, endpoint):
    with pytest.raises(InputError, match="No space left"):
        paid(out="/dev/full")
    counts = [len(endpoint.requests)]
    for _ in range(2):
        paid(out="result.json", format="json")
        counts.append(len(endpoint.requests))
    assert counts == [REQUESTS, REQUESTS, 2 * REQUESTS]
    assert len(json.loads(Path("result.json").read_text())["runs"]) == 20


def test_a_rate_limit_is_waited_out(paid, endpoint):
    until = []

    def respond(request):
        until[:] = until or [time.monotonic() + 1.5]
        return Reply("Slow down.", status=429, retry_after=0.3) if time.monotonic() < until[0] else Reply()

    endpoint.respond = respond
    assert paid().failures == []
    assert REQUESTS < len(endpoint.requests) < REQUESTS + 15


def test_one_failed_conversation_leaves_a_verdict_on_the_rest_and_is_retried_alone(paid, endpoint):
    endpoint.respond = lambda request: Reply("No.", status=400) if "7003" in text_of(request) else Reply()
    nine = paid()
    assert (nine.verdict.strategy, len(nine.failures), list(nine.table.checked)) == ("keep-all", 2, [9, 9])
    assert "1 of 10 conversations is left out" in nine.verdict
    endpoint.respond = lambda request: Reply()
    endpoint.requests.clear()
    assert list(paid().table.checked) == [10, 10]
    assert len(endpoint.requests) == REQUESTS / 10


def test_a_rejected_key_gives_one_message_at_once(paid, endpoint):
    endpoint.respond = lambda request: Reply("Incorrect API key.", status=401)
    with pytest.raises(LabError, match="API key") as failure:
        paid()
    assert "\n" not in str(failure.value)
    assert len(endpoint.requests) <= PARALLEL_REQUESTS
