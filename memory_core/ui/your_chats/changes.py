"""Keeping a change to the conversation on the page."""

from collections.abc import Callable

from memory_core.finder import find_facts
from memory_core.scripts.editing import Edit
from memory_core.scripts.memo import per_script
from memory_core.ui import link
from memory_core.ui.controls.sources import Chosen
from memory_core.ui.workspace import workspace

_found = per_script(find_facts)


def with_found(edit: Edit) -> Edit:
    """With the facts that a comparison would check."""
    if edit.reviewed or edit.script.facts:
        return edit
    return edit.model_copy(update={"script": edit.script.model_copy(update={"facts": _found(edit.script)})})


def own_copy(chosen: Chosen) -> str:
    """An upload changes in place. A bundled script or a saved comparison is copied first."""
    if chosen.is_upload:
        return chosen.name
    name = workspace().uploads.add(chosen.source)
    link.write(script=name)
    return name


def keep(chosen: Chosen, change: Callable[[Edit], Edit]) -> None:
    # Two boxes can report in one run, and the first may have made the copy.
    linked = link.read("script", chosen.name, str)
    name = linked if not chosen.is_upload and linked in workspace().uploads else own_copy(chosen)
    workspace().uploads.change(name, chosen.number, change)
    link.write(turn=None, fact=None)
