"""Reads the run that a log holds, request by request and with no agent, and the terms that it ran on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from memory_core.lab.agent.conversion import to_plain
from memory_core.lab.measure.histories import with_message
from memory_core.lab.measure.logged_run import read_usage
from memory_core.lab.measure.prices import HOUR, Price, Pricing, cache_of, list_price
from memory_core.lab.measure.request_table import LoggedRun, RequestTable
from memory_core.lab.measure.table_building import build_table
from memory_core.logs.logged_usage import AsRan, LoggedText
from memory_core.logs.script import Script, ScriptTurn, as_ran, per_script
from memory_core.middleware.blocks import compact_json
from memory_core.middleware.tokens import MESSAGE_OVERHEAD, REQUEST_OVERHEAD, count_text, count_tools
from memory_core.records.record import Message, Record, Request, Usage
from memory_core.records.transcript import Transcript

_Reply = partial(AIMessage, response_metadata={"recorded": True})


def records_of(script: Script, ran: AsRan) -> list[Record]:
    """Write the records that a replay of the log would have left. `logged_requests` adds the billed counts."""
    other = [*map(_plain_text, ran.texts)]
    preamble: dict[str, Any] = {"system": len(other)} if script.system else {}
    other += [to_plain(SystemMessage(script.system))] if script.system else []
    if script.tools:
        preamble["schemas"] = len(other)
        other.append(Message(role="schemas", text=compact_json(script.tools), tokens=count_tools(script.tools)))
    greeting = (to_plain(AIMessage(script.greeting)),) if script.greeting else ()
    records = [Record(format=1, sequence=0, said=greeting, other=tuple(other))]
    texts = Transcript(records)  # What has been said so far, without the requests, for counting tokens.
    logged = zip(ran.requests, script.reply_places, strict=True)
    for number, turn in enumerate(script.turns, 1):
        record = Record(format=1, sequence=number, said=tuple(map(to_plain, _messages_of(turn))))
        texts.add(record)
        requests = []
        for pause, (request, reply) in zip(turn.pauses, logged, strict=False):
            sent, answer = request.sent or ((0, reply),), texts.said[reply]
            counted = REQUEST_OVERHEAD + texts.tokens([*preamble.values(), *sent])
            usage = Usage(input_tokens=counted, output_tokens=answer.tokens - MESSAGE_OVERHEAD)
            billed = usage if answer.searchable or request.input_tokens else None
            requests.append(Request(parts=sent, reply=reply, usage=billed, pause=pause, **preamble))
        fields = {"turn": number, "requests": tuple(requests), "stored": with_message(sent, reply)}
        records.append(record.model_copy(update=fields))
    return records


def question_after(records: list[Record], ask: str) -> Record:
    """Write the record of a fact's question, as if it had come after all that the last request held."""
    place, last = sum(len(record.said) for record in records), records[-1]
    request = last.requests[-1].model_copy(
        update={"parts": with_message(last.stored, place), "reply": place + 1, "usage": None}
    )
    said = (to_plain(HumanMessage(ask)), to_plain(AIMessage("")))
    return Record(
        format=1, sequence=len(records), turn=len(records), said=said, requests=(request,), stored=request.parts
    )


def _messages_of(turn: ScriptTurn) -> Iterator[BaseMessage]:
    """Yield a turn's messages as the log has them."""
    yield HumanMessage(turn.user)
    for step in turn.steps:
        calls: list[Any] = [
            {"id": str(number), "name": call.name, "args": call.args} for number, call in enumerate(step.calls)
        ]
        yield _Reply(step.say, tool_calls=calls)
        yield from (
            ToolMessage(call.result, tool_call_id=str(number), name=call.name) for number, call in enumerate(step.calls)
        )
    yield _Reply(turn.assistant or "")


def _plain_text(text: LoggedText) -> Message:
    """Convert a logged text that nobody said, such as a summary, to a record's message."""
    return Message(role=text.role, text=text.text, tokens=MESSAGE_OVERHEAD + count_text(text.text))


