"""Which turns are worth recalling for a message, going by their words alone."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from memory_core.lab.strategies.turn_index import Array, TermProfile, TurnIndex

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
    """Indexes of the turns that match, the best first and then the most useful for their size."""
    turn, term, _, _, is_new = past.words.rows
    spread = np.bincount(term, minlength=len(past.words.ids))
    # A word that most turns have would match them all, and fill the budget for nothing.
    telling = spread <= max(past.turns / 2, FEW_TURNS)
    weights = np.log((past.turns + 1) / (spread + 0.5)) ** RARITY * telling
    asked = past.words.marking(message.counts) & telling
    if not asked.any():  # A bare "yes, do that" is about whatever came just before.
        asked[term[turn == past.turns - 1]] = True
    common = {word for word in message.counts if word in past.words.ids and not telling[past.words.ids[word]]}
    phrases = past.phrases.marking(phrase for phrase in message.phrases if common.isdisjoint(chain(*phrase)))
    direct = _scaled(_matches(asked & telling, phrases, past, weights))
    scores = direct + FEEDBACK_SHARE * _scaled(_like_the_best(direct, past, weights))
    # Details are given where a subject first comes up, and a correction brings new words too.
    new_words = np.bincount(turn, is_new * telling[term], past.turns)
    worth = scores * (1 + new_words * past.turns / max(len(spread), 1)) ** NOVELTY / np.power(sizes, LENGTH_PENALTY)
    # However long the best match is, short and weak ones must not crowd it out.
    worth[past.turns - 1 - np.argmax(direct[::-1])] = np.inf
    order = np.argsort(worth.round(12), kind="stable")[::-1]
    return [int(index) for index in order[scores[order] > WEAK_MATCH]]


def _matches(asked: Array, phrases: Array, past: TurnIndex, weights: Array) -> Array:
    turn, term, count, closing, _ = past.words.rows[:, asked[past.words.rows[1]]]
    damped = 2 * count / (count + 1)  # Repeats count for less and less, as in BM25.
    loose = np.bincount(turn, weights[term] * damped, past.turns)
    exact = np.bincount(past.phrases.rows[0][phrases[past.phrases.rows[1]]], minlength=past.turns)
    own = loose + PHRASE_SHARE * loose.max() * _scaled(exact)
    # An answer often sits a turn away from the words that name its subject.
    around = np.concatenate([[0], own[:-1]]) + np.concatenate([own[1:], [0]])
    # A reply seldom repeats the words of the message that it answers.
    pairs = turn * len(weights) + term
    implied = (closing > 0) & ~np.isin(pairs + len(weights), pairs)
    answered = np.bincount(turn[implied] + 1, weights[term[implied]], past.turns + 1)[:-1]
    scores: Array = own + NEIGHBOUR_SHARE * (around + answered)
    return scores


def _like_the_best(scores: Array, past: TurnIndex, weights: Array) -> Array:
    """Relevance feedback: the best matches' other words find turns that put the subject differently."""
    turn, term = past.words.rows[:2]
    lengths = np.sqrt(np.maximum(np.bincount(turn, (weights > 0)[term], past.turns), 1))
    is_best = np.zeros(past.turns, dtype=bool)
    is_best[np.argsort(-scores, kind="stable")[:FEEDBACK_TURNS]] = True
    lending = np.flatnonzero(is_best[turn])
    lent = (scores / lengths)[turn[lending]] * weights[term[lending]] ** 2
    borrowed = np.bincount(term[lending], lent, len(weights))[term].astype(float)
    borrowed[lending] -= lent  # No turn borrows from itself.
    likeness: Array = np.bincount(turn, borrowed, past.turns) / lengths
    return likeness


def _scaled(scores: Array) -> Array:
    """Rounded, so that scores which are equal but for the order of a sum stay equal."""
    scaled: Array = (scores / (scores.max() or 1.0)).round(12)
    return scaled
