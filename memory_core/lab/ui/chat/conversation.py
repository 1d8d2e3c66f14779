"""Draws Chat's conversation: all that was said, marked with what the model can no longer see, and each turn's menu."""

import streamlit as st

from memory_core.lab.agent.chats import CLEARED
from memory_core.lab.measure.visibility import Boundary, boundary, brought_back, visibility
from memory_core.lab.report.chat_view import Author, author_of, shown_line, shown_turn
from memory_core.lab.strategies.registry import label_of, strategies
from memory_core.lab.ui import link, show
from memory_core.lab.ui.chat.local_offer import first_stand_in_turn, offer_line
from memory_core.lab.ui.open_thread import OpenThread, choice_for_chat, open_thread
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.sample_chat import sample_of
from memory_core.records.record import Record, turn_deleted
from memory_core.records.transcript import Transcript, Turn
from memory_core.text.language import N_, _, ngettext

TURNS_SHOWN = 10
_ENDINGS = {
    "length": N_("This reply was cut off at the model's length limit."),
    "content_filter": N_("This reply was cut off by the provider's content filter."),
    "refusal": N_("The model refused to answer."),
}
_EVENTS = (N_("Thread started"), N_("Conversation cleared"), N_("State edited"))
_ACTIONS = {"read": N_("What the model read"), "fork": N_("Fork from here"), "delete": N_("Delete this turn")}


def transcript_view(chat: OpenThread) -> None:
    """Draw the thread's latest turns and events, and the line above which the model cannot see."""
    transcript = chat.thread.transcript
    shown = transcript.turns[-st.session_state.get("turns_shown", TURNS_SHOWN) :]
    if hidden := len(transcript.turns) - len(shown):
        label = _("Show earlier turns ({count})", count=f"{hidden:,}")
        st.button(label, type="tertiary", on_click=st.session_state.update, args=({"turns_shown": len(shown) * 3},))
    if sample_of(chat.entry) and any(turn.record.said[-1].recorded for turn in shown):
        show.html("small", _("A model-written sample"))
    line = boundary(transcript)
    if line and line.before and line.before < shown[0].number:
        _boundary(chat, line, above_the_view=True)
    offer_under = first_stand_in_turn(transcript)
    for record in transcript.records[shown[0].record.sequence if hidden else 0 :]:
        if record.turn is None:
            _event(transcript, record)
            continue
        if line and line.before == record.turn:
            _boundary(chat, line)
        _turn(chat, transcript, transcript.turns[record.turn - 1])
        if offer_under and offer_under.number == record.turn:
            offer_line(chat)
    if line and line.before is None:
        _boundary(chat, line)


def _boundary(chat: OpenThread, line: Boundary, above_the_view: bool = False) -> None:
    """Draw the line, and say so if a newly chosen strategy will move it."""
    later = _("{strategy}, as now set, applies from your next message.", strategy=chat.choice.label)
    if shown := shown_line(chat.thread.transcript, line, above_the_view):
        show.html("line", shown, later if _strategy_has_changed(chat) else "")


def _deleted_turn(transcript: Transcript, record: Record) -> int | None:
    """Return the number of the turn whose deletion this record notes, or None for any other record."""
    return next((turn.number for turn in transcript.turns if record.event == turn_deleted(turn.number)), None)


def event_words(transcript: Transcript, record: Record) -> str:
    """Describe a record that is not a turn, such as a deletion or an edit of the state."""
    if number := _deleted_turn(transcript, record):
        return _("Turn {turn} deleted", turn=number)
    return _(record.event) if record.event in _EVENTS else record.event


def _event(transcript: Transcript, record: Record) -> None:
    """Draw a record that is not a turn, such as a greeting, a deletion or an edit of the state."""
    if record.said:
        show.html("messages", record.said)
    if record.event == CLEARED or _deleted_turn(transcript, record):
        event = event_words(transcript, record)
        show.html("small", _("{event}. Earlier checkpoints still hold the messages.", event=event))
    elif record.sequence:
        show.html("small", event_words(transcript, record))


