"""The Your chats page: reads uploaded or pasted conversations, and lets the user check and edit them."""

from functools import partial

import streamlit as st

from memory_core.lab.ui import show
from memory_core.lab.ui.controls import sources
from memory_core.lab.ui.controls.held_files import held_files
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.ui.your_chats.changes import with_found_facts
from memory_core.lab.ui.your_chats.column_picker import column_picker
from memory_core.lab.ui.your_chats.editor import editor, supply_control
from memory_core.lab.workspace.editing import file_name
from memory_core.lab.workspace.uploads import is_address
from memory_core.text.language import _, ngettext


def compare(number: int) -> None:
    """Open Compare on one conversation, or on all of them."""
    sources.select_conversation(number)
    show.go_to("compare")


def read_pasted() -> None:
    """Read the paste box as a conversation or as a database's address, and empty it."""
    text = st.session_state.pasted
    if is_address(text):
        st.session_state.pasted = ""  # It may hold a password, so it goes even if it fails.
        sources.select(workspace().uploads.paste(text))
    else:
        sources.add_conversations([("", text.encode(errors="replace"))])
    st.session_state.pasted = ""


shared = workspace().shared
with st.sidebar.container(gap="xsmall"):
    chosen = sources.source_controls(allow_all=False)
    if chosen.is_upload:
        sources.delete_control(chosen.name)
    st.caption(
        _(
            "Reads scripts, chat logs, traces, LangGraph databases, ChatGPT and Claude exports, CSV, xlsx "
            "and plain text."
        )
    )
    st.caption(
        _("Uploads are held in memory: download the script to keep your edits.")
        if shared
        else _("Uploads and your edits are kept in the data folder.")
    )

upload, paste = st.columns(2)
with upload:
    sources.uploader(_("Upload your conversations"), has_picker=True)
with paste, st.form("paste", border=False), st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
    label = _("Or paste one") if shared else _("Or paste one, or a LangGraph database's PostgreSQL URL")
    st.text_area(label, key="pasted", height=96, placeholder=_("User: My order is 48213.\nAgent: Thank you."))
    show.button(_("Read it"), "read-pasted", read_pasted, form=True)
with st.container(gap="xsmall"):
    show.flashes()
if held := held_files():
    column_picker(held)
    st.stop()

count = len(chosen.source.scripts)
edit = with_found_facts(chosen.upload.edit(chosen.number))
script = edit.script
with st.container(horizontal=True, vertical_alignment="center"):
    calls = sum(len(step.calls) for turn in script.turns for step in turn.steps)
    all_found = script.facts and all(fact.origin == "found" for fact in script.facts)
    contents = _(
        "Read as {format}: {turns}, {calls}, {facts}.",
        format=chosen.source.reading.format,
        turns=ngettext("{n} turn", "{n} turns", len(script.turns)),
        calls=ngettext("{n} tool call", "{n} tool calls", calls),
        facts=ngettext("{n} found fact", "{n} found facts", len(script.facts))
        if all_found
        else ngettext("{n} fact", "{n} facts", len(script.facts)),
    )
    show.html("titled", chosen.title, contents)
    name = file_name(script.title or chosen.title)
    as_yaml = partial(chosen.source.to_yaml, {chosen.number: script})
    show.download(_("Download script"), as_yaml, name, "application/yaml", key="download-script")
    if count > 1:
        label, name = _("Download all {count}", count=f"{count:,}"), file_name(chosen.source.title)
        show.download(label, lambda: chosen.source.to_yaml(chosen.source.scripts), name, "application/yaml")
    st.button(_("Compare"), type="primary" if count == 1 else "secondary", on_click=compare, args=(chosen.number,))
    if count > 1:
        st.button(_("Compare all {count}", count=f"{count:,}"), type="primary", on_click=compare, args=(sources.ALL,))
with st.container(horizontal=True, vertical_alignment="center"):
    with st.container(gap="xsmall", key="left-out"):
        sources.reader_notes(chosen, whole_file=True)
    supply_control(chosen)
editor(chosen, edit)
