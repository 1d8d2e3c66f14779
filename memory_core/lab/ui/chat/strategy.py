"""The strategy in the chat's sidebar."""

import streamlit as st

from memory_core.lab.strategies.choice import Choice, choose
from memory_core.lab.strategies.registry import gist_of, label_of
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.strategy_controls import (
    all_controls,
    budget_control,
    in_plain_sight,
    other_controls,
    rare_names,
    strategy_picker,
)
from memory_core.lab.ui.open_thread import A_FEW_TURNS_IN_TOKENS, for_chat
from memory_core.text.language import _


def chat_controls(choice: Choice) -> None:
    def changed(new: Choice) -> None:
        if choice.settings.get("max_turns") and not new.settings.get("max_turns") and "max_tokens" not in new.changed:
            new = choose(new.name, **new.changed, max_tokens=A_FEW_TURNS_IN_TOKENS)
        link.write(memory=new.spec)

    @show.action
    def switch(name: str | None) -> None:
        earlier = st.session_state.setdefault("chat_choices", {})
        earlier[choice.name] = choice
        if name:
            link.write(memory=(earlier.get(name) or for_chat(name, choice)).spec)

    options = in_plain_sight([choice.name])
    captions = {name: f"{label_of(name)} :gray[· {_lowered(gist_of(name))}]" for name in options}
    link.control(
        st.radio,
        _("Memory strategy"),
        "chat-strategy",
        choice.name,
        switch,
        options=options,
        format_func=captions.get,
        help=_("Trim leaves the stored thread whole; Delete shrinks it. Many tutorials call deleting “trimming”."),
    )
    single = len(choice.parts) == 1
    if single:
        budget_control(choice, "chat", changed)
    with st.expander(_("More settings")):
        (other_controls if single else all_controls)(choice, "chat", changed)
        strategy_picker(
            _("Use another strategy"), "chat-rare", [name for name in rare_names() if name != choice.name], switch
        )


def _lowered(gist: str) -> str:
    """Its first word in lower case, unless that is a name such as LangChain."""
    first = gist.partition(" ")[0]
    return gist[:1].lower() + gist[1:] if first[1:] == first[1:].lower() else gist
