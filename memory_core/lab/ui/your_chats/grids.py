"""A script's turns and its facts, each as a grid to edit."""

import secrets
from dataclasses import dataclass, field

import pandas as pd
import streamlit as st

from memory_core.lab.ui import show
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.your_chats.changes import conversation_key, offer_proposal, store_change, with_found_facts
from memory_core.lab.workspace.editing import Edit, FactRow, Turns, retyped_turn
from memory_core.logs.script import Fact, Script, ScriptTurn
from memory_core.records.record import Message
from memory_core.text.cleaning import shorten
from memory_core.text.language import _

HEIGHT = 320
BLANK = FactRow()
BLANK_ROWS = 20


@dataclass
class _TurnsGrid:
    """This tab's grid of turns.

    Streamlit starts a grid afresh when its rows change, which loses the cell that is being typed in. So the grid keeps
    the rows that it was first drawn with, and edits are laid over them.
    """

    conversation_key: tuple[str, int]
    original: tuple[ScriptTurn, ...]
    edited: Turns
    """The original rows with this tab's edits."""
    incomplete_rows: list[int] = field(default_factory=list)
    """The numbers of the rows that are not stored, because they lack the user's message."""
    key: str = field(default_factory=lambda: f"turns-{secrets.token_hex(4)}")

    def shows(self, script: Script) -> bool:
        """Tell whether the grid, with its edits, still shows exactly this script's turns under their numbers."""
        keeps_its_numbers = all(self.edited[: len(script.turns)]) and len(self.original) <= len(script.turns)
        return self.key in st.session_state and keeps_its_numbers and tuple(filter(None, self.edited)) == script.turns


@show.action
def _turns_edited(chosen: Chosen, grid: _TurnsGrid) -> None:
    """Store whatever has changed in the grid of turns since its last edit."""
    edits = st.session_state[grid.key]
    typed = {int(row): cells for row, cells in edits["edited_rows"].items()}
    typed |= dict(enumerate(edits["added_rows"], len(grid.original)))
    turns: list[ScriptTurn | None] = [*grid.original, *(None for row in edits["added_rows"])]
    grid.incomplete_rows = []
    for row, cells in typed.items():
        turn = retyped_turn(turns[row], cells)
        if turn is None and (turns[row] or any(cells.values())) and row not in edits["deleted_rows"]:
            grid.incomplete_rows.append(row + 1)
        turns[row] = turn or turns[row]
    for row in edits["deleted_rows"]:
        turns[row] = None
    before, grid.edited = grid.edited, turns
    if len(turns) < len(before):  # An added row was deleted, and those after it have moved up.
        gone = next((row for row in range(len(turns)) if turns[row] != before[row]), len(turns))
        turns = [*turns[:gone], *[None] * (len(before) - len(turns)), *turns[gone:]]
    if list(filter(None, turns)) != list(filter(None, before)):
        store_change(chosen, lambda edit: edit.with_turns(before, turns))


def _warn_of_unfinished_fact(edit: Edit) -> None:
    """Say what is wrong with the latest fact that cannot be checked, if there is one."""
    if edit.unfinished:
        row = edit.unfinished[-1]
        fact = shorten(row.ask or next(iter(row.expect), ""), 30)
        show.error(_("The fact “{fact}” is not checked yet. {cause}", fact=fact, cause=row.problem(edit.script)))


def turns_grid(chosen: Chosen, edit: Edit) -> None:
    """Draw the conversation's turns as a grid to edit."""
    script = edit.script
    grid: _TurnsGrid | None = st.session_state.get("turns_grid")
    if grid is None or grid.conversation_key != conversation_key(chosen) or not grid.shows(script):
        grid = st.session_state.turns_grid = _TurnsGrid(conversation_key(chosen), script.turns, script.turns)
    with st.container(gap="xsmall"):
        if script.greeting:
            show.html("small", _("The agent opens with: {greeting}", greeting=script.greeting))
        _warn_of_unfinished_fact(edit)
        for row in grid.incomplete_rows[:3]:
            show.error(_("Row {row} is not saved yet: it needs a message from the user.", row=row))
    rows = [
        (number, turn.user, turn.assistant or "", ", ".join(call.name for step in turn.steps for call in step.calls))
        for number, turn in enumerate(grid.original, 1)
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
        on_change=_turns_edited,
        args=(chosen, grid),
        column_config=columns,
        num_rows="dynamic",
        hide_index=True,
        height=HEIGHT,
        placeholder="",
    )


@dataclass
class _FactsGrid:
    """This tab's grid of facts.

    It has a fixed number of rows, some blank, since only such a grid keeps its edits when a row's mark changes.
    """

    conversation_key: tuple[str, int]
    original: list[FactRow]
    edited: list[FactRow]
    """The original rows with this tab's edits. A rejected one is blank."""
    key: str = field(default_factory=lambda: f"facts-{secrets.token_hex(4)}")

    def shows(self, edit: Edit) -> bool:
        """Tell whether the grid, with its edits, still shows exactly these facts and has room for another."""
        has_room = self.edited[-1] == BLANK or self.edited[-1] in edit.unfinished
        expected = {*edit.rows, BLANK} if BLANK in self.edited else set(edit.rows)
        return self.key in st.session_state and has_room and set(self.edited) == expected


