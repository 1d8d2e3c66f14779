"""What to compare: scripts, strategies and a model, turned into tasks and back into a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from memory_core.compare.batch import Batch
from memory_core.compare.replay import Replies, Task
from memory_core.compare.run import Run
from memory_core.measure.prices import list_price
from memory_core.measure.table import total
from memory_core.models.choice import ModelChoice
from memory_core.scripts.script import Script
from memory_core.strategies.choice import Choice

ASSUMED_REPLY_TOKENS = 150


@dataclass(frozen=True)
class Plan:
    scripts: dict[int, Script]
    choices: Sequence[Choice]
    model: ModelChoice = ModelChoice()  # noqa: RUF009 - frozen
    replies: Replies = "recorded"
    checkpointer: str = "memory"

    @cached_property
    def rows(self) -> dict[int, list[Task]]:
        return {
            number: [Task(script, choice, self.model, self.replies, self.checkpointer) for choice in self.choices]
            for number, script in self.scripts.items()
        }

    @property
    def tasks(self) -> list[Task]:
        return [task for row in self.rows.values() for task in row]

    def results(self, batch: Batch) -> dict[int, list[Run]]:
        """Only conversations that every strategy has been through, so that all are judged on the same ones."""
        rows = {number: [r for task in row if (r := batch.result(task))] for number, row in self.rows.items()}
        return {number: row for number, row in rows.items() if len(row) == len(self.choices)}

    def rehearsal(self) -> "Plan":
        """The same work offline, with filler of a typical length for replies that the scripts lack."""
        scripts = {number: _with_filler(script) for number, script in self.scripts.items()}
        return replace(self, scripts=scripts, model=ModelChoice(), replies="recorded", checkpointer="memory")


def _with_filler(script: Script) -> Script:
    filler = {"assistant": " word" * ASSUMED_REPLY_TOKENS}
    turns = tuple(turn.model_copy(update=filler) if turn.assistant is None else turn for turn in script.turns)
    return script.model_copy(update={"turns": turns})


@dataclass(frozen=True)
class Estimate:
    requests: int
    tokens: int
    cost: float | None


def estimate(plan: Plan, rehearsed: dict[int, list[Run]]) -> Estimate:
    """What the plan's model would be asked, at list price with no cache discount."""
    agent, summariser = list_price(plan.model.name), list_price(plan.model.summariser)
    calls = []
    for number, row in rehearsed.items():
        for result in row:
            for turn, scripted in zip(result.transcript.turns, plan.scripts[number].turns, strict=False):
                requests = turn.record.requests
                live = requests if plan.replies == "live" else requests[-1:] if scripted.assistant is None else ()
                calls += [(agent, u.input_tokens, u.output_tokens) for request in live if (u := request.usage)]
            for record in result.recording.questions:
                calls += [(agent, u.input_tokens, ASSUMED_REPLY_TOKENS) for r in record.requests if (u := r.usage)]
            for record in (*result.recording.records, *result.recording.questions):
                calls += [(summariser, u.input_tokens, u.output_tokens) for u in record.summaries]
    return Estimate(
        requests=len(calls),
        tokens=sum(sent + written for _, sent, written in calls),
        cost=total(price.cost(sent, written) for price, sent, written in calls),
    )
