"""The turn table: sizes, usage and cost, derived from a run's ledger."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from typing import Any, Literal, NamedTuple

from memory_core.lab.measure.cache import cache_use
from memory_core.lab.measure.ledger import ACTIONS, UNKNOWN, Ledger, LedgerLine, ledger_of
from memory_core.lab.measure.prices import Price, Pricing
from memory_core.logs.script import LoggedRequest
from memory_core.middleware.tokens import REQUEST_OVERHEAD
from memory_core.records.transcript import Sent, Transcript
from memory_core.text.language import N_

LOOK_UP_TOKENS, LOOK_UP_CALL_TOKENS = 1000, 25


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
    look_ups: int


@dataclass(frozen=True)
class RequestRow(Row):
    request: int
    """From 1, through the whole conversation."""


class _Priced(NamedTuple):
    entry: LedgerLine
    read: float
    written: float
    helper_calls: list[tuple[int, int]]
    cost: float | None


def total(costs: Iterable[float | None]) -> float | None:
    """One unknown cost makes the sum unknown."""
    known = 0.0
    for cost in costs:
        if cost is None:
            return None
        known += cost
    return known


def turn_table(ledger: Ledger | Transcript, pricing: Pricing) -> list[Row]:
    ledger = ledger_of(ledger) if isinstance(ledger, Transcript) else ledger
    return [Row(**_fields(turn)) for turn in _turns(ledger, pricing)]


def request_table(ledger: Ledger, pricing: Pricing) -> list[RequestRow]:
    """Look-ups go with the request that they were made for, so that every strategy has the same rows."""
    groups: list[list[_Priced]] = [[]]
    for one in _priced(ledger, pricing):
        groups[-1].append(one)
        groups += [] if one.entry.look_up else [[]]
    return [RequestRow(**_fields(group), request=n) for n, group in enumerate(filter(None, groups), 1)]


def look_up_cost(ledger: Ledger, pricing: Pricing) -> float:
    """Of one more: the prompt is read again, and a whole piece is sent until the next fold."""
    entries, price, costs, stay = ledger.in_tokens_of(pricing.agent).entries(), pricing.agent, [], 0
    piece, cached = LOOK_UP_TOKENS, pricing.caching
    first = next((n for n, entry in enumerate(entries) if entry.action), len(entries) - 1)
    for entry in reversed(entries[first:]):
        again = price.cost(entry.input_tokens + piece, LOOK_UP_CALL_TOKENS, cached * entry.input_tokens, cached * piece)
        costs.append((again or 0.0) + stay * (price.cost(piece, 0, cached * piece) or 0.0))
        stay = 0 if entry.action else stay + 1
    return fmean(costs)


def turn_costs(ledger: Ledger, pricing: Pricing) -> list[float | None]:
    """The table's `cost_usd` alone, which is quicker."""
    return [total(one.cost for one in turn) for turn in _turns(ledger, pricing)]


def _turns(ledger: Ledger, pricing: Pricing) -> Iterator[list[_Priced]]:
    return (list(turn) for _, turn in groupby(_priced(ledger, pricing), lambda one: one.entry.turn))


def _priced(ledger: Ledger, pricing: Pricing) -> Iterator[_Priced]:
    ledger = ledger.in_tokens_of(pricing.agent)
    helper_calls: dict[int, list[tuple[int, int]]] = {}
    for number, sent, written_out in ledger.helper_calls:
        helper_calls.setdefault(number, []).append((sent, written_out))
    entries = ledger.entries()
    caches = any(one.cached_tokens or one.cache_write_tokens for one in ledger.logged)
    for number, (entry, (read, written)) in enumerate(zip(entries, cache_use(ledger, entries, pricing), strict=True)):
        if ledger.logged and (logged := ledger.logged[number]).input_tokens:
            yield _as_logged(entry, logged, read, written, caches, pricing.agent)
            continue
        cost = pricing.agent.cost(entry.input_tokens, entry.output_tokens, read, written)
        if calls := helper_calls.get(number, []):
            cost = total([cost, *(pricing.summariser.cost(*call) for call in calls)])
        yield _Priced(entry, read, written, calls, cost)


