import json
import re

import pytest

from memory_core.lab.ui.controls.what_if_controls import typed_window
from tests.support.sample_scripts import LOGS, PARCEL


@pytest.fixture
def page(open_page, uploaded):
    return open_page("compare", script=uploaded("parcel.yaml", PARCEL), **{"set.trim": "max_turns=2"})


def table_row(page, first_cell):
    drawn = "".join(element.proto.body for element in page.app.get("html"))
    row = re.search(rf"<tr><td>{first_cell}</td>(.*?)</tr>", drawn)[1]
    return re.findall("<td>(.*?)</td>", row)


def test_one_control_makes_chats_longer_and_the_link_shows_the_same(page, open_page):
    page.set("selectbox", "…chats are longer", 8)
    assert page.link["length"] == "8" and page.text.startswith("At 8 turns, Keep all would cost $")
    assert "facts kept" not in page.text and "cut off" not in page.text
    assert len(json.loads(page.app.get("plotly_chart")[0].proto.spec)["layout"]["shapes"]) == 4
    assert open_page("compare", **page.link).text == page.text
    assert "Trim: ✕ lost at turn 4" in page.goto(tab="forgot").text


def test_a_length_cuts_too_and_stops_at_ten_times(page):
    assert "cut off after turn 2" in page.set("selectbox", "…chats are longer", 2).text
    assert "At 40 turns" in page.goto(length="40").text
    assert "“length” is not valid" in page.goto(length="41").text


def test_a_saved_comparison_and_a_set_can_be_projected(page):
    page.goto(tab="take").widget("text_input", "Keep it here").set_value("Friday")
    assert "At 12 turns" in page.click("Save").set("selectbox", "…chats are longer", 12).text
    assert "With chats of up to 6 turns" in page.upload("logs.jsonl", LOGS).goto(length="6").text


def test_the_table_of_models_gives_what_pricing_as_each_would(open_page):
    page = open_page("compare", script="tutor", strategies="trim,condense", **{"set.condense": "fold_tokens=500"})
    page.set("multiselect", "…we use another model", ["claude-sonnet-4-6", "no-such-model"])
    assert page.link["models"] == "claude-sonnet-4-6,no-such-model" and page.link["tab"] == "cost"
    cells = table_row(page, "claude-sonnet-4-6")
    assert sum(cell.startswith("✓") for cell in cells) == 1 and cells[1].endswith("forgets")
    assert not any("$" in cell or "✓" in cell for cell in table_row(page, "no-such-model"))
    cards = page.goto(price="claude-sonnet-4-6", models="").text
    assert all(re.search(r"\$[^,]+(,\d+)*", cell)[0] + " a month" in cards for cell in cells)


def test_when_nothing_fits_it_offers_a_setting_and_a_window_that_do(open_page):
    page = open_page("compare", script="tutor", strategies="trim").set("selectbox", "…the model can read less", 2000)
    assert page.link["window"] == "2000" and "No strategy qualifies" in page.text
    with_a_setting = open_page("compare", **page.link).click("Use ")
    assert with_a_setting.text.count("Too long for the model") < len(re.findall("facts kept", with_a_setting.text))
    assert "Too long for the model" not in page.click("Let the model read").text and "✓ Best" in page.text


def test_figures_only_stays_as_it_was_set_for_each_conversation(open_page):
    page = open_page("compare", script="tutor", strategies="trim", tab="take").set("toggle", "Figures only", True)
    assert page.goto(tab="cost").goto(tab="take").widget("toggle", "Figures only").value
    page.upload("parcel.yaml", PARCEL).set("toggle", "Figures only", False)
    assert page.upload("logs.jsonl", LOGS).widget("toggle", "Figures only").value


def test_no_two_boxes_in_sight_have_one_name(page):
    labels = [box.label for box in page.app.sidebar.number_input]
    assert len(labels) == len(set(labels))


@pytest.mark.parametrize(
    ("typed", "size"),
    [("6000", 6000), ("128,000 tokens", 128_000), ("128 000", 128_000), ("8 k", None), ("1,5", None), (" ", None)],
)
def test_a_typed_window_is_read_whole_or_refused(typed, size):
    assert typed_window(typed) == size


def test_the_table_of_models_says_which_strategy_could_not_be_judged(page):
    page.goto(strategies="summarize", models="claude-sonnet-4-6", tab="cost", **{"set.summarize": "max_turns=2"})
    assert "Needs a real model to judge" in page.text
    keep_all, summarize = table_row(page, "claude-sonnet-4-6")
    assert keep_all.startswith("✓") and summarize.endswith(", not judged")
