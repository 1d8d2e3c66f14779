import re
import tracemalloc
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from memory_core.lab.agent.tools import SESSION_TOOLS, save_memory
from memory_core.lab.stand_in import phrases as says
from memory_core.lab.stand_in.model import OfflineModel
from memory_core.lab.stand_in.summarising import summarise
from memory_core.middleware.summary import PROMPT, as_lines, write_summary
from memory_core.middleware.tokens import count_text

SYSTEM = SystemMessage(
    "Never guess a name.\n\nSession state:\n- user id: user-1\n- session start: 2026-01-05 10:00 UTC\n"
    "- channel (business context): web chat\n- turns so far: 3"
)
ENGLISH = [
    "Hi, I'm Ada.",
    "I live in Lyon and I work as a nurse.",
    "I am allergic to peanuts.",
    "My order number is 48213",
    "My favourite colour is green.",
    "I am 34 years old.",
    "My dog's name is Rex.",
    "My sister lives in Rome.",
    "When I fly, I want an aisle seat.",
]
CHINESE = [
    "你好，我叫小明，我住在成都。",
    "我对花生过敏。",
    "我的订单号是48213",
    "我今年34岁。",
    "我的猫叫咪咪。",
    "我喜欢爬山。",
]


KETTLE = "I'm Priya from product. I ordered a blue kettle last Tuesday and it arrived broken."


def chat(*lines):
    messages = [SYSTEM]
    for turn, line in enumerate(lines, 1):
        messages.append(HumanMessage(line, response_metadata={"turn": turn}))
        messages.append(OfflineModel().invoke(messages))
    return messages


def last_reply(*lines):
    return chat(*lines)[-1].text


def ask(messages, question):
    return OfflineModel().invoke([*messages, HumanMessage(question)]).text


def calls(text):
    reply = OfflineModel().bind_tools([*SESSION_TOOLS, save_memory]).invoke([SYSTEM, HumanMessage(text)])
    return [(call["name"], call["args"]) for call in reply.tool_calls]


def lead(reply):
    return reply.partition("\n\n")[0]


@pytest.mark.parametrize("question", ["What did I buy?", "What was wrong with it?", "Who am I?", "我买了什么？"])
def test_a_question_that_matches_nothing_still_shows_whether_the_fact_is_in_the_request(question):
    messages = chat(KETTLE, "What did I buy?", "It is raining.")
    assert "kettle" in messages[4].text  # Its own reply still quotes what the trimmed request lacks.
    whole, trimmed = ask(messages, question), ask([SYSTEM, *messages[3:]], question)
    chinese = question.endswith("？")
    assert lead(whole) == says.NO_MATCH[chinese] and f"{says.TURN[chinese].format(1)}“{KETTLE}”" in whole
    assert "kettle" not in trimmed and f"{says.TURN[chinese].format(3)}“It is raining.”" in trimmed
    assert ask([SYSTEM], question) == says.SEES_NOTHING[chinese]


@pytest.mark.parametrize(
    ("said", "question", "answer"),
    [
        (ENGLISH, "Do I have any allergies?", "From turn 3: “I am allergic to peanuts.”"),
        (ENGLISH, "What was my order number again?", "From turn 4: “My order number is 48213”"),
        (ENGLISH, "Where does my sister live?", "From turn 8: “My sister lives in Rome.”"),
        (ENGLISH, "Which seat do I like on a plane?", "From turn 9: “When I fly, I want an aisle seat.”"),
        (ENGLISH, "What is my user id?", "From the session state: “user id: user-1”"),
        (["We are going to Oslo. It is good."], "Which city are we going to?", "From turn 1: “We are going to Oslo.”"),
        (CHINESE, "我对什么过敏？", "来自第 2 轮：“我对花生过敏。”"),
        (CHINESE, "我的订单号是多少？", "来自第 3 轮：“我的订单号是48213”"),
    ],
)
def test_it_leads_with_the_best_matching_sentence_and_its_turn(said, question, answer):
    assert lead(last_reply(*said, question)) == answer


@pytest.mark.parametrize(
    ("message", "sentence"),
    [
        (AIMessage("Good news. The parcel arrives on Monday."), "The parcel arrives on Monday."),
        (
            ToolMessage('{"id": 7, "parcel_arrives": "Monday", "paid": true}', tool_call_id="1"),
            '"parcel_arrives": "Monday"',
        ),
    ],
)
def test_it_quotes_replies_and_tool_results_too(message, sentence):
    earlier = [HumanMessage("When will the parcel arrive?", response_metadata={"turn": 4}), message]
    assert ask(earlier, "When does the parcel arrive?") == f"From turn 4: “{sentence}”"


