"""condense in an ordinary agent. The assertions are on what the model received."""

import asyncio
import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.report.code import export_code
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.source import bundled
from memory_core.middleware.condense import Condense
from memory_core.middleware.tokens import count_tokens
from tests.support.builders import run
from tests.support.endpoint import history_problem

THREAD = {"configurable": {"thread_id": "one"}}
HOUR = 3600


def filler(sentences):
    return "Nothing much is said in this sentence at all. " * sentences


class Model(BaseChatModel):
    replies: list = []
    requests: list = []
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.requests.append(messages)
        return ChatResult(generations=[ChatGeneration(message=self.replies.pop(0))])


class Chat:
    """Each turn has a new agent, as after a restart."""

    def __init__(self, asynchronous=False, **options):
        self.model, self.saver, self.now, self.results = Model(), InMemorySaver(), 0, {}
        self.options, self.asynchronous, self.requests = options, asynchronous, self.model.requests

    def agent(self):
        read = tool("read", description="Reads.")(lambda key: self.results[key])
        middleware = Condense(clock=lambda: self.now, **self.options)
        return create_agent(self.model, [read], middleware=[middleware], checkpointer=self.saver)

    def say(self, text, reply="Fine.", steps=(), pause=0):
        self.now += pause
        for results in steps:
            keys = [f"part{len(self.results) + n}" for n in range(len(results))]
            self.results.update(zip(keys, results, strict=True))
            self.model.replies.append(
                AIMessage("", tool_calls=[{"name": "read", "args": {"key": k}, "id": k} for k in keys])
            )
        self.model.replies.append(AIMessage(reply))
        update = {"messages": [HumanMessage(text) if isinstance(text, str) else text]}
        if self.asynchronous:
            return asyncio.run(self.agent().ainvoke(update, THREAD))
        return self.agent().invoke(update, THREAD)

    @property
    def notes(self):
        return notes_in(self.requests[-1])


def notes_in(request):
    return "\n".join(one.text for one in request if one.additional_kwargs.get("lc_source") == "note")


def two_long_turns(**options):
    chat = Chat(**options)
    chat.say("Hello.", filler(80))
    chat.say("My locker code is 7315.", filler(40) + "Your parcel KX-4471 is in bay 9. " + filler(40))
    chat.say("Go on.", filler(110))
    return chat


@pytest.mark.parametrize(("pause", "folds"), [(60, False), (HOUR, True)])
def test_a_small_fold_waits_until_a_pause_has_emptied_the_cache(pause, folds):
    chat = two_long_turns()
    state = chat.say("And now?", pause=pause)
    assert bool(chat.notes) is folds
    assert len(state["messages"]) == 8 and list(state) == ["messages"]
    if folds:
        assert "User: My locker code is 7315.\nAssistant: Your parcel KX-4471 is in bay 9." in chat.notes
        assert [one.text for one in chat.requests[-1] if one.type == "ai"] == [filler(110)]


def test_a_long_run_folds_rarely_within_its_turn_and_keeps_its_task():
    chat = Chat()
    chat.say("Find the fault.", steps=[[f"Shelf SH-{n:04} is full. " + filler(80)] for n in range(45)])
    rewrites = [after for before, after in pairwise(chat.requests) if after[: len(before)] != before]
    assert 2 <= len(rewrites) <= 6
    assert all(request[0].text == "Find the fault." for request in chat.requests)
    assert max(map(count_tokens, chat.requests)) < 45 * 800 / 2
    sent = "\n".join(one.text for one in chat.requests[-1])
    assert all(f"Shelf SH-{n:04} is full." in sent for n in range(45))


def test_a_history_that_would_not_shrink_is_left_alone():
    chat = Chat()
    for _ in range(6):
        chat.say(filler(100), pause=HOUR)
    assert not chat.notes


def test_async_sends_the_same():
    chats = [two_long_turns(asynchronous=mode) for mode in (False, True)]
    for chat in chats:
        chat.say("And now?", pause=HOUR)
    assert chats[0].notes == chats[1].notes != ""


def test_a_deleted_message_leaves_the_notes_too():
    chat = two_long_turns()
    stored = chat.say("And now?", pause=HOUR)["messages"]
    chat.agent().update_state(THREAD, {"messages": [RemoveMessage(id=one.id) for one in stored[2:4]]})
    chat.say("Again.")
    assert not any("7315" in one.text or "KX-4471" in one.text for one in chat.requests[-1])


