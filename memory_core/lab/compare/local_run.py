"""Prepares a comparison whose model runs on this computer: adds Keep all, and estimates the time."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from memory_core.lab.compare.plan import Plan, rehearsal
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.runner import Find, Runner
from memory_core.lab.compare.task import Task
from memory_core.lab.models.local.speed import time_estimate
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.strategies.choice import Choice, choose
from memory_core.lab.strategies.registry import BASELINE
from memory_core.records.record import Message

ASSUMED_REPLY_TOKENS = 30


def with_keep_all(choices: Sequence[Choice], model: ModelChoice) -> list[Choice]:
    """Add Keep all at the end for a local model, whose score means little without the one that it gets there."""
    is_missing = model.local and all(choice.name != BASELINE for choice in choices)
    return [*choices, choose(BASELINE)] if is_missing else list(choices)


def rehearse_and_time(plan: Plan) -> str:
    """Run a plan with the stand-in, and say from that how long it takes with its local model."""
    rehearsed, runner = rehearsal(plan), Runner()
    runner.run(lambda: None, lambda find: [task for task in rehearsed.tasks if not find(task)])
    return time_of_plan(plan, rehearsed, runner.result)


def time_of_plan(plan: Plan, rehearsed: Plan, find_rehearsal: Find) -> str:
    """Say how long a plan takes at its local model's measured speed.

    Args:
        plan: The plan, whose model is a local one.
        rehearsed: The same work for the stand-in, which shows what the model will be sent.
        find_rehearsal: Gives the finished run of each of the rehearsal's tasks.
    """
    read = written = 0
    for number, row in rehearsed.results(find_rehearsal).items():
        for task, run in zip(plan.row(number), row, strict=True):
            for record in [*run.transcript.records, *run.data.questions]:
                read += sum(usage.input_tokens for usage in record.summaries)
                written += sum(usage.output_tokens for usage in record.summaries)
            previous: list[Message] = []
            for request in _requests_for_the_model(task, run):
                read += _tokens_after_shared_start(request, previous)
                written += ASSUMED_REPLY_TOKENS
                previous = request
    return time_estimate(plan.model.name, read, written)


def _requests_for_the_model(task: Task, run: Run) -> Iterator[list[Message]]:
    """Yield the request of each turn that is not played back from the script, and of each question."""
    for turn, scripted in zip(run.transcript.turns, task.script.turns, strict=False):
        if task.replies == "live" or scripted.assistant is None:
            yield run.transcript.request_messages(turn.sent[-1])
    for question in run.data.questions:
        asked = run.transcript.followed_by(question)
        yield asked.request_messages(asked.turns[-1].sent[0])


def _tokens_after_shared_start(request: list[Message], previous: list[Message]) -> int:
    """Count what the model has to read. It has the previous request in its cache, and is sent no tool schemas."""
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(request, previous, strict=False))))
    return sum(message.tokens for message in request[shared:] if message.role != "schemas")
