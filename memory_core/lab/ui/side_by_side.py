"""Side by side: one conversation under each strategy, stepped through together, with one box that asks them all."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from time import monotonic

import streamlit as st

from memory_core.lab.compare.asking import questions_at
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.plan import ASSUMED_REPLY_TOKENS, price_of_model
from memory_core.lab.measure.costing import total
from memory_core.lab.measure.prices import dollars
from memory_core.lab.models.local.speed import time_estimate
from memory_core.lab.models.model_choice import ModelChoice, describe_model
from memory_core.lab.report.chat_view import author_of
from memory_core.lab.report.columns import Column, answered_column, candidates_in_columns, column_at, moments_of
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.local_controls import waiting_words
from memory_core.lab.ui.link import in_tab_language
from memory_core.lab.ui.open_thread import open_run
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.jobs import Job
from memory_core.lab.workspace.questions import Answer, Question, ask_all
from memory_core.records.record import Message, Record
from memory_core.records.transcript import Sent
from memory_core.text.language import _

SUGGESTIONS_SHOWN = 20
PLAY_SECONDS = 1.0
STREAM_SECONDS = 0.4
WAIT_FOR_THE_STAND_IN_SECONDS = 3


@dataclass(frozen=True)
class View:
    """Holds the strategies in the columns, and the moments that they can be shown at: turns, or an agent's requests."""

    comparison: Comparison
    model: ModelChoice
    """The model that answers questions."""
    first_answers: Mapping[Candidate, Record]
    """Answers that are shown after the last turn, until a question is asked there."""

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Return the strategies that get a column."""
        return candidates_in_columns(self.comparison)

    @cached_property
    def moments(self) -> list[Sent]:
        """Return the requests that can be stepped through, from the run that got furthest."""
        return max((moments_of(candidate.run) for candidate in self.candidates), key=len)

    @property
    def link_key(self) -> str:
        """Name the link's key for the moment: an agent's run goes by request, and a chat by turn."""
        return "request" if self.candidates[0].run.goes_by_request else "turn"

    @property
    def moment(self) -> int:
        """Return the moment that is shown, counted from 1. It is the link's, or else the last."""
        last = len(self.moments)
        return int(link.read(self.link_key, last, link.between(1, last)))

    def go_to(self, moment: int) -> None:
        """Put a moment into the link, or the nearest one that exists."""
        link.write(**{self.link_key: min(max(moment, 1), len(self.moments))})

    @property
    def turn(self) -> int:
        """Return the number of the turn that is shown."""
        return self.moments[self.moment - 1].turn

    @property
    def end_of_turn(self) -> int:
        """Return the last moment of the turn that is shown, which is where a question can follow."""
        turn = self.turn
        return max(moment for moment, sent in enumerate(self.moments, 1) if sent.turn == turn)


def side_by_side(
    comparison: Comparison, model: ModelChoice, first_answers: Mapping[Candidate, Record] | None = None
) -> None:
    """Draw the columns of a comparison of one conversation, and the box that asks them. `View` has the arguments."""
    view = View(comparison, model, first_answers or {})
    text = st.session_state.pop("question-to-ask", "")
    if text and model.offline:
        show.action(_ask)(view, text)
    elif text:  # A real model is asked only once its cost has been shown, so the question waits in the box.
        st.session_state["question-box"] = text
    if (job := _question_job()) and model.offline:
        job.finished.wait(WAIT_FOR_THE_STAND_IN_SECONDS)
    show.flashes()
    with st.container(gap="xsmall", key="side-by-side"):
        interval = _redraw_interval()
        st.fragment(in_tab_language(_moving_part), run_every=interval)(view, interval)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.chat_input(
                _("Ask them all (the stand-in answers: it is not an AI model)") if model.offline else _("Ask them all"),
                key="question-box",
                max_chars=workspace().limits.message_characters,
                on_submit=show.action(lambda: _ask(view, st.session_state["question-box"])),
            )
            with st.popover(_("Continue in chat"), type="tertiary"):
                for place, candidate in enumerate(view.candidates):
                    show.button(candidate.label, f"continue-{place}", open_run, candidate, width="stretch")


def open_with_question(text: str) -> None:
    """Open Side by side at the last turn, and ask a question there. This is for callbacks."""
    st.session_state["question-to-ask"] = text
    link.write(tab="turn", turn=None, request=None)


def _question_job() -> Job[Question] | None:
    """Return the job that answers this tab's latest question, if it has asked one."""
    job: Job[Question] | None = st.session_state.get("question")
    return job


def _is_playing() -> bool:
    return "played-at" in st.session_state


def stop_playing() -> None:
    """Pause the stepping through the turns."""
    st.session_state.pop("played-at", None)


def _redraw_interval() -> float | None:
    """Return the seconds between redraws while answers stream or the turns play, or else None."""
    job = _question_job()
    if job and job.running:
        return STREAM_SECONDS
    return PLAY_SECONDS if _is_playing() else None


