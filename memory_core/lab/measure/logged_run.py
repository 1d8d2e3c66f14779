"""Reads what a log's usage tells about its conversation: real sizes, models, and where the cache was missed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from math import inf

from memory_core.lab.measure.costing import price_requests
from memory_core.lab.measure.histories import extends
from memory_core.lab.measure.prices import Pricing, list_price
from memory_core.lab.measure.real_sizes import SMALLEST_SAMPLE, CountedRequest, RealSizes, real_sizes
from memory_core.lab.measure.request_table import BilledRequest, LoggedRun, MissCause
from memory_core.lab.measure.table_building import build_table
from memory_core.logs.logged_usage import AsRan, LoggedRequest, LoggedUsage
from memory_core.middleware.tokens import REQUEST_OVERHEAD
from memory_core.records.record import Parts
from memory_core.records.transcript import Transcript


def read_usage(transcript: Transcript, ran: AsRan) -> LoggedRun:
    """Work out all that a log's usage tells.

    Args:
        transcript: The run that the log holds, with one request for each of `ran.requests`.
        ran: The log's usage.
    """
    usages = [list(_billed_usages(ran, request)) for request in ran.requests]
    all_usages = [usage for step in usages for usage in step]
    counted = [
        CountedRequest(sent, _smallest_request(step))
        for sent, step in zip(transcript.requests, usages, strict=True)
        if step
    ]
    sizes = real_sizes(transcript, counted)

    prices = tuple(list_price(*name) for name in dict.fromkeys((usage.model, usage.provider) for usage in all_usages))
    pricing = Pricing(agent=prices[0], summariser=prices[0], logged_models=prices, logged_lifetimes=True)
    written = sum(usage.cache_write_tokens or 0 for usage in all_usages)
    has_hour_cache = 2 * sum(usage.hour_write_tokens for usage in all_usages) > written > 0
    used_cache = bool(written) or any(usage.cached_tokens for usage in all_usages)
    reports_no_caching = not used_cache and any(usage.cached_tokens is not None for usage in all_usages)

    steps = iter(_billed_steps(transcript, usages, sizes, pricing, has_hour_cache, used_cache))
    by_turn = [[next(steps) for _ in turn.sent] for turn in transcript.turns]
    log = LoggedRun(
        sizes=sizes,
        counted=[[(message.role, message.tokens) for message in turn.record.said] for turn in transcript.turns],
        steps=by_turn,
        first=next(billed for turn in by_turn for step in turn for billed in step),
        preamble_tokens=transcript.tokens(transcript.requests[0].preamble),
        has_hour_cache=has_hour_cache,
        caching_was_off=reports_no_caching and all(price.cache.provider == "Anthropic" for price in prices),
    )
    # Pricing the log once shows what each request should have read from the cache, had it followed the rules.
    priced = price_requests(build_table(transcript, log, is_from_log=True), pricing)
    reads = (request.read for request in priced if request.line.billed)
    expected = [
        [[replace(billed_request, expected_read=next(reads)) for billed_request in step] for step in turn]
        for turn in by_turn
    ]
    return replace(log, steps=expected)


def _billed_usages(ran: AsRan, request: LoggedRequest) -> Iterator[LoggedUsage]:
    """Yield the usage of each billed request of a step. Counts that were stored as a sum are shared out evenly."""
    for usage in ran.usages(request):
        calls = min(usage.calls, 100) or 1
        counts = {name: count for name, count in usage if name.endswith("_tokens") and count}
        for call in range(calls):
            share = usage.model_copy(update={name: (count + call) // calls for name, count in counts.items()})
            if share.input_tokens:
                yield share


def _smallest_request(step: Sequence[LoggedUsage]) -> LoggedUsage:
    """Pick the request that held just the step's history. Others held a part of the reply, or came before a summary."""
    return min(step, key=lambda usage: usage.input_tokens)


def _billed_steps(
    transcript: Transcript,
    usages: Sequence[Sequence[LoggedUsage]],
    sizes: RealSizes,
    pricing: Pricing,
    has_hour_cache: bool,
    used_cache: bool,
) -> Iterator[list[BilledRequest]]:
    """Describe the billed requests of each step.

    Args:
        transcript: The run that the log holds.
        usages: For each step, the usage of each request that was billed.
        sizes: The real size of each message.
        pricing: The list prices of the log's models, which give their cache rules.
        has_hour_cache: Whether most of what the log wrote was cached for an hour.
        used_cache: Whether any request read or wrote the cache. A missing count of reads then means none.
    """
    size_before = [0, *accumulate(sizes.said)]
    unseen_cuts = iter(sizes.unseen_cuts)
    previous: BilledRequest | None = None
    previous_history: Parts = ()
    previous_cut_tokens, waited = 0, 0.0
    for sent, step in zip(transcript.requests, usages, strict=True):
        waited += sent.request.pause or 0
        history = sum(
            sizes.other[part] if isinstance(part, int) else size_before[part[1]] - size_before[part[0]]
            for part in sent.history
        )
        cut_tokens = next(unseen_cuts) if step else previous_cut_tokens
        billed = []
        for place, usage in enumerate(step):
            cache = pricing.price_of(usage.model, has_hour_cache).cache
            size = usage.input_tokens
            is_cut = not extends(previous_history, sent.history) or cut_tokens > previous_cut_tokens
            is_before_cut = is_cut and place < step.index(_smallest_request(step))
            # The head is the input that belongs to no message, such as the system prompt and the tools.
            head = size - REQUEST_OVERHEAD - history + cut_tokens
            if previous and is_before_cut:
                head = previous.head_tokens
            read = min(usage.cached_tokens or 0, size) if used_cache or usage.cached_tokens is not None else None
            written = None if usage.cache_write_tokens is None else min(usage.cache_write_tokens, size - (read or 0))
            summary_call = (usage.summary_input_tokens, usage.summary_output_tokens)
            request = BilledRequest(
                model=usage.model,
                cache_provider=cache.provider,
                lifetime=inf if cache.lifetime is None else cache.lifetime,
                input_tokens=size,
                output_tokens=usage.output_tokens,
                read=read,
                written=None if read is None else written,
                hour_share=min(usage.hour_write_tokens / written, 1) if written else 0,
                head_tokens=head,
                extends=is_before_cut or not is_cut,
                was_warm=previous is not None and 2 * (read or 0) > head + previous.input_tokens,
                cause="first request",
                summary_call=summary_call if usage.summary_input_tokens else None,
            )
            previous = replace(request, cause=_miss_cause(request, previous, waited)) if previous else request
            if not is_before_cut:
                previous_history, previous_cut_tokens = sent.history, cut_tokens
            waited = 0.0
            billed.append(previous)
        yield billed


def _miss_cause(request: BilledRequest, previous: BilledRequest, waited: float) -> MissCause:
    """Return the likeliest cause of a cache miss at this request, whether or not it had one."""
    if request.model != previous.model:
        return "model changed"
    if waited > request.lifetime and not request.was_warm:
        return "break"
    if not request.extends:
        return "history cut"
    return "text changed" if previous.head_tokens - request.head_tokens >= SMALLEST_SAMPLE else "unknown"
