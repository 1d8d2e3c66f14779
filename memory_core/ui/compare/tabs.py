"""The detail under a comparison's verdict."""

from collections.abc import Sequence
from dataclasses import asdict

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from memory_core.clean_text import counted
from memory_core.compare.comparison import Comparison, Standing
from memory_core.compare.verdict import decide
from memory_core.measure.facts import FactResult
from memory_core.models.choice import describe_model
from memory_core.records import OFFLINE
from memory_core.report import figures, wording
from memory_core.report.data import comparison_csv
from memory_core.transcript import Transcript, count_messages
from memory_core.ui import link, show
from memory_core.ui.chat.sidebar import continue_in_chat
from memory_core.ui.compare.take_away import take_away
from memory_core.ui.controls.sources import select_conversation

TABS = {
    "size": "Size per turn",
    "forgot": "What it forgot",
    "cost": "What it costs",
    "turn": "Turn by turn",
    "take": "Report and code",
}


def headline(comparison: Comparison) -> None:
    verdict = decide(comparison)
    show.html("verdict", verdict)
    show.html("cards", comparison, verdict.winner)


def details(comparison: Comparison) -> None:
    labels = {"size": "Over the set", "take": TABS["take"]} if comparison.is_set else TABS
    if comparison.is_set and link.read("tab", "size", str) in TABS.keys() - labels:
        link.write(tab=None)
    name, tab = link.tabs("tab", labels)
    started = [standing for standing in comparison.standings if standing.bill.rows]
    with tab:
        if name == "take":
            take_away(comparison)
        elif comparison.is_set:
            _set(comparison)
        elif started:
            {"size": _size, "forgot": _forgot, "cost": _cost, "turn": _turn}[name](comparison, started)
        show.html("small", wording.model_words(comparison))


def _side_by_side(standings: list[Standing], border: bool = False) -> Sequence[DeltaGenerator]:
    place, across = st.container(key="side-by-side"), len(standings) if len(standings) <= 4 else 3
    rows = (place.columns(across, gap="xsmall", border=border) for _ in range(0, len(standings), across))
    return [column for row in rows for column in row][: len(standings)]


def _csv_button(comparison: Comparison) -> None:
    # Excel reads UTF-8 only after a byte-order mark.
    st.download_button(
        "Download every turn as CSV",
        lambda: comparison_csv(comparison).encode("utf-8-sig"),
        "turns.csv",
        "text/csv",
        on_click="ignore",
    )


def _size(comparison: Comparison, standings: list[Standing]) -> None:
    panels = figures.panels_of(standings)
    show.chart(figures.size_figure(panels, "tokens", 330), "Tokens stored and sent at each turn", "tokens")
    show.chart(figures.size_figure(panels, "messages", 300), "Messages stored and sent at each turn", "messages")
    st.caption(
        "History only: the system prompt and tools come on top. Trim and Delete send the same prompts, and differ "
        "in what stays stored. Many tutorials call deleting “trimming”."
    )
    rows = [{"strategy": s.label, **asdict(row)} for s in standings for row in s.bill.rows]
    columns = {
        name: name.replace("_", " ").capitalize() for name in rows[0] if any(row[name] is not None for row in rows)
    }
    money = {"cost_usd": st.column_config.NumberColumn("Cost in dollars", format="%.6f")}
    st.dataframe(
        rows, hide_index=True, height=300, column_order=list(columns), column_config=columns | money, placeholder=""
    )
    _csv_button(comparison)


def _forgot(comparison: Comparison, standings: list[Standing]) -> None:
    asked = [standing for standing in standings if standing.run.facts]
    if asked:
        facts = asked[0].run.script.facts

        def clicked() -> None:
            for point in st.session_state["figure-facts"].selection.points:
                link.write(fact=round(point["y"]) + 1)

        figure = figures.facts_figure(asked)
        show.chart(figure, "Each fact's status at each turn", "facts", on_select=clicked, selection_mode="points")
        number = link.read("fact", 1, link.between(1, len(facts)))
        asks = {place: fact.ask for place, fact in enumerate(facts, 1)}
        show.picker("Follow one fact", "fact", asks, number, lambda new: link.write(fact=new))
        _one_fact(asked, number - 1)
    elif not any(standing.errors for standing in standings):
        st.caption("This script has no facts to follow. Add some on the Your chats page.")
    if needed := max(len(standing.run.needed) for standing in standings):
        st.markdown(f"**Needed values:** tool calls used {counted(needed, 'value')} from earlier in the conversation.")
        show.html("lines", wording.missing_values(comparison) or ["Every strategy still had all of them."])


