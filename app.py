"""Memory Lab's navigation. Nothing here imports LangChain, so a page paints at once."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from memory_core.ui.startup import lifespan, load_libraries, show_failure
from memory_core.ui.visitor import VisitorCookie

PAGES = {"chat": "Chat", "compare": "Compare", "tune": "Tune", "your_chats": "Your chats", "walkthrough": "Walkthrough"}


def main() -> None:
    # A Material icon would be fetched from Google.
    st.set_page_config("Memory Lab", page_icon="🧠", layout="wide")
    folder = Path(__file__).parent / "pages"
    pages = {name: st.Page(folder / f"{name}.py", title=title, default=name == "chat") for name, title in PAGES.items()}
    page = st.navigation(list(pages.values()), position="top")
    try:
        load_libraries()
        from memory_core.ui.frame import frame

        frame(pages)
        page.run()
    except Exception as error:
        show_failure(error)


# Without st.App, a link straight to a page of a fresh server would skip this file.
app = st.App(main, lifespan=lifespan, middleware=[Middleware(VisitorCookie)], on_script_error=show_failure)
