"""The walkthrough: one idea and one picture a step, all from real runs of the chosen conversations."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.winner_map import WinnerMap
from memory_core.lab.report import figures, losses, money
from memory_core.lab.report.how_sure import prices_words
from memory_core.lab.report.remarks import insights, model_words
from memory_core.lab.report.verdict_figures import forgetting_figure, map_figure
from memory_core.lab.report.verdict_text import say
from memory_core.lab.ui import link, show
from memory_core.records.record import Message
from memory_core.text.cleaning import shorten
from memory_core.text.language import _, ngettext, paragraph

TURNS_PICTURED = 3
_SCRIPT = (Path(__file__).parent / "presenting.js").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Story:
    comparison: Comparison
    number: int
    """The conversation that the first five steps follow."""
    whole: Standing
    """Keep all, on that conversation."""
    forgetful: Standing
    """Trim at one turn, on that conversation."""

    @property
    def followed(self) -> list[Standing]:
        return self.comparison.only([self.number]).verdict.finished

    @property
    def which(self) -> str:
        if not self.comparison.is_set:
            return ""
        return _("This is conversation {number}. Steps 6 to 8 cover the whole set.", number=self.number)


def _brief(messages: list[Message]) -> list[Message]:
    spoken = [
        message for message in messages if message.role in ("user", "assistant") and message.text and not message.calls
    ]
    return [message.model_copy(update={"text": shorten(message.text, 170)}) for message in spoken]


def no_memory(story: Story) -> None:
    run = story.forgetful.run
    turn = run.transcript.turns[:TURNS_PICTURED][-1]
    score = {"kept": run.checks.facts_kept, "facts": run.checks.facts}
    kept = _("Sent only the latest turn, it ends with {kept} of the {facts} facts.", **score) if run.facts else ""
    text = paragraph(_("It reads one request, answers, and keeps nothing."), kept)
    show.html("step", _("Why does it forget? A model has no memory"), text)
    said, read = st.columns(2, border=True)
    with said:
        show.html("titled", _("What was said"), "")
        show.html("messages", _brief(run.transcript.said[: turn.said.start + 1]))
    with read:
        show.html("titled", _("What the model reads at turn {turn}", turn=turn.number), "")
        show.html("messages", _brief(run.transcript.messages(turn.sent[0].history)))
    show.html("small", story.which)


def resent(story: Story) -> None:
    text = _("The app pastes the whole conversation in front of each new message. The model reads it all again.")
    show.html("step", _("Memory is a list, resent on every turn"), text)
    show.chart(figures.resent_figure(story.whole.run.transcript), _("Each request repeats all earlier turns"), "resent")
    show.html("small", paragraph(_("A token is a piece of a word."), story.which))


def checkpoints(story: Story) -> None:
    rows, turns = story.whole.bill.rows, story.whole.run.script.turns
    text = _(
        "Each conversation is a thread. After every turn a checkpointer saves the thread's list, in memory or in a "
        "database, and the next turn starts from that save. One thread never sees another."
    )
    show.html("step", _("The list lives in a thread"), text)
    pictured = [*rows[:TURNS_PICTURED], *rows[TURNS_PICTURED:][-1:]]
    show.html("checkpoints", [(row, shorten(turns[row.turn - 1].user, 90)) for row in pictured])
    square = _("Each square is one message: the user's, a reply, a tool call or its result.")
    show.html("small", paragraph(square, story.which))


def growth(story: Story) -> None:
    rows = figures.rows_of(story.whole)
    text = _(
        "The model reads {first} tokens of history at first, and {last} at the end. You pay for each one, and a "
        "model can read only so many.",
        first=f"{rows[0].sent_tokens:,}",
        last=f"{rows[-1].sent_tokens:,}",
    )
    show.html("step", _("So each request is larger than the last"), text)
    figure = figures.size_figure(figures.panels_of([story.whole]), height=420)
    show.chart(figure, _("History grows with every turn"), "growth")
    show.html("small", story.which)


def ways(story: Story) -> None:
    standings = story.followed
    text = _("Trim skips old turns but keeps them stored. Delete removes them. Summarize swaps them for a recap.")
    folds = [standing.cuts for standing in standings if standing.strategy == "condense"]
    condense = _("Condense turns them into short notes, when that pays.") if folds else ""
    if folds and not any(folds):
        condense = _("Condense makes notes only when that pays, and here it made none.")
    idle = _("This conversation fits the budget, so none had to act: lower it on the Compare page.")
    text = paragraph(text, condense, "" if any(standing.cuts for standing in standings) else idle)
    show.html("step", _("Ways to keep it short"), text)
    if standings:
        figure = figures.size_figure(figures.panels_of(standings), height=410)
        show.chart(figure, _("Stored and sent, by strategy"), "ways")
    show.html("small", paragraph(model_words(story.comparison), story.which))


def forgotten(story: Story) -> None:
    comparison, standings = story.comparison, story.comparison.verdict.finished
    title, examples = _("What each one forgot"), losses.examples(standings)
    if not any(standing.tally.checked for standing in standings):
        show.html("step", title, _("There is nothing to check here. Add facts on the Your chats page."))
        return
    show.html(
        "step", title, _("Whatever is lost, the customer has to say again.") if examples else _("Nothing was lost.")
    )
    facts = [] if comparison.is_set else standings[0].run.facts
    if facts:
        with st.container(key="wide-only"):
            figure = forgetting_figure(standings, max(17, min(36, 380 // len(facts))))
            show.chart(figure, _("Each fact's status by turn"), "forgot")
    with st.container(key="narrow-only" if facts else "large-cards"):
        show.html("cards", comparison, None)
        show.html("lines", examples)
    show.html("small", model_words(comparison))


def costs(story: Story) -> None:
    comparison = story.comparison
    priced = [standing for standing in comparison.standings if standing.cost is not None]
    show.html("step", _("What each one costs"), insights(comparison, stand_in=False))
    if priced:
        show.chart(figures.bills_figure(comparison, height=380), money.heading(comparison), "costs")
    show.html("small", prices_words(comparison))


def decision(story: Story) -> None:
    verdict, said, chart = story.comparison.verdict, say(story.comparison), WinnerMap(story.comparison)
    show.html("verdict", said)
    key = ""
    if verdict.winner and verdict.winner.cost is not None and chart.longest > 1:
        key = _("Each colour is the winner there. A break is a pause long enough to lose the provider's discount.")
        alt = _("The cheapest strategy that remembers enough, by length and breaks")
        show.chart(map_figure(chart, height=400), alt, "map")
    else:
        with st.container(key="large-cards"):
            show.html("cards", story.comparison, verdict.winner)
    compared = len(story.comparison.standings)
    more = ngettext(
        "This compares {n} setting; Tune tries more.", "This compares {n} settings; Tune tries more.", compared
    )
    show.html("small", paragraph(key, more))


STEPS: tuple[Callable[[Story], None], ...] = (no_memory, resent, checkpoints, growth, ways, forgotten, costs, decision)


def clicker(showing: object) -> int:
    """Moves between the steps, by button, key or clicker. Gives the current one, from 1."""
    steps = len(STEPS)

    def current() -> int:
        return int(link.read("step", 1, link.between(1, steps)))

    def move(by: int) -> None:
        link.write(step=min(max(current() + by, 1), steps))

    step = current()
    # Above the step, because whatever is in st.bottom makes the page open scrolled to its end.
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="clicker"):
        st.progress(step / steps, _("Step {step} of {steps}", step=step, steps=steps))
        st.button(_("Back"), key="repeat-back", shortcut="PageUp", disabled=step == 1, on_click=move, args=(-1,))
        last = step == steps
        st.button(
            _("Next"), key="repeat-next", shortcut="PageDown", type="primary", disabled=last, on_click=move, args=(1,)
        )
    with st.container(key="arrow-keys"):  # A button takes one shortcut, and some clickers send arrows.
        st.button("←", key="repeat-left", shortcut="Left", on_click=move, args=(-1,))
        st.button("→", key="repeat-right", shortcut="Right", on_click=move, args=(1,))
        st.html(f"<script>/* {hash((step, showing))} */{_SCRIPT}</script>", unsafe_allow_javascript=True)
    return step
