"""The chat's sidebar: which thread, where it is saved, and how it remembers."""

from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import streamlit as st

from memory_core.agent.chats import DEFAULT_USER, TITLE_LENGTH, Chats, first_state
from memory_core.compare.comparison import Standing
from memory_core.compare.from_chat import script_of
from memory_core.compare.tuning import choice_of
from memory_core.errors import InputError
from memory_core.measure.prices import list_pricing
from memory_core.measure.table import Row, turn_table
from memory_core.models.choice import ModelChoice
from memory_core.scripts.source import source_of
from memory_core.settings import environment
from memory_core.storage.catalogue import Entry
from memory_core.storage.checkpointers import LABELS, POSTGRES_HINT
from memory_core.strategies.choice import Choice, choose, parse_choice
from memory_core.strategies.registry import BASELINE, strategies
from memory_core.transcript import Transcript
from memory_core.ui import link, show
from memory_core.ui.controls import sources
from memory_core.ui.controls.strategy_controls import (
    A_FEW_TURNS_IN_TOKENS,
    budget_control,
    for_chat,
    link_budget,
    other_controls,
    other_fields,
)
from memory_core.ui.workspace import workspace

SAMPLE_TITLE = "Sample: a weekend away"
SAMPLE_LINES = (
    "Hi! My name is Sam.",
    "We are going to Lisbon on 14 March.",
    "I'm allergic to peanuts.",
    "Our hotel budget is 180 euros a night.",
)
_KEPT = {
    "memory": "Threads last until the app stops.",
    "sqlite": "Threads survive restarts, in a file.",
    "postgres": "Threads are in your database.",
}
_TABLES: WeakKeyDictionary[Transcript, list[Row]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Open:
    """The thread on screen, and the strategy chosen for its next turn."""

    chats: Chats
    entry: Entry
    choice: Choice

    @property
    def rows(self) -> list[Row]:
        transcript = self.chats.thread(self.entry).transcript
        if transcript not in _TABLES:
            _TABLES[transcript] = turn_table(transcript, list_pricing())
        return _TABLES[transcript]


def usable_checkpointers() -> list[str]:
    if workspace().shared:
        return ["memory"]
    return [name for name in LABELS if name != "postgres" or environment().postgres_url]


def linked_checkpointer() -> str:
    return link.read("saved_in", "memory" if workspace().shared else "sqlite", link.one_of(usable_checkpointers()))


def _switch_checkpointer(name: str) -> None:
    if name == "postgres" and environment().postgres_url is None:
        return
    link.write(saved_in=name)
    open_thread(None)
    st.toast(f"Each checkpointer keeps its own threads, so the list now shows {LABELS[name]}'s.")


def checkpointer_controls() -> str:
    name = linked_checkpointer()
    if workspace().shared:
        st.caption("Saved in (checkpointer): memory only, on this shared server.")
        return name
    refused = st.session_state.get("saved_in") == "postgres" != name
    link.control(
        st.segmented_control,
        "Saved in (checkpointer)",
        "saved_in",
        name,
        _switch_checkpointer,
        options=list(LABELS),
        format_func=LABELS.get,
        required=True,
        size="small",
        width="stretch",
        help=None
        if environment().postgres_url
        else POSTGRES_HINT.replace("postgresql://", "`postgresql://").rstrip(".") + "`",
    )
    if refused:
        show.notice(POSTGRES_HINT)
    else:
        st.caption(_KEPT[name])
    return name


def open_thread(thread_id: str | None) -> None:
    link.write(thread=thread_id, memory=None)
    for key in ("inspected", "turns_shown"):
        st.session_state.pop(key, None)


def check_room(chats: Chats) -> None:
    if len(chats.catalogue.entries()) >= workspace().limits.threads:
        raise InputError(f"The limit is {workspace().limits.threads} threads. Delete one first.")


def _entries(chats: Chats) -> list[Entry]:
    if entries := chats.catalogue.entries():
        return entries
    with chats.storage.lock("sample"):
        if not chats.catalogue.entries():
            sample = chats.create(for_chat("trim"), SAMPLE_TITLE)
            for line in SAMPLE_LINES:
                chats.send(sample.id, line, for_chat("trim"), ModelChoice())
    return chats.catalogue.entries()


def _own_choice(entry: Entry) -> Choice:
    with suppress(InputError):  # It may name a plugin that is not loaded now.
        return parse_choice(entry.strategy)
    return choose(BASELINE)


def thread_controls(chats: Chats) -> Open:
    entries = {entry.id: entry for entry in _entries(chats)}
    entry = entries[link.read("thread", next(iter(entries)), link.one_of(entries))]
    link.write(thread=entry.id)  # Another tab's new thread must not take this one's place.
    now = Open(chats, entry, link.read("memory", _own_choice(entry), parse_choice))
    titles = {id: e.title + ("" if e.user == DEFAULT_USER else f" · {e.user}") for id, e in entries.items()}
    show.picker("Conversation (thread)", "thread", titles, entry.id, open_thread)
    with st.container(horizontal=True):
        st.button("New", icon=":material/add:", width="stretch", on_click=new_thread, args=(now, entry.user))
        with st.popover("Manage", width="stretch", key=f"manage-{entry.id}-{entry.head}-{hash(entry.title)}"):
            _manage(now)
    return now


def _manage(now: Open) -> None:
    chats, entry = now.chats, now.entry
    key = f"title-{entry.id}-{hash(entry.title)}"
    rename = show.action(lambda: chats.rename(entry.id, st.session_state[key]))
    st.text_input("Rename", entry.title, key=key, max_chars=TITLE_LENGTH, on_change=rename)
    st.button("Compare this conversation", width="stretch", on_click=_compare, args=(now,))
    st.button("Clear the conversation", width="stretch", on_click=show.action(chats.clear), args=(entry.id,))
    st.caption("Clearing removes the messages from the state. Earlier checkpoints still hold them.")
    warning = "Erases all its checkpoints. Forks, saved comparisons and long-term memories keep their own copies."
    show.delete_button("Delete this thread", f"delete-{entry.id}", warning, _delete, now, width="stretch")


@show.action
def new_thread(now: Open, user: str) -> None:
    check_room(now.chats)
    open_thread(now.chats.create(now.choice, user=user).id)


@show.action
def _delete(now: Open) -> None:
    open_thread(None)
    replies = workspace().replies
    for id in [id for id, job in list(replies.items()) if job.work.thread_id == now.entry.id]:
        replies.pop(id, None)
    now.chats.delete(now.entry.id)


@show.action
def _compare(now: Open) -> None:
    script = script_of(now.entry, now.chats.thread(now.entry).transcript)
    sources.select(workspace().add_upload(source_of(script)))
    # The usual budget would be more than a short chat ever fills.
    settings = now.choice.settings if "max_turns" in now.choice.settings else for_chat("trim").settings
    link_budget(max_tokens=settings["max_tokens"], max_turns=settings["max_turns"])
    show.go_to("compare")


@show.action
def continue_in_chat(standing: Standing) -> None:
    chats, run, script = workspace().chats(linked_checkpointer()), standing.recording, standing.run.script
    check_room(chats)
    choice = choice_of(standing) if run.strategy in strategies() else choose(BASELINE)
    state = first_state(DEFAULT_USER)
    steps = [(record, state.model_copy(update={"counters": {"turns": record.turn or 0}})) for record in run.records]
    open_thread(chats.create_from(steps, choice, f"{standing.label}: {script.title}", DEFAULT_USER, script.system).id)
    show.go_to("chat")


def strategy_controls(choice: Choice) -> None:
    def changed(new: Choice) -> None:
        if choice.settings.get("max_turns") and not new.settings.get("max_turns") and "max_tokens" not in new.changed:
            new = choose(new.name, **new.changed, max_tokens=A_FEW_TURNS_IN_TOKENS)
        link.write(memory=new.spec)

    def switch(name: str) -> None:
        earlier = st.session_state.setdefault("chat_choices", {})
        earlier[choice.name] = choice
        link.write(memory=earlier.get(name, for_chat(name, choice)).spec)

    link.control(
        st.radio,
        "Memory strategy",
        "chat-strategy",
        choice.name,
        show.action(switch),
        options=list(strategies()),
        format_func=lambda name: f"{strategies()[name].label} :gray[· {strategies()[name].gist.lower()}]",
        help="Trim leaves the stored thread whole; Delete shrinks it. Many tutorials call deleting “trimming”.",
    )
    budget_control(choice, "chat", changed)
    if other_fields(choice):
        with st.expander("More settings"):
            other_controls(choice, "chat", changed)
