"""A sweep's results, as they come and when they are complete."""

from dataclasses import replace

import streamlit as st

from memory_core.clean_text import counted
from memory_core.compare.batch import Batch
from memory_core.compare.comparison import Comparison, Standing
from memory_core.compare.tuning import Tuning, choice_of
from memory_core.models.choice import ModelChoice
from memory_core.report import figures, wording
from memory_core.ui import link, replays, show
from memory_core.ui.compare.tabs import headline
from memory_core.ui.compare.take_away import code
from memory_core.ui.controls.strategy_controls import link_choice, link_names
from memory_core.workspace.jobs import Job

_ALT = "What each setting keeps, against what it costs"


@st.fragment(run_every=1.5)
def as_they_come(job: Job[Batch], tuning: Tuning) -> None:
    if not job.running:
        st.rerun()
    tuning = replace(tuning)  # A fresh one, to read the newest results.
    st.subheader("Trying settings for every strategy", anchor=False)
    done = f"{len(tuning.points)} of {len(tuning.sweep.plan.choices)} settings tried"
    shorter = len(tuning.points) == len(tuning.sweep.plan.choices)
    replays.progress_row(
        job, f"{done}{'; now on shorter conversations' if shorter else ''}. Offline, so it costs nothing."
    )
    if tuning.frontier:
        show.chart(figures.trade_off_figure(tuning, recommend=False), _ALT, "so-far")


def _open_in_compare(standing: Standing) -> None:
    link_choice(choice_of(standing))
    link_names([standing.strategy])
    show.go_to("compare")


def results(tuning: Tuning, title: str, model: ModelChoice) -> None:
    plan = tuning.held_out_plan
    with st.container():
        held_out = replays.run_plan(plan, title, tuning.pricing, tuning.keep, "held-out") if plan else None
    show.html("verdict", tuning.verdict_after(held_out))
    show.html("small", wording.insights(tuning.comparison, "setting") if tuning.comparison else "")

    def clicked() -> None:
        for point in st.session_state["figure-trade-off"].selection.points:
            if "customdata" in point:
                _open_in_compare(tuning.points[point["customdata"][0]])

    if tuning.frontier:
        show.chart(figures.trade_off_figure(tuning), _ALT, "trade-off", on_select=clicked, selection_mode="points")
        st.caption(
            f"{len(tuning.points)} settings. Large points meet the bar; hollow ones miss a needed value or outgrow the "
            "window. Click one to open it in Compare."
        )
    winner = tuning.verdict.winner
    tabs = {"luck": "Is it luck?", "length": "Length and caching", "real": "Confirm with a real model", "code": "Code"}
    name, tab = link.tabs("tune_tab", tabs)
    with tab:
        if name == "length":
            show.html("table", wording.scenario_table(tuning))
            st.caption("Costs are per 1,000 chats. A shorter conversation is judged on the facts said by then.")
        elif name == "code":
            code(tuning.points, winner)
        elif winner is None:
            show.html("table", wording.points_table(tuning.frontier, tuning.keep))
        elif name == "luck":
            _luck(tuning, winner, held_out)
        elif model.offline:
            st.caption(
                "Choose a real model under Model in the sidebar. You will see an estimate before anything is spent."
            )
        else:
            plan = replace(
                tuning.sweep.check(choice_of(winner), tuning.sweep.held_out or tuning.sweep.tuned_on), model=model
            )
            if comparison := replays.run_plan(plan, title, tuning.pricing, tuning.keep, "confirm"):
                headline(comparison)


def _luck(tuning: Tuning, winner: Standing, held_out: Comparison | None) -> None:
    _, checked, unit = winner.tally
    st.markdown(f"The choice rests on **{checked} {unit}**, so each one moves the score by {100 / checked:.0f} points.")
    if tuning.neighbours:
        st.caption("The winner, and the same setting at the next smaller and larger budget:")
    show.html("table", wording.points_table([winner, *tuning.neighbours], tuning.keep))
    if held_out:
        st.markdown(f"On the **{counted(len(held_out.results), 'conversation')} held out** of the sweep:")
        show.html("table", wording.points_table(held_out.standings, tuning.keep))
    st.button("Open the winner in Compare", on_click=_open_in_compare, args=(winner,))
