import pytest

from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import Chats
from memory_core.lab.measure.costing import token_split, turn_rows
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.middleware.tokens import count_text, count_tools
from tests.support.endpoint import Reply
from tests.support.talk import Talk

USAGE = {"prompt_tokens": 900, "completion_tokens": 7, "total_tokens": 907}


def last_row(talk):
    return turn_rows(talk.thread.transcript, list_pricing())[-1]


@pytest.mark.parametrize("delivery", ["whole", "streamed", "repeated in every chunk"])
@pytest.mark.parametrize(
    ("extra", "hits"),
    [({}, None), ({"prompt_tokens_details": {"cached_tokens": 640}}, 640), ({"prompt_cache_hit_tokens": 576}, 576)],
)
def test_reported_usage_is_recorded(endpoint, delivery, extra, hits):
    talk = Talk(Chats(open_storage("memory")), endpoint.model())
    endpoint.queue.append(Reply("Three short words", usage=USAGE | extra, running_usage=delivery.startswith("rep")))
    talk.say("hello", listener=Listener(None if delivery == "whole" else lambda token: None))
    assert endpoint.requests[0]["stream"] == (delivery != "whole")
    row = last_row(talk)
    assert (row.token_source, row.input_tokens, row.output_tokens) == ("reported", 900, 7)
    assert row.reported_cached_tokens == hits


def test_without_a_report_the_request_is_counted(talk, endpoint):
    reply = talk.say("hello")
    [request] = endpoint.requests
    counted = 3 + count_tools(request["tools"]) + sum(4 + count_text(m["content"]) for m in request["messages"])
    row, transcript = last_row(talk), talk.thread.transcript
    assert (row.token_source, row.input_tokens, row.output_tokens) == ("counted", counted, count_text(reply))
    assert sum(token_split(transcript, transcript.turns[0].sent[0]).values()) == counted


def test_the_summariser_is_its_own_model_and_is_metered_apart(chats, endpoint):
    talk = Talk(chats, endpoint.model(summariser="small"), "summarize:max_turns=1")
    talk.say("one")
    endpoint.queue += [Reply("Recap", usage={"prompt_tokens": 55, "completion_tokens": 3}), Reply("Hi", usage=USAGE)]
    talk.say("two")
    assert [request["model"] for request in endpoint.requests] == ["big", "small", "big"]
    row = last_row(talk)
    assert (row.summary_input_tokens, row.summary_output_tokens, row.input_tokens, row.model_calls) == (55, 3, 900, 1)
