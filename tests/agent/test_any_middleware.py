"""Middleware that the lab did not write is recorded and scored by what the model really received."""

import pytest
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelRetryMiddleware,
    SummarizationMiddleware,
    TodoListMiddleware,
    ToolCallLimitMiddleware,
    before_model,
    dynamic_prompt,
    wrap_model_call,
    wrap_tool_call,
)
from langchain_core.messages import HumanMessage, ToolMessage, convert_to_messages
from langchain_core.messages.utils import convert_to_openai_messages

from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.saved import is_consistent
from memory_core.lab.compare.task import Task
from memory_core.lab.measure.facts import follow_facts
from memory_core.lab.measure.needed import needed_values
from memory_core.lab.strategies.choice import own_choice
from memory_core.records.transcript import Transcript
from tests.support.builders import LOCKER, LOOK_UP, OFFLINE, chatter, said, script_of
from tests.support.endpoint import Reply
from tests.support.talk import PrivateNotes, current_turn, on_every_checkpointer, system_of

CODE = said("My locker code is 7315.")
OPEN = said("Open it.", calls=[({"code": "7315"}, "opened")])
SCRIPT = script_of(CODE, *chatter(2), OPEN, *chatter(1), system="Be brief.", tools=[LOOK_UP], facts=[LOCKER])


class Played:
    def __init__(self, *middleware, script=SCRIPT, model=OFFLINE, build=None, **task):
        choice = own_choice("ours", build or (lambda helper: list(middleware)))
        self.data = replay(Task(script, choice, model, **task))
        assert not self.data.error
        assert is_consistent(script, self.data)
        self.transcript = Transcript(self.data.records)
        self.facts = follow_facts(script, self.transcript, self.data.questions)
        self.needed = needed_values(self.transcript, script.system)
        self.histories = [sent.history for sent in self.transcript.requests]


@wrap_model_call
def only_this_turn(request, handler):
    return handler(request.override(messages=current_turn(request.messages)))


@dynamic_prompt
def users_words_in_the_prompt(request):
    return "\n".join([request.system_prompt, *(m.text for m in request.state["messages"] if m.type == "human")])


def test_memory_in_the_system_prompt_counts():
    played = Played(users_words_in_the_prompt, only_this_turn)
    assert [(fact.status, fact.at_risk) for fact in played.facts] == [("carried", True)]
    assert [(value.missing, value.at_risk) for value in played.needed] == [(False, True)]


@pytest.mark.parametrize("script_says", [True, False])
def test_a_prompt_s_fixed_words_are_no_memory(script_says):
    @dynamic_prompt
    def instructions(request):
        return f"{request.system_prompt} Turn {len(request.state['messages'])}." + "\nRoom 7315." * (not script_says)

    script = script_of(*chatter(1), CODE, *chatter(1), system="Room 7315." if script_says else "Hi.", facts=[LOCKER])
    assert Played(instructions, only_this_turn, script=script).facts[0].status == "lost"


@on_every_checkpointer
def test_questions_are_asked_with_the_private_state_and_do_not_see_each_other(checkpointer, endpoint):
    facts = [LOCKER, {"ask": "And the first topic?", "expect": "topic a"}, {"ask": "Next?", "expect": "topic b"}]
    script = script_of(CODE, *chatter(2), facts=facts)
    played = Played(PrivateNotes(), script=script, model=endpoint.model(), checkpointer=checkpointer)
    assert [fact.status for fact in played.facts] == ["carried"] * 3
    notes = [turn.user for turn in script.turns]
    assert [system_of(request).split("\n") for request in endpoint.requests] == [["Notes:", *notes]] * 3
    assert played.data.private == {"notes": notes}


def test_what_one_question_puts_in_the_store_does_not_reach_the_next(endpoint):
    @wrap_model_call
    def in_the_store(request, handler):
        store, text = request.runtime.store, request.messages[-1].text
        notes = sorted(item.key for item in store.search(("notes",), limit=99))
        store.put(("notes",), text, {})
        return handler(request.override(system_prompt="\n".join(notes), messages=request.messages[-1:]))

    script = script_of(CODE, facts=[LOCKER, {"ask": "Again?", "expect": "7315"}])
    played = Played(in_the_store, script=script, model=endpoint.model())
    assert [fact.status for fact in played.facts] == ["carried"] * 2
    assert list(map(system_of, endpoint.requests)) == [CODE["user"]] * 2


def test_langchain_s_summariser_gets_a_summary_from_the_stand_in():
    played = Played(
        build=lambda helper: [SummarizationMiddleware(helper, trigger=("messages", 5), keep=("messages", 1))]
    )
    assert played.facts[0].status == "carried"
    assert [turn.record.summarised for turn in played.transcript.turns[:3]] == [False, False, True]


