"""Prices a run's requests, and adds them up into a row for each turn or step."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from statistics import fmean
from typing import Any, Literal, NamedTuple

from memory_core.lab.measure.cache import Cache
from memory_core.lab.measure.prices import Price, Pricing
from memory_core.lab.measure.request_table import ACTIONS, Action, RequestLine, RequestTable
from memory_core.lab.measure.table_building import build_table
from memory_core.middleware.tokens import REQUEST_OVERHEAD
from memory_core.records.transcript import Sent, Transcript
from memory_core.text.language import N_

LOOK_UP_TOKENS, LOOK_UP_CALL_TOKENS = 1000, 25
"""The assumed sizes of a look-up's result, and of the call that asks for it."""


@dataclass(frozen=True)
class Row:
    """Holds the sizes and cost of one turn. docs/command-line.md describes each field."""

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
    action: Action
    over_budget: bool
    """The current turn alone was larger than the token budget."""
    look_ups: int


@dataclass(frozen=True)
class RequestRow(Row):
    """Holds the sizes and cost of one step of an agent's run."""

    request: int
    """The request's number, from 1, through the whole conversation."""


class PricedRequest(NamedTuple):
    """Holds one request in the tokens and dollars of the model that it is priced as."""

    line: RequestLine
    price: Price
    input_tokens: int
    output_tokens: int
    read: float
    written: float
    """The input tokens read from and written to the prompt cache."""
    summary_calls: tuple[tuple[int, int], ...]
    summary_cost: float | None
    """The input and output tokens of each summary that was written for the request, and what those cost."""
    cost: float | None
    """The cost with the summariser's calls. None when a price is unknown."""


def total(costs: Iterable[float | None]) -> float | None:
    """Add costs up. One unknown cost makes the sum unknown."""
    known = 0.0
    for cost in costs:
        if cost is None:
            return None
        known += cost
    return known


def price_requests(table: RequestTable, pricing: Pricing) -> list[PricedRequest]:
    """Price each request of a run. Every cost that Memory Lab shows is a sum of these.

    Args:
        table: The run's requests.
        pricing: The models' prices, and how the prompt cache behaves.
    """
    log, prompt_cache, price_of = table.log, Cache(table, pricing), cache(pricing.price_of)
    priced = []
    for line in table.lines:
        model = line.logged.model if line.logged else ""
        price = price_of(model, log.has_hour_cache if log else None)
        ratio = 1 if log else price.token_ratio  # With a log, the sizes are in the provider's tokens already.
        sent, output = line.reported_input, line.output_tokens
        if sent is None:
            sent = round(ratio * (REQUEST_OVERHEAD + line.head_tokens + line.history_tokens)) if line.billed else 0
            output = round(ratio * output)
        read, written = prompt_cache.send(line, price, sent) if pricing.caching and not table.uncached else (0, 0)
        cost = price.cost(sent, output, read, written)
        if cost is not None and pricing.logged_lifetimes and line.logged and line.logged.written:
            # One request may write to the usual cache and to the one that lasts an hour.
            usual, long = (price_of(model, hour).cost(sent, output, read, written) or 0 for hour in (False, True))
            cost = usual + line.logged.hour_share * (long - usual)
        calls, summary_cost = _price_summaries(table, line, price, pricing) if line.summary_calls else ((), 0.0)
        cost = total([cost, summary_cost])
        priced.append(PricedRequest(line, price, sent, output, read, written, calls, summary_cost, cost))
    return priced


def _price_summaries(
    table: RequestTable, line: RequestLine, agent_price: Price, pricing: Pricing
) -> tuple[tuple[tuple[int, int], ...], float | None]:
    """Return the input and output tokens of each summary that was written for a request, and their total cost."""
    model_ratio = table.log.sizes.ratio if table.log else agent_price.token_ratio
    ratio = 1 if table.summaries_reported else model_ratio
    calls = tuple((round(ratio * given), round(ratio * summary)) for given, summary in line.summary_calls)
    is_in_log = line.logged is not None and line.logged.summary_call in line.summary_calls
    follows_log_model = table.log is not None and pricing.summariser.model == pricing.agent.model
    price = agent_price if is_in_log or follows_log_model else pricing.summariser
    return calls, total(price.cost(*call) for call in calls)


def by_turn(requests: Iterable[PricedRequest]) -> Iterator[list[PricedRequest]]:
    """Group requests by their turn."""
    return (list(turn) for _, turn in groupby(requests, lambda request: request.line.turn))


