"""Simulating a provider's prompt cache: exact prefixes, in whole messages, that never expire."""

from memory_core.records import Part
from memory_core.transcript import Transcript


class PrefixCache:
    """A tree of every request so far, whose edges are parts, so a long range costs one step."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._nodes: dict[tuple[int, Part], int] = {}
        self._furthest: dict[tuple[int, int], int] = {}

    def send(self, prompt: list[Part]) -> int:
        """Stores the prompt, and gives the tokens of its longest prefix that was already there."""
        node, hit = 0, 0
        for part in prompt:
            if isinstance(part, int):
                hit += self._transcript.tokens([part]) if (node, part) in self._nodes else 0
            else:
                start, stop = part
                furthest = self._furthest.get((node, start), start)
                hit += self._transcript.tokens([(start, min(stop, furthest))])
                self._furthest[node, start] = max(stop, furthest)
            node = self._nodes.setdefault((node, part), len(self._nodes) + 1)
        return hit
