import threading
from dataclasses import replace

import pytest

from memory_core.errors import LabError
from memory_core.lab.agent.chats import Chats
from memory_core.lab.agent.meter import MAX_REQUESTS_IN_A_TURN
from memory_core.lab.agent.tools import SAMPLE_USERS
from memory_core.lab.failures import explain
from memory_core.lab.models.model_choice import check_connection, real_model
from memory_core.lab.storage.checkpointers import open_storage
from tests.support.endpoint import Reply, text_of
from tests.support.programs import free_port
from tests.support.talk import Talk, on_every_checkpointer, user_lines

SUMMARIZE = "summarize:max_turns=1"
LOOK_UP = Reply(calls=[("look_up_user_details", {})])
FAILURES = [
    (Reply("Incorrect API key provided", status=401), "rejected the API key"),
    (Reply(status=403), "not allowed"),
    (Reply(status=404), "does not know this model"),
    (Reply(status=429), "rate limit"),
    (Reply(status=500), "error of its own"),
    (Reply("Half an answer", cut_off=True), "cut off"),
    (Reply("Input tokens exceed the configured limit: context_length_exceeded", status=400), "context window"),
    (Reply("request (5000 tokens) exceeds the available context size", status=400), "context window"),
    (Reply("This model does not support tools", status=400), "It said: “This model does not support"),
    (Reply(""), "empty reply"),
    (Reply(calls=[("set_preference", "not json")]), "cannot be read"),
]


def failure_of(talk, text, **options):
    with pytest.raises(Exception) as caught:
        talk.say(text, message_id=text, **options)
    return explain(caught.value, options.get("model", talk.model))


def assert_waits_and_retries(talk, endpoint, text):
    before = talk.asked
    assert talk.entry.waiting == {text: text}
    endpoint.respond = lambda request: Reply("Fine.")
    assert talk.say(text, message_id=text) == "Fine."
    assert user_lines(endpoint.requests[-1]) == talk.asked == [*before, text]
    assert talk.entry.waiting == {}
    assert talk.state.counters["turns"] == len(before) + 1
    talk.assert_state_matches_records()


def test_each_provider_failure_is_plain_and_can_be_retried(chats, endpoint):
    talk = Talk(chats, endpoint.model(key="a-wrong-key"))
    talk.say("hello")
    for number, (reply, expected) in enumerate(FAILURES):
        endpoint.queue += [LOOK_UP] * (number % 2)  # Every other one strikes after a tool has run.
        endpoint.respond = lambda request, reply=reply: reply
        assert expected in failure_of(talk, f"attempt {number}")
        assert_waits_and_retries(talk, endpoint, f"attempt {number}")


@pytest.mark.parametrize("stalls", ["before the reply", "in mid-reply"])
def test_a_timeout(talk, endpoint, stalls):
    hold = threading.Event()
    endpoint.respond = lambda request: Reply("a b", hold=hold) if stalls == "in mid-reply" else Reply("a", delay=2)
    assert "took too long" in failure_of(talk, "hello", model=replace(talk.model, timeout=0.1))
    hold.set()
    assert_waits_and_retries(talk, endpoint, "hello")


def test_an_endpoint_that_is_down(talk, endpoint):
    assert "cannot be reached" in failure_of(talk, "hello", model=real_model("m", f"http://127.0.0.1:{free_port()}/v1"))
    assert_waits_and_retries(talk, endpoint, "hello")


def test_an_empty_summary_replaces_nothing(talk, endpoint):
    talk.say("My name is Ada.")
    endpoint.queue.append(Reply(" "))
    talk.say("hello", strategy=SUMMARIZE)
    assert "empty summary" in talk.thread.transcript.records[-1].summary_error
    assert user_lines(endpoint.requests[-1]) == ["My name is Ada.", "hello"]


@on_every_checkpointer
def test_a_failure_after_a_summary_takes_the_summary_back(talk, endpoint):
    talk.say("My name is Ada.")
    endpoint.queue += [Reply("A recap."), Reply(status=401)]
    assert "wants an API key" in failure_of(talk, "hello", strategy=SUMMARIZE)
    assert "A recap." in text_of(endpoint.requests[-1])
    assert_waits_and_retries(talk, endpoint, "hello")


@on_every_checkpointer
def test_a_failing_tool_undoes_what_its_neighbour_changed(talk, endpoint, monkeypatch):
    class Unprintable:
        def __str__(self):
            raise OSError(5, "Input/output error", "accounts")

    monkeypatch.setitem(SAMPLE_USERS, "user-1", Unprintable())
    endpoint.queue.append(Reply(calls=[("set_preference", {"name": "tone", "value": "dry"}), *LOOK_UP.calls]))
    assert failure_of(talk, "hello").startswith("The tool look_up_user_details failed. accounts cannot be used")
    assert_waits_and_retries(talk, endpoint, "hello")
    assert talk.state.preferences == {}


def test_the_model_is_told_about_its_own_bad_calls(talk, endpoint):
    endpoint.queue += [Reply(calls=[("no_such_tool", {}), ("set_preference", {"name": "tone"})]), Reply("Sorry.")]
    assert talk.say("hello") == "Sorry."
    unknown, incomplete = (message["content"] for message in endpoint.requests[-1]["messages"][-2:])
    assert "not a valid tool" in unknown and "value" in incomplete
    talk.assert_state_matches_records()


def test_a_model_that_never_stops_calling_tools_is_stopped(endpoint):
    talk = Talk(Chats(open_storage("memory")), endpoint.model())
    endpoint.respond = lambda request: LOOK_UP
    assert "still calling tools" in failure_of(talk, "hello")
    assert len(endpoint.requests) == MAX_REQUESTS_IN_A_TURN + 1
    assert_waits_and_retries(talk, endpoint, "hello")


@pytest.mark.parametrize(("strategy", "requests"), [("keep-all", 2), (SUMMARIZE, 4)])
def test_a_server_error_is_retried_once_and_no_more(endpoint, strategy, requests):
    talk = Talk(Chats(open_storage("memory")), endpoint.model())
    talk.say("one")
    endpoint.respond = lambda request: Reply(status=500)
    assert "error of its own" in failure_of(talk, "two", strategy=strategy)
    assert len(endpoint.requests[1:]) == requests


@on_every_checkpointer
def test_a_waiting_message_outlasts_later_turns_until_it_is_discarded(talk, endpoint):
    endpoint.queue.append(Reply(status=401))
    failure_of(talk, "first")
    talk.say("second")
    assert user_lines(endpoint.requests[-1]) == ["second"] and talk.entry.waiting == {"first": "first"}
    talk.chats.discard(talk.id, "first")
    assert talk.entry.waiting == {}


def test_the_connection_check_names_the_model_that_failed(endpoint):
    endpoint.respond = lambda request: Reply("OK", status=404 if request["model"] == "small" else 200)
    check_connection(endpoint.model())
    with pytest.raises(LabError, match=r"^small: The endpoint does not know"):
        check_connection(endpoint.model(summariser="small"))
