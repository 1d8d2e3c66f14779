"""What Compare and Tune both show of a result: the verdict with its cards, and the code to take away."""

import streamlit as st

from memory_core.errors import InputError
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.report.shipping import code_of, export_command
from memory_core.lab.report.verdict_text import VerdictText, describe_verdict
from memory_core.lab.storage.checkpointers import LABELS
from memory_core.lab.strategies.registry import is_known
from memory_core.lab.ui import show
from memory_core.text.language import _

_EXPORTED_CHECKPOINTERS = ("memory", "sqlite", "postgres")


def headline(comparison: Comparison) -> None:
    """Show the verdict, and a card for each strategy."""
    show.html("verdict", describe_verdict(comparison))
    show.html("cards", comparison, comparison.verdict.winner)


def short_headline(comparison: Comparison) -> None:
    """Show only the verdict's advice, above something that needs the room."""
    show.html("verdict", VerdictText(describe_verdict(comparison).advice))


def export_view(candidates: list[Candidate], winner: Candidate | None) -> None:
    """Show the code and export command of one of these strategies, starting with the winner."""
    loaded = {candidate.label: candidate for candidate in candidates if is_known(candidate.strategy)}
    if not loaded:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = list(loaded).index(winner.label) if winner and winner.label in loaded else 0
        candidate = loaded[st.selectbox(_("Take the code for"), list(loaded), first)]
        kinds = {name: _(LABELS[name]) for name in _EXPORTED_CHECKPOINTERS} | {"": _("Only the middleware")}
        kind = st.selectbox(
            _("Saved in (checkpointer)"), list(kinds), 1, format_func=kinds.__getitem__, key="code-kind"
        )
        try:
            text = code_of(candidate, kind)
        except InputError as problem:
            show.error(str(problem))
            return
        name = "agent.py" if kind else "middleware.py"
        show.download(_("Download {file}", file=name), lambda: text, name, "text/x-python")
    st.code(export_command(candidate) + (f" --checkpointer {kind}" if kind else " --middleware-only"), "shell")
    st.code(text, "python", height=420)


def no_price() -> None:
    """Say that the price is unknown, and where to set it."""
    show.notice(_("The price is unknown. Pick another model, or type prices in, under Prices and volume."))
