"""Notices a server that silently drops old messages, from the input tokens that it reports."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from memory_core.lab.measure.histories import extends
from memory_core.middleware.tokens import MESSAGE_OVERHEAD, REQUEST_OVERHEAD
from memory_core.records.record import Message, Parts
from memory_core.records.transcript import Sent, Transcript, count_messages
from memory_core.text.language import _

# The least that another tokenizer reports for each of our tokens: of ASCII text, and of other text.
# A count below the first pair is certainly short, and one below the second is probably so.
CERTAINLY_SHORT = (0.7, 0.45)
PROBABLY_SHORT = (0.95, 0.6)
SLACK_TOKENS = 40
TELLTALE_GROWTH = 100
"""A request that grows by this many tokens must show it in the server's count."""
WINDOWS = [2**power for power in range(9, 18)]
"""The common sizes of a context window."""


@dataclass(frozen=True)
class Dropped:
    """Holds the tokens that were sent and read in a request that the server shortened."""

    sent: int
    read: int
    turn: int

    @property
    def message(self) -> str:
        """Return the warning to show, which says how to stop the server from dropping messages."""
        return _(
            "The server read only {read} of about {sent} tokens, and dropped older messages without saying so. "
            "Raise its context length (OLLAMA_CONTEXT_LENGTH on Ollama), or choose a smaller budget.",
            read=f"{self.read:,}",
            sent=f"{self.sent:,}",
        )


@dataclass(frozen=True)
class _Measurement:
    """Holds our count of one request's tokens, and the server's."""

    request: Sent
    model: str
    sent: int
    text: int
    """The tokens sent, without tool definitions and each message's overhead, which some servers do not count."""
    non_ascii: int
    read: int
    """The input tokens that the server reported."""
    cached: int

    @property
    def fills_a_window(self) -> bool:
        """Return whether the server's count is just under a common size of context window."""
        return any(0.88 * size <= self.read <= size for size in WINDOWS)

    def is_below(self, shares: tuple[float, float]) -> bool:
        """Return whether the server's count is below some shares of the ASCII tokens and the other tokens."""
        slack = 0 if self.fills_a_window else SLACK_TOKENS
        return self.read + slack < shares[0] * (self.text - self.non_ascii) + shares[1] * self.non_ascii


def dropped_history(transcript: Transcript, since: int = 0) -> Dropped | None:
    """Return the latest request, in turn `since` or later, of which the server read far less than it was sent."""
    measurements = list(_measurements(transcript))
    latest = None
    for model in dict.fromkeys(measured.model for measured in measurements):
        for measured in _shortened_requests([measured for measured in measurements if measured.model == model]):
            if measured.request.turn >= max(since, latest.turn if latest else 0):
                latest = Dropped(measured.sent, measured.read, measured.request.turn)
    return latest


def _shortened_requests(measurements: list[_Measurement]) -> Iterator[_Measurement]:
    """Yield the measurements of one model's requests that show dropped history."""
    if any(map(_leaves_out_cached_tokens, measurements)):
        measurements = [replace(measured, read=measured.read + measured.cached) for measured in measurements]
    # A thrifty tokenizer falls short at every size, and a full context window only at its own.
    has_thrifty_tokenizer = any(
        measured.is_below(PROBABLY_SHORT) and not measured.fills_a_window and not measured.is_below(CERTAINLY_SHORT)
        for measured in measurements
    )
    fullest: _Measurement | None = None  # The last measurement of this history at which the server's count still grew.
    for measured in measurements:
        if fullest and not _continues(measured.request.history, fullest.request.history):
            fullest = None
        growth = measured.text - fullest.text if fullest else 0
        count_kept_up = fullest is None or measured.read - fullest.read >= growth / 4
        has_stalled = growth >= TELLTALE_GROWTH and not count_kept_up
        is_short_at_a_window = (
            measured.fills_a_window and measured.is_below(PROBABLY_SHORT) and not has_thrifty_tokenizer
        )
        has_stalled_short = has_stalled and (measured.fills_a_window or measured.read < measured.sent)
        if measured.is_below(CERTAINLY_SHORT) or is_short_at_a_window or has_stalled_short:
            yield measured
        if count_kept_up:
            fullest = measured


def _leaves_out_cached_tokens(measured: _Measurement) -> bool:
    """Return whether a server's input count seems not to include the tokens that it read from its cache."""
    is_short = measured.is_below(PROBABLY_SHORT) and not measured.fills_a_window
    return measured.cached > measured.read or (measured.cached > 0 and is_short)


def _continues(later: Parts, earlier: Parts) -> bool:
    """Return whether a history begins with the whole of an earlier one that is not empty."""
    return bool(earlier) and extends(earlier, later)


def _measurements(transcript: Transcript) -> Iterator[_Measurement]:
    """Yield a measurement for each request whose size the server reported."""
    non_ascii_before: list[int] = []
    for turn in transcript.turns:
        for sent in turn.sent:
            usage, system = sent.request.usage, sent.request.system
            if not usage or not usage.reported:
                continue
            non_ascii_before = non_ascii_before or [0, *accumulate(map(_non_ascii_tokens, transcript.said))]
            parts = sent.history if system is None else (system, *sent.history)
            tokens = transcript.tokens(parts)
            non_ascii = (
                _non_ascii_tokens(transcript.other[part])
                if isinstance(part, int)
                else non_ascii_before[part[1]] - non_ascii_before[part[0]]
                for part in parts
            )
            yield _Measurement(
                request=sent,
                model=turn.record.model,
                sent=REQUEST_OVERHEAD + tokens + transcript.tokens([sent.request.schemas]),
                text=tokens - MESSAGE_OVERHEAD * count_messages(parts),
                non_ascii=sum(non_ascii),
                read=usage.input_tokens,
                cached=usage.cached_tokens or 0,
            )


def _non_ascii_tokens(message: Message) -> int:
    """Estimate how many of a message's tokens are not ASCII, where tokenizers differ most."""
    text = message.searchable
    return min(message.tokens - MESSAGE_OVERHEAD, len(text) - len(text.encode("ascii", "ignore")))
