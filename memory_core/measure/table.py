"""The turn table: sizes, usage and cost, derived from a thread's records."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from memory_core.measure.cache import PrefixCache
from memory_core.measure.prices import Pricing
from memory_core.records import OFFLINE, Usage
from memory_core.tokens import REQUEST_OVERHEAD
from memory_core.transcript import Sent, Transcript, Turn, count_messages, holds


@dataclass(frozen=True)
class Row:
    turn: int
    stored_messages: int
    stored_tokens: int
    sent_messages: int
    sent_tokens: int
    model_calls: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    reported_cached_tokens: int | None
    summary_input_tokens: int
    summary_output_tokens: int
    token_source: Literal["reported", "counted"]
    seconds: float | None
    cost_usd: float | None
    cache_write_tokens: int
    largest_prompt: int
    action: Literal["", "cut", "summarised"]
    over_budget: bool
    """The current turn alone was larger than the token budget."""


def total(costs: Iterable[float | None]) -> float | None:
    """One unknown cost makes the sum unknown."""
    known = 0.0
    for cost in costs:
        if cost is None:
            return None
        known += cost
    return known


def turn_table(transcript: Transcript, pricing: Pricing) -> list[Row]:
    cache = PrefixCache(transcript)
    if transcript.turns:
        cache.send(transcript.turns[0].sent[0].preamble)  # Other conversations keep these warm.
    rows = []
    for before, turn in zip([None, *transcript.turns], transcript.turns, strict=False):
        billed = [
            (usage, *_cache_use(transcript, cache, sent, usage, pricing))
            for sent in turn.sent
            if (usage := sent.request.usage)
        ]
        record, history = turn.record, turn.sent[-1].history
        costs = [pricing.agent.cost(u.input_tokens, u.output_tokens, read, new) for u, read, new in billed]
        costs += [pricing.summariser.cost(u.input_tokens, u.output_tokens) for u in record.summaries]
        usages = [usage for usage, _, _ in billed]
        reported_hits = [usage.cached_tokens for usage in usages if usage.cached_tokens is not None]
        live = record.model != OFFLINE and not transcript.said[turn.said[-1]].recorded
        rows.append(
            Row(
                turn=turn.number,
                stored_messages=count_messages(record.stored),
                stored_tokens=transcript.tokens(record.stored),
                sent_messages=count_messages(history),
                sent_tokens=transcript.tokens(history),
                model_calls=len(usages),
                input_tokens=sum(usage.input_tokens for usage in usages),
                output_tokens=sum(usage.output_tokens for usage in usages),
                cached_tokens=sum(read for _, read, _ in billed),
                reported_cached_tokens=sum(reported_hits) if reported_hits else None,
                summary_input_tokens=sum(usage.input_tokens for usage in record.summaries),
                summary_output_tokens=sum(usage.output_tokens for usage in record.summaries),
                token_source="reported" if usages and all(u.reported for u in usages) else "counted",
                seconds=record.seconds if live else None,
                cost_usd=total(costs) if pricing.agent.tiers else None,
                cache_write_tokens=sum(written for _, _, written in billed),
                largest_prompt=max((usage.input_tokens for usage in usages), default=0),
                action="summarised" if record.summaries else "cut" if _was_cut(before, turn) else "",
                over_budget=_over_budget(transcript, turn),
            )
        )
    return rows


def _cache_use(
    transcript: Transcript, cache: PrefixCache, sent: Sent, usage: Usage, pricing: Pricing
) -> tuple[int, int]:
    """Tokens read from the cache, and written to it."""
    if not pricing.caching:
        return 0, 0
    prompt = [*sent.preamble, *sent.history]
    # A provider's tokenizer may differ from ours, so the hit is taken as a share of its count.
    read = cache.send(prompt) * usage.input_tokens // (REQUEST_OVERHEAD + transcript.tokens(prompt))
    minimum = pricing.agent.cache_minimum
    read = read if read >= minimum else 0
    return read, usage.input_tokens - read if usage.input_tokens >= minimum else 0


def _was_cut(before: Turn | None, turn: Turn) -> bool:
    """Whether something that the model saw, or said, in the previous turn is no longer sent."""
    if before is None:
        return False
    history = turn.sent[-1].history
    ranges = [part for part in history if not isinstance(part, int)]
    seen = [part for part in before.sent[-1].history if not isinstance(part, int)]
    still_sent = all(
        sum(max(0, min(stop, b) - max(start, a)) for a, b in ranges) == stop - start for start, stop in seen
    )
    return not (still_sent and holds(history, before.said[-1]))


def _over_budget(transcript: Transcript, turn: Turn) -> bool:
    budget = None if turn.record.settings.get("max_turns") else turn.record.settings.get("max_tokens")
    return isinstance(budget, int) and transcript.tokens([(turn.said[0], turn.said[-1])]) > budget


def token_split(transcript: Transcript, sent: Sent) -> dict[str, int]:
    """A request's counted tokens, by what they were spent on."""
    request = sent.request
    summary = sum(message.tokens for message in transcript.summaries(sent.history))
    return {
        "System prompt": transcript.tokens([request.system]) - request.memory_tokens + REQUEST_OVERHEAD,
        "Tools": transcript.tokens([request.schemas]),
        "Long-term memory": request.memory_tokens,
        "Summary": summary,
        "History": transcript.tokens(sent.history) - summary,
    }
