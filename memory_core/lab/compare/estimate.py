"""What a plan would ask of its real model, from a rehearsal of it offline."""

from dataclasses import dataclass

from memory_core.lab.compare.batch import Batch, Find
from memory_core.lab.compare.plan import Plan
from memory_core.lab.measure.prices import TYPED, Pricing, list_price
from memory_core.lab.measure.table import total
from memory_core.logs.script import Script

ASSUMED_REPLY_TOKENS = 150


@dataclass(frozen=True)
class Estimate:
    requests: int
    tokens: int
    cost: float | None


def rehearsal(plan: Plan) -> Plan:
    """The same work offline, with filler of a typical length for replies that the scripts lack."""
    return Plan({number: _with_filler(plan.row(number)[0].script) for number in plan.numbers}, plan.choices)


def _with_filler(script: Script) -> Script:
    filler = {"assistant": " word" * ASSUMED_REPLY_TOKENS}
    turns = tuple(turn.model_copy(update=filler) if turn.assistant is None else turn for turn in script.turns)
    return script.model_copy(update={"turns": turns})


def estimate(plan: Plan, rehearsed: Plan, find: Find, paid: Batch, pricing: Pricing) -> Estimate:
    """At the list or typed price with no cache discount, less what `paid` has been answered already."""
    names = (plan.model.name, plan.model.summariser)
    typed = pricing.agent.model == TYPED
    agent, summariser = (pricing.agent, pricing.summariser) if typed else map(list_price, names)
    calls = []
    for number, row in rehearsed.results(find).items():
        for task, run in zip(plan.row(number), row, strict=True):
            asked = []
            for turn, scripted in zip(run.transcript.turns, task.script.turns, strict=False):
                requests = turn.record.requests
                live = requests if plan.replies == "live" else requests[-1:] if scripted.assistant is None else ()
                asked += [(summariser, u.input_tokens, u.output_tokens) for u in turn.record.summaries]
                asked += [(agent, u.input_tokens, u.output_tokens) for request in live if (u := request.usage)]
            for record in run.recording.questions:
                asked += [(summariser, u.input_tokens, u.output_tokens) for u in record.summaries]
                asked += [(agent, u.input_tokens, ASSUMED_REPLY_TOKENS) for r in record.requests if (u := r.usage)]
            calls += [] if paid.result(task) else asked[paid.answers_kept(task) :]
    return Estimate(
        requests=len(calls),
        tokens=sum(sent + written for price, sent, written in calls),
        cost=total(price.cost(sent, written) for price, sent, written in calls),
    )
