"""Loading the slow libraries behind the first paint, and the last word on any failure."""

import html
import importlib
import logging
import threading
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from memory_core.language import _
from memory_core.settings import prefer_environment
from memory_core.ui.speech import spoken

_SLOW_MODULES = ("memory_core.ui.frame", "memory_core.ui.chat.panel", "memory_core.ui.compare.tabs", "pandas")
_loaded = threading.Event()
_loading = threading.Lock()  # Two threads importing the same packages can see them half made.


def _load() -> None:
    with _loading:
        for name in _SLOW_MODULES:
            importlib.import_module(name)
        _loaded.set()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    prefer_environment()
    threading.Thread(target=_load, daemon=True).start()
    yield
    if _loaded.is_set():
        from memory_core.compare.batch import stop_all

        stop_all()


def load_libraries() -> None:
    if not _loaded.is_set():
        st.subheader(_("Memory Lab is starting…"), anchor=False)
        _load()
        st.rerun()


@spoken
def show_failure(error: Exception) -> bool:
    from memory_core.agent.failures import explain

    message = explain(error)
    # The traceback's source lines help a developer; the error's own text may hold a secret.
    logging.getLogger("memory_lab").warning("%s\n%s", message, "".join(traceback.format_tb(error.__traceback__, -3)))
    st.html(f'<div class="ml-notice ml-error" role="alert">{html.escape(message)}</div>')
    st.button(_("Try again"), icon=":material/refresh:")
    return True
