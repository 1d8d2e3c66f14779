"""Draws text, charts and buttons. Users' text goes through here, because Streamlit's Markdown would act on it."""

import re
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec

import plotly.graph_objects as go
import streamlit as st

from memory_core.lab.failures import explain
from memory_core.lab.report.markup import piece
from memory_core.lab.ui import link
from memory_core.lab.ui.link import in_tab_language
from memory_core.lab.workspace.workspace import unique
from memory_core.text.language import _, language, speaking

P = ParamSpec("P")


def html(name: str, *args: object, **kwargs: object) -> None:
    """Draw the templates' macro of this name, with every text escaped. Nothing is drawn if it comes out empty."""
    if drawn := piece(name, *args, **kwargs).strip():
        st.html(drawn)


def literal(text: str) -> str:
    """Escape users' text for a widget's label, which Streamlit reads as Markdown."""
    escaped = re.sub(r"[\\`*_\[\]#+\-!|<>~$:&=]|(?<=\d)[.)](?= )", r"\\\g<0>", " ".join(text.split()))
    # Emoji codes and arrows are replaced even when escaped, unless an invisible joiner splits them.
    return re.sub(r"(?<=[:<>=~-])(?=\\?[>=-])|(?<=:)(?=\S)", "\u2060", escaped)


def notice(text: str) -> None:
    html("notice", text)


def error(text: str) -> None:
    html("notice", text, "error")


def chart(figure: go.Figure, alt: str, key: str, **options: Any) -> None:
    """Draw a Plotly chart. `alt` describes it to screen readers, and `options` go to `st.plotly_chart`."""
    # On a phone, panels scroll sideways rather than squeeze.
    with st.container(key=f"{'panels' if 'xaxis2' in figure.layout else 'chart'}-{key}"):
        st.plotly_chart(figure, key=f"figure-{key}", alt=alt, config={"displayModeBar": False}, **options)


def picker(
    label: str, key: str, titles: Mapping[Any, str], value: Any, changed: Callable[[Any], None], **options: Any
) -> None:
    """Draw a select box whose value is kept elsewhere.

    Streamlit knows an option by its label, so the labels are made distinct, and renaming one makes a new box.

    Args:
        label: The box's label.
        key: The start of its key.
        titles: Each option's label, by its value.
        value: The option to show.
        changed: Is called with the option that the user picks.
        **options: Are passed on to `st.selectbox`.
    """
    labels: dict[Any, str] = {}
    taken: set[str] = set()
    for option, title in titles.items():
        labels[option] = unique(title, taken)
        taken.add(labels[option])
    key = f"{key}-{hash(tuple(labels.items()))}"
    link.control(st.selectbox, label, key, value, changed, options=list(labels), format_func=labels.get, **options)


def flash(text: str, kind: str = "note") -> None:
    """Keep a callback's message, to be shown once where the page calls `flashes`. `kind` is "note" or "error"."""
    st.session_state.setdefault("flashes", []).append((text, kind))


def flashes() -> None:
    """Show and forget the messages that callbacks have left."""
    for text, kind in st.session_state.pop("flashes", []):
        html("notice", text, kind)


def action(callback: Callable[P, object]) -> Callable[P, None]:
    """Wrap a callback so that it runs in the tab's language, and a failure becomes a message on the page."""

    @wraps(callback)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            callback(*args, **kwargs)
        except Exception as failure:
            flash(explain(failure), "error")

    return in_tab_language(guarded)


def _times_used(key: str) -> int:
    """Count the times that the button with this key has acted in this tab."""
    return int(st.session_state.get(f"used {key}", 0))


def button(label: str, key: str, act: Callable[..., object], *args: object, form: bool = False, **options: Any) -> None:
    """Draw a button that acts once however it is clicked, for whatever saves, sends, deletes or pays.

    Each use makes it a new button, so that a second click which was already on its way finds nothing to press.

    Args:
        label: The button's label.
        key: Names what the button acts on.
        act: The callback. Its failure becomes a message on the page.
        *args: Are passed to the callback.
        form: Whether the button submits a form.
        **options: Are passed on to Streamlit's button.
    """
    used = _times_used(key)

    def once() -> None:
        if _times_used(key) == used:
            st.session_state[f"used {key}"] = used + 1
            action(act)(*args)

    draw = st.form_submit_button if form else st.button
    draw(label, key=f"{key}-{used}", on_click=once, **options)


def delete_button(
    label: str, key: str, warning: str, act: Callable[..., object], *args: object, **options: Any
) -> None:
    """Draw a button that shows a `warning` of what would be lost, and asks before it acts. See `button`."""
    with st.popover(label, key=f"ask-{key}-{_times_used(key)}", **options):
        html("small", warning)
        button(_("Delete for good"), key, act, *args, type="primary")


def download(label: str, make: Callable[[], str | bytes], name: str, mime: str, **options: Any) -> None:
    """Draw a download button. `make` writes the file at the click, and runs outside the session."""
    st.download_button(label, speaking(language())(make), name, mime, **{"on_click": "ignore", **options})


def dialog(title: str, draw: Callable[..., None], *args: object) -> None:
    """Open a dialog whose content is drawn by `draw(*args)`, in the tab's language."""
    st.dialog(title)(in_tab_language(draw))(*args)


def go_to(page: str) -> None:
    """Switch page at the start of the next run. Callbacks use this, since they cannot switch page themselves."""
    st.session_state.next_page = page
