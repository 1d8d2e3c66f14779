"""Choosing what to compare: a bundled script, an upload or a saved comparison."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import streamlit as st

from memory_core.errors import InputError
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.saved import is_saved
from memory_core.lab.strategies.choice import Choice, parse_baseline
from memory_core.lab.strategies.registry import AS_RAN, is_known
from memory_core.lab.ui import link, show
from memory_core.lab.ui.controls.held_files import forget_held_files, held_files, read_or_hold
from memory_core.lab.ui.visitor import workspace
from memory_core.lab.workspace.uploads import PREFIX, Upload
from memory_core.logs.caveats import Caveats, caveat_words
from memory_core.logs.script import Script, as_ran
from memory_core.logs.source import NAMES, Source, bundled, bundled_title, source_of, source_with_caveats
from memory_core.text.cleaning import shorten
from memory_core.text.language import _, language, ngettext

SAVED = "saved:"
"""Stands before a saved comparison's name in the link."""
LONG_SAMPLES = {"en": "renovation", "zh": "moving-zh"}
"""For each language, a bundled script that is long enough for the cost lines to cross."""
ALL = 0
"""The conversation number that means the whole set."""
MOST_LISTED = 300
"""A set of more conversations than this gets a search box."""
NOTES_SHOWN = 200


@dataclass(frozen=True)
class Chosen:
    """What the sidebar has chosen: one conversation, or all of them, from a script, upload or saved comparison."""

    name: str
    """What the link calls it: a bundled script's name, an upload's, or a saved comparison's after SAVED."""
    upload: Upload
    """A bundled script or a saved comparison is held as an upload that nobody has edited."""
    number: int
    """The conversation's number, or ALL for the whole of a set."""
    saved: Comparison | None

    @property
    def source(self) -> Source:
        return self.upload.source

    @property
    def is_upload(self) -> bool:
        return self.name.startswith(PREFIX)

    @property
    def scripts(self) -> dict[int, Script]:
        """Return the chosen conversations, by number."""
        return self.source.scripts if self.number == ALL else {self.number: self.source.scripts[self.number]}

    @cached_property
    def saved_terms(self) -> Comparison | None:
        """Return the saved comparison whose terms apply. None if the link that led to it brought its own."""
        # `billed_pricing` names a paid run's saved copy, when a link to that run was opened in its place.
        return None if link.read("billed_pricing", "", str) == self.name else self.saved

    def key(self, term: str) -> str:
        """Return the link's key for a term, such as the volume.

        A saved comparison has keys of its own, so that it is not changed by what was chosen for other conversations.
        """
        saved = self.saved_terms
        if saved is None:
            return term
        prefix = sha256(saved.pricing.model_dump_json().encode()).hexdigest()[:6]
        return f"{prefix}.{term}"

    @cached_property
    def usual_baseline(self) -> Choice | None:
        """Return what the team runs today unless the link says: the saved choice, or the log's own run."""
        if (saved := self.saved_terms) and saved.today is not None and is_known(saved.candidates[saved.today].strategy):
            return saved.candidates[saved.today].choice
        return parse_baseline(AS_RAN) if self.has_usage else None

    @cached_property
    def has_usage(self) -> bool:
        """Tell whether at least half of the conversations show how they really ran."""
        return 2 * sum(as_ran(script) is not None for script in self.scripts.values()) >= len(self.scripts)

    @cached_property
    def caveats(self) -> Caveats:
        """Return what the reader noticed about the chosen conversations that affects a verdict."""
        _scripts, caveats = self.source.to_compare(self.scripts, needs_usage=False)
        return caveats

    @property
    def unreviewed(self) -> frozenset[int]:
        """Return the numbers of the conversations whose facts the user has not been through."""
        return frozenset(number for number, script in self.scripts.items() if not script.reviewed)

    @property
    def title(self) -> str:
        """Return the source's title, with the conversation's number if it is one of several."""
        if self.number == ALL or len(self.source.scripts) == 1:
            return self.source.title
        return _("{title}, conversation {number}", title=self.source.title, number=self.number)


def long_sample() -> str:
    """Name the long bundled script in the reader's language."""
    return LONG_SAMPLES[language()]


def select(name: str | None) -> None:
    """Choose a script, upload or saved comparison, or None for the default, and drop the last one's link keys."""
    forget_held_files()
    st.session_state.pop("default_script", None)
    saved_comparisons_keys = [key for key in link.names() if re.match(r"[0-9a-f]{6}\.", key)]  # See `Chosen.key`.
    link.write(**dict.fromkeys(saved_comparisons_keys))
    link.write(script=name, conversation=None, turn=None, request=None, fact=None, length=None, billed_pricing=None)


