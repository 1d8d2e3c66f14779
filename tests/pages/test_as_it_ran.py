"""A log with usage on the pages, and what travels with its figures."""

import json
import re

import pytest

from memory_core.lab.ui import show
from memory_core.lab.ui.walkthrough_steps import STEPS
from memory_core.middleware.tokens import count_text

FEW = {"strategies": "trim", "set.trim": "max_turns=2"}
ORDER = "FH-7001"


def request_log(cached):
    """Five turns that keep everything, after a prompt of 1,500 tokens that the log leaves out."""
    messages, lines, before = [], [], 0
    for turn in range(5):
        messages.append({"role": "user", "content": f"My order number is FH-70{turn}1. " + "Truly late. " * 300})
        sent = 1500 + sum(4 + count_text(message["content"]) for message in messages)
        usage = {"prompt_tokens": sent, "completion_tokens": 3}
        usage["prompt_tokens_details"] = {"cached_tokens": max(before, 1500) if cached else 0}
        reply = {"role": "assistant", "content": "Noted."}
        response = {"choices": [{"message": reply}], "usage": usage}
        lines.append(json.dumps({"model": "claude-sonnet-4-6", "messages": messages, "response": response}))
        messages, before = [*messages, reply], sent
    return "\n".join(lines)


@pytest.fixture
def page(open_page, uploaded):
    return open_page("compare", script=uploaded("before.jsonl", request_log(cached=False)), **FEW)


def verdict_and_cards(page):
    return [one.proto.body for one in page.app.get("html") if re.search('class="ml-(verdict|cards)"', one.proto.body)]


def saved(page):
    page.goto(tab="take").widget("text_input", "Keep it here").set_value("Before")
    return page.click("Save").goto(tab="size")


def test_an_upload_with_usage_starts_from_what_ran_at_its_own_model_s_prices(page):
    assert "As it ran What you run today" in page.text and "Priced as claude-sonnet-4-6" in page.text
    assert "Turn on prompt caching, and change nothing else." in page.text
    billed = [json.loads(line)["response"]["usage"]["prompt_tokens"] for line in request_log(False).splitlines()]
    assert list(page.open_figures().query("strategy == 'As it ran'").input_tokens) == billed


def test_it_reopens_with_the_same_figures_and_its_prediction_is_checked_later(page, open_page):
    shown, table = verdict_and_cards(page), page.open_figures()
    link = dict(saved(page).link)
    open_page.restart()
    later = open_page("compare", **link)
    assert "Shown as it was saved" in later.text and len(shown) == 2 and verdict_and_cards(later) == shown
    assert later.open_figures().equals(table)
    later.upload("after.jsonl", request_log(cached=True)).set("selectbox", "Check an earlier prediction", "Before")
    assert "The saving came true. Over 1 chat of like length" in later.text


def test_an_upload_s_downloads_hold_figures_only_unless_words_are_asked_for(page, monkeypatch):
    files = {}
    monkeypatch.setattr(show, "download", lambda label, make, name, *args, **options: files.update({name: make}))
    assert page.goto(tab="take").widget("toggle", "Figures only").value
    assert ORDER not in files["memory-lab-report.html"]() + files["turns.csv"]().decode()
    page.set("toggle", "Figures only", False)
    assert ORDER in files["memory-lab-report.html"]()


def test_a_bundled_script_s_report_keeps_its_words(open_page):
    page = open_page("compare", script="tutor", strategies="trim", tab="take")
    assert page.widget("toggle", "Figures only").value is False


def test_the_caveat_on_costs_is_in_the_walkthrough_and_a_reopened_comparison(open_page):
    turns = [{"role": role, "content": f"My locker is 7315. {n}"} for n in range(4) for role in ("user", "assistant")]
    link = open_page("your_chats").upload("plain.json", json.dumps(turns)).link | FEW
    assert "costs will be too low" in open_page("walkthrough", **link, step=str(len(STEPS))).text
    link = dict(saved(open_page("compare", **link)).link)
    open_page.restart()
    reopened = open_page("compare", **link).text
    assert "Shown as it was saved" in reopened and "costs will be too low" in reopened
