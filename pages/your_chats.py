import streamlit as st

from memory_core.clean_text import counted
from memory_core.scripts.writer import script_to_yaml
from memory_core.ui import show
from memory_core.ui.controls import sources
from memory_core.ui.workspace import workspace
from memory_core.ui.your_chats.editor import editor


def compare(number: int) -> None:
    sources.select_conversation(number)
    show.go_to("compare")


with st.sidebar.container(gap="xsmall"):
    chosen = sources.source_controls(allow_all=False)
    if chosen.name in workspace().uploads:
        st.button("Remove this upload", on_click=sources.remove, args=(chosen.name,))
    st.caption(
        "Reads scripts, OpenAI, Anthropic and LangChain messages, ShareGPT, ChatGPT and Claude exports, CSV, xlsx "
        "and plain text. Uploads are held in memory: download the script to keep your edits."
    )

upload, paste = st.columns(2)
with upload:
    sources.uploader("Upload your conversations")
with paste, st.form("paste", border=False), st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
    st.text_area("Or paste one", key="pasted", height=96, placeholder="User: My order is 48213.\nAgent: Thank you.")
    st.form_submit_button(
        "Read it", on_click=lambda: sources.add_upload(st.session_state.pasted.encode(errors="replace"), "")
    )
show.flashes()

scripts = chosen.source.scripts
script = scripts[chosen.number]
with st.container(horizontal=True, vertical_alignment="center"):
    calls = sum(len(step.calls) for turn in script.turns for step in turn.steps)
    contents = (
        f"{counted(len(script.turns), 'turn')}, {counted(calls, 'tool call')}, {counted(len(script.facts), 'fact')}"
    )
    show.html("titled", chosen.title, f"Read as {chosen.source.reading.format}: {contents}.")
    st.download_button(
        "Download script", lambda: script_to_yaml(script), "script.yaml", "application/yaml", on_click="ignore"
    )
    st.button("Compare", type="primary" if len(scripts) == 1 else "secondary", on_click=compare, args=(chosen.number,))
    if len(scripts) > 1:
        st.button(f"Compare all {len(scripts):,}", type="primary", on_click=compare, args=(sources.ALL,))
sources.left_out(chosen, whole_file=True)
editor(chosen)
