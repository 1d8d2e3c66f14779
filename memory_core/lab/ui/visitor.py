"""Telling visitors to a shared server apart, by a cookie that no link carries."""

import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memory_core.lab.settings import environment

COOKIE = "memory_lab_visitor"
TOKEN_BYTES = 24


class VisitorCookie:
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


def visitor_id() -> str:
    """Behind a host that strips cookies, a visit lasts until the page is reloaded."""
    if "visitor" not in st.session_state:
        cookie = st.context.cookies.get(COOKIE)
        whole = isinstance(cookie, str) and len(cookie) == 2 * TOKEN_BYTES
        st.session_state.visitor = cookie if whole else secrets.token_hex(TOKEN_BYTES)
    return str(st.session_state.visitor)
