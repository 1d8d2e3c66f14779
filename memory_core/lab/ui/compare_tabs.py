"""Draws the tabs under a comparison's verdict: sizes, Side by side, what was forgotten, costs, and the report."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from math import ceil

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from memory_core.errors import InputError
from memory_core.lab.compare.asking import questions_at
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.saved import dump_comparison, dumped_bytes
from memory_core.lab.measure.facts import FactResult
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.report import cache_text, losses, tables
from memory_core.lab.report.chat_view import author_of
from memory_core.lab.report.cost_chart import cost_figure
from memory_core.lab.report.json_csv import comparison_csv, requests_csv
from memory_core.lab.report.markup import comparison_html
from memory_core.lab.report.remarks import assumptions, model_words, settings_words, why_less_costs_more
from memory_core.lab.report.sizes import panels_of, sizes_figure
from memory_core.lab.report.verdict_figures import forgetting_figure
from memory_core.lab.report.verdict_text import own_agent_words
from memory_core.lab.report.what_if import ProjectionView
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.sources import Chosen, long_sample, save_comparison, select, select_conversation
from memory_core.lab.ui.outcome import export_view, no_price
from memory_core.lab.ui.side_by_side import open_with_question, side_by_side, stop_playing
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.ui.what_ifs import WhatIfs
from memory_core.logs.source import NAMES
from memory_core.records.record import OFFLINE
from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import N_, _, labelled, ngettext

TABS = {
    "size": N_("Size per turn"),
    "turn": N_("Side by side"),
    "forgot": N_("What it forgot"),
    "cost": N_("What it costs"),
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


def is_side_by_side() -> bool:
    """Tell whether the open tab is Side by side, which needs most of the screen."""
    return link.read("tab", "size", str) == "turn"


def shows_projections() -> bool:
    """Tell whether the open tab has sizes or costs, which are all that a projection gives."""
    return link.read("tab", "size", str) in ("size", "cost")


def detail_tabs(what_ifs: WhatIfs, projected: ProjectionView | None, model: ModelChoice) -> None:
    """Draw the tabs under the verdict.

    Args:
        what_ifs: The comparison, and the means to price it as other models.
        projected: The comparison at a greater length, if one was asked for. It is charted in place of the real one.
        model: The model that answers questions in Side by side.
    """
    comparison = what_ifs.comparison
    labels = dict(TABS)
    if comparison.is_set:
        labels["size"] = N_("All the chats")
        del labels["forgot"]
        if link.read("tab", "size", str) == "forgot":
            link.write(tab=None)
    name, tab = link.tabs("tab", {name: _(label) for name, label in labels.items()})
    started = [candidate for candidate in comparison.acting if candidate.run.transcript.turns]
    if name != "turn":
        stop_playing()
    with tab:
        if name == "cost":
            what_ifs.other_models()
        if projected:
            _projected_chart(projected, as_sizes=name == "size" and not comparison.is_set)
        elif name == "take":
            report_and_code(comparison, what_ifs.chosen)
        elif name == "turn":
            _side_by_side_tab(comparison, model)
        elif name == "size" and comparison.is_set:
            _set_tab(comparison)
        elif started:
            draw = {"size": _size_tab, "forgot": _forgot_tab, "cost": _cost_tab}[name]
            draw(comparison, started)
        if not projected:
            show.html("small", model_words(comparison))


def _projected_chart(projected: ProjectionView, as_sizes: bool) -> None:
    """Draw a projection's sizes or its running costs."""
    if as_sizes:
        show.chart(projected.sizes_figure(340), _("Messages and tokens stored and sent at each turn"), "projected-size")
    elif projected.lines:
        show.chart(projected.cost_figure(340), _("Running cost by turn"), "projected-cost")
    else:
        no_price()


def _side_by_side_tab(comparison: Comparison, model: ModelChoice) -> None:
    """Show the columns. Of a set, they follow the conversation that best shows the difference."""
    number = comparison.example_number
    example = comparison.only([number]) if comparison.is_set else comparison
    if any(candidate.run.transcript.turns for candidate in example.candidates):
        side_by_side(example, model)
    if comparison.is_set:
        show.html("small", _("This is conversation {number}. Pick another in the sidebar.", number=number))


def under_the_cards(comparison: Comparison, offer_long: bool) -> None:
    """Say why a strategy that sends less costs more, and which strategies never had to act."""
    show.html("sentence", why_less_costs_more(comparison))
    if words := losses.idle_words(comparison):
        with st.container(horizontal=True, vertical_alignment="center", key="purpose"):
            show.html("small", words)
            if offer_long:
                st.button(_("Try a long conversation"), type="tertiary", on_click=select, args=(long_sample(),))


