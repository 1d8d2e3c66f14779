"""Ranking earlier turns by how well their words match a message.

A term is held only as its hash, so an index that outlives its conversation holds none of its text.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

import numpy as np
from langchain_core.messages import AnyMessage

from memory_core.middleware.blocks import compact_json, readable
from memory_core.middleware.words import terms_by_word

Array = np.ndarray[Any, Any]
Phrase = tuple[tuple[int, ...], tuple[int, ...]]
"""The terms of two words in a row, filler aside."""


@dataclass(frozen=True)
class TermProfile:
    """The hashed terms of some messages."""

    counts: dict[int, int]
    """How often each term occurs, in alphabetical order, so that sums come out the same in every process."""
    phrases: frozenset[Phrase]
    closing: frozenset[int]
    """The last message's terms."""


def profile_of(messages: Sequence[AnyMessage]) -> TermProfile:
    """Collect the terms of the messages' texts and of their calls' arguments."""
    texts = [compact_json(call["args"]) for message in messages if message.type == "ai" for call in message.tool_calls]
    words_by_text = [terms_by_word(text) for text in [*texts, *map(readable, messages)]]
    counts = Counter(term for words in words_by_text for word in words for term in word)
    hashed = [[tuple(map(hash, word)) for word in words] for words in words_by_text]
    return TermProfile(
        {hash(term): count for term, count in sorted(counts.items())},
        frozenset(chain.from_iterable(map(pairwise, hashed))),
        frozenset().union(*hashed[-1]),
    )


@dataclass(frozen=True)
class Postings:
    """A row for each term, or each phrase, of each turn."""

    hashes: Array = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    """The distinct terms or phrases, sorted."""
    ids: Array = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    """The id of each of `hashes`. Ids are given in order of first use."""
    rows: Array = field(default_factory=lambda: np.zeros((5, 0), dtype=np.int64))
    """The turn, the id, its count, whether the turn's last message has it, and whether no earlier turn does."""

    def extended(self, entries: Iterable[tuple[int, int, int, bool]]) -> "Postings":
        """Return these postings with more rows, each given as its turn, hash, count and place in the last message."""
        turns, hashed, counts, in_last_message = np.array(list(entries), dtype=np.int64).reshape(-1, 4).T
        distinct, first_rows = np.unique(hashed, return_index=True)
        is_new = ~self._find(distinct)[1]
        places, new_rows = np.searchsorted(self.hashes, distinct[is_new]), first_rows[is_new]
        hashes = np.insert(self.hashes, places, distinct[is_new])
        ids = np.insert(self.ids, places, len(self.ids) + new_rows.argsort().argsort())
        is_first_use = np.bincount(new_rows, minlength=len(hashed))
        added = np.array([turns, ids[np.searchsorted(hashes, hashed)], counts, in_last_message, is_first_use])
        return Postings(hashes, ids, np.hstack([self.rows, added]))

    def marking(self, hashes: Iterable[int]) -> Array:
        """Return an array over the ids, which is True for those of `hashes`."""
        places, is_known = self._find(np.fromiter(hashes, dtype=np.int64))
        marked = np.zeros(len(self.ids), dtype=bool)
        marked[self.ids[places[is_known]]] = True
        return marked

    def _find(self, wanted: Array) -> tuple[Array, Array]:
        """Return where each wanted hash belongs in `hashes`, and whether it is there."""
        places = np.searchsorted(self.hashes, wanted)
        return places, np.searchsorted(self.hashes, wanted, side="right") > places


@dataclass(frozen=True)
class TurnIndex:
    """The terms and phrases of a conversation's turns."""

    turns: int = 0
    words: Postings = field(default_factory=Postings)
    phrases: Postings = field(default_factory=Postings)

    def extended(self, turns: Iterable[TermProfile]) -> "TurnIndex":
        """Return this index with more turns at its end."""
        added = list(enumerate(turns, self.turns))
        words = (
            (turn, term, count, term in profile.closing)
            for turn, profile in added
            for term, count in profile.counts.items()
        )
        phrases = ((turn, hash(phrase), 1, False) for turn, profile in added for phrase in profile.phrases)
        return TurnIndex(self.turns + len(added), self.words.extended(words), self.phrases.extended(phrases))


FEW_TURNS = 8
RARITY = 1.4  # Above 1, one rare word outweighs several common ones.
PHRASE_SHARE = 0.2
NEIGHBOUR_SHARE = 0.3
FEEDBACK_TURNS = 8
FEEDBACK_SHARE = 0.35
WEAK_MATCH = 0.2  # The best direct match scores 1.
NOVELTY = 0.3
LENGTH_PENALTY = 0.7