@show.action
def _facts_edited(chosen: Chosen, script: Script, grid: _FactsGrid) -> None:
    """Store whatever has changed in the grid of facts since its last edit."""
    rows = list(grid.original)
    for row, cells in st.session_state[grid.key]["edited_rows"].items():
        rows[int(row)] = BLANK if cells.get("reject") else rows[int(row)].retyped(cells)
    before, after = ([row for row in version if row != BLANK] for version in (grid.edited, rows))
    grid.edited = rows
    if before != after:
        store_change(chosen, lambda edit: with_found_facts(edit).with_facts(script.turns, before, after))


def _accept_or_reject_all(chosen: Chosen, shown: Edit, accept: bool) -> None:
    """Make all the found facts the user's own, or drop them all."""
    found = [row for row in shown.rows if row.origin == "found"]
    accepted = [row.retyped({"accept": True}) for row in found if accept]
    store_change(chosen, lambda edit: with_found_facts(edit).with_facts(shown.script.turns, found, accepted))


def facts_grid(chosen: Chosen, edit: Edit) -> None:
    """Draw the conversation's facts as a grid to edit, with the quotes that the found ones came from."""
    grid: _FactsGrid | None = st.session_state.get("facts_grid")
    if grid is None or grid.conversation_key != conversation_key(chosen) or not grid.shows(edit):
        rows = [*edit.rows, *[BLANK] * BLANK_ROWS]
        grid = st.session_state.facts_grid = _FactsGrid(conversation_key(chosen), rows, rows)
    found = [fact for fact in edit.script.facts if fact.origin == "found"]
    with st.container(horizontal=True, vertical_alignment="center"):
        if found:
            show.button(_("Accept all"), "accept-found", _accept_or_reject_all, chosen, edit, True)
            warning = _("The found facts of this conversation are dropped, and will not be found again.")
            show.delete_button(_("Reject all"), "reject-found", warning, _accept_or_reject_all, chosen, edit, False)
        offer_proposal(chosen, edit.script)
        with st.container():  # One line in one place, so that the grid never moves under the pointer.
            if edit.unfinished:
                _warn_of_unfinished_fact(edit)
            elif found:
                show.html("small", _("The app found these in the log. Check them against the quotes below."))
            else:
                hint = _(
                    "Fill a row for each thing that the agent should still know, such as "
                    "“What is my order?” and “48213”."
                )
                show.html("small", hint)
    _draw_facts(chosen, edit, grid)
    with st.container(gap="xsmall", key="quotes"):
        _quotes(edit.script, found)


def _draw_facts(chosen: Chosen, edit: Edit, grid: _FactsGrid) -> None:
    """Draw the grid itself, with a mark on each fact that was found or is unfinished."""
    marks = ["⚠️" if row in edit.unfinished else _("Found") if row.origin == "found" else "" for row in grid.edited]
    rows = [
        {"mark": mark, **row.cells, "accept": row.origin == "given" and row != BLANK, "reject": False}
        for mark, row in zip(marks, grid.original, strict=True)
    ]
    has_found = any(row.origin == "found" for row in grid.original)
    text = st.column_config.TextColumn
    columns = {
        "mark": text("", disabled=True, width=60),
        "ask": text(_("Question"), width=430, help=_("Asked after the last turn.")),
        "expect": text(
            _("Right answer"),
            width=120,
            help=_("Words from the conversation. Between alternatives, put a space, | and a space."),
        ),
        "stale": text(_("Outdated"), width=100, help=_("Optional. An earlier answer that was corrected.")),
        "source": text(
            _("Turn"),
            width=55,
            help=_("Optional: where it was said. By default, the first turn that holds the answer."),
        ),
        "accept": st.column_config.CheckboxColumn(_("Accept"), width=70) if has_found else None,
        "reject": st.column_config.CheckboxColumn(_("Reject"), width=70),
    }
    st.data_editor(
        pd.DataFrame(rows),
        key=grid.key,
        on_change=_facts_edited,
        args=(chosen, edit.script, grid),
        column_config=columns,
        hide_index=True,
        height=HEIGHT,
        placeholder="",
    )


def _quotes(script: Script, found: list[Fact]) -> None:
    """Show each turn in which facts were found, with the words that they came from."""
    by_turn: dict[int, list[Fact]] = {}
    for fact in found:
        by_turn.setdefault(max(script.source_turns(fact)), []).append(fact)
    for number, facts in sorted(by_turn.items()):
        turn = script.turns[number - 1]
        show.html(
            "messages",
            [Message(role="user", text=shorten(turn.user, 400), tokens=0)],
            tag=_("Turn {number}", number=number),
        )
        for fact in facts:
            quote = shorten(fact.expect[0] if fact.quote in ("", turn.user) and fact.expect else fact.quote, 160)
            if fact.used_at:
                show.html("small", _("Found: “{quote}”, used in turn {turn}", quote=quote, turn=fact.used_at[0]))
            else:
                show.html("small", _("Found: “{quote}”", quote=quote))
