"""Turns the times of a conversation's requests into the pauses between them."""

from collections.abc import Iterable

_DAY = 86400


class Clock:
    """Remembers the latest known time, so that a conversation's turns can be given to it one after another."""

    def __init__(self) -> None:
        self._last_time: float | None = None

    def pauses(self, times: Iterable[float | None]) -> list[float | None]:
        """Return the seconds before each of the next turn's requests, given their times. None means unknown.

        Within a turn, the pause after a request of unknown time is unknown. A turn's first pause runs from the last
        known time.
        """
        pauses, previous = [], self._last_time
        for time in times:
            pauses.append(None if time is None or previous is None else _seconds_between(previous, time))
            previous = time
            if time is not None:
                self._last_time = time
        return pauses


def _seconds_between(earlier: float, later: float) -> float | None:
    """Return the seconds between two times, or None if one has a date and the other has not."""
    if earlier < _DAY and later < _DAY:  # Times of day, which start again at midnight.
        return (later - earlier) % _DAY
    # A script cannot hold a pause of more than nine digits.
    is_comparable = min(earlier, later) >= _DAY and later - earlier < 1e9 - 1
    return round(max(later - earlier, 0), 3) if is_comparable else None
