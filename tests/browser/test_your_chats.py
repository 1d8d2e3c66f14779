"""Your chats under an impatient hand."""

import json

import pytest
from playwright.sync_api import expect

from memory_core.logs.source import open_source
from tests.browser.conftest import Visitor
from tests.support.sample_scripts import PARCEL
from tests.support.server import serving

pytestmark = pytest.mark.slow

USER, QUESTION, ANSWER = 250, 250, 590
ACCEPT, REJECT = 871, 953
ORDER = "".join(
    f"User: {text}\nAgent: Noted.\n"
    for text in ("My order is FH-20931.", "I am allergic to sesame.", "My locker code is 7315.", "Thanks.")
)


def parcel(title):
    return PARCEL.replace("Parcel", title)


def type_in(me, row, x, text, enter=True):
    grid = me.page.get_by_test_id("stDataFrame").filter(visible=True)
    cell = me.page.locator("#portal textarea")
    expect(grid.locator("td").first).to_be_attached()
    grid.hover(position={"x": x, "y": 17 + 35 * row})
    grid.click(position={"x": x, "y": 17 + 35 * row}, delay=100)
    expect(grid.locator(f"td[id$='-{row - 1}'][aria-selected=true]")).to_be_attached()
    me.page.keyboard.press("x")  # Opens the cell, unless the click has.
    cell.fill(text)
    if enter:
        cell.press("Enter")
        me.page.wait_for_timeout(300)  # The grid sends an edit after a pause.
        me.settled()


def add_fact(me, row, ask, answer):
    type_in(me, row, QUESTION, ask)
    type_in(me, row, ANSWER, answer)


def downloaded(me, folder):
    with me.page.expect_download() as started:
        me.click("Download script", wait=False)
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path.name, open_source(path).pick(1)


def test_what_is_being_typed_is_in_the_download_and_the_comparison(visit, tmp_path):
    me = visit("your_chats?strategies=trim&tab=turn&turn=1").upload("a.yaml", parcel("Late parcel"))
    type_in(me, 3, USER, "It has snowed.", enter=False)
    name, script = downloaded(me, tmp_path)
    assert (name, script.turns[2].user) == ("late-parcel.yaml", "It has snowed.")
    me.click("Title and system prompt", "tab").page.get_by_role("textbox", name="System prompt").fill("Be brief.")
    assert downloaded(me, tmp_path)[1].system == "Be brief."
    type_in(me.click("Turns", "tab"), 4, USER, "Where is my walrus?", enter=False)
    me.click("Compare", wait=False).sees("Continue in chat").sees("Where is my walrus?")


def tick(me, row, x):
    grid = me.page.get_by_test_id("stDataFrame").filter(visible=True)
    grid.hover(position={"x": x, "y": 17 + 35 * row})
    grid.click(position={"x": x, "y": 17 + 35 * row}, delay=100)


def test_a_fact_that_its_turn_no_longer_bears_out_is_marked_and_not_scored(visit):
    me = visit("your_chats?strategies=trim").upload("order.txt", ORDER).click("Facts to check", "tab")
    type_in(me.click("Accept all").click("Turns", "tab"), 1, USER, "My order is FH-20932.")
    expect(me.page.get_by_role("alert").filter(has_text="Turn 1 does not contain “FH-20931”")).to_be_visible()
    type_in(me.click("Facts to check", "tab"), 2, ANSWER, "sesami")
    expect(me.page.get_by_test_id("stDataFrame").filter(visible=True).locator("td", has_text="⚠️")).to_have_count(2)
    me.click("Compare").sees("It rests on 1 fact in").never_sees("FH-20931")


def test_facts_are_accepted_and_rejected_one_by_one_and_stay_so(visit, tmp_path):
    me = (
        visit("your_chats?strategies=trim")
        .upload("other.txt", ORDER.replace("FH", "GK"))
        .click("Facts to check", "tab")
    )
    tick(me, 1, ACCEPT)
    tick(me, 2, REJECT)
    assert [fact.origin for fact in downloaded(me.sees("2 facts"), tmp_path)[1].facts] == ["given", "found"]
    me.click("Compare").sees("1 fact that you gave and 1 fact found in the log")
    me.click("Your chats", "link").click("Facts to check", "tab")
    tick(me, 1, REJECT)
    tick(me, 2, REJECT)
    name, _script = downloaded(me.sees("0 facts"), tmp_path)
    me.upload(name, (tmp_path / name).read_text()).sees("Read as script: 4 turns, 0 tool calls, 0 facts")


def test_a_bad_fact_or_a_second_tab_loses_no_other_edit(visit, tmp_path):
    me = visit("your_chats").upload("a.yaml", parcel("Two tabs")).click("Facts to check", "tab")
    other = visit(me.page.url.removeprefix(f"{me.url}/"))
    add_fact(me, 3, "Mistyped?", "48231")
    add_fact(me, 4, "Order?", "48213")
    expect(me.page.get_by_role("alert").filter(has_text="No turn contains “48231”")).to_be_in_viewport()
    expect(
        me.page.locator("[data-testid=glide-cell-1-2], [data-testid=glide-cell-0-2]").filter(has_text="⚠️")
    ).to_have_count(1)
    type_in(other, 3, USER, "It has snowed.")
    add_fact(other.sees("3 facts").click("Facts to check", "tab"), 5, "Weather?", "snowed")
    type_in(me, 3, ANSWER, "order")
    script = downloaded(me.sees("5 facts"), tmp_path)[1]
    assert {fact.ask for fact in script.facts[2:]} == {"Mistyped?", "Order?", "Weather?"}
    assert script.turns[2].user == "It has snowed."


def test_an_upload_outlives_a_restart_and_is_removed_once_after_asking(visit, server):
    me = visit("your_chats").upload("a.yaml", parcel("Bystander")).upload("b.yaml", parcel("Doomed")).sees("Doomed")
    type_in(me, 2, USER, "It was for me.")
    me.sees("No turn contains “aunt”").restart_server().sees("No turn contains “aunt”")
    link, before = me.page.url.removeprefix(f"{me.url}/"), set(server.folder.glob("data/uploads/*"))
    me.double_click("Remove this upload", slowly=True).sees("Doomed")
    assert set(server.folder.glob("data/uploads/*")) == before
    me.double_click("Delete for good").never_sees("Doomed")
    assert len(before - set(server.folder.glob("data/uploads/*"))) == 1
    me.open(link).sees("The upload in this link is not here")


def test_a_large_comparison_from_a_shared_server_loads_there_again(browser, tmp_path):
    turns = [{"user": f"Note {number}.", "assistant": "word " * 30_000} for number in range(6)]
    with serving(tmp_path, MEMORY_LAB_SHARED="1") as shared:
        me = Visitor(browser, shared).open("your_chats?tab=take").upload("a.json", json.dumps({"turns": turns}))
        file = me.click("Compare").download("Download the comparison", tmp_path / "comparison.json")
        assert file.stat().st_size > 3 << 20
        me.click("Your chats", "link").sees("Read as script").settled()
        me.page.locator("input[type=file]").set_input_files(file)
        me.sees("Read as saved comparison")
        me.context.close()
    assert not (tmp_path / "data").exists()
