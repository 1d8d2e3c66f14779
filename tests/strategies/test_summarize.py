import re

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from memory_core.lab.strategies.choice import choose
from memory_core.lab.strategies.strategy import Helpers
from memory_core.middleware.summary import write_summary
from tests.support.builders import (
    LOOK_UP,
    attempt,
    chatter,
    history,
    locker_script,
    rows_of,
    run,
    run_live,
    said,
    script_of,
    speak_the_script,
    tokens_of,
    user_lines,
)
from tests.support.endpoint import Reply, is_summary, text_of


def summaries(endpoint):
    return [request for request in endpoint.requests if is_summary(request)]


@pytest.mark.parametrize(("name", "status"), [("summarize", "carried"), ("trim", "lost"), ("delete", "lost")])
def test_only_a_summary_carries_an_early_fact(endpoint, name, status):
    result, requests = run_live(endpoint, locker_script(6), f"{name}:max_turns=3")
    carried = status == "carried"
    assert ("7315" in text_of(requests[-1])) is carried
    assert (result.facts[0].status, result.facts[0].answered) == (status, carried)


def test_the_summariser_is_its_own_model_and_its_tokens_are_counted_apart(endpoint):
    endpoint.respond = lambda request: Reply("a short recap" if is_summary(request) else "Fine.")
    result = run(script_of(*chatter(3)), "summarize:max_turns=2", endpoint.model(summariser="small"), "live")
    [request] = summaries(endpoint)
    assert [sent["model"] for sent in endpoint.requests] == ["big", "big", "small", "big"]
    assert [
        (row.model_calls, row.summary_input_tokens, row.summary_output_tokens, row.action) for row in rows_of(result)
    ] == [(1, 0, 0, ""), (1, 0, 0, ""), (1, 3 + tokens_of(request["messages"]), 3, "summarised")]
    assert rows_of(result)[-1].stored_messages == 5


def test_the_summariser_reads_all_of_a_long_history_and_each_earlier_summary(endpoint):
    script = script_of(said("opening" + " word" * 6000), said("second"), said("third"))
    endpoint.respond = lambda request: Reply("first recap\n\nof two paragraphs" if is_summary(request) else "Fine.")
    run_live(endpoint, script, "summarize:max_turns=1")
    first, second = map(text_of, summaries(endpoint))
    assert script.turns[0].user in first
    assert "first recap\n\nof two paragraphs\nUser: second" in second


def test_a_history_too_large_for_the_summariser_is_folded_in_pieces(endpoint):
    def respond(request):
        text = request["messages"][-1]["content"]
        if is_summary(request) and len(text) > 900:
            return Reply("This model's maximum context length is 256 tokens.", status=400)
        return Reply(" ".join(re.findall(r"item\d", text)) if is_summary(request) else "Fine.")

    endpoint.respond = respond
    script = script_of(*(said(f"item{n}" + " more" * 80) for n in range(7)))
    result, requests = run_live(endpoint, script, "summarize:max_turns=6,keep_turns=1")
    assert user_lines(requests[-1])[0].endswith("item0 item1 item2 item3 item4 item5")
    accepted = [request for request in summaries(endpoint) if len(request["messages"][-1]["content"]) <= 900]
    assert len(accepted) > 2
    assert rows_of(result)[-1].summary_input_tokens == sum(3 + tokens_of(r["messages"]) for r in accepted)


@pytest.mark.parametrize(
    ("reply", "message", "tries"),
    [
        (Reply(" \n"), "empty summary", 1),
        (Reply(status=500), "error of its own", 2),
        (Reply("<think>The order is"), "empty summary", 1),
        (Reply("The order number is 48", finish="length"), "cut short", 1),
        (Reply("The order", finish="content_filter"), "cut short", 1),
        (Reply(refusal="I cannot."), "refused", 1),
    ],
)
def test_a_failed_summary_replaces_nothing_and_retries_do_not_multiply(endpoint, reply, message, tries):
    endpoint.respond = lambda request: reply if is_summary(request) else Reply("Fine.")
    result = attempt(script_of(*chatter(4)), "summarize:max_turns=2", endpoint.model(), "live")
    assert [message in error for error in result.summary_errors] == [True, True] and not result.error
    assert len(summaries(endpoint)) == 2 * tries
    assert [row.stored_messages for row in rows_of(result)] == [2, 4, 6, 8]


