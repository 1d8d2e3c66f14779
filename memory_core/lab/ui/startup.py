"""What the server needs before any page can be drawn: loading the libraries, cookies, and showing a failure."""

import html
import importlib
import logging
import secrets
import threading
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memory_core.lab.settings import environment, prefer_environment
from memory_core.lab.ui.link import in_tab_language
from memory_core.text.language import _

COOKIE = "memory_lab_visitor"
TOKEN_BYTES = 24
_SLOW_MODULES = (
    "memory_core.lab.ui.frame",
    "memory_core.lab.ui.chat.panel",
    "memory_core.lab.ui.compare_tabs",
)
_loaded = threading.Event()
_loading = threading.Lock()  # Two threads importing the same packages can see them half made.


def _load() -> None:
    """Import the modules that bring in LangChain and the other slow libraries."""
    with _loading:
        for name in _SLOW_MODULES:
            importlib.import_module(name)
        _loaded.set()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Load the libraries in the background as the server starts, and stop all replays as it ends."""
    prefer_environment()
    threading.Thread(target=_load, daemon=True).start()
    yield
    if _loaded.is_set():
        from memory_core.lab.compare.runner import stop_all

        stop_all()


def load_libraries() -> None:
    """Wait for the libraries behind a "starting" heading, if they are not loaded yet.

    The same run goes on to draw the page. If it ended here, a tab that has reconnected would take its old controls for
    redrawn ones, and whatever was sent from them would be dropped.
    """
    place = st.empty()  # In every run, so that what follows keeps its position.
    if not _loaded.is_set():
        place.subheader(_("Memory Lab is starting…"), anchor=False)
        _load()
        place.empty()


@in_tab_language
def show_failure(error: Exception) -> bool:
    """Show and log an error that nothing else has handled. Returning True stops Streamlit showing it too."""
    from memory_core.lab.failures import explain

    message = explain(error)
    # The traceback's source lines help a developer; the error's own text may hold a secret.
    logging.getLogger("memory_lab").warning("%s\n%s", message, "".join(traceback.format_tb(error.__traceback__, -3)))
    st.html(f'<div class="ml-notice ml-error" role="alert">{html.escape(message)}</div>')
    st.button(_("Try again"), icon=":material/refresh:")
    return True


class VisitorCookie:
    """ASGI middleware that tells visitors to a shared server apart, by a cookie that no link carries."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html") and environment().shared:
                    secure = "; Secure" if scope["scheme"] == "https" else ""
                    token = secrets.token_hex(TOKEN_BYTES)
                    headers.append("set-cookie", f"{COOKIE}={token}; Path=/; HttpOnly; SameSite=Lax{secure}")
                    headers["cache-control"] = "no-store"  # A proxy must not hand one cookie to two people.
            await send(message)

        is_new = scope["type"] == "http" and COOKIE not in HTTPConnection(scope).cookies
        await self.app(scope, receive, send_with_cookie if is_new else send)
