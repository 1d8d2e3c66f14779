import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_openai_messages

from benchmarks.locomo import questions_with_evidence, to_script
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.task import Task
from memory_core.lab.measure.costing import turn_rows
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.strategies.choice import choose
from memory_core.logs.script import Fact, Script
from memory_core.logs.source import bundled
from memory_core.middleware.ranking import TurnIndex, profile_of, rank
from memory_core.middleware.retrieve import RECALL_ENDS, RECALL_STARTS, Retrieve
from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import split_turns
from tests.support.provider_rules import history_problem


def chatter(count, start=0):
    return [
        {"user": f"Topic{n} came up today.", "assistant": f"Reply{n} is noted."} for n in range(start, start + count)
    ]


def said(user, assistant="Fine."):
    return {"user": user, "assistant": assistant}


def step(result):
    return {"calls": [{"name": "look_up", "args": {}, "result": result}]}


def run(turns, **settings):
    script = Script(turns=turns)
    result = Run(script, replay(Task(script, choose("retrieve", **settings))))
    assert not result.data.error
    return result


def requests_of_last_turn(turns, **settings):
    transcript = run(turns, **settings).transcript
    return [[message.text for message in transcript.messages(sent.history)] for sent in transcript.turns[-1].sent]


@pytest.mark.parametrize(
    ("statement", "question"),
    [
        ("My daughter is allergic to peanuts.", "Which allergies should the caterer hear of?"),
        ("我女儿对花生过敏。", "谁对什么过敏？"),
    ],
)
def test_the_model_receives_recent_then_recalled_then_current(endpoint, statement, question):
    script = Script(turns=[said(statement), *chatter(20), question])
    outcome = replay(Task(script, choose("retrieve", max_tokens=120), endpoint.model()))
    texts = [message["content"] for message in endpoint.requests[-1]["messages"]]
    assert texts[:6] == ["Topic19 came up today.", "Reply19 is noted.", RECALL_STARTS.text, "OK.", statement, "Fine."]
    assert texts[-3:] == [RECALL_ENDS.text, "OK.", question]
    assert "Topic10 came up today." not in texts
    assert outcome.records[-1].stored == ((0, 44),)


def test_everything_is_sent_while_it_fits():
    [sent] = requests_of_last_turn([*chatter(5), said("And topic0?")])
    assert sent == [*(text for turn in chatter(5) for text in turn.values()), "And topic0?"]


def test_spare_budget_is_not_spent_on_turns_that_do_not_match():
    [sent] = requests_of_last_turn([*chatter(30), said("Where is the zebra?")], max_tokens=300)
    assert len(sent) <= 7
    assert sent[-2:] == ["Reply29 is noted.", "Where is the zebra?"]
    assert RECALL_STARTS.text not in sent


def test_a_bare_reply_recalls_the_subject_of_the_previous_turn():
    turns = [said("The boiler is a Vaillant."), *chatter(20), said("Book a boiler service.", "Monday?"), said("Yes.")]
    [sent] = requests_of_last_turn(turns, max_tokens=120)
    assert "The boiler is a Vaillant." in sent


def test_a_value_and_its_correction_are_recalled_in_order():
    turns = [said("My locker is 12."), *chatter(9), said("My locker is now 34."), *chatter(9, 9), said("Which locker?")]
    [sent] = requests_of_last_turn(turns, max_tokens=120)
    assert sent.index("My locker is 12.") < sent.index("My locker is now 34.")


def test_a_long_best_match_is_found_by_its_call_and_not_crowded_out():
    call = {"name": "track", "args": {"order": "ZX48213"}, "result": "Held at the depot. " * 25}
    weak = [said(f"Parcel{n} is a parcel.") for n in range(6)]
    turns = [{**said("Track it."), "steps": [{"calls": [call]}]}, *chatter(20), *weak, *chatter(3, 20)]
    [sent] = requests_of_last_turn([*turns, said("Where is parcel ZX48213?")], max_tokens=330, recent_share=0)
    assert call["result"] in sent


def ranked(question, *turns):
    past = TurnIndex().extended(
        profile_of([HumanMessage(turn["user"]), AIMessage(turn["assistant"])]) for turn in turns
    )
    return rank(profile_of([HumanMessage(question)]), past, [20] * past.turns)


@pytest.mark.parametrize(
    ("question", "better", "worse"),
    [
        ("Which boiler?", "The boiler leaks, and the boiler is old.", "The boiler leaks, and is old."),
        ("Where is the garden key?", "The garden key is by the door.", "The door key is by the garden."),
    ],
)
def test_repeats_and_phrases_beat_a_newer_turn_with_the_same_words(question, better, worse):
    assert ranked(question, said(better), *chatter(5), said(worse), *chatter(5, 5))[0] == 0


def test_a_reply_gains_from_the_message_that_it_answers():
    def order(asking):
        turns = [*chatter(3), said("Morning.", "Good news?"), asking, said("Vaillant.", "Lovely."), *chatter(5, 3)]
        return ranked("Which boiler?", *turns)

    assert order(said("Go on.", "Which boiler?")) == [4, 5, 3]
    assert order(said("Which boiler?", "Go on.")) == [4, 3, 5]


