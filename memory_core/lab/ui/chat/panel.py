"""Draws the panel beside the chat: what the model read, the code, the state, the checkpoints and long-term memory."""

import json
import re
from typing import Any

import streamlit as st
from langchain_core.messages import convert_to_openai_messages

from memory_core.errors import InputError
from memory_core.lab.agent.chats import DEFAULT_USER, REMEMBERED_TOPICS
from memory_core.lab.agent.conversion import to_langchain
from memory_core.lab.agent.state import CustomState
from memory_core.lab.agent.tools import SAMPLE_USERS
from memory_core.lab.measure.costing import token_split
from memory_core.lab.measure.prices import DEFAULT_MODEL
from memory_core.lab.report.figures import MIXED
from memory_core.lab.report.losses import history_words
from memory_core.lab.report.short_code import key_variable, short_code
from memory_core.lab.report.sizes import Panel, sizes_figure
from memory_core.lab.stand_in.tool_use import topic_words
from memory_core.lab.storage.checkpointers import NOTES, POSTGRES_HINT, offered_checkpointers
from memory_core.lab.storage.long_term import MAX_RECALLED
from memory_core.lab.strategies.registry import label_of
from memory_core.lab.ui import link, show
from memory_core.lab.ui.chat.conversation import event_words, inspected_turn, open_fork_dialog
from memory_core.lab.ui.chat.remembering import remember_view
from memory_core.lab.ui.open_thread import OpenThread, open_thread, sign_in, user_named
from memory_core.lab.ui.visitor import workspace
from memory_core.records.transcript import Sent, Transcript, count_messages
from memory_core.text.cleaning import well_formed
from memory_core.text.language import N_, _, ngettext, paragraph

TABS = {
    "read": N_("Model read"),
    "code": N_("Code"),
    "state": N_("State"),
    "checkpoints": N_("Checkpoints"),
    "long-term": N_("Long-term"),
}


def panel(chat: OpenThread) -> str:
    """Draw the tabs, and return the name of the open one."""
    name, tab = link.tabs("panel", {name: _(label) for name, label in TABS.items()})
    views = {
        "read": _model_read,
        "code": _code,
        "state": _state_form,
        "checkpoints": _checkpoints,
        "long-term": _long_term,
    }
    with tab, st.container(gap="xsmall"):
        views[name](chat)
    return name


def _model_read(chat: OpenThread) -> None:
    """Show which turns the model was sent, a chart of sizes, and the exact request."""
    transcript = chat.thread.transcript
    if not transcript.turns:
        st.caption(_("After the first reply, this shows exactly what the model was sent."))
        return
    turn = transcript.turns[inspected_turn(len(transcript.turns)) - 1]
    heading, sent = st.container(), turn.sent[-1]
    if len(turn.sent) > 1:
        places, key = range(1, len(turn.sent) + 1), f"request-{chat.entry.id}-{turn.record.sequence}"
        label = _("Request in this turn")
        picked = st.segmented_control(label, places, default=places[-1], required=True, size="small", key=key)
        sent = turn.sent[picked - 1]
    with heading:
        history = history_words(transcript, sent.history)
        size = ngettext(
            "{n} token (piece of a word), with {strategy}",
            "{n} tokens (pieces of words), with {strategy}",
            sum(message.tokens for message in transcript.messages(sent.history)),
            strategy=label_of(turn.record.strategy),
        )
        show.html("titled", _("At turn {turn}, it read {history}", turn=turn.number, history=history), size)
    used = {turn.record.strategy for turn in transcript.turns}
    strategy = used.pop() if len(used) == 1 else MIXED
    figure = sizes_figure([Panel("", strategy, chat.rows)], 290, ["tokens"])
    show.chart(figure, _("Tokens stored and sent at each turn"), "size")
    _exact_request(transcript, sent)


def _exact_request(transcript: Transcript, sent: Sent) -> None:
    """Offer a request in full, as messages or as JSON."""
    if (details := st.expander(_("The exact request"), key="request", on_change="rerun")).open:
        messages = transcript.request_messages(sent)
        with details:
            show.html("split", {_(name): tokens for name, tokens in token_split(transcript, sent).items()})
            if (usage := sent.request.usage) and usage.reported:
                show.html("small", _("The provider counted {tokens} tokens.", tokens=f"{usage.input_tokens:,}"))
            if st.toggle(_("As JSON"), key="as-json"):
                history = [to_langchain(message, "") for message in messages if message.role != "schemas"]
                body = {"messages": convert_to_openai_messages(history)}
                body |= {"tools": json.loads(messages[0].text)} if messages[0].role == "schemas" else {}
                st.code(json.dumps(body, ensure_ascii=False, indent=1), "json", wrap_lines=True)
            else:
                show.html("messages", messages)


