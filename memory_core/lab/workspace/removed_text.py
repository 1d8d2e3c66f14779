"""Finds the text that an edit took out of a conversation, so that no copy of it stays anywhere else in the script."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from memory_core.logs.script import ScriptTurn
from memory_core.text.matching import UNSPACED

# A word keeps its inner marks, as an address or a number has them. Chinese is compared a character at a time.
_LETTERS = rf"[^\W{UNSPACED}]+"
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTERS}(?:[-.@/:']{_LETTERS})*")
_UNSPACED_RUN = re.compile(rf"[{UNSPACED}]+")


class RemovedText:
    """What stood in a conversation's turns before an edit, and stands in none of them after it."""

    def __init__(self, before: Sequence[ScriptTurn], after: Sequence[ScriptTurn]) -> None:
        """Compare the turns before and after the edit. Spaced text goes by words, and unspaced text by phrases."""
        old, new = ([text for turn in turns for text in turn.texts()] for turns in (before, after))
        old_texts, new_texts = set(old), set(new)
        self._changed = "\n".join(text for text in old if text not in new_texts)
        self._remaining = "\n".join(new)
        self._words = _words(self._changed) - _words(self._remaining) if self._changed else set()
        retyped = "\n".join(text for text in new if text not in old_texts)
        self._phrases = {run for run in _deleted_runs(self._changed, retyped) if run not in self._remaining}

    def touches(self, quote: str) -> bool:
        """Return whether a quote from the turns is no longer whole in them."""
        return bool(quote) and quote not in self._remaining and (quote in self._changed or self.is_in([quote]))

    def is_in(self, texts: Iterable[str]) -> bool:
        """Return whether any of the texts holds a removed word or phrase."""
        return any(self.struck_from(text) != text for text in texts)

    def struck_from(self, text: str) -> str:
        """Return the text with an ellipsis in place of each removed word."""
        for phrase in sorted(self._phrases, key=len, reverse=True):
            text = text.replace(phrase, "…")
        return _WORD.sub(lambda word: "…" if word[0].casefold() in self._words else word[0], text)


def _words(text: str) -> set[str]:
    """Return a text's words, casefolded. Chinese and Japanese characters are left out."""
    return {word.casefold() for word in _WORD.findall(text) if not _UNSPACED_RUN.match(word)}


def _deleted_runs(old: str, new: str) -> set[str]:
    """Return the stretches of Chinese or Japanese that were deleted, since no spaces show where their words end."""
    old, new = (" ".join(_UNSPACED_RUN.findall(text)) for text in (old, new))
    changes = SequenceMatcher(None, old, new).get_opcodes()
    return {run for kind, start, end, _from, _to in changes if kind != "equal" for run in old[start:end].split()}