def _moving_part(view: View, interval: float | None) -> None:
    """Draw all that changes from step to step. Streamlit calls this again every `interval` seconds, if that is set."""
    if _is_playing() and monotonic() - st.session_state["played-at"] > PLAY_SECONDS / 2:
        view.go_to(view.moment + 1)
        st.session_state["played-at"] = monotonic()
        if view.moment == len(view.moments):
            stop_playing()
    if _redraw_interval() != interval:  # Only a run of the whole page can set another timer.
        st.rerun()
    _player(view)
    job = _question_job()
    was_asked_here = job and job.work.turn == view.turn and view.moment == view.end_of_turn
    answers = job.work.answers if job and was_asked_here else {}
    if any(candidate.run in answers for candidate in view.candidates):  # No column may answer another question.
        view = replace(view, first_answers={})
    show.html("columns", [_column(candidate, view, answers.get(candidate.run)) for candidate in view.candidates])
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False, key="suggestions"):
        if job and job.running and not view.model.offline:
            st.button(_("Stop"), icon=":material/stop:", size="small", on_click=job.work.stop)
        is_waiting = job and job.running and view.model.local
        show.html("small", waiting_words(view.model.name) if is_waiting else _price_of_a_question(view))
        for number, fact in enumerate(questions_at(view.candidates[0].run.script, view.turn)[:SUGGESTIONS_SHOWN]):
            show.button(show.literal(fact.ask), f"suggested-{number}", _ask, view, fact.ask, size="small")


def _player(view: View) -> None:
    """Draw Play, Earlier, Later and the slider."""
    moment, last = view.moment, len(view.moments)
    if last == 1:
        return

    def step_to(new: int) -> None:
        stop_playing()
        view.go_to(new)

    def play() -> None:
        view.go_to(1 if view.moment == last else view.moment)
        st.session_state["played-at"] = monotonic()

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if _is_playing():
            st.button(_("Pause"), icon=":material/pause:", key="pause", width=100, on_click=stop_playing)
        else:
            st.button(_("Play"), icon=":material/play_arrow:", key="play", width=100, on_click=play)
        st.button(_("Earlier"), key="repeat-earlier", disabled=moment == 1, on_click=lambda: step_to(view.moment - 1))
        st.button(_("Later"), key="repeat-later", disabled=moment == last, on_click=lambda: step_to(view.moment + 1))
        label = _("Request") if view.link_key == "request" else _("Turn")
        options = {"min_value": 1, "max_value": last, "label_visibility": "collapsed", "format": f"{label} %d"}
        link.control(st.slider, label, f"{view.link_key}-of-{last}", moment, step_to, **options)


def _column(candidate: Candidate, view: View, answer: Answer | None) -> Column:
    """Make a strategy's column, with its answer so far if it has been asked a question."""
    if answer is None:
        first = view.first_answers.get(candidate) if view.moment == len(view.moments) else None
        return answered_column(candidate, view.moment, first) if first else column_at(candidate, view.moment)
    if answer.record:
        return answered_column(candidate, view.moment, answer.record)
    column, reply = column_at(candidate, view.moment), answer.reply
    question = Message(role="user", text=reply.text, tokens=0)
    if answer.error:
        return replace(column, answer=[question], remarks=[(answer.error, "error")])
    return replace(column, answer=[question, *reply.so_far], answered_by=author_of(reply.model.name))


def _ask(view: View, text: str) -> None:
    """Move to the end of the turn that is shown, and start asking every column there."""
    stop_playing()
    if earlier := _question_job():
        earlier.work.stop()
    view.go_to(view.end_of_turn)
    runs, space = [candidate.run for candidate in view.candidates], workspace()
    own_times = not view.comparison.pricing.ignore_times
    st.session_state.question = ask_all(runs, view.turn, text, view.model, own_times, space.limits, space.slots)


def _price_of_a_question(view: View) -> str:
    """Say what asking a real model would cost, in money or in time, going by the requests at the end of this turn."""
    if view.model.offline:
        return ""
    sizes = []
    for candidate in view.candidates:
        transcript = candidate.run.transcript
        if not candidate.run.is_from_log and view.turn <= len(transcript.turns):
            sent = transcript.turns[view.turn - 1].sent[-1]
            # The question's request also holds this turn's reply, and the question itself.
            sizes.append(transcript.tokens([*sent.preamble, *sent.history]) + 2 * ASSUMED_REPLY_TOKENS)
    if view.model.local:
        return time_estimate(view.model.name, sum(sizes), ASSUMED_REPLY_TOKENS * len(sizes))
    pricing, name = view.comparison.pricing, describe_model(view.model.name)
    price = price_of_model(view.model.name, pricing.agent, pricing)
    cost = total(price.cost(round(size * price.token_ratio), ASSUMED_REPLY_TOKENS) for size in sizes)
    if cost is None:
        return _(
            "A question sends {model} about {tokens} tokens, at an unknown price.", model=name, tokens=f"{sum(sizes):,}"
        )
    return _("A question to {model} costs about {cost}.", model=name, cost=dollars(cost))