def test_a_summary_in_mid_turn_leaves_the_current_question_alone(endpoint):
    script = script_of(said("hello"), said("find it", calls=[({}, "row " * 200)]), tools=[LOOK_UP])
    speak_the_script(endpoint, script)
    _, requests = run_live(endpoint, script, "summarize:max_tokens=100")
    assert [is_summary(request) for request in endpoint.requests] == [False, False, True, False]
    assert "find it" not in text_of(summaries(endpoint)[0])
    assert [message["role"] for message in history(requests[-1])] == ["user", "assistant", "user", "assistant", "tool"]
    assert user_lines(requests[-1])[1] == "find it"


def test_a_large_system_prompt_in_reported_usage_triggers_no_summary(endpoint):
    usage = {"prompt_tokens": 9000, "completion_tokens": 2, "total_tokens": 9002}
    endpoint.respond = lambda request: Reply("Fine.", usage=usage)
    _, requests = run_live(endpoint, script_of(*chatter(4), system="rule " * 3000), "summarize")
    assert not summaries(endpoint)
    assert len(history(requests[-1])) == 7


def test_braces_in_the_prompt_and_the_conversation_stay_text(endpoint):
    script = script_of(said("use {name} and {0}"), said("next"))
    run_live(endpoint, script, 'summarize:max_turns=1,summary_tokens=77,prompt="Reply as {json}, {messages} }{"')
    instructions, conversation = (message["content"] for message in summaries(endpoint)[0]["messages"])
    assert instructions == "Reply as {json}, {messages} }{\nUse at most 77 tokens."
    assert "use {name} and {0}" in conversation


@pytest.mark.parametrize(("summary_tokens", "kept"), [(20, 3), (150, 1)])
def test_fewer_turns_are_kept_when_they_would_not_fit_beside_the_summary(endpoint, summary_tokens, kept):
    script = script_of(*chatter(5, words=30))
    speak_the_script(endpoint, script)
    _, requests = run_live(endpoint, script, f"summarize:max_tokens=190,keep_turns=3,summary_tokens={summary_tokens}")
    assert user_lines(requests[-1])[1:] == [turn.user for turn in script.turns[-kept:]]


@pytest.mark.parametrize("reply", ["<think>Hm.</think>\nOrder 5.", "Hm.\n</think>Order 5.", "Order 5.<think>And"])
def test_thinking_is_no_part_of_a_summary(reply):
    assert write_summary(FakeListChatModel(responses=[reply]), "Summarise.", 50, "User: Order 5.") == "Order 5."


def note(text):
    return HumanMessage(text, additional_kwargs={"lc_source": "note"})


@pytest.mark.parametrize("written", [note, SystemMessage])
def test_other_middlewares_notes_are_read_by_the_summariser_and_the_newest_stay(endpoint, written):
    [summarize] = choose("summarize", max_turns=1, summary_tokens=20).middleware(Helpers(endpoint.model().build("big")))
    notes = [written(f"The code of gate {gate} is 7315.") for gate in "AB"]
    messages = [HumanMessage("Hello."), *notes, AIMessage("Fine."), HumanMessage("Next.")]
    agent = create_agent(FakeListChatModel(responses=["Fine."]), middleware=[summarize])
    assert agent.invoke({"messages": messages})["messages"][1:-1] == [notes[1], messages[-1]]
    assert all(f"Note: {one.text}" in text_of(endpoint.requests[0]) for one in notes)
