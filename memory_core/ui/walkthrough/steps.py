"""The walkthrough: one idea and one picture a step, all from real runs of the chosen script."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from memory_core.clean_text import counted, shorten
from memory_core.compare.comparison import Comparison
from memory_core.compare.standing import Standing
from memory_core.compare.verdict import decide
from memory_core.measure.prices import per_thousand
from memory_core.records import Message
from memory_core.report import figures, losses
from memory_core.report.forgetting_figure import forgetting_figure
from memory_core.report.verdict_text import say
from memory_core.ui import show

TURNS_PICTURED = 3


@dataclass(frozen=True)
class Runs:
    whole: Standing
    """Keep all."""
    forgetful: Standing
    """Trim, at one turn."""
    comparison: Comparison

    @property
    def finished(self) -> list[Standing]:
        return [standing for standing in self.comparison.standings if not standing.errors]


def _brief(messages: list[Message]) -> list[Message]:
    spoken = [
        message for message in messages if message.role in ("user", "assistant") and message.text and not message.calls
    ]
    return [message.model_copy(update={"text": shorten(message.text, 170)}) for message in spoken]


def no_memory(runs: Runs) -> None:
    result = runs.forgetful.run
    turn = result.transcript.turns[:TURNS_PICTURED][-1]
    kept = (
        f" Sent only the latest turn, it ends with {result.facts_kept} of the {result.facts_checked} facts."
        if result.facts
        else ""
    )
    show.html(
        "step", "Why does it forget? A model has no memory", f"It reads one request, answers, and keeps nothing.{kept}"
    )
    said, read = st.columns(2, border=True)
    with said:
        st.markdown("**What was said**")
        show.html("messages", _brief(result.transcript.said[: turn.said.start + 1]))
    with read:
        st.markdown(f"**What the model reads at turn {turn.number}**")
        show.html("messages", _brief(result.transcript.messages(turn.sent[0].history)))


def resent(runs: Runs) -> None:
    text = "The app pastes the whole conversation in front of each new message. The model reads it all again."
    show.html("step", "Memory is a list, resent on every turn", text)
    show.chart(figures.resent_figure(runs.whole.run.transcript), "Each request repeats all earlier turns", "resent")


def checkpoints(runs: Runs) -> None:
    rows = runs.whole.bill.rows
    text = (
        "Each conversation is a thread. After every turn a checkpointer saves the thread's list, in memory or in a "
        "database, and the next turn starts from that save. One thread never sees another."
    )
    show.html("step", "The list lives in a thread", text)
    turns = runs.whole.run.script.turns
    pictured = [*rows[:TURNS_PICTURED], *rows[TURNS_PICTURED:][-1:]]
    show.html("checkpoints", [(row, shorten(turns[row.turn - 1].user, 90)) for row in pictured])
    show.html("small", "Each square is one message: the user's, a reply, a tool call or its result.")


def growth(runs: Runs) -> None:
    rows = runs.whole.bill.rows
    text = (
        f"The model reads {rows[0].sent_tokens:,} tokens of history at turn 1 and {rows[-1].sent_tokens:,} at turn "
        f"{len(rows)}. A token is a piece of a word: you pay for each, and a model can read only so many."
    )
    show.html("step", "So the prompt keeps growing", text)
    show.chart(
        figures.size_figure(figures.panels_of([runs.whole]), height=440), "History grows with every turn", "growth"
    )


def three_ways(runs: Runs) -> None:
    text = "Trim skips old turns but keeps them stored. Delete removes them. Summarize swaps them for a recap."
    if not any(row.action for standing in runs.finished for row in standing.bill.rows):
        text += " This conversation fits the budget, so none had to act: lower it on the Compare page."
    show.html("step", "Three ways to keep it short", text)
    show.chart(
        figures.size_figure(figures.panels_of(runs.finished), height=440), "Stored and sent, by strategy", "ways"
    )


def forgotten(runs: Runs) -> None:
    scores = [f"{s.label} {s.tally[0]}" for s in runs.finished if s.tally[1]]
    _, checked, unit = runs.finished[0].tally
    text = f"Of {checked} {unit}, still there at the end: {', '.join(scores)}."
    show.html(
        "step",
        "What each one forgot",
        text if scores else "This script has nothing to check. Add facts on the Your chats page.",
    )
    if facts := runs.finished[0].run.facts:
        show.chart(
            forgetting_figure(runs.finished, max(18, min(36, 380 // len(facts)))),
            "Each fact's status by turn",
            "forgot",
        )
    else:
        show.html("lines", losses.missing_values(runs.comparison)[:12])


def costs(runs: Runs) -> None:
    prices = ", ".join(f"{standing.label} {per_thousand(standing.cost)}" for standing in runs.finished)
    why = (
        "Providers charge much less for text they have just seen, and each cut loses that discount."
        if runs.comparison.pricing.caching
        else "With prompt caching off, every token costs the same."
    )
    show.html("step", "What each one costs", f"Per 1,000 chats: {prices}. {why}")
    if any(standing.cost is not None for standing in runs.finished):
        show.chart(figures.cost_figure(runs.comparison, height=410), "Running cost by strategy", "costs")
    show.html("small", f"Costs are {runs.comparison.pricing.words}.")


def decision(runs: Runs) -> None:
    verdict = decide(runs.comparison)
    said = say(verdict)
    show.html("step", said.headline, " ".join([said.basis, *said.cautions]))
    with st.container(key="large-cards"):
        show.html("cards", runs.comparison, verdict.winner)
    turns = counted(len(runs.whole.bill.rows), "turn")
    show.html(
        "small", f"This is for one conversation of {turns}. A longer one, or other settings, can change it: see Tune."
    )


STEPS: tuple[Callable[[Runs], None], ...] = (
    no_memory,
    resent,
    checkpoints,
    growth,
    three_ways,
    forgotten,
    costs,
    decision,
)