def _code(chat: OpenThread) -> None:
    """Show a few lines of LangChain that build the chosen agent, and say how they differ from Chat."""
    short = short_code(chat.choice, chat.model, chat.checkpointer, chat.entry.system, chat.entry.id)
    if short is None:
        st.caption(_("A stack or a plugin has no short form. The command `memory-lab export` writes all of its code."))
        return
    st.container(key="code").code(short.code)
    show.html("small", _(short.difference) if short.difference else _("It sends the same history as Chat."))
    variable = key_variable(chat.model)
    key = _("It reads its key from {variable}.", variable=variable) if variable else ""
    default_model = _("It asks {model} at OpenAI.", model=DEFAULT_MODEL) if chat.model.free else ""
    additions = _("Chat adds tools, state and long-term memories. The code starts an empty thread.")
    show.html("small", paragraph(additions, default_model, key))


def _checkpoints(chat: OpenThread) -> None:
    """Step through the thread's checkpoints, and show what the checkpointer's tables hold of it."""
    thread = chat.thread
    count = len(thread.checkpoints)
    number = st.slider(_("Step back in time"), 1, count, count, key=f"step-{thread.head}") if count > 1 else 1
    checkpoint = thread.checkpoints[number - 1]
    what = event_words(thread.transcript, checkpoint.record) or _("After turn {turn}", turn=checkpoint.record.turn)
    title = _("Checkpoint {number} of {count}: {what}", number=number, count=count, what=what)
    stored = ngettext(
        "{n} message stored, at {time} UTC",
        "{n} messages stored, at {time} UTC",
        count_messages(checkpoint.record.stored),
        time=checkpoint.time[11:19],
    )
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show.html("titled", title, stored)
        if st.button(_("Fork here")):
            open_fork_dialog(chat, number - 1, exact=True)
    with st.container(height=170):
        show.html("messages", thread.transcript.messages(checkpoint.record.stored))
        with st.expander(_("State and checkpoint id"), type="compact"):
            st.text("\n".join([*checkpoint.state.lines(), checkpoint.checkpoint_id]))
    rows = [
        {_("Table"): table.name, _("This thread's rows"): f"{table.rows:,}", _("Size"): f"{table.size / 1000:,.1f} kB"}
        for table in chat.chats.storage.tables(chat.entry.id)
    ]
    show.html("table", rows)
    if chat.checkpointer in NOTES:
        show.html("small", _(NOTES[chat.checkpointer]))
    if "postgres" not in offered_checkpointers() and not workspace().shared:
        show.html("small", _(POSTGRES_HINT))


def _as_lines(values: dict[str, str] | dict[str, int]) -> str:
    """Write values for a text box, one `name: value` to a line."""
    return "\n".join(f"{name}: {' '.join(str(value).splitlines())}" for name, value in values.items())


def _from_lines(text: str, what: str) -> dict[str, str]:
    """Read a text box of `name: value` lines. `what` names the box in the message about a bad line."""
    values: dict[str, str] = {}
    for line in filter(str.strip, well_formed(text).splitlines()):
        name, *rest = map(str.strip, re.split("[:：]", line, maxsplit=1))
        if not name or not rest or name in values:
            raise InputError(
                _(
                    "{box}: write each once, on its own line, as name: value. This line is not: {line}",
                    box=what,
                    line=line,
                )
            )
        values[name] = rest[0]
    return values


def _save_state(chat: OpenThread, keys: dict[str, str]) -> None:
    """Check the form's boxes, whose `keys` are given by field, and save them as the thread's state."""
    typed = {name: st.session_state[key] for name, key in keys.items()}
    counters = _from_lines(typed["counters"], _("Counters"))
    if bad := [name for name, count in counters.items() if not re.fullmatch(r"-?\d{1,15}", count)]:
        raise InputError(_("Counters: {name} must be a whole number.", name=bad[0]))
    state = CustomState(
        user_id=well_formed(typed["user_id"]).strip(),
        session_start=well_formed(typed["session_start"]),
        business=_from_lines(typed["business"], _("Business context")),
        preferences=_from_lines(typed["preferences"], _("Preferences")),
        counters={name: int(count) for name, count in counters.items()},
    )
    workspace().replies.check_idle(chat.entry.id)
    chat.chats.edit_state(chat.entry.id, state)