def _one_fact(standings: list[Standing], index: int) -> None:
    first = standings[0].run
    if source := first.facts[index].source:
        turn = next(turn.number for turn in first.transcript.turns if source[0] in turn.said)
        st.markdown(f"**Said at turn {turn}**")
        show.html("messages", [first.transcript.said[place] for place in source[:4]])
    for column, standing in zip(_side_by_side(standings, border=True), standings, strict=True):
        result = standing.run
        with column:
            _fact_in_a_run(
                standing.label, result.transcript, result.facts[index], wording.fate(result, result.facts[index])
            )


def _fact_in_a_run(label: str, transcript: Transcript, fact: FactResult, fate: str) -> None:
    asked = transcript.followed_by(fact.question)
    history = asked.turns[-1].sent[0].history
    show.html("titled", f"{label}: {fate}", "" if fact.status == "lost" else wording.STATUS_WORDS[fact.status])
    if quoted := wording.evidence(fact, asked.messages(history)[:-1]):
        show.html("notice", quoted, "found" if fact.kept else "note")
    with st.expander(f"Sent: {wording.history_words(asked, history, until=len(transcript.turns))}"):
        show.html("messages", asked.messages(history))
    for summary in asked.summaries(history):
        with st.container(height=160, border=False):
            show.html("messages", [summary])
    if fact.question.model == OFFLINE:
        with st.expander("The stand-in's answer"):
            show.html("messages", fact.question.said[1:])
            st.caption("It only matches words, so this says nothing about how an LLM would do.")
    else:
        show.html("titled", wording.answer_words(fact), "")
        show.html("messages", fact.question.said[1:])


def _cost(comparison: Comparison, standings: list[Standing]) -> None:
    if any(standing.cost is not None for standing in standings):
        running, each = st.columns(2)
        with running:
            show.chart(figures.cost_figure(standings), "Running cost by turn", "running-cost")
        with each:
            show.chart(figures.cost_figure(standings, cumulative=False), "Cost of each turn", "turn-cost")
    else:
        show.notice("The price is unknown. Pick another model, or type prices in, under Prices in the sidebar.")
    show.html("table", wording.cost_table(comparison))
    st.markdown("**Assumptions**")
    show.html("lines", wording.assumptions(comparison)[1:])


def _turn(comparison: Comparison, standings: list[Standing]) -> None:
    turns = len(standings[0].run.script.turns)
    number = link.read("turn", turns, link.between(1, turns))
    if turns > 1:
        link.control(
            st.slider,
            "Turn",
            f"turn-of-{turns}",
            number,
            lambda new: link.write(turn=new),
            min_value=1,
            max_value=turns,
        )
    reached = [s.run.transcript.turns[number - 1] for s in standings if number <= len(s.bill.rows)]
    replies = {turn.record.said[-1] for turn in reached}
    shared = [reply for reply in replies if reply.recorded and len(replies) == 1]
    show.html("messages", [*(turn.record.said[0] for turn in reached[:1]), *shared])
    show.html("small", "The recorded reply, which is the same for every strategy." if shared else "")
    for place, (column, standing) in enumerate(zip(_side_by_side(standings), standings, strict=True)):
        transcript = standing.run.transcript
        with column:
            if number > len(transcript.turns):
                show.html("titled", standing.label, "Failed before this turn")
                continue
            sent, row = transcript.turns[number - 1].sent[-1], standing.bill.rows[number - 1]
            size = f"{counted(count_messages(sent.history), 'message')}, {row.sent_tokens:,} tokens"
            over = " This turn alone is over budget." if row.over_budget else ""
            show.html(
                "titled", standing.label, f"Sent {wording.history_words(transcript, sent.history)}: {size}.{over}"
            )
            with st.container(height=260, key=f"sent-{place}"):
                show.html("messages", transcript.request_messages(sent))
            if not shared:
                show.html("small", f"Reply by {describe_model(standing.recording.model)}")
                show.html("messages", [transcript.said[sent.request.reply]])
            st.button("Continue in chat", key=f"continue-{place}", on_click=continue_in_chat, args=(standing,))


def _set(comparison: Comparison) -> None:
    show.html("table", wording.set_table(comparison))
    worst = wording.worst_table(comparison)
    if worst:
        st.markdown("**Worst affected,** by facts and needed values lost")
    for line in worst:
        number, opening = int(line.pop("#")), line.pop("Opens with")
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.button(f"Open {number}", key=f"open-{number}", width=100, on_click=_open, args=(number,))
            show.html("titled", opening, " · ".join(f"{label}: {lost}" for label, lost in line.items()))
    with st.expander("Assumptions"):
        show.html("lines", wording.assumptions(comparison)[1:])
    _csv_button(comparison)


def _open(number: int) -> None:
    select_conversation(number)
    link.write(tab="forgot")