def turn_costs(table: RequestTable, pricing: Pricing) -> list[float | None]:
    """Return the cost of each turn. This is quicker than `turn_rows`."""
    return [total(request.cost for request in turn) for turn in by_turn(price_requests(table, pricing))]


def turn_rows(table: RequestTable | Transcript, pricing: Pricing) -> list[Row]:
    """Return a row for each turn."""
    table = build_table(table) if isinstance(table, Transcript) else table
    return [Row(**_row_fields(turn)) for turn in by_turn(price_requests(table, pricing))]


def request_rows(table: RequestTable, pricing: Pricing) -> list[RequestRow]:
    """Return a row for each step. Look-ups go with the step that needed them, so all strategies have the same rows."""
    steps: list[list[PricedRequest]] = []
    for request in price_requests(table, pricing):
        if steps and (request.line.repeats or steps[-1][-1].line.look_up):
            steps[-1].append(request)
        else:
            steps.append([request])
    return [RequestRow(**_row_fields(step), request=number) for number, step in enumerate(steps, 1)]


def look_up_cost(table: RequestTable, pricing: Pricing) -> float:
    """Estimate the cost of one more look-up: the prompt is read again, and the result is sent until the next cut.

    The estimate is the mean over the requests from the first cut on, at any of which the model might look up.
    """
    requests = price_requests(table, pricing)
    first_cut = next((place for place, request in enumerate(requests) if request.line.action), len(requests) - 1)
    cached_result = LOOK_UP_TOKENS if pricing.caching else 0
    costs, requests_until_cut = [], 0
    for request in reversed(requests[first_cut:]):
        price, prompt = request.price, request.input_tokens
        cached_prompt = prompt if pricing.caching else 0
        extra_request = price.cost(prompt + LOOK_UP_TOKENS, LOOK_UP_CALL_TOKENS, cached_prompt, cached_result) or 0.0
        resending = price.cost(LOOK_UP_TOKENS, 0, cached_result) or 0.0
        costs.append(extra_request + requests_until_cut * resending)
        requests_until_cut = 0 if request.line.action else requests_until_cut + 1
    return fmean(costs)


def _row_fields(requests: Sequence[PricedRequest]) -> dict[str, Any]:
    """Add up some consecutive requests into the fields of a `Row`."""
    last = requests[-1].line
    billed = [request for request in requests if request.line.billed]
    hits = [count for request in billed if (count := request.line.reported_cached_tokens) is not None]
    is_reported = bool(billed) and all(request.line.reported_input is not None for request in billed)
    summary_calls = [call for request in requests for call in request.summary_calls]
    read = sum(request.read for request in requests)
    return {
        "turn": last.turn,
        "stored_messages": last.stored_messages,
        "stored_tokens": last.stored_tokens,
        "sent_messages": last.sent_messages,
        "sent_tokens": last.sent_tokens,
        "model_calls": len(billed),
        "input_tokens": sum(request.input_tokens for request in billed),
        "output_tokens": sum(request.output_tokens for request in billed),
        "cached_tokens": round(read),
        "reported_cached_tokens": sum(hits) if hits else None,
        "summary_input_tokens": sum(call[0] for call in summary_calls),
        "summary_output_tokens": sum(call[1] for call in summary_calls),
        "token_source": "reported" if is_reported else "counted",
        "seconds": last.seconds,
        "cost_usd": total(request.cost for request in requests),
        "cache_write_tokens": round(read + sum(request.written for request in requests)) - round(read),
        "largest_prompt": max((request.input_tokens for request in billed), default=0),
        "action": max((request.line.action for request in requests), key=ACTIONS.index),
        "over_budget": last.over_budget,
        "look_ups": sum(request.line.look_up for request in requests),
    }


def token_split(transcript: Transcript, sent: Sent) -> dict[str, int]:
    """Split a request's counted tokens by what they were spent on."""
    request = sent.request
    summary = sum(message.tokens for message in transcript.summaries(sent.history))
    return {
        N_("System prompt"): transcript.tokens([request.system]) - request.memory_tokens + REQUEST_OVERHEAD,
        N_("Tools"): transcript.tokens([request.schemas]),
        N_("Long-term memory"): request.memory_tokens,
        N_("Summary"): summary,
        N_("History"): transcript.tokens(sent.history) - summary,
    }
