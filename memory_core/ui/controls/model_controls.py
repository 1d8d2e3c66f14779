"""Choosing the model. None of it goes in the URL, where a link could point a key at a stranger's server."""

import streamlit as st

from memory_core.errors import LabError
from memory_core.models.check import check_connection
from memory_core.models.choice import ModelChoice, real_model
from memory_core.models.providers import PRESETS
from memory_core.ui import link, show
from memory_core.ui.workspace import workspace

OFFLINE = "Offline stand-in"
OTHER = "Other endpoint"


def model_controls() -> ModelChoice:
    """The offline model until a real one is fully set up."""
    space = workspace()
    form = space.model_form
    presets = [name for name, preset in PRESETS.items() if preset.public or not space.shared]
    provider = form.get("provider", OFFLINE)

    def field(label: str, name: str, default: str = "", **options: str) -> str:
        key = f"{provider} {name}"
        link.control(st.text_input, label, key, form.get(key, default), lambda new: form.update({key: new}), **options)
        return form.get(key, default)

    with st.expander(f"Model: {provider}", expanded=provider != OFFLINE):
        providers = [OFFLINE, *presets, *([] if space.shared else [OTHER])]
        link.control(
            st.selectbox, "Provider", "provider", provider, lambda new: form.update(provider=new), options=providers
        )
        if provider == OFFLINE:
            st.caption("Simple rules, not an LLM: it quotes what it was sent. It needs no key and no network.")
            return ModelChoice()
        preset = PRESETS.get(provider)
        base_url = preset.base_url if preset else field("Base URL", "url", placeholder="Default: OPENAI_BASE_URL")
        name = field("Model name", "model", preset.model if preset else "")
        summariser = field("Cheaper model for summaries", "summariser", placeholder="Default: the same")
        key = st.text_input(
            "API key",
            key=f"key for {base_url}",  # A key never follows you to another endpoint.
            type="password",
            autocomplete="off",
            persist_state="session",
            help="Held in memory for this browser tab only, and sent only to this provider.",
        )
        try:
            model = real_model(name, base_url, summariser, key)
        except LabError as problem:
            show.notice(f"{problem} Until then, the offline stand-in answers.")
            return ModelChoice()
        if st.button("Check connection"):
            try:
                with st.spinner("Asking the model…"):
                    check_connection(model)
                st.success("The model answered.")
            except LabError as problem:
                show.error(str(problem))
        return model
