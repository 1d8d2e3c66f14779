"""What leaves the room: the report, the saved comparison, and the code."""

from dataclasses import replace

import streamlit as st

from memory_core.clean_text import shorten, well_formed
from memory_core.compare.comparison import Comparison, Standing
from memory_core.compare.saved import dump_comparison
from memory_core.compare.tuning import choice_of
from memory_core.compare.verdict import decide
from memory_core.errors import InputError
from memory_core.measure.prices import DEFAULT_MODEL
from memory_core.records import OFFLINE
from memory_core.report.code import export_code
from memory_core.report.html import comparison_html
from memory_core.storage.checkpointers import LABELS
from memory_core.strategies.registry import strategies
from memory_core.ui import show
from memory_core.ui.controls.sources import save_comparison


@show.action
def _save(comparison: Comparison) -> None:
    name = shorten(well_formed(st.session_state.save_name), 80)
    if not name:
        raise InputError("Give the comparison a name.")
    save_comparison(replace(comparison, title=name))


def take_away(comparison: Comparison) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.download_button(
            "Download the report",
            lambda: comparison_html(comparison),
            "memory-lab-report.html",
            "text/html",
            type="primary",
            on_click="ignore",
            help="One HTML file that opens offline and prints.",
        )
        st.download_button(
            "Download the comparison",
            lambda: dump_comparison(comparison),
            "comparison.json",
            "application/json",
            on_click="ignore",
            help="Upload it to any Memory Lab to show it again, with no model call.",
        )
        with st.form("save", border=False), st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            st.text_input("Keep it here under a name", key="save_name", placeholder="Friday's demo", max_chars=80)
            st.form_submit_button("Save", on_click=_save, args=(comparison,))
    code(comparison.standings, decide(comparison).winner)


def code(standings: list[Standing], winner: Standing | None) -> None:
    loaded = {standing.label: standing for standing in standings if standing.strategy in strategies()}
    if not loaded:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = list(loaded).index(winner.label) if winner and winner.label in loaded else 0
        standing = loaded[st.selectbox("Take the code for", list(loaded), first)]
        checkpointer = st.selectbox("Saved in (checkpointer)", list(LABELS), 1, format_func=LABELS.__getitem__)
        run = standing.recording
        model, summariser = (DEFAULT_MODEL, "") if run.model == OFFLINE else (run.model, run.summariser)
        system = standing.run.script.system
        try:
            text = export_code(choice_of(standing), checkpointer, system, model, summariser)
        except InputError as problem:
            show.error(str(problem))
            return
        st.download_button("Download agent.py", text, "agent.py", "text/x-python", on_click="ignore")
    st.code(text, "python", height=420)
