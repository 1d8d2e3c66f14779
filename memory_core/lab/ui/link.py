"""Choices kept in the page's URL, so that they survive a reload and can be sent to somebody.

Streamlit's own binding drops a bad value without a word, and forgets a choice on pages that lack its widget.
"""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import streamlit as st

from memory_core.errors import InputError
from memory_core.text.language import LANGUAGES, _, language, speaking

P = ParamSpec("P")
T = TypeVar("T")
Parse = Callable[[str], T]


def tab_language() -> str:
    """Return this browser tab's language: the link's, or else the browser's, or else English."""
    asked = st.session_state.get("link", st.query_params).get("lang")
    browser = (st.context.locale or "").partition("-")[0]
    return next(code for code in (asked, browser, "en") if code in LANGUAGES)


def in_tab_language(function: Callable[P, T]) -> Callable[P, T]:
    """Wrap a function so that it runs in the tab's language.

    Streamlit runs callbacks, fragments and dialogs outside the script, so each of them needs this.
    """

    @wraps(function)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> T:
        with speaking(tab_language()):
            return function(*args, **kwargs)

    return wrapped


def _params() -> dict[str, str]:
    """Return this tab's copy of the link, which outlives a switch of page."""
    if "link" not in st.session_state:
        st.session_state.link = st.query_params.to_dict()
    params: dict[str, str] = st.session_state.link
    return params


def names() -> list[str]:
    """List the keys that the link has."""
    return list(_params())


def restore() -> None:
    """Put the link back into the address bar, which switching page empties."""
    if st.query_params.to_dict() != _params():
        st.query_params.from_dict(_params())


def write(**changes: object) -> None:
    """Set keys in the link. A value of None removes its key, so that the default applies."""
    for name, value in changes.items():
        if value is None:
            _params().pop(name, None)
        else:
            _params()[name] = str(value)
    restore()


def read(name: str, default: T, parse: Parse[T]) -> T:
    """Return a value from the link. One that is not valid is removed, with a notice.

    Args:
        name: Its key.
        default: What to return if the key is missing or not valid.
        parse: Turns the link's text into the value, or raises ValueError or InputError.
    """
    if name not in _params():
        return default
    try:
        return parse(_params()[name])
    except (ValueError, InputError):
        write(**{name: None})
        st.toast(_("The link's “{name}” is not valid here, so the default is shown.", name=name), duration="long")
        return default


def one_of(options: Collection[str]) -> Parse[str]:
    """Make a parser that accepts only these texts."""

    def parse(text: str) -> str:
        if text not in options:
            raise ValueError(text)
        return text

    return parse


def between(low: Any, high: Any) -> Parse[Any]:
    """Make a parser for a number from `low` to `high`, inclusive, of the same type as `low`."""

    def parse(text: str) -> Any:
        number = type(low)(text)
        if not low <= number <= high:
            raise ValueError(text)
        return number

    return parse


def boolean(text: str) -> bool:
    """Parse "True" or "False"."""
    return one_of(("True", "False"))(text) == "True"


def control(
    widget: Callable[..., T], label: Any, key: str, value: Any, changed: Callable[[Any], None], **options: Any
) -> T:
    """Draw a widget that shows a value kept elsewhere, and reports changes to it.

    Args:
        widget: The Streamlit function, such as `st.slider`.
        label: Its label.
        key: Its key in the session state.
        value: What it should show.
        changed: Is called with the new value when the user changes it.
        **options: Are passed on to the widget.
    """
    if "format_func" in options:  # Streamlit also calls it between runs.
        options["format_func"] = speaking(language())(options["format_func"])
    # On a new page a widget shows its default unless it is told its value in that very run. Telling a box
    # would wipe what is being typed in it, so a box gets the value as its default too.
    is_box = getattr(widget, "__name__", "") in ("text_input", "text_area", "number_input")
    if is_box:
        options["value"] = value
    if not is_box or st.session_state.get(key, value) != value:
        st.session_state[key] = value
    return widget(label, key=key, on_change=in_tab_language(lambda: changed(st.session_state[key])), **options)


def linked(widget: Callable[..., Any], label: str, name: str, default: T, parse: Parse[T], **options: Any) -> T:
    """Draw a widget whose value is kept in the link, and return that value. See `read` and `control`."""
    value = read(name, default, parse)
    control(widget, label, name, value, lambda new: write(**{name: None if new == default else new}), **options)
    return value


def tabs(name: str, labels: dict[str, str], **options: Any) -> tuple[str, Any]:
    """Draw tabs whose choice is kept in the link, and return the open one's name and container.

    Args:
        name: The key in the link.
        labels: Each tab's label by its name. The first is the default.
        **options: Are passed on to `st.tabs`.
    """
    names = list(labels)
    chosen = read(name, names[0], one_of(names))
    by_label = {label: key for key, label in labels.items()}
    containers = control(
        st.tabs, list(by_label), name, labels[chosen], lambda label: write(**{name: by_label[label]}), **options
    )
    return chosen, containers[names.index(chosen)]
