"""The Chat page: a conversation with the agent, beside a panel that shows what the model read and what is stored."""

import streamlit as st

from memory_core.lab.ui import show
from memory_core.lab.ui.chat.answering import about_the_last_reply, follow_replies, unanswered_view
from memory_core.lab.ui.chat.conversation import removal_warning, transcript_view
from memory_core.lab.ui.chat.local_offer import status_line
from memory_core.lab.ui.chat.panel import panel
from memory_core.lab.ui.chat.sidebar import chat_controls, checkpointer_controls, thread_controls
from memory_core.lab.ui.controls.model_controls import model_controls, stand_in_reason
from memory_core.lab.ui.open_thread import linked_thread
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.replies import unanswered
from memory_core.lab.workspace.sample_chat import SAMPLES
from memory_core.text.language import _, language

reply_jobs = workspace().replies.running_or_failed()  # Before the thread is read, or a reply could end unseen.
with st.sidebar.container(gap="xsmall"):
    thread_place = st.container(gap="xsmall")
    # Drawn first, so that a database that will not open still leaves a way out.
    checkpointer = checkpointer_controls()
    strategy_place = st.container(gap="xsmall")
    model = model_controls(prefer_local=True)
    with thread_place:
        chat = linked_thread(checkpointer, model)
        thread_controls(chat)
    with strategy_place:
        chat_controls(chat.choice)
waiting = unanswered(chat.chats, chat.entry, reply_jobs)

with st.container(gap="xsmall"):
    st.markdown(_("See what an AI assistant forgets, and what remembering costs."))
    conversation, right_side = st.columns([3, 2], gap="xsmall")
with conversation, st.container(height=540, key="transcript", gap="xsmall", autoscroll=True):
    if not chat.thread.transcript.said and not waiting:
        st.caption(_("Nothing said yet. Type a message, or click a suggestion."))
    transcript_view(chat)
    if not waiting:
        about_the_last_reply(chat)
    writing = unanswered_view(chat, waiting)
    removal_warning(chat)
    if reason := stand_in_reason():
        show.notice(reason)
    elif not writing:
        status_line(chat)
    show.flashes()
with right_side, st.container(height=540, key="window", gap="xsmall"):
    tab = panel(chat)

with st.bottom, st.container(gap="xsmall"):
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        suggestions = SAMPLES[language()].suggestions
        if tab != "state" or model.local:
            suggestions = suggestions[:2]  # The others call tools, which read and write the state.
        for number, line in enumerate(suggestions):
            st.button(line, key=f"suggestion-{number}", size="small", on_click=show.action(chat.send), args=(line,))
    st.chat_input(
        _("Message the offline stand-in (not an AI model)") if model.offline else _("Your message"),
        key="message",
        max_chars=workspace().limits.message_characters,
        on_submit=show.action(lambda: chat.send(st.session_state.message)),
    )
follow_replies(writing)
