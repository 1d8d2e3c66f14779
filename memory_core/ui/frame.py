"""What every page has around it."""

from datetime import timedelta
from pathlib import Path

import streamlit as st

from memory_core.language import LANGUAGES, _, language
from memory_core.report.pieces import stylesheet
from memory_core.ui import link
from memory_core.ui.workspace import workspace
from memory_core.workspace.workspace import IDLE_MINUTES

_PAGE_CSS, _PAGE_JS = ((Path(__file__).parent / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))


@st.fragment(run_every=timedelta(days=1))
def _redraw_on_reconnect() -> None:
    """A browser that reconnects asks for the page again only if it has a timer.

    Otherwise the new session knows none of the page's callbacks, and drops the first thing that the user does.
    """


def frame(pages: dict[str, st.Page]) -> None:
    if name := st.session_state.pop("next_page", None):
        st.switch_page(pages[name])
    link.restore()
    swipe = _("Swipe sideways for the other strategies →")
    st.html(f'<style>{stylesheet()}{_PAGE_CSS}:root {{ --ml-swipe: "{swipe}"; }}</style>')
    with st.container(key="unseen"):
        st.html(f"<script>{_PAGE_JS}</script>", unsafe_allow_javascript=True)
        _redraw_on_reconnect()
    other = next(code for code in LANGUAGES if code != language())
    st.button(LANGUAGES[other], key="language", type="tertiary", on_click=lambda: link.write(lang=other))
    if workspace().shared:
        st.caption(
            _(
                "Shared server: your threads, memories and uploads are yours alone, no link shows them to others, "
                "and they expire after {minutes} idle minutes.",
                minutes=IDLE_MINUTES,
            )
        )
