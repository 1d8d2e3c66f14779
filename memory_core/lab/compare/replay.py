"""A run: one script replayed through one strategy by a real agent on a real checkpointer."""

import ctypes
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.memory import InMemoryStore

from memory_core.lab.agent.agent import Agent
from memory_core.lab.agent.draft import Draft
from memory_core.lab.agent.failures import explain
from memory_core.lab.agent.history import read_checkpoints
from memory_core.lab.agent.messages import storable
from memory_core.lab.agent.thread import Thread
from memory_core.lab.compare.recording import Recording, Replies
from memory_core.lab.compare.scratch import scratch_thread
from memory_core.lab.measure.facts import asked_facts
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.models.recorded import Playback
from memory_core.lab.strategies.choice import Choice
from memory_core.logs.script import Script, per_script
from memory_core.text.language import speaking


@per_script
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
        return (digest(self.script), self.choice.key, *model, self.replies, self.checkpointer)

    @property
    def only_computes(self) -> bool:
        """It waits for no model and no database."""
        return self.model.offline and self.checkpointer == "memory"

    @property
    def size(self) -> int:
        return len(self.script.turns) + len(asked_facts(self.script))


def replay(
    task: Task, on_turn: Callable[[], None] = lambda: None, saver: BaseCheckpointSaver[str] | None = None
) -> Recording:
    """A failure is part of the result, which keeps the turns that were completed. `on_turn` may raise `Stopped`."""
    thread = None
    ending: dict[str, Any] = {}
    try:
        with _on_one_core(task), scratch_thread(task.checkpointer, saver) as thread:
            ending = _play(task, thread, on_turn)
    except Exception as failure:
        ending = {"error": explain(failure, task.model)}
    with speaking("en"):  # What is stored is never translated.
        label = task.choice.label
    return Recording(
        label=label,
        strategy=task.choice.name,
        settings=task.choice.given,
        all_settings=task.choice.settings,
        model=task.model.name,
        summariser=task.model.summariser,
        provider=task.model.provider,
        replies=task.replies if task.script.has_replies else "live",
        records=tuple(checkpoint.record for checkpoint in thread.checkpoints) if thread else (),
        **ending,
    )


@contextmanager
def _on_one_core(task: Task) -> Iterator[None]:
    """LangGraph waits for a new thread at each checkpoint and tool call. Across cores, that is 30% of a replay."""
    if sys.platform != "linux" or not task.only_computes:
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {ctypes.CDLL(None).sched_getcpu()})  # Of this thread, and of those that it starts.
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _play(task: Task, thread: Thread, on_turn: Callable[[], None]) -> dict[str, Any]:
    script, start = task.script, Draft(thread.transcript)
    greeting = [AIMessage(script.greeting)] if script.greeting else []
    for message in greeting:
        start.say(message)
    thread.write(start.finish(greeting, event="Thread started"), greeting)
    playback, store = Playback(script), InMemoryStore()
    agent = Agent(
        task.choice, task.model, thread.saver, script.system, script.tools, store, (), [playback], playback.clock
    )
    for number, turn in enumerate(script.turns, 1):
        playback.cue(number, with_replies=task.replies == "recorded")
        agent.take_turn(thread, turn.user, pauses=turn.pauses)
        on_turn()
    thread.checkpoints = read_checkpoints(thread.saver, thread.id, thread.head)
    private, questions = _as_json(thread.private()), []
    for fact in asked_facts(script):
        playback.cue_question()
        with _restored(store):
            questions.append(agent.take_turn(thread.branch(), fact.ask, pauses=[0.0]))
        on_turn()
    return {"questions": tuple(questions), "private": private}


@contextmanager
def _restored(store: InMemoryStore) -> Iterator[None]:
    """What a strategy stores while it is asked one question must not reach the next."""
    before = deepcopy(store.search((), limit=sys.maxsize))
    yield
    for item in store.search((), limit=sys.maxsize):
        store.delete(item.namespace, item.key)
    for item in before:
        store.put(item.namespace, item.key, item.value)


def _as_json(values: dict[str, Any]) -> Any:
    try:
        plain = json.loads(json.dumps(values, allow_nan=False))
    except (TypeError, ValueError):
        return None
    return storable(plain) if _keys_are_text(values) else None


def _keys_are_text(value: Any) -> bool:
    """JSON would turn other keys into text, and the strategy would not find them again."""
    if isinstance(value, dict):
        return all(isinstance(key, str) and _keys_are_text(item) for key, item in value.items())
    return not isinstance(value, list | tuple) or all(map(_keys_are_text, value))
