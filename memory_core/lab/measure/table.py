"""The turn table: sizes, usage and cost, derived from a run's ledger."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

from memory_core.lab.measure.cache import cache_use
from memory_core.lab.measure.ledger import ACTIONS, UNKNOWN, Ledger, LedgerLine, ledger_of
from memory_core.lab.measure.prices import Pricing
from memory_core.middleware.tokens import REQUEST_OVERHEAD
from memory_core.records.transcript import Sent, Transcript
from memory_core.text.language import N_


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
    return [RequestRow(**_fields([one]), request=n) for n, one in enumerate(_priced(ledger, pricing), 1)]


def turn_costs(ledger: Ledger, pricing: Pricing) -> list[float | None]:
    """The table's `cost_usd` alone, which is quicker."""
    return [total(one.cost for one in turn) for turn in _turns(ledger, pricing)]


def _turns(ledger: Ledger, pricing: Pricing) -> Iterator[list[_Priced]]:
    return (list(turn) for _, turn in groupby(_priced(ledger, pricing), lambda one: one.entry.turn))


def _priced(ledger: Ledger, pricing: Pricing) -> Iterator[_Priced]:
    helper_calls: dict[int, list[tuple[int, int]]] = {}
    for number, sent, written_out in ledger.helper_calls:
        helper_calls.setdefault(number, []).append((sent, written_out))
    entries = ledger.entries()
    for number, (entry, (read, written)) in enumerate(zip(entries, cache_use(ledger, entries, pricing), strict=True)):
        cost = pricing.agent.cost(entry.input_tokens, entry.output_tokens, read, written)
        if calls := helper_calls.get(number, []):
            cost = total([cost, *(pricing.summariser.cost(*call) for call in calls)])
        yield _Priced(entry, read, written, calls, cost)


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
        "model_calls": len(billed),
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
