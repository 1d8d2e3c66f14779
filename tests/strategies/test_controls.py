import pytest
from streamlit.testing.v1 import AppTest

from memory_core.lab.strategies.choice import parse_choice
from memory_core.lab.strategies.registry import DEFAULT_NAMES

COMPARE = """
import streamlit as st
from memory_core.lab.ui.controls import sources, strategy_controls as controls
controls.compare_controls(chosen := sources.Chosen('tutor', sources._open('tutor')[0], 1, None))
choices = controls.linked_choices()
today = controls.linked_baseline(chosen)
st.session_state.specs = list(dict.fromkeys(choice.spec for choice in [*choices, *filter(None, [today])]))
st.session_state.today = today.spec if today else "keep-all"
"""
CHAT = """
from memory_core.lab.strategies.choice import parse_choice
from memory_core.lab.ui import link
from memory_core.lab.ui.chat.sidebar import chat_controls
from memory_core.lab.ui.open_thread import choice_for_chat
chat_controls(link.read("memory", choice_for_chat("trim"), parse_choice))
"""


def opened(script, link):
    app = AppTest.from_string(script, default_timeout=120)
    app.query_params.update(link)
    return checked(app)


def checked(changed):
    app = changed.run()
    assert not app.exception
    return app


def widget(app, kind, label):
    return next(one for one in app.get(kind) if one.label == label)


def test_compare_opens_on_the_usual_four_with_condense_beside_them():
    state = opened(COMPARE, {}).session_state
    assert state.specs == [*DEFAULT_NAMES, "condense"]
    assert state.budget == 2000
    assert state.today == "keep-all"


@pytest.mark.parametrize(
    ("link", "specs"),
    [
        ({"strategies": "clear-tools,trim", "set.trim": "max_turns=5"}, ["trim:max_turns=5", "clear-tools"]),
        ({"strategies": "clear-tools summarize"}, ["clear-tools+summarize"]),
        ({"strategies": "trim", "baseline": "trim"}, ["trim"]),
        ({"strategies": "trim", "baseline": "trim:max_turns=2"}, ["trim", "trim:max_turns=2"]),
        ({"strategies": "trim", "baseline": "nothing", "set.trim": "max_turns=2+delete"}, ["trim"]),
    ],
)
def test_a_link_gives_its_strategies(link, specs):
    assert opened(COMPARE, link).session_state.specs == ["keep-all", *specs]


def test_a_stack_and_a_baseline_are_added_set_and_sent_in_the_link():
    app = opened(COMPARE, {"strategies": "keep-all"})
    checked(widget(app, "multiselect", "Several together").set_value(["langchain-clear", "trim"]))
    checked(widget(app, "button", "Add to the comparison").click())
    checked(widget(app, "text_input", "Tools never cleared").set_value("rules, plan"))
    checked(widget(app, "selectbox", "What you run today").set_value("summarize"))
    checked(app.number_input(key="budget").set_value(900))
    stacked = parse_choice("langchain-clear:trigger=900,exclude_tools=rules,plan+trim:max_tokens=900")
    assert app.session_state.specs == ["keep-all", stacked.spec, "summarize"]
    again = opened(COMPARE, app.session_state.link).session_state
    assert (again.specs, again.today) == (app.session_state.specs, "summarize")


def test_the_chat_folds_a_rare_strategy_away_until_it_is_chosen():
    app = opened(CHAT, {})
    assert len(app.radio[0].options) <= 6
    checked(widget(app, "selectbox", "Use another strategy").set_value("langchain-summarize"))
    assert app.radio[0].value == "langchain-summarize"
    assert app.session_state.link["memory"] == "langchain-summarize:trigger=150,keep=4"


def test_the_chat_can_change_one_part_of_a_stack():
    app = opened(CHAT, {"memory": "clear-tools+trim:max_turns=2"})
    checked(widget(app, "number_input", "Tool results kept").set_value(0))
    assert app.session_state.link["memory"] == "clear-tools:keep_results=0+trim:max_turns=2"
