"""Forks, retries and repeated clicks."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memory_core.errors import InputError, LabError, Stopped
from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.replay import RunData, continue_in_chat, replay
from memory_core.lab.compare.task import Task
from memory_core.lab.measure.visibility import Boundary, boundary, brought_back
from memory_core.lab.storage.in_memory import MemoryStorage
from memory_core.lab.strategies.choice import choose
from memory_core.lab.strategies.registry import strategies
from tests.support.builders import script_of
from tests.support.endpoint import Reply, text_of
from tests.support.talk import Talk, on_every_checkpointer, system_of, user_lines

KEEP_ALL = choose("keep-all")
PLUGIN = """
from memory_core.plugin import Strategy
from tests.support.talk import PrivateNotes

STRATEGY = Strategy(name="notes", label="Notes", gist="Keeps notes", middleware=lambda: PrivateNotes())
"""


@pytest.fixture
def notes(monkeypatch):
    Path("notes.py").write_text(PLUGIN)
    monkeypatch.setenv("MEMORY_LAB_PLUGINS", str(Path("notes.py").absolute()))
    strategies.cache_clear()


@pytest.fixture
def in_memory(endpoint):
    return Talk(Chats(MemoryStorage()), endpoint.model())


def noted(endpoint):
    return system_of(endpoint.requests[-1]).partition("\n\n")[0].split("\n")[1:]


@on_every_checkpointer
def test_private_state_goes_through_forks_and_edits_until_it_is_cleared(notes, chats, endpoint):
    talk = Talk(chats, endpoint.model(), "notes")
    talk.say("one", "two")
    fork = talk.fork(1, "notes")
    chats.delete(talk.id)
    fork.edit(preferences={"tone": "dry"})
    fork.say("three")
    assert noted(endpoint) == ["one"]
    chats.clear(fork.id)
    fork.say("four", "five")
    assert noted(endpoint) == ["four"]


@on_every_checkpointer
def test_a_run_continues_in_chat_with_its_private_state(notes, chats, endpoint):
    script = script_of("one", "two")
    saved = replay(Task(script, choose("notes"))).model_dump_json()
    made = {continue_in_chat(chats, script, RunData.model_validate_json(saved), "Run", "click").id for _ in "12"}
    [id] = made
    Talk(chats, endpoint.model(), "notes", id).say("three")
    assert noted(endpoint) == ["one", "two"]


def test_a_fork_from_the_latest_turn_keeps_a_deletion_and_an_earlier_one_says_what_returns(in_memory):
    talk = in_memory
    talk.say("one", "two", "three")
    talk.chats.delete_turn(talk.id, 2)
    assert talk.fork(3).stored[::2] == ["one", "three"]
    assert talk.fork(2).stored[::2] == ["one", "two"]
    assert [brought_back(talk.thread.transcript, sequence) for sequence in range(5)] == [[], [], [2], [], []]


@on_every_checkpointer
def test_create_fork_and_delete_are_safe_to_repeat(talk, chats):
    talk.say("one")
    with ThreadPoolExecutor() as pool:
        created = set(pool.map(lambda click: chats.create(KEEP_ALL, token="new").id, "12"))
        forked = set(pool.map(lambda click: chats.fork(talk.id, 1, KEEP_ALL, token="fork").id, "12"))
    for _ in "12":
        chats.delete_turn(talk.id, 1)
    assert len(talk.thread.checkpoints) == 3
    for _ in "12":
        chats.delete(talk.id)
    assert sorted(entry.id for entry in chats.catalogue.entries()) == sorted([*created, *forked])
    assert len(created) == len(forked) == 1


@on_every_checkpointer
def test_a_cut_reply_is_marked_and_can_be_answered_again(talk, chats, endpoint):
    talk.say("one")
    endpoint.queue = [Reply("The number is 48", finish="length"), Reply(""), Reply("The number is 48213.")]
    talk.say("two")
    with pytest.raises(LabError, match="empty"):
        chats.answer_again(talk.id, KEEP_ALL, talk.model)
    assert (talk.stored[-1], talk.thread.transcript.said[-1].ending) == ("The number is 48", "length")
    for _ in "12":
        chats.answer_again(talk.id, KEEP_ALL, talk.model, message_id="click")
    assert user_lines(endpoint.requests[-1]) == ["one", "two"] and "number" not in text_of(endpoint.requests[-1])
    assert (talk.stored[2:], talk.state.counters) == (["two", "The number is 48213."], {"turns": 2})
    talk.fork(2).assert_state_matches_records()
    with pytest.raises(InputError, match="cut short"):
        chats.answer_again(talk.id, KEEP_ALL, talk.model)


def test_a_refusal_is_shown_and_a_withheld_reply_says_why(in_memory, endpoint):
    endpoint.queue = [Reply(refusal="I cannot help with that."), Reply("", finish="content_filter")]
    assert in_memory.say("one") == "I cannot help with that."
    assert in_memory.thread.transcript.said[-1].ending == "refusal"
    with pytest.raises(LabError, match="content filter"):
        in_memory.say("two")


def test_a_stopped_reply_leaves_the_thread_as_it_was_and_the_message_waiting_for_its_model(in_memory, endpoint):
    talk = in_memory

    def stop(token):
        raise Stopped

    talk.say("one")
    with pytest.raises(Stopped):
        talk.say("two", message_id="id", listener=Listener(on_said=stop))
    assert (talk.asked, talk.entry.waiting, talk.entry.sent_to) == (["one"], {"id": "two"}, {"id": talk.model.name})
    talk.say("two", message_id="id")
    assert (user_lines(endpoint.requests[-1]), talk.entry.sent_to) == (["one", "two"], {})


def test_a_recorded_reply_calls_no_model(in_memory, endpoint):
    assert in_memory.say("one", recorded="Noted.") == "Noted."
    assert in_memory.thread.transcript.said[-1].recorded and not endpoint.requests


@pytest.mark.parametrize("pinned", [False, True])
def test_the_boundary_follows_what_was_sent_and_not_what_is_stored(in_memory, endpoint, pinned):
    talk = in_memory
    talk.say("My name is Ada.", "two", "three", strategy="summarize:max_turns=2,keep_turns=1")
    [summary] = boundary(talk.thread.transcript).summaries
    talk.say("four", "five", "six", strategy=f"trim:max_turns={2 + pinned},keep_first={str(pinned).lower()}")
    assert boundary(talk.thread.transcript) == Boundary(5, (3,) * pinned, (summary,) * pinned, (), False)
    assert (summary.text in user_lines(endpoint.requests[-1])) == pinned
    talk.chats.clear(talk.id)
    assert boundary(talk.thread.transcript) == Boundary(None, (), (), (), False)


def test_a_turn_deleted_by_hand_draws_no_boundary(in_memory):
    in_memory.say("one", "two", "three")
    in_memory.chats.delete_turn(in_memory.id, 2)
    assert boundary(in_memory.thread.transcript) is None
