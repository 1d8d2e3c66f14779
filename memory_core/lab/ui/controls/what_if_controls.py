"""The three what-if controls of Compare: longer chats, a smaller window, and other models."""

import re

import streamlit as st

from memory_core.lab.compare.projection import MOST_TIMES, longest_projection
from memory_core.lab.measure.prices import SUGGESTED_MODELS
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.price_controls import MAX_TOKENS, linked_window
from memory_core.lab.ui.controls.sources import Chosen
from memory_core.text.language import _, ngettext

MULTIPLES = (0.5, 1, 2, 3, 5, MOST_TIMES)
WINDOWS = (2000, 4000, 8000, 16_000, 32_000, 128_000)
MOST_MODELS = 6


def real_length(chosen: Chosen) -> int:
    """Return the turns of the longest chosen conversation, which the link's `length` is measured against."""
    return max(len(script.turns) for script in chosen.scripts.values())


def linked_length(chosen: Chosen) -> int:
    """Return the length in turns that the link asks for: the real one, a cut, or a projection."""
    real = real_length(chosen)
    return int(link.read("length", real, link.between(1, longest_projection(real))))


def linked_models() -> list[str]:
    """Return the models that the link sets beside the one that is priced."""
    return list(dict.fromkeys(filter(None, link.read("models", "", str).split(","))))[:MOST_MODELS]


def what_if_controls(chosen: Chosen, can_cut: bool) -> None:
    """Draw the controls. A saved comparison's runs cannot be cut short, so `can_cut` is false for one."""
    with st.expander(_("What if…"), expanded=True, key="what-if"):
        _length_control(chosen, can_cut)
        window_control(chosen, _("…the model can read less?"))
        _models_control()


def _length_control(chosen: Chosen, can_cut: bool) -> None:
    """Draw the choice of length. A greater one opens a tab that can show a projection."""
    real, length = real_length(chosen), linked_length(chosen)
    offered = {min(round(times * real), longest_projection(real)) for times in MULTIPLES} | {length}
    lengths = sorted(turns for turns in offered if turns >= (1 if can_cut else real))

    def words(turns: int) -> str:
        if turns == real:
            return ngettext("As recorded: {n} turn", "As recorded: {n} turns", turns)
        return ngettext(
            "{times}× as long: {n} turn", "{times}× as long: {n} turns", turns, times=f"{round(turns / real, 2):g}"
        )

    def changed(turns: int) -> None:
        link.write(length=None if turns == real else turns, turn=None, request=None)
        if turns > real and link.read("tab", "size", str) not in ("size", "cost"):
            link.write(tab=None)

    show.picker(
        _("…chats are longer?"), "length", {turns: words(turns) for turns in lengths}, max(length, lengths[0]), changed
    )


def window_control(chosen: Chosen, label: str) -> None:
    """Draw the choice of context window."""
    listed, window = linked_window(chosen)
    sizes = sorted({*(size for size in WINDOWS if listed is None or size < listed), *filter(None, [window])} - {listed})
    as_listed = _("Its usual {size} tokens", size=f"{listed:,}") if listed else _("Its usual limit (not known)")
    titles = {listed: as_listed} | {size: _("{size} tokens", size=f"{size:,}") for size in sizes}

    def changed(picked: int | str | None) -> None:
        size = typed_window(picked) if isinstance(picked, str) else picked
        if isinstance(picked, str) and size is None:
            show.flash(_("Type the window as a whole number of tokens, such as 6000."), "error")
        else:
            link.write(**{chosen.key("window"): None if size == listed else size})

    hint = _("The context window: the most that a model can read at once. Pick a size, or type one.")
    show.picker(label, "window", titles, window, changed, accept_new_options=True, help=hint)


def typed_window(text: str) -> int | None:
    """Read a size such as "6000", "128 000" or "128,000 tokens". Return None for anything else."""
    match = re.fullmatch(
        r"(\d{1,9}|\d{1,3}(?:[,，\s]\d{3}){1,2})\s*(?:个\s*)?(?:tokens?)?", text.strip(), re.IGNORECASE
    )
    size = int(re.sub(r"\D", "", match[1])) if match else 0
    return size if 1 <= size <= MAX_TOKENS else None


def _models_control() -> None:
    """Draw the choice of other models to price on. Picking one opens the tab of costs."""

    def changed(names: list[str]) -> None:
        link.write(models=",".join(name.replace(",", " ").strip() for name in names) or None, tab="cost")

    chosen = linked_models()
    link.control(
        st.multiselect,
        _("…we use another model?"),
        "models",
        chosen,
        changed,
        options=list(dict.fromkeys([*SUGGESTED_MODELS, *chosen])),
        max_selections=MOST_MODELS,
        accept_new_options=True,
        select_all=False,
        placeholder=_("Pick a few"),
    )
