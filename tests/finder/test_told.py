"""The finder takes facts from what the agent told the user."""

import pytest
from langchain.agents.middleware import wrap_model_call

from memory_core.finder import find_facts
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.task import Task
from memory_core.lab.strategies.choice import own_choice, parse_choice
from memory_core.logs.script import Script
from tests.finder.test_reused import step, turn
from tests.support.builders import compare

BOOKED = turn(step('{"booking": "BK-55120"}'), user="Book the ferry.", reply="Your booking is BK-55120.")


def test_what_the_agent_looked_up_and_passed_on_is_asked_for_and_can_be_lost():
    script = Script(turns=[BOOKED, turn(), turn()])
    [fact] = find_facts(script)
    assert (fact.expect, fact.source, fact.quote) == (("BK-55120",), (1,), "Your booking is BK-55120.")
    assert fact.ask == "Which ID or number did you give me when we spoke of “ferry”?"
    compared = compare(script.model_copy(update={"facts": (fact,)}), "keep-all", "trim:max_turns=2")
    assert [candidate.memory.score for candidate in compared.candidates] == [1, 0]


def test_a_question_is_in_the_language_of_the_conversation():
    booked = turn(step('{"booking": "BK-55120"}'), user="帮我订轮渡。", reply="已经订好，订单号是 BK-55120。")
    assert [fact.ask for fact in find_facts(Script(turns=[booked, turn()]))] == ["说到“订轮渡”时，你给的编号是什么？"]


@wrap_model_call
def without_replies(request, handler):
    return handler(request.override(messages=[message for message in request.messages if message.type == "human"]))


def test_keeping_only_the_users_words_is_no_perfect_memory():
    chatter = "It was a long and rather quiet day, and there is not much else to tell about it. " * 6
    reply = f"{chatter}I finally joined a pottery workshop. {chatter}"
    script = Script(turns=[turn(user="Any new hobbies?", reply=reply), *[turn(reply=chatter)] * 3])
    [fact] = find_facts(script)
    assert fact.expect == ("pottery workshop",)
    assert fact.ask == "Which detail did you give me when we spoke of “hobbies”?"
    script = script.model_copy(update={"facts": (fact,)})
    choices = [parse_choice("keep-all"), own_choice("user only", lambda summariser: [without_replies])]
    assert [Run(script, replay(Task(script, choice))).facts[0].kept for choice in choices] == [True, False]


@pytest.mark.parametrize(
    "turns",
    [
        [BOOKED | {"steps": [step("booked")]}, turn()],
        [BOOKED | {"assistant": "It is booked."}, turn()],
        [BOOKED, turn(step("BK-55120 is paid")), turn()],
        [turn(), BOOKED],
        [turn(step("12 seats"), user="Check the ferry.", reply="There are 12 seats."), turn()],
        [turn(user="Check the ferry.", reply="**Total Paid:** nothing yet"), turn()],
    ],
    ids=["made up", "never passed on", "read again", "last turn", "soon out of date", "a label"],
)
def test_nothing_else_in_a_reply_is_a_fact(turns):
    assert find_facts(Script(turns=turns)) == ()


def test_an_option_is_a_fact_until_another_is_chosen():
    offer = turn(step("FY101 FY205"), user="Check the ferry.", reply="There is FY101. There is also FY205.")
    for answer, found in (("I will think.", True), ("FY205 then.", False)):
        facts = find_facts(Script(turns=[offer, turn(user=answer)]))
        assert any("FY101" in fact.expect for fact in facts) is found


def test_a_value_that_the_agent_used_again_is_checked_there_alone():
    [fact] = find_facts(Script(turns=[BOOKED, turn(), turn(reply="I cancelled BK-55120.")]))
    assert fact.used_at == (3, 1)


@pytest.mark.parametrize("filler", [3, 300])
def test_a_long_conversation_is_searched_like_a_short_one(filler):
    def told(*later):
        script = Script(turns=[BOOKED, *[turn()] * filler, *later, turn()])
        return [fact.expect for fact in find_facts(script) if fact.source == (1,) and not fact.used_at]

    assert told() == [("BK-55120",)]
    assert told(turn(reply="see tickets/bk-55120.pdf")) == []
