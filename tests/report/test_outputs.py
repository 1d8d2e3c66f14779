import csv
import io
import re
from html.parser import HTMLParser
from itertools import accumulate

import pytest

from memory_core.lab.measure.prices import Price, dollars
from memory_core.lab.report import json_csv, markup, tables, terminal
from memory_core.lab.report.cost_chart import cost_figure
from memory_core.lab.report.sizes import panels_of, sizes_figure
from memory_core.lab.report.verdict_figures import forgetting_figure
from tests.support.builders import LOCKER, chatter, compare, locker_script, pricing, rows_of, said, script_of

MARKUP = "<img src=x onerror=1></script> $5 or 6$ [b]x[/b] :smile:"
LOUD = script_of(
    said(MARKUP + " <b>1</b>"),
    *chatter(1),
    said("Go.", calls=[({"<i>": "<b>1</b>"}, "done")]),
    facts=[{"ask": MARKUP, "source": 1}, {"ask": "\x1b[2Jclear", "source": 1}],
)
SPECS = ("keep-all", "trim:max_turns=2")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.addresses, self.text = set(), set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, text):
        self.text += "" if self.cdata_elem in ("script", "style") else text


@pytest.mark.parametrize("scripts", [LOUD, [LOUD, locker_script(1)]], ids=["one", "set"])
def test_the_report_shows_users_text_literally_and_fetches_nothing(scripts):
    page = Page(markup.comparison_html(compare(scripts, *SPECS, f"summarize:prompt={MARKUP}", title=MARKUP)))
    assert page.text.count(MARKUP) >= 4  # In the title, the heading, a table and the settings.
    assert "link" not in page.tags and "onerror" not in page.attributes
    assert not page.addresses
    for words in ("Keep all of the conversation", "per 1,000 chats", "Priced as test-model", "not an LLM"):
        assert words in page.text


def test_a_set_s_report_has_a_first_page_for_finance_an_example_and_the_threads_ids():
    scripts = [locker_script(turns, words=60, thread=f"ticket-{turns}") for turns in (2, 5, 6)]
    report = markup.comparison_html(compare(scripts, *SPECS, volume=20_000, today=1))
    first, details = report.split('<section class="details">')
    for words in (
        "Switch to Keep all",
        "It adds $",
        "What you run today",
        "With Trim, the agent",
    ):
        assert words in Page(first).text
    assert 'id="step-5"' in first
    assert all(f'id="{chart}"' in details for chart in ("facts", "size"))
    assert "3 · ticket-6" in Page(details).text and "take a break" in Page(details).text


def test_figure_labels_show_users_text_literally():
    figure = forgetting_figure(compare(LOUD, *SPECS).candidates)
    assert figure.layout.yaxis.ticktext[0].startswith("&lt;img src=x onerror=1&gt;&lt;/script&gt;")


def test_the_terminal_shows_users_text_literally_and_without_control_characters():
    text = terminal.comparison_text(compare(LOUD, *SPECS), in_full=True)
    assert MARKUP in text
    assert "needed <i> <b>1</b>, which Trim dropped at turn 3" in text
    assert "[2Jclear" in text
    assert "\x1b" not in text


def test_the_terminal_cuts_no_number_short_however_many_strategies():
    specs = [f"trim:max_tokens={budget}" for budget in range(100, 118)]
    assert "…" not in terminal.comparison_text(compare(locker_script(1, facts=[]), *specs), in_full=True)


def test_the_terminal_gives_each_turn_and_flags_those_over_budget():
    comparison = compare(locker_script(2, words=40), "trim:max_tokens=30")
    first, second = (
        f"{row.stored_tokens} / {row.sent_tokens} / {dollars(row.cost_usd)}"
        for row in comparison.candidates[0].costs.turn_rows
    )
    assert f"{first}\n2     {second} !\n" in terminal.comparison_text(comparison, in_full=True)


def test_csv_cells_are_never_formulas():
    lines = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "＝1", 'plain, "quoted"\ntext']
    comparison = compare(script_of(*map(said, lines)), "trim")
    rows = list(csv.DictReader(io.StringIO(json_csv.comparison_csv(comparison))))
    assert [row["user"] for row in rows] == [*(f"'{line}" for line in lines[:-1]), lines[-1]]
    assert [float(row["cost_usd"]) for row in rows] == [row.cost_usd for row in rows_of(comparison.results[1][0])]