def test_the_newer_of_two_equal_matches_leads_and_the_older_follows():
    filler = [f"Filler {number}." for number in range(9)]
    reply = last_reply("The meeting is on Monday.", *filler, "The meeting is on Friday.", "When is the meeting?")
    assert reply == "From turn 11: “The meeting is on Friday.”\n\n- From turn 1: “The meeting is on Monday.”"


@given(st.lists(st.sampled_from([*ENGLISH, *CHINESE, KETTLE]), max_size=8), st.sampled_from([*ENGLISH, *CHINESE]))
def test_it_quotes_only_its_request_and_never_claims_to_lack_a_turn_that_it_was_sent(lines, topic):
    reply = last_reply(*lines, topic.rstrip(".。") + "?")
    request = "\n".join([SYSTEM.text, *lines])
    assert all(quote in request for quote in re.findall("“(.*)”", reply))
    assert "sent only" not in reply and "只收到" not in reply


def test_greetings_and_bare_questions_are_listed_only_when_there_is_nothing_else():
    assert last_reply("hi", KETTLE, "What did I buy?", "我买了啥").splitlines()[3:] == [f"- 来自第 2 轮：“{KETTLE}”"]
    assert last_reply("What did I buy?", "Who am I?").splitlines()[3:] == ["- From turn 1: “What did I buy?”"]


def test_it_says_how_much_more_it_can_see_and_gives_no_number_that_it_was_not_given():
    reply = ask([HumanMessage(f"Line {number}.") for number in range(40)], "Who am I?")
    assert reply.splitlines()[3] == "- From the conversation: “Line 0.”"
    assert reply.endswith("…and 36 more that I can see.")


def numbered(*turns):
    return [HumanMessage(f"Locker {turn} is blue.", response_metadata={"turn": turn}) for turn in turns]


SUMMARY = HumanMessage("User: It is raining.", additional_kwargs={"lc_source": "summarization"})
NOTE = HumanMessage("It is raining.", additional_kwargs={"lc_source": "note"})


@pytest.mark.parametrize(
    ("earlier", "question", "opening"),
    [
        (numbered(3, 4), "What is my name?", "I can't find that. I was sent only turns 3 to 5.\n\n"),
        (numbered(4, 1), "我叫什么名字？", "我找不到。我只收到了第 1、4 到 5 轮。\n\n"),
        ([], "What is my name?", "I can't find that. I was sent only turn 5."),
        ([SUMMARY, *numbered(4)], "Who am I?", "I can't find that. I was sent only a summary and turns 4 to 5."),
        (numbered(1, 2, 3, 4), "What is my name?", says.NO_MATCH),
        (numbered(3, 4), "Which locker is blue?", "From turn 4: “Locker 4 is blue.”\n\nI was sent only turns 3 to 5."),
        ([NOTE, *numbered(4)], "What is my name?", says.NO_MATCH),
        ([HumanMessage("It is raining."), *numbered(4)], "What is my name?", says.NO_MATCH),
    ],
)
def test_it_blames_missing_turns_only_when_they_are_missing_and_may_hold_the_answer(earlier, question, opening):
    reply = OfflineModel().invoke([SYSTEM, *earlier, HumanMessage(question, response_metadata={"turn": 5})])
    assert reply.text.startswith(opening)
    assert all(message.text.removeprefix("User: ") in reply.text for message in earlier)
    assert "Locker" not in write_summary(OfflineModel(), PROMPT, 400, as_lines([NOTE, reply, NOTE]))


@pytest.mark.parametrize("message", [HumanMessage, partial(ToolMessage, tool_call_id="1")])
def test_it_reads_what_a_stub_shows_and_no_more(message):
    sent = [message("[Shelved result of 3000 tokens, ref 0. It begins: The gate code is 7391. Then…]")]
    reply = ask(sent, "What is the gate code?")
    assert reply == "From the start of shelved text: “The gate code is 7391.”"


def test_a_summary_does_not_bring_back_what_only_its_own_replies_hold():
    messages = chat("My locker code is 7391.", "What is my locker code?", "Who am I?", "Recap our chat")
    assert all("7391" in reply.text for reply in messages[4::2])
    assert "7391" not in write_summary(OfflineModel(), PROMPT, 400, as_lines(messages[3:]))


@pytest.mark.parametrize(
    ("english", "chinese", "replies"),
    [
        ("Hello!", "你好", says.GREETING),
        ("Great, thank you so much", "谢谢！", says.WELCOME),
        ("what can you do?", "你能做什么？", says.ABILITIES),
        ("Summarise our chat", "总结一下我们的对话", says.NO_RECAP),
    ],
)
def test_small_talk_is_answered_in_the_language_it_came_in(english, chinese, replies):
    assert (last_reply(english), last_reply(chinese)) == replies


