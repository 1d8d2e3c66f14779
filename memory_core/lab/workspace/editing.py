"""Edits to a script. Each is applied to the script as it is now, since another tab may have changed it too."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, Self

from pydantic import model_validator

from memory_core.errors import InputError
from memory_core.lab.workspace.removed_text import RemovedText
from memory_core.logs.script import Fact, Script, ScriptTurn
from memory_core.logs.script_files import parse_script
from memory_core.records.record import Data
from memory_core.text.cleaning import shorten, well_formed
from memory_core.text.language import _

Turns = Sequence[ScriptTurn | None]
"""One for each row of a grid. None is a row that was deleted, or is not filled in yet."""
SEPARATOR = " | "
"""Stands between a fact's alternative answers in a cell."""
DELETED = "?"
"""Takes the place of a turn's number in a fact, once that turn has been deleted."""


class FactRow(Data):
    """A fact as it was typed, which may be unfinished or wrong."""

    ask: str = ""
    expect: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()
    source: tuple[int | str, ...] = ()
    origin: str = "given"
    quote: str = ""
    used_at: tuple[int, int] | None = None

    @property
    def cells(self) -> dict[str, str]:
        """Return the texts that the grid shows for this fact, by column."""
        answers = {"expect": SEPARATOR.join(self.expect), "stale": SEPARATOR.join(self.stale)}
        return {"ask": self.ask, **answers, "source": ", ".join(map(str, self.source))}

    def retyped(self, cells: Mapping[str, Any]) -> Self:
        """Return the fact with a grid's edited cells applied. Accepting or changing a fact makes it the user's."""
        typed = {name: well_formed(cells[name] or "") for name in self.cells if name in cells}
        changes: dict[str, Any] = {
            name: _parse_cell(name, text) for name, text in typed.items() if text != self.cells[name]
        }
        if changes:
            changes |= {"origin": "given", "quote": "", "used_at": None if "ask" in changes else self.used_at}
        elif cells.get("accept"):
            changes["origin"] = "given"
        elif "accept" in cells and self.quote:  # The user has taken an acceptance back.
            changes["origin"] = "found"
        return self.model_copy(update=changes)

    def problem(self, script: Script, reworded: bool = False) -> str:
        """Say why the fact cannot be checked, or return "" if it can.

        Args:
            script: The conversation that the fact is about.
            reworded: Whether the answer may be in other words than those of its turns.
        """
        if not self.ask:
            return _("It needs a question.")
        if not self.expect and not self.source:
            return _("It needs a right answer.")
        for turn in self.source:
            if turn == DELETED:
                return _("The turn that it was said in has been deleted.")
            if isinstance(turn, str) or not 1 <= turn <= len(script.turns):
                return _("No turn has the number {number}.", number=shorten(str(turn), 20))
        fact = Fact(**self.model_dump())
        if not script.lacks_answer(fact) or (reworded and self.source and not script.contradicts(fact)):
            return ""
        answer = shorten(self.expect[0], 60)
        if self.source:
            return _("Turn {turns} does not contain “{answer}”.", turns=self.cells["source"], answer=answer)
        return _("No turn contains “{answer}”.", answer=answer)


def _parse_cell(column: str, text: str) -> str | tuple[int | str, ...]:
    """Turn a cell's text into a field of `FactRow`: a question, turn numbers or alternative answers."""
    if column == "ask":
        return text.strip()
    if column == "source":
        return tuple(int(word) if word.isdecimal() else word for word in re.findall(r"[^\s,，、;]{1,99}", text))
    return tuple(answer.strip() for answer in text.split(SEPARATOR) if answer.strip())


def retyped_turn(turn: ScriptTurn | None, cells: Mapping[str, Any]) -> ScriptTurn | None:
    """Return the turn with a grid's edited cells applied, or None if the user's message is then empty."""
    fields = (turn.model_dump() if turn else {"user": ""}) | {
        name: cells[name] or None for name in ("user", "assistant") if name in cells
    }
    return ScriptTurn(**fields) if (fields["user"] or "").strip() else None


