import subprocess
import sys

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from memory_core.lab.agent.playback import NO_RESULT
from memory_core.lab.compare.plan import Plan, estimate, rehearsal
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.runner import Runner
from memory_core.lab.compare.task import Task
from memory_core.lab.measure.prices import list_price, list_pricing
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.lab.strategies.built_in import BUILT_IN
from memory_core.lab.strategies.choice import choose, parse_choice
from tests.support.builders import (
    LOCKER,
    LOOK_UP,
    chatter,
    compare,
    locker_script,
    rows_of,
    run,
    run_live,
    said,
    script_of,
)
from tests.support.endpoint import Reply

SCRIPT = script_of(
    said("My locker code is 7315."),
    said("Look up both.", calls=[({"n": 1}, "row " * 20), ({"n": 2}, "行")]),
    *chatter(2),
    said("Open it.", calls=[({"code": "7315"}, "opened")]),
    greeting="Hello.",
    facts=[LOCKER],
)
SPECS = [choose(strategy.name, **strategy.at_budget(90)).spec for strategy in BUILT_IN]


def numbers(result):
    return result.data.error, rows_of(result), [(*f.by_turn, f.status) for f in result.facts], result.needed


@pytest.mark.parametrize("place", ["sqlite", "postgres", "stock"])
def test_every_checkpointer_gives_the_same_numbers(request, place):
    if place == "postgres":
        request.getfixturevalue("postgres")
    saver = InMemorySaver() if place == "stock" else None
    for spec, in_memory in zip(SPECS, compare(SCRIPT, *SPECS).results[1], strict=True):
        task = Task(SCRIPT, parse_choice(spec), checkpointer="memory" if saver else place)
        assert numbers(Run(SCRIPT, replay(task, saver=saver))) == numbers(in_memory)
        assert len(in_memory.facts) == len(in_memory.needed) == 1


def test_a_replay_writes_checkpoints_and_leaves_none_behind():
    saver, counts = InMemorySaver(), []
    replay(Task(locker_script(2, facts=[]), choose("trim")), lambda: counts.append(len([*saver.list(None)])), saver)
    assert 0 < counts[0] < counts[1]
    assert not [*saver.list(None)]


def test_with_recorded_replies_the_model_only_answers_the_questions(endpoint):
    result = run(SCRIPT, "trim:max_turns=2", endpoint.model())
    assert [request["messages"][-1]["content"] for request in endpoint.requests] == [LOCKER["ask"]]
    assert result.transcript.said == run(SCRIPT).transcript.said


def test_a_live_call_with_no_recorded_result_is_told_so(endpoint):
    endpoint.queue = [Reply(calls=[("look_up", {"n": 9})])]
    _, requests = run_live(endpoint, script_of(said("Look.", calls=[({"n": 1}, "row")]), tools=[LOOK_UP]))
    assert requests[-1]["messages"][-1]["content"] == NO_RESULT


@pytest.mark.parametrize("replies", ["recorded", "live"])
def test_an_estimate_calls_no_model_and_counts_the_requests_to_come(endpoint, replies):
    script = script_of(said("My locker code is 7315."), "no reply", said("third"), facts=[LOCKER])
    plan = Plan({1: script}, [parse_choice("summarize:max_turns=2")], endpoint.model("gpt-6-sol"), replies)
    rehearsed = rehearsal(plan)
    runner = Runner(rehearsed.tasks)
    runner.run()
    expected = estimate(plan, rehearsed, runner.result, Runner(plan.tasks), list_pricing())
    assert not endpoint.requests
    replay(plan.tasks[0])
    assert expected.requests == len(endpoint.requests)
    price = list_price("gpt-6-sol")
    assert price.cost(expected.tokens, 0) < expected.cost < price.cost(0, expected.tokens)


KILLED = """
import os, sys
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.task import Task
from memory_core.logs.script import Script
from memory_core.lab.strategies.choice import choose

replay(Task(Script(turns=["one", "two"]), choose("trim"), checkpointer=sys.argv[1]), lambda: os._exit(9))
"""


@pytest.mark.slow
@pytest.mark.parametrize("place", ["sqlite", "postgres"])
def test_a_killed_replay_s_thread_is_cleared_by_a_later_one_and_a_live_one_s_is_not(request, place):
    if place == "postgres":
        request.getfixturevalue("postgres")
    task, seen = Task(script_of("one", "two"), choose("trim"), checkpointer=place), []

    def threads():
        return {saved.config["configurable"]["thread_id"] for saved in open_storage(place).saver.list(None)}

    def meanwhile():
        if not seen:
            seen.append(threads())
            assert subprocess.run([sys.executable, "-c", KILLED, place], check=False).returncode == 9
            seen.append(threads())
            assert not replay(task).error
            seen.append(threads())

    assert not replay(task, meanwhile).error
    live, with_killed, afterwards = seen
    assert (len(live), len(with_killed), afterwards, threads()) == (1, 2, live, set())
