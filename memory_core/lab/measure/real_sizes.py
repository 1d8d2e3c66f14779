"""Works out each message's size in the provider's own tokens, from how a log's billed input grew."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import log
from statistics import median
from typing import NamedTuple

from memory_core.lab.measure.histories import extends
from memory_core.lab.measure.prices import token_ratio
from memory_core.logs.logged_usage import LoggedUsage
from memory_core.middleware.tokens import MESSAGE_OVERHEAD
from memory_core.records.record import Part
from memory_core.records.transcript import Sent, Transcript

LOWEST_RATIO, HIGHEST_RATIO = 0.6, 3.0
"""No tokenizer gives fewer or more tokens than this for one of ours."""
SMALLEST_SAMPLE = 100
"""Text of fewer tokens says more about a provider's framing than about its tokenizer."""
SMALL_SHRINK = 0.05
"""A request that shrinks by less is put down to a change in the system prompt, or to thinking that left it."""
MANY_SMALL_SHRINKS = 0.15
"""Small shrinks that add up to this share of a request are a window that slides."""


class CountedRequest(NamedTuple):
    """Pairs a logged request with its usage."""

    sent: Sent
    usage: LoggedUsage


@dataclass(frozen=True)
class RealSizes:
    """Holds what each of a log's messages weighed in the requests that held it."""

    ratio: float
    """The provider's tokens for one of ours, for text that the log never sent."""
    said: Sequence[int]
    """The size of each said message, by its place in the conversation. A reply's size includes its thinking."""
    thinking: Sequence[int]
    """The part of each reply that the log does not show, and that later requests still held."""
    other: Sequence[int]
    """The sizes of the texts that nobody said, such as summaries."""
    unseen_cuts: Sequence[int]
    """For each counted request, the tokens that its agent had removed without the log showing which."""
    typical_thinking: int
    """The thinking that one of its replies usually left behind."""
    result_framing: int
    """What a tool's result weighs beyond its text, however short that is made."""


def real_sizes(transcript: Transcript, requests: Sequence[CountedRequest]) -> RealSizes:
    """Share the growth of the billed input among the messages that each request added.

    Args:
        transcript: The run that the log holds.
        requests: Its requests that have a count, in order. There is at least one.
    """
    sizer = _Sizer(transcript, _token_ratio_in_log(transcript, requests))
    shrinks = [sizer.add(request) for request in requests]
    window_slides = any(
        small > MANY_SMALL_SHRINKS * request.usage.input_tokens
        for (_large, small), request in zip(shrinks, requests, strict=True)
    )
    framings = [
        size - sizer.ratio * message.tokens
        for size, message in zip(sizer.said, transcript.said, strict=True)
        if message.role == "tool" and message.tokens < SMALLEST_SAMPLE
    ]
    return RealSizes(
        ratio=sizer.ratio,
        said=sizer.said,
        thinking=sizer.thinking,
        other=sizer.other,
        unseen_cuts=[large + small if window_slides else large for large, small in shrinks],
        typical_thinking=round(median(sizer.thinking[request.sent.request.reply] for request in requests)),
        result_framing=round(min(max(median(framings or [0]), 0), SMALLEST_SAMPLE)),
    )


def _token_ratio_in_log(transcript: Transcript, requests: Sequence[CountedRequest]) -> float:
    """Find the provider's tokens for one of ours: the median over the log's steps, weighted by their size."""
    expected, samples = token_ratio(requests[0].usage.model), []
    for before, request in pairwise(requests):
        reply, growth = before.sent.request.reply, request.usage.input_tokens - before.usage.input_tokens
        added = transcript.tokens([(reply, request.sent.request.reply)])
        after_reply = added - transcript.said[reply].tokens
        if after_reply >= SMALLEST_SAMPLE and extends(before.sent.history, request.sent.history):
            # The reply's thinking either left the request or stayed in it, and the likelier ratio tells which.
            ratios = [growth / added, (growth - before.usage.output_tokens - MESSAGE_OVERHEAD) / after_reply]
            if plausible := [ratio for ratio in ratios if LOWEST_RATIO <= ratio <= HIGHEST_RATIO]:
                samples.append((min(plausible, key=lambda ratio: abs(log(ratio / expected))), after_reply))
    samples.sort()
    weights = list(accumulate(weight for _, weight in samples))
    middle = (ratio for (ratio, _), weight in zip(samples, weights, strict=True) if 2 * weight >= weights[-1])
    return next(middle, expected)


