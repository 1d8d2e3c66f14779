import tracemalloc
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

from memory_core.lab.agent.tools import SESSION_TOOLS, save_memory
from memory_core.lab.stand_in import phrases as says
from memory_core.lab.stand_in.model import OfflineModel
from memory_core.lab.stand_in.summarising import summarise
from memory_core.middleware.condense import range_note, stub_of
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


@pytest.mark.parametrize("question", ["What did I buy?", "What was wrong with it?", "Who am I?", "我买了什么？"])
def test_any_question_shows_whether_the_fact_is_in_the_request(question):
    messages = chat(KETTLE, "What did I buy?", "It is raining.")
    assert "kettle" in messages[4].text  # Its own reply still quotes what the trimmed request lacks.
    whole, trimmed = ask(messages, question), ask([SYSTEM, *messages[3:]], question)
    chinese = question.endswith("？")
    assert whole.startswith(says.SEES[chinese]) and f"{says.TURN[chinese].format(1)}“{KETTLE}”" in whole
    assert "kettle" not in trimmed and f"{says.TURN[chinese].format(3)}“It is raining.”" in trimmed
    assert ask([SYSTEM], question) == says.SEES_NOTHING[chinese]


@pytest.mark.parametrize(
    ("said", "question", "sentence"),
    [
        (ENGLISH, "Do I have any allergies?", "I am allergic to peanuts."),
        (ENGLISH, "What was my order number again?", "My order number is 48213"),
        (ENGLISH, "where do i live", "I live in Lyon and I work as a nurse."),
        (ENGLISH, "Where does my sister live?", "My sister lives in Rome."),
        (ENGLISH, "What is my user id?", "user id: user-1"),
        (["Hi! My name is Sam.", *ENGLISH[1:]], "What is my name?", "My name is Sam."),
        (CHINESE, "我对什么过敏？", "我对花生过敏。"),
        (CHINESE, "我的订单号是多少？", "我的订单号是48213"),
    ],
)
def test_it_quotes_the_one_sentence_with_all_of_the_questions_words(said, question, sentence):
    assert last_reply(*said, question) == says.FOUND[said is CHINESE].format(sentence)


@pytest.mark.parametrize(
    ("said", "question"),
    [
        (ENGLISH, "What's my phone number?"),
        (ENGLISH, "What's my cat's name?"),
        (ENGLISH, "Is my sister allergic to anything?"),
        (ENGLISH, "What is your name?"),
        (ENGLISH[1:], "What's my name?"),
        (ENGLISH[2:], "Where do I live?"),
        (["I just called the bank."], "What's my name?"),
        (["I ordered a kettle.", "I ordered a lamp."], "What did I order?"),
        (CHINESE, "我的狗叫什么名字？"),
        (ENGLISH, "Write me a poem."),
    ],
)
def test_it_does_not_pass_a_guess_off_as_a_match(said, question):
    assert last_reply(*said, question).startswith(says.SEES)


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        ("I live in Lyon", "I moved to Paris", "Where do I live?"),
        ("My order number is 48213", "Sorry, it's 48214", "What's my order number?"),
        ("The meeting is on Monday.", "Actually, make that Friday.", "When is the meeting?"),
        ("预算是五千元。", "不对，改成八千元。", "预算是多少？"),
    ],
)
def test_a_value_that_may_have_changed_is_shown_with_the_change(old, new, question):
    filler = [f"Filler {number}." for number in range(9)]
    reply = last_reply(*filler, old, new, *filler, question)
    assert reply.startswith(says.SEES) and reply.index(old) < reply.index(new)


def test_greetings_and_bare_questions_are_shown_only_when_there_is_nothing_else():
    assert last_reply("hi", KETTLE, "What did I buy?", "我买了啥").splitlines()[1:] == [f"- 第 2 轮：“{KETTLE}”"]
    assert last_reply("What did I buy?", "Who am I?").splitlines()[1:] == ["- Turn 1: “What did I buy?”"]


def test_it_says_how_much_more_it_can_see_and_gives_no_number_that_it_was_not_given():
    reply = ask([HumanMessage(f"Line {number}.") for number in range(40)], "Who am I?")
    assert reply.splitlines()[1] == "- “Line 0.”" and reply.endswith("…and 34 more that I can see.")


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
        (numbered(1, 2, 3, 4), "What is my name?", says.SEES),
        (numbered(3, 4), "Which locker is blue?", says.SEES),
        ([*numbered(4), ToolMessage("Chiado is central.", tool_call_id="1")], "Which area is central?", says.SEES),
        ([NOTE, *numbered(4)], "What is my name?", says.SEES),
        ([HumanMessage("It is raining."), *numbered(4)], "What is my name?", says.SEES),
    ],
)
def test_it_blames_missing_turns_only_when_they_are_missing_and_may_hold_the_answer(earlier, question, opening):
    reply = OfflineModel().invoke([SYSTEM, *earlier, HumanMessage(question, response_metadata={"turn": 5})])
    assert reply.text.startswith(opening)
    assert all(message.text.removeprefix("User: ") in reply.text for message in earlier)
    assert "Locker" not in write_summary(OfflineModel(), PROMPT, 400, as_lines([NOTE, reply, NOTE]))


@pytest.mark.parametrize("message", [HumanMessage, partial(ToolMessage, tool_call_id="1")])
def test_it_reads_what_a_stub_shows_but_takes_no_cut_sentence_for_an_answer(message):
    shown = 300 if message is HumanMessage else 60
    text = "The gate code is 7391. ".ljust(shown - 20) + "The safe code is 123456."
    sent = [stub_of(message(text), 0, 3000, {}), range_note(range(1, 4))]
    assert ask(sent, "What is the gate code?") == says.FOUND[0].format("The gate code is 7391.")
    cut = ask(sent, "What is the safe code?")
    assert cut.startswith(says.SEES) and "123…" in cut and "Shelved" not in cut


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
    assert replies[0] == says.FOUND[0].format("Part w19000 is here.") and peak < 30 * len(pasted)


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
