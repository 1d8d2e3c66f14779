"""The run that a log holds: read request by request, with no agent, and the counts that are fitted to it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from memory_core.lab.agent.conversion import to_plain
from memory_core.lab.measure.calibration import fitted
from memory_core.lab.measure.ledger import Ledger, ledger_of
from memory_core.lab.measure.prices import cache_of, list_price
from memory_core.logs.script import AsRan, LoggedText, Script, ScriptTurn, as_ran, per_script
from memory_core.middleware.tokens import MESSAGE_OVERHEAD, REQUEST_OVERHEAD, compact_json, count_text, count_tools
from memory_core.records.record import Message, Parts, Record, Request, Usage
from memory_core.records.transcript import Transcript

HOUR = 3600
_Reply = partial(AIMessage, response_metadata={"recorded": True})


def records_of(script: Script, ran: AsRan) -> list[Record]:
    """With usage by our own count, like a replay's. The billed counts join it in its ledger."""
    other = [*map(_unsaid, ran.texts)]
    preamble: dict[str, Any] = {"system": len(other)} if script.system else {}
    other += [to_plain(SystemMessage(script.system))] if script.system else []
    if script.tools:
        preamble["schemas"] = len(other)
        other.append(Message(role="schemas", text=compact_json(script.tools), tokens=count_tools(script.tools)))
    greeting = (to_plain(AIMessage(script.greeting)),) if script.greeting else ()
    transcript = Transcript([Record(format=1, sequence=0, said=greeting, other=tuple(other))])
    logged = zip(ran.requests, script.reply_places, strict=True)
    for number, turn in enumerate(script.turns, 1):
        record = Record(format=1, sequence=number, turn=number, said=tuple(map(to_plain, _said(turn))))
        sizes, requests = transcript.followed_by(record.model_copy(update={"turn": None})), []
        for pause, (own, reply) in zip(turn.pauses, logged, strict=False):
            sent, answer = own.sent or ((0, reply),), sizes.said[reply]
            counted = REQUEST_OVERHEAD + sizes.tokens([*preamble.values(), *sent])
            usage = Usage(input_tokens=counted, output_tokens=answer.tokens - MESSAGE_OVERHEAD)
            billed = usage if answer.searchable or own.input_tokens else None
            requests.append(Request(parts=sent, reply=reply, usage=billed, pause=pause, **preamble))
        transcript.add(record.model_copy(update={"requests": tuple(requests), "stored": _with(sent, reply)}))
    return transcript.records


def question_after(records: list[Record], ask: str) -> Record:
    """Nobody asked it, so it is taken to come after all that the last request held."""
    place, last = sum(len(record.said) for record in records), records[-1]
    request = last.requests[-1].model_copy(
        update={"parts": _with(last.stored, place), "reply": place + 1, "usage": None}
    )
    said = (to_plain(HumanMessage(ask)), to_plain(AIMessage("")))
    return Record(
        format=1, sequence=len(records), turn=len(records), said=said, requests=(request,), stored=request.parts
    )


def _with(parts: Parts, place: int) -> Parts:
    if isinstance(last := parts[-1], tuple) and last[1] == place:
        return (*parts[:-1], (last[0], place + 1))
    return (*parts, (place, place + 1))


def _said(turn: ScriptTurn) -> Iterator[BaseMessage]:
    yield HumanMessage(turn.user)
    for step in turn.steps:
        calls: list[Any] = [{"id": str(n), "name": call.name, "args": call.args} for n, call in enumerate(step.calls)]
        yield _Reply(step.say, tool_calls=calls)
        yield from (ToolMessage(call.result, tool_call_id=str(n), name=call.name) for n, call in enumerate(step.calls))
    yield _Reply(turn.assistant or "")


def _unsaid(text: LoggedText) -> Message:
    return Message(role=text.role, text=text.text, tokens=MESSAGE_OVERHEAD + count_text(text.text))


@per_script
def logged_ledger(script: Script) -> Ledger | None:
    if (ran := as_ran(script)) is None:
        return None
    ledger = ledger_of(Transcript(records_of(script, ran)))
    pairs = [(ours, theirs) for ours, theirs in zip(ledger.entries(), ran.requests, strict=True) if theirs.input_tokens]
    inputs = [(ours.counted_tokens, theirs.input_tokens // max(theirs.calls, 1)) for ours, theirs in pairs]
    outputs = [(ours.output_tokens, theirs.output_tokens) for ours, theirs in pairs]
    return replace(ledger, calibration=fitted(inputs, outputs, ran.model), logged=ran.requests)


def logged_model(scripts: Iterable[Script]) -> str:
    """The one that most conversations name. Empty unless it has a price, since any other name may be anything."""
    named = Counter(one.model for script in scripts if (one := script.as_ran or script.billed) and one.model)
    return next((model for model, _count in named.most_common(1) if list_price(model).tiers), "")


def logged_lifetime(scripts: Iterable[Script], model: str) -> float | None:
    """An hour, if the model has such a cache and most of what the log wrote was for that long."""
    requests = [request for script in scripts if script.as_ran for request in script.as_ran.requests]
    written = sum(request.cache_write_tokens or 0 for request in requests)
    mostly = 2 * sum(request.hour_write_tokens for request in requests) > written > 0
    return HOUR if mostly and cache_of(model)[0].long_lifetime == HOUR else None