def test_statements_get_varied_acknowledgements_and_can_be_summarised():
    replies = {message.text for message in chat(*ENGLISH)[2::2]}
    assert len(replies) > 1 and replies <= {english for english, _ in says.ACKNOWLEDGEMENTS}
    assert last_reply(*ENGLISH[2:4], "Can you summarize our chat?").splitlines()[1:] == [f"- {x}" for x in ENGLISH[2:4]]


def test_a_huge_request_takes_little_memory():
    pasted = " ".join(f"Part w{number} is here." for number in range(20_000))
    messages = [HumanMessage(pasted), *(HumanMessage(f"My code {number} is fine.") for number in range(1000))]
    model = OfflineModel().bind_tools([*SESSION_TOOLS, save_memory])
    tracemalloc.start()
    replies = [model.invoke([*messages, HumanMessage(last)]).text for last in ("Where is part w19000?", pasted)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert lead(replies[0]) == "From the conversation: “Part w19000 is here.”" and peak < 30 * len(pasted)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Look up my details", [("look_up_user_details", {})]),
        ("Can you look up my account?", [("look_up_user_details", {})]),
        ("查一下我的资料", [("look_up_user_details", {})]),
        ("Read the session state.", [("read_session_state", {})]),
        ("读一下会话状态", [("read_session_state", {})]),
        ("把语言设为中文", [("set_preference", {"name": "语言", "value": "中文"})]),
        (
            "Set my language to French and my tone to formal.",
            [
                ("set_preference", {"name": "language", "value": "French"}),
                ("set_preference", {"name": "tone", "value": "formal"}),
            ],
        ),
        (
            "My name is Ada and I live in Lyon",
            [
                ("save_memory", {"topic": "name", "fact": "My name is Ada"}),
                ("save_memory", {"topic": "home", "fact": "I live in Lyon"}),
            ],
        ),
        ("Where do I live?", []),
        ("The weather looks fine.", []),
        ("What is in the session state?", [("read_session_state", {})]),
        ("Texas is a big state. People there read a lot.", []),
        ("She read the state of the session in the paper.", []),
    ],
)
def test_calls_the_tools_it_is_asked_for(text, expected):
    assert calls(text) == expected


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [
        ("I live in Lyon.", "I moved to Paris.", True),
        ("我住在成都。", "我搬到上海了。", True),
        ("I am allergic to peanuts.", "I am no longer allergic to peanuts.", True),
        ("I am allergic to peanuts.", "Actually, I am also allergic to eggs.", False),
        ("I live in Lyon.", "My sister moved to Rome.", False),
        ("My sister is a pilot.", "My sister is tall.", False),
        ("My name is Ada.", "My dog's name is Rex.", False),
        ("My name is Lena.", "I'm German.", False),
        ("My name is Lena.", "My name is misspelt on the ticket.", False),
        ("My name is Lena.", "My name is Helena.", True),
        ("I live in Lyon.", "I'm home.", False),
        ("I live in Lyon.", "I moved to the window seat.", False),
        ("I am from Paris.", "I am in Paris.", False),
        ("My car is red.", "My car is broken.", False),
        ("My budget is $500.", "My budget is now $700.", True),
        ("我的名字是小明。", "我叫了一辆车。", False),
    ],
)
def test_only_a_changed_fact_takes_the_saved_ones_topic(old, new, replaces):
    [(_, first)] = calls(old)
    [(_, second)] = calls(new)
    assert (first["topic"] == second["topic"]) == replaces


@pytest.mark.parametrize(
    ("fact", "filler", "question"),
    [
        ("My locker code is 7391.", "That sounds like a nice way to spend the afternoon", "What is my locker code?"),
        ("我的柜子密码是7391。", "听起来这个下午过得很不错", "我的柜子密码是多少？"),
    ],
)
def test_a_summary_keeps_detail_over_small_talk_and_can_be_answered_from(fact, filler, question):
    lines = "\n".join([f"User: {fact}", *(f"Assistant: {filler}{'!' * n}" for n in range(1, 30))])
    summary = write_summary(OfflineModel(), PROMPT, 40, lines)
    assert count_text(summary) <= 40 < count_text(lines)
    assert "7391" in last_reply(summary, question)


@given(st.lists(st.sampled_from(ENGLISH + CHINESE) | st.text(max_size=80), max_size=30), st.integers(20, 200))
def test_a_summary_is_never_empty_or_over_budget(lines, budget):
    summary = summarise("\n".join(f"User: {line}" for line in lines), budget)
    assert 0 < count_text(summary) <= budget


@given(st.lists(st.text(max_size=60), min_size=1, max_size=3))
def test_any_text_gets_a_reply_that_is_the_same_when_streamed(texts):
    messages = [HumanMessage(text) for text in texts]
    reply = OfflineModel().invoke(messages).text
    assert reply and "".join(chunk.text for chunk in OfflineModel().stream(messages)) == reply
