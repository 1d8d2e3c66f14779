import pytest

from tests.support.endpoint import Reply, is_summary
from tests.support.sample_scripts import LOGS, PARCEL

TIGHT = {f"set.{name}": "max_turns=2" for name in ("trim", "delete", "summarize")}


@pytest.fixture
def page(open_page):
    return open_page("compare", script="tutor", **TIGHT).upload("parcel.yaml", PARCEL)


def test_every_tab_tells_the_same_story(page):
    assert "Trim 2 turns 1 of 2 facts kept" in page.text
    table = page.app.dataframe[0].value
    assert list(table[table.strategy == "Trim"].sent_messages) == [1, 3, 3, 5]
    assert list(table[table.strategy == "Delete"].stored_messages) == [2, 4, 4, 6]
    page.goto(tab="forgot")
    assert "Said at turn 2" in page.text
    assert "Trim: ✕ lost at turn 4" in page.text
    assert "At turn 4 the agent needed order 48213, which Trim dropped at turn 3." in page.text
    assert "prompt cache is simulated" in page.goto(tab="cost").text
    assert "Trim Sent turns 2–3: 3 messages" in page.goto(tab="turn", turn="3").text
    assert "class Trim" in page.goto(tab="take").set("selectbox", "Take the code", "Trim").text


def test_controls_recompute_and_go_into_the_link(page, open_page):
    page.set("pills", "Against", ["retrieve"]).set("number_input", "Budget in tokens", 5000)
    assert "Retrieve 5,000 tokens 2 of 2" in page.text
    assert open_page("compare", **page.link).text == page.text


def test_an_unknown_price_is_not_zero_and_typed_prices_replace_it(page):
    page.goto(price="no-such-model")
    assert "unknown per 1,000 chats" in page.text
    assert "$0" not in page.text
    page.goto(rates="1000,0,1000,1000")
    sent = page.app.dataframe[0].value.query("strategy == 'Keep all'").input_tokens.sum()
    assert f"${sent:,.2f} per 1,000 chats" in page.text


@pytest.mark.parametrize(
    "name, value",
    [("script", "../x"), ("strategies", "trim,nope"), ("set.trim", "max_turns=-1"), ("turn", "99"), ("rates", "1,nan")],
)
def test_a_mangled_link_falls_back_with_a_notice(open_page, name, value):
    page = open_page("compare", **{"script": "tutor", "tab": "turn", name: value})
    assert f"“{name}” is not valid" in page.text
    assert "facts kept" in page.text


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
    verdict = page.text.split("It rests on")[0]
    open_page.restart()
    later = open_page("compare", script="tutor")
    saved = later.widget("selectbox", "Conversation").options[-1]
    assert saved.startswith("Saved: Parcel, gpt-6-luna")
    later.goto(script=saved.replace("Saved: ", "saved:"))
    assert verdict in later.text and "answered correctly" in later.text
    assert len(endpoint.requests) == promised


def test_one_failed_strategy_keeps_the_others_and_is_retried_alone(page, endpoint):
    endpoint.respond = lambda request: Reply("") if is_summary(request) else Reply()
    page.use(endpoint).click("Run with the real model")
    assert "Summarize failed: The summariser returned an empty summary" in page.text
    assert "Keep all wins" in page.text
    for tab in ("forgot", "cost", "take", "turn"):
        page.goto(tab=tab)
    assert "Failed before this turn" in page.text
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
    assert page.click("Delete this saved").widget("selectbox", "Conversation").options[-1] == "Saved: Friday/../demo"


def test_a_set_is_judged_whole_and_one_click_opens_the_worst(page):
    page.upload("logs.jsonl", LOGS)
    assert "Conversation 3 was skipped" in page.text
    assert "Trim 100% (3 of 3) 1" in page.text
    assert "needed order B2002, which Trim dropped at turn 3" in page.click("Open 4").text


def test_typed_cache_prices_follow_the_input_price(page):
    page.goto(rates="1,5,0.1,1.25").set("number_input", "Input", 4.0)
    assert page.link["rates"] == "4.0,5.0,0.4,5.0"


def test_the_page_explains_why_fewer_tokens_cost_more(open_page):
    assert "Trim sends fewer tokens yet costs more" in open_page("compare").text
    assert "fewer tokens yet" not in open_page("compare", cache="False").text
