"""The requests behind a log's replies: the pauses between them, and what they were billed."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from memory_core.logs.readers.log import BilledTokens

_DAY = 86400


@dataclass(slots=True)
class LoggedRequest:
    time: float | None = None
    """When it was sent: as logged, or else the time of what prompted it, or else the time of its reply."""
    tokens: list[BilledTokens] = field(default_factory=list)
    is_answered: bool = False


class Clock:
    def __init__(self) -> None:
        self._last: float | None = None

    def pauses(self, requests: list[LoggedRequest]) -> list[float | None]:
        """For the next turn's requests. Within a turn, a gap that spans a request of unknown time is unknown."""
        pauses, previous = [], self._last
        for request in requests:
            pauses.append(None if request.time is None or previous is None else _gap(previous, request.time))
            previous = request.time
            self._last = self._last if previous is None else previous
        return pauses


def _gap(earlier: float, later: float) -> float | None:
    if earlier < _DAY and later < _DAY:  # Times of day, which start again at midnight.
        return (later - earlier) % _DAY
    is_comparable = min(earlier, later) >= _DAY and later - earlier < 1e9 - 1
    return round(max(later - earlier, 0), 3) if is_comparable else None


def billed(requests: list[LoggedRequest]) -> dict[str, Any] | None:
    """Only when every request has its count, because a part would pass for the whole."""
    if not requests or not all(request.tokens for request in requests):
        return None
    counts = [tokens for request in requests for tokens in request.tokens]
    cached = [tokens.cached for tokens in counts if tokens.cached is not None]
    written = [tokens.written for tokens in counts if tokens.written is not None]
    return {
        "model": Counter(tokens.model for tokens in counts).most_common(1)[0][0],
        "input_tokens": sum(tokens.input for tokens in counts),
        "output_tokens": sum(tokens.output for tokens in counts),
        "cached_tokens": sum(cached) if cached else None,
        "cache_write_tokens": sum(written) if written else None,
    }
