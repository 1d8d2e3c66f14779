"""Several people on one server, some of whom type things that a page must not act on."""

import csv
import json
import sys

import pytest
from playwright.sync_api import expect

from tests.support.programs import ROOT
from tests.support.server import serving

pytestmark = pytest.mark.slow

MARKUP = (
    "![x](http://127.0.0.1:9/a.png) <script>window.ran=1</script> <img src=http://127.0.0.1:9/b.png> $5 or 6$ __a__"
)
SHORT = "<b>$5 or 6$</b> ![x](http://127.0.0.1:9/c)"


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """Started as Streamlit Community Cloud starts it."""
    folder = tmp_path_factory.mktemp("shared")
    (folder / ".streamlit").mkdir()
    (folder / ".streamlit" / "secrets.toml").write_text('MEMORY_LAB_SHARED = "1"')
    with serving(folder, [sys.executable, "-m", "streamlit", "run", ROOT / "app.py"]) as running:
        yield running


def test_two_visitors_cannot_see_each_others_data_even_with_the_link(visit):
    one = visit("?long_term=True&panel=long-term").sees("Shared server").say("I keep a walrus.")
    one.click("Your chats", "link").upload("narwhal.txt", "User: I keep a narwhal.")
    link = one.page.url.partition("?")[2]
    assert "thread=" in link and "script=upload" in link

    other = visit(f"?{link}").sees("Sam").sees("0 items").never_sees("walrus")
    other.open(f"your_chats?{link}").sees("Late parcel").never_sees("narwhal")

    one.open(f"?{link}").sees("I keep a walrus.").sees("1 item.")
    one.open(f"your_chats?{link}").sees("narwhal")


def test_markup_stays_text_in_the_chat(visit):
    me = visit("?long_term=True").new_thread().say(SHORT).say(f"I like {MARKUP}").say("=1+1")
    me.tick("The exact request")
    expect(me.page.locator(".st-key-window")).to_contain_text(MARKUP)
    for tab in ("Checkpoints", "Long-term"):
        me.click(tab, "tab")
        expect(me.page.locator(".st-key-window")).to_contain_text("![x](http://127.0.0.1:9/a.png) <script>")
    assert me.page.evaluate("window.ran") is None
    expect(me.page.locator(".katex, .st-key-transcript img")).to_have_count(0)


def test_markup_stays_text_in_comparisons_reports_and_spreadsheets(visit, tmp_path):
    call = {"name": SHORT, "args": {SHORT: "<b>48213"}, "result": MARKUP}
    turns = [
        {"user": f"{MARKUP} <b>48213", "assistant": MARKUP},
        {"user": "=1+1", "assistant": "Two."},
        {"user": SHORT, "steps": [{"calls": [call]}], "assistant": SHORT},
    ]
    script = {"title": SHORT, "system": MARKUP, "turns": turns, "facts": [{"ask": SHORT, "expect": ["window.ran"]}]}
    me = visit("your_chats?strategies=trim&set.trim=max_turns=1").upload("a.json", json.dumps(script)).sees(SHORT)
    me.click("Compare", "link").sees("facts kept").click("Report and code", "tab").tick("Figures only")
    with me.download("Download every turn", tmp_path / "turns.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file))[1]["user"] == "'=1+1"
    report = me.download("Download the report", tmp_path / "report.html")
    me.click("What it forgot", "tab").sees(MARKUP).sees("<b>48213, which Trim dropped")
    expect(me.page.locator(".ytick").first).to_have_text(SHORT)
    me.click("Side by side", "tab").sees(MARKUP)
    me.click("Walkthrough", "link").sees(MARKUP)
    assert me.page.evaluate("window.ran") is None

    me.page.goto(report.as_uri())
    expect(me.page.locator("h1").first).to_contain_text(SHORT)
    expect(me.page.locator("#facts .ytick").first).to_have_text(SHORT)
    assert me.page.evaluate("window.ran") is None
