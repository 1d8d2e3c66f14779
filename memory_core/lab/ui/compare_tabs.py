"""The detail under a comparison's verdict."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from math import ceil

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from memory_core.errors import InputError
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.saved import dump_comparison, dumped_bytes
from memory_core.lab.compare.standing import Standing
from memory_core.lab.measure.facts import FactResult
from memory_core.lab.measure.hidden import sentences_hidden
from memory_core.lab.models.model_choice import describe_model
from memory_core.lab.report import figures, losses, tables
from memory_core.lab.report.json_csv import comparison_csv
from memory_core.lab.report.markup import comparison_html
from memory_core.lab.report.remarks import assumptions, model_words, settings_words
from memory_core.lab.report.verdict_figures import forgetting_figure
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.sources import LONG, save_comparison, select, select_conversation
from memory_core.lab.ui.open_thread import open_run
from memory_core.lab.ui.outcome import code, no_price, sizes
from memory_core.lab.ui.visitor import workspace
from memory_core.records.record import OFFLINE, Record
from memory_core.records.transcript import Sent
from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import N_, _, labelled, ngettext, paragraph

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


def details(comparison: Comparison, private: bool) -> None:
    labels = {"size": N_("Over the set"), "take": TABS["take"]} if comparison.is_set else TABS
    if comparison.is_set and link.read("tab", "size", str) in TABS.keys() - labels:
        link.write(tab=None)
    name, tab = link.tabs("tab", {name: _(label) for name, label in labels.items()})
    started = [standing for standing in comparison.acting if standing.run.ledger.entries()]
    with tab:
        if name == "take":
            _take_away(comparison, private)
        elif comparison.is_set:
            _set(comparison)
        elif started:
            {"size": _size, "forgot": _forgot, "cost": _cost, "turn": _turn_by_turn}[name](comparison, started)
        show.html("small", model_words(comparison))


def idle_line(comparison: Comparison, offer_long: bool) -> None:
    if words := losses.idle_words(comparison):
        with st.container(horizontal=True, vertical_alignment="center", key="purpose"):
            show.html("small", words)
            if offer_long:
                st.button(_("Try a long conversation"), type="tertiary", on_click=select, args=(LONG,))


def _save(comparison: Comparison) -> None:
    name = shorten(well_formed(st.session_state.save_name), 80)
    if not name:
        raise InputError(_("Give the comparison a name."))
    save_comparison(replace(comparison, title=name))


def _take_away(comparison: Comparison, private: bool) -> None:
    bare = st.toggle(
        _("Figures only: leave the conversations' words out of the report and the CSV"), private, f"bare-{private}"
    )

    def sent() -> Comparison:
        return comparison.without_words if bare else comparison

    with st.container(horizontal=True, vertical_alignment="bottom"):
        show.download(
            _("Download the report"),
            lambda: comparison_html(sent()),
            "memory-lab-report.html",
            "text/html",
            type="primary",
            help=_("One HTML file that opens offline and prints."),
        )
        # Excel reads UTF-8 only after a byte-order mark.
        show.download(
            _("Download every turn as CSV"), lambda: comparison_csv(sent()).encode("utf-8-sig"), "turns.csv", "text/csv"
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
    code(comparison.standings, comparison.verdict.winner)


def _side_by_side(count: int, border: bool = False) -> Sequence[DeltaGenerator]:
    place, across = st.container(key="side-by-side"), count if count <= 5 else 3
    rows = (place.columns(across, gap="xsmall", border=border) for start in range(0, count, across))
    return [column for row in rows for column in row][:count]


def _requests(standing: Standing) -> list[Sent]:
    transcript = standing.run.transcript
    if standing.run.goes_by_request:
        return transcript.without_look_ups(transcript.requests)
    return [turn.sent[-1] for turn in transcript.turns]


def _turn_by_turn(comparison: Comparison, standings: list[Standing]) -> None:
    requests = {standing: _requests(standing) for standing in standings}
    by_request = standings[0].run.goes_by_request
    key, label = ("request", _("Request")) if by_request else ("turn", _("Turn"))
    count = max(map(len, requests.values())) if by_request else len(standings[0].run.script.turns)
    number = min(link.read(key, count, link.between(1, 10**6 if by_request else count)), count)
    if count > 1:
        bounds = {"min_value": 1, "max_value": count}
        link.control(st.slider, label, f"{key}-of-{count}", number, lambda new: link.write(**{key: new}), **bounds)
    reached = {standing: found[number - 1] for standing, found in requests.items() if number <= len(found)}
    replies = {standing.run.transcript.said[sent.request.reply] for standing, sent in reached.items()}
    shared = [reply for reply in replies if reply.recorded and len(replies) == 1]
    asked = [standing.run.transcript.turns[sent.turn - 1].record.said[0] for standing, sent in reached.items()]
    show.html("messages", [*asked[:1], *shared])
    show.html("small", _("The recorded reply, which is the same for every strategy.") if shared else "")
    for place, (column, standing) in enumerate(zip(_side_by_side(len(standings)), standings, strict=True)):
        with column:
            if standing not in reached:
                show.html(
                    "titled", standing.label, _("Failed before this turn") if standing.failed else _("Ended sooner")
                )
                continue
            _one_request(standing, reached[standing], number, place, with_reply=not shared)


def _one_request(standing: Standing, sent: Sent, number: int, place: int, with_reply: bool) -> None:
    transcript, row = standing.run.transcript, standing.rows[number - 1]
    size = ngettext(
        "Sent {history}: {n} message, {tokens} tokens.",
        "Sent {history}: {n} messages, {tokens} tokens.",
        row.sent_messages,
        history=losses.history_words(transcript, sent.history),
        tokens=f"{row.sent_tokens:,}",
    )
    show.html(
        "titled", standing.label, paragraph(size, _("This turn alone is over budget.") if row.over_budget else "")
    )
    with st.container(height=260, key=f"sent-{place}"):
        show.html("messages", transcript.request_messages(sent))
    if hidden := sentences_hidden(transcript, sent)[1]:
        gone = ngettext("{n} sentence is hidden from it:", "{n} sentences are hidden from it:", len(hidden))
        shelved = ngettext("{n} sentence is shelved:", "{n} sentences are shelved:", len(hidden))
        show.html("small", shelved if all(sentence.shelved for sentence in hidden) else gone)
        with st.container(height=160, key=f"hidden-{place}"):
            show.html("hidden", hidden, losses.SPEAKER_WORDS)
    if with_reply:
        show.html("small", _("Reply by {model}", model=describe_model(standing.setup.model)))
        show.html("messages", [transcript.said[sent.request.reply]])
    show.button(_("Continue in chat"), f"continue-{place}", open_run, standing)


def _forgot(comparison: Comparison, standings: list[Standing]) -> None:
    asked = losses.with_facts(standings)
    if asked:
        facts = asked[0].run.script.facts

        def clicked() -> None:
            for point in st.session_state["figure-facts"].selection.points:
                link.write(fact=round(point["y"]) + 1)

        alt = _("Each fact's status at each turn")
        show.chart(forgetting_figure(asked), alt, "facts", on_select=clicked, selection_mode="points")
        number = link.read("fact", 1, link.between(1, len(facts)))
        labels = {place: losses.fact_label(fact) for place, fact in enumerate(facts, 1)}
        show.picker(_("Follow one fact"), "fact", labels, number, lambda new: link.write(fact=new))
        _one_fact(asked, number - 1)
    elif not any(standing.errors for standing in standings):
        st.caption(_("This conversation has no facts to follow. Add some on the Your chats page."))
    if needed := max(len(standing.run.needed) + len(standing.run.quotes) for standing in standings):
        used = ngettext(
            "Tool calls reused {n} detail from earlier, such as an order number or a line of a file.",
            "Tool calls reused {n} details from earlier, such as order numbers or lines of a file.",
            needed,
        )
        show.html("titled", used, "")
        show.html("lines", losses.missing_values(comparison) or [_("Every strategy still had all of them.")])


def _one_fact(standings: list[Standing], index: int) -> None:
    first = standings[0].run
    if source := first.facts[index].source:
        turn = next(turn.number for turn in first.transcript.turns if source[0] in turn.said)
        used_at = first.facts[index].fact.used_at
        used = (
            _("The agent used it again at turn {turn}, step {step}.", turn=used_at[0], step=used_at[1])
            if used_at
            else ""
        )
        show.html("titled", _("Said at turn {turn}", turn=turn), used)
        show.html("messages", [first.transcript.said[place] for place in source[:4]])
    for column, standing in zip(_side_by_side(len(standings), border=True), standings, strict=True):
        with column:
            _fact_in_a_run(standing, standing.run.facts[index])


def _fact_in_a_run(standing: Standing, fact: FactResult) -> None:
    run = standing.run
    question = None if fact.question is None else run.recording.questions[fact.question]
    transcript = run.transcript.followed_by(question) if question else run.transcript
    status = "" if fact.status == "lost" else _(losses.STATUS_WORDS[fact.status])
    show.html("titled", labelled(standing.label, losses.fate(run, fact)), status)
    if not question and fact.request is None:
        return
    sent = (
        transcript.turns[-1].steps[-(fact.status == "looked-up")]
        if question
        else transcript.requests[fact.request or 0]
    )
    request = transcript.request_messages(sent)
    if quoted := losses.evidence(fact, request[:-1] if question and fact.status != "looked-up" else request):
        show.html("notice", quoted, "found" if fact.kept else "note")
    if fact.only_echo:
        echo = _(
            "That does not count: it is from a recorded reply written after the loss, by an agent that still knew. "
            "This one could not have said it."
        )
        show.html("small", echo)
    history = losses.history_words(transcript, sent.history, until=len(run.script.turns))
    with st.expander(_("Sent: {history}", history=history)):
        show.html("messages", transcript.messages(sent.history))
    for summary in transcript.summaries(sent.history):
        with st.container(height=160, border=False):
            show.html("messages", [summary])
    if question:
        _answer(fact, question)


def _answer(fact: FactResult, question: Record) -> None:
    if question.model == OFFLINE:
        with st.expander(_("The stand-in's answer")):
            show.html("messages", question.said[1:])
            st.caption(_("It only matches words, so this says nothing about how an LLM would do."))
    else:
        show.html("titled", losses.answer_words(fact), "")
        show.html("messages", question.said[1:])


def _size(comparison: Comparison, standings: list[Standing]) -> None:
    sizes(standings)
    st.caption(_("A token is a piece of a word, and each one sent is billed."))
    if (table := st.expander(_("The figures behind the charts"), key="figures", on_change="rerun")).open:
        with table:
            _figures(standings)


def _figures(standings: list[Standing]) -> None:
    st.caption(_("The charts show history only: the system prompt and tools come on top."))
    rows = [{"strategy": standing.label, **asdict(row)} for standing in standings for row in standing.rows]
    columns = {name: _(label) for name, label in _COLUMNS.items() if name in rows[0]}
    cost = {"cost_usd": st.column_config.NumberColumn(_("Dollars"), format="%.6f")}
    order = [*columns, *cost]
    st.dataframe(rows, hide_index=True, height=300, column_order=order, column_config=columns | cost, placeholder="")


def _assumptions(comparison: Comparison) -> None:
    settings = [labelled(s.label, settings_words(s)) for s in comparison.standings if s.setup.all_settings]
    show.html("lines", [*assumptions(comparison), *settings])


def _cost(comparison: Comparison, standings: list[Standing]) -> None:
    if any(standing.cost is not None for standing in standings):
        show.chart(figures.cost_figure(comparison), _("Running cost by turn"), "running-cost")
    else:
        no_price()
    show.html("table", tables.cost_table(comparison))
    show.html("titled", _("Assumptions"), "")
    _assumptions(comparison)


def _set(comparison: Comparison) -> None:
    if any(standing.cost is not None for standing in comparison.standings):
        show.chart(figures.cost_figure(comparison), _("Running cost by turn"), "running-cost")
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


def _open(number: int) -> None:
    select_conversation(number)
    link.write(tab="forgot")
