"""Asks what a table's columns hold, or which speaker is the user, for a file that does not say so itself."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from memory_core.errors import InputError
from memory_core.lab.ui import show
from memory_core.lab.ui.controls import sources
from memory_core.lab.ui.controls.held_files import HeldFiles, forget_held_files
from memory_core.lab.ui.visitor import workspace
from memory_core.logs.columns import Columns, NeedsColumns, Preview
from memory_core.logs.speakers import role_of
from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import _

ROWS_SHOWN = 4

Rows = Sequence[Sequence[str]]


def column_picker(held: HeldFiles) -> None:
    """Show the first rows of the held files, and read them as the user then says."""
    preview, key = held.preview, f"pick-{held.number}"
    question = _("Which columns hold the conversation?") if preview.is_table else _("Which speaker is the user?")
    with st.container(border=True, gap="small"):
        show.html("titled", question, held.name)
        if preview.is_table:
            columns = _table_controls(preview, key)
        else:
            _show_rows(preview.rows, [_("Speaker"), _("Message")])
            with st.container(horizontal=True):
                columns = _speaker_controls(Columns(), [row[0] for row in preview.rows], key)
        with st.container(horizontal=True):
            label = _("Read the file")
            show.button(label, "read-picked", _read, held, columns, type="primary", disabled=columns is None)
            st.button(_("Cancel"), key="cancel-picking", on_click=forget_held_files)


def _read(held: HeldFiles, columns: Columns | None) -> None:
    """Read the files as the user chose. If that fails they stay held, for another choice."""
    try:
        sources.select(workspace().uploads.read(held.files, columns))
    except NeedsColumns:
        message = _("That choice does not give a conversation with a user and an assistant. Check it against the rows.")
        raise InputError(message) from None


def _table_controls(preview: Preview, key: str) -> Columns | None:
    """Draw a table's first rows and the choice of its columns. Return that choice, or None while it is incomplete."""
    table, known = st.container(), preview.recognised
    with st.container(horizontal=True, vertical_alignment="center"):
        layouts = {False: _("A row has a question and its reply"), True: _("A row has one message")}
        looks_like_messages = "speaker" in known or "text" in known or not preview.has_header
        one_message_per_row = st.radio(
            _("Layout"),
            layouts,
            int(looks_like_messages),
            format_func=layouts.__getitem__,
            horizontal=True,
            label_visibility="collapsed",
            key=f"{key}-layout",
        )
        has_header = st.checkbox(_("The first row names the columns"), preview.has_header, key=f"{key}-header")
    rows = preview.rows[has_header:]
    names = _column_names(preview.rows, has_header)
    with table:
        _show_rows(rows, names)

    def pick(label: str, meaning: str, placeholder: str, none: str = "") -> str | None:
        """Draw a column's box. Return the chosen number, "" for the option `none`, or None if nothing is chosen."""
        options = [*names, none] if none else names
        place = st.selectbox(
            label,
            range(len(options)),
            None,
            format_func=options.__getitem__,
            placeholder=placeholder,
            key=f"{key}-{meaning}",
        )
        return None if place is None else str(place + 1) if place < len(names) else ""

    for meaning, place in known.items():  # Not as the boxes' defaults, which could not be cleared.
        st.session_state.setdefault(f"{key}-{meaning}", place)
    required, optional = _("Choose a column"), _("Optional")
    with st.container(horizontal=True):
        if one_message_per_row:
            first, second = pick(_("Speaker"), "speaker", required), pick(_("Message"), "text", required)
        else:
            first = pick(_("The user's message"), "user", required)
            second = pick(_("The assistant's reply"), "assistant", required, none=_("No replies"))
        id_column, time_column = pick(_("Conversation id"), "id", optional), pick(_("Time"), "time", optional)
    columns = Columns(id=id_column or "", time=time_column or "", header=has_header)
    if not first or second is None or first == second:
        return None
    if not one_message_per_row:
        return replace(columns, speaker="", user=(first,), assistant=(second,) if second else ())
    speakers = [row[int(first) - 1] for row in rows if len(row) >= int(first)]
    with st.container(horizontal=True):
        return _speaker_controls(replace(columns, speaker=first, text=second), speakers, f"{key}-{first}")


def _speaker_controls(columns: Columns, speakers: list[str], key: str) -> Columns | None:
    """Draw the choice of who is on each side. Return `columns` with it, or None if it is empty or has one on both."""
    names = [name for name, _count in Counter(filter(None, map(str.strip, speakers))).most_common()]
    picked = {}
    for side, label in (("user", _("The user is")), ("assistant", _("The assistant is"))):
        picked[side] = st.multiselect(
            label,
            names,
            [name for name in names if role_of(name) == side] if all(map(role_of, names)) else [],
            format_func=lambda name: shorten(well_formed(name), 60),
            placeholder=_("Choose one side; everyone else is the other"),
            select_all=False,
            key=f"{key}-speakers-{side}",
        )
    if not any(picked.values()) or set(picked["user"]) & set(picked["assistant"]):
        return None
    return replace(columns, user=tuple(picked["user"]), assistant=tuple(picked["assistant"]))


def _column_names(rows: Rows, has_header: bool) -> list[str]:
    """Return a distinct name for each column: its number, then its heading if it has one."""
    headings = list(rows[0]) if has_header else []
    headings += [""] * (max(map(len, rows)) - len(headings))
    return [
        f"{number}. {shorten(well_formed(heading), 40)}" if heading.strip() else _("Column {number}", number=number)
        for number, heading in enumerate(headings, 1)
    ]


def _show_rows(rows: Rows, names: list[str]) -> None:
    """Show the first few rows as a table, under these column names."""
    cells = [
        {name: shorten(well_formed(cell), 80) for name, cell in zip(names, row, strict=False)}
        for row in rows[:ROWS_SHOWN]
    ]
    st.dataframe(pd.DataFrame(cells, columns=names).fillna(""), hide_index=True)
