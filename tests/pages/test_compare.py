import re
from dataclasses import replace

import pytest

from memory_core.lab.workspace import workspace
from memory_core.logs.source import bundled
from tests.support.endpoint import Reply, is_summary
from tests.support.sample_scripts import LOGS, PARCEL

TIGHT = {f"set.{name}": "max_turns=2" for name in ("trim", "delete", "summarize")}


@pytest.fixture
def page(open_page, uploaded):
    return open_page("compare", script=uploaded("parcel.yaml", PARCEL), **TIGHT)


def test_every_tab_tells_the_same_story(page):
    assert "Trim Skips old turns 1 of 2 facts kept" in page.text
    table = page.open_figures()
    assert list(table[table.strategy == "Trim"].sent_messages) == [1, 3, 3, 5]
    assert list(table[table.strategy == "Delete"].stored_messages) == [2, 4, 4, 6]
    page.goto(tab="forgot")
    assert "Said at turn 2" in page.text
    assert "Trim: ✕ lost at turn 4" in page.text
    assert "At turn 4 the agent needed order 48213, which Trim dropped at turn 3." in page.text
    assert "Trim: 2 turns" in page.goto(tab="cost").text
    assert "Trim Sends 3 messages" in page.goto(tab="turn", turn="3").text
    assert "class Trim" in page.goto(tab="take").set("selectbox", "Take the code", "Trim").text


def test_controls_recompute_and_go_into_the_link(page, open_page):
    page.goto(strategies="retrieve").set("number_input", "Budget for all", 5000)
    assert re.search(r"Never had to act here: [^.]*Retrieve", page.text)
    assert open_page("compare", **page.link).text == page.text


def test_an_unknown_price_is_not_zero_and_typed_prices_replace_it(page):
    page.goto(price="no-such-model")
    assert "? price unknown" in page.text
    assert "$0" not in page.text
    page.goto(rates="1000,0,1000,1000", volume="1000")
    sent = page.open_figures().query("strategy == 'Keep all'").input_tokens.sum()
    assert f"${sent:,.0f} a month" in page.text


@pytest.mark.parametrize(
    "name, value",
    [("script", "../x"), ("strategies", "trim,nope"), ("set.trim", "max_turns=-1"), ("turn", "99"), ("rates", "1,nan")],
)
def test_a_mangled_link_falls_back_with_a_notice(open_page, name, value):
    page = open_page("compare", **{"script": "tutor", "strategies": "trim", "tab": "turn", name: value})
    assert f"“{name}” is not valid" in page.text
    assert "Keep all Sends" in page.text


def test_a_bad_script_is_refused_with_the_place_and_the_last_one_stays(page):
    page.upload("bad.yaml", "turns:\n  - user: Hi\n  - usr: Oops\n")
    assert "bad.yaml" in page.text and "turn 2" in page.text
    assert "1 of 2 facts kept" in page.text


def test_a_real_model_waits_for_a_button_and_its_result_reopens_for_free(page, endpoint, open_page):
    page.use(endpoint)
    assert not endpoint.requests
    promised = int(page.text.split("gpt-6-luna about ")[1].split()[0])
    page.click("Run with the real model")
    assert "answered correctly" in page.text
    assert len(endpoint.requests) == promised
    verdict = page.text[page.text.index("Keep all of the conversation") : page.text.index("It rests on")]
    assert "Saved as “Parcel, gpt-6-luna" in page.text
    assert page.widget("selectbox", "Conversation").options[-1].startswith("Saved: Parcel")
    open_page.restart()
    later = open_page("compare", script=page.link["script"], tab="take")
    saved = later.widget("selectbox", "Conversation").options[-1]
    assert saved.startswith("Saved: Parcel, gpt-6-luna")
    later.goto(script=saved.replace("Saved: ", "saved:"))
    assert verdict in later.text and "answered correctly" in later.text
    assert verdict in open_page("compare", **page.link).text
    assert "Priced as gpt-6-sol" in later.set("selectbox", "Price as", "gpt-6-sol").text
    assert len(endpoint.requests) == promised


