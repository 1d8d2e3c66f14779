"""The Check connection button. The check runs beside the page, so that a click neither repeats nor loses it."""

import threading
import time
from contextvars import copy_context

import streamlit as st

from memory_core.errors import LabError
from memory_core.lab.agent.connection import check_connection
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.ui import show
from memory_core.lab.ui.speech import spoken
from memory_core.text.language import _

HOLDS_THE_PAGE_SECONDS = 10


class _Check(threading.Thread):
    def __init__(self, model: ModelChoice) -> None:
        super().__init__(target=copy_context().run, args=(self._ask,), daemon=True)
        self.model = model
        self.problem = ""
        self.began = time.monotonic()

    def _ask(self) -> None:
        try:
            check_connection(self.model)
        except LabError as problem:
            self.problem = str(problem)


def connection_check(model: ModelChoice) -> None:
    show.button(_("Check connection"), "check-connection", _start, model)
    if not (check := _check_of(model)):
        return
    if check.is_alive():
        with st.spinner(_("Asking the model…")):
            check.join(check.began + HOLDS_THE_PAGE_SECONDS - time.monotonic())
    if check.is_alive():
        st.fragment(spoken(_follow), run_every=1)(check)
    elif check.problem:
        show.error(check.problem)
    else:
        st.success(_("The model answered."))


def _check_of(model: ModelChoice) -> _Check | None:
    check: _Check | None = st.session_state.get("connection_check")
    return check if check and check.model == model else None


def _start(model: ModelChoice) -> None:
    if not (check := _check_of(model)) or not check.is_alive():
        check = st.session_state.connection_check = _Check(model)
        check.start()


def _follow(check: _Check) -> None:
    if not check.is_alive():
        st.rerun()
    st.caption(_("Asking the model…"))
