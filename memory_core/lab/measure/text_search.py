"""Finds which of many texts contain a string, with one scan in place of a loop over the texts."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate


class TextSearch:
    """Searches a list of texts for exact strings, which must have no line break."""

    def __init__(self, texts: Iterable[str]) -> None:
        lines = [f"{text}\n" for text in texts]
        self._joined = "".join(lines)
        self._starts = [0, *accumulate(map(len, lines))]

    def containing(self, string: str) -> Iterator[int]:
        """Yield the index of each text that contains the string, in order."""
        offset = self._joined.find(string)
        while offset >= 0:
            following = bisect_right(self._starts, offset)
            yield following - 1
            offset = self._joined.find(string, self._starts[following])

    def last_containing(self, string: str, before: int) -> int | None:
        """Return the index of the last text that contains the string, among those before an index."""
        offset = self._joined.rfind(string, 0, self._starts[before])
        return bisect_right(self._starts, offset) - 1 if offset >= 0 else None
