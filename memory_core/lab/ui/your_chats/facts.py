"""A script's facts, given or found, as a grid to edit beside the turns that they come from."""

import secrets
from dataclasses import dataclass, field

import pandas as pd
import streamlit as st

from memory_core.lab.ui import show
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.your_chats import proposal
from memory_core.lab.ui.your_chats.changes import keep, subject, with_found
from memory_core.lab.ui.your_chats.turns import HEIGHT, unchecked
from memory_core.lab.workspace.editing import Edit, FactRow
from memory_core.logs.script import Fact, Script
from memory_core.records.record import Message
from memory_core.text.cleaning import shorten
from memory_core.text.language import _

BLANK = FactRow()
BLANK_ROWS = 20


@dataclass
class _Grid:
    """Its number of rows is fixed, since only such a grid keeps its edits when a row's mark changes."""

    subject: tuple[str, int]
    first: list[FactRow]
    seen: list[FactRow]
    """The first rows with this tab's edits. A rejected one is blank."""
    key: str = field(default_factory=lambda: f"facts-{secrets.token_hex(4)}")

    def shows(self, edit: Edit) -> bool:
        has_room = self.seen[-1] == BLANK or self.seen[-1] in edit.unfinished
        return self.key in st.session_state and has_room and {*self.seen} == {*edit.rows, *({BLANK} & {*self.seen})}


@show.action
def _edited(chosen: Chosen, script: Script, grid: _Grid) -> None:
    rows = list(grid.first)
    for row, cells in st.session_state[grid.key]["edited_rows"].items():
        rows[int(row)] = BLANK if cells.get("reject") else rows[int(row)].retyped(cells)
    before, after = ([row for row in seen if row != BLANK] for seen in (grid.seen, rows))
    grid.seen = rows
    if before != after:
        keep(chosen, lambda edit: with_found(edit).with_facts(script.turns, before, after))


def _settle(chosen: Chosen, shown: Edit, accept: bool) -> None:
    found = [row for row in shown.rows if row.origin == "found"]
    accepted = [row.model_copy(update={"origin": "given"}) for row in found if accept]
    keep(chosen, lambda edit: with_found(edit).with_facts(shown.script.turns, found, accepted))


def facts_grid(chosen: Chosen, edit: Edit) -> None:
    grid: _Grid | None = st.session_state.get("facts_grid")
    if grid is None or grid.subject != subject(chosen) or not grid.shows(edit):
        rows = [*edit.rows, *[BLANK] * BLANK_ROWS]
        grid = st.session_state.facts_grid = _Grid(subject(chosen), rows, rows)
    found = [fact for fact in edit.script.facts if fact.origin == "found"]
    with st.container(horizontal=True, vertical_alignment="center"):
        if found:
            show.button(_("Accept all"), "accept-found", _settle, chosen, edit, True)
            warning = _("The found facts of this conversation are dropped, and will not be found again.")
            show.delete_button(_("Reject all"), "reject-found", warning, _settle, chosen, edit, False)
        proposal.offer(chosen, edit.script)
        with st.container():  # One line in one place, so that the grid never moves under the pointer.
            if edit.unfinished:
                unchecked(edit)
            elif found:
                show.html("small", _("Found in the log by the app. Check them against its words."))
            else:
                hint = _(
                    "Fill a row for each thing that the agent should still know, such as "
                    "“What is my order?” and “48213”."
                )
                show.html("small", hint)
    with st.container(horizontal=True):
        _draw(chosen, edit, grid)
        if found:
            with st.container(height=HEIGHT, width=300, gap="xsmall", key="quotes"):
                _quotes(edit.script, found)


def _draw(chosen: Chosen, edit: Edit, grid: _Grid) -> None:
    marks = ["⚠️" if row in edit.unfinished else _("Found") if row.origin == "found" else "" for row in grid.seen]
    rows = [{"mark": mark, **row.cells, "reject": False} for mark, row in zip(marks, grid.first, strict=True)]
    text = st.column_config.TextColumn
    columns = {
        "mark": text("", disabled=True, width=75),
        "ask": text(_("Question"), width=230, help=_("Asked after the last turn.")),
        "expect": text(
            _("Right answer"),
            width=120,
            help=_("Words from the conversation. Between alternatives, put a space, | and a space."),
        ),
        "stale": text(_("Outdated"), width=100, help=_("Optional. An earlier answer that was corrected.")),
        "source": text(
            _("Turn"),
            width=65,
            help=_("Optional: where it was said. By default, the first turn that holds the answer."),
        ),
        "reject": st.column_config.CheckboxColumn(_("Reject"), width=75),
    }
    st.data_editor(
        pd.DataFrame(rows),
        key=grid.key,
        on_change=_edited,
        args=(chosen, edit.script, grid),
        column_config=columns,
        hide_index=True,
        height=HEIGHT,
        placeholder="",
    )


def _quotes(script: Script, found: list[Fact]) -> None:
    """The transcript, as far as facts were found in it."""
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
            quote = shorten(fact.expect[0] if fact.quote == turn.user and fact.expect else fact.quote, 160)
            if fact.used_at:
                show.html("small", _("Found: “{quote}”, used in turn {turn}", quote=quote, turn=fact.used_at[0]))
            else:
                show.html("small", _("Found: “{quote}”", quote=quote))