@per_script
def logged_run(script: Script) -> LoggedRun | None:
    """Return what the script's usage tells, or None when it has none."""
    ran = as_ran(script)
    return read_usage(Transcript(records_of(script, ran)), ran) if ran else None


@per_script
def logged_requests(script: Script) -> RequestTable | None:
    """Return the requests of the run that the log holds, or None when the log has no usage."""
    ran = as_ran(script)
    return build_table(Transcript(records_of(script, ran)), logged_run(script), is_from_log=True) if ran else None


@per_script
def _requests_by_model(script: Script) -> Counter[tuple[str, str]]:
    """Count a log's billed requests by model and provider."""
    if ran := script.as_ran:
        usages = (usage for request in ran.requests for usage in (request, *request.further) if usage.input_tokens)
        return Counter((usage.model or ran.model, usage.provider or ran.provider) for usage in usages)
    return Counter([(script.billed.model, "")] if script.billed else [])


def logged_models(scripts: Iterable[Script]) -> list[tuple[str, str]]:
    """Return each model that the logs name, with its provider, the most used first."""
    named = Counter[tuple[str, str]]()
    for script in scripts:
        named.update(_requests_by_model(script))
    return [(model, provider) for (model, provider), _count in named.most_common() if model]


def logged_prices(scripts: Iterable[Script]) -> list[Price]:
    """Return the list price of each model that the logs name, the most used first. A price may be unknown."""
    return [list_price(model, provider) for model, provider in logged_models(scripts)]


def logged_price(scripts: Iterable[Script]) -> Price | None:
    """Return the price of the most used model that has one."""
    return next((price for price in logged_prices(scripts) if price.tiers), None)


def logged_model(scripts: Iterable[Script]) -> str:
    """Name the most used model that has a price. Any other name may be anything, so it is never given."""
    return price.model if (price := logged_price(scripts)) else ""


def logged_lifetime(scripts: Iterable[Script], model: str) -> float | None:
    """Return an hour if the model has such a cache and most of what the logs wrote was for that long."""
    requests = [request for script in scripts if script.as_ran for request in script.as_ran.requests]
    written = sum(request.cache_write_tokens or 0 for request in requests)
    mostly_for_an_hour = 2 * sum(request.hour_write_tokens for request in requests) > written > 0
    return HOUR if mostly_for_an_hour and cache_of(model)[0].long_lifetime == HOUR else None


def following_logs(pricing: Pricing, scripts: Iterable[Script], models: bool = True, lifetimes: bool = True) -> Pricing:
    """Let the logs' own terms apply to their requests.

    Args:
        pricing: The terms for everything that the logs do not tell.
        scripts: The conversations.
        models: Whether each request is priced as the model that answered it.
        lifetimes: Whether each conversation's cache lasts as long as its log shows.
    """
    if not (named := logged_prices(filter(as_ran, scripts))):
        return pricing
    known = tuple(price for price in named if price.tiers) if models else ()
    return pricing.model_copy(update={"logged_models": known, "logged_lifetimes": lifetimes})


def pricing_for(pricing: Pricing, script: Script) -> Pricing:
    """Narrow a set's terms to one conversation, whose own model and cache a strategy is then told of."""
    if not (as_ran(script) and any(pricing.follows_logs)):
        return pricing
    model = logged_model([script])
    return pricing.model_copy(update={"agent": pricing.price_of(model, logged_lifetime([script], model) is not None)})


def billed_pricing(pricing: Pricing, scripts: Sequence[Script]) -> Pricing:
    """Undo every what-if in some terms, which leaves those that the logs were billed on."""
    listed = [price for price in logged_prices(scripts) if price.tiers]
    # A saved comparison keeps the prices of its day.
    saved = {price.model: price for price in (*pricing.logged_models, pricing.agent)}
    prices = tuple(saved.get(price.model, price) for price in listed)
    agent = prices[0] if prices else pricing.agent
    return Pricing(agent=agent, summariser=agent, logged_models=prices, logged_lifetimes=True)
