import html
import re
import threading

import pytest

from memory_core.lab.ui.show import literal
from tests.support.endpoint import Reply
from tests.support.sample_scripts import LOGS, PARCEL

TIGHT = {f"set.{name}": "max_turns=2" for name in ("trim", "delete", "summarize")}
AUNT = "Who is the present for?"


@pytest.fixture
def page(open_page, uploaded):
    return open_page("compare", script=uploaded("parcel.yaml", PARCEL), tab="turn", **TIGHT)


def columns(page, inside=""):
    """Each column's text, by its strategy's name. With `inside`, only from the element of that class on."""
    [drawn] = [element.proto.body for element in page.app.get("html") if 'class="ml-columns"' in element.proto.body]
    found = {}
    for section in drawn.split("<section")[1:]:
        shown = section.partition(f'class="{inside}"')[2] if inside else section
        found[re.search("<b>(.*?)</b>", section)[1]] = " ".join(
            html.unescape(re.sub(r"^[^>]*>|<[^>]+>", " ", shown)).split()
        )
    return found


def test_each_column_says_what_became_of_the_old_messages(page):
    shown = columns(page.goto(turn="3"))
    assert list(shown) == ["Keep all", "Trim", "Delete", "Summarize"]
    assert shown["Keep all"].startswith("Keep all Sends 5 messages") and "not sent" not in shown["Keep all"]
    assert re.match(r"Trim Sends 3 messages, \d+ tokens 2 stored, not sent 1 · not sent My order", shown["Trim"])
    assert re.match(r"Delete Sends 3 messages, \d+ tokens 2 deleted 1 · deleted My order", shown["Delete"])
    assert "2 summarised" in shown["Summarize"] and "Here is a summary" in shown["Summarize"]
    assert not any("Where is it now?" in text for text in shown.values())


def test_stepping_moves_every_column_and_the_link(page):
    assert all("Where is it now?" in text for text in columns(page).values())
    assert not any("Where is it now?" in text for text in columns(page.click("Earlier")).values())
    assert page.link["turn"] == "3" and page.click("Later").link["turn"] == "4"


def test_a_scripts_question_is_answered_from_the_turn_shown_and_marked(page):
    early = columns(page.goto(turn="2").click(AUNT), "ml-answer")
    assert all("From turn 2: “It was a present for my aunt.”" in early[name] for name in ("Keep all", "Trim"))
    assert all(text.endswith("✓ Right") and "not an AI model" in text for text in early.values())
    assert not any(columns(page.goto(turn="4"), "ml-answer").values())
    late = columns(page.say(AUNT), "ml-answer")
    assert (
        late["Keep all"].endswith("✓ Right")
        and late["Trim"].endswith("✕ Wrong: forgotten")
        and "aunt" not in late["Delete"]
    )


def test_questions_are_suggested_only_once_their_answers_have_been_said(page):
    assert {AUNT, "Which depot holds it?"} & {button.label for button in page.goto(turn="2").app.button} == {AUNT}


def test_asking_changes_no_figure(page):
    before = page.goto(tab="cost").text
    assert page.goto(tab="turn").say("Where is my order?").goto(tab="cost").text == before


def test_a_lost_fact_leads_to_its_answers(page):
    page.goto(tab="forgot").click("See their answers side by side")
    assert page.link["tab"] == "turn" and columns(page, "ml-answer")["Trim"].endswith("✕ Wrong: forgotten")


def test_a_saved_comparison_and_a_set_can_be_asked(page):
    page.goto(tab="take").widget("text_input", "Keep it here").set_value("Friday")
    page.click("Save").goto(tab="turn").say(AUNT)
    assert page.link["script"].startswith("saved:") and "aunt" in columns(page, "ml-answer")["Keep all"]
    answers = columns(page.upload("logs.jsonl", LOGS).say("Which order came broken?"), "ml-answer")
    assert "came broken.”" in answers["Keep all"] and "came broken.”" not in answers["Trim"]


def test_a_chat_can_be_compared_and_asked(open_page):
    page = open_page("chat").click("Compare this conversation").goto(tab="turn")
    page.app.switch_page(page.path("compare"))
    answers = columns(page.say("What is my name?"), "ml-answer")
    assert "My name is Sam." in answers["Keep all"] and "Sam" not in answers["Trim"]


def test_a_real_model_is_priced_first_then_streams_and_needs_no_whole_run(page, endpoint):
    page.use(endpoint)
    assert re.search(r"A question to gpt-6-luna costs about \$0\.0+\d", page.text) and not endpoint.requests
    rest = threading.Event()
    endpoint.respond = lambda request: Reply("Your aunt, I believe.", hold=rest)
    page.say(AUNT)
    for _look in range(200):
        if "Your" in columns(page.run(), "ml-answer")["Keep all"]:
            break
    assert columns(page, "ml-answer")["Keep all"] == f"{AUNT} Your gpt-6-luna"
    rest.set()
    assert columns(page.after_jobs(), "ml-answer")["Keep all"].endswith("believe. gpt-6-luna ✓ Right")
    assert len(endpoint.agent_requests) == 4


def test_an_agents_run_goes_request_by_request_and_is_asked_at_the_end_of_its_turn(open_page):
    page = open_page("compare", script="coding", strategies="condense", tab="turn")
    last = page.widget("slider", "Request").max
    assert last >= 40 and re.search(r"\d+ shelved", columns(page)["Condense"])
    assert columns(page.goto(request="2"))["Keep all"].startswith("Keep all Sends 3 messages")
    assert all(columns(page.say("Which file failed?"), "ml-answer").values()) and int(page.link["request"]) > 2


def test_a_question_stays_text_in_its_button():
    assert literal("What's $5 or ![x](http://a)?") == r"What's \$5 or \!\[x\](http\:" + "\u2060//a)?"


def test_the_walkthroughs_columns_never_answer_different_questions(page):
    page.goto(strategies="trim").say("Where is my order?").goto(step="4")
    page.app.switch_page(page.path("walkthrough"))
    answers = columns(page.run(), "ml-answer")
    assert answers["Trim"].startswith("Where is my order?") and answers["Delete"] == ""