def _as_logged(
    entry: LedgerLine, logged: LoggedRequest, read: float, written: float, caches: bool, price: Price
) -> _Priced:
    """What the log does not say of the cache is taken to be as simulated."""
    sent, told = logged.input_tokens, logged.cached_tokens is not None or caches
    scale = sent / max(entry.input_tokens, 1)
    read = min(logged.cached_tokens or 0, sent) if told else read * scale
    if logged.cache_write_tokens is not None:
        written = min(logged.cache_write_tokens, sent - read)
    else:
        written = sent - read if written and (caches or not told) else 0
    usual, long = (price.lasting(seconds) for seconds in (price.cache.usual_lifetime, price.cache.long_lifetime))
    hour = min(logged.hour_write_tokens / written, 1) if written else 0
    costs = [one.cost(sent, logged.output_tokens, read, written) for one in (usual, long)]
    calls = [(logged.summary_input_tokens, logged.summary_output_tokens)] if logged.summary_input_tokens else []
    cost = None if costs[0] is None else costs[0] * (1 - hour) + (costs[1] or 0) * hour
    hits = UNKNOWN if logged.cached_tokens is None else logged.cached_tokens
    entry = entry._replace(
        billed=logged.calls,
        input_tokens=sent,
        output_tokens=logged.output_tokens,
        reported=1,
        reported_cached_tokens=hits,
    )
    return _Priced(entry, read, written, calls, total([cost, *(price.cost(*call) for call in calls)]))


def _fields(requests: list[_Priced]) -> dict[str, Any]:
    last = requests[-1].entry
    billed = [one.entry for one in requests if one.entry.billed]
    inputs = [entry.input_tokens for entry in billed]
    hits = [entry.reported_cached_tokens for entry in billed if entry.reported_cached_tokens != UNKNOWN]
    helper_calls = [call for one in requests for call in one.helper_calls]
    read = sum(one.read for one in requests)
    return {
        "turn": last.turn,
        "stored_messages": last.stored_messages,
        "stored_tokens": last.stored_tokens,
        "sent_messages": last.sent_messages,
        "sent_tokens": last.sent_tokens,
        "model_calls": sum(entry.billed for entry in billed),
        "input_tokens": sum(inputs),
        "output_tokens": sum(entry.output_tokens for entry in billed),
        "cached_tokens": round(read),
        "reported_cached_tokens": sum(hits) if hits else None,
        "summary_input_tokens": sum(call[0] for call in helper_calls),
        "summary_output_tokens": sum(call[1] for call in helper_calls),
        "token_source": "reported" if billed and all(entry.reported for entry in billed) else "counted",
        "seconds": None if last.turn_ms == UNKNOWN else last.turn_ms / 1000,
        "cost_usd": total(one.cost for one in requests),
        "cache_write_tokens": round(read + sum(one.written for one in requests)) - round(read),
        "largest_prompt": max(inputs, default=0),
        "action": ACTIONS[max(one.entry.action for one in requests)],
        "over_budget": bool(last.over_budget),
        "look_ups": sum(one.entry.look_up for one in requests),
    }


def token_split(transcript: Transcript, sent: Sent) -> dict[str, int]:
    """A request's counted tokens, by what they were spent on."""
    request = sent.request
    summary = sum(message.tokens for message in transcript.summaries(sent.history))
    return {
        N_("System prompt"): transcript.tokens([request.system]) - request.memory_tokens + REQUEST_OVERHEAD,
        N_("Tools"): transcript.tokens([request.schemas]),
        N_("Long-term memory"): request.memory_tokens,
        N_("Summary"): summary,
        N_("History"): transcript.tokens(sent.history) - summary,
    }
