"""Previewing and editing a script in the browser."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from memory_core.errors import InputError
from memory_core.scripts.editing import edited, fact_rows, turn_rows
from memory_core.scripts.script import Script
from memory_core.scripts.source import Source
from memory_core.ui import link, show
from memory_core.ui.sources import Chosen
from memory_core.ui.workspace import workspace

_Text = st.column_config.TextColumn
_TURNS = {
    "turn": st.column_config.NumberColumn("Turn", disabled=True, width=50),
    "user": _Text("User", width="large"),
    "assistant": _Text("Recorded reply", width="large", help="Leave it empty for the model to reply."),
    "tools": _Text("Tools called", disabled=True),
}
_FACTS = {
    "ask": _Text("Question to ask at the end", width="large"),
    "expect": _Text(
        "Right answer", help="Words from the conversation. Between alternatives, put a space, | and a space."
    ),
    "stale": _Text("Outdated answer", help="Optional."),
    "source": _Text("Said in turn", help="Optional. By default, the first turn that holds the right answer."),
}


def editor(chosen: Chosen) -> None:
    script = chosen.scripts[chosen.number]
    key = f"edit-{chosen.name}-{chosen.number}"
    with st.form(key, border=False):
        turns_tab, facts_tab, prompt_tab = st.tabs(
            ["Turns", f"Facts to check ({len(script.facts)})", "Title and system prompt"]
        )
        grid: dict[str, Any] = {"num_rows": "dynamic", "hide_index": True, "height": 290, "placeholder": ""}
        turns = turns_tab.data_editor(pd.DataFrame(turn_rows(script)), key=f"{key}-turns", column_config=_TURNS, **grid)
        table = pd.DataFrame(fact_rows(script), columns=list(_FACTS), dtype="str")
        facts = facts_tab.data_editor(table, key=f"{key}-facts", column_config=_FACTS, **grid)
        title = prompt_tab.text_input("Title", script.title, key=f"{key}-title")
        system = prompt_tab.text_area("System prompt", script.system, height=200, key=f"{key}-system")
        if not st.form_submit_button("Apply changes"):
            return
    try:
        _keep(chosen, edited(script, title, system, turns.to_dict("records"), facts.to_dict("records")))
    except InputError as problem:
        show.error(f"Not applied: {problem}")
    else:
        st.rerun()


def _keep(chosen: Chosen, script: Script) -> None:
    """An upload changes in place. A bundled script or a saved comparison gets an edited copy."""
    space, reading = workspace(), chosen.source.reading
    if len(script.model_dump_json()) > 2 * space.limits.upload_bytes:
        raise InputError("the script has grown past the size limit.")
    conversations = tuple(replace(c, script=script) if c.number == chosen.number else c for c in reading.conversations)
    title = script.title if len(conversations) == 1 and script.title else chosen.source.title
    title += "" if chosen.name in space.uploads else " (edited)"
    link.write(
        script=space.add_upload(Source(title, replace(reading, conversations=conversations)), chosen.name),
        turn=None,
        fact=None,
    )
