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
    """The link's, or else the browser's."""
    asked = st.session_state.get("link", st.query_params).get("lang")
    browser = (st.context.locale or "").partition("-")[0]
    return next(code for code in (asked, browser, "en") if code in LANGUAGES)


def spoken(function: Callable[P, T]) -> Callable[P, T]:
    """Streamlit runs callbacks, fragments and dialogs outside the script, so each must ask for the language."""

    @wraps(function)
    def in_tab_language(*args: P.args, **kwargs: P.kwargs) -> T:
        with speaking(tab_language()):
            return function(*args, **kwargs)

    return in_tab_language


def _params() -> dict[str, str]:
    if "link" not in st.session_state:
        st.session_state.link = st.query_params.to_dict()
    params: dict[str, str] = st.session_state.link
    return params


def names() -> list[str]:
    return list(_params())


def restore() -> None:
    """Switching page empties the URL."""
    if st.query_params.to_dict() != _params():
        st.query_params.from_dict(_params())


def write(**changes: object) -> None:
    """None goes back to the default."""
    for name, value in changes.items():
        if value is None:
            _params().pop(name, None)
        else:
            _params()[name] = str(value)
    restore()


def read(name: str, default: T, parse: Parse[T]) -> T:
    if name not in _params():
        return default
    try:
        return parse(_params()[name])
    except (ValueError, InputError):
        write(**{name: None})
        st.toast(_("The link's “{name}” is not valid here, so the default is shown.", name=name), duration="long")
        return default


def one_of(options: Collection[str]) -> Parse[str]:
    def parse(text: str) -> str:
        if text not in options:
            raise ValueError(text)
        return text

    return parse


def between(low: Any, high: Any) -> Parse[Any]:
    """Gives the type of `low`."""

    def parse(text: str) -> Any:
        number = type(low)(text)
        if not low <= number <= high:
            raise ValueError(text)
        return number

    return parse


def switch(text: str) -> bool:
    return one_of(("True", "False"))(text) == "True"


def control(
    widget: Callable[..., T], label: Any, key: str, value: Any, changed: Callable[[Any], None], **options: Any
) -> T:
    """A widget that shows a value kept elsewhere, and reports changes to it."""
    if "format_func" in options:  # Streamlit also calls it between runs.
        options["format_func"] = speaking(language())(options["format_func"])
    # On a new page a widget shows its default unless it is told its value in that very run. Telling a box
    # would wipe what is being typed in it, so a box gets the value as its default too.
    is_box = getattr(widget, "__name__", "") in ("text_input", "text_area", "number_input")
    if is_box:
        options["value"] = value
    if not is_box or st.session_state.get(key, value) != value:
        st.session_state[key] = value
    return widget(label, key=key, on_change=spoken(lambda: changed(st.session_state[key])), **options)


def linked(widget: Callable[..., Any], label: str, name: str, default: T, parse: Parse[T], **options: Any) -> T:
    value = read(name, default, parse)
    control(widget, label, name, value, lambda new: write(**{name: None if new == default else new}), **options)
    return value


def tabs(name: str, labels: dict[str, str], **options: Any) -> tuple[str, Any]:
    """The open tab's name and container. Only that one needs drawing."""
    names = list(labels)
    chosen = read(name, names[0], one_of(names))
    by_label = {label: key for key, label in labels.items()}
    containers = control(
        st.tabs, list(by_label), name, labels[chosen], lambda label: write(**{name: by_label[label]}), **options
    )
    return chosen, containers[names.index(chosen)]
