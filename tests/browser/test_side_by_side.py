import re

import pytest
from playwright.sync_api import expect

from tests.support.endpoint import Reply

pytestmark = pytest.mark.slow

CONTRAST = """element => {
    const pixel = Object.assign(document.createElement("canvas"), {width: 1, height: 1}).getContext("2d");
    const paint = (colour, alpha = 1) => {
        Object.assign(pixel, {fillStyle: colour, globalAlpha: alpha}).fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map(value => value / 255)
            .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const chain = [];
    for (let node = element; node; node = node.parentElement) chain.unshift(getComputedStyle(node));
    const behind = chain.map(style => paint(style.backgroundColor)).at(-1);
    const text = paint(chain.at(-1).color, chain.reduce((all, style) => all * style.opacity, 1));
    return Math.max(text, behind) / Math.min(text, behind);
}"""
# Streamlit draws a new chart again as it measures it, which would swallow a click in that instant.
CHART_HAS_STOPPED_REDRAWING = """() => {
    const layout = document.querySelector(".st-key-figure-size .js-plotly-plot")?._fullLayout;
    if (layout !== window.lastLayout) [window.lastLayout, window.drawnAt] = [layout, Date.now()];
    return layout?.clickmode === "event+select" && Date.now() - window.drawnAt > 1500;
}"""


def column(me, name):
    return me.page.locator(".ml-column").filter(has=me.page.locator("header > b", has_text=name))


def ask(me, question):
    box = me.page.get_by_test_id("stChatInputTextArea")
    box.fill(question)
    box.press("Enter")
    expect(me.page.locator(".ml-answer .ml-user")).to_have_text([question] * 4)
    me.settled()
    names = ("Keep all", "Trim", "Delete", "Summarize")
    return {name: column(me, name).locator(".ml-answer .ml-assistant").inner_text().splitlines()[0] for name in names}


def turn_in_the_link(me):
    return int(re.search(r"[?&]turn=(\d+)", me.page.url)[1])


def test_support_plays_and_the_columns_answer_differently_once_they_have_forgotten(visit):
    me = visit("compare").click("Side by side", "tab").click("Play", wait=False)
    expect(me.page).to_have_url(re.compile(r"[?&]turn=([4-9]|1\d)\b"))
    me.click("Pause").sees("Play")
    paused_at = turn_in_the_link(me)
    me.page.wait_for_timeout(2500)
    assert turn_in_the_link(me) == paused_at < 32
    for _step in range(paused_at - 4):
        me.click("Earlier")
    question = "Which depot is the parcel at?"
    early = ask(me, question)
    assert len(set(early.values())) == 1 and "Doncaster" in early["Trim"]

    me.page.get_by_role("slider", name="Turn").press("End")
    expect(me.page).to_have_url(re.compile(r"[?&]turn=32\b"))
    late = ask(me.settled(), question)
    assert "Doncaster" in late["Keep all"] and "Doncaster" not in late["Trim"] + late["Delete"]
    for part in (".ml-columns", "[data-testid=stChatInput]"):
        expect(me.page.locator(part)).to_be_in_viewport(ratio=1)
    for answer in me.page.locator(".ml-answer .ml-assistant").all():
        expect(answer).to_be_in_viewport(ratio=1)
    expect(column(me, "Trim").locator(".ml-fates .ml-fate-stored")).to_be_visible()
    expect(column(me, "Delete").locator(".ml-fates .ml-fate-deleted")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_greyed_messages_can_be_read_from_the_back_row(visit, scheme):
    for path in ("", "compare?tab=turn"):
        me = visit(path, color_scheme=scheme)
        for kind in (".ml-user", ".ml-assistant", ".ml-tool")[: 3 if path else 2]:
            assert me.page.locator(f"{kind}.ml-faded").first.evaluate(CONTRAST) >= 4.5


def test_hovering_a_turn_gives_every_panels_values_and_a_click_opens_it(visit):
    me = visit("compare")
    me.page.wait_for_function(CHART_HAS_STOPPED_REDRAWING)
    bar = me.page.locator(".st-key-figure-size .barlayer .trace").nth(5).locator(".point").nth(20).bounding_box()
    place = bar["x"] + bar["width"] / 2, bar["y"] + bar["height"] / 2
    me.page.mouse.move(*place)
    label = me.page.locator(".hovertext")
    expect(label).to_have_text(re.compile(r"Turn 21 · Tokens(\D+[\d,]+ sent, [\d,]+ stored){4}$"))
    sent = re.search(r"Trim ([\d,]+) sent", label.text_content())[1]
    me.page.mouse.move(place[0], place[1] + 3, steps=3)  # The pointer is still moving just before the press.
    me.page.mouse.click(*place, delay=100)
    expect(column(me, "Trim").locator(".ml-counts")).to_contain_text(f"{sent} tokens")
    assert turn_in_the_link(me) == 21


def test_a_slow_models_answers_are_paid_for_once_and_can_be_stopped(visit, endpoint):
    me = visit("compare?tab=turn&turn=3").use(endpoint).sees("costs about $")
    endpoint.respond = lambda request: Reply("It is on its way.", delay=1.5)
    for number in range(1, 4):
        box = me.page.get_by_test_id("stChatInputTextArea")
        box.fill(f"Question {number}?")
        box.press("Enter")
        expect(me.page.locator(".ml-answer .ml-user").first).to_have_text(f"Question {number}?")
        expect(me.page.locator(".ml-answer .ml-assistant")).to_have_text(["It is on its way."] * 4)
        assert len(endpoint.requests) == 4 * number
    endpoint.respond = lambda request: Reply(hang=True)
    me.settled().page.locator(".st-key-suggestions button").first.click()
    me.page.locator(".st-key-suggestions").get_by_role("button", name="Stop").click()
    expect(me.page.locator(".ml-remark-error")).to_have_text(["You stopped this reply."] * 4)
