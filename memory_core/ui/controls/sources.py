"""Choosing what to compare: a bundled script, an upload or a saved comparison."""

from dataclasses import dataclass, replace

import streamlit as st

from memory_core.clean_text import counted, shorten
from memory_core.compare.comparison import Comparison
from memory_core.compare.saved import dump_comparison, load_comparison
from memory_core.errors import InputError
from memory_core.scripts.bundled import NAMES, bundled
from memory_core.scripts.readers import Conversation, Reading
from memory_core.scripts.script import Script
from memory_core.scripts.source import Source, read_source, source_of
from memory_core.ui import link, show
from memory_core.ui.workspace import workspace

SAVED = "saved:"
ALL = 0


@dataclass(frozen=True)
class Chosen:
    name: str
    source: Source
    number: int
    """ALL for the whole of a set."""
    saved: Comparison | None

    @property
    def scripts(self) -> dict[int, Script]:
        return self.source.scripts if self.number == ALL else {self.number: self.source.scripts[self.number]}

    @property
    def title(self) -> str:
        whole = self.number == ALL or len(self.source.scripts) == 1
        return self.source.title if whole else f"{self.source.title}, conversation {self.number}"


def select(name: str | None) -> None:
    link.write(script=name, conversation=None, turn=None, fact=None)


def select_conversation(number: int) -> None:
    link.write(conversation=number or None, turn=None, fact=None)


def _open(name: str) -> tuple[Source, Comparison | None]:
    if name in NAMES:
        return source_of(bundled(name)), None
    if not name.startswith(SAVED):
        return workspace().uploads[name], None
    saved = workspace().open_saved(name.removeprefix(SAVED))
    conversations = tuple(Conversation(number, row[0].script) for number, row in saved.results.items())
    return Source(saved.title, Reading("saved comparison", conversations)), saved


def _size(source: Source) -> str:
    scripts = list(source.scripts.values())
    return counted(len(scripts), "chat") if len(scripts) > 1 else counted(len(scripts[0].turns), "turn")


def source_controls(allow_all: bool = True) -> Chosen:
    space = workspace()
    sources = {name: source_of(bundled(name)) for name in NAMES} | space.uploads
    titles = {name: shorten(source.title, 60) for name, source in sources.items()}
    titles |= {SAVED + name: f"Saved: {name}" for name in space.saved}
    name = link.read("script", NAMES[0], link.one_of(titles))
    try:
        source, saved = _open(name)
    except InputError:
        # A saved file that will not open must not hide the list.
        show.picker("Conversation", "script", titles, name, select)
        raise
    label = f"Conversation ({_size(source)})"
    show.picker(label, "script", titles, name, select, help="The six bundled scripts are model-written.")
    scripts = source.scripts
    numbers = {ALL: f"All {len(scripts):,} conversations"} if allow_all and len(scripts) > 1 else {}
    numbers |= {number: f"{number}. {shorten(script.turns[0].user, 50)}" for number, script in scripts.items()}
    number = int(link.read("conversation", str(next(iter(numbers))), link.one_of([str(n) for n in numbers])))
    if len(numbers) > 1:
        show.picker(
            "Which conversation", "conversation", numbers, number, select_conversation, label_visibility="collapsed"
        )
    return Chosen(name, source, number, saved)


@show.action
def add_upload(data: bytes, name: str) -> None:
    """A conversation file in any format, or a saved comparison."""
    space = workspace()
    is_saved = b'"memory-lab comparison"' in data[:200]
    if len(data) > space.limits.upload_bytes * (4 if is_saved else 1):
        raise InputError(f"{name or 'The text'} is larger than the limit of {space.limits.upload_bytes >> 20} MB.")
    if is_saved:
        save_comparison(load_comparison(data))
    else:
        select(space.add_upload(read_source(data, name)))


def save_comparison(comparison: Comparison) -> None:
    select(SAVED + workspace().save(comparison.title, lambda name: dump_comparison(replace(comparison, title=name))))


@show.action
def remove(name: str) -> None:
    if name.startswith(SAVED):
        del workspace().saved[name.removeprefix(SAVED)]
    workspace().uploads.pop(name, None)
    select(None)


def left_out(chosen: Chosen, whole_file: bool = False) -> None:
    notes = chosen.source.notes(None if whole_file or chosen.number == ALL else chosen.number)
    if 0 < len(notes) <= 2:
        show.html("notice" if whole_file else "small", " ".join(notes))
    elif notes:
        with st.expander(f"Some things in the file were left out ({len(notes):,} notes)", icon=":material/info:"):
            show.html("lines", notes)


def uploader(label: str) -> None:
    # A new key empties the box, so that the next file can be dropped in.
    key = f"upload-{st.session_state.get('uploads_made', 0)}"

    def uploaded() -> None:
        if file := st.session_state[key]:
            st.session_state.uploads_made = st.session_state.get("uploads_made", 0) + 1
            add_upload(file.getvalue(), file.name)

    st.file_uploader(label, key=key, on_change=uploaded, max_upload_size=workspace().limits.upload_bytes >> 20)
