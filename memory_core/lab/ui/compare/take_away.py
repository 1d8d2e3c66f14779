"""What leaves the room: the report, the saved comparison, and the code."""

from dataclasses import replace

import streamlit as st

from memory_core.errors import InputError
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.saved import dump_comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.tuning import Tuning
from memory_core.lab.compare.verdict import decide
from memory_core.lab.measure.prices import DEFAULT_MODEL, TYPED
from memory_core.lab.report.code import export_code
from memory_core.lab.report.html import comparison_html
from memory_core.lab.storage.checkpointers import LABELS
from memory_core.lab.strategies.registry import is_known
from memory_core.lab.ui import show
from memory_core.lab.ui.controls.sources import save_comparison
from memory_core.records.record import OFFLINE
from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import _

_EXPORTED_CHECKPOINTERS = ("memory", "sqlite", "postgres")


def _save(comparison: Comparison) -> None:
    name = shorten(well_formed(st.session_state.save_name), 80)
    if not name:
        raise InputError(_("Give the comparison a name."))
    save_comparison(replace(comparison, title=name))


def take_away(comparison: Comparison, tuning: Tuning | None) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show.download(
            _("Download the report"),
            lambda: comparison_html(comparison, tuning),
            "memory-lab-report.html",
            "text/html",
            type="primary",
            help=_("One HTML file that opens offline and prints."),
        )
        show.download(
            _("Download the comparison"),
            lambda: dump_comparison(comparison),
            "comparison.json",
            "application/json",
            help=_("Upload it to any Memory Lab to show it again, with no model call."),
        )
        with st.form("save", border=False), st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            st.text_input(_("Keep it here under a name"), key="save_name", placeholder=_("Friday's demo"), max_chars=80)
            show.button(_("Save"), "save-comparison", _save, comparison, form=True)
    code(comparison.standings, decide(comparison).winner)


def code(standings: list[Standing], winner: Standing | None) -> None:
    loaded = {standing.label: standing for standing in standings if is_known(standing.strategy)}
    if not loaded:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = list(loaded).index(winner.label) if winner and winner.label in loaded else 0
        standing = loaded[st.selectbox(_("Take the code for"), list(loaded), first)]
        kinds = {name: _(LABELS[name]) for name in _EXPORTED_CHECKPOINTERS} | {"": _("Only the middleware")}
        kind = st.selectbox(
            _("Saved in (checkpointer)"), list(kinds), 1, format_func=kinds.__getitem__, key="code-kind"
        )
        setup, priced = standing.setup, standing.pricing
        model, summariser = setup.model, setup.summariser
        if model == OFFLINE:  # Then the model that was chosen is the one that it is priced as.
            model, summariser = (
                DEFAULT_MODEL if p.model == TYPED else p.model for p in (priced.agent, priced.summariser)
            )
        try:
            text = export_code(
                standing.choice,
                kind or "sqlite",
                standing.run.script.system,
                model,
                summariser,
                setup.provider,
                middleware_only=not kind,
                long_cache=priced.agent.cache.extended,
            )
        except InputError as problem:
            show.error(str(problem))
            return
        name = "agent.py" if kind else "middleware.py"
        show.download(_("Download {file}", file=name), lambda: text, name, "text/x-python")
    st.code(text, "python", height=420)