class _Sizer:
    """Goes through the requests in order, and sizes each message when it is first sent."""

    def __init__(self, transcript: Transcript, ratio: float) -> None:
        self.ratio = ratio
        self.said = [round(ratio * message.tokens) for message in transcript.said]
        self.other = [round(ratio * text.tokens) for text in transcript.other]
        self.thinking = [0] * len(self.said)
        self._previous: CountedRequest | None = None
        self._sized_texts: set[int] = set()
        self._replies_with_thinking: list[int] = []
        self._head = 0
        """What each request holds beside its messages: the system prompt, the tools, and all that the log omits."""
        self._large_shrinks = self._small_shrinks = 0

    def add(self, request: CountedRequest) -> tuple[int, int]:
        """Size the messages that a request is the first to hold, so that they add up to its billed input.

        Return the tokens that the request lacks without explanation: those lost in large steps, and in small ones.
        """
        previous, history, billed = self._previous, request.sent.history, request.usage.input_tokens
        self._previous = request
        first_new = previous.sent.request.reply if previous else 0
        new_messages = [
            place for part in history if isinstance(part, tuple) for place in range(max(part[0], first_new), part[1])
        ]
        new_texts = [part for part in history if isinstance(part, int) and part not in self._sized_texts]
        self._sized_texts.update(new_texts)
        # The surplus is what was billed beyond our estimate. It is negative when less was billed.
        if previous and extends(previous.sent.history, history):
            estimate = sum(self.said[place] for place in new_messages) + sum(self.other[place] for place in new_texts)
            surplus = billed - previous.usage.input_tokens - estimate
        else:
            self._large_shrinks, self._small_shrinks, self._replies_with_thinking = 0, 0, []
            surplus = billed - self._head - sum(map(self._size, history))
            if surplus < -SMALL_SHRINK * billed:  # The cut took input that the log omits, as in a resumed session.
                dropped = min(-surplus, self._head)
                self._head, surplus = self._head - dropped, surplus + dropped
        if previous is None:
            self._head = max(surplus, 0)
            self._spread(min(surplus, 0), new_messages)
        elif request.usage.model != previous.usage.model:  # Another tokenizer counts the old messages differently too.
            self._head += surplus
        elif surplus < 0:
            shrink = self._explain_deficit(-surplus, new_messages, starts_turn=request.sent.turn != previous.sent.turn)
            if shrink > SMALL_SHRINK * billed:
                self._large_shrinks += shrink
            else:
                self._small_shrinks += shrink
        elif new_texts:
            self.other[new_texts[0]] += surplus
        else:
            self._assign_surplus(surplus, new_messages, previous)
        return self._large_shrinks, self._small_shrinks

    def _size(self, part: Part) -> int:
        """Return the size, as known so far, of one part of a history."""
        return self.other[part] if isinstance(part, int) else sum(self.said[part[0] : part[1]])

    def _assign_surplus(self, surplus: int, new_messages: list[int], previous: CountedRequest) -> None:
        """Count a surplus as the last reply's thinking, as far as its output allows, and the rest as what followed."""
        reply = previous.sent.request.reply
        following = [place for place in new_messages if place != reply]
        if reply in new_messages:
            visible, output = self.said[reply] - self.ratio * MESSAGE_OVERHEAD, previous.usage.output_tokens
            # Claude Code often logs the output count from the start of the stream, which says nothing.
            is_known = output >= LOWEST_RATIO * visible and bool(following)
            thinking = min(surplus, max(0, round(output - visible))) if is_known else surplus
            self.thinking[reply] += thinking
            self.said[reply] += thinking
            self._replies_with_thinking.append(reply)
            surplus -= thinking
        self._spread(surplus, following)

    def _explain_deficit(self, deficit: int, new_messages: list[int], starts_turn: bool) -> int:
        """Put a lack of growth down to thinking that left the request, or to the tokenizer. Return what remains."""
        leeway = (1 - LOWEST_RATIO) * sum(self.said[place] for place in new_messages)
        while deficit and self._replies_with_thinking and (starts_turn or deficit > leeway):
            # Thinking that is sent only for a while is no part of its message, so every strategy pays for it.
            reply = self._replies_with_thinking[-1]
            dropped = min(deficit, self.thinking[reply])
            self.thinking[reply] -= dropped
            self.said[reply] -= dropped
            deficit -= dropped
            if not self.thinking[reply]:
                self._replies_with_thinking.pop()
        if deficit > leeway:
            return deficit
        self._spread(-deficit, new_messages)
        return 0

    def _spread(self, tokens: int, places: list[int]) -> None:
        """Add tokens to some messages in proportion to their sizes."""
        left = sum(self.said[place] for place in places)
        for place in places:
            share = round(tokens * self.said[place] / left) if left else 0
            tokens, left = tokens - share, left - self.said[place]
            self.said[place] += share
