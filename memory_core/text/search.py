"""Finds which of many texts contain a string, without reading all of them again for each of many strings."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

SEARCHES_WITHOUT_INDEX = 200
"""Up to this many searches take less time than building the index would."""


class TextSearch:
    """Searches a list of texts for exact strings.

    The first searches read every text. Later ones use an index of short pieces of the texts, and read only the texts
    that share a rare piece with the string. The results are the same either way.

    Args:
        texts: The texts to search.
        piece_length: The length of a piece. Longer pieces are rarer.
        step: How far apart the indexed pieces start. A larger step makes a smaller index. Strings that are shorter
            than `piece_length + step - 1` cannot use the index.
    """

    def __init__(self, texts: Iterable[str], piece_length: int = 4, step: int = 1) -> None:
        self._texts, self._piece_length, self._step = list(texts), piece_length, step
        self._searches = 0

    def containing(self, string: str) -> Iterator[int]:
        """Yield the index of each text that contains the string, in order."""
        return (index for index in self._candidates(string) if string in self._texts[index])

    def last_containing(self, string: str, before: int) -> int | None:
        """Return the index of the last text that contains the string, among those before an index."""
        candidates = self._candidates(string)
        earlier = candidates[: bisect_left(candidates, before)]
        return next((index for index in reversed(earlier) if string in self._texts[index]), None)

    def _candidates(self, string: str) -> Sequence[int]:
        """Return, in order, the indexes of the texts that may contain the string."""
        self._searches += 1
        if self._searches <= SEARCHES_WITHOUT_INDEX or len(string) < self._piece_length + self._step - 1:
            return range(len(self._texts))
        # Wherever the string stands in a text, its pieces from one of these offsets are among the text's own.
        candidates: set[int] = set()
        for offset in range(self._step):
            holders = [self._texts_by_piece.get(piece, []) for piece in self._pieces(string[offset:])]
            of_rarest_piece = min(holders, key=len)
            candidates.update(of_rarest_piece)
        return sorted(candidates)

    @cached_property
    def _texts_by_piece(self) -> dict[str, list[int]]:
        """Return the indexes of the texts that have each piece."""
        texts_by_piece = defaultdict(list)
        for index, text in enumerate(self._texts):
            for piece in self._pieces(text):
                texts_by_piece[piece].append(index)
        return texts_by_piece

    def _pieces(self, text: str) -> set[str]:
        """Return the pieces that start at every step of a text."""
        length = self._piece_length
        return {text[start : start + length] for start in range(0, len(text) - length + 1, self._step)}