def _turn(chat: OpenThread, transcript: Transcript, turn: Turn) -> None:
    """Draw one turn with its menu, and any notice about its summary or how its reply ended."""
    status, said = visibility(transcript, turn), turn.record.said
    if not said[-1].recorded:
        author = author_of(turn.record.model)
    else:
        author = Author(style="markdown") if sample_of(chat.entry) else Author(_("recorded"))
    with st.container(horizontal=True, wrap=False, gap="xsmall", key=f"said-{turn.number}"):
        show.html("turn", shown_turn(transcript, turn, author, chat.rows[turn.number - 1].over_budget))
        key = f"menu-{turn.number}"
        actions = {name: _(label) for name, label in _ACTIONS.items()}
        if status in ("summarised", "removed"):
            del actions["delete"]
        picked = st.menu_button(
            ":material/more_vert:",
            list(actions),
            key=key,
            type="tertiary",
            format_func=actions.__getitem__,
            on_click=_act,
            args=(chat, turn, key),
        )
    if turn.record.summary_error:
        show.notice(_("No summary was written, so no message was replaced. {reason}", reason=turn.record.summary_error))
    if said[-1].ending:
        show.notice(_(_ENDINGS[said[-1].ending]))
    if picked == "fork":
        open_fork_dialog(chat, turn.record.sequence)


@show.action
def _act(chat: OpenThread, turn: Turn, key: str) -> None:
    """Do what was picked in a turn's menu, except forking, whose dialog a callback cannot open."""
    if st.session_state[key] == "read":
        st.session_state.inspected = {len(chat.thread.transcript.turns): turn.number}
        link.write(panel=None)
    elif st.session_state[key] == "delete":
        workspace().replies.check_idle(chat.entry.id)
        chat.chats.delete_turn(chat.entry.id, turn.number)


def inspected_turn(turns: int) -> int:
    """Return the turn whose request is shown: the latest, unless another has been picked since that one arrived."""
    # The pick is kept under the number of turns that the thread had, so a new turn ends it.
    return int(st.session_state.get("inspected", {}).get(turns, turns))


def _strategy_has_changed(chat: OpenThread) -> bool:
    """Return whether the chosen strategy or its settings differ from the latest turn's."""
    latest = [turn.record for turn in chat.thread.transcript.turns[-1:]]
    return any((record.strategy, record.settings) != (chat.choice.name, chat.choice.settings) for record in latest)


def removal_warning(chat: OpenThread) -> None:
    """Warn before a newly chosen strategy removes messages from the thread."""
    if chat.choice.removes and _strategy_has_changed(chat):
        show.notice(
            _(
                "From your next message, {strategy} removes old messages from this thread. "
                "Changing strategy again will not bring them back; forking from an earlier turn will.",
                strategy=chat.choice.label,
            )
        )


def open_fork_dialog(chat: OpenThread, sequence: int, exact: bool = False) -> None:
    """Ask how to fork the thread. From the latest turn, a fork takes the edits made since, unless `exact`."""
    show.dialog(_("Fork into a new thread"), _fork_dialog, chat, sequence, exact)


def _fork_dialog(chat: OpenThread, sequence: int, exact: bool) -> None:
    """Draw the dialog that forks the thread at the record with this `sequence`, with a choice of strategy."""
    st.caption(_("The new thread gets its own copy of everything up to this point. This one does not change."))
    if back := brought_back(chat.thread.transcript, sequence, exact):
        show.notice(
            ngettext(
                "Turn {turns}, which you deleted after this point, comes back in the fork.",
                "Turns {turns}, which you deleted after this point, come back in the fork.",
                len(back),
                turns=", ".join(map(str, back)) if len(back) <= 10 else f"{back[0]}, {back[1]} … {back[-1]}",
            )
        )
    labels = {name: label_of(name) for name in [*strategies(), chat.choice.name]}
    names = list(labels)
    name = st.selectbox(_("Strategy from there on"), names, names.index(chat.choice.name), labels.__getitem__)

    def fork() -> None:
        choice = chat.choice if name == chat.choice.name else choice_for_chat(name, chat.choice)
        open_thread(
            workspace().chats_with_room(chat.checkpointer).fork(chat.entry.id, sequence, choice, exact=exact).id
        )

    if st.button(_("Fork"), type="primary"):
        show.action(fork)()
        st.rerun()
