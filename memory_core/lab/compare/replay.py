"""Replays one script through one strategy with a real agent, and returns the run's data."""

import ctypes
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.memory import InMemoryStore
from pydantic import JsonValue

from memory_core.errors import InputError, LabError
from memory_core.lab.agent.agent import Agent
from memory_core.lab.agent.as_billed import AsBilled
from memory_core.lab.agent.chats import DEFAULT_USER, Chats, first_state
from memory_core.lab.agent.conversion import storable
from memory_core.lab.agent.draft import Draft
from memory_core.lab.agent.playback import Playback
from memory_core.lab.agent.state import is_scratch
from memory_core.lab.agent.thread import Thread, read_checkpoints
from memory_core.lab.compare.as_ran import logged_run, question_after, records_of
from memory_core.lab.compare.task import Replies, Task
from memory_core.lab.failures import explain
from memory_core.lab.measure.facts import asked_facts
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.lab.storage.in_memory import scratch_saver
from memory_core.lab.storage.storage import Storage
from memory_core.lab.storage.thread_catalogue import ThreadEntry
from memory_core.lab.strategies.built_in import OUR_NAMES
from memory_core.lab.strategies.choice import Choice, choose
from memory_core.lab.strategies.registry import AS_RAN, BASELINE, is_known
from memory_core.logs.script import Script, as_ran
from memory_core.records.record import Data, Record
from memory_core.text.language import _, speaking

_RUNNING_REPLAYS = ("replays",)
"""The store's namespace that lists the replays under way, so that what a killed one left can be erased."""
_SEARCH_LIMIT = 100_000


class RunData(Data):
    """Holds a run as plain data, which is how it is saved and passed between processes. `Run` measures it."""

    strategy: str
    settings: dict[str, Any]
    """The settings that the user gave."""
    all_settings: dict[str, Any]
    """Every setting, defaults included."""
    label: str = ""
    model: str
    summariser: str
    provider: str = ""
    replies: Replies
    records: tuple[Record, ...] = ()
    questions: tuple[Record, ...] = ()
    """A turn that asks for each fact that has no `used_at`. Each directly follows the last of `records`."""
    private: dict[str, JsonValue] | None = {}
    """The strategy's own state after the last turn, to continue from. None when it is not plain JSON."""
    error: str = ""
    """Why the replay failed, if it did."""
    break_share: float | None = None
    """The share of turns that were played as following a break, for a strategy that reads the clock."""
    breaks: tuple[int, ...] = ()
    """The numbers of those turns."""


def replay(
    task: Task, on_turn: Callable[[], None] = lambda: None, saver: BaseCheckpointSaver[str] | None = None
) -> RunData:
    """Carry out a task. A failure is not raised: the result has its reason, and the turns that were completed.

    Args:
        task: What to replay.
        on_turn: Called after each turn. It may raise `Stopped`.
        saver: A checkpointer to use in place of the task's.
    """
    thread = None
    outcome: dict[str, Any] = {}
    try:
        if task.choice.name == AS_RAN:
            outcome = _read_logged_run(task.script)
        else:
            with _on_one_core(task), scratch_thread(task.checkpointer, saver) as thread:
                outcome = _play(task, thread, on_turn)
    except Exception as failure:
        outcome = {"error": explain(failure, task.model)}
    if thread:
        outcome["records"] = tuple(checkpoint.record for checkpoint in thread.checkpoints)
    with speaking("en"):  # What is stored is never translated.
        label = task.choice.label
    return RunData(
        label=label,
        strategy=task.choice.name,
        settings=task.choice.given,
        all_settings=task.choice.settings,
        model=task.model.name,
        summariser=task.model.summariser,
        provider=task.model.provider,
        replies=task.replies if task.script.has_replies else "live",
        **outcome,
    )


def _read_logged_run(script: Script) -> dict[str, Any]:
    """Return the fields of `RunData` for the run that the log itself holds, which is read and not replayed."""
    if (ran := as_ran(script)) is None:
        raise InputError(_("The log has no usage for this conversation."))
    records = records_of(script, ran)
    return {"records": records, "questions": [question_after(records, fact.ask) for fact in asked_facts(script)]}


@contextmanager
def _on_one_core(task: Task) -> Iterator[None]:
    """Keep an offline replay's threads on the core that it is running on. Only Linux allows this.

    LangGraph starts a thread, and waits for it, at each checkpoint and tool call. Waking another core for that makes a
    replay markedly slower, as `python -m benchmarks.speed pinning` shows.
    """
    if sys.platform != "linux" or not task.only_computes:
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {ctypes.CDLL(None).sched_getcpu()})  # Of this thread, and of those that it starts.
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def agent_for(
    script: Script, choice: Choice, model: ModelChoice, thread: Thread, playback: Playback, store: InMemoryStore
) -> Agent:
    """Build an agent with the script's prompt and tools, whose recorded replies and results come from `playback`."""
    return Agent(
        choice,
        model,
        thread.saver,
        script.system,
        script.tools,
        store,
        prompt=_as_billed(script, choice),
        playback=[playback],
        clock=playback.clock,
        unlogged_tokens=playback.unlogged_tokens,
        logged_model=script.as_ran.model if script.as_ran else "",
    )


def _as_billed(script: Script, choice: Choice) -> list[AsBilled]:
    """Return the middleware that makes a log's replies weigh what they did, if the strategy could tell."""
    log = logged_run(script)
    if log is None or script.as_ran is None or any(turn.assistant is None for turn in script.turns):
        return []
    may_read_usage = any(name not in OUR_NAMES for name in choice.name.split("+"))
    has_thinking = choice.name != BASELINE and any(request.thinking_characters for request in script.as_ran.requests)
    return [AsBilled(script, log, may_read_usage)] if may_read_usage or has_thinking else []


