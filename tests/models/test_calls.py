import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from langchain_core.messages import AIMessage, ToolMessage

from memory_core.errors import LabError, Stopped
from memory_core.lab.models import calls as calls_module
from memory_core.lab.models.answers import Answers
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.model_choice import ModelChoice, real_model
from tests.support.endpoint import Reply
from tests.support.programs import ROOT, free_port
from tests.support.talk import files_holding

KEY = "private-0123456789"
PROGRAM = """
import sys, threading
from pathlib import Path
from memory_core.lab.models.answers import Answers
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.model_choice import real_model
calls = Calls(Answers(Path("kept")))
model = real_model("big", sys.argv[1]).through(calls, "run").build("big")
threading.Thread(target=lambda: (sys.stdin.readline(), calls.stop()), daemon=True).start()
for number in range(5):
    model.invoke(str(number))
"""


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def model_for(endpoint, calls, scope="run"):
    return endpoint.model(key=KEY).through(calls, scope).build("big")


def outcomes(model, requests):
    with ThreadPoolExecutor(6) as pool:
        futures = [pool.submit(model.invoke, str(number)) for number in range(requests)]
    return [future.exception() or future.result().text for future in futures]


def numbering(endpoint):
    numbers = count(1)
    endpoint.respond = lambda request: Reply(f"Answer {next(numbers)}")


@pytest.fixture(params=["memory", "disk"])
def answers(request, tmp_path):
    return Answers(tmp_path / "kept" if request.param == "disk" else None)


def test_a_choice_stays_equal_and_the_stand_in_is_untouched(endpoint):
    model = endpoint.model()
    assert model.through(Calls(), "run") == model and hash(model.through(Calls())) == hash(model)
    assert ModelChoice().through(Calls()).attempt is None


@pytest.mark.parametrize(
    ("reply", "streaming"),
    [
        (Reply(hang=True), False),
        (Reply(hang=True), True),
        (Reply("a b", hold=threading.Event()), True),
        (Reply(status=429, retry_after=100), False),
    ],
)
def test_stopping_ends_a_request_and_sends_no_more(endpoint, reply, streaming):
    endpoint.respond = lambda request: reply
    model = model_for(endpoint, calls := Calls())
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(model.invoke, "Hello", stream=streaming)
        until(lambda: endpoint.requests)
        calls.stop()
        assert isinstance(asking.exception(timeout=2), Stopped)
    with pytest.raises(Stopped):
        model.invoke("Again")
    assert len(endpoint.requests) == 1 and not calls.fatal_error


@pytest.mark.parametrize("ending", ["stopped", pytest.param("killed", marks=pytest.mark.slow)])
def test_a_process_that_ends_loses_only_the_request_in_flight(endpoint, tmp_path, ending):
    endpoint.queue += [Reply("a"), Reply("b"), Reply("c"), Reply(hang=True)]
    command, env = [sys.executable, "-c", PROGRAM, endpoint.url], os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        until(lambda: len(endpoint.requests) == 4)
        process.kill() if ending == "killed" else process.stdin.close()
        process.wait(20)  # The request itself would hang for a minute.
    model = model_for(endpoint, Calls(Answers(tmp_path / "kept")))
    assert [model.invoke(str(number)).text for number in range(5)][:3] == ["a", "b", "c"]
    assert len(endpoint.requests) == 6


def test_a_rate_limit_is_waited_out_by_the_whole_job(endpoint):
    times = []

    def respond(request):
        times.append(time.monotonic())
        return Reply(status=429, retry_after=0.2) if times[-1] < times[0] + 0.7 else Reply("OK")

    endpoint.respond = respond
    assert outcomes(model_for(endpoint, Calls()), 20) == ["OK"] * 20
    assert 21 <= len(times) <= 24 and times[1] - times[0] >= 0.2


def test_a_limit_on_requests_at_once_is_learned(endpoint):
    room = threading.Semaphore(2)

    def respond(request):
        if not room.acquire(blocking=False):
            return Reply(status=429, retry_after=0.02)
        time.sleep(0.02)
        room.release()
        return Reply("OK")

    endpoint.respond = respond
    assert outcomes(model_for(endpoint, Calls()), 30) == ["OK"] * 30
    assert len(endpoint.requests) < 50


