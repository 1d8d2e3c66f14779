import streamlit as st

from memory_core.models.choice import STAND_IN
from memory_core.ui import show
from memory_core.ui.chat import replies, sidebar
from memory_core.ui.chat.history import removal_warning, transcript_view
from memory_core.ui.chat.panel import long_term_on, panel
from memory_core.ui.controls.model_controls import model_controls
from memory_core.ui.workspace import workspace

SUGGESTIONS = (
    "What am I allergic to?",
    "What is my name?",
    "What is our hotel budget?",
    "Look up my user details.",
    "Set my seat to window.",
)

in_hand = replies.replies_in_hand()
with st.sidebar.container(gap="xsmall"):
    top = st.container(gap="xsmall")
    # Drawn first, so that a database that will not open still leaves a way out.
    checkpointer = sidebar.checkpointer_controls()
    model = model_controls()
    with top:
        now = sidebar.thread_controls(workspace().chats(checkpointer))
        sidebar.strategy_controls(now.choice)
sender = replies.Sender(now, model, long_term_on())

conversation, window = st.columns([3, 2])
with conversation, st.container(height=540, key="transcript", gap="xsmall", autoscroll=True):
    transcript_view(now)
    writing = replies.unanswered(sender, in_hand)
    removal_warning(now)
    show.flashes()
with window, st.container(height=540, key="window", gap="xsmall"):
    panel(now, model)

with st.bottom, st.container(gap="xsmall"):
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        for line in SUGGESTIONS:
            st.button(line, size="small", on_click=sender.send, args=(line,))
    st.chat_input(
        f"Message {STAND_IN}" if model.offline else "Your message",
        key="message",
        max_chars=workspace().limits.message_characters,
        on_submit=lambda: sender.send(st.session_state.message),
    )
replies.stream(writing)
