"""Memory Lab's entry point and navigation. Nothing here imports LangChain, so a page paints at once."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from memory_core.lab.ui.link import in_tab_language
from memory_core.lab.ui.startup import VisitorCookie, lifespan, load_libraries, show_failure
from memory_core.lab.ui.timers import TimersDoNotClick
from memory_core.text.language import N_, _

PAGES = {
    "chat": N_("Chat"),
    "compare": N_("Compare"),
    "tune": N_("Tune"),
    "your_chats": N_("Your chats"),
    "walkthrough": N_("Walkthrough"),
}
LOGO = """<svg xmlns="http://www.w3.org/2000/svg" width="124" height="24" viewBox="0 0 124 24">
<text y="18" textLength="122" font-family="sans-serif" font-size="20" font-weight="700" fill="#2F7BDC">Memory Lab</text>
</svg>"""


@in_tab_language
def main() -> None:
    """Draw the navigation and the chosen page. Streamlit calls this on every rerun."""
    # A Material icon would be fetched from Google.
    st.set_page_config("Memory Lab", page_icon="🧠", layout="wide")
    st.logo(LOGO)
    folder = Path(__file__).parent / "pages"
    pages = {
        name: st.Page(folder / f"{name}.py", title=_(title), default=name == "chat") for name, title in PAGES.items()
    }
    page = st.navigation(list(pages.values()), position="top")
    try:
        load_libraries()
        from memory_core.lab.ui.frame import frame

        frame(pages)
        page.run()
    except Exception as error:
        show_failure(error)


# Without st.App, a link straight to a page of a fresh server would skip this file.
app = st.App(
    main,
    lifespan=lifespan,
    middleware=[Middleware(VisitorCookie), Middleware(TimersDoNotClick)],
    on_script_error=show_failure,
)
