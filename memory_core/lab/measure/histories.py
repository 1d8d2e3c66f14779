"""Compares the histories of requests. A history is a list of parts: ranges of said messages, and other texts."""

from bisect import bisect_right
from collections.abc import Sequence

from memory_core.records.record import Part, Parts


def with_message(history: Parts, index: int) -> Parts:
    """Return a history with one more said message at its end."""
    last = history[-1] if history else None
    if isinstance(last, tuple) and last[1] == index:
        return (*history[:-1], (last[0], index + 1))
    return (*history, (index, index + 1))


def extends(earlier: Parts, later: Parts) -> bool:
    """Return whether a history begins with the whole of an earlier one."""
    if not earlier or len(later) < len(earlier):
        return not earlier
    last, same_place = earlier[-1], later[len(earlier) - 1]
    if isinstance(last, tuple) and isinstance(same_place, tuple):
        same_place = (same_place[0], min(same_place[1], last[1]))
    return last == same_place and earlier[:-1] == later[: len(earlier) - 1]


def common_opening(first: Parts, second: Parts) -> Parts:
    """Return the longest opening that two histories share."""
    for place, (part, counterpart) in enumerate(zip(first, second, strict=False)):
        if part != counterpart:
            if isinstance(part, tuple) and isinstance(counterpart, tuple) and part[0] == counterpart[0]:
                return (*first[:place], (part[0], min(part[1], counterpart[1])))
            return first[:place]
    return first[: len(second)]


def holds_all(parts: Parts, wanted: Sequence[Part]) -> bool:
    """Return whether `parts` hold, unaltered, every said message in `wanted`."""
    # Ranges that touch are merged first, since a wanted range may span several.
    starts: list[int] = []
    stops: list[int] = []
    for start, stop in sorted(part for part in parts if isinstance(part, tuple)):
        if stops and start <= stops[-1]:
            stops[-1] = max(stops[-1], stop)
        else:
            starts.append(start)
            stops.append(stop)
    ranges = (part for part in wanted if isinstance(part, tuple) and part[0] < part[1])
    for start, stop in ranges:
        enclosing = bisect_right(starts, start) - 1
        if enclosing < 0 or stop > stops[enclosing]:
            return False
    return True
