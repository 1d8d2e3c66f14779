"""The window into the agent's memory, beside the chat."""

import json

import streamlit as st
from langchain_core.messages import convert_to_openai_messages

from memory_core.lab.agent.messages import to_langchain
from memory_core.lab.measure.table import token_split
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.report import figures
from memory_core.lab.report.losses import history_words
from memory_core.lab.report.style import MIXED
from memory_core.lab.strategies.registry import label_of
from memory_core.lab.ui import link, show
from memory_core.lab.ui.chat.fork import open_fork_dialog
from memory_core.lab.ui.chat.history import event_words, inspect, inspected
from memory_core.lab.ui.chat.long_term import long_term_view
from memory_core.lab.ui.chat.open_thread import Open
from memory_core.lab.ui.chat.state_form import state_form
from memory_core.records.transcript import Sent, Transcript, count_messages
from memory_core.text.language import N_, _, ngettext

TABS = {"read": N_("Model read"), "state": N_("State"), "checkpoints": N_("Checkpoints"), "long-term": N_("Long-term")}


def panel(now: Open, model: ModelChoice) -> None:
    name, tab = link.tabs("panel", {name: _(label) for name, label in TABS.items()})
    with tab, st.container(gap="xsmall"):
        if name == "read":
            _model_read(now, now.thread.transcript)
        elif name == "state":
            state_form(now)
        elif name == "checkpoints":
            _checkpoints(now)
        else:
            long_term_view(now, model)


def _model_read(now: Open, transcript: Transcript) -> None:
    turns = len(transcript.turns)
    if not turns:
        st.caption(_("After the first reply, this shows exactly what the model was sent."))
        return
    turn = transcript.turns[inspected(turns) - 1]
    with st.container(horizontal=True, wrap=False, gap="xsmall", vertical_alignment="center"):
        heading = st.container()
        options = {"min_value": 1, "max_value": turns, "label_visibility": "collapsed", "width": 124}
        link.control(
            st.number_input, _("Turn"), f"inspect-{turns}", turn.number, lambda n: inspect(n, turns), **options
        )
    sent = turn.sent[-1]
    if len(turn.sent) > 1:
        places, key = range(1, len(turn.sent) + 1), f"request-{now.entry.id}-{turn.record.sequence}"
        label = _("Request in this turn")
        sent = turn.sent[
            st.segmented_control(label, places, default=places[-1], required=True, size="small", key=key) - 1
        ]
    split, usage = token_split(transcript, sent), sent.request.usage
    with heading:
        history = history_words(transcript, sent.history)
        size = ngettext(
            "{n} token (piece of a word), with {strategy}",
            "{n} tokens (pieces of words), with {strategy}",
            sum(split.values()),
            strategy=label_of(turn.record.strategy),
        )
        show.html("titled", _("At turn {turn}, it read {history}", turn=turn.number, history=history), size)
    show.html("split", {_(name): tokens for name, tokens in split.items()})
    if usage and usage.reported:
        show.html("small", _("The provider counted {tokens}.", tokens=f"{usage.input_tokens:,}"))
    used = {turn.record.strategy for turn in transcript.turns}
    strategy = used.pop() if len(used) == 1 else MIXED
    figure = figures.size_figure([("", strategy, now.rows)], height=210)
    figure.update_layout(margin_t=4, xaxis_title=None, legend={"font_size": 12, "x": 0, "xref": "container"})
    show.chart(figure, _("Tokens of history stored and sent at each turn of this thread"), "thread")
    _exact_request(transcript, sent)
    stored = turn.record.stored
    label = ngettext("Stored after it: {n} message", "Stored after it: {n} messages", count_messages(stored))
    if (details := st.expander(label, key="stored", on_change="rerun")).open:
        with details:
            show.html("messages", transcript.messages(stored))


def _exact_request(transcript: Transcript, sent: Sent) -> None:
    if (details := st.expander(_("The exact request"), key="request", on_change="rerun")).open:
        messages = transcript.request_messages(sent)
        with details:
            if st.toggle(_("As JSON"), key="as-json"):
                history = [to_langchain(message, "") for message in messages if message.role != "schemas"]
                body = {"messages": convert_to_openai_messages(history)}
                body |= {"tools": json.loads(messages[0].text)} if messages[0].role == "schemas" else {}
                st.code(json.dumps(body, ensure_ascii=False, indent=1), "json", wrap_lines=True)
            else:
                show.html("messages", messages)


def _checkpoints(now: Open) -> None:
    thread = now.thread
    count = len(thread.checkpoints)
    number = st.slider(_("Step back in time"), 1, count, count, key=f"step-{thread.head}") if count > 1 else 1
    step = thread.checkpoints[number - 1]
    what = event_words(thread.transcript, step.record) or _("After turn {turn}", turn=step.record.turn)
    title = _("Checkpoint {number} of {count}: {what}", number=number, count=count, what=what)
    stored = ngettext(
        "{n} message stored, at {time} UTC",
        "{n} messages stored, at {time} UTC",
        count_messages(step.record.stored),
        time=step.time[11:19],
    )
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show.html("titled", title, stored)
        if st.button(_("Fork here")):
            open_fork_dialog(now, number - 1, exact=True)
    with st.container(height=170):
        show.html("messages", thread.transcript.messages(step.record.stored))
        with st.expander(_("State and checkpoint id"), type="compact"):
            st.text("\n".join([*step.state.lines(), step.checkpoint_id]))
    rows = [
        {_("Table"): table.name, _("This thread's rows"): f"{table.rows:,}", _("Size"): f"{table.size / 1000:,.1f} kB"}
        for table in now.chats.storage.tables(now.entry.id)
    ]
    show.html("table", rows)
