"""What every page has around it: styles, scripts, the language switch and a shared server's notice."""

import json
from datetime import timedelta
from pathlib import Path

import streamlit as st

from memory_core.lab.report.markup import stylesheet
from memory_core.lab.ui import link
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.workspace import IDLE_MINUTES
from memory_core.text.language import LANGUAGES, N_, _, language

_FOLDER = Path(__file__).parent
_PAGE_CSS = "".join((_FOLDER / name).read_text(encoding="utf-8") for name in ("page.css", "copy_buttons.css"))
_PAGE_JS = "".join((_FOLDER / name).read_text(encoding="utf-8") for name in ("page.js", "copy_buttons.js"))
_STREAMLIT_WORDS = {
    '[data-testid="stFileUploaderDropzone"] button p': N_("Upload"),
    '[data-testid="stMainMenuItem-theme-System"]': N_("System theme"),
    '[data-testid="stMainMenuItem-theme-Light"]': N_("Light theme"),
    '[data-testid="stMainMenuItem-theme-Dark"]': N_("Dark theme"),
    '[data-testid="stMainMenuItem-print"] > span > span': N_("Print"),
    '[data-testid="stMainMenuItem-recordScreencast"] > span > span': N_("Record screen"),
    '[data-testid="stStatusWidget"] button': N_("Stop"),
    '[role="listbox"][data-empty] span': N_("No results"),
}


def _streamlit_words() -> str:
    """Return CSS that draws translations over Streamlit's own words, which it has only in English."""
    if language() == "en":
        return ""
    return '[data-testid="InputInstructions"] { display: none; }' + "".join(
        f'{place} {{ font-size: 0; }} {place}::after {{ content: "{_(words)}"; font-size: .875rem; }}'
        for place, words in _STREAMLIT_WORDS.items()
    )


@st.fragment(run_every=timedelta(days=1))
def _redraw_on_reconnect() -> None:
    """Give the page a timer, since a browser that reconnects asks for the page again only if it has one.

    Otherwise the new session knows none of the page's callbacks, and drops the first thing that the user does.
    """


def frame(pages: dict[str, st.Page]) -> None:
    """Draw what all pages share or, if a callback has asked for one of `pages`, switch to it."""
    if name := st.session_state.pop("next_page", None):
        st.switch_page(pages[name])
    link.restore()
    swipe = _("Swipe sideways for the other strategies →")
    st.html(f'<style>{stylesheet()}{_PAGE_CSS}{_streamlit_words()}:root {{ --ml-swipe: "{swipe}"; }}</style>')
    with st.container(key="unseen"):
        copy_words = json.dumps({"copy": _("Copy"), "copied": _("Copied")})
        # The page's language picks the font: without it, Chinese may be drawn with Japanese shapes.
        st.html(
            f"<script>document.documentElement.lang = '{language()}';\n"
            f"window.copyWords = {copy_words};\n{_PAGE_JS}</script>",
            unsafe_allow_javascript=True,
        )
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