def select_conversation(number: int) -> None:
    """Choose one conversation of a set, or ALL."""
    link.write(conversation=number or None, turn=None, request=None, fact=None, length=None)


def _open(name: str) -> tuple[Upload, Comparison | None]:
    """Load the conversations of this name, with their saved comparison if they come from one."""
    if name.startswith(PREFIX):
        return workspace().uploads[name], None
    if name in NAMES:
        source, saved = source_of(bundled(name)), None
    else:
        saved = workspace().open_saved(name.removeprefix(SAVED))
        scripts = {number: row[0].script for number, row in saved.results.items()}
        source = source_with_caveats(saved.title, _("saved comparison"), scripts, saved.caveats)
    return Upload(source, source), saved


def _linked_name(titles: Mapping[str, str], default: str) -> str:
    """Return the name that the link chooses among `titles`, or the default if it names none that is here."""
    asked = link.read("script", "", str)
    if asked not in titles and asked.startswith((PREFIX, SAVED)):
        select(None)
        upload = _("The upload in this link is not here: it was removed, has expired, or belongs to someone else.")
        saved = _(
            "The saved comparison in this link is not here: it was deleted, has expired, or belongs to someone else."
        )
        show.flash(" ".join([saved if asked.startswith(SAVED) else upload, _("A bundled script is shown instead.")]))
    name = link.read("script", "", link.one_of(titles))
    if name and name != st.session_state.get("default_script"):
        return name
    # Until the user chooses, the default follows the page and the language. It goes into the link, so that a reader of
    # the link sees the same script.
    default = default or next((name for name in NAMES if name.endswith(f"-{language()}")), NAMES[0])
    if name and name != default:
        select(default)
    link.write(script=default)
    st.session_state.default_script = default
    return default


def _label(source: Source) -> str:
    """Label the choice of conversation with its number of chats or turns."""
    if len(source.scripts) > 1:
        return ngettext("Conversation ({n} chat)", "Conversation ({n} chats)", len(source.scripts))
    return ngettext(
        "Conversation ({n} turn)", "Conversation ({n} turns)", len(next(iter(source.scripts.values())).turns)
    )


def _conversation_titles(scripts: Mapping[int, Script]) -> dict[int, str]:
    """Title each conversation of a set. A title such as "logs 7" gives way to the first message."""
    stems = {number: script.title.rstrip("0123456789") for number, script in scripts.items()}
    shared = Counter(stems.values())
    titles = {}
    for number, script in scripts.items():
        numbered = stems[number] != script.title and shared[stems[number]] > 1
        text = script.title if script.title and not numbered else script.turns[0].user
        titles[number] = f"{number}. {shorten(text.lstrip()[:200], 50)}"
    return titles


def source_controls(allow_all: bool = True, default: str = "") -> Chosen:
    """Draw the choice of conversation. `default` is the bundled script to open on, if not the language's own."""
    space = workspace()
    titles = {name: bundled_title(name) for name in NAMES} | space.uploads.titles()
    titles = {name: shorten(title, 60) for name, title in titles.items()}
    titles |= {SAVED + name: _("Saved: {name}", name=name) for name in space.saved}
    name = _linked_name(titles, default)
    try:
        upload, saved = _open(name)
    except InputError:
        # A file that will not open must not hide the list, or stay in it for good.
        show.picker(_("Conversation"), "script", titles, name, select)
        delete_control(name)
        raise
    label = _("Conversation (model-written sample)") if name in NAMES else _label(upload.source)
    show.picker(label, "script", titles, name, select)
    return Chosen(name, upload, _conversation_control(name, upload.source.scripts, allow_all), saved)


def _conversation_control(name: str, scripts: Mapping[int, Script], allow_all: bool) -> int:
    """Draw the choice among a set's conversations, and return the chosen number."""
    titles = _conversation_titles(scripts)
    if allow_all and len(scripts) > 1:
        titles = {ALL: _("All {count} conversations", count=f"{len(scripts):,}")} | titles
    number = int(link.read("conversation", str(next(iter(titles))), link.one_of(set(map(str, titles)))))
    label = _("Which conversation")
    if len(scripts) > MOST_LISTED:  # A browser takes seconds to filter thousands of options.
        hint = _("Search by number or words")
        query = st.text_input(hint, key=f"find-{name}", placeholder=hint, label_visibility="collapsed")
        matches = _matching(scripts, query)
        offered = dict.fromkeys([ALL, *matches[:MOST_LISTED], number])
        titles = {place: titles[place] for place in offered if place in titles}
        label = ngettext("Which conversation ({n} found)", "Which conversation ({n} found)", len(matches))
        if len(matches) > MOST_LISTED:
            label = _(
                "Which conversation (the first {listed} of {count})", listed=MOST_LISTED, count=f"{len(matches):,}"
            )
    if len(scripts) > 1:
        visibility = "visible" if len(scripts) > MOST_LISTED else "collapsed"
        show.picker(label, "conversation", titles, number, select_conversation, label_visibility=visibility)
    return number


