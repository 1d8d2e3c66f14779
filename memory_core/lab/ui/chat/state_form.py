"""Editing the fields that a thread keeps beside its messages."""

import re
from typing import Any

import streamlit as st

from memory_core.errors import InputError
from memory_core.lab.agent.state import CustomState
from memory_core.lab.ui import show
from memory_core.lab.ui.chat.open_thread import Open
from memory_core.text.cleaning import well_formed
from memory_core.text.language import _


def _as_lines(values: dict[str, str] | dict[str, int]) -> str:
    return "\n".join(f"{name}: {' '.join(str(value).splitlines())}" for name, value in values.items())


def _from_lines(text: str, what: str) -> dict[str, str]:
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


def _save_state(now: Open, keys: dict[str, str]) -> None:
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
    now.chats.edit_state(now.entry.id, state)


def state_form(now: Open) -> None:
    thread = now.thread
    state = thread.checkpoints[-1].state
    # A box starts afresh only when its own field changes, so a turn does not wipe what is being typed.
    keys = {name: f"state-{thread.id}-{name}-{hash(str(value))}" for name, value in state}
    st.caption(_("Kept beside the messages and sent with every one, so no strategy can forget it."))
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
        show.button(_("Save state"), f"save-state-{thread.id}", _save_state, now, keys, form=True)