def test_geminis_limit_for_a_minute_is_not_taken_for_a_spent_quota(endpoint):
    error = {"message": "You exceeded your current quota", "details": [{"retryDelay": "0.1s"}]}
    endpoint.queue += [Reply(status=429, raw=[{"error": error}], retry_after=""), Reply("OK")]
    assert model_for(endpoint, Calls()).invoke("Hello").text == "OK"


@pytest.mark.parametrize(("status", "requests"), [(401, 1), (403, 1), (404, 1), (429, calls_module.MAX_WAITS + 1)])
def test_a_failure_that_would_repeat_stops_the_job(endpoint, monkeypatch, status, requests):
    monkeypatch.setattr(calls_module, "HEAD_START_SECONDS", 60)
    endpoint.respond = lambda request: Reply(f"No: {KEY}", status=status)
    ended = outcomes(model_for(endpoint, calls := Calls()), 20)
    assert [str(error) for error in ended if not isinstance(error, Stopped)] == [calls.fatal_error]
    assert len(endpoint.requests) == requests and "No: [key]" in calls.fatal_error


def test_an_endpoint_that_is_down_stops_the_job():
    outcomes(real_model("m", f"http://127.0.0.1:{free_port()}/v1").through(calls := Calls()).build("m"), 8)
    assert "cannot be reached" in calls.fatal_error and calls.stopped


def test_a_second_go_pays_only_for_what_is_missing(endpoint, answers, tmp_path):
    numbering(endpoint)

    def go(scope, *questions):
        model = model_for(endpoint, Calls(answers), scope)
        return [model.invoke(question).text.removeprefix("Answer ") for question in questions]

    assert go("run", "a", "a", "b") == ["1", "2", "3"]
    assert go("run", "a", "a", "a", "b") == ["1", "2", "4", "3"]
    assert go("../other", "a") == ["5"]
    assert (answers.count("run"), answers.count("../other")) == (4, 1)
    assert files_holding(tmp_path, KEY) == []
    answers.forget("run")
    assert answers.count("run") == 0 and go("run", "a") == ["6"]


@pytest.mark.parametrize("streaming", [True, False])
def test_a_kept_answer_is_whole_whatever_the_ids(endpoint, answers, streaming):
    endpoint.queue.append(Reply("好", calls=[("find", {"n": 1})], usage={"prompt_tokens": 9, "completion_tokens": 2}))
    replies = []
    for id in ("one", "two"):
        history = [AIMessage("", id=id, tool_calls=[{"id": id, "name": "f", "args": {}}])]
        history.append(ToolMessage("1", tool_call_id=id))
        reply = model_for(endpoint, Calls(answers)).invoke(history, stream=streaming)
        replies.append(reply.model_dump(exclude={"id"}))
    assert replies[0] == replies[1] and replies[1]["usage_metadata"]["input_tokens"] == 9
    assert replies[1]["tool_calls"][0]["args"] == {"n": 1} and len(endpoint.requests) == 1


def test_nothing_cut_or_failed_is_kept(endpoint, answers):
    model = model_for(endpoint, Calls(answers))
    for reply in [Reply("48", finish="length"), Reply(refusal="No."), Reply(" "), Reply(calls=[("f", "no")])]:
        endpoint.queue.append(reply)
        model.invoke("Hello")
    endpoint.queue.append(Reply("Half an answer", cut_off=True))
    with pytest.raises(LabError, match="cut off"):
        model.invoke("Hello", stream=True)
    assert answers.count("run") == 0


def test_a_damaged_answer_is_asked_for_again_and_old_ones_expire(endpoint, tmp_path):
    numbering(endpoint)
    model_for(endpoint, Calls(Answers(tmp_path))).invoke("a")
    [kept] = tmp_path.glob("run-*/*.json")
    kept.write_text('{"content": "Ans')
    assert model_for(endpoint, Calls(Answers(tmp_path))).invoke("a").text == "Answer 2"
    assert Answers(tmp_path).count("run") == 1
    os.utime(kept.parent, (0, time.time() - 8 * 24 * 3600))
    assert Answers(tmp_path).count("run") == 0


def test_a_folder_that_cannot_be_written_stops_the_run_before_it_pays(endpoint, tmp_path):
    (tmp_path / "file").touch()
    calls = Calls(Answers(tmp_path / "file"))
    with pytest.raises(Stopped):
        model_for(endpoint, calls).invoke("a")
    assert "cannot be kept" in calls.fatal_error
    assert endpoint.requests == []