def _matching(scripts: Mapping[int, Script], query: str) -> list[int]:
    """Find the conversation with that number, then those whose title, id or first message holds every word."""
    words = query.casefold().split()
    if not words:
        return list(scripts)
    texts = {
        number: f"{script.title} {script.thread} {script.turns[0].user[:2000]}".casefold()
        for number, script in scripts.items()
    }
    matches = [number for number, text in texts.items() if all(word in text for word in words)]
    return list(dict.fromkeys([*(number for number in scripts if str(number) == query.strip()), *matches]))


def save_comparison(comparison: Comparison) -> None:
    """Save a comparison, and choose the saved copy."""
    select(SAVED + workspace().save_comparison(comparison))


def remove(name: str) -> None:
    """Delete an upload or a saved comparison, and go back to the default script."""
    if name.startswith(SAVED):
        workspace().delete_saved(name.removeprefix(SAVED))
    else:
        workspace().uploads.remove(name)
    select(None)


def delete_control(name: str) -> None:
    """Draw the button that deletes an upload or a saved comparison."""
    if name.startswith(SAVED):
        label, warning = _("Delete this saved comparison"), _("Its results are lost, unless you have downloaded it.")
    else:
        label, warning = _("Remove this upload"), _("Its conversations and your edits to them are lost.")
    show.delete_button(label, f"remove-{name}", warning, remove, name)


def reader_notes(chosen: Chosen, whole_file: bool = False) -> None:
    """Say what the reader left out of the chosen conversation or, with `whole_file`, of all of them."""
    notes = chosen.source.notes(None if whole_file or chosen.number == ALL else chosen.number)
    caveats = caveat_words(chosen.caveats)
    notes = [note for note in notes if note not in caveats]
    for caveat in caveats if whole_file else ():  # Elsewhere they stand in the verdict.
        show.notice(caveat)
    if 0 < len(notes) <= 2:
        show.html("notice" if whole_file else "small", " ".join(notes))
    elif notes:
        label = _("Some things in the file were left out ({count} notes)", count=f"{len(notes):,}")
        with st.expander(label, icon=":material/info:"):
            show.html("lines", notes[:NOTES_SHOWN])
            if len(notes) > NOTES_SHOWN:
                st.caption(_("These are the first {count}.", count=NOTES_SHOWN))


def add_conversations(files: Sequence[tuple[str, bytes]]) -> None:
    """Add files as one set and select it, unless they have to wait for the user to choose their columns."""
    if name := read_or_hold(files):
        select(name)


def add_files(files: Sequence[tuple[str, bytes]]) -> None:
    """Add conversations in any format as one set. Each saved comparison stays by itself."""
    saved = [file for file in files if is_saved(file[1])]
    for file in saved:
        select(SAVED + workspace().save_file(file[1]))
    if others := [file for file in files if file not in saved]:
        add_conversations(others)


def uploader(label: str, has_picker: bool = False) -> None:
    """Draw the upload box. On a page without the column picker, a file that needs it leads to Your chats."""
    # A new key empties the box, so that the next files can be dropped in.
    key = f"files-{st.session_state.get('uploads_made', 0)}"

    @show.action
    def uploaded() -> None:
        if files := st.session_state[key]:
            st.session_state.uploads_made = st.session_state.get("uploads_made", 0) + 1
            add_files([(file.name, file.getvalue()) for file in files])
            if held_files() and not has_picker:
                show.go_to("your_chats")

    limits = workspace().limits
    hint = _(
        "One file or several, or a zip: up to {file} MB a file, or {saved} MB for a saved comparison.",
        file=limits.upload_bytes >> 20,
        saved=limits.saved_bytes >> 20,
    )
    size = limits.saved_bytes >> 20
    if st.file_uploader(
        label, accept_multiple_files=True, key=key, on_change=uploaded, max_upload_size=size, help=hint
    ):
        uploaded()  # They arrived while the page was being drawn, when there is no callback yet.
        st.rerun()
