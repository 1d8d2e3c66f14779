"""Prices, volume, breaks, baseline and bar give the same figures wherever they are shown."""

import html
import re

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from memory_core.lab.report import money
from memory_core.lab.report.verdict_text import describe_tuning
from memory_core.lab.ui import show, tune_results
from memory_core.logs.script_files import script_to_yaml
from tests.support.builders import said, script_of
from tests.support.sample_scripts import PARCEL

CHAT = script_to_yaml(
    script_of(
        said("My locker code is 7315. " + "Truly. " * 600),
        said("Thanks."),
        said("Bye."),
        facts=[{"ask": "How did I begin?", "source": 1}],
    )
)
TERMS = st.fixed_dictionaries(
    {},
    optional={
        "price": st.sampled_from(["claude-sonnet-4-6", "deepseek-flash"]),
        "volume": st.sampled_from(["50000", "7000000"]),
        "pauses": st.sampled_from(["0.2", "1"]),
        "cache": st.just("False"),
        "cache_lifetime": st.just("1h"),
        "keep": st.just("100"),
        "baseline": st.just("trim:max_turns=1"),
    },
)


def saving(text):
    return re.search(r"It (costs|saves|adds) .*? a month( \(\d+%\))?", text)[0]


def downloads(monkeypatch):
    offered = {}
    monkeypatch.setattr(show, "download", lambda label, make, *args, **options: offered.update({label: make}))
    return offered


def cost_of_today_on_tune(page, monkeypatch):
    """Its winner may be another setting than Compare's."""
    shown = []
    monkeypatch.setattr(
        tune_results, "describe_tuning", lambda tuning: shown.append(tuning.comparison) or describe_tuning(tuning)
    )
    page.run()
    return money.amount(shown[-1], shown[-1].baseline.cost)


@settings(max_examples=3, phases=[Phase.generate])
@given(TERMS)
def test_any_terms_give_the_same_figures_everywhere(open_page, uploaded, monkeypatch, terms):
    offered = downloads(monkeypatch)
    page = open_page("compare", script=uploaded("chat.yaml", CHAT), strategies="delete", tab="take", **terms)
    figures, link = saving(page.text), dict(page.link)
    assert figures in html.unescape(offered["Download the report"]())
    today = re.search(r"(?:today|everything)\b.*? (\$[\d,.]+) a month(?!.*What you run today)", page.text)[1]
    assert cost_of_today_on_tune(open_page("tune", **link), monkeypatch) == today
    for name, more in [("compare", {}), ("walkthrough", {"step": "6"})]:
        assert saving(open_page(name, **link | more).text) == figures, name
    page.widget("text_input", "Keep it here").set_value("Friday")
    page.click("Save")
    reopened = {"script": page.link["script"], "volume": "3", "price": "gpt-6-sol"}
    assert saving(open_page("compare", **reopened).text) == figures
    assert cost_of_today_on_tune(open_page("tune", **reopened), monkeypatch) == today


def test_a_paid_result_keeps_its_links_terms_and_is_not_charged_again_after_a_restart(open_page, uploaded, endpoint):
    page = open_page("compare", script=uploaded("parcel.yaml", PARCEL), strategies="trim", tab="take").use(endpoint)
    upload = page.link["script"]
    page.click("Run with the real model").after_jobs().goto(price="claude-sonnet-4-6", volume="50000")
    figures, asked = saving(page.text), len(endpoint.requests)
    assert saving(open_page("compare", **page.link).text) == figures

    page.restart()
    again = open_page("compare", script=upload, strategies="trim", price="claude-sonnet-4-6", volume="50000")
    assert saving(again.use(endpoint).after_jobs().text) == figures
    assert (again.link["paid"], len(endpoint.requests)) == (page.link["paid"], asked)


def test_the_estimate_for_a_custom_model_goes_by_price_as(open_page, uploaded, endpoint):
    page = open_page("compare", script=uploaded("parcel.yaml", PARCEL), strategies="trim", tab="take").use(endpoint)
    assert "Its price is unknown" in page.set("text_input", "Model name", "my-own-model").text
    assert "That is about $" in page.goto(price="claude-sonnet-4-6").text
