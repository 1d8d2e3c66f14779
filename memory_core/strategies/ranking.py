"""Which turns are worth recalling for a message, going by their words alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from itertools import chain, pairwise
from math import fsum, log, sqrt

from langchain_core.messages import AnyMessage

from memory_core.terms import content_words, terms
from memory_core.tokens import compact_json

FEW_TURNS = 8
RARITY = 1.4  # Above 1, one rare word outweighs several common ones.
PHRASE_SHARE = 0.2
NEIGHBOUR_SHARE = 0.3
FEEDBACK_TURNS = 8
FEEDBACK_SHARE = 0.35
WEAK_MATCH = 0.2  # The best direct match scores 1.
NOVELTY = 0.3
LENGTH_PENALTY = 0.7

# The terms of two words in a row, filler aside.
Phrase = tuple[frozenset[str], frozenset[str]]


@dataclass(frozen=True)
class TermProfile:
    terms: frozenset[str]
    counts: Counter[str]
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
    return TermProfile(frozenset(counts), counts, phrases, frozenset().union(*worded[-1]))


def rank(message: TermProfile, past: list[TermProfile], sizes: list[int]) -> list[int]:
    """Indexes of the turns that match, the best first and then the most useful for their size."""
    turns = [turn.terms for turn in past]
    spread = Counter(chain.from_iterable(turns))
    # A word that most turns have would match them all, and fill the budget for nothing.
    everywhere = {term for term, count in spread.items() if count > max(len(turns) / 2, FEW_TURNS)}
    turns = [turn - everywhere for turn in turns] if everywhere else turns
    weights = {term: log((len(turns) + 1) / (count + 0.5)) ** RARITY for term, count in spread.items()}
    # A bare "yes, do that" is about whatever came just before.
    asked = message.terms.intersection(spread) - everywhere or turns[-1]
    phrases = {phrase for phrase in message.phrases if everywhere.isdisjoint(chain(*phrase))}
    direct = _scaled(_matches(asked, phrases, past, weights))
    related = _scaled(_like_the_best(direct, turns, weights))
    scores = [own + FEEDBACK_SHARE * borrowed for own, borrowed in zip(direct, related, strict=True)]
    seen: set[str] = set()
    worth = {}
    for index, turn in enumerate(turns):
        if scores[index] > WEAK_MATCH:
            # Details are given where a subject first comes up, and a correction brings new words too.
            novelty = 1 + len(turn - seen) * len(turns) / len(spread)
            worth[index] = scores[index] * novelty**NOVELTY / sizes[index] ** LENGTH_PENALTY
        seen |= turn
    # However long the best match is, short and weak ones must not crowd it out.
    best = max(reversed(range(len(turns))), key=direct.__getitem__)
    return sorted(worth, key=lambda index: (index == best, worth[index], index), reverse=True)


def _matches(
    asked: frozenset[str], phrases: set[Phrase], past: list[TermProfile], weights: dict[str, float]
) -> list[float]:
    # Sets iterate differently in each process, and only fsum's result does not depend on the order.
    by_terms = [fsum(weights[term] * _damped(turn.counts[term]) for term in asked & turn.terms) for turn in past]
    by_phrases = _scaled([len(phrases & turn.phrases) for turn in past])
    bonus = PHRASE_SHARE * max(by_terms)
    scores = _with_neighbours([loose + bonus * exact for loose, exact in zip(by_terms, by_phrases, strict=True)])
    # A reply seldom repeats the words of the message that it answers.
    for index, (before, turn) in enumerate(pairwise(past), 1):
        if implied := (asked & before.closing) - turn.terms:
            scores[index] += NEIGHBOUR_SHARE * fsum(weights[term] for term in implied)
    return scores


def _damped(count: int) -> float:
    """Repeats count for less and less, as in BM25."""
    return 2 * count / (count + 1)


def _with_neighbours(scores: list[float]) -> list[float]:
    """An answer often sits a turn away from the words that name its subject."""
    around = zip([0.0, *scores], scores, [*scores[1:], 0.0], strict=False)
    return [own + NEIGHBOUR_SHARE * (before + after) for before, own, after in around]


def _like_the_best(scores: list[float], turns: list[frozenset[str]], weights: dict[str, float]) -> list[float]:
    """Relevance feedback: the best matches' other words find turns that put the subject differently."""
    best = nlargest(FEEDBACK_TURNS, range(len(turns)), key=scores.__getitem__)

    def lent(lenders: list[int]) -> dict[str, float]:
        found: dict[str, float] = {}
        for index in lenders:
            for term in turns[index]:
                found[term] = found.get(term, 0) + scores[index] * weights[term] ** 2 / sqrt(len(turns[index]))
        return found

    from_all, likeness = lent(best), []
    for index, turn in enumerate(turns):
        words = lent([other for other in best if other != index]) if index in best else from_all
        likeness.append(fsum(filter(None, map(words.get, turn))) / sqrt(len(turn) or 1))
    return likeness


def _scaled(scores: list[float]) -> list[float]:
    best = max(scores) or 1.0
    return [score / best for score in scores]
