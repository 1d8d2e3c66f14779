"""What is remembered about a user across threads."""

import streamlit as st

from memory_core.lab.agent.chats import DEFAULT_USER
from memory_core.lab.agent.failures import explain
from memory_core.lab.agent.tools import SAMPLE_USERS
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.storage.long_term import RECALLED
from memory_core.lab.ui import link, show
from memory_core.lab.ui.chat.open_thread import Open, open_thread
from memory_core.lab.ui.workspace import workspace
from memory_core.lab.workspace.threads import thread_of_user
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _, ngettext


def long_term_on() -> bool:
    return link.read("long_term", False, link.switch)


def long_term_view(now: Open, model: ModelChoice) -> None:
    hint = _(
        "The assistant saves what you say about yourself. The {count} most relevant memories go with each message.",
        count=RECALLED,
    )
    on = link.linked(st.toggle, _("Remember across threads (store)"), "long_term", False, link.switch, help=hint)
    user = now.entry.user
    memories = now.chats.memories(user)
    found = memories.all()
    if on:
        count = ngettext("{n} item.", "{n} items.", len(found))
    else:
        count = ngettext(
            "{n} item. It is not sent while this is off.", "{n} items. None is sent while this is off.", len(found)
        )
    show.html("titled", _("Remembered about {user}", user=user), count)
    for memory in found:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.html("titled", "", memory.topic, memory.text)
            warning = _("Erases this memory. The thread that it came from keeps its messages.")
            show.delete_button(_("Forget"), f"forget-{memory.key}", warning, memories.delete, memory.key, size="small")
    hint = _("Saves a short summary of it. One model call.")
    show.button(_("Remember this conversation"), "remember", _remember, now, model, disabled=not on, help=hint)
    link.control(
        st.selectbox,
        _("Sign in as (runtime context)"),
        "user",
        user,
        lambda name: _sign_in(now, name),
        options=list(dict.fromkeys([DEFAULT_USER, *SAMPLE_USERS, user])),
        accept_new_options=True,
        help=_("Each user has their own threads and memories, so this opens one of theirs."),
    )


def _remember(now: Open, model: ModelChoice) -> None:
    try:
        now.chats.remember(now.entry.id, model)
    except Exception as failure:
        show.flash(explain(failure, model), "error")


@show.action
def _sign_in(now: Open, name: str | None) -> None:
    user = well_formed(name or "").strip()[:60] or DEFAULT_USER
    open_thread(thread_of_user(workspace(), now.chats, now.choice, user).id)
