import subprocess
import sys

import pytest

from memory_core.errors import InputError, LabError
from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import Chats
from memory_core.lab.measure.costing import turn_rows
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.stand_in.phrases import SEES_NOTHING
from memory_core.lab.storage.checkpointers import open_storage
from tests.support.endpoint import Reply, is_summary, text_of
from tests.support.programs import ROOT
from tests.support.talk import Talk, on_every_checkpointer, user_lines

SUMMARIZE = "summarize:max_turns=2,keep_turns=1"
PRINT_TABLE = """
import sys
from memory_core.lab.agent.chats import Chats
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.measure.costing import turn_rows
from memory_core.lab.storage.checkpointers import open_storage

for name in sys.argv[1:]:
    chats = Chats(open_storage(name))
    print(turn_rows(chats.thread(chats.catalogue.entries()[0]).transcript, list_pricing()))
"""


@on_every_checkpointer
def test_threads_never_leak(talk, chats, endpoint):
    other = Talk(chats, talk.model)
    talk.say("My name is Ada.", "Set my language to Welsh.")
    assert other.say("What's my name?") in SEES_NOTHING
    assert user_lines(endpoint.requests[-1]) == ["What's my name?"]
    assert "Welsh" not in text_of(endpoint.requests[-1])
    assert "Ada" in talk.say("Who am I?")
    assert "What's my name?" not in text_of(endpoint.requests[-1])


def test_the_strategy_can_change_between_turns(talk, endpoint):
    talk.say("one", "two")
    for text, strategy, sent in [
        ("three", "trim:max_turns=1", ["three"]),
        ("four", "keep-all", ["one", "two", "three", "four"]),
        ("five", "delete:max_turns=2", ["four", "five"]),
        ("six", "keep-all", ["four", "five", "six"]),
    ]:
        talk.say(text, strategy=strategy)
        assert user_lines(endpoint.requests[-1]) == sent
        assert talk.entry.strategy == strategy
    assert talk.asked == ["one", "two", "three", "four", "five", "six"]


def test_only_the_agents_reply_is_streamed(talk, endpoint):
    talk.say("one", "two")
    endpoint.queue += [Reply("A private recap."), Reply(calls=[("read_session_state", {})]), Reply("Here you are.")]
    tokens, said = [], []
    talk.say("three", strategy=SUMMARIZE, listener=Listener(tokens.append, said.append))
    assert list(filter(None, tokens)) == ["Here ", "you ", "are."]
    assert [message.role for message in said] == ["assistant", "tool", "assistant"]
    assert "A private recap." in text_of(endpoint.requests[-1])


@on_every_checkpointer
def test_records_give_back_every_request_exactly(talk, endpoint):
    talk.say("My name is Ada.", "Look up my details", "Set my tone to dry and my language to Welsh", strategy=SUMMARIZE)
    talk.say("Read the session state", "Bye", strategy="clear-tools:max_tokens=50,keep_results=0")
    transcript = talk.thread.transcript
    recorded = [
        [message.text for message in transcript.messages([sent.request.system, *sent.history])]
        for turn in transcript.turns
        for sent in turn.sent
    ]
    assert recorded == [[m["content"] or "" for m in request["messages"]] for request in endpoint.agent_requests]
    assert sum(len(record.summaries) for record in transcript.records) == sum(map(is_summary, endpoint.requests)) > 0


def test_a_new_process_reads_the_same_table(postgres, endpoint):
    tables = []
    for name in ("sqlite", "postgres"):
        talk = Talk(Chats(open_storage(name)), endpoint.model(), SUMMARIZE)
        talk.say("我叫小明。", "Look up my details", "three")
        talk.chats.delete_turn(talk.id, 3)
        talk.say("four", strategy="trim:max_turns=1")
        tables.append(turn_rows(talk.chats.thread(talk.entry).transcript, list_pricing()))
    command = [sys.executable, "-c", PRINT_TABLE, "sqlite", "postgres"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == list(map(str, tables))
    assert [row.action for row in tables[0]][:3] == ["", "", "summarised"]


def test_a_message_sent_twice_is_answered_once(talk, endpoint):
    talk.say("hello", "hello", message_id="same")
    assert talk.asked == ["hello"] and len(endpoint.requests) == 1


@on_every_checkpointer
def test_threads_are_titled_renamed_and_deleted(talk, chats):
    talk.say("Plan a trip", "To Rome")
    newer = Talk(chats)
    assert [entry.title for entry in chats.catalogue.entries()] == ["New thread", "Plan a trip"]
    chats.rename(talk.id, "Rome")
    chats.delete(newer.id)
    assert [entry.title for entry in chats.catalogue.entries()] == ["Rome"]
    with pytest.raises(LabError, match="has been deleted"):
        newer.say("hello")
    with pytest.raises(InputError, match="empty"):
        talk.say(" \n")


@on_every_checkpointer
def test_characters_that_databases_refuse_are_replaced_wherever_they_enter(chats, endpoint):
    odd, clean = "a\0b\ud83d", "a\ufffdb\ufffd"
    talk = Talk(chats, endpoint.model(), title=odd, user=odd)
    talk.edit(business={odd: odd})
    endpoint.queue += [Reply(calls=[("set_preference", {"name": odd, "value": odd, "extra": 10**30})]), Reply(odd)]
    assert talk.say(odd) == clean
    assert (talk.entry.title, talk.entry.user, talk.asked) == (clean, clean, [clean])
    assert talk.state.business == talk.state.preferences == {clean: clean}
    talk.assert_state_matches_records()
