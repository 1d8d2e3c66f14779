"""Against the LLM at MEMORY_LAB_TEST_LLM_URL. It may be a weak one, so nothing here depends on what it says."""

import os

import pytest

from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.task import Task
from memory_core.lab.failures import explain
from memory_core.lab.measure.costing import turn_rows
from memory_core.lab.measure.prices import Price, Pricing
from memory_core.lab.models.model_choice import check_connection, real_model
from memory_core.lab.storage.checkpointers import open_storage
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.script import Script
from memory_core.records.transcript import Transcript
from tests.support.talk import Talk

URL = os.environ.get("MEMORY_LAB_TEST_LLM_URL")
pytestmark = pytest.mark.skipif(not URL, reason="MEMORY_LAB_TEST_LLM_URL is not set")

ANY_PREFIX = Price(model="any", cache_minimum=0)
PRICING = Pricing(agent=ANY_PREFIX, summariser=ANY_PREFIX)
LINES = ["My name is Ada.", "Name a fruit.", "Name a river.", "Name a colour.", "Name a city."]


@pytest.fixture
def model():
    return real_model(os.environ.get("MEMORY_LAB_TEST_LLM_MODEL", "smol"), URL)


@pytest.fixture
def talk(model):
    return Talk(Chats(open_storage("sqlite")), model)


def test_chat_streams_reports_usage_summarises_and_remembers(talk):
    check_connection(talk.model)
    tokens = []
    assert talk.say(LINES[0], listener=Listener(tokens.append)) == "".join(tokens)
    assert len(list(filter(None, tokens))) > 1
    talk.say(LINES[1], strategy="summarize:max_turns=1,summary_tokens=30")
    transcript = talk.thread.transcript
    first, second = turn_rows(transcript, PRICING)
    assert first.token_source == second.token_source == "reported"
    assert second.summary_input_tokens and second.summary_output_tokens
    assert [message.role for message in transcript.messages(transcript.last_history)][:2] == ["summary", "user"]
    talk.chats.remember(talk.id, talk.model)
    talk.say("Hello.", long_term=True)
    assert talk.thread.transcript.turns[-1].sent[0].request.memory_tokens > 0


def test_an_overflow_is_explained_and_leaves_the_thread_usable(talk):
    with pytest.raises(Exception) as caught:
        talk.say("one two three four " * 10_000)  # Beyond the window of a small local server.
    assert "larger than the model's context window" in explain(caught.value, talk.model)
    talk.say("Hello.")
    assert talk.asked == ["Hello."] and len(talk.entry.waiting) == 1


def test_the_simulated_cache_ranks_strategies_as_the_server_does(model):
    script = Script(system="Answer in one word.", turns=LINES, facts=[{"ask": "What is my name?", "expect": "Ada"}])
    shares = []
    for spec in ("keep-all", "trim:max_turns=2"):
        run = replay(Task(script, parse_choice(spec), model, "live"))
        assert not run.error and len(run.questions) == 1
        rows = turn_rows(Transcript(run.records), PRICING)[1:]  # The first turn finds what earlier runs left.
        sent = sum(row.input_tokens for row in rows)
        simulated, reported = sum(row.cached_tokens for row in rows), sum(row.reported_cached_tokens for row in rows)
        print(f"{spec}: {sent} input tokens, cached {simulated} simulated and {reported} reported")
        shares.append((simulated / sent, reported / sent))
    keep_all, window = shares
    assert keep_all[0] > window[0] and keep_all[1] > window[1]
