"""Defines the table of a run's requests: the numbers that any pricing needs, with no text and no prices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from memory_core.lab.measure.real_sizes import RealSizes

Action = Literal["", "cut", "summarised"]
ACTIONS: tuple[Action, ...] = ("", "cut", "summarised")
"""What a strategy can do before a request. A turn is labelled with the last of these that it has."""
MissCause = Literal["first request", "break", "model changed", "history cut", "text changed", "unknown"]


@dataclass(frozen=True, slots=True)
class BilledRequest:
    """Holds what a log knows about one of its requests. Every strategy's request at that step inherits it."""

    model: str
    cache_provider: str
    lifetime: float
    """Whose cache rules it was billed under, and for how many seconds that cache lasted."""
    input_tokens: int
    output_tokens: int
    read: int | None
    written: int | None
    """Tokens read from and written to the cache. None where the log does not say."""
    hour_share: float
    """The share of the writes that were for an hour."""
    head_tokens: int
    """The input that belongs to no message: the system prompt, the tools, and whatever else the log omits."""
    extends: bool
    """Whether it began with the whole of the previous request."""
    was_warm: bool
    """Whether it read most of the previous request, however long the pause had been."""
    cause: MissCause
    """Why it missed the cache, if it did."""
    expected_read: float | None = None
    """What the provider's rules say that it should have read."""
    summary_call: tuple[int, int] | None = None
    """The input and output tokens of a summary that was written for it."""


@dataclass(frozen=True)
class LoggedRun:
    """Holds all that a log's usage tells about its conversation."""

    sizes: RealSizes
    counted: Sequence[Sequence[tuple[str, int]]]
    """For each turn, the role of each message and its size by our own count."""
    steps: Sequence[Sequence[Sequence[BilledRequest]]]
    """For each turn and each of its steps, the requests that were billed: usually one."""
    first: BilledRequest
    """The first request that was billed."""
    preamble_tokens: int
    """The system prompt and tools that the log shows, by our own count."""
    has_hour_cache: bool
    caching_was_off: bool
    """Whether the provider caches only on request, and the agent never asked."""

    @property
    def has_unseen_cuts(self) -> bool:
        """Return whether the log's agent removed history without the log showing which."""
        return any(self.sizes.unseen_cuts)


class RequestLine(NamedTuple):
    """Describes one request.

    The sizes that are priced are in the provider's tokens if there is a log with usage, and otherwise in ours.
    """

    turn: int
    pause: float | None
    """Seconds since the previous request. None when that is not known."""
    billed: bool
    """False when the log stopped before the reply, or has no usage for the request."""
    head_tokens: int
    """The input that belongs to no message, such as the system prompt and the tools."""
    history_tokens: int
    output_tokens: int
    reported_input: int | None
    """The input as the provider counted it. The output is then the provider's count too."""
    reported_cached_tokens: int | None

    head_number: int
    """Equal for requests with the same system prompt and tools. The first request's is 0."""
    shared_tokens: int
    """The opening that its history has in common with the previous such request and its reply."""
    extends: bool
    """Whether it begins with the whole of the previous request."""
    reply_tokens: int
    blocks: int
    """The places in its history that a cache's look-back counts."""

    sent_messages: int
    sent_tokens: int
    stored_messages: int
    stored_tokens: int
    """The history that was sent, and the one that was stored after the request, by our own count."""
    action: Action
    over_budget: bool
    """Whether the current turn alone was larger than the strategy's token budget."""
    look_up: bool
    """Whether the model answered it by looking up shelved text."""
    seconds: float | None
    """How long the turn took. Only the last request of a turn that a real model answered has it."""

    summary_calls: tuple[tuple[int, int], ...] = ()
    """The input and output tokens of each summary that was written for it."""
    logged: BilledRequest | None = None
    """The log's request at the same step."""
    shares_logged_miss: bool = False
    """Whether it is sent when the log's request was, and so finds the cache as that one did."""
    repeats: bool = False
    """Whether it is a further request for the same reply."""


@dataclass(frozen=True, slots=True)
class RequestTable:
    """Holds a line for each of a run's requests. `price_requests` in costing.py prices them."""

    lines: tuple[RequestLine, ...] = ()
    log: LoggedRun | None = None
    """The usage of the log that the run replays, if it has any."""
    summaries_reported: bool = False
    """Whether the sizes of the summariser's calls are the provider's own."""
    uncached: bool = False
    """Whether it is the run of a log whose agent never asked for caching."""
    break_share: float | None = None
    """The share of turns that followed a break in the replay, for a strategy that acts on breaks."""
    breaks: tuple[int, ...] = ()
    """The numbers of those turns."""

    @property
    def timed(self) -> bool:
        """Return whether any pause is known."""
        return any(line.pause is not None for line in self.lines[1:])

    @property
    def steps(self) -> int:
        """Return the number of requests, without look-ups and repeats."""
        return sum(not (line.look_up or line.repeats) for line in self.lines)
