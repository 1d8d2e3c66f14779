import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from memory_core.lab.report.story import STEPS
from memory_core.logs.script_files import script_to_yaml
from memory_core.logs.source import bundled
from tests.compare.test_map import LONG_REPLIES
from tests.support.builders import said, script_of
from tests.support.endpoint import Reply
from tests.support.sample_scripts import PARCEL

pytestmark = pytest.mark.slow

A4_LANDSCAPE_HEIGHT = 700
"""In pixels, inside the margins."""


def has_three_lines(me):
    for line in ("h2", ".ml-saving", ".ml-risk"):
        expect(me.page.locator(f".ml-verdict {line}")).to_contain_text(re.compile(r"\w"))
    return me


def has_both_charts_in_sight(me):
    panels = me.page.locator(".st-key-figure-size .draglayer .nsewdrag")
    expect(panels).to_have_count(2 * me.page.locator(".ml-card").count())
    for panel in panels.all():
        expect(panel).to_be_in_viewport(ratio=0.999)  # Its edges fall between pixels.
        assert panel.bounding_box()["height"] > 80
    return me


def test_the_first_screen_holds_the_verdict_the_cards_and_both_charts(visit):
    me = has_three_lines(visit("compare").sees("Never had to act here: Condense.").settled())
    expect(me.page.get_by_role("link", name="Walkthrough")).to_be_visible()
    expect(me.page.locator(".ml-card b")).to_have_text(["Keep all", "Trim", "Delete", "Summarize"])
    for whole in (".ml-verdict", ".ml-cards"):
        expect(me.page.locator(whole)).to_be_in_viewport(ratio=1)
    expect(has_both_charts_in_sight(me).page.get_by_text("Trim sends less yet costs more").last).to_be_in_viewport()
    has_both_charts_in_sight(has_three_lines(me.click("Try a long conversation").sees("Switch to Condense").settled()))
    assert me.page.locator(".st-key-figure-size .scatterlayer .point").count() < 40


def test_choices_survive_a_page_switch_and_a_reload(visit):
    me = visit("compare?script=tutor").tick("Prices and volume").tick("Prompt caching").sees("prompt caching off")
    me.click("What it forgot", "tab").click("Your chats", "link").page.reload()
    me.sees("Or paste one").settled().click("Compare", "link")
    me.sees("prompt caching off").sees("6 facts").sees("Follow one fact")


def test_controls_show_the_current_choices_on_the_next_page(visit):
    me = (
        visit("compare?script=renovation&cache=False&keep=50&window=9000")
        .click("Tune", "link", wait=False)
        .sees("Trying settings")
    )
    expect(me.page.get_by_role("combobox", name="Conversation")).to_have_value("Kitchen and bath remodel")
    me.page.get_by_text("Prices and volume").click()
    expect(me.page.get_by_test_id("stCheckbox").first.locator("input")).not_to_be_checked()
    expect(me.page.get_by_test_id("stSlider")).to_contain_text("50%")
    expect(me.page.get_by_role("combobox", name="The model can read")).to_have_value("9,000 tokens")
    me.click("Cancel").sees("Resume")


def test_clicking_a_fact_follows_it(visit):
    me = visit("compare?tab=forgot")
    box = me.page.locator(".barlayer .point").nth(2).bounding_box()
    me.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
    expect(me.page.get_by_role("combobox", name="Follow one fact")).to_have_value("When is my sister's party?")


def test_the_walkthrough_takes_every_quick_key_press_and_tells_one_long_chat(visit):
    me = visit("walkthrough").sees("A model has no memory")
    expect(me.page.get_by_role("combobox", name="Conversation")).to_have_value(bundled("renovation").title)
    for key in ["PageDown", "ArrowRight"] * 2 + ["PageUp"]:
        me.page.keyboard.press(key)
    me.settled().sees("Step 4 of 6").sees("✕ Wrong: forgotten").sees("✓ Right")
    me.page.get_by_test_id("stChatInputTextArea").press("PageDown")
    me.sees("Condense is clearly cheaper from turn").settled().page.keyboard.press("PageDown")
    me.sees("Switch to Condense").choose("Conversation", bundled("support").title).sees("Keep all of the conversation")


def test_every_step_fits_the_screen_on_a_wordy_upload(visit):
    turns = [
        said(f"Order FH-{7000 + n} is late. " + "It really is, you know. " * 40, "Sorry. " * 150) for n in range(30)
    ]
    chat = script_to_yaml(script_of(*turns))
    for text in (chat, f"{chat}---\n{chat}---\n{chat}"):
        me = visit("your_chats").upload("mine.yaml", text).click("Walkthrough", "link")
        for step in range(1, len(STEPS) + 1):
            me.sees(f"Step {step} of").settled()
            expect(me.page.locator(f".st-key-step-{step}")).to_be_in_viewport(ratio=1)
            me.page.keyboard.press("PageDown")