def _save(comparison: Comparison) -> None:
    """Save the comparison under the name in the box."""
    name = shorten(well_formed(st.session_state.save_name), 80)
    if not name:
        raise InputError(_("Give the comparison a name."))
    save_comparison(replace(comparison, title=name))


def report_and_code(comparison: Comparison, chosen: Chosen) -> None:
    """Offer the report, the CSV files, saving and the code."""
    # Kept for each conversation apart, so that letting one's words out never lets out another's.
    choices: dict[str, bool] = st.session_state.setdefault("figures-only-by-name", {})
    figures_only = choices.get(chosen.name, chosen.name not in NAMES)
    label = _("Figures only: leave the conversations' words out of the report and the CSV")
    link.control(st.toggle, label, "figures-only", figures_only, lambda on: choices.update({chosen.name: on}))

    def to_send() -> Comparison:
        return comparison.without_words if figures_only else comparison

    with st.container(horizontal=True, vertical_alignment="bottom"):
        show.download(
            _("Download the report"),
            lambda: comparison_html(to_send()),
            "memory-lab-report.html",
            "text/html",
            type="primary",
            help=_("One HTML file that opens offline and prints."),
        )
        # Excel reads UTF-8 only after a byte-order mark.
        show.download(
            _("Download every turn as CSV"),
            lambda: comparison_csv(to_send()).encode("utf-8-sig"),
            "turns.csv",
            "text/csv",
        )
        show.download(
            _("Download every request as CSV"),
            lambda: requests_csv(to_send()).encode("utf-8-sig"),
            "requests.csv",
            "text/csv",
        )
        show.download(
            _("Download the comparison"),
            lambda: dump_comparison(comparison),
            "comparison.json",
            "application/json",
            help=_(
                "Upload it to any Memory Lab to show it again, with no model call. It holds the whole conversations."
            ),
        )
        with st.form("save", border=False), st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            st.text_input(_("Keep it here under a name"), key="save_name", placeholder=_("Friday's demo"), max_chars=80)
            show.button(_("Save"), "save-comparison", _save, comparison, form=True)
    size, limit = dumped_bytes(comparison), workspace().limits.saved_bytes
    if size > limit:
        too_large = _(
            "This comparison takes {size} MB, and at most {limit} MB can be saved or uploaded here.",
            size=f"{ceil(size / 2**20):,}",
            limit=f"{limit >> 20:,}",
        )
        show.notice(too_large)
    if comparison.against:
        return
    show.html("small", own_agent_words(comparison))
    export_view(comparison.candidates, comparison.verdict.winner)


def _boxes(count: int) -> Sequence[DeltaGenerator]:
    """Lay out bordered boxes: in one row, or in rows of three if there are more than five."""
    across = count if count <= 5 else 3
    rows = (st.columns(across, gap="xsmall", border=True) for start in range(0, count, across))
    return [column for row in rows for column in row][:count]


def _forgot_tab(comparison: Comparison, candidates: list[Candidate]) -> None:
    """Show when each fact was lost, one fact in detail, and the details that tool calls needed and lacked."""
    with_facts = losses.with_facts(candidates)
    if with_facts:
        facts = with_facts[0].run.script.facts

        def follow_clicked_fact() -> None:
            for point in st.session_state["figure-facts"].selection.points:
                link.write(fact=round(point["y"]) + 1)

        alt = _("Each fact's status at each turn")
        show.chart(forgetting_figure(with_facts), alt, "facts", on_select=follow_clicked_fact, selection_mode="points")
        number = link.read("fact", 1, link.between(1, len(facts)))
        labels = {place: losses.fact_label(fact) for place, fact in enumerate(facts, 1)}
        show.picker(_("Follow one fact"), "fact", labels, number, lambda new: link.write(fact=new))
        _one_fact(with_facts, number - 1)
    elif not any(candidate.errors for candidate in candidates):
        st.caption(_("This conversation has no facts to follow. Add some on the Your chats page."))
    if needed := max(len(candidate.run.needed) + len(candidate.run.quotes) for candidate in candidates):
        used = ngettext(
            "Tool calls reused {n} detail from earlier, such as an order number or a line of a file.",
            "Tool calls reused {n} details from earlier, such as order numbers or lines of a file.",
            needed,
        )
        show.html("titled", used, "")
        show.html("lines", losses.missing_values(comparison) or [_("Every strategy still had all of them.")])


