"""Loading the slow libraries behind the first paint, and the last word on any failure."""

import html
import importlib
import logging
import threading
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from memory_core.lab.settings import prefer_environment
from memory_core.lab.ui.speech import spoken
from memory_core.text.language import _

_SLOW_MODULES = (
    "memory_core.lab.ui.frame",
    "memory_core.lab.ui.chat.panel",
    "memory_core.lab.ui.compare.tabs",
    "pandas",
)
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
        from memory_core.lab.compare.batch import stop_all

        stop_all()


def load_libraries() -> None:
    if not _loaded.is_set():
        st.subheader(_("Memory Lab is starting…"), anchor=False)
        _load()
        st.rerun()


@spoken
def show_failure(error: Exception) -> bool:
    from memory_core.lab.agent.failures import explain

    message = explain(error)
    # The traceback's source lines help a developer; the error's own text may hold a secret.
    logging.getLogger("memory_lab").warning("%s\n%s", message, "".join(traceback.format_tb(error.__traceback__, -3)))
    st.html(f'<div class="ml-notice ml-error" role="alert">{html.escape(message)}</div>')
    st.button(_("Try again"), icon=":material/refresh:")
    return True
