"""Previewing and editing a script in the browser."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from memory_core.errors import InputError
from memory_core.scripts.editing import edited, fact_rows, turn_rows
from memory_core.scripts.script import Script
from memory_core.scripts.source import Source
from memory_core.ui import link, show
from memory_core.ui.controls.sources import Chosen
from memory_core.ui.workspace import workspace

_Text = st.column_config.TextColumn
_TURNS = {
    "turn": st.column_config.NumberColumn("Turn", disabled=True, width=50),
    "user": _Text("User", width="large"),
    "assistant": _Text("Recorded reply", width="large", help="Leave it empty for the model to reply."),
    "tools": _Text("Tools called", disabled=True),
}
_COLUMNS = {"ask": "Question", "expect": "Right answer", "source": "Said in turn"}
_FACTS = {
    "ask": _Text(_COLUMNS["ask"], width="large", help="Asked after the last turn."),
    "expect": _Text(
        _COLUMNS["expect"], help="Words from the conversation. Between alternatives, put a space, | and a space."
    ),
    "stale": _Text("Outdated answer", help="Optional."),
    "source": _Text(_COLUMNS["source"], help="Optional. By default, the first turn that holds the right answer."),
}


def editor(chosen: Chosen) -> None:
    """Keeps each edit as soon as the script is valid."""
    key, current = f"edit-{chosen.name}-{chosen.number}", chosen.scripts[chosen.number]
    if f"{key}-turns" not in st.session_state:
        st.session_state.edited_from = current  # A grid's edits are relative to the rows it started with.
    script = st.session_state.edited_from
    turns_tab, facts_tab, prompt_tab = st.tabs(["Turns", "Facts to check", "Title and system prompt"], key="editor")
    grid: dict[str, Any] = {"num_rows": "dynamic", "hide_index": True, "height": 320, "placeholder": ""}
    turns = turns_tab.data_editor(pd.DataFrame(turn_rows(script)), key=f"{key}-turns", column_config=_TURNS, **grid)
    table = pd.DataFrame(fact_rows(script), columns=list(_FACTS), dtype="str")
    facts = facts_tab.data_editor(table, key=f"{key}-facts", column_config=_FACTS, **grid)
    facts_tab.caption(
        "Add a row for each thing that the agent should still know, such as “What is my order?” and “48213”."
    )
    title = prompt_tab.text_input("Title", script.title, key=f"{key}-title")
    system = prompt_tab.text_area("System prompt", script.system, height=220, key=f"{key}-system")
    try:
        changed = edited(script, title, system, turns.to_dict("records"), facts.to_dict("records"))
        if changed != current:
            _keep(chosen, changed)
            st.rerun()
    except InputError as problem:
        cause = re.sub(r"(?<=, )ask(?=:)|(?<=')(expect|source)(?=')", lambda field: _COLUMNS[field[0]], str(problem))
        show.notice(f"Not kept yet: {cause}")


def _keep(chosen: Chosen, script: Script) -> None:
    """An upload changes in place. A bundled script or a saved comparison gets an edited copy."""
    space, reading = workspace(), chosen.source.reading
    if len(script.model_dump_json()) > 2 * space.limits.upload_bytes:
        raise InputError("the script has grown past the size limit.")
    conversations = tuple(replace(c, script=script) if c.number == chosen.number else c for c in reading.conversations)
    title = script.title if len(conversations) == 1 and script.title else chosen.source.title
    source = Source(title, replace(reading, conversations=conversations))
    link.write(turn=None, fact=None)
    if chosen.name in space.uploads:
        space.uploads[chosen.name] = source
    else:
        link.write(script=space.add_upload(source))