def test_tool_steps_extend_the_request_before_them():
    earlier = [{**said("Look it up."), "steps": [step("Found."), step("Found again.")]}]
    earlier += [said(f"Paint {n} is on the shelf.") for n in range(40)]
    asking = {**said("Which paint is on the shelf?"), "steps": [step("Found."), step("Found again.")]}
    first, second, third = requests_of_last_turn([*earlier, asking], max_tokens=400)
    assert RECALL_STARTS.text in first
    assert second[: len(first)] == first
    assert third[: len(second)] == second


def test_the_recent_turns_stay_in_the_prompt_cache():
    turns = [said(f"Topic{n} " + "and so on " * 40) for n in range(70)]
    rows = turn_rows(
        run(turns, max_tokens=4000, recent_share=0.7).requests, list_pricing("gpt-6-luna", "", True, None)
    )[35:]
    assert sum(row.cached_tokens for row in rows) > 0.7 * sum(row.input_tokens for row in rows)


WORDS = st.lists(st.sampled_from(["red", "door", "key", "48213", "the", "花生", "过敏", "?"]), max_size=12).map(
    " ".join
)


@st.composite
def histories(draw):
    messages = [AIMessage("Hello.")] if draw(st.booleans()) else []
    for _ in range(draw(st.integers(1, 14))):
        messages.append(HumanMessage(draw(WORDS)))
        for results in draw(st.lists(st.lists(WORDS, min_size=1, max_size=2), max_size=2)):
            calls = [{"id": f"{len(messages)}-{n}", "name": "look_up", "args": {}} for n in range(len(results))]
            messages.append(AIMessage("", tool_calls=calls))
            messages += [ToolMessage(text, tool_call_id=call["id"]) for call, text in zip(calls, results, strict=True)]
        messages.append(AIMessage(draw(WORDS)))
    return messages[:-1]


@given(histories(), st.integers(1, 400), st.sampled_from([0, 0.15, 0.6, 1]))
def test_any_request_is_whole_turns_within_the_budget(history, max_tokens, recent_share):
    retrieve = Retrieve(max_tokens=max_tokens, recent_share=recent_share)
    sent = retrieve.to_send(history)
    *past, current = split_turns(history)
    identities = [id(message) for message in sent if message not in (RECALL_STARTS, RECALL_ENDS)]
    whole = [id(m) for turn in [*past, current] if id(turn[0]) in identities for m in turn]
    assert sorted(identities) == sorted(whole)
    assert sent[-len(current) :] == current
    assert count_tokens(sent) <= max(max_tokens, count_tokens(current))
    assert history_problem(convert_to_openai_messages(sent)) is None
    if past and count_tokens([*past[-1], *current]) <= max_tokens:
        assert id(past[-1][0]) in identities
    retrieve.to_send(history[:1])
    assert retrieve.to_send(history) == sent


def test_the_benchmark_pairs_messages_and_maps_evidence():
    def message(number, **more):
        return {"speaker": "AB"[number % 2], "dia_id": f"D1:{number}", "text": f"text {number}", **more}

    session = [message(1), message(2, blip_caption="a dog"), message(3)]
    questions = [(["D1:2; D1:3"], 1), ([], 2), (["D1:1"], 5)]
    script = to_script(
        {
            "sample_id": "tiny",
            "conversation": {"session_1": session, "session_1_date_time": "8 May"},
            "qa": [{"question": "Q?", "evidence": evidence, "category": kind} for evidence, kind in questions],
        }
    )
    assert [(turn.user, turn.assistant) for turn in script.turns] == [
        ("[8 May] B: text 1", "A: text 2 [photo: a dog]"),
        ("B: text 3", ""),
    ]
    assert [fact.source for fact in script.facts] == [(1, 2)]
    assert questions_with_evidence(script, choose("keep-all")) == 1
    assert questions_with_evidence(script, choose("trim", max_turns=2)) == 0


@pytest.mark.parametrize("name", ["support", "renovation"])
def test_most_questions_get_their_evidence_in_conversations_that_the_ranking_was_not_fitted_to(name):
    script = bundled(name)
    questions = tuple(Fact(ask=fact.ask, source=tuple(script.source_turns(fact))) for fact in script.facts)
    script = script.model_copy(update={"facts": questions})
    retrieved, newest = (questions_with_evidence(script, choose(one)) for one in ("retrieve", "trim"))
    assert newest < len(questions) / 4 and retrieved > len(questions) * 3 / 4


def test_what_it_read_for_one_history_is_never_used_for_another():
    def history(code):
        filler = [m for n in range(12) for m in (HumanMessage(f"topic {n} " * 9), AIMessage("Fine."))]
        return [HumanMessage(f"My {code} code is 7315."), AIMessage("Noted."), *filler, HumanMessage("My locker code?")]

    used, edited = Retrieve(max_tokens=120), history("alarm")
    for messages in (history("locker"), history("locker")[2:], edited):
        assert used.to_send(messages) == Retrieve(max_tokens=120).to_send(messages)
    edited[0].content = "Nothing to say."
    assert edited[0] not in used.to_send(edited)
