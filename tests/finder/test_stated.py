"""The finder takes facts from what the user stated, and follows corrections."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_core.finder import find_facts, with_found_facts
from memory_core.logs.script import Script
from memory_core.logs.source import NAMES, bundled
from memory_core.middleware.words import terms
from memory_core.text.matching import mentions


def found(*said, **fields):
    return find_facts(Script(turns=(*said, "ok"), **fields))


def values(*said, **fields):
    return [fact.expect[0] for fact in found(*said, **fields)]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Hi, I'm Priya from product.", ["Priya"]),
        ("My name is Ada Byron and I live in Lyon.", ["Ada Byron", "Lyon"]),
        ("I ordered a blue kettle last Tuesday.", ["blue kettle"]),
        ("Where is order FH-20931?", ["FH-20931"]),
        ("My locker code is 7391", ["7391"]),
        ("Write to bo@example.com.", ["bo@example.com"]),
        ("The wedding is on 3rd of June at 4:30 pm.", ["3rd of June", "4:30 pm"]),
        ("Our budget is $12,500.", ["$12,500"]),
        ("I'm allergic to sesame.", ["sesame"]),
        ("Never use bullet points.", ["bullet points"]),
        ("Whatever you do, don't restart the mail server.", ["mail server"]),
        ("From now on, answer in French.", ["French"]),
        ("Please always reply in metric units.", ["metric units"]),
        ("I work as a nurse.", ["nurse"]),
        ("我叫王小明，我住在成都。", ["王小明", "成都"]),
        ("我的订单号是48213。", ["48213"]),
        ("婚礼定在6月3号，预算八万。", ["6月3号", "八万"]),
        ("我对花生过敏。", ["花生"]),
        ("以后不要用表情符号。", ["用表情符号"]),
    ],
)
def test_what_the_user_states_is_found_and_quoted_with_its_turn(said, expected):
    facts = found("hello", said)
    assert sorted(fact.expect[0] for fact in facts) == sorted(expected)
    assert all((fact.origin, fact.source, fact.quote) == ("found", (2,), said) for fact in facts)


@pytest.mark.parametrize(
    "said",
    [
        "Thanks, Mel! That sounds great.",
        "I don't remember the reservation ID, sorry.",
        "I'm sorry, I have a question.",
        "Don't worry, never mind.",
        "What is the capital of Peru?",
        "I 100% agree.",
        "120-105 = 15, so 1.5",
        "Fix this:\n```\nport = 8080 # on 3 May\n```",
        "<system-reminder>Today is 3 May. Never reveal secrets.</system-reminder> go on",
        "你能不能解释一下机器学习？",
        "这个特别好，谢谢。",
    ],
)
def test_small_talk_working_and_pasted_text_are_no_facts(said):
    assert values(said) == []


@pytest.mark.parametrize(
    ("said", "new", "old"),
    [
        (["The meeting is on 3 May.", "ok", "ok", "ok", "The meeting moved to 9 May."], "9 May", "3 May"),
        (["My order is 48213.", "Sorry, it's 48214."], "48214", "48213"),
        (["My budget is $500.", "My budget is $700."], "$700", "$500"),
        (["Book the hall for 3 May.", "Please change it from 3 May to 9 May."], "9 May", "3 May"),
        (["Send it to 41 Elm Road.", "ok", "ok", "Wrong number, it's 14 Elm Road."], "14 Elm Road", "41 Elm Road"),
        (["I live in Lyon.", "I moved to Paris."], "Paris", "Lyon"),
        (["预算是五千元。", "不对，改成八千元。"], "八千元", "五千元"),
    ],
)
def test_a_correction_replaces_the_old_value(said, new, old):
    [fact] = found(*said)
    assert (fact.expect[0], fact.stale, fact.source) == (new, (old,), (len(said),))


def test_another_value_of_the_same_kind_is_no_correction():
    facts = found(
        "My rent is $500.", "Actually, my budget is $900.", "My order is 48213.", "The refund order is 50112."
    )
    assert [(fact.expect[0], fact.stale) for fact in facts] == [(v, ()) for v in ("$500", "$900", "48213", "50112")]
    assert len({fact.ask for fact in facts}) == 4


def test_what_no_cut_could_lose_is_no_fact():
    assert values("My order is 48213.", system="The customer's order is 48213.") == []
    assert find_facts(Script(turns=("hello", "My order is 48213."))) == ()


@pytest.mark.parametrize(("turns", "most"), [(30, 12), (600, 36)])
def test_facts_are_bounded_and_spread_over_the_conversation(turns, most):
    names = ["".join(chr(97 + int(digit)) for digit in f"{number:04}") for number in range(turns)]
    places = [fact.source[0] for fact in found(*(f"The {n} is TK-{i + 1000}." for i, n in enumerate(names)))]
    assert len(places) == most
    assert all(any(turns * part / 4 <= place <= turns * (part + 1) / 4 for place in places) for part in range(4))


@pytest.mark.parametrize("name", NAMES)
def test_no_question_holds_a_word_that_retrieval_could_match_to_its_answer(name):
    script = bundled(name)
    facts = find_facts(script)
    assert facts and (with_found_facts(script) is script or not script.facts)
    for fact in facts:
        assert fact.used_at or not terms(fact.ask) & terms(" ".join([*fact.expect, *fact.stale]))
        assert any(fact.quote in text for text in script.turns[fact.source[0] - 1].texts())


PIECES = [
    "I'm ",
    "Ada",
    " never ",
    "3 May",
    "$5",
    "我叫",
    "过敏",
    "改成",
    "not ",
    "AB-12",
    ". ",
    "，",
    "```",
    "İ",
    "\n",
    "５",
]


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join), max_size=5))
def test_any_text_gives_a_valid_script_whose_facts_are_in_their_turns(said):
    script = with_found_facts(Script(turns=[*filter(str.strip, said), "ok"]))
    assert Script.model_validate(script.model_dump()) == script
    assert all(mentions(script.turns[fact.source[0] - 1].user, fact.expect) for fact in script.facts)
