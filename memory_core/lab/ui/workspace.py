"""The workspace of whoever is looking at the page."""

import threading

import streamlit as st

from memory_core.lab.settings import Environment, environment
from memory_core.lab.ui.visitor import visitor_id
from memory_core.lab.workspace.workspace import Visitors, Workspace


@st.cache_resource(show_spinner=False)
def _server() -> tuple[Visitors, Environment]:
    visitors = Visitors()
    threading.Thread(target=visitors.keep_expiring, daemon=True).start()
    return visitors, environment()


def workspace() -> Workspace:
    visitors, env = _server()
    return visitors.workspace(visitor_id() if env.shared else "", env)
