"""Starting a new thread from a point in this one."""

import streamlit as st

from memory_core.lab.measure.visibility import brought_back
from memory_core.lab.strategies.registry import label_of, strategies
from memory_core.lab.ui import show
from memory_core.lab.ui.chat.open_thread import Open, open_thread
from memory_core.lab.ui.controls.strategy_controls import for_chat
from memory_core.lab.ui.workspace import workspace
from memory_core.lab.workspace.threads import fork_thread
from memory_core.text.language import _, ngettext


def open_fork_dialog(now: Open, sequence: int, exact: bool = False) -> None:
    """From the latest turn a fork takes the edits made since, unless `exact`."""
    show.dialog(_("Fork into a new thread"), _dialog, now, sequence, exact)


def _dialog(now: Open, sequence: int, exact: bool) -> None:
    st.caption(_("The new thread gets its own copy of everything up to this point. This one does not change."))
    if back := brought_back(now.thread.transcript, sequence, exact):
        show.notice(
            ngettext(
                "Turn {turns}, which you deleted after this point, comes back in the fork.",
                "Turns {turns}, which you deleted after this point, come back in the fork.",
                len(back),
                turns=", ".join(map(str, back)) if len(back) <= 10 else f"{back[0]}, {back[1]} … {back[-1]}",
            )
        )
    labels = {name: label_of(name) for name in [*strategies(), now.choice.name]}
    names = list(labels)
    name = st.selectbox(_("Strategy from there on"), names, names.index(now.choice.name), labels.__getitem__)

    def fork() -> None:
        choice = now.choice if name == now.choice.name else for_chat(name, now.choice)
        open_thread(fork_thread(workspace(), now.chats, now.entry.id, sequence, choice, exact).id)

    if st.button(_("Fork"), type="primary"):
        show.action(fork)()
        st.rerun()