@pytest.mark.parametrize("replaces", [False, True])
def test_a_helper_s_call_is_billed_but_is_a_summary_only_if_it_replaces_messages(replaces):
    def build(helper):
        @wrap_model_call
        def asks(request, handler):
            recap = HumanMessage(helper.invoke([*request.messages, HumanMessage("Sum it up.")]).text)
            return handler(request.override(messages=[recap] * replaces + request.messages[-1:]))

        return [asks]

    record = Played(build=build, script=script_of(CODE, *chatter(1))).transcript.turns[-1].record
    assert (len(record.summaries), record.summarised) == (1, replaces)


def test_copies_of_messages_are_traced_to_what_was_said():
    @wrap_model_call
    def copies(request, handler):
        plain = convert_to_openai_messages(request.messages[-5:] if len(request.messages) > 9 else request.messages)
        return handler(request.override(messages=convert_to_messages(plain)))

    assert Played(copies).histories == [((0, stop),) for stop in (1, 3, 5, 7, 9)] + [((6, 11),)]


def test_a_message_changed_in_place_is_no_longer_what_was_said():
    @before_model
    def redacts(state, runtime):
        if len(state["messages"]) > 3:
            state["messages"][0].content = "Redacted."

    played = Played(redacts)
    assert played.facts[0].by_turn[1:3] == ("sent", "lost")
    assert played.transcript.messages(played.transcript.stored)[0].text == "Redacted."


def test_a_step_sent_twice_is_billed_twice_and_said_once():
    @wrap_model_call
    def twice(request, handler):
        handler(request.override(messages=request.messages[-1:]))
        return handler(request)

    played, plain = Played(twice), Played()
    assert played.transcript.said == plain.transcript.said
    assert [sent.request.discarded for sent in played.transcript.requests] == [True, False] * len(plain.histories)
    assert all(sent.request.usage for sent in played.transcript.requests)
    assert (played.facts[0].status, [value.missing for value in played.needed]) == ("sent", [False])


def test_the_reply_that_middleware_chose_is_the_one_that_was_said(endpoint):
    endpoint.queue = [Reply("First."), Reply("Second.")]
    best_of_two = wrap_model_call(lambda request, handler: [handler(request), handler(request)][0], name="best")
    [turn] = Played(best_of_two, script=script_of("Hello."), model=endpoint.model()).transcript.turns
    assert (turn.record.said[-1].text, turn.record.stored) == ("First.", ((0, 2),))
    assert [sent.request.discarded for sent in turn.sent] == [False, True]


def test_a_retried_failure_is_not_billed(endpoint):
    endpoint.queue = [Reply(""), Reply("Here.")]
    played = Played(ModelRetryMiddleware(initial_delay=0), script=script_of("Hello."), model=endpoint.model())
    assert ([message.text for message in played.transcript.said], len(played.histories)) == (["Hello.", "Here."], 1)


def test_a_strategy_s_own_tool_is_billed_and_runs_for_a_live_model(endpoint):
    todos = [{"content": "Pack", "status": "pending"}]
    endpoint.queue = [Reply(calls=[("write_todos", {"todos": todos})])]
    played = Played(TodoListMiddleware(), script=script_of("Plan."), model=endpoint.model())
    assert played.data.private == {"todos": todos}
    assert played.transcript.said[2].text == endpoint.requests[-1]["messages"][-1]["content"]
    assert "write_todos" in played.transcript.other[played.transcript.requests[0].request.schemas].text


def test_a_call_that_middleware_refuses_keeps_its_place():
    script = script_of(said("Look.", calls=[({"n": 1}, "one"), ({"n": 2}, "two"), ({"n": 3}, "three")]), *chatter(1))
    played = Played(ToolCallLimitMiddleware(run_limit=1), script=script)
    texts = [message.text for message in played.transcript.said]
    assert (texts[2], texts[5], "limit" in texts[3], "limit" in texts[4]) == ("one", "Fine.", True, True)
    assert not played.transcript.other


def test_a_result_that_middleware_shortens_loses_what_was_cut():
    @wrap_tool_call
    def shortens(request, handler):
        return ToolMessage(handler(request).text[:8], tool_call_id=request.tool_call["id"])

    script = script_of(said("Look.", calls=[({}, "a long list, then 7315")]), facts=[LOCKER])
    [fact] = Played(shortens, script=script).facts
    assert (fact.by_request, fact.status, fact.at_risk) == (("unsaid", "lost"), "lost", True)


def test_middleware_that_waits_for_a_person_is_named_as_the_cause():
    choice = own_choice("ours", lambda helper: [HumanInTheLoopMiddleware({"look_up": True})])
    assert "wait for a person" in replay(Task(SCRIPT, choice)).error


def test_a_turn_whose_words_are_in_a_note_is_not_called_forgotten():
    @wrap_model_call
    def notes_the_first(request, handler):
        note = HumanMessage(f"User: {request.messages[0].text}", additional_kwargs={"lc_source": "note"})
        return handler(request.override(messages=[note, request.messages[-1]]))

    facts = [{"ask": "What was it?", "source": turn} for turn in (1, 2)]
    played = Played(notes_the_first, script=script_of(CODE, *chatter(2), facts=facts))
    assert [fact.status for fact in played.facts] == ["unknown", "lost"]