def _one_fact(candidates: list[Candidate], index: int) -> None:
    """Show where a fact was said, and what became of it under each strategy."""
    first = candidates[0].run
    if source := first.facts[index].source:
        turn = next(turn.number for turn in first.transcript.turns if source[0] in turn.said)
        used = ""
        if used_at := first.facts[index].fact.used_at:
            used = _("The agent used it again at turn {turn}, step {step}.", turn=used_at[0], step=used_at[1])
        show.html("titled", _("Said at turn {turn}", turn=turn), used)
        show.html("messages", [first.transcript.said[place] for place in source[:4]])
    for column, candidate in zip(_boxes(len(candidates)), candidates, strict=True):
        with column:
            _fact_in_a_run(candidate, candidate.run.facts[index])
    fact = first.facts[index].fact
    if fact in questions_at(first.script, len(first.script.turns)):
        st.button(_("See their answers side by side"), on_click=open_with_question, args=(fact.ask,))


def _fact_in_a_run(candidate: Candidate, fact: FactResult) -> None:
    """Show what became of a fact under one strategy, with a real model's answer if one was asked."""
    run = candidate.run
    status = "" if fact.status == "lost" else _(losses.STATUS_WORDS[fact.status])
    if fact.only_echo:
        status = _("The value survives only because a later recorded reply repeats it.")
    show.html("titled", labelled(candidate.label, losses.fate(run, fact)), status)
    question = None if fact.question is None else run.data.questions[fact.question]
    if question and question.model != OFFLINE:
        show.html("titled", losses.answer_words(fact), "")
        show.html("messages", question.said[1:], author_of(question.model))


def _size_tab(comparison: Comparison, candidates: list[Candidate]) -> None:
    """Chart the history that is stored and sent at each turn."""

    def open_clicked_turn() -> None:
        for point in st.session_state["figure-size"].selection.points:
            link_key = "request" if candidates[0].run.goes_by_request else "turn"
            link.write(tab="turn", **{link_key: round(point["x"])})

    figure, alt = sizes_figure(panels_of(candidates), 320), _("Messages and tokens stored and sent at each turn")
    show.chart(figure, alt, "size", on_select=open_clicked_turn, selection_mode="points")
    st.caption(_("A token is a piece of a word, and each one sent is billed. Click a turn to see it side by side."))
    if (table := st.expander(_("The figures behind the charts"), key="figures", on_change="rerun")).open:
        with table:
            _figures_table(candidates)


def _figures_table(candidates: list[Candidate]) -> None:
    """Show the figures behind the size charts."""
    st.caption(_("The charts show only the conversation. The agent's instructions and tools are sent too."))
    rows = [
        {"strategy": candidate.label, **asdict(row)} for candidate in candidates for row in candidate.costs.chart_rows
    ]
    columns = {name: _(label) for name, label in _COLUMNS.items() if name in rows[0]}
    cost = {"cost_usd": st.column_config.NumberColumn(_("Dollars"), format="%.6f")}
    order = [*columns, *cost]
    st.dataframe(rows, hide_index=True, height=300, column_order=order, column_config=columns | cost, placeholder="")


def _assumptions(comparison: Comparison) -> None:
    """List what the costs assume, and each strategy's settings."""
    settings = [
        labelled(candidate.label, settings_words(candidate))
        for candidate in comparison.candidates
        if candidate.setup.all_settings
    ]
    show.html("lines", [*assumptions(comparison), *settings])


def _cost_tab(comparison: Comparison, candidates: list[Candidate]) -> None:
    """Show the running costs, what they are made of, and what they assume."""
    if any(candidate.cost is not None for candidate in candidates):
        show.chart(cost_figure(comparison), _("Running cost by turn"), "running-cost")
    else:
        no_price()
    if not comparison.is_set:
        show.html("table", tables.cost_table(comparison))
    if misses := cache_text.misses_table(comparison):
        show.html("titled", cache_text.misses_title(comparison), cache_text.misses_words(comparison))
        show.html("table", misses)
    show.html("titled", _("Assumptions"), "")
    _assumptions(comparison)


def _set_tab(comparison: Comparison) -> None:
    """Show each strategy's results over a set, and the ten chats that lose most."""
    show.html("table", tables.set_table(comparison))
    worst = comparison.worst()[:10]
    if worst:
        show.html("titled", _("The chats that lose most"), "")
    for number in worst:
        script = comparison.results[number][0].script
        lost = [labelled(candidate.label, tables.lost_words(candidate, number)) for candidate in comparison.candidates]
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.button(
                _("Open {number}", number=number),
                key=f"open-{number}",
                width=110,
                on_click=_open_conversation,
                args=(number,),
            )
            show.html(
                "titled", shorten(script.turns[0].user, 70), " · ".join(filter(None, [script.thread[:40], *lost]))
            )


def _open_conversation(number: int) -> None:
    """Open one conversation of the set, on the tab of what it forgot."""
    select_conversation(number)
    link.write(tab="forgot")
