import random

import pytest

from memory_core.errors import InputError, LabError
from memory_core.lab.agent.conversion import to_plain
from memory_core.lab.agent.thread import Thread
from memory_core.records.transcript import holds
from tests.support.endpoint import Reply, is_summary, text_of
from tests.support.talk import on_every_checkpointer, system_of, user_lines

SUMMARIZE = "summarize:max_turns=2,keep_turns=1"


@on_every_checkpointer
def test_deleting_a_turn_takes_its_tool_calls_and_leaves_earlier_checkpoints(talk, chats, endpoint):
    talk.say("one", "Look up my details", "three")
    chats.delete_turn(talk.id, 2)
    talk.say("four")
    assert user_lines(endpoint.requests[-1]) == ["one", "three", "four"]
    assert "gold member" not in text_of(endpoint.requests[-1])
    assert "Look up my details" in talk.asked and "Look up my details" not in talk.stored
    earlier = Thread(chats.storage.saver, talk.id, talk.thread.checkpoints[:4])
    assert "Look up my details" in [message.text for message in earlier.messages()]


def test_only_a_stored_turn_can_be_deleted_and_only_a_real_step_forked(talk, chats):
    talk.say("one", "two", "three", strategy=SUMMARIZE)
    for turn in (-1, 0, 1, 4):
        with pytest.raises(InputError, match=rf"[Tt]urn {turn}\b"):
            chats.delete_turn(talk.id, turn)
    for step in (-2, -1, 4):
        with pytest.raises(InputError, match="no step"):
            talk.fork(step)
    assert len(talk.thread.checkpoints) == 4 and len(chats.catalogue.entries()) == 1


@on_every_checkpointer
def test_clear_removes_messages_and_summary_but_not_prompt_or_state(talk, endpoint):
    talk.say("Set my language to Welsh", "two", "three", strategy=SUMMARIZE)
    requests = len(endpoint.requests)
    talk.say(" /Clear ", "/clear")
    assert talk.stored == [] and len(endpoint.requests) == requests
    talk.say("four")
    assert [message["role"] for message in endpoint.requests[-1]["messages"]] == ["system", "user"]
    assert system_of(endpoint.requests[-1]).startswith(talk.entry.system)
    assert "Welsh" in system_of(endpoint.requests[-1])


@on_every_checkpointer
def test_a_fork_goes_its_own_way_from_the_state_of_its_turn(talk, endpoint):
    talk.say("one", "Set my tone to dry", "Set my tone to warm", strategy="delete:max_turns=2")
    fork = talk.fork(2)
    fork.say("elsewhere")
    assert user_lines(endpoint.requests[-1]) == ["one", "Set my tone to dry", "elsewhere"]
    assert "preferred tone: dry" in system_of(endpoint.requests[-1])
    assert (fork.entry.strategy, fork.state.counters["turns"]) == ("keep-all", 3)
    talk.say("four")
    assert user_lines(endpoint.requests[-1]) == ["Set my tone to dry", "Set my tone to warm", "four"]


@on_every_checkpointer
def test_a_fork_keeps_its_copy_when_the_original_is_deleted(talk, chats, endpoint):
    talk.say("My name is Ada.", "two", "three", strategy=SUMMARIZE)
    fork, stored, records = talk.fork(3), talk.stored, talk.thread.transcript.records
    chats.delete(talk.id)
    assert (fork.stored, fork.thread.transcript.records) == (stored, records)
    assert "Ada" in fork.say("What's my name?")


@pytest.mark.parametrize("seed", range(2))
@on_every_checkpointer
def test_the_state_is_always_what_the_records_say_is_stored(talk, chats, endpoint, seed):
    chance = random.Random(seed)
    strategies = ["keep-all", "trim:max_turns=1", "delete:max_turns=2", "delete:max_turns=2,keep_first=true", SUMMARIZE]
    texts = ["My code is {}.", "Look up my details {}", "Set my tone to t{} and my pace to slow"]
    actions = ["turn"] * 10 + ["fail"] * 4 + ["delete", "fork", "edit"] * 2 + ["clear"]
    chance.shuffle(actions)
    transcript = talk.thread.transcript
    for number, action in enumerate(["turn", *actions]):
        text, strategy = chance.choice(texts).format(number), chance.choice(strategies)
        stored_turns = [turn.number for turn in transcript.turns if holds(transcript.stored, turn.said.start)]
        if action == "turn":
            talk.say(text, strategy=strategy)
        elif action == "fail":
            endpoint.respond = fail_after_any_summary_and_tools
            with pytest.raises(LabError, match="empty reply"):
                talk.say(f"{text} failed", strategy=strategy)
            endpoint.respond = lambda request: Reply()
        elif action == "delete" and stored_turns:
            chats.delete_turn(talk.id, chance.choice(stored_turns))
        elif action == "fork":
            talk = talk.fork(chance.randint(len(transcript.records) // 2, len(transcript.records) - 1))
        elif action == "edit":
            talk.edit(preferences={"edit": str(number)})
        elif action == "clear":
            chats.clear(talk.id)

        thread = talk.thread
        transcript = thread.transcript
        if action == "turn":
            recorded = [message.text for message in transcript.messages(transcript.last_history)]
            assert recorded == [message["content"] or "" for message in endpoint.requests[-1]["messages"][1:]]
            assert "failed" not in text_of(endpoint.requests[-1])
        assert list(map(to_plain, thread.messages())) == transcript.messages(transcript.stored)
        asked = [message for message in transcript.said if message.role == "user"]
        assert thread.checkpoints[-1].state.counters.get("turns", 0) == len(asked)


def fail_after_any_summary_and_tools(request):
    last = request["messages"][-1]
    goes_on = is_summary(request) or (last["role"] == "user" and not last["content"].startswith("My"))
    return Reply() if goes_on else Reply("")
