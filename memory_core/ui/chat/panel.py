"""The window into the agent's memory, beside the chat."""

import json
import re
from typing import Any

import streamlit as st
from langchain_core.messages import convert_to_openai_messages

from memory_core.agent.chats import DEFAULT_USER
from memory_core.agent.failures import explain
from memory_core.agent.messages import to_langchain
from memory_core.agent.state import CustomState
from memory_core.agent.thread import Thread
from memory_core.agent.tools import SAMPLE_USERS
from memory_core.clean_text import counted, well_formed
from memory_core.errors import InputError
from memory_core.measure.table import token_split
from memory_core.models.choice import ModelChoice
from memory_core.report import figures, wording
from memory_core.report.style import MIXED
from memory_core.storage.long_term import RECALLED
from memory_core.strategies.registry import label_of
from memory_core.tokens import count_text
from memory_core.transcript import Sent, Transcript, count_messages
from memory_core.ui import link, show
from memory_core.ui.chat.history import fork_dialog
from memory_core.ui.chat.sidebar import Open, new_thread

TABS = {"read": "Model read", "state": "State", "checkpoints": "Checkpoints", "long-term": "Long-term"}


def panel(now: Open, model: ModelChoice) -> None:
    name, tab = link.tabs("panel", TABS)
    thread = now.chats.thread(now.entry)
    with tab, st.container(gap="xsmall"):
        if name == "read":
            _model_read(now, thread.transcript)
        elif name == "state":
            _state(now, thread)
        elif name == "checkpoints":
            _checkpoints(now, thread)
        else:
            _long_term(now, model)


def _model_read(now: Open, transcript: Transcript) -> None:
    turns = len(transcript.turns)
    if not turns:
        st.caption("After the first turn, this shows exactly what the model was sent.")
        return
    turn = transcript.turns[min(st.session_state.get("inspected") or turns, turns) - 1]

    def inspect(number: int) -> None:
        st.session_state.inspected = None if number == turns else number

    heading, choose_turn = st.columns([5, 3], gap="xsmall", vertical_alignment="center")
    with choose_turn:
        bounds = {"min_value": 1, "max_value": turns, "label_visibility": "collapsed"}
        link.control(st.number_input, "Turn", f"inspect-{turns}", turn.number, inspect, **bounds)
    sent = turn.sent[-1]
    if len(turn.sent) > 1:
        places = range(1, len(turn.sent) + 1)
        place = st.segmented_control("Request in this turn", places, default=places[-1], required=True, size="small")
        sent = turn.sent[place - 1]
    split, usage = token_split(transcript, sent), sent.request.usage
    reported = f" counted; the provider reported {usage.input_tokens:,}" if usage and usage.reported else ""
    with heading:
        title = f"At turn {turn.number}, it read {wording.history_words(transcript, sent.history)}"
        show.html("titled", title, f"{sum(split.values()):,} tokens{reported}, with {label_of(turn.record.strategy)}")
    show.html("split", split)
    used = {turn.record.strategy for turn in transcript.turns}
    strategy = used.pop() if len(used) == 1 else MIXED
    figure = figures.size_figure([("", strategy, now.rows)], height=210)
    figure.update_layout(margin_t=4, xaxis_title=None, legend={"font_size": 12, "x": 0, "xref": "container"})
    show.chart(figure, "Tokens of history stored and sent at each turn of this thread", "thread")
    _exact_request(transcript, sent)
    stored = turn.record.stored
    label = f"Stored after it: {counted(count_messages(stored), 'message')}"
    if (details := st.expander(label, key="stored", on_change="rerun")).open:
        with details:
            show.html("messages", transcript.messages(stored))


def _exact_request(transcript: Transcript, sent: Sent) -> None:
    if (details := st.expander("The exact request", key="request", on_change="rerun")).open:
        messages = transcript.request_messages(sent)
        with details:
            if st.toggle("As JSON"):
                history = [to_langchain(message, "") for message in messages if message.role != "schemas"]
                body = {"messages": convert_to_openai_messages(history)}
                body |= {"tools": json.loads(messages[0].text)} if messages[0].role == "schemas" else {}
                st.code(json.dumps(body, ensure_ascii=False, indent=1), "json", wrap_lines=True)
            else:
                show.html("messages", messages)


def _as_lines(values: dict[str, str] | dict[str, int]) -> str:
    return "\n".join(f"{name}: {' '.join(str(value).splitlines())}" for name, value in values.items())


