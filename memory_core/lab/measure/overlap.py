"""What each request has in common with earlier ones, in whole messages. No provider's rules enter here."""

from typing import NamedTuple

from memory_core.records.record import Part
from memory_core.records.transcript import Sent, Transcript

OTHERS = -1
"""Stands for the requests of other conversations, which send the same system prompt and tools."""
NOBODY = -2


class Overlap(NamedTuple):
    """Requests are numbered from 0."""

    preamble_from: int
    """The latest request with the same system prompt and tools."""
    extends: int
    """The longest earlier request that this one begins with, whole."""
    reply_tokens: int
    """The size of that request's reply, if it comes next."""
    shared: list[tuple[int, int]]
    """Earlier requests and the tokens of opening shared with each: ever shorter, and ever more recent."""


class Overlaps:
    """A tree of every request so far, whose edges are parts, so a long range costs one step."""

    def __init__(self, transcript: Transcript, preamble: list[Part]) -> None:
        self._transcript = transcript
        self._nodes: dict[tuple[int, Part], int] = {}
        self._reach: dict[tuple[int, int], list[tuple[int, int]]] = {}
        """For a node and the start of an edge: how far requests went along it, ever less far and more recent."""
        self._ends: dict[tuple[int, int], dict[int, int]] = {}
        """The same edges, with the request that ended at each stop."""
        self._replies: list[int] = []
        self._preambles = {tuple(preamble): OTHERS}
        self._walk(preamble, OTHERS, ends=False)

    def send(self, sent: Sent) -> Overlap:
        number, preamble = len(self._replies), tuple(sent.preamble)
        preamble_from = self._preambles.get(preamble, NOBODY)
        self._replies.append(sent.request.reply)
        if sent.request.usage is None:  # The log stopped before it, so it wrote nothing.
            return Overlap(NOBODY, NOBODY, 0, [])
        if preamble_from != OTHERS:
            self._preambles[preamble] = number
        return Overlap(preamble_from, *self._walk([*preamble, *sent.history], number, ends=True))

    def _walk(self, prompt: list[Part], number: int, ends: bool) -> tuple[int, int, list[tuple[int, int]]]:
        node = tokens = reply_tokens = 0
        extends = NOBODY
        shared: dict[int, int] = {}
        for place, part in enumerate(prompt, 1):
            # A text that nobody said is an edge of length one, below zero.
            start, stop = (-part - 2, -part - 1) if isinstance(part, int) else part
            size = self._transcript.tokens([part])
            reach = self._reach.setdefault((node, start), [])
            while reach:
                far, earlier = reach[-1]
                shared[earlier] = tokens + (size if far >= stop else self._transcript.tokens([(start, far)]))
                if far <= stop:
                    reach.pop()
                if far >= stop:
                    break
            reach.append((stop, number))
            if ended := self._ends.get((node, start)):
                end = next((end for end in range(stop, start, -1) if end in ended), None)
                if end is not None:
                    extends = ended[end]
                    follows = end == self._replies[extends] and end < stop
                    reply_tokens = self._transcript.said[end].tokens if follows else 0
            if ends and place == len(prompt):
                self._ends.setdefault((node, start), {})[stop] = number
            node = self._nodes.setdefault((node, part), len(self._nodes) + 1)
            tokens += size
        return extends, reply_tokens, sorted(shared.items())