class Edit(Data):
    """One conversation, as the user has left it."""

    script: Script
    unfinished: tuple[FactRow, ...] = ()
    """The facts that have a problem. They are kept for the user to correct, but are not checked."""

    @model_validator(mode="before")
    @classmethod
    def _move_reviewed_into_script(cls, stored: Any) -> Any:
        """Open a stored edit that has its `reviewed` flag beside the script, and not in it."""
        if isinstance(stored, dict) and isinstance(stored.get("script"), dict) and stored.pop("reviewed", False):
            stored["script"]["reviewed"] = True
        return stored

    @property
    def rows(self) -> list[FactRow]:
        """Return all the facts as rows of the grid, with the unfinished ones last."""
        return [*(FactRow(**fact.model_dump()) for fact in self.script.facts), *self.unfinished]

    def with_texts(self, **texts: str) -> Self:
        """Return the edit with a new `title` or `system` prompt."""
        changes = {name: well_formed(text) for name, text in texts.items()}
        return self.model_copy(update={"script": self.script.model_copy(update=changes)})

    def _with_rows(self, rows: Iterable[FactRow]) -> "Edit":
        """Return the edit with these facts, marked as reviewed so that no more are found for it."""
        return self.with_script_and_rows(self.script.model_copy(update={"reviewed": True}), rows)

    def with_script_and_rows(self, script: Script, rows: Iterable[FactRow]) -> "Edit":
        """Return an edit of this script, with the rows split into facts that can be checked and unfinished ones.

        An answer may be in other words than its turns only if the fact came with the script like that. In a fact that
        was typed here, other words would hide a typing mistake.
        """
        reworded = {
            fact.expect
            for fact in self.script.facts
            if self.script.lacks_answer(fact) and not self.script.contradicts(fact)
        }
        problems = {row: row.problem(script, row.expect in reworded) for row in rows}
        facts = tuple(Fact(**row.model_dump()) for row in problems if not problems[row])
        unfinished = tuple(row for row in problems if problems[row])
        return Edit(script=script.model_copy(update={"facts": facts}), unfinished=unfinished)

    def with_facts(self, turns: Turns, before: Sequence[FactRow], after: Sequence[FactRow]) -> "Edit":
        """Apply one tab's change to the facts, and keep what other tabs have changed.

        Args:
            turns: The turns as that tab saw them. The rows' turn numbers refer to these.
            before: The tab's facts before its change.
            after: The tab's facts after its change.
        """
        numbers = {row + 1: place + 1 for row, place in _places(turns, self.script.turns).items()}
        before, after = (_renumbered(rows, numbers, len(turns)) for rows in (before, after))
        current = self.rows
        if {*current} == {*before}:
            return self._with_rows(after)
        still_wanted = [row for row in current if row in after or row not in before]
        return self._with_rows([*still_wanted, *(row for row in after if row not in before)])

    def with_proposal(self, turns: Turns, proposed: Sequence[FactRow]) -> "Edit":
        """Replace the found facts with those that a model proposed. The user's own facts stay."""
        users_facts = [row for row in self.rows if row.origin == "given"]
        answers = {row.expect for row in users_facts}
        return self._with_rows(users_facts).with_facts(
            turns, [], [row for row in proposed if row.expect not in answers]
        )

    def with_turns(self, before: Turns, after: Turns) -> "Edit":
        """Apply one tab's change to the turns, and renumber the facts to follow their turns.

        Args:
            before: The tab's turns before its change.
            after: The tab's turns after its change, row for row.
        """
        turns: list[ScriptTurn | None] = list(self.script.turns)
        places = _places(before, turns)
        for row, (old, new) in enumerate(zip_longest(before, after)):
            if old == new:
                continue
            if row not in places:
                turns.append(new)
            elif new is None:
                turns[places[row]] = None
            else:
                changes = {name: value for name, value in new if value != getattr(old, name)}
                turns[places[row]] = self.script.turns[places[row]].model_copy(update=changes)
        kept = {number: turn for number, turn in enumerate(turns, 1) if turn}
        if not kept:
            raise InputError(_("A conversation needs at least one turn."))
        numbers = {old: new for new, old in enumerate(kept, 1)}
        script = parse_script(dict(self.script) | {"turns": tuple(kept.values()), "facts": ()})
        edit = self.with_script_and_rows(script, _renumbered(self.rows, numbers, len(turns)))
        return edit.without_text_removed_from(self.script.turns)

    def without_text_removed_from(self, earlier_turns: Sequence[ScriptTurn]) -> "Edit":
        """Take what was edited out of the turns out of the quoted facts and the logged summaries too."""
        script = self.script
        if not (any(row.quote for row in self.rows) or (script.as_ran and script.as_ran.texts)):
            return self
        removed = RemovedText(earlier_turns, script.turns)
        if script.as_ran:
            texts = tuple(
                logged.model_copy(update={"text": removed.struck_from(logged.text)}) for logged in script.as_ran.texts
            )
            script = script.model_copy(update={"as_ran": script.as_ran.model_copy(update={"texts": texts})})
        rows = [kept for row in self.rows if (kept := _without_removed_text(row, removed))]
        if rows == self.rows:
            return self.model_copy(update={"script": script})
        return self.with_script_and_rows(script, rows)


