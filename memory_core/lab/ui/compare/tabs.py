"""The detail under a comparison's verdict."""

from dataclasses import asdict

import streamlit as st

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.tuning import Tuning
from memory_core.lab.report import figures, tables
from memory_core.lab.report.assumptions import assumptions, model_words, settings_words
from memory_core.lab.report.data import comparison_csv
from memory_core.lab.ui import link, show
from memory_core.lab.ui.compare.forgot import forgot_tab
from memory_core.lab.ui.compare.take_away import take_away
from memory_core.lab.ui.compare.turn_by_turn import turn_tab
from memory_core.lab.ui.controls.sources import select_conversation
from memory_core.text.cleaning import shorten
from memory_core.text.language import N_, _, labelled

TABS = {
    "size": N_("Size per turn"),
    "forgot": N_("What it forgot"),
    "cost": N_("What it costs"),
    "turn": N_("Turn by turn"),
    "take": N_("Report and code"),
}
_COLUMNS = {
    "strategy": N_("Strategy"),
    "turn": N_("Turn"),
    "request": N_("Request"),
    "stored_messages": N_("Messages stored"),
    "stored_tokens": N_("Tokens stored"),
    "sent_messages": N_("Messages sent"),
    "sent_tokens": N_("History sent"),
    "input_tokens": N_("Input billed"),
    "cached_tokens": N_("From cache"),
    "output_tokens": N_("Output billed"),
}


def details(comparison: Comparison, tuning: Tuning | None) -> None:
    labels = {"size": N_("Over the set"), "take": TABS["take"]} if comparison.is_set else TABS
    if comparison.is_set and link.read("tab", "size", str) in TABS.keys() - labels:
        link.write(tab=None)
    name, tab = link.tabs("tab", {name: _(label) for name, label in labels.items()})
    started = [standing for standing in comparison.standings if standing.run.ledger.entries()]
    with tab:
        if name == "take":
            take_away(comparison, tuning)
        elif comparison.is_set:
            _set(comparison)
        elif started:
            {"size": _size, "forgot": forgot_tab, "cost": _cost, "turn": turn_tab}[name](comparison, started)
        show.html("small", model_words(comparison))


def _csv_button(comparison: Comparison) -> None:
    # Excel reads UTF-8 only after a byte-order mark.
    label = _("Download every turn as CSV")
    show.download(label, lambda: comparison_csv(comparison).encode("utf-8-sig"), "turns.csv", "text/csv")


def _size(comparison: Comparison, standings: list[Standing]) -> None:
    panels = figures.panels_of(standings)
    tokens = figures.size_figure(panels, "tokens", 330).update_layout(yaxis_title=_("Tokens (pieces of words)"))
    show.chart(tokens, _("Tokens stored and sent at each turn"), "tokens")
    show.chart(figures.size_figure(panels, "messages", 300), _("Messages stored and sent at each turn"), "messages")
    st.caption(
        _(
            "A token is a piece of a word, and each one sent is billed. This is history only: the system prompt and "
            "tools come on top. Trim and Delete send the same, and differ in what stays stored."
        )
    )
    rows = [{"strategy": label, **asdict(row)} for label, strategy, found in panels for row in found]
    columns = {name: _(label) for name, label in _COLUMNS.items() if name in rows[0]}
    cost = {"cost_usd": st.column_config.NumberColumn(_("Dollars"), format="%.6f")}
    order = [*columns, *cost]
    st.dataframe(rows, hide_index=True, height=300, column_order=order, column_config=columns | cost, placeholder="")
    _csv_button(comparison)


def _assumptions(comparison: Comparison) -> None:
    settings = [labelled(s.label, settings_words(s)) for s in comparison.standings if s.setup.all_settings]
    show.html("lines", [*assumptions(comparison), *settings])


def _cost(comparison: Comparison, standings: list[Standing]) -> None:
    if any(standing.cost is not None for standing in standings):
        running, each = st.columns(2)
        with running:
            show.chart(figures.cost_figure(comparison), _("Running cost by turn"), "running-cost")
        with each:
            show.chart(figures.cost_figure(comparison, cumulative=False), _("Cost of each turn"), "turn-cost")
    else:
        show.notice(_("The price is unknown. Pick another model, or type prices in, under Prices in the sidebar."))
    show.html("table", tables.cost_table(comparison))
    show.html("titled", _("Assumptions"), "")
    _assumptions(comparison)


def _set(comparison: Comparison) -> None:
    show.html("table", tables.set_table(comparison))
    worst = comparison.worst()[:10]
    if worst:
        show.html("titled", _("The chats that lose most"), "")
    for number in worst:
        script = comparison.results[number][0].script
        lost = [labelled(standing.label, tables.lost_words(standing, number)) for standing in comparison.standings]
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.button(
                _("Open {number}", number=number), key=f"open-{number}", width=110, on_click=_open, args=(number,)
            )
            show.html(
                "titled", shorten(script.turns[0].user, 70), " · ".join(filter(None, [script.thread[:40], *lost]))
            )
    with st.expander(_("Assumptions")):
        _assumptions(comparison)
    _csv_button(comparison)


def _open(number: int) -> None:
    select_conversation(number)
    link.write(tab="forgot")
