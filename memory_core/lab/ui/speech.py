"""Which language a tab is in. Streamlit runs callbacks, fragments and dialogs outside the script, so each must ask."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import streamlit as st

from memory_core.text.language import LANGUAGES, speaking

P = ParamSpec("P")
T = TypeVar("T")


def tab_language() -> str:
    """The link's, or else the browser's."""
    asked = st.session_state.get("link", st.query_params).get("lang")
    browser = (st.context.locale or "").partition("-")[0]
    return next(code for code in (asked, browser, "en") if code in LANGUAGES)


def spoken(function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def in_tab_language(*args: P.args, **kwargs: P.kwargs) -> T:
        with speaking(tab_language()):
            return function(*args, **kwargs)

    return in_tab_language
