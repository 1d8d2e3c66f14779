import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import HumanMessage, SystemMessage

from memory_core.agent.tools import SESSION_TOOLS, save_memory
from memory_core.models.offline import OfflineModel
from memory_core.models.offline_answers import NOTED, UNKNOWN
from memory_core.models.offline_summary import summarise
from memory_core.strategies.summarize import PROMPT, write_summary
from memory_core.tokens import count_text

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


def last_reply(*lines):
    messages = [SYSTEM]
    for line in lines:
        messages.append(HumanMessage(line))
        messages.append(OfflineModel().invoke(messages))
    return messages[-1].text


def calls(text, system=SYSTEM):
    reply = OfflineModel().bind_tools([*SESSION_TOOLS, save_memory]).invoke([system, HumanMessage(text)])
    return [(call["name"], call["args"]) for call in reply.tool_calls]


@pytest.mark.parametrize(
    ("said", "question", "expected"),
    [
        (ENGLISH, "What's my name?", "Ada"),
        (ENGLISH, "whats my name", "Ada"),
        (ENGLISH, "Do you remember my name?", "Ada"),
        (ENGLISH, "Who am I?", "Ada"),
        (ENGLISH, "Where do I live?", "Lyon"),
        (ENGLISH, "What is my job?", "nurse"),
        (ENGLISH, "What do I do for a living?", "nurse"),
        (ENGLISH, "Do I have any allergies?", "peanuts"),
        (ENGLISH, "am i allergic to anything", "peanuts"),
        (ENGLISH, "What was my order number again?", "48213"),
        (ENGLISH, "What's my favorite color?", "green"),
        (ENGLISH, "How old am I?", "34"),
        (ENGLISH, "What is my dog called?", "Rex"),
        (ENGLISH, "Where does my sister live?", "Rome"),
        (ENGLISH, "Which seat do I want?", "aisle"),
        (ENGLISH, "What is my user id?", "user-1"),
        (["My order 48213 has not arrived."], "What's my order number?", "48213"),
        (ENGLISH, "What's my name and where do I live?", "Ada. I live in Lyon"),
        (["I am Sam", "I'm French.", "I called the bank.", "The project is called Apollo."], "What's my name?", "Sam"),
        (["I live in Lyon", "Bob lives in Oslo", "The meeting moved to Friday"], "Where do I live?", "Lyon"),
        (["I like tea.", "I would like a taxi."], "What do I like?", "tea"),
        (["I'm from Spain", "I got a letter from Bob"], "Where am I from?", "Spain"),
        (["我是小明", "帮我叫一辆车"], "我叫什么名字？", "小明"),
        (["我住在成都", "酒店住三晚"], "我住在哪里？", "成都"),
        (["我是一名护士"], "我的工作是什么？", "护士"),
        (["I'm Bo and I live in Oslo"], "Who am I? Where do I live?", "I'm Bo; I live in Oslo"),
        (["Hi! My name is Sam.", "Our hotel budget is 180 euros a night."], "What is our hotel budget?", "180"),
        (["Call me Bo"], "What's my name?", "Bo"),
        (["I have a cat named Miso."], "What's my cat's name?", "Miso"),
        (["I'm allergic to nuts.", "I'm also allergic to eggs."], "What am I allergic to?", "nuts. I'm also"),
        (CHINESE, "我叫什么名字？", "小明"),
        (CHINESE, "你还记得我的名字吗", "小明"),
        (CHINESE, "我是谁？", "小明"),
        (CHINESE, "我住在哪里？", "成都"),
        (CHINESE, "我住哪儿？", "成都"),
        (CHINESE, "我对什么过敏？", "花生"),
        (CHINESE, "我的订单号是多少？", "48213"),
        (CHINESE, "我多大了？", "34"),
        (CHINESE, "我的猫叫什么？", "咪咪"),
        (CHINESE, "我喜欢什么？", "爬山"),
    ],
)
def test_answers_from_the_request_and_from_nothing_else(said, question, expected):
    assert expected in last_reply(*said, question)
    assert expected == "user-1" or last_reply(question) in UNKNOWN


@pytest.mark.parametrize(
    ("said", "question"),
    [
        (ENGLISH, "What's my phone number?"),
        (ENGLISH, "What is my favourite food?"),
        (ENGLISH, "What's my cat's name?"),
        (ENGLISH, "What's my sister's name?"),
        (ENGLISH, "Is my sister allergic to anything?"),
        (ENGLISH, "What is the capital of Peru?"),
        (ENGLISH, "What is your name?"),
        (ENGLISH[1:], "What's my name?"),
        (ENGLISH[2:], "Where do I live?"),
        (["I'm tired."], "What's my name?"),
        (["What's my name?"], "What's my name?"),
        (CHINESE, "我的电话号码是多少？"),
        (CHINESE, "我的狗叫什么名字？"),
        (CHINESE[1:], "我叫什么名字？"),
        (["请记住这件事。"], "我住在哪里？"),
    ],
)
def test_does_not_answer_from_an_irrelevant_line(said, question):
    assert last_reply(*said, question) in UNKNOWN


@pytest.mark.parametrize(
    ("old", "new", "question", "stale", "current"),
    [
        ("I live in Lyon", "I moved to Paris", "Where do I live?", "Lyon", "Paris"),
        ("My name is Ada.", "Call me Addy.", "What's my name?", "Ada", "Addy"),
        ("My order number is 48213", "Sorry, it's 48214", "What's my order number?", "48213", "48214"),
        ("My order number is 48213", "Actually my order is 777", "What's my order number?", "48213", "777"),
        ("The meeting is on Monday.", "Actually, make that Friday.", "When is the meeting?", "Monday", "Friday"),
        ("我住在成都。", "我搬到上海了。", "我住在哪里？", "成都", "上海"),
        ("预算是五千元。", "不对，改成八千元。", "预算是多少？", "五千", "八千"),
    ],
)
def test_a_corrected_value_replaces_the_old_one(old, new, question, stale, current):
    reply = last_reply(old, question, new, question)
    assert current in reply and stale not in reply


def test_replies_in_the_language_it_was_addressed_in():
    assert (last_reply("I like tea."), last_reply("我喜欢茶。")) == NOTED
    assert (last_reply("Where is it?"), last_reply("它在哪里？")) == UNKNOWN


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
    ],
)
def test_only_a_changed_fact_takes_the_saved_ones_topic(old, new, replaces):
    [(_, first)] = calls(old)
    [(_, second)] = calls(new, SystemMessage(f"- [{first['topic']}] {old}"))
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
