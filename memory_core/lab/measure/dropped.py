"""Noticing a server that drops old messages without a word, from the input tokens that it reports."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from memory_core.middleware.tokens import MESSAGE_OVERHEAD, REQUEST_OVERHEAD
from memory_core.records.record import Message, Parts
from memory_core.records.transcript import Sent, Transcript, count_messages
from memory_core.text.language import _

# The least that another tokenizer could report for each of our tokens: of ASCII text, and of other text.
CERTAIN = (0.7, 0.45)
LIKELY = (0.95, 0.6)
SLACK = 40
GROWTH = 100
WINDOWS = [2**power for power in range(9, 18)]


@dataclass(frozen=True)
class Dropped:
    sent: int
    read: int
    turn: int

    @property
    def message(self) -> str:
        return _(
            "The server read only {read} of about {sent} tokens, and dropped older messages without saying so. "
            "Raise its context length (OLLAMA_CONTEXT_LENGTH on Ollama), or choose a smaller budget.",
            read=f"{self.read:,}",
            sent=f"{self.sent:,}",
        )


@dataclass(frozen=True)
class _Reading:
    request: Sent
    model: str
    sent: int
    text: int
    """Without tool definitions and each message's overhead, which some servers do not count."""
    foreign: int
    read: int
    cached: int

    @property
    def fills_a_window(self) -> bool:
        return any(0.88 * size <= self.read <= size for size in WINDOWS)

    def below(self, shares: tuple[float, float]) -> bool:
        slack = 0 if self.fills_a_window else SLACK
        return self.read + slack < shares[0] * (self.text - self.foreign) + shares[1] * self.foreign


def dropped_history(transcript: Transcript, since: int = 0) -> Dropped | None:
    """The latest request, in turn `since` or later, of which the server read far less than it was sent."""
    readings = list(_readings(transcript))
    found = None
    for model in dict.fromkeys(reading.model for reading in readings):
        for reading in _short([reading for reading in readings if reading.model == model]):
            if reading.request.turn >= max(since, found.turn if found else 0):
                found = Dropped(reading.sent, reading.read, reading.request.turn)
    return found


def _short(readings: list[_Reading]) -> Iterator[_Reading]:
    if any(r.cached > r.read or (r.cached and r.below(LIKELY) and not r.fills_a_window) for r in readings):
        readings = [replace(r, read=r.read + r.cached) for r in readings]  # The total may leave out cached tokens.
    # A thrifty tokenizer falls short at every size, and a full context window only at its own.
    thrifty = any(r.below(LIKELY) and not r.fills_a_window and not r.below(CERTAIN) for r in readings)
    fullest: _Reading | None = None
    for reading in readings:
        if fullest and not _continues(reading.request.history, fullest.request.history):
            fullest = None
        grown = reading.text - fullest.text if fullest else 0
        stalled = fullest and grown >= GROWTH and reading.read - fullest.read < grown / 4
        if (
            reading.below(CERTAIN)
            or (reading.fills_a_window and reading.below(LIKELY) and not thrifty)
            or (stalled and (reading.fills_a_window or reading.read < reading.sent))
        ):
            yield reading
        if not fullest or (not stalled and reading.read - fullest.read >= grown / 4):
            fullest = reading


def _continues(later: Parts, earlier: Parts) -> bool:
    if not earlier or len(later) < len(earlier) or later[: len(earlier) - 1] != earlier[:-1]:
        return False
    old, new = earlier[-1], later[len(earlier) - 1]
    return old == new or (isinstance(old, tuple) and isinstance(new, tuple) and old[0] == new[0] and old[1] < new[1])


def _readings(transcript: Transcript) -> Iterator[_Reading]:
    foreign_before: list[int] = []
    for turn in transcript.turns:
        for sent in turn.sent:
            usage, system = sent.request.usage, sent.request.system
            if not usage or not usage.reported:
                continue
            foreign_before = foreign_before or [0, *accumulate(map(_foreign, transcript.said))]
            parts = sent.history if system is None else (system, *sent.history)
            tokens = transcript.tokens(parts)
            foreign = (
                _foreign(transcript.other[p]) if isinstance(p, int) else foreign_before[p[1]] - foreign_before[p[0]]
                for p in parts
            )
            yield _Reading(
                sent,
                turn.record.model,
                REQUEST_OVERHEAD + tokens + transcript.tokens([sent.request.schemas]),
                tokens - MESSAGE_OVERHEAD * count_messages(parts),
                sum(foreign),
                usage.input_tokens,
                usage.cached_tokens or 0,
            )


def _foreign(message: Message) -> int:
    """About how many of its tokens are not ASCII, where tokenizers differ most."""
    text = message.searchable
    return min(message.tokens - MESSAGE_OVERHEAD, len(text) - len(text.encode("ascii", "ignore")))
