"""Decides which thread Chat shows, sends its messages, and opens another thread from any page."""

from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import streamlit as st

from memory_core.errors import InputError
from memory_core.lab.agent.chats import CLEAR, DEFAULT_USER, Chats
from memory_core.lab.agent.thread import Thread
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.replay import continue_in_chat
from memory_core.lab.failures import explain
from memory_core.lab.measure.costing import Row, turn_rows
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.storage.checkpointers import offered_checkpointers
from memory_core.lab.storage.thread_catalogue import ThreadEntry
from memory_core.lab.strategies.choice import Choice, choose, parse_choice, stack
from memory_core.lab.strategies.registry import BASELINE, strategies
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.strategy_controls import A_FEW_TURNS
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.replies import Reply
from memory_core.lab.workspace.sample_chat import is_untouched_sample, sample_thread
from memory_core.records.transcript import Transcript
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _, labelled, language

A_FEW_TURNS_IN_TOKENS = 150
_ROWS_BY_TRANSCRIPT: WeakKeyDictionary[Transcript, list[Row]] = WeakKeyDictionary()


@dataclass(frozen=True)
class OpenThread:
    """The thread on screen, and what is chosen for its next turn."""

    checkpointer: str
    entry: ThreadEntry
    choice: Choice
    model: ModelChoice
    long_term: bool

    @property
    def chats(self) -> Chats:
        """Look the checkpointer's threads up each time, because a workspace may expire after its page was drawn."""
        return workspace().chats(self.checkpointer)

    @property
    def thread(self) -> Thread:
        return self.chats.thread(self.entry)

    @property
    def rows(self) -> list[Row]:
        """Return the sizes of each turn, which are worked out once for each transcript."""
        transcript = self.thread.transcript
        if transcript not in _ROWS_BY_TRANSCRIPT:
            _ROWS_BY_TRANSCRIPT[transcript] = turn_rows(transcript, list_pricing())
        return _ROWS_BY_TRANSCRIPT[transcript]

    def send(self, text: str, message_id: str = "", again: bool = False) -> None:
        """Start the reply to a message, or clear the thread if the message is `/clear`.

        Args:
            text: The user's message.
            message_id: The id of a message that got no reply, to retry it.
            again: Whether the reply takes the place of the last one, which was cut short.
        """
        reply = Reply(self.entry.id, well_formed(text), self.model, again)
        if text.strip().lower() == CLEAR:
            self.clear()
            return
        try:
            workspace().replies.start(self.chats, reply, self.choice, self.long_term, message_id)
        except Exception as failure:
            show.flash(_("{reason} This was not sent:\n{text}", reason=explain(failure), text=reply.text), "error")

    def clear(self) -> None:
        """Stop any reply, and remove all the messages from the thread's state."""
        workspace().replies.stop(self.entry.id)
        self.chats.clear(self.entry.id)

    def open_new(self, user: str) -> None:
        """Create a thread for this user with the chosen strategy, and open it."""
        open_thread(workspace().chats_with_room(self.checkpointer).create(self.choice, user=user).id)


def choice_for_chat(name: str, like: Choice | None = None) -> Choice:
    """Choose a strategy with settings that make it act within a few short turns.

    Args:
        name: The strategy, or a stack of them.
        like: The choice that it replaces, whose budget it takes if both have a budget that may be in turns.
    """
    if "+" in name:
        return stack([choice_for_chat(part, like) for part in name.split("+")])
    strategy = strategies()[name]
    small = strategy.at_budget(A_FEW_TURNS_IN_TOKENS)
    if "max_turns" in strategy.settings.model_fields:
        small = {"max_turns": A_FEW_TURNS}
        if like and "max_turns" in like.settings:
            small = {key: like.changed[key] for key in ("max_turns", strategy.budget) if key in like.changed}
    return choose(name, **(small | dict(strategy.in_chat)))


def sign_in(user: str) -> None:
    """Put the signed-in user into the link."""
    link.write(user=None if user == DEFAULT_USER else user)


def user_named(name: str) -> str:
    """Make a user id of typed text. A blank one means the default user."""
    return well_formed(name).strip()[:60] or DEFAULT_USER


def open_thread(thread_id: str | None) -> None:
    """Put a thread into the link, or none, and forget the choices that belonged to the last one."""
    link.write(thread=thread_id, memory=None)
    for key in ("inspected", "turns_shown"):
        st.session_state.pop(key, None)


def linked_checkpointer() -> str:
    """Return where the link says that threads are saved."""
    return link.read("saved_in", "memory" if workspace().shared else "sqlite", link.one_of(offered_checkpointers()))


def linked_thread(checkpointer: str, model: ModelChoice) -> OpenThread:
    """Open the link's thread or, without one, one of the user's. A newcomer gets the sample."""
    chats = workspace().chats(checkpointer)
    user, asked = link.read("user", DEFAULT_USER, user_named), link.read("thread", "", str)
    entries = chats.catalogue.entries()
    entry = next((entry for entry in entries if entry.id == asked), None)
    # After a change of language, an untouched sample gives way to the sample in the new language.
    stays_open = entry and st.session_state.get("chat_language", language()) == language()
    if asked and not entry:
        show.flash(_why_gone(checkpointer))
        open_thread(None)
    entry = entry or next((entry for entry in entries if entry.user == user), None)
    if entry is None and user != DEFAULT_USER:
        entry = workspace().chats_with_room(checkpointer).create(choice_for_chat("trim"), user=user)
    elif entry is None or (not stays_open and is_untouched_sample(chats, entry)):
        entry = sample_thread(chats, choice_for_chat("trim"))
    if entry.user != user:
        show.flash(_("This thread belongs to {user}, so you are now signed in as them.", user=entry.user))
        sign_in(entry.user)
    st.session_state.chat_language = language()
    link.write(thread=entry.id)  # Another tab's new thread must not take this one's place.
    choice = link.read("memory", _last_choice(entry), parse_choice)
    return OpenThread(checkpointer, entry, choice, model, link.read("long_term", False, link.boolean))


def _why_gone(checkpointer: str) -> str:
    """Say why the link's thread may be missing."""
    if workspace().shared:
        return _("The thread that was open has expired, or is another visitor's. This is a different one.")
    if checkpointer == "memory":
        return _(
            "The thread that was open is gone: threads saved in Memory last only until the app stops. "
            "This is a different one."
        )
    return _("The thread that was open has been deleted, or is saved elsewhere. This is a different one.")


def _last_choice(entry: ThreadEntry) -> Choice:
    """Return the strategy that a thread last used, or Keep all if that cannot be loaded."""
    with suppress(InputError):  # It may name a plugin that is not loaded now.
        return parse_choice(entry.strategy)
    return choose(BASELINE)


@show.action
def open_run(candidate: Candidate) -> None:
    """Continue a comparison's run in a new thread, and go to Chat."""
    chats, run = workspace().chats_with_room(linked_checkpointer()), candidate.run
    entry = continue_in_chat(chats, run.script, run.data, labelled(candidate.label, run.script.title))
    if (user := link.read("user", DEFAULT_USER, user_named)) != entry.user:
        chats.edit_state(entry.id, chats.thread(entry).checkpoints[-1].state.model_copy(update={"user_id": user}))
    open_thread(entry.id)
    show.go_to("chat")