def play_turns(
    agent: Agent,
    thread: Thread,
    script: Script,
    playback: Playback,
    count: int,
    replies: Replies = "recorded",
    on_turn: Callable[[], None] = lambda: None,
) -> None:
    """Take the script's first `count` turns on an empty thread."""
    start = Draft(thread.transcript)
    greeting = [AIMessage(script.greeting)] if script.greeting else []
    for message in greeting:
        start.say(message)
    thread.write(start.finish(greeting, event="Thread started"), greeting)
    for number, turn in enumerate(script.turns[:count], 1):
        playback.cue(number, with_replies=replies == "recorded")
        agent.take_turn(thread, turn.user, pauses=turn.pauses)
        on_turn()


def _play(task: Task, thread: Thread, on_turn: Callable[[], None]) -> dict[str, Any]:
    """Take every turn, then ask each fact's question. Return the fields of `RunData`, except the records."""
    script = task.script
    share, ignore_times = task.breaks or (None, False)
    breaks = task.breaks.turns_of(script) if task.breaks else ()
    playback, store = Playback(script, breaks, not ignore_times), InMemoryStore()
    agent = agent_for(script, task.choice, task.model, thread, playback, store)
    play_turns(agent, thread, script, playback, len(script.turns), task.replies, on_turn)
    if not is_scratch(thread.saver):  # Report what the database really holds.
        thread.checkpoints = read_checkpoints(thread.saver, thread.id, thread.head)
    private, questions = _plain_json(thread.private()), []
    for fact in asked_facts(script):
        playback.cue_question()
        with _restoring_store(store):
            questions.append(agent.take_turn(thread.branch(), fact.ask, pauses=[0.0]))
        on_turn()
    return {"questions": tuple(questions), "private": private, "break_share": share, "breaks": breaks}


@contextmanager
def _restoring_store(store: InMemoryStore) -> Iterator[None]:
    """Put the store back as it was after the block, so that one question leaves nothing for the next."""
    before = deepcopy(store.search((), limit=sys.maxsize))
    yield
    for item in store.search((), limit=sys.maxsize):
        store.delete(item.namespace, item.key)
    for item in before:
        store.put(item.namespace, item.key, item.value)


def _plain_json(values: dict[str, Any]) -> Any:
    """Return a strategy's state as storable JSON data, or None if JSON cannot hold it faithfully."""
    try:
        plain = json.loads(json.dumps(values, allow_nan=False))
    except (TypeError, ValueError):
        return None
    return storable(plain) if _keys_are_text(values) else None


def _keys_are_text(value: Any) -> bool:
    """Tell whether every dict key is text. JSON would turn other keys into text, and the strategy would miss them."""
    if isinstance(value, dict):
        return all(isinstance(key, str) and _keys_are_text(item) for key, item in value.items())
    return not isinstance(value, list | tuple) or all(map(_keys_are_text, value))


@contextmanager
def scratch_thread(checkpointer: str, saver: BaseCheckpointSaver[str] | None = None) -> Iterator[Thread]:
    """Give an empty thread on the named checkpointer, or on `saver`, and delete the thread after the block."""
    thread_id = f"replay-{uuid4().hex}"
    if saver or checkpointer == "memory":
        saver = saver or scratch_saver()
        try:
            yield Thread(saver, thread_id)
        finally:
            saver.delete_thread(thread_id)
        return
    storage = open_storage(checkpointer)
    _clear_leftovers(storage)
    with storage.writer(thread_id) as saver:
        storage.store.put(_RUNNING_REPLAYS, thread_id, {}, index=False)
        try:
            yield Thread(saver, thread_id)
        finally:
            with suppress(Exception):  # A database that is down has already been reported.
                _erase(storage, thread_id)


def _clear_leftovers(storage: Storage) -> None:
    """Erase the threads of killed replays. A live replay holds its thread's lock, so its thread is skipped."""
    for listed in storage.store.search(_RUNNING_REPLAYS, limit=_SEARCH_LIMIT):
        with suppress(LabError), storage.lock(listed.key, wait=False):
            _erase(storage, listed.key)


def _erase(storage: Storage, thread_id: str) -> None:
    storage.saver.delete_thread(thread_id)
    storage.store.delete(_RUNNING_REPLAYS, thread_id)


def continue_in_chat(chats: Chats, script: Script, run_data: RunData, title: str, token: str = "") -> ThreadEntry:
    """Create a chat thread that goes on where a run ended. If its strategy is not loaded, keep-all is used.

    See `Chats.create` for `token`.
    """
    is_loaded = is_known(run_data.strategy)
    if not run_data.records:
        raise InputError(_("This run failed before its first turn, so there is nothing to continue."))
    if is_loaded and run_data.private is None:
        raise InputError(_("This strategy keeps state that is not plain JSON, so its run cannot continue in chat."))
    choice = choose(run_data.strategy, **run_data.settings) if is_loaded else choose(BASELINE)

    def fill(thread: Thread) -> None:
        """Copy the run's records into the thread. The strategy's own state goes with the last one."""
        state, last = first_state(DEFAULT_USER), run_data.records[-1]
        for record in run_data.records:
            counted = state.model_copy(update={"counters": {"turns": record.turn or 0}})
            thread.copy_in(record, counted, run_data.private if is_loaded and record is last else None)

    return chats.create_with(fill, choice, title, script.system, token)