def rank(message: TermProfile, past: TurnIndex, sizes: Sequence[int]) -> list[int]:
    """Return the indexes of the turns that match, the best first and then the most useful for their size."""
    turn, term, _, _, is_new = past.words.rows
    turns_with_term = np.bincount(term, minlength=len(past.words.ids))
    # A word that most turns have would match them all, and fill the budget for nothing.
    is_distinctive = turns_with_term <= max(past.turns / 2, FEW_TURNS)
    weights = np.log((past.turns + 1) / (turns_with_term + 0.5)) ** RARITY * is_distinctive
    asked = past.words.marking(message.counts) & is_distinctive
    if not asked.any():  # A bare "yes, do that" is about whatever came just before.
        asked[term[turn == past.turns - 1]] = True
    common = set(past.words.hashes[~is_distinctive[past.words.ids]].tolist())
    phrases = past.phrases.marking(hash(phrase) for phrase in message.phrases if common.isdisjoint(chain(*phrase)))
    direct = _scaled(_matches(asked & is_distinctive, phrases, past, weights))
    scores = direct + FEEDBACK_SHARE * _scaled(_like_the_best(direct, past, weights))
    # Details are given where a subject first comes up, and a correction brings new words too.
    new_words = np.bincount(turn, is_new * is_distinctive[term], past.turns)
    value_per_token = (
        scores
        * (1 + new_words * past.turns / max(len(turns_with_term), 1)) ** NOVELTY
        / np.power(sizes, LENGTH_PENALTY)
    )
    # However long the best match is, short and weak ones must not crowd it out.
    value_per_token[past.turns - 1 - np.argmax(direct[::-1])] = np.inf
    order = np.argsort(value_per_token.round(12), kind="stable")[::-1]
    return [int(index) for index in order[scores[order] > WEAK_MATCH]]


def _matches(asked: Array, phrases: Array, past: TurnIndex, weights: Array) -> Array:
    """Score each turn for the asked terms and phrases that it, or a turn beside it, holds."""
    turn, term, count, in_last_message, _ = past.words.rows[:, asked[past.words.rows[1]]]
    damped = 2 * count / (count + 1)  # Repeats count for less and less, as in BM25.
    word_scores = np.bincount(turn, weights[term] * damped, past.turns)
    phrase_counts = np.bincount(past.phrases.rows[0][phrases[past.phrases.rows[1]]], minlength=past.turns)
    direct = word_scores + PHRASE_SHARE * word_scores.max() * _scaled(phrase_counts)
    # An answer often sits a turn away from the words that name its subject.
    neighbours = np.concatenate([[0], direct[:-1]]) + np.concatenate([direct[1:], [0]])
    # A reply seldom repeats the words of the message that it answers.
    pairs = turn * len(weights) + term  # One number for each turn and term. Adding len(weights) gives the next turn's.
    implied = (in_last_message > 0) & ~np.isin(pairs + len(weights), pairs)
    answered = np.bincount(turn[implied] + 1, weights[term[implied]], past.turns + 1)[:-1]
    scores: Array = direct + NEIGHBOUR_SHARE * (neighbours + answered)
    return scores


def _like_the_best(scores: Array, past: TurnIndex, weights: Array) -> Array:
    """Score each turn for the words that it shares with the best matches. This is relevance feedback."""
    turn, term = past.words.rows[:2]
    lengths = np.sqrt(np.maximum(np.bincount(turn, (weights > 0)[term], past.turns), 1))
    is_best = np.zeros(past.turns, dtype=bool)
    is_best[np.argsort(-scores, kind="stable")[:FEEDBACK_TURNS]] = True
    best_rows = np.flatnonzero(is_best[turn])
    # Each of the best turns lends weight to its terms, and every turn that has such a term borrows that weight.
    lent = (scores / lengths)[turn[best_rows]] * weights[term[best_rows]] ** 2
    borrowed = np.bincount(term[best_rows], lent, len(weights))[term].astype(float)
    borrowed[best_rows] -= lent  # No turn borrows from itself.
    likeness: Array = np.bincount(turn, borrowed, past.turns) / lengths
    return likeness


def _scaled(scores: Array) -> Array:
    """Scale the best score to 1, and round, so that scores which are equal but for the order of a sum stay equal."""
    scaled: Array = (scores / (scores.max() or 1.0)).round(12)
    return scaled
