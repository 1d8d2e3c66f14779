import pytest

from memory_core.errors import InputError
from memory_core.lab.agent.tools import SAMPLE_USERS
from memory_core.lab.strategies.registry import strategies
from tests.support.endpoint import Reply, text_of
from tests.support.talk import Talk, on_every_checkpointer, system_of


@on_every_checkpointer
def test_edited_state_persists_and_reaches_the_prompt(talk, endpoint):
    talk.say("Set my tone to dry")
    talk.edit(user_id="user-2", preferences={"units": "metric"}, business={"plan": "pro"}, counters={"turns": 40})
    talk.say("one", "two")
    system = system_of(endpoint.requests[-1])
    assert all(text in system for text in ("user-2", "units: metric", "pro", "turns so far: 42"))
    assert talk.state.session_start and talk.state.session_start in system
    assert "dry" not in system and "web chat" not in system
    assert [turn.number for turn in talk.thread.transcript.turns] == [1, 2, 3]


def test_state_survives_every_strategy_while_the_same_thing_said_does_not(talk, endpoint):
    talk.say("My drink is cocoa.", "Set my language to Welsh")
    for name, strategy in strategies().items():
        by_turns = "max_turns" in strategy.settings.model_fields
        assert "Welsh" in talk.say("What language do I prefer?", strategy=f"{name}:max_turns=1" if by_turns else name)
        assert "preferred language: Welsh" in system_of(endpoint.requests[-1])
    assert "cocoa" in text_of(endpoint.requests[0]) and "cocoa" not in text_of(endpoint.requests[-1])


def test_the_stand_in_trusts_the_state_over_an_older_message(chats):
    talk = Talk(chats)
    talk.say("Set my language to Welsh")
    talk.edit(preferences={"language": "Breton"})
    assert "Breton" in talk.say("What's my language?")


def test_the_user_comes_from_the_runtime_context_and_not_from_the_model(chats, endpoint):
    talk = Talk(chats, endpoint.model(), user="user-2")
    endpoint.queue.append(Reply(calls=[("look_up_user_details", {"user_id": "user-1"})]))
    talk.say("hello")
    assert SAMPLE_USERS["user-2"] in endpoint.requests[-1]["messages"][-1]["content"]
    assert "runtime" not in str(endpoint.requests[0]["tools"])
    talk.edit(user_id="user-1")
    assert SAMPLE_USERS["user-1"] in talk.say("Look up my details")


@on_every_checkpointer
def test_parallel_commands_all_land_and_a_tool_reads_them_back(talk, endpoint):
    settings = [("tone", "dry"), ("language", "Welsh"), ("tone", "warm")]
    calls = [("set_preference", {"name": name, "value": value}) for name, value in settings]
    endpoint.queue += [Reply(calls=calls), Reply(calls=[("read_session_state", {})])]
    talk.say("hello")
    assert talk.state.preferences == {"tone": "warm", "language": "Welsh"}
    assert talk.state.counters == {"turns": 1, "preference changes": 3}
    assert "- preferred language: Welsh" in endpoint.requests[-1]["messages"][-1]["content"]
    talk.assert_state_matches_records()


@pytest.mark.parametrize("fields", [{"user_id": " "}, {"counters": {"turns": 2**64}}])
def test_an_impossible_state_is_refused(talk, fields):
    with pytest.raises(InputError):
        talk.edit(**fields)
    assert len(talk.thread.checkpoints) == 1