def test_one_failed_strategy_keeps_the_others_and_is_retried_alone(page, endpoint):
    endpoint.respond = lambda request: Reply("") if is_summary(request) else Reply()
    page.use(endpoint).click("Run with the real model")
    assert "Summarize cannot win" in page.text and "The summariser returned an empty summary" in page.text
    assert "Keep all of the conversation" in page.text and "(with failures)”" in page.text
    for tab in ("forgot", "cost", "turn", "take"):
        page.goto(tab=tab)
    assert "Its summariser failed" in page.text
    endpoint.respond = lambda request: Reply()
    endpoint.requests.clear()
    assert "failed" not in page.click("Retry what failed").text
    assert len(endpoint.agent_requests) == 2


def test_saving_never_overwrites(page):
    upload = page.link["script"]
    for keep in ("trim", "trim", "delete"):
        page.goto(tab="take", script=upload, strategies=keep).widget("text_input", "Keep it here").set_value(
            "Friday/../demo"
        )
        page.click("Save")
    assert page.widget("selectbox", "Conversation").options[-2:] == [
        "Saved: Friday/../demo",
        "Saved: Friday/../demo (2)",
    ]
    assert page.click("Delete for good").widget("selectbox", "Conversation").options[-1] == "Saved: Friday/../demo"


def test_a_comparison_too_large_to_come_back_says_so_beside_its_download(page, open_page, uploaded, monkeypatch):
    assert "can be saved or uploaded here" not in page.goto(tab="take").text
    monkeypatch.setattr(workspace, "OWN_LIMITS", replace(workspace.OWN_LIMITS, saved_bytes=1 << 20))
    open_page.restart()
    long = "turns:\n  - user: Hello.\n    assistant: " + "word " * 60_000
    page = open_page("compare", script=uploaded("long.yaml", long), tab="take")
    assert "takes 2 MB, and at most 1 MB can be saved or uploaded here" in page.text


def test_a_set_is_judged_whole_and_one_click_opens_the_worst(page):
    page.upload("logs.jsonl", LOGS)
    assert "Conversation 3 was skipped" in page.text
    assert "Trim 3 100% (likely 44% to 100%) 0" in page.text
    assert "needed order B2002, which Trim dropped at turn 3" in page.click("Open 4").text


def test_typed_cache_prices_follow_the_input_price(page):
    page.goto(rates="1,5,0.1,1.25").set("number_input", "Input", 4.0)
    assert page.link["rates"] == "4.0,5.0,0.4,5.0"


def test_the_page_explains_why_fewer_tokens_cost_more(open_page):
    assert "Trim sends less yet costs more" in open_page("compare", strategies="trim").text
    assert "sends less yet" not in open_page("compare", strategies="trim", cache="False").text


def test_a_link_to_a_paid_run_that_is_not_here_says_why_its_figures_differ(page, endpoint, open_page):
    link = dict(page.use(endpoint).link)
    open_page.restart()
    assert "This link was made with a real model" in open_page("compare", **link).text


def test_a_custom_model_borrows_no_window_or_name_and_is_estimated_at_typed_prices(page, endpoint):
    page.use(endpoint).set("text_input", "Model name", "house-7b").goto(rates="2,8,2,2")
    assert "That is about $" in page.text and "price is unknown" not in page.text
    page.click("Run with the real model").goto(tab="cost")
    assert "context window is unknown" in page.text and "gpt-6-luna" not in page.text
    assert "house-7b" in page.goto(tab="take").text and "gpt-6-luna" not in page.text


def test_a_loss_has_one_turn_and_an_echo_says_why_it_does_not_count(open_page):
    page = open_page("compare", tab="forgot")
    lost_at = re.search(r"Trim: ✕ lost at turn (\d+)", page.text)[1]
    order = re.escape(bundled("support").facts[0].expect[0])
    assert set(re.findall(rf"{order}, which Trim dropped at turn (\d+)", page.text)) == {lost_at}
    assert "only because a later recorded reply repeats it" in page.text and '{"' not in page.text.split("Trim:")[1]


def test_what_you_run_today_is_what_savings_are_measured_against(page):
    page.goto(baseline="trim:max_turns=2", volume="50000")
    assert "Trim What you run today" in page.text
    assert re.search(r"Switch to Keep all: .*? It adds \$[\d.]+ a month \(\d+%\) against Trim", page.text)
    assert "50,000 chats a month" in page.text
