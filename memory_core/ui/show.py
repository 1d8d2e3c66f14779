"""Putting things on the page. Users' text goes through here, because Streamlit's Markdown would act on it."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec

import plotly.graph_objects as go
import streamlit as st

from memory_core.agent.failures import explain
from memory_core.report.pieces import piece
from memory_core.ui import link
from memory_core.workspace.workspace import unique

P = ParamSpec("P")


def html(name: str, *args: object, **kwargs: object) -> None:
    if drawn := piece(name, *args, **kwargs).strip():
        st.html(drawn)


def notice(text: str) -> None:
    html("notice", text)


def error(text: str) -> None:
    html("notice", text, "error")


def chart(figure: go.Figure, alt: str, key: str, **options: Any) -> None:
    # On a phone, panels scroll sideways rather than squeeze.
    with st.container(key=f"{'panels' if 'xaxis2' in figure.layout else 'chart'}-{key}"):
        st.plotly_chart(figure, key=f"figure-{key}", alt=alt, config={"displayModeBar": False}, **options)


def picker(
    label: str, key: str, titles: Mapping[Any, str], value: Any, changed: Callable[[Any], None], **options: Any
) -> None:
    """A select box knows an option by its label, so labels are made distinct and renaming makes a new box."""
    labels: dict[Any, str] = {}
    taken: set[str] = set()
    for option, title in titles.items():
        labels[option] = unique(title, taken)
        taken.add(labels[option])
    key = f"{key}-{hash(tuple(labels.items()))}"
    link.control(st.selectbox, label, key, value, changed, options=list(labels), format_func=labels.get, **options)


def flash(text: str, kind: str = "note") -> None:
    """For callbacks: shown once, where the page calls `flashes`."""
    st.session_state.setdefault("flashes", []).append((text, kind))


def flashes() -> None:
    for text, kind in st.session_state.pop("flashes", []):
        html("notice", text, kind)


def action(callback: Callable[P, object]) -> Callable[P, None]:
    """A callback whose failure becomes a plain message on a page that still draws."""

    @wraps(callback)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            callback(*args, **kwargs)
        except Exception as failure:
            flash(explain(failure), "error")

    return guarded


def go_to(page: str) -> None:
    """For callbacks, which cannot switch page themselves."""
    st.session_state.next_page = page