def _state_form(chat: OpenThread) -> None:
    """Draw the form that edits the thread's custom state."""
    thread = chat.thread
    state = thread.checkpoints[-1].state
    # A box starts afresh only when its own field changes, so a turn does not wipe what is being typed.
    keys = {name: f"state-{thread.id}-{name}-{hash(str(value))}" for name, value in state}
    st.caption(_("Kept beside the messages and sent with every one, so no strategy can forget it."))
    if chat.model.local:
        st.caption(_("This small model is sent only the preferences, context and counters that you set."))
    with st.form(f"state-{thread.id}", border=False):
        left, right = st.columns(2)
        left.text_input(_("User id"), state.user_id, key=keys["user_id"], max_chars=60)
        right.text_input(_("Session start"), state.session_start, key=keys["session_start"], max_chars=60)
        options: dict[str, Any] = {"height": 80, "max_chars": 4000}
        st.text_area(
            _("Preferences"),
            _as_lines(state.preferences),
            key=keys["preferences"],
            placeholder=_("language: French"),
            **options,
        )
        left, right = st.columns(2)
        left.text_area(
            _("Business context"),
            _as_lines(state.business),
            key=keys["business"],
            placeholder=_("plan: gold"),
            **options,
        )
        right.text_area(_("Counters"), _as_lines(state.counters), key=keys["counters"], **options)
        show.button(_("Save state"), f"save-state-{thread.id}", _save_state, chat, keys, form=True)


def _long_term(chat: OpenThread) -> None:
    """Draw the switch for long-term memory, the user's memories, and the choice of user."""
    hint = _(
        "The assistant saves what you say about yourself. The {count} most relevant memories go with each message.",
        count=MAX_RECALLED,
    )
    on = link.linked(st.toggle, _("Remember across threads (store)"), "long_term", False, link.boolean, help=hint)
    if on and chat.model.local:
        show.html("small", _("This model reads memories, but cannot call the tool that saves them."))
    # The list stands above the button, but is read after it, in case the button's job has just added to it.
    listing = st.container(gap="xsmall")
    remember_view(chat, enabled=on)
    with listing:
        _memory_list(chat, on)
    _user_picker(chat)


def _memory_list(chat: OpenThread, on: bool) -> None:
    """List the user's long-term memories, each with a button that erases it."""
    user = chat.entry.user
    memories = chat.chats.memories(user)
    items = memories.all()
    if on:
        count = ngettext("{n} item.", "{n} items.", len(items))
    else:
        count = ngettext(
            "{n} item. It is not sent while this is off.", "{n} items. None is sent while this is off.", len(items)
        )
    show.html("titled", _("Remembered about {user}", user=user), count)
    for memory in items:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            topic = _(memory.topic) if memory.topic in REMEMBERED_TOPICS else topic_words(memory.topic)
            show.html("titled", "", topic, memory.text)
            warning = _("Erases this memory. The thread that it came from keeps its messages.")
            show.delete_button(_("Forget"), f"forget-{memory.key}", warning, memories.delete, memory.key, size="small")


def _user_picker(chat: OpenThread) -> None:
    """Draw the choice of who is signed in, which also takes a new name."""
    link.control(
        st.selectbox,
        _("Sign in as (runtime context)"),
        "user",
        chat.entry.user,
        lambda name: _sign_in(chat, name),
        options=list(
            dict.fromkeys([DEFAULT_USER, *SAMPLE_USERS, *(entry.user for entry in chat.chats.catalogue.entries())])
        ),
        accept_new_options=True,
        help=_("Each user has their own threads and memories, so this opens one of theirs."),
    )


@show.action
def _sign_in(chat: OpenThread, name: str | None) -> None:
    """Switch to a user and open one of their threads, which is a new one if they have none."""
    user = user_named(name or "")
    if theirs := chat.chats.catalogue.entries(user):
        open_thread(theirs[0].id)
    else:
        chat.open_new(user)
    sign_in(user)
