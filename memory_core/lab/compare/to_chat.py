"""A run as a chat thread, to go on talking where its script ended."""

from memory_core.errors import InputError
from memory_core.lab.agent.chats import DEFAULT_USER, Chats, first_state
from memory_core.lab.agent.thread import Thread
from memory_core.lab.compare.recording import Recording
from memory_core.lab.storage.catalogue import Entry
from memory_core.lab.strategies.choice import choose
from memory_core.lab.strategies.registry import BASELINE, is_known
from memory_core.logs.script import Script
from memory_core.text.language import _


def continue_in_chat(chats: Chats, script: Script, recording: Recording, title: str, token: str = "") -> Entry:
    """Under the run's strategy, or keeping everything when that one is not loaded. See `Chats.create` for `token`."""
    known = is_known(recording.strategy)
    if not recording.records:
        raise InputError(_("This run failed before its first turn, so there is nothing to continue."))
    if known and recording.private is None:
        raise InputError(_("This strategy keeps state that is not plain JSON, so its run cannot continue in chat."))
    choice = choose(recording.strategy, **recording.settings) if known else choose(BASELINE)

    def fill(thread: Thread) -> None:
        state, last = first_state(DEFAULT_USER), recording.records[-1]
        for record in recording.records:
            counted = state.model_copy(update={"counters": {"turns": record.turn or 0}})
            thread.copy_in(record, counted, recording.private if known and record is last else None)

    return chats.create_with(fill, choice, title, script.system, token)
