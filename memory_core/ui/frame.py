"""What every page has around it."""

from pathlib import Path

import streamlit as st

from memory_core.report.pieces import stylesheet
from memory_core.ui import link
from memory_core.ui.workspace import workspace
from memory_core.workspace.workspace import IDLE_MINUTES

_PAGE_CSS = (Path(__file__).parent / "page.css").read_text(encoding="utf-8")
# Streamlit adds a history entry for every change to the URL, which would trap the Back button.
_ONE_HISTORY_ENTRY_A_PAGE = """<script data-history>
history.pushState = (state, title, url) => {
  const samePage = new URL(url, location.href).pathname === location.pathname;
  History.prototype[samePage ? "replaceState" : "pushState"].call(history, state, title, url);
};
</script>"""


def frame(pages: dict[str, st.Page]) -> None:
    if name := st.session_state.pop("next_page", None):
        st.switch_page(pages[name])
    link.restore()
    st.html(f"<style>{stylesheet()}{_PAGE_CSS}</style>")
    st.html(_ONE_HISTORY_ENTRY_A_PAGE, unsafe_allow_javascript=True)
    if workspace().shared:
        st.caption(
            f"Shared server: your threads, memories and uploads are yours alone, no link shows them to others, "
            f"and they expire after {IDLE_MINUTES} idle minutes."
        )
