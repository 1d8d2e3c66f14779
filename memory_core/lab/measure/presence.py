"""Records when each message entered and left a run's requests, so that no check has to read every request."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

from memory_core.records.record import Part, Parts
from memory_core.records.transcript import Sent, Transcript, count_said

Place = tuple[Literal["said", "other"], int]
"""Where a message is in a transcript: the name of its list, and its index there."""
Changes = dict[Place, list[int]]
"""For each message, the positions of the requests at which it entered, left, entered again, and so on."""


class Presence:
    """Tells which of a run's requests held a message. A request's position is its index in `requests`."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self.requests = transcript.requests
        self.first_cut = first_cut(self.requests)
        """The position of the first request that lacks or alters a message, or else the number of requests."""
        self._replies = [sent.request.reply for sent in self.requests]

    @cached_property
    def in_requests(self) -> Changes:
        """Return when each message entered and left the requests."""
        return _changes(self._edits_to_requests())

    @cached_property
    def within_reach(self) -> Changes:
        """Return when each message came within, and went out of, the reach of the model's look-ups."""
        return _changes(pairwise([(), *map(self._transcript.within_reach, self.requests)]))

    @cached_property
    def prompt_texts(self) -> list[int]:
        """Return the indexes in `Transcript.other` of the system prompts and tool definitions."""
        return [index for index, text in enumerate(self._transcript.other) if text.role in ("system", "schemas")]

    def holds(self, position: int, place: Place) -> bool:
        """Return whether the request at a position holds a message, unaltered."""
        if position < self.first_cut and place[0] == "said":  # A run that cuts nothing needs no index.
            return place[1] < self._replies[position]
        # Entering and leaving alternate, so after an odd number of changes the message is in.
        return bisect_right(self.in_requests.get(place, ()), position) % 2 == 1

    def first_after(self, said_index: int) -> int:
        """Return the position of the first request that was made after a message was said."""
        return bisect_right(self._replies, said_index)

    def _edits_to_requests(self) -> Iterator[tuple[Parts, Parts]]:
        """Yield the parts that each request dropped and added. The opening that it shares with the last is skipped."""
        history: Parts = ()
        preamble: list[Part] = []
        for sent in self.requests:
            yield (*preamble, *history[sent.request.reused :]), (*sent.preamble, *sent.request.parts)
            history, preamble = sent.history, sent.preamble


def _changes(edits: Iterable[tuple[Parts, Parts]]) -> Changes:
    """Work out when each message entered and left, given the parts that were dropped and added at each position."""
    copies: dict[Place, int] = defaultdict(int)
    changes = defaultdict(list)
    for position, (dropped, added) in enumerate(edits):
        if dropped == added:
            continue
        for place, difference in _differences(dropped, added):
            was_held = copies[place] > 0
            copies[place] += difference
            if was_held != (copies[place] > 0):
                changes[place].append(position)
    return dict(changes)


def _differences(dropped: Parts, added: Parts) -> Iterator[tuple[Place, int]]:
    """Yield each message of which an edit changed the number of copies, and by how many.

    Ranges are compared by their ends, so a window that slides costs only the messages at its edges.
    """
    texts: dict[int, int] = defaultdict(int)
    edges: dict[int, int] = defaultdict(int)
    for sign, parts in ((-1, dropped), (1, added)):
        for part in parts:
            if isinstance(part, int):
                texts[part] += sign
            else:
                edges[part[0]] += sign
                edges[part[1]] -= sign
    yield from ((("other", index), difference) for index, difference in texts.items() if difference)
    difference = 0
    for start, stop in pairwise(sorted(edges)):
        difference += edges[start]
        if difference:
            yield from ((("said", index), difference) for index in range(start, stop))


def said_in(parts: Parts) -> set[int]:
    """Return the indexes of the said messages that are among some parts, unaltered."""
    return set[int]().union(*(range(*part) for part in parts if not isinstance(part, int)))


def first_cut(requests: Sequence[Sent]) -> int:
    """Return the position of the first request that lacks or alters a said message, or else the number of requests."""
    cuts = (position for position, sent in enumerate(requests) if count_said(sent.history) < sent.request.reply)
    return next(cuts, len(requests))
