"""The words of a history's turns, as arrays that grow with it, so that a request does not read them all again."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
from langchain_core.messages import AnyMessage

from memory_core.middleware.tokens import compact_json
from memory_core.middleware.words import content_words, terms

Array = np.ndarray[Any, Any]
# The terms of two words in a row, filler aside.
Phrase = tuple[frozenset[str], frozenset[str]]


@dataclass(frozen=True)
class TermProfile:
    counts: dict[str, int]
    """Sorted, so that sums over them come out the same in every process."""
    phrases: frozenset[Phrase]
    closing: frozenset[str]
    """The last message's terms."""


def profile_of(messages: Sequence[AnyMessage]) -> TermProfile:
    texts = [compact_json(call["args"]) for message in messages if message.type == "ai" for call in message.tool_calls]
    texts += [message.content if isinstance(message.content, str) else str(message.text) for message in messages]
    return _profile_of_texts(*texts)


@lru_cache(maxsize=8192)
def _profile_of_texts(*texts: str) -> TermProfile:
    worded = [[terms(word) for word in content_words(text)] for text in texts]
    counts = Counter(term for words in worded for word in words for term in word)
    phrases = frozenset(chain.from_iterable(map(pairwise, worded)))
    return TermProfile(dict(sorted(counts.items())), phrases, frozenset().union(*worded[-1]))


@dataclass(frozen=True)
class Postings:
    """A row for each term, or phrase, of each turn. Ids are given in order of first use."""

    ids: dict[Hashable, int] = field(default_factory=dict)
    rows: Array = field(default_factory=lambda: np.zeros((5, 0), dtype=np.intp))
    """The turn, the id, its count, whether the turn's last message has it, and whether no earlier turn does."""

    def extended(self, entries: Iterable[tuple[int, Hashable, int, bool]]) -> "Postings":
        ids, added = dict(self.ids), []
        for turn, key, count, closing in entries:
            added.append((turn, ids.get(key, len(ids)), count, closing, key not in ids))
            ids.setdefault(key, len(ids))
        return Postings(ids, np.hstack([self.rows, np.array(added, dtype=np.intp).reshape(-1, 5).T]))

    def marking(self, keys: Iterable[Hashable]) -> Array:
        """True at their ids."""
        marked = np.zeros(len(self.ids), dtype=bool)
        marked[[self.ids[key] for key in keys if key in self.ids]] = True
        return marked


@dataclass(frozen=True)
class TurnIndex:
    turns: int = 0
    words: Postings = field(default_factory=Postings)
    phrases: Postings = field(default_factory=Postings)

    def extended(self, turns: Sequence[Sequence[AnyMessage]]) -> "TurnIndex":
        added = list(enumerate(map(profile_of, turns), self.turns))
        words = ((n, term, count, term in one.closing) for n, one in added for term, count in one.counts.items())
        phrases = ((n, phrase, 1, False) for n, one in added for phrase in one.phrases)
        return TurnIndex(self.turns + len(added), self.words.extended(words), self.phrases.extended(phrases))
