"""A script's turns, as a grid to edit."""

import secrets
from dataclasses import dataclass, field

import pandas as pd
import streamlit as st

from memory_core.lab.ui import show
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.your_chats.changes import keep, subject
from memory_core.lab.workspace.editing import Edit, Turns, retyped_turn
from memory_core.logs.script import Script, ScriptTurn
from memory_core.text.cleaning import shorten
from memory_core.text.language import _

HEIGHT = 320


@dataclass
class _Grid:
    """A grid starts afresh when its rows change, losing the cell that is being typed in. So they seldom do."""

    subject: tuple[str, int]
    first: tuple[ScriptTurn, ...]
    seen: Turns
    """The first rows with this tab's edits."""
    unkept: list[int] = field(default_factory=list)
    key: str = field(default_factory=lambda: f"turns-{secrets.token_hex(4)}")

    def shows(self, script: Script) -> bool:
        gapless = all(self.seen[: len(script.turns)]) and len(self.first) <= len(script.turns)
        return self.key in st.session_state and gapless and tuple(filter(None, self.seen)) == script.turns


@show.action
def _edited(chosen: Chosen, grid: _Grid) -> None:
    edits = st.session_state[grid.key]
    typed = {int(row): cells for row, cells in edits["edited_rows"].items()}
    typed |= dict(enumerate(edits["added_rows"], len(grid.first)))
    turns: list[ScriptTurn | None] = [*grid.first, *(None for row in edits["added_rows"])]
    grid.unkept = []
    for row, cells in typed.items():
        turn = retyped_turn(turns[row], cells)
        if turn is None and (turns[row] or any(cells.values())) and row not in edits["deleted_rows"]:
            grid.unkept.append(row + 1)
        turns[row] = turn or turns[row]
    for row in edits["deleted_rows"]:
        turns[row] = None
    before, grid.seen = grid.seen, turns
    if len(turns) < len(before):  # An added row was deleted, and those after it have moved up.
        gone = next((row for row in range(len(turns)) if turns[row] != before[row]), len(turns))
        turns = [*turns[:gone], *[None] * (len(before) - len(turns)), *turns[gone:]]
    if list(filter(None, turns)) != list(filter(None, before)):
        keep(chosen, lambda edit: edit.with_turns(before, turns))


def unchecked(edit: Edit) -> None:
    if edit.unfinished:
        row = edit.unfinished[-1]
        fact = shorten(row.ask or next(iter(row.expect), ""), 30)
        show.error(_("The fact “{fact}” is not checked yet. {cause}", fact=fact, cause=row.problem(edit.script)))


def turns_grid(chosen: Chosen, edit: Edit) -> None:
    script = edit.script
    grid: _Grid | None = st.session_state.get("turns_grid")
    if grid is None or grid.subject != subject(chosen) or not grid.shows(script):
        grid = st.session_state.turns_grid = _Grid(subject(chosen), script.turns, script.turns)
    with st.container(gap="xsmall"):
        if script.greeting:
            show.html("small", _("The agent opens with: {greeting}", greeting=script.greeting))
        unchecked(edit)
        for row in grid.unkept[:3]:
            show.error(_("Row {row} is not kept yet: it needs a message from the user.", row=row))
    rows = [
        (number, turn.user, turn.assistant or "", ", ".join(call.name for step in turn.steps for call in step.calls))
        for number, turn in enumerate(grid.first, 1)
    ]
    text = st.column_config.TextColumn
    columns = {
        "turn": st.column_config.NumberColumn(_("Turn"), disabled=True, width=50),
        "user": text(_("User"), width="large"),
        "assistant": text(_("Recorded reply"), width="large", help=_("Leave it empty for the model to reply.")),
        "tools": text(_("Tools called"), disabled=True),
    }
    st.data_editor(
        pd.DataFrame(rows, columns=list(columns)),
        key=grid.key,
        on_change=_edited,
        args=(chosen, grid),
        column_config=columns,
        num_rows="dynamic",
        hide_index=True,
        height=HEIGHT,
        placeholder="",
    )
