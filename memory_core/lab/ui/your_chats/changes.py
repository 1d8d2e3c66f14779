"""Keeping a change to the conversation on the page."""

from collections.abc import Callable

import streamlit as st

from memory_core.finder import find_facts
from memory_core.lab.ui import link
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.workspace import workspace
from memory_core.lab.workspace.editing import Edit
from memory_core.logs.script import per_script

_found = per_script(find_facts)


def with_found(edit: Edit) -> Edit:
    """With the facts that a comparison would check."""
    if edit.reviewed or edit.script.facts:
        return edit
    return edit.model_copy(update={"script": edit.script.model_copy(update={"facts": _found(edit.script)})})


def own_copy(chosen: Chosen) -> str:
    """An upload changes in place. A bundled script or a saved comparison is copied first."""
    if chosen.is_upload:
        return chosen.name
    if st.session_state.get("copied") is not chosen:  # Two boxes can report in one run.
        st.session_state.copy = workspace().uploads.add(chosen.source)
        st.session_state.copied = chosen
        link.write(script=st.session_state.copy)
    return str(st.session_state.copy)


def subject(chosen: Chosen) -> tuple[str, int]:
    """What is being edited, which stays the same when the first edit makes a copy."""
    is_copy = chosen.name == st.session_state.get("copy")
    return st.session_state.copied.name if is_copy else chosen.name, chosen.number


def keep(chosen: Chosen, change: Callable[[Edit], Edit]) -> None:
    workspace().uploads.change(own_copy(chosen), chosen.number, change)
    link.write(turn=None, fact=None)