def test_pictures_and_instructions_are_sent_as_they_are():
    picture = HumanMessage([{"type": "image", "base64": "AAAA", "mime_type": "image/png"}])
    chat = Chat()
    for message in ("Hello.", picture, SystemMessage("Answer in French."), "Go on."):
        chat.say(message, filler(110))
    chat.say("And now?", pause=HOUR)
    assert sum(one.type == "ai" for one in chat.requests[-1]) == 1
    assert [one.content for one in chat.requests[-1][1:3]] == [picture.content, "Answer in French."]


def test_past_the_limit_the_oldest_notes_go_and_the_task_stays():
    chat, task = Chat(limit_tokens=1000, fold_tokens=200), "Plan the move. " + filler(70)
    chat.say(task)
    for n in range(40):
        chat.say(f"Box BX-{n:03} holds books.", f"I put it on van VN-{n:03}. " + filler(10))
    assert max(count_tokens(request[1:]) for request in chat.requests) <= 1100
    assert chat.requests[-1][0].text == task
    assert "left out" in chat.notes and "BX-000" not in chat.notes
    assert all(value in "\n".join(one.text for one in chat.requests[-1]) for value in ("BX-030", "VN-034"))


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(("written", "noted"), [("The parcel is in the bay.",) * 2, ("", "KX-4471 is in bay 9")])
def test_the_summariser_can_write_the_notes_and_an_empty_one_loses_nothing(asynchronous, written, noted):
    writer = Model(replies=[AIMessage(written)])
    chat = two_long_turns(by_model=True, model=writer, asynchronous=asynchronous)
    for _ in range(8):
        if not chat.notes:
            chat.say("And now?", filler(110), pause=HOUR)
    [asked] = writer.requests
    assert "KX-4471" in asked[-1].text
    assert "User: My locker code is 7315." in chat.notes and noted in chat.notes


def test_the_exported_class_folds_alone_and_builds_no_model_unless_it_calls_one():
    code = export_code(parse_choice("condense:cache_seconds=0"), middleware_only=True)
    assert "ChatOpenAI" in export_code(parse_choice("condense:by_model=true"), middleware_only=True)
    assert "ChatOpenAI" not in code and "memory_core" not in code
    exec(code, exported := {"__name__": "exported"})
    chat = Chat()
    chat.agent = lambda: create_agent(chat.model, middleware=exported["middleware"], checkpointer=chat.saver)
    for text in ("Hello.", "Go on.", "And now?"):
        chat.say(text, filler(110) + "Your parcel is KX-4471.")
    assert chat.notes.endswith("\nAssistant: Your parcel is KX-4471.")


TEXTS = st.one_of(
    st.integers(0, 30).map(filler),
    st.text(max_size=40),
    st.integers(0, 9999).map(lambda n: f"订单 YX{n} 改到十一月十五号。" * 9),
    st.integers(0, 40).map(lambda n: json.dumps([{"id": f"R-{k}", "tags": [[k], {}]} for k in range(n)])),
)
TURNS = st.tuples(TEXTS, st.lists(st.lists(TEXTS, min_size=1, max_size=3), max_size=4), st.sampled_from([0, HOUR]))


@settings(max_examples=10)
@given(st.lists(TURNS, min_size=2, max_size=5), st.integers(1, 400), st.sampled_from([300, 64_000]))
def test_any_request_is_valid_and_bounded_and_notes_only_grow(turns, fold_tokens, limit):
    chat = Chat(fold_tokens=fold_tokens, limit_tokens=limit)
    for number, (reply, steps, pause) in enumerate(turns):
        start = len(chat.requests)
        stored = chat.say(f"Question {number}?", reply or "Fine.", steps, pause)["messages"]
        for request, results in zip(chat.requests[start:], [[], *steps], strict=True):
            assert history_problem(convert_to_openai_messages(request)) is None
            assert {"Question 0?", f"Question {number}?"} <= {one.text for one in request}
            assert [one.text for one in request[len(request) - len(results) :]] == results
            latest = max((n for n, one in enumerate(request) if one.type == "ai"), default=0)
            assert count_tokens(request[:latest]) <= limit + 100
    assert len(stored) == sum(2 + len(steps) + sum(map(len, steps)) for _, steps, _ in turns)
    if limit > 300:
        assert all(notes_in(after).startswith(notes_in(before)) for before, after in pairwise(chat.requests))
        assert all(f"Question {n}?" in "".join(one.text for one in chat.requests[-1]) for n in range(len(turns)))


def test_it_costs_less_than_keeping_all_of_the_coding_run_and_loses_nothing():
    whole, condensed = (run(bundled("coding"), spec) for spec in ("keep-all", "condense"))
    assert condensed.priced(list_pricing()).cost < 0.9 * whole.priced(list_pricing()).cost
    assert condensed.checks.losses == 0
