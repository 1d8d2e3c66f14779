"""The chat's sidebar: which thread, and where it is saved."""

import streamlit as st

from memory_core.lab.agent.chats import DEFAULT_USER, TITLE_LENGTH, UNTITLED
from memory_core.lab.storage.checkpointers import LABELS, NOTES, POSTGRES_HINT, offered
from memory_core.lab.storage.thread_catalogue import ThreadEntry
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls import sources
from memory_core.lab.ui.controls.strategy_controls import link_budget
from memory_core.lab.ui.open_thread import OpenThread, for_chat, linked_checkpointer, open_thread
from memory_core.lab.ui.visitor import workspace
from memory_core.logs.from_chat import script_of
from memory_core.logs.source import source_of
from memory_core.text.language import N_, _

_KEPT = {
    "memory": N_("Until the app stops"),
    "sqlite": N_("In a file, across restarts"),
    "postgres": N_("In your database"),
    **NOTES,
}


def _switch_checkpointer(name: str) -> None:
    link.write(saved_in=name)
    open_thread(None)
    st.toast(_("Each place keeps its own threads, so the list now shows those in {place}.", place=_(LABELS[name])))


def checkpointer_controls() -> str:
    name, usable = linked_checkpointer(), offered()
    if workspace().shared:
        return name
    with st.expander(_("Saved in: {place}", place=_(LABELS[name]))):
        link.control(
            st.radio,
            _("Where threads are saved (checkpointer)"),
            "saved_in",
            name,
            _switch_checkpointer,
            options=usable,
            format_func={option: _(LABELS[option]) for option in usable}.get,
            captions=[_(_KEPT.get(option, "")) for option in usable],
        )
        if "postgres" not in usable:
            show.html("small", _(POSTGRES_HINT))
    return name


def _title(entry: ThreadEntry) -> str:
    title = _(UNTITLED) if entry.title == UNTITLED else entry.title
    return title if entry.user == DEFAULT_USER else f"{title} · {entry.user}"


def thread_controls(now: OpenThread) -> None:
    entry = now.entry
    titles = {listed.id: _title(listed) for listed in [*now.chats.catalogue.entries(entry.user), entry]}
    show.picker(_("Conversation (thread)"), "thread", titles, entry.id, open_thread)
    with st.container(horizontal=True):
        show.button(_("New"), "new-thread", now.open_new, entry.user, icon=":material/add:", width="stretch")
        with st.popover(_("Manage"), width="stretch", key=f"manage-{entry.id}-{entry.head}-{hash(entry.title)}"):
            _manage(now)


def _manage(now: OpenThread) -> None:
    entry = now.entry
    key = f"title-{entry.id}-{hash(entry.title)}"
    rename = show.action(lambda: now.chats.rename(entry.id, st.session_state[key]))
    st.text_input(_("Rename"), entry.title, key=key, max_chars=TITLE_LENGTH, on_change=rename)
    show.button(_("Compare this conversation"), f"compare-{entry.id}", _compare, now, width="stretch")
    show.button(_("Clear the conversation"), f"clear-{entry.id}", now.clear, width="stretch")
    st.caption(_("After clearing, the model starts afresh. Earlier checkpoints still hold the messages."))
    warning = _("Erases all its checkpoints. Forks, saved comparisons and long-term memories keep their own copies.")
    show.delete_button(_("Delete this thread"), f"delete-{entry.id}", warning, _delete, now, width="stretch")


def _delete(now: OpenThread) -> None:
    open_thread(None)
    workspace().replies.drop(now.entry.id)
    now.chats.delete(now.entry.id)


def _compare(now: OpenThread) -> None:
    sources.select(workspace().uploads.add(source_of(script_of(now.entry, now.thread.transcript))))
    # The usual budget would be more than a short chat ever fills.
    settings = now.choice.settings if "max_turns" in now.choice.settings else for_chat("trim").settings
    link_budget(max_tokens=settings["max_tokens"], max_turns=settings["max_turns"])
    show.go_to("compare")