def test_an_unknown_price_is_never_shown_as_a_number():
    comparison = compare(locker_script(4), *SPECS, prices=pricing(Price(model="unlisted")))
    found = json_csv.comparison_data(comparison)
    assert {turn["cost_usd"] for run in found["runs"] for turn in run["turns"]} == {None}
    assert {s[key] for s in found["strategies"] for key in s if key.endswith("cost_usd")} == {None}
    assert {row["cost_usd"] for row in csv.DictReader(io.StringIO(json_csv.comparison_csv(comparison)))} == {""}
    for text in (terminal.comparison_text(comparison), Page(markup.comparison_html(comparison)).text):
        assert "unknown" in text
        assert not re.search(r"\$\d", text)
    assert cost_figure(comparison).data == ()


def test_a_table_has_no_empty_column():
    comparison = compare(locker_script(4), *SPECS)
    assert "Against Keep all" in tables.summary_table(comparison)[0]
    (alone,) = tables.summary_table(comparison, comparison.candidates[:1])
    assert all(alone.values())


def test_the_cost_chart_plots_the_table_per_thousand_chats():
    comparison = compare(locker_script(4), *SPECS)
    costs = [1000 * row.cost_usd for row in comparison.candidates[1].costs.turn_rows]
    assert cost_figure(comparison).data[1].y == pytest.approx(list(accumulate(costs)))


def test_the_facts_chart_and_table_name_the_turn_of_loss():
    comparison = compare(locker_script(4), *SPECS)
    *bars, words = forgetting_figure(comparison.candidates[1:]).data
    assert [(bar.name, bar.base, bar.x) for bar in bars] == [
        ("The model reads it", (0.5,), (2,)),
        ("Lost", (2.5,), (3,)),
    ]
    assert (words.text[0], words.hovertext[0]) == (" <b>✕</b>", "✕ lost at turn 3")
    assert list(tables.facts_table(comparison)[0].values())[1:] == ["✓ kept", "✕ lost at turn 3"]


def test_a_card_keeps_in_the_prompt_and_answered_apart(endpoint):
    offline, real = (compare(locker_script(1), "keep-all", **model) for model in ({}, {"model": endpoint.model()}))
    assert tables.card(real, real.candidates[0]).figures[:2] == [
        ("1 of 1", "facts kept"),
        ("1 of 1", "answered correctly"),
    ]
    assert "answered correctly" not in [words for _, words in tables.card(offline, offline.candidates[0]).figures]


def test_the_terminal_fits_one_screen_until_more_is_asked_for():
    comparison = compare(locker_script(20), *SPECS, "delete:max_turns=2", "summarize:max_turns=2")
    short, full = (terminal.comparison_text(comparison, in_full).splitlines() for in_full in (False, True))
    assert sum(len(line) // 100 + 1 for line in short) <= 24 < len(full)


def test_an_agent_s_run_is_charted_request_by_request():
    steps = [{"calls": [{"name": "look_up", "args": {"page": n}, "result": "row " * 30}]} for n in range(12)]
    script = script_of({"user": "Audit locker 7315.", "steps": steps, "assistant": "Done."}, facts=[LOCKER])
    comparison = compare(script, "keep-all")
    cost, sizes = cost_figure(comparison), sizes_figure(panels_of(comparison.candidates), 300)
    assert (cost.layout.xaxis.title.text, list(cost.data[0].x)) == ("Request", list(range(1, 14)))
    assert list(sizes.data[0].x) == list(range(1, 14)) and sizes.data[0].hovertemplate.startswith("Request")
    assert forgetting_figure(comparison.candidates).data[0].x == (14,)


@pytest.mark.parametrize(("turns", "marks", "name"), [(6, 4, "Cut"), (70, 1, "Cut (first time)")])
def test_a_size_chart_marks_every_cut_until_they_would_smear(turns, marks, name):
    candidates = compare(script_of(*chatter(turns)), "trim:max_turns=2").candidates
    _stored, _sent, cuts = sizes_figure(panels_of(candidates), 300, ["tokens"]).data
    assert (cuts.name, list(cuts.x)) == (name, list(range(3, 3 + marks)))


def test_every_turn_of_a_size_chart_carries_the_values_of_all_panels():
    candidates = compare(script_of(*chatter(70)), "keep-all", "delete:max_turns=2").candidates
    for bars in sizes_figure(panels_of(candidates), 300, ["messages"]).select_traces({"type": "bar"}):
        assert bars.customdata[2:].tolist() == [[2 * turn - 1, 2 * turn, 3, 4] for turn in range(3, 71)]
