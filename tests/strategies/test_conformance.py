"""What every strategy must do. One that joins the registry joins these tests."""

import asyncio
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from memory_core.lab.strategies.built_in import BUILT_IN
from memory_core.lab.strategies.choice import choose, stack
from memory_core.lab.strategies.registry import strategies
from memory_core.lab.strategies.strategy import Helpers
from tests.support.builders import LOCKER, LOOK_UP, history, run, said, script_of, scripts_with_calls, speak_the_script
from tests.support.endpoint import Reply, text_of
from tests.support.programs import ROOT
from tests.support.provider_rules import history_problem

EXAMPLE_PLUGINS = os.pathsep.join(
    str(ROOT / "examples" / f"{name}.py") for name in ("keep_numbers", "private_notes", "prompt_notes")
)
NAMES = [*(strategy.name for strategy in BUILT_IN), "clear-tools+summarize", "private-notes", "prompt-notes"]
ACT_WITHIN_A_TURN = {"langchain-summarize", "langchain-clear", "condense"}
RESULT = "The bay is open. " * 12
TURNS = [
    said("My locker code is 7315."),
    *(said(f"Look up bay {bay}.", calls=[({}, RESULT)]) for bay in "AB"),
    *(said(f"Talk about {topic}" + " more" * 30) for topic in ("rain", "wind")),
]
pytestmark = pytest.mark.parametrize("name", NAMES)


@pytest.fixture(autouse=True)
def examples(home, monkeypatch):
    monkeypatch.setenv("MEMORY_LAB_PLUGINS", EXAMPLE_PLUGINS)
    strategies.cache_clear()


def at_budget(name, budget=100, variant=0):
    parts = []
    for strategy in (part.strategy for part in choose(name).parts):
        variants = list(strategy.sweep(budget)) or [strategy.in_chat]
        parts.append(choose(strategy.name, **(strategy.at_budget(budget) | variants[variant % len(variants)])))
    return stack(parts)


def replayed(endpoint, script, choice):
    """The run, and what the agent's model received."""
    endpoint.requests.clear()
    speak_the_script(endpoint, script)
    as_scripted = endpoint.respond
    scripted = {turn.user for turn in script.turns}

    def respond(request):
        """By the latest step, as a strategy may have folded the turn's earlier ones."""
        last = request["messages"][-1]
        if request["model"] == "small":
            return Reply("The user's locker code is 7315.")
        if last["role"] == "user":
            steps[:] = [request["messages"][-1]] if last["content"] in scripted else []
        if not steps:
            return as_scripted(request)
        reply = as_scripted({"messages": steps})
        steps.append({"role": "assistant", "content": ""})
        return reply

    steps, endpoint.respond = [], respond
    result = run(script, choice.spec, endpoint.model(summariser="small"), "live")
    return result, [request for request in endpoint.requests if request["model"] == "big"]


def current_turns(script):
    """For each request, the texts of its turn so far."""
    for turn in script.turns:
        texts = [turn.user]
        yield texts
        for step in turn.steps:
            texts = [*texts, "", *(call.result for call in step.calls)]
            yield texts


@settings(max_examples=4)
@given(scripts_with_calls(4), st.integers(1, 250), st.integers(0, 3))
def test_calls_stay_with_their_results_and_the_current_turn_is_sent(endpoint, name, script, budget, variant):
    _, requests = replayed(endpoint, script, at_budget(name, budget, variant))
    for request, texts in zip(requests, current_turns(script), strict=True):
        assert history_problem(request["messages"]) is None
        whole = texts[-1:] if name in ACT_WITHIN_A_TURN else texts
        assert [message["content"] or "" for message in history(request)[-len(whole) :]] == whole


def test_a_question_is_asked_as_the_next_turn_would_be_and_scored_by_its_request(endpoint, name):
    fact = LOCKER | {"stale": "unspoken mistake"}
    script = script_of(*TURNS, tools=[LOOK_UP], system="Be brief.", facts=[fact])
    result, requests = replayed(endpoint, script, at_budget(name))
    continued = script_of(*TURNS, said(fact["ask"]), tools=[LOOK_UP], system="Be brief.")
    assert requests == replayed(endpoint, continued, at_budget(name))[1]
    assert (result.facts[0].status != "lost") == ("7315" in text_of(requests[-1]))
    if name.endswith(("-notes", "summarize")):
        assert result.facts[0].status == "carried"


def test_an_ordinary_agent_sends_what_the_lab_measured_also_async_and_restarted(endpoint, name):
    choice, script = at_budget(name), script_of(*TURNS, tools=[LOOK_UP], system="Be brief.")
    replayed(endpoint, script, choice)
    saver, look_up = InMemorySaver(), tool("look_up", description="Finds a record.")(lambda: RESULT)
    big, small = (ChatOpenAI(model=model, base_url=endpoint.url, api_key="test-key") for model in ("big", "small"))

    def agent():
        middleware = choice.middleware(Helpers(small))
        return create_agent(big, [look_up], system_prompt=script.system, middleware=middleware, checkpointer=saver)

    def taken():
        requests, endpoint.requests[:] = [request["messages"] for request in endpoint.requests], []
        return requests

    async def restarted_before_each_turn():
        for turn in script.turns:
            await agent().ainvoke({"messages": [("user", turn.user)]}, {"configurable": {"thread_id": "async"}})

    measured, lasting = taken(), agent()
    for turn in script.turns:
        lasting.invoke({"messages": [("user", turn.user)]}, {"configurable": {"thread_id": "sync"}})
    assert taken() == measured
    asyncio.run(restarted_before_each_turn())
    assert taken() == measured
