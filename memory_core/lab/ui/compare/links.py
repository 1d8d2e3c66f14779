"""Keeping a link to Compare true: it gives the figures that its sender saw, or says why not."""

import streamlit as st

from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.standing import Standing
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls import sources
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.controls.strategy_controls import link_choice, link_names
from memory_core.lab.ui.workspace import workspace
from memory_core.text.language import _

_UNSAVED = "-"


def note_paid_result(plan: Plan | None) -> None:
    """A link never carries the model, so it names the saved copy of what the model gave."""
    job = workspace().studies.find(plan) if plan else None
    paid = plan is not None and not plan.model.offline
    st.session_state["paid-link-is-ours"] = True
    link.write(paid=((job and job.work.saved_as) or _UNSAVED) if paid else None)


def open_paid_result() -> None:
    name = link.read("paid", "", str)
    if not name or st.session_state.get("paid-link-is-ours"):
        return
    link.write(paid=None)
    if name in workspace().saved:
        link.write(script=sources.SAVED + name)
    elif name != _UNSAVED or not workspace().studies.spending():
        show.flash(_("This link was made with a real model, and no saved result of that run is here."))


def is_afresh(chosen: Chosen) -> bool:
    """Whether a saved comparison's conversations are to be replayed with the settings in the link."""
    return link.read("afresh", "", str) == chosen.name


def way_back_to_saved(chosen: Chosen) -> None:
    if chosen.saved:
        st.button(_("Show it as it was saved"), type="tertiary", on_click=lambda: link.write(afresh=None))


def open_in_compare(standing: Standing, chosen: Chosen) -> None:
    """As the sweep ran it: afresh, on the recorded replies."""
    link_choice(standing.choice)
    link_names([standing.strategy])
    link.write(replies=None, afresh=chosen.name if chosen.saved else None)
    show.go_to("compare")
