import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memory_core.errors import LabError
from memory_core.lab.compare import runner as runners
from memory_core.lab.compare import workers
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.runner import Runner
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.lab.strategies.choice import parse_choice
from memory_core.text.language import speaking
from tests.support.builders import OFFLINE, compare, locker_script, rows_of, said, script_of
from tests.support.endpoint import Reply, is_summary, refusing_summarised_histories
from tests.support.programs import ROOT

SCRIPT = locker_script(3)


def plan_of(*specs, model=OFFLINE, scripts=(SCRIPT,)):
    replies = "recorded" if model.offline else "live"
    return Plan(dict(enumerate(scripts, 1)), list(map(parse_choice, specs)), model, replies)


def test_changing_one_setting_replays_only_that_strategy(endpoint):
    cache, counts = {}, []
    for trim in ("trim:max_turns=1", "trim:max_turns=2", "trim:max_turns=1,cut_to=1"):
        endpoint.requests.clear()
        runner = Runner(plan_of("keep-all", trim, model=endpoint.model()).tasks, cache)
        runner.run()
        assert (runner.complete, runner.progress) == (True, 1)
        counts.append(len(endpoint.requests))
    assert counts == [8, 4, 0]


def test_another_script_model_or_kind_of_reply_is_another_run(endpoint):
    choices = [parse_choice("trim")]
    plans = [
        Plan({1: SCRIPT}, choices),
        Plan({1: locker_script(3, facts=[])}, choices),
        Plan({1: SCRIPT}, choices, replies="live"),
        Plan({1: SCRIPT}, choices, checkpointer="sqlite"),
        Plan({1: SCRIPT}, choices, endpoint.model()),
        Plan({1: SCRIPT}, choices, endpoint.model(summariser="small")),
    ]
    assert len({plan.tasks[0].key for plan in plans}) == len(plans)


def test_a_strategy_whose_summariser_fails_goes_on_and_cannot_win(endpoint):
    endpoint.respond = lambda request: Reply("no credit", status=400) if is_summary(request) else Reply()
    comparison = compare(SCRIPT, "summarize:max_turns=2", model=endpoint.model())
    assert not comparison.candidates[0].errors and not comparison.candidates[0].run.sound
    assert comparison.verdict.winner is None and "no credit" in describe_verdict(comparison).text


def test_one_strategy_failing_keeps_the_others(endpoint):
    endpoint.respond = refusing_summarised_histories
    comparison = compare(SCRIPT, "summarize:max_turns=2", "keep-all", model=endpoint.model())
    failed, finished = comparison.candidates
    assert "no credit" in failed.errors[1]
    assert (failed.cost, failed.qualifies(0)) == (None, False)
    verdict = comparison.verdict
    assert verdict.winner is finished
    assert describe_verdict(comparison).how_sure[-1] == "Left out after failing: Summarize."


def test_a_failed_run_is_tried_again(endpoint):
    endpoint.queue = [Reply(status=400)]
    cache, errors = {}, []
    for _ in range(2):
        runner = Runner(plan_of("keep-all", model=endpoint.model()).tasks, cache)
        runner.run()
        errors.append(bool(runner.result(runner.tasks[0]).error))
    assert errors == [True, False]


def test_cancelling_sends_no_further_request_and_keeps_whole_conversations(endpoint, monkeypatch):
    monkeypatch.setattr(runners, "PARALLEL_REQUESTS", 1)
    scripts = [script_of(f"hello {n}", "bye") for n in range(3)]
    plan = plan_of("keep-all", "trim", model=endpoint.model(), scripts=scripts)
    runner = Runner(plan.tasks)

    def respond(request):
        if len(endpoint.requests) == 7:
            runner.stop()
        return Reply()

    endpoint.respond = respond
    runner.run()
    assert len(endpoint.requests) == 7
    assert not runner.complete
    assert list(plan.results(runner.result)) == [1]


@pytest.fixture
def in_workers(monkeypatch):
    """Even the smallest comparison gets a worker, and the main process takes no task until the worker has one."""
    sent, taken = [], threading.Event()
    replay_in_worker, lane = runners.replay_in_worker, Runner._lane

    def noted(task, stopped):
        sent.append(task)
        taken.set()
        return replay_in_worker(task, stopped)

    def late(self, waiting, in_worker):
        assert in_worker or taken.wait(120)
        lane(self, waiting, in_worker)

    def turn_on():
        monkeypatch.setattr(runners, "TURNS_WORTH_A_WORKER", 0)
        monkeypatch.setattr(runners, "worker_count", lambda: 1)
        monkeypatch.setattr(runners, "replay_in_worker", noted)
        monkeypatch.setattr(Runner, "_lane", late)
        return sent

    yield turn_on
    workers.end_workers()


def test_a_worker_gives_the_same_results_and_its_death_a_plain_error(in_workers):
    specs = ("trim:max_turns=2", "summarize:max_turns=2")
    expected, others = compare(SCRIPT, *specs).results[1], set(multiprocessing.active_children())
    workers.end_workers()
    sent, plan = in_workers(), plan_of(*specs)
    runner = Runner(plan.tasks)
    runner.run()
    assert sent
    for found, same in zip(plan.results(runner.result)[1], expected, strict=True):
        assert (rows_of(found), found.transcript.other) == (rows_of(same), same.transcript.other)
        assert [fact.status for fact in found.facts] == [fact.status for fact in same.facts]

    sent.clear()
    runner = Runner(plan_of("trim", "delete", scripts=[script_of(*[said("hello")] * 2000)]).tasks)

    def end_our_worker():
        for worker in set(multiprocessing.active_children()) - others if sent else ():
            worker.terminate()

    with pytest.raises(LabError, match="worker process died"):
        runner.run(end_our_worker)


def test_a_failure_in_a_worker_is_in_the_readers_language(in_workers, monkeypatch):
    example = (ROOT / "examples/keep_numbers.py").read_text()
    Path("broken.py").write_text(example.replace("split_turns(request.messages)", "1 / 0"))
    monkeypatch.setenv("MEMORY_LAB_PLUGINS", str(Path("broken.py").absolute()))
    sent, runner = in_workers(), Runner(plan_of("keep-numbers", "keep-numbers:recent=1").tasks)
    with speaking("zh"):
        runner.run()
    assert "意外" in runner.result(sent[0]).error


def test_batches_that_share_a_cache_replay_a_task_once(endpoint):
    endpoint.respond = lambda request: Reply(delay=0.05)
    cache, tasks = {}, plan_of("keep-all", model=endpoint.model()).tasks
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda visitor: Runner(tasks, cache).run(), range(3)))
    assert len(endpoint.requests) == 4
