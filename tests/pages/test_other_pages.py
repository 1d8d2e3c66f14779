import re

import pytest

from memory_core.lab.report.story import STEPS
from tests.support.sample_scripts import LOGS, PARCEL


def test_pasted_text_is_previewed_and_edited(open_page):
    page = open_page("your_chats")
    page.widget("text_area", "Or paste").set_value("用户：我的订单号是00123。\n客服：好的。\n用户：谢谢")
    assert "2 turns, 0 tool calls, 1 found fact" in page.click("Read it").text
    assert page.app.data_editor[0].value.user[0] == "我的订单号是00123。"
    assert page.set("text_input", "Title", "订单").widget("selectbox", "Conversation").options[-1] == "订单"


def test_tune_recommends_checks_held_out_chats_and_confirms_after_an_estimate(open_page, uploaded, endpoint):
    name = uploaded("logs.jsonl", LOGS)
    page = open_page("tune", script=name).after_jobs()
    assert "Keep all of the conversation" in page.text
    assert "2 conversations that were not used to choose it" in page.text
    assert "Cost a month" in page.goto(tune_tab="length").text
    assert "create_agent" in page.goto(tune_tab="code").text
    page.goto(tune_tab="real").use(endpoint)
    assert "This run asks gpt-6-luna" in page.text
    assert "chats lost nothing" in page.click("Run with the real model").text


@pytest.mark.parametrize("script", [PARCEL, "Hello there."])
def test_the_walkthrough_runs_on_the_chosen_script_however_short(open_page, uploaded, script):
    name = uploaded("mine.txt" if "\n" not in script else "mine.yaml", script)
    page = open_page("walkthrough", script=name)
    assert ("My order 48213" if script == PARCEL else script) in page.text
    steps = {page.text, *(page.click("Next").text for _ in range(len(STEPS) - 1))}
    assert len(steps) == len(STEPS)
    assert ("Keep all of the conversation" if script == PARCEL else "nothing to check") in page.text


def test_the_walkthrough_of_a_set_pictures_one_chat_and_decides_on_all(open_page, uploaded):
    name = uploaded("logs.jsonl", LOGS)
    page = open_page("walkthrough", script=name, **{"set.trim": "max_turns=2"})
    assert "The picture shows conversation 1." in page.text
    assert "What the customer sees: Trim forgets" in page.goto(step="4").text and "needed order A1001" in page.text
    assert page.goto(step="5").app.get("plotly_chart") and "0 of 3" in page.goto(step="6").text


@pytest.mark.parametrize(
    ("link", "words"),
    [({"price": "unlisted"}, "The price is unknown"), ({"window": "5"}, "more than the model can read")],
)
def test_tune_says_why_when_it_cannot_recommend(open_page, uploaded, link, words):
    name = uploaded("parcel.yaml", PARCEL)
    page = open_page("tune", script=name, **link)
    assert words in page.text and "Keep all" in page.goto(tune_tab="length").text


def test_the_winner_opens_in_compare_as_it_was_tuned_whatever_was_chosen_before(open_page, uploaded):
    name = uploaded("parcel.yaml", PARCEL)
    saved = open_page("compare", script=name, tab="take", strategies="delete")
    saved.widget("text_input", "Keep it here").set_value("Old")
    page = open_page(
        "tune", script=saved.click("Save").link["script"], replies="live", cache="False", keep="50", volume="1000000"
    )
    saving = re.search(r"It (saves|costs) .*? a month", page.text)[0]
    page.click("Open the winner in Compare")
    assert saving in page.text and "Removes old turns" not in page.text and "Replies are the recorded ones" in page.text
    assert "Never had to act here: Delete." in page.click("Show it as it was saved").text
