"""The chat's sidebar: which thread, where it is saved, and with what strategy."""

import streamlit as st

from memory_core.lab.agent.chats import DEFAULT_USER, TITLE_LENGTH, UNTITLED
from memory_core.lab.storage.checkpointers import LABELS, offered_checkpointers
from memory_core.lab.storage.thread_catalogue import ThreadEntry
from memory_core.lab.strategies.choice import Choice, choose
from memory_core.lab.strategies.registry import DEFAULT_NAMES, gist_of, label_of, strategies
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls import sources, strategy_controls
from memory_core.lab.ui.open_thread import (
    A_FEW_TURNS_IN_TOKENS,
    OpenThread,
    choice_for_chat,
    linked_checkpointer,
    open_thread,
)
from memory_core.lab.ui.visitor import workspace
from memory_core.logs.from_chat import script_of
from memory_core.logs.source import source_of
from memory_core.text.language import _


def _switch_checkpointer(name: str) -> None:
    """Show the threads of another checkpointer, and say why the list has changed."""
    link.write(saved_in=name)
    open_thread(None)
    st.toast(_("Each place keeps its own threads, so the list now shows those in {place}.", place=_(LABELS[name])))
    if name == "memory":
        st.toast(_("Threads saved in Memory last only until the app stops."))


def checkpointer_controls() -> str:
    """Draw the choice of where threads are saved, and return it."""
    name, labels = linked_checkpointer(), {option: _(LABELS[option]) for option in offered_checkpointers()}
    options = {"options": list(labels), "format_func": labels.get, "horizontal": True}
    link.control(st.radio, _("Saved in (checkpointer)"), "saved_in", name, _switch_checkpointer, **options)
    return name


def chat_controls(choice: Choice) -> None:
    """Draw the choice of strategy, and its settings."""

    def changed(new: Choice) -> None:
        """Put new settings into the link. A switch from turns to tokens gets a budget that is as small."""
        if choice.settings.get("max_turns") and not new.settings.get("max_turns") and "max_tokens" not in new.changed:
            new = choose(new.name, **new.changed, max_tokens=A_FEW_TURNS_IN_TOKENS)
        link.write(memory=new.spec)

    @show.action
    def switch(name: str | None) -> None:
        """Put another strategy into the link, with the settings that it last had in this tab."""
        earlier = st.session_state.setdefault("chat_choices", {})
        earlier[choice.name] = choice
        if name:
            link.write(memory=(earlier.get(name) or choice_for_chat(name, choice)).spec)

    names = list(dict.fromkeys([*DEFAULT_NAMES, "condense", choice.name]))
    labels = {name: f"{label_of(name)}&ensp;:gray[{gist_of(name)}]" for name in names}
    link.control(
        st.radio, _("Memory strategy"), "chat-strategy", choice.name, switch, options=names, format_func=labels.get
    )
    with st.expander(_("Budget and settings")):
        if len(choice.parts) == 1:
            strategy_controls.budget_control(choice, "chat", changed)
            strategy_controls.other_controls(choice, "chat", changed)
        else:
            strategy_controls.all_controls(choice, "chat", changed)
        strategy_controls.strategy_picker(
            _("Use another strategy"), "chat-rare", [name for name in strategies() if name not in names], switch
        )


def _title(entry: ThreadEntry) -> str:
    """Label a thread for the list, with its user unless that is the default one."""
    title = _(UNTITLED) if entry.title == UNTITLED else entry.title
    return title if entry.user == DEFAULT_USER else f"{title} · {entry.user}"


def thread_controls(chat: OpenThread) -> None:
    """Draw the user's list of threads, with New and Manage."""
    entry = chat.entry
    titles = {listed.id: _title(listed) for listed in [*chat.chats.catalogue.entries(entry.user), entry]}
    show.picker(_("Conversation (thread)"), "thread", titles, entry.id, open_thread)
    with st.container(horizontal=True):
        show.button(_("New"), "new-thread", chat.open_new, entry.user, icon=":material/add:", width="stretch")
        with st.popover(_("Manage"), width="stretch", key=f"manage-{entry.id}-{entry.head}-{hash(entry.title)}"):
            _manage(chat)


def _manage(chat: OpenThread) -> None:
    """Draw the controls that rename, compare, clear and delete the thread."""
    entry = chat.entry
    key = f"title-{entry.id}-{hash(entry.title)}"
    rename = show.action(lambda: chat.chats.rename(entry.id, st.session_state[key]))
    st.text_input(_("Rename"), entry.title, key=key, max_chars=TITLE_LENGTH, on_change=rename)
    show.button(_("Compare this conversation"), f"compare-{entry.id}", _compare, chat, width="stretch")
    show.button(_("Clear the conversation"), f"clear-{entry.id}", chat.clear, width="stretch")
    st.caption(_("After clearing, the model starts afresh. Earlier checkpoints still hold the messages."))
    warning = _("Erases all its checkpoints. Forks, saved comparisons and long-term memories keep their own copies.")
    show.delete_button(_("Delete this thread"), f"delete-{entry.id}", warning, _delete, chat, width="stretch")


def _delete(chat: OpenThread) -> None:
    """Delete the thread, and open another of the user's."""
    open_thread(None)
    workspace().replies.drop(chat.entry.id)
    chat.chats.delete(chat.entry.id)
    # Left to itself, the page would open on the sample, and make that again if it is the one that was deleted.
    if others := chat.chats.catalogue.entries(chat.entry.user):
        open_thread(others[0].id)
    else:
        chat.open_new(chat.entry.user)
        show.flash(_("The thread was deleted. It was your only one, so this is a new one."))


def _compare(chat: OpenThread) -> None:
    """Add the thread as an upload, and open Compare on it with the chat's budget."""
    sources.select(workspace().uploads.add(source_of(script_of(chat.entry, chat.thread.transcript))))
    # The usual budget would be more than a short chat ever fills.
    settings = chat.choice.settings if "max_turns" in chat.choice.settings else choice_for_chat("trim").settings
    strategy_controls.link_budget(max_tokens=settings["max_tokens"], max_turns=settings["max_turns"])
    show.go_to("compare")
