"""A run: one script replayed through one strategy by a real agent on a real checkpointer."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal
from uuid import uuid4

from langchain_core.messages import AIMessage
from langgraph.checkpoint.base import BaseCheckpointSaver

from memory_core.agent.agent import Agent
from memory_core.agent.draft import Draft
from memory_core.agent.failures import explain
from memory_core.agent.thread import Thread, read_checkpoints
from memory_core.models.choice import ModelChoice
from memory_core.models.recorded import Playback
from memory_core.records import Data, Record
from memory_core.scripts.script import Script
from memory_core.storage.checkpointers import open_storage
from memory_core.storage.memory import scratch_saver
from memory_core.strategies.choice import Choice

Replies = Literal["recorded", "live"]


def digest(script: Script) -> str:
    return sha256(script.model_dump_json().encode()).hexdigest()


@dataclass(frozen=True)
class Task:
    script: Script
    choice: Choice
    model: ModelChoice = ModelChoice()  # noqa: RUF009 - frozen
    replies: Replies = "recorded"
    checkpointer: str = "memory"

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Equal for tasks that make the same run."""
        model = (self.model.name, self.model.summariser, self.model.base_url)
        return (digest(self.script), self.choice.spec, *model, self.replies, self.checkpointer)

    @property
    def size(self) -> int:
        return len(self.script.turns) + len(self.script.facts)


class Recording(Data):
    strategy: str
    settings: dict[str, Any]
    """Those that were given."""
    all_settings: dict[str, Any]
    model: str
    summariser: str
    replies: Replies
    records: tuple[Record, ...] = ()
    questions: tuple[Record, ...] = ()
    """One for each fact, each following the last of `records`."""
    error: str = ""


class Cancelled(Exception):
    """Raised by a progress callback to stop a replay."""


def replay(
    task: Task, on_turn: Callable[[], None] = lambda: None, saver: BaseCheckpointSaver[str] | None = None
) -> Recording:
    """A failure is part of the result, which keeps the turns that were completed."""
    thread = None
    questions: list[Record] = []
    error = ""
    try:
        saver = saver or (scratch_saver() if task.checkpointer == "memory" else open_storage(task.checkpointer).saver)
        thread = Thread(saver, f"replay-{uuid4().hex}")
        final_state = _take_turns(task, thread, on_turn)
        thread.checkpoints = read_checkpoints(saver, thread.id, thread.head)
        questions = _ask_questions(task, thread, final_state, on_turn)
    except Cancelled:
        raise
    except Exception as failure:
        error = explain(failure, task.model)
    finally:
        if thread:
            with suppress(Exception):  # A database that is down has already been reported.
                thread.saver.delete_thread(thread.id)
    return Recording(
        strategy=task.choice.name,
        settings=task.choice.given,
        all_settings=task.choice.settings,
        model=task.model.name,
        summariser=task.model.summariser,
        replies=task.replies if task.script.has_replies else "live",
        records=tuple(step.record for step in thread.checkpoints) if thread else (),
        questions=tuple(questions),
        error=error,
    )


def _agent(task: Task, saver: BaseCheckpointSaver[str], playback: Playback) -> Agent:
    return Agent(task.choice, task.model, saver, task.script.system, task.script.tools, playback=[playback])


def _take_turns(task: Task, thread: Thread, on_turn: Callable[[], None]) -> dict[str, Any]:
    start = Draft(thread.transcript)
    greeting = [AIMessage(task.script.greeting)] if task.script.greeting else []
    for message in greeting:
        start.say(message)
    thread.write(start.finish(greeting, event="Thread started"), greeting)
    playback = Playback(task.script)
    agent = _agent(task, thread.saver, playback)
    for number, turn in enumerate(task.script.turns, 1):
        playback.cue(number, with_replies=task.replies == "recorded")
        agent.take_turn(thread, turn.user)
        on_turn()
    return agent.state(thread) if task.script.facts else {}


def _ask_questions(task: Task, thread: Thread, state: dict[str, Any], on_turn: Callable[[], None]) -> list[Record]:
    if not task.script.facts:
        return []
    saver, playback = scratch_saver(), Playback(task.script)
    playback.cue(len(task.script.turns), with_replies=False)
    agent = _agent(task, saver, playback)
    records = []
    for number, fact in enumerate(task.script.facts):
        records.append(agent.take_turn(thread.twin(saver, str(number)), fact.ask, update=state))
        on_turn()
    return records
