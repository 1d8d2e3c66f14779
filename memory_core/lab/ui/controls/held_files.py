"""Holds uploaded files whose columns or speakers the user has yet to choose."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from memory_core.lab.ui.visitor import workspace
from memory_core.logs.columns import NeedsColumns, Preview
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _

Files = Sequence[tuple[str, bytes]]


@dataclass(frozen=True)
class HeldFiles:
    """Files that stay in this tab's memory until the user has said how to read them."""

    files: Files
    preview: Preview
    number: int
    """Counts such files in this tab, so that each gets fresh controls."""

    @property
    def name(self) -> str:
        """Name the first three files, for a heading."""
        return well_formed(", ".join(name for name, _data in self.files[:3])) or _("Pasted text")


def held_files() -> HeldFiles | None:
    """Return the files that are held in this tab, if there are any."""
    held: HeldFiles | None = st.session_state.get("held_files")
    return held


def forget_held_files() -> None:
    st.session_state.pop("held_files", None)


def read_or_hold(files: Files) -> str | None:
    """Add files as one upload and return its name. If they need the user's choice, hold them and return None."""
    forget_held_files()
    try:
        return workspace().uploads.read(files)
    except NeedsColumns as question:
        st.session_state.files_held = st.session_state.get("files_held", 0) + 1
        st.session_state.held_files = HeldFiles(files, question.preview, st.session_state.files_held)
        return None