def _from_lines(text: str, what: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for line in filter(str.strip, well_formed(text).splitlines()):
        name, *rest = map(str.strip, re.split("[:：]", line, maxsplit=1))
        if not name or not rest or name in values:
            raise InputError(f"{what}: write each once, on its own line, as name: value. This line is not: {line}")
        values[name] = rest[0]
    return values


@show.action
def _save_state(now: Open, keys: dict[str, str]) -> None:
    typed = {name: st.session_state[key] for name, key in keys.items()}
    counters = _from_lines(typed["counters"], "Counters")
    if bad := [name for name, count in counters.items() if not re.fullmatch(r"-?\d{1,15}", count)]:
        raise InputError(f"Counters: {bad[0]} must be a whole number.")
    state = CustomState(
        user_id=well_formed(typed["user_id"]).strip(),
        session_start=well_formed(typed["session_start"]),
        business=_from_lines(typed["business"], "Business context"),
        preferences=_from_lines(typed["preferences"], "Preferences"),
        counters={name: int(count) for name, count in counters.items()},
    )
    now.chats.edit_state(now.entry.id, state)


def _state(now: Open, thread: Thread) -> None:
    state = thread.checkpoints[-1].state
    # A box starts afresh only when its own field changes, so a turn does not wipe what is being typed.
    keys = {name: f"state-{thread.id}-{name}-{hash(str(value))}" for name, value in state}
    st.caption("Kept beside the messages and put in every prompt, so no strategy can forget it.")
    with st.form(f"state-{thread.id}", border=False):
        left, right = st.columns(2)
        left.text_input("User id", state.user_id, key=keys["user_id"], max_chars=60)
        right.text_input("Session start", state.session_start, key=keys["session_start"], max_chars=60)
        options: dict[str, Any] = {"height": 80, "max_chars": 4000}
        st.text_area(
            "Preferences",
            _as_lines(state.preferences),
            key=keys["preferences"],
            placeholder="language: French",
            **options,
        )
        left, right = st.columns(2)
        left.text_area(
            "Business context", _as_lines(state.business), key=keys["business"], placeholder="plan: gold", **options
        )
        right.text_area("Counters", _as_lines(state.counters), key=keys["counters"], **options)
        st.form_submit_button("Save state", on_click=_save_state, args=(now, keys))


def _checkpoints(now: Open, thread: Thread) -> None:
    count = len(thread.checkpoints)
    number = st.slider("Step back in time", 1, count, count, key=f"step-{thread.head}") if count > 1 else 1
    step = thread.checkpoints[number - 1]
    what = step.record.event or f"After turn {step.record.turn}"
    stored = counted(count_messages(step.record.stored), "message")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show.html("titled", f"Checkpoint {number} of {count}: {what}", f"{stored} stored, at {step.time[11:19]} UTC")
        if st.button("Fork here"):
            fork_dialog(now, number - 1)
    with st.container(height=170):
        show.html("messages", thread.transcript.messages(step.record.stored))
        with st.expander("State and checkpoint id", type="compact"):
            st.text("\n".join([*step.state.lines(), step.checkpoint_id]))
    tables = now.chats.storage.tables(now.entry.id)
    show.html(
        "table",
        [{"Table": t.name, "This thread's rows": f"{t.rows:,}", "Size": f"{t.size / 1000:,.1f} kB"} for t in tables],
    )


def long_term_on() -> bool:
    return link.read("long_term", False, link.switch)


def _long_term(now: Open, model: ModelChoice) -> None:
    hint = f"The agent saves what you say about yourself. The {RECALLED} most relevant memories go in each prompt."
    on = link.linked(st.toggle, "Remember across threads (store)", "long_term", False, link.switch, help=hint)
    memories = now.chats.memories(now.entry.user)
    found = memories.all()
    tokens = sum(count_text(memory.line) for memory in found)
    use = "" if on else " None is sent while this is off."
    show.html("titled", f"Remembered about {now.entry.user}", f"{counted(len(found), 'item')}, {tokens:,} tokens.{use}")
    for memory in found:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.html("titled", "", memory.topic, memory.text)
            st.button(
                "Forget",
                key=f"forget-{memory.key}",
                size="small",
                on_click=show.action(memories.delete),
                args=(memory.key,),
            )
    if st.button("Remember this conversation", disabled=not on, help="Saves a short summary of it. One model call."):
        try:
            with st.spinner("Summarising…"):
                now.chats.remember(now.entry.id, model)
        except Exception as failure:
            show.flash(explain(failure, model), "error")
        st.rerun()
    users = list(dict.fromkeys([DEFAULT_USER, *SAMPLE_USERS, now.entry.user]))
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        user = st.selectbox("Sign in as (runtime context)", users, users.index(now.entry.user), accept_new_options=True)
        st.button(
            "New thread",
            on_click=new_thread,
            args=(now, well_formed(user or DEFAULT_USER).strip()[:60] or DEFAULT_USER),
        )
