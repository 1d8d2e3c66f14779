"""The workspace of whoever is looking at the page."""

import secrets
import threading

import streamlit as st

from memory_core.lab.settings import Environment, environment
from memory_core.lab.ui.startup import COOKIE, TOKEN_BYTES
from memory_core.lab.workspace.workspace import Visitors, Workspace


def visitor_id() -> str:
    """Return the visitor's cookie. Behind a host that strips cookies, make up an id that lasts until a reload."""
    if "visitor" not in st.session_state:
        cookie = st.context.cookies.get(COOKIE)
        is_valid = isinstance(cookie, str) and len(cookie) == 2 * TOKEN_BYTES
        st.session_state.visitor = cookie if is_valid else secrets.token_hex(TOKEN_BYTES)
    return str(st.session_state.visitor)


@st.cache_resource(show_spinner=False)
def _server() -> tuple[Visitors, Environment]:
    """Return what the whole server shares, which is made once."""
    visitors = Visitors()
    threading.Thread(target=visitors.keep_expiring, daemon=True).start()
    return visitors, environment()


def workspace() -> Workspace:
    """Return the current visitor's workspace. Unless the server is shared, there is only one."""
    visitors, env = _server()
    return visitors.workspace(visitor_id() if env.shared else "", env)