def test_the_report_opens_with_the_network_blocked(visit, tmp_path):
    me = visit("compare?script=trip-zh&tab=take")
    verdict = me.page.locator(".ml-verdict h2").inner_text()
    report = me.download("Download the report", tmp_path / "report.html")
    me.context.set_offline(True)
    asked = []
    me.page.on("request", lambda request: asked.append(request.url))
    me.page.goto(report.as_uri())
    expect(me.page.locator(".slide h2").last).to_have_text(verdict)
    for chart in ("#facts .barlayer .point", "#step-5 .js-line", "#size .barlayer .point"):
        expect(me.page.locator(chart).first).to_be_visible()
    assert [url for url in asked if urlsplit(url).scheme in ("http", "https", "file")] == [report.as_uri()]
    heights = "slides => slides.map(slide => slide.getBoundingClientRect().height)"
    me.page.emulate_media(media="print")
    assert max(me.page.locator(".slide").evaluate_all(heights)) < A4_LANDSCAPE_HEIGHT
    assert re.search(rb"/MediaBox \[0 0 792 612\]", me.page.pdf(prefer_css_page_size=True))
    me.page.emulate_media(media="screen")
    me.page.set_viewport_size({"width": 390, "height": 844})
    me.page.reload()
    expect(me.page.locator("#step-5 .main-svg").first).to_have_attribute("width", "358")
    assert me.page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_click_on_the_map_opens_a_compare_page_where_that_setting_wins(visit):
    me = visit("your_chats").upload("long.yaml", script_to_yaml(LONG_REPLIES)).click("Tune", "link").sees("Is it luck?")
    has_three_lines(me)
    name = me.settled().page.locator("#root .annotation-text").nth(-2).text_content()
    box = me.page.locator(".barlayer .trace").last.locator(".point").first.bounding_box()
    me.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
    me.sees("Size per turn").sees("is cut off after turn")
    expect(me.page.locator(".ml-winner b")).to_have_text(name)
    assert name != "Keep all" and "pauses=" in me.page.url


def test_terms_survive_a_paid_link_a_save_and_a_move_to_tune(visit, endpoint):
    me = (
        visit("your_chats?strategies=delete&baseline=trim:max_turns=2&tab=take")
        .upload("parcel.yaml", PARCEL)
        .click("Compare", "link")
    )
    me.use(endpoint).click("Run with the real model", wait=False).sees("Saved as").settled()
    me.tick("Prices and volume").choose("Price as", "claude-sonnet-4-6")
    volume = me.page.get_by_role("spinbutton", name="Conversations a month")
    volume.fill("50000")
    volume.press("Enter")
    saving = me.sees("50,000 chats").settled().page.locator(".ml-saving").inner_text()
    me.page.reload()
    expect(me.page.locator(".ml-saving")).to_have_text(saving)
    me.settled().page.get_by_role("textbox", name="Keep it here").fill("Terms")
    me.click("Save").sees("Shown as it was saved")
    expect(me.page.locator(".ml-saving")).to_have_text(saving)
    me.click("Tune", "link").sees("Is it luck?").sees("against Trim").sees("claude-sonnet-4-6 · 50,000 chats")


def test_a_reload_in_mid_replay_pays_for_nothing_twice(visit, endpoint):
    me = visit("compare?script=tutor&strategies=trim").use(endpoint).sees("about 12 times")
    endpoint.respond = lambda request: Reply(delay=0.5)
    me.click("Run with the real model", wait=False).sees("Replaying").page.reload()
    me.sees("answered correctly")
    assert len(endpoint.requests) == 12


def test_back_leaves_the_page_however_many_choices_were_made(visit):
    me = visit("your_chats?script=tutor").click("Compare", "link").click("What it forgot", "tab")
    me.click("What it costs", "tab").sees("Assumptions").page.go_back()
    me.sees("Or paste one")


def hang_after(endpoint, count):
    endpoint.respond = lambda request: Reply(hang=len(endpoint.requests) > count)


def test_a_paid_run_stays_in_sight_stops_at_once_and_resumes_where_it_was(visit, endpoint):
    me = visit("compare?script=tutor&strategies=trim").use(endpoint).sees("about 12 times")
    hang_after(endpoint, 7)
    me.page.get_by_role("button", name="Run with the real model").dblclick(delay=40)
    me.sees("Replaying")
    while len(endpoint.requests) < 8:
        me.page.wait_for_timeout(50)
    me.page.get_by_text("Strategies and settings").click()
    budget = me.page.get_by_role("spinbutton", name="Budget for all")
    budget.fill("900")
    budget.press("Enter")
    me.sees("still going, with the earlier settings").click("Cancel", wait=False).never_sees("still going")
    endpoint.respond = lambda request: Reply()
    sent = len(endpoint.requests)
    budget.fill("2000")
    budget.press("Enter")
    me.sees("Stopped before the end").settled()
    assert len(endpoint.requests) == sent <= 9
    me.click("Resume", wait=False).sees("answered correctly").sees("Saved as")
    assert len(endpoint.requests) == sent + 5


def test_save_makes_one_copy_however_it_is_clicked(visit):
    me = visit("compare?script=requirements-zh&strategies=trim&tab=take")
    me.page.get_by_role("textbox", name="Keep it here").fill("Twice")
    me.double_click("Save").sees("Shown as it was saved").page.get_by_role("combobox", name="Conversation").click()
    expect(me.page.get_by_role("option", name="Saved: Twice")).to_have_count(1)


def test_on_a_phone_each_step_starts_with_its_point(visit):
    me = visit("walkthrough?script=support&step=3", viewport={"width": 390, "height": 520}).sees(
        "ways to keep it short"
    )
    me.page.locator(".ml-small").last.scroll_into_view_if_needed()
    me.page.keyboard.press("PageDown")
    expect(me.page.get_by_role("heading", name="What the customer sees: Trim")).to_be_in_viewport(ratio=1)


def test_the_walkthrough_in_chinese(visit):
    me = visit("walkthrough", locale="zh-CN")
    for step in range(1, len(STEPS) + 1):
        me.sees(f"第 {step} 步").settled()
        words = re.findall(r"[A-Za-z]{3,}(?: [A-Za-z]+){2}", me.page.locator(".ml-step").inner_text())
        assert words == []
        me.page.keyboard.press("PageDown")
    assert "script=moving-zh" in me.page.url
