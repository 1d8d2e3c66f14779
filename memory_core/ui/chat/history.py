"""Everything that was said, marked with what the model can no longer see."""

import streamlit as st

from memory_core.measure.visibility import Visibility, visibility
from memory_core.records import OFFLINE, Record
from memory_core.strategies.registry import label_of, strategies
from memory_core.transcript import Transcript, Turn, holds
from memory_core.ui import link, show
from memory_core.ui.chat.sidebar import Open, check_room, open_thread
from memory_core.ui.controls.strategy_controls import for_chat

TURNS_SHOWN = 10
_TAGS: dict[Visibility, str] = {
    "seen": "",
    "results cleared": "tool results not sent",
    "skipped": "not sent",
    "summarised": "summarised",
    "removed": "removed",
}
_READ, _FORK, _DELETE = "What the model read", "Fork from here", "Delete this turn"


def transcript_view(now: Open) -> None:
    transcript = now.chats.thread(now.entry).transcript
    shown = transcript.turns[-st.session_state.get("turns_shown", TURNS_SHOWN) :]
    hidden = len(transcript.turns) - len(shown)
    if hidden:
        st.button(f"Show earlier turns ({hidden:,})", type="tertiary", on_click=_show_more, args=(len(shown),))
    elif not shown:
        st.caption("Nothing said yet. Type a message, or click a suggestion.")
    boundary = _first_seen(transcript)
    for record in transcript.records[shown[0].record.sequence if hidden else 0 :]:
        if record.turn is None:
            _event(record)
            continue
        turn = transcript.turns[record.turn - 1]
        if turn.number == boundary and boundary > 1:
            _boundary(now, transcript)
        _turn(now, transcript, turn)
    if shown and boundary is None:
        _boundary(now, transcript)


def _show_more(shown: int) -> None:
    st.session_state.turns_shown = shown * 3


def _first_seen(transcript: Transcript) -> int | None:
    sent = (turn for turn in transcript.turns if holds(transcript.last_history, turn.said.start))
    return next((turn.number for turn in sent if holds(transcript.stored, turn.said.start)), None)


def _boundary(now: Open, transcript: Transcript) -> None:
    if summaries := transcript.summaries(transcript.stored):
        show.html("boundary", "Of everything above this line, the model sees only this summary")
        show.html("messages", summaries)
        writer = next(record.summariser for record in reversed(transcript.records) if record.summaries)
        show.html("small", "Written by the offline stand-in, which extracts sentences." if writer == OFFLINE else "")
    else:
        when = f"{now.choice.strategy.label}, as now set, applies from your next message" if _is_new(now) else ""
        show.html("boundary", "The model cannot see anything above this line", f"As of the latest reply. {when}")


def _event(record: Record) -> None:
    if record.said:
        show.html("messages", record.said)
    if record.sequence:
        kept = "" if record.event == "State edited" else " from the state. Earlier checkpoints still hold the messages"
        show.html("small", f"{record.event}{kept}.")


def _turn(now: Open, transcript: Transcript, turn: Turn) -> None:
    seen = visibility(transcript, turn)
    budget = "over budget by itself" if now.rows[turn.number - 1].over_budget else ""
    tag = " · ".join(filter(None, [str(turn.number), _TAGS[seen], budget]))
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        show.html("messages", turn.record.said, faded=seen not in ("seen", "results cleared"), tag=tag)
        key = f"menu-{turn.number}"
        actions = [_READ, _FORK, *([] if seen in ("summarised", "removed") else [_DELETE])]
        picked = st.menu_button(
            ":material/more_vert:", actions, key=key, type="tertiary", on_click=_act, args=(now, turn, key)
        )
    if picked == _FORK:
        fork_dialog(now, turn.record.sequence)


@show.action
def _act(now: Open, turn: Turn, key: str) -> None:
    if st.session_state[key] == _READ:
        st.session_state.inspected = turn.number
        link.write(panel=None)
    elif st.session_state[key] == _DELETE:
        now.chats.delete_turn(now.entry.id, turn.number)


@st.dialog("Fork into a new thread")
def fork_dialog(now: Open, sequence: int) -> None:
    st.caption("The new thread gets its own copy of everything up to this point. This one does not change.")
    names = list(strategies())
    name = st.selectbox("Strategy from there on", names, names.index(now.choice.name), format_func=label_of)
    if st.button("Fork", type="primary"):
        check_room(now.chats)
        choice = now.choice if name == now.choice.name else for_chat(name, now.choice)
        open_thread(now.chats.fork(now.entry.id, sequence, choice).id)
        st.rerun()


def _is_new(now: Open) -> bool:
    """Whether the chosen strategy or its settings differ from the latest turn's."""
    latest = [turn.record for turn in now.chats.thread(now.entry).transcript.turns[-1:]]
    return any((record.strategy, record.settings) != (now.choice.name, now.choice.settings) for record in latest)


def removal_warning(now: Open) -> None:
    choice = now.choice
    if choice.strategy.removes and _is_new(now):
        show.notice(
            f"From your next message, {choice.strategy.label} removes old messages from this thread's state. "
            "Changing strategy again will not bring them back; forking from an earlier turn will."
        )
