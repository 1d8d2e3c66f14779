"""Moving between the walkthrough's steps, by button, key or clicker."""

from pathlib import Path

import streamlit as st

from memory_core.lab.ui import link
from memory_core.text.language import _

_SCRIPT = (Path(__file__).parent / "presenting.js").read_text(encoding="utf-8")


def clicker(steps: int, showing: object) -> int:
    """The current step, from 1."""

    def current() -> int:
        return int(link.read("step", 1, link.between(1, steps)))

    def move(by: int) -> None:
        link.write(step=min(max(current() + by, 1), steps))

    step = current()
    # Above the step, because whatever is in st.bottom makes the page open scrolled to its end.
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="clicker"):
        st.progress(step / steps, _("Step {step} of {steps}", step=step, steps=steps))
        st.button(_("Back"), key="repeat-back", shortcut="PageUp", disabled=step == 1, on_click=move, args=(-1,))
        last = step == steps
        st.button(
            _("Next"), key="repeat-next", shortcut="PageDown", type="primary", disabled=last, on_click=move, args=(1,)
        )
    with st.container(key="arrow-keys"):  # A button takes one shortcut, and some clickers send arrows.
        st.button("←", key="repeat-left", shortcut="Left", on_click=move, args=(-1,))
        st.button("→", key="repeat-right", shortcut="Right", on_click=move, args=(1,))
        st.html(f"<script>/* {hash((step, showing))} */{_SCRIPT}</script>", unsafe_allow_javascript=True)
    return step
