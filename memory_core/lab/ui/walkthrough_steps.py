"""The walkthrough: one idea and one picture a step, all from real runs of the chosen conversations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import streamlit as st

from memory_core.lab.compare.comparison import NOISE, Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.winner_map import WinnerMap
from memory_core.lab.report import figures, losses
from memory_core.lab.report.how_sure import prices_words
from memory_core.lab.report.remarks import model_words
from memory_core.lab.report.sizes import panels_of, sizes_figure
from memory_core.lab.report.verdict_figures import forgetting_figure
from memory_core.lab.report.verdict_text import caveats_of
from memory_core.lab.ui import link, show
from memory_core.lab.ui.outcome import headline
from memory_core.records.record import Message
from memory_core.text.cleaning import shorten
from memory_core.text.language import _, paragraph

TURNS_PICTURED = 3
FACTS_PICTURED = 20
_SCRIPT = (Path(__file__).parent / "presenting.js").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Story:
    comparison: Comparison
    number: int
    """The conversation that the first four steps follow."""
    whole: Standing
    """Keep all, on that conversation."""
    forgetful: Standing
    """Trim at one turn, on that conversation."""
    long: Callable[[], Comparison | None]
    """The comparison that the story ends on. It is replayed only when it is asked for."""

    def other(self, shown: Comparison) -> str:
        if shown is self.comparison:
            return ""
        turns = len(shown.standings[0].run.script.turns)
        return _("This is another sample, of {turns} turns.", turns=turns)

    @property
    def which(self) -> str:
        if not self.comparison.is_set:
            return ""
        return _("This is conversation {number}. Steps 5 to 8 cover the whole set.", number=self.number)


def _brief(messages: list[Message]) -> list[Message]:
    spoken = [
        message for message in messages if message.role in ("user", "assistant") and message.text and not message.calls
    ]
    return [message.model_copy(update={"text": shorten(message.text, 140)}) for message in spoken[-5:]]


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


def ways(story: Story) -> None:
    one = story.comparison.only([story.number])
    standings = [standing for standing in one.acted_to_the_end if not standing.run.is_read]
    text = _("Trim skips old turns but keeps them stored. Delete removes them. Summarize swaps them for a recap.")
    shelves = any(standing.strategy == "condense" for standing in standings)
    condense = _("Condense shelves them, for the agent to look up.") if shelves else ""
    show.html("step", _("Ways to keep it short"), paragraph(text, condense))
    if standings:
        show.chart(
            sizes_figure(panels_of(standings), 400, ["tokens"]), _("Tokens stored and sent at each turn"), "size"
        )
    show.html("small", paragraph(losses.idle_words(one), story.which))


def forgotten(story: Story) -> None:
    comparison, title = story.comparison, _("What each one forgot")
    standings = comparison.acted_to_the_end
    if not any(standing.tally.checked for standing in standings):
        show.html("step", title, _("There is nothing to check here. Add facts on the Your chats page."))
        return
    examples = losses.examples(standings)
    passed = _("No check failed, which does not prove that nothing was lost.")
    show.html("step", title, _("Whatever is lost, the user has to say again.") if examples else passed)
    followed = [] if comparison.is_set else losses.with_facts(standings)
    pictured = bool(followed) and len(followed[0].run.facts) <= FACTS_PICTURED
    if pictured:
        with st.container(key="wide-only"):
            figure = forgetting_figure(followed, min(36, 350 // len(followed[0].run.facts)))
            show.chart(figure, _("Each fact's status by turn"), "forgot")
    with st.container(key="narrow-only" if pictured else "large-cards"):
        show.html("cards", comparison, None)
        show.html("lines", examples[:3])
    show.html("small", model_words(comparison))


def short_chats(story: Story) -> None:
    """Up to where the lines cross, if they do."""
    comparison, whole = story.comparison, story.comparison.keep_all
    found = figures.crossing(comparison)
    until = found[1] - 1 if found else None
    priced = [standing for standing in comparison.acting if standing.cost is not None and not standing.run.is_read]
    if whole is None or whole.cost is None or until == 0:
        _costs(comparison, _("What each one costs"), "")
        return
    costs = {standing: figures.running_costs(standing)[:until][-1] for standing in priced}
    cheapest = min(costs, key=costs.__getitem__)
    if costs[cheapest] < (1 - NOISE) * costs[whole]:
        title = _("{strategy} costs least, but it is not shown to remember enough", strategy=cheapest.label)
        _costs(comparison, _("What each one costs") if cheapest.qualifies(comparison.keep) else title, "", until)
    elif any(cost > (1 + NOISE) * costs[whole] for cost in costs.values()):
        why = _("Providers discount text that they have just seen, and each cut loses that discount.")
        title = _("The surprise: in a short chat, keeping everything is cheapest")
        _costs(comparison, title, why if comparison.pricing.caching else "", until)
    else:
        _costs(comparison, _("In a short chat, cutting saves nothing"), "", until)


def long_chats(story: Story) -> None:
    if (comparison := story.long()) is None:
        return
    title, text = _("Here nothing that remembers enough gets cheaper than keeping everything"), ""
    if comparison.verdict.winner is None:
        title = _("What each one costs")
    elif found := figures.crossing(comparison):
        title = _("In a long chat, {strategy} is cheaper and still remembers", strategy=found[0].label)
        text = _("Every turn resends all the others, so the cost of keeping everything climbs ever faster.")
        if WinnerMap(comparison).share_here and comparison.pricing.caching:
            text = _("Here people also come back after breaks, and each time the whole chat is charged in full again.")
    _costs(comparison, title, paragraph(text, story.other(comparison)))


def _costs(comparison: Comparison, title: str, text: str, until: int | None = None) -> None:
    show.html("step", title, text)
    if any(standing.cost is not None for standing in comparison.standings):
        show.chart(figures.cost_figure(comparison, 390, until), _("Running cost by turn"), "costs")
    show.html("small", paragraph(prices_words(comparison), *caveats_of(comparison)))


def decision(story: Story) -> None:
    if comparison := story.long():
        show.html("step", _("What to ship"), story.other(comparison))
        with st.container(key="large-cards", gap="xsmall"):
            said = headline(comparison)
        show.html("small", said.code)


STEPS = (no_memory, resent, checkpoints, ways, forgotten, short_chats, long_chats, decision)


def clicker(showing: object) -> int:
    """Moves between the steps, by button, key or clicker. Gives the current one, from 1."""
    steps = len(STEPS)
    step = int(link.read("step", 1, link.between(1, steps)))

    def move(by: int) -> None:
        link.write(step=min(max(link.read("step", 1, int) + by, 1), steps))

    # Above the step, because whatever is in st.bottom makes the page open scrolled to its end.
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="clicker"):
        st.progress(step / steps, _("Step {step} of {steps}", step=step, steps=steps))
        st.button(_("Back"), key="repeat-back", disabled=step == 1, on_click=move, args=(-1,))
        st.button(_("Next"), key="repeat-next", type="primary", disabled=step == steps, on_click=move, args=(1,))
    with st.container(key="arrow-keys"):  # The script counts key presses, and presses the button of the step reached.
        for number in range(1, steps + 1):
            st.button(str(number), key=f"repeat-to-{number}", on_click=partial(link.write, step=number))
        script = f"window.stepShown = {step}; window.lastStep = {steps}; /* {hash(showing)} */\n{_SCRIPT}"
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    return step