def _without_removed_text(row: FactRow, removed: RemovedText) -> FactRow | None:
    """Return a fact that was taken from the turns without their removed text, or None if nothing of it is left."""
    if not row.quote:  # The user typed it.
        return row
    expect, stale = (tuple(text for text in texts if not removed.touches(text)) for texts in (row.expect, row.stale))
    if row.expect and not expect:
        if row.origin == "found":
            return None
        expect = row.expect  # The user accepted it, so it stays for them to correct. Downloads leave it out.
    quote = "" if removed.touches(row.quote) else row.quote
    # A question names its subject in the conversation's words, in quotation marks unless a model wrote it.
    subject = re.findall("“(.*?)”", row.ask) or ([] if quote else [row.ask])
    ask = removed.struck_from(row.ask) if removed.is_in(subject) else row.ask
    return row.model_copy(update={"ask": ask, "expect": expect, "stale": stale, "quote": quote})


def _places(seen: Turns, now: Turns) -> dict[int, int]:
    """Map the row of each turn that a tab has seen to that turn's index now. Turns that are gone are left out."""
    rows = [row for row, turn in enumerate(seen) if turn]
    # Messages are matched, not turns, so that a turn is still recognised when one of its two has been retyped.
    old, new = _messages(seen), _messages(now)
    if old == new:
        return {row: place for place, row in enumerate(rows)}
    places: dict[int, int] = {}
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal" or end - start == new_end - new_start:
            for old_message, new_message in zip(range(start, end), range(new_start, new_end), strict=True):
                last_matched = next(reversed(places.values()), -1)
                if new_message // 2 > last_matched:
                    places.setdefault(rows[old_message // 2], new_message // 2)
    return places


def _messages(turns: Turns) -> list[tuple[int, str | None]]:
    """List two messages for each turn, as (0, the user's text) and (1, the reply)."""
    return [message for turn in turns if turn for message in enumerate((turn.user, turn.assistant))]


def _renumbered(rows: Iterable[FactRow], numbers: Mapping[int, int], count: int) -> list[FactRow]:
    """Give facts their turns' new numbers. A found fact whose turn was deleted is dropped.

    Args:
        rows: The facts.
        numbers: The new number of each turn that remains, by its old number.
        count: How many turns there were. A number beyond that is a typing mistake, and stays as it is.
    """

    def moved(turn: int | str) -> int | str:
        return numbers.get(turn, DELETED) if isinstance(turn, int) and 1 <= turn <= count else turn

    renumbered = []
    for row in rows:
        source, used_in = tuple(map(moved, row.source)), row.used_at and moved(row.used_at[0])
        if row.origin == "given" or DELETED not in (*source, used_in):
            used_at = (used_in, row.used_at[1]) if row.used_at and used_in != DELETED else None
            renumbered.append(row.model_copy(update={"source": source, "used_at": used_at}))
    return renumbered


def file_name(title: str) -> str:
    """Make a safe name for a downloaded script from its title."""
    words = re.findall(r"\w+", title.lower())
    return f"{'-'.join(words)[:60].rstrip('-') or 'script'}.yaml"
