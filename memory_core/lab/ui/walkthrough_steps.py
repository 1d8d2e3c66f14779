"""The walkthrough's page: moving between the story's steps, and drawing one."""

from functools import partial
from pathlib import Path

import streamlit as st

from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.report.story import STEPS, Story
from memory_core.lab.ui import link, show
from memory_core.lab.ui.side_by_side import side_by_side, stop_playing
from memory_core.text.language import _

_SCRIPT = (Path(__file__).parent / "presenting.js").read_text(encoding="utf-8")


def draw_step(story: Story, number: int) -> None:
    """Draw one step, counted from 1. Its columns, which are a fixed picture in the report, can be played and asked."""
    step = list(STEPS.values())[number - 1](story)
    show.html("step_heading", step)
    if step.piece == "columns":
        side_by_side(story.example, ModelChoice(), story.telling_answers)
    elif step.figure:
        show.chart(step.figure, step.heading, f"step-{number}")
    elif step.piece:
        show.html("picture", step)
    if step.piece != "columns":
        stop_playing()
    show.html("small", step.small_print)


def step_controls(showing: object) -> int:
    """Move between the steps by button, key or clicker, and return the current one, from 1.

    Args:
        showing: Whatever names the conversation. When it changes, the sidebar's list gives up the keyboard's focus.
    """
    steps = len(STEPS)
    step = int(link.read("step", 1, link.between(1, steps)))

    def move(by: int) -> None:
        link.write(step=min(max(link.read("step", 1, int) + by, 1), steps))

    # Above the step, because whatever is in st.bottom makes the page open scrolled to its end.
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="clicker"):
        topic = _(list(STEPS)[step - 1])
        st.progress(step / steps, _("Step {step} of {steps}: {topic}", step=step, steps=steps, topic=topic))
        st.button(_("Back"), key="repeat-back", disabled=step == 1, on_click=move, args=(-1,))
        st.button(_("Next"), key="repeat-next", type="primary", disabled=step == steps, on_click=move, args=(1,))
    with st.container(key="arrow-keys"):  # The script counts key presses, and presses the button of the step reached.
        for number in range(1, steps + 1):
            st.button(str(number), key=f"repeat-to-{number}", on_click=partial(link.write, step=number))
        # The hash changes the script's text with the conversation, so that the browser runs it again.
        script = f"window.stepShown = {step}; window.lastStep = {steps}; /* {hash(showing)} */\n{_SCRIPT}"
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    return step
