"""What each strategy forgot: all the facts at a glance, then one of them in each run."""

import streamlit as st

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.measure.facts import FactResult
from memory_core.lab.report import losses
from memory_core.lab.report.forgetting_figure import forgetting_figure
from memory_core.lab.ui import link, show
from memory_core.lab.ui.compare.columns import side_by_side
from memory_core.records.record import OFFLINE, Record
from memory_core.text.language import _, labelled, ngettext


def forgot_tab(comparison: Comparison, standings: list[Standing]) -> None:
    asked = [standing for standing in standings if standing.run.facts]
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
    if needed := max(len(standing.run.needed) for standing in standings):
        used = ngettext(
            "Tool calls reused {n} detail from earlier, such as an order number.",
            "Tool calls reused {n} details from earlier, such as order numbers.",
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
    for column, standing in zip(side_by_side(len(standings), border=True), standings, strict=True):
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
    sent = transcript.turns[-1].steps[0] if question else transcript.requests[fact.request or 0]
    request = transcript.request_messages(sent)
    if quoted := losses.evidence(fact, request[:-1] if question else request):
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
