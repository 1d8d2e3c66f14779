from urllib.parse import urlsplit

from playwright.sync_api import expect

from memory_core.scripts.source import open_source
from memory_core.ui.walkthrough.steps import STEPS
from tests.support.endpoint import Reply
from tests.support.sample_scripts import PARCEL


def test_a_deep_link_into_a_fresh_server_shows_verdict_cards_and_chart_without_scrolling(visit):
    me = visit("compare?script=renovation&strategies=trim,summarize&set.trim=max_turns=5")
    me.sees("Trim 5 turns").never_sees("Delete 2,000")
    expect(me.page.get_by_role("link", name="Walkthrough")).to_be_visible()
    for whole in (".ml-verdict", ".ml-cards"):
        expect(me.page.locator(whole)).to_be_in_viewport(ratio=1)
    expect(me.page.locator(".js-plotly-plot").first).to_be_in_viewport(ratio=0.8)


def test_choices_survive_a_page_switch_and_a_reload(visit):
    me = visit("compare?script=tutor").tick("Prompt caching").sees("without prompt caching")
    me.click("What it forgot", "tab").click("Your chats", "link").page.reload()
    me.sees("Or paste one").settled().click("Compare", "link")
    me.sees("without prompt caching").sees("6 facts").sees("Follow one fact")


def test_controls_show_the_current_choices_on_the_next_page(visit):
    me = (
        visit("compare?script=renovation&cache=False&keep=50&window=9000").click("Tune", "link").sees("Trying settings")
    )
    expect(me.page.get_by_role("combobox", name="Conversation")).to_have_value("Kitchen and bath remodel")
    expect(me.page.get_by_test_id("stCheckbox").first.locator("input")).not_to_be_checked()
    expect(me.page.get_by_test_id("stSlider")).to_contain_text("50%")
    me.page.get_by_text("Prices and context window").click()
    expect(me.page.get_by_role("spinbutton", name="Context window")).to_have_value("9000")
    me.click("Cancel").sees("Resume")


def test_clicking_a_fact_follows_it(visit):
    me = visit("compare?tab=forgot")
    box = me.page.locator(".barlayer .point").nth(2).bounding_box()
    me.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
    expect(me.page.get_by_role("combobox", name="Follow one fact")).to_have_value("When is my sister's party?")


def test_the_walkthrough_runs_by_keyboard(visit):
    me = visit("walkthrough").sees("A model has no memory")
    for step in range(2, len(STEPS) + 1):
        me.page.keyboard.press("PageDown" if step % 2 else "ArrowRight")
        me.sees(f"Step {step} of").settled()
        picture = me.page.locator(".js-plotly-plot, .ml-chain, .ml-cards").last
        expect(picture).to_be_in_viewport(ratio=1)
    me.sees("wins").page.keyboard.press("PageUp")
    me.sees("What each one costs")


def test_the_report_opens_with_the_network_blocked(visit, tmp_path):
    me = visit("compare?script=trip-zh&tab=take")
    verdict = me.page.locator(".ml-verdict h2").inner_text()
    report = me.download("Download the report", tmp_path / "report.html")
    me.context.set_offline(True)
    asked = []
    me.page.on("request", lambda request: asked.append(request.url))
    me.page.goto(report.as_uri())
    expect(me.page.locator(".ml-verdict h2")).to_have_text(verdict)
    for chart in ("#facts .barlayer .point", "#cost .js-line", "#size .barlayer .point"):
        expect(me.page.locator(chart).first).to_be_visible()
    assert [url for url in asked if urlsplit(url).scheme in ("http", "https", "file")] == [report.as_uri()]


def test_a_tuned_point_opens_in_compare(visit):
    me = visit("your_chats").upload("parcel.yaml", PARCEL).click("Tune", "link").sees("Is it luck?").settled()
    box = me.page.locator(".scatterlayer .trace").nth(3).locator(".point").last.bounding_box()
    me.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
    me.sees("Size per turn")
    expect(me.page.locator(".ml-card")).to_have_count(2)
    assert "set." in me.page.url


def test_a_reload_in_mid_replay_pays_for_nothing_twice(visit, endpoint):
    me = visit("compare?script=tutor&strategies=trim").use(endpoint).sees("about 12 times")
    endpoint.respond = lambda request: Reply(delay=0.5)
    me.click("Run with the real model", wait=False).sees("Replaying").page.reload()
    me.sees("answered correctly")
    assert len(endpoint.requests) == 12
    me.settled().choose("Provider", "Offline stand-in")  # The server remembers the choice for its next tab.


def test_back_leaves_the_page_however_many_choices_were_made(visit):
    me = visit("your_chats?script=tutor").click("Compare", "link").click("What it forgot", "tab")
    me.click("What it costs", "tab").sees("Assumptions").page.go_back()
    me.sees("Or paste one")


def test_an_edit_is_in_the_downloaded_script(visit, tmp_path):
    me = visit("your_chats").upload("parcel.yaml", PARCEL)
    me.page.get_by_test_id("stDataFrame").first.dblclick(position={"x": 250, "y": 52}, delay=100)
    cell = me.page.locator("#portal textarea")
    cell.fill("Order 00123, not 48213.")
    cell.press("Enter")
    script = me.settled().download("Download script", tmp_path / "script.yaml")
    assert open_source(str(script)).pick(1).turns[0].user == "Order 00123, not 48213."
