"""Previewing and editing a script in the browser. Each edit is kept as it is made."""

from pathlib import Path

import streamlit as st

from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.ui.your_chats.changes import follow_proposal, store_change
from memory_core.lab.ui.your_chats.grids import facts_grid, turns_grid
from memory_core.lab.workspace.editing import Edit
from memory_core.text.language import _

_EDITS_FIRST = (Path(__file__).parent / "edits_first.js").read_text(encoding="utf-8")
# It would cover the line that says what is wrong with a fact.
_NO_TOOLBAR = '[class*="st-key-facts-"] [data-testid="stElementToolbar"] { display: none; }'


def editor(chosen: Chosen, edit: Edit) -> None:
    """Draw the tabs that edit a conversation's turns, facts, title and system prompt."""
    above = st.container()
    with st.container(key="editing"):
        labels = [_("Turns"), _("Facts to check"), _("Title and system prompt")]
        turns_tab, facts_tab, prompt_tab = st.tabs(labels, key="editor")
        with turns_tab.container(gap="xsmall"):
            turns_grid(chosen, edit)
        with facts_tab.container(gap="xsmall"):
            facts_grid(chosen, edit)
        with prompt_tab:
            _title_and_prompt(chosen, edit)
    st.html(f"<style>{_NO_TOOLBAR}</style><script>{_EDITS_FIRST}</script>", unsafe_allow_javascript=True)
    with above:
        follow_proposal(chosen)


def _title_and_prompt(chosen: Chosen, edit: Edit) -> None:
    """Draw the boxes that edit the conversation's title and system prompt."""

    @show.action
    def write(**texts: str) -> None:
        store_change(chosen, lambda now: now.with_texts(**texts))

    link.control(st.text_input, _("Title"), "script-title", edit.script.title, lambda new: write(title=new))
    label = _("System prompt")
    link.control(st.text_area, label, "script-system", edit.script.system, lambda new: write(system=new), height=220)


def supply_control(chosen: Chosen) -> None:
    """Offer boxes for the system prompt and the tools, if the log lacks either."""
    lacks, before = chosen.upload.bare.lacks, chosen.upload.supplied
    if not lacks:
        return
    keys = {part: f"supplied-{part}-{chosen.name}" for part in lacks}

    def supply() -> None:
        typed: dict[str, str] = {part: st.session_state[key] for part, key in keys.items()}
        workspace().uploads.supply(chosen.name, before.model_copy(update=typed))

    label = _("Add the missing prompt or tools") if chosen.source.lacks else _("Change what you added")
    with st.popover(label, key=f"supply-{hash(before)}"), st.form("supply", border=False, width=480):
        if "system" in lacks:
            st.text_area(_("Your agent's system prompt"), before.system, key=keys["system"])
        if "tools" in lacks:
            st.text_area(_("Its tool definitions, as JSON or YAML"), before.tools, key=keys["tools"])
        show.button(_("Use for every conversation that has none"), "supply", supply, form=True, type="primary")
