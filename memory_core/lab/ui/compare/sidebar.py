"""What only Compare's sidebar asks, and what its choices come to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import streamlit as st

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.recording import Replies
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.storage.checkpointers import LABELS, offered
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.ui import link
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.lab.ui.controls.strategy_controls import linked_baseline
from memory_core.text.language import _


def replay_controls() -> tuple[Replies, str]:
    replies = {"recorded": _("As recorded in the script"), "live": _("Written by the model")}
    usable = offered()
    with st.expander(_("Replies and checkpointer"), key="replay-controls"):
        options = {"options": list(replies), "format_func": replies.get}
        live = link.linked(st.radio, _("Replies"), "replies", "recorded", link.one_of(replies), **options) == "live"
        options = {"options": usable, "format_func": lambda name: _(LABELS[name])}
        checkpointer = link.linked(st.radio, _("Replayed on"), "replay_on", "memory", link.one_of(usable), **options)
    return "live" if live else "recorded", checkpointer


def unreviewed(chosen: Chosen) -> frozenset[int]:
    return frozenset(chosen.scripts) - chosen.reviewed


def today(choices: Sequence[Choice]) -> int | None:
    named = link.read("baseline", "", str) and linked_baseline()
    return [choice.key for choice in choices].index(named.key) if named else None


def saved_view(saved: Comparison, chosen: Chosen, pricing: Pricing, volume: int) -> Comparison:
    return _view(saved, tuple(chosen.scripts), chosen.title, pricing, volume)


@lru_cache(maxsize=2)
def _view(saved: Comparison, numbers: tuple[int, ...], title: str, pricing: Pricing, volume: int) -> Comparison:
    shown = saved if len(numbers) == len(saved.results) else replace(saved.only(numbers), title=title)
    return replace(shown, pricing=pricing, volume=volume)
