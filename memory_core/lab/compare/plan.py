"""What to compare: scripts, strategies and a model, turned into tasks and back into a comparison, and its price."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Protocol, TypeVar

from memory_core.finder import with_found_facts
from memory_core.lab.compare.as_ran import terms_for
from memory_core.lab.compare.batch import Batch, Find
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.replay import Breaks, Replies, Task, digest
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import SAMPLED_ABOVE, Sample, characters_sent, growing_samples
from memory_core.lab.measure.prices import TYPED, Price, Pricing, list_price
from memory_core.lab.measure.table import total
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.strategies.registry import reads_the_clock
from memory_core.logs.script import Script, per_script

ASSUMED_REPLY_TOKENS = 150
Outcome = TypeVar("Outcome", covariant=True)


@per_script
def _with_facts(script: Script) -> Script | None:
    found = with_found_facts(script)
    return None if found is script else found


@per_script
def _without_belied(script: Script) -> Script | None:
    facts = tuple(fact for fact in script.facts if not script.belies(fact))
    return None if facts == script.facts else script.model_copy(update={"facts": facts, "reviewed": True})


def to_replay(script: Script, find_facts: bool) -> Script:
    return _without_belied(script) or (_with_facts(script) if find_facts else None) or script


def first_turns(script: Script, count: int) -> Script:
    if count >= len(script.turns):
        return script
    reached = (fact for fact in script.facts if max(*script.source_turns(fact), (fact.used_at or [0])[0]) <= count)
    shorter = script.model_copy(update={"turns": script.turns[:count], "facts": tuple(reached), "billed": None})
    ran = script.as_ran and script.as_ran.model_copy(
        update={"requests": script.as_ran.requests[: len(shorter.reply_places)]}
    )
    return shorter.model_copy(update={"as_ran": ran})


class Experiment(Protocol[Outcome]):
    """Work that asks for runs a batch at a time, each chosen by the results so far: a plan or a sweep."""

    @property
    def scripts(self) -> dict[int, Script]: ...

    @property
    def key(self) -> int:
        """Equal for experiments that ask for the same runs."""

    @property
    def most_turns(self) -> int: ...

    @property
    def paid(self) -> "Plan | None":
        """What it asks of a real model."""

    def pending(self, find: Find, terms: Terms) -> list[Task]: ...

    def outcome(self, find: Find, terms: Terms) -> Outcome:
        """As far as it has got."""


@dataclass(frozen=True, eq=False)
class Plan:
    scripts: dict[int, Script]
    choices: Sequence[Choice]
    model: ModelChoice = ModelChoice()  # noqa: RUF009 - frozen
    replies: Replies = "recorded"
    checkpointer: str = "memory"
    sampled: bool = False
    find_facts: Collection[int] = ()
    """The conversations whose facts are to be found, if they have none."""
    pricing: Pricing | None = None
    """Strategies that go by the clock or the window are replayed with its cache, its breaks and its window."""
    length: int | None = None
    """Where to cut each conversation off."""
    _rows: dict[int, list[Task]] = field(default_factory=dict, init=False, repr=False)

    def _choices(self, script: Script | None = None) -> list[Choice]:
        """Tell the strategies of the cache and the window: those of one conversation, or else of the whole set."""
        if self.pricing is None:
            return list(self.choices)
        pricing = terms_for(self.pricing, script) if script else self.pricing
        seconds, model = pricing.cache_seconds, pricing.agent
        return [choice.for_cache(seconds).for_window(model.window, model.token_ratio) for choice in self.choices]

    def _breaks(self, choice: Choice) -> Breaks | None:
        pricing = self.pricing
        applies = pricing and (pricing.pauses or pricing.ignore_times) and reads_the_clock(choice.name)
        return Breaks(pricing.pauses, pricing.ignore_times) if pricing and applies else None

    @cached_property
    def key(self) -> int:
        scripts = tuple((n, digest(script), n in self.find_facts) for n, script in self.scripts.items())
        model = (self.model.name, self.model.summariser, self.model.base_url)
        return hash(
            (
                scripts,
                *((c.key, self._breaks(c)) for c in self._choices()),
                self.pricing and self.pricing.follows_logs,
                self.length,
                model,
                self.replies,
                self.checkpointer,
                self.sampled,
            )
        )

    @cached_property
    def fingerprint(self) -> str:
        """Like the key, but the same after a restart, so that a saved comparison can name its plan."""
        return sha256(repr([task.key for task in self.tasks]).encode()).hexdigest()[:32]

    @property
    def paid(self) -> "Plan | None":
        return None if self.model.offline else self

    def row(self, number: int) -> list[Task]:
        if number not in self._rows:
            script = to_replay(self.scripts[number], number in self.find_facts)
            script = first_turns(script, self.length) if self.length else script
            run_on = (self.model, self.replies, self.checkpointer)
            self._rows[number] = [
                Task(script, c, *run_on, self._breaks(c)) for c in self._choices(self.scripts[number])
            ]
        return self._rows[number]

    @cached_property
    def _samples(self) -> list[Sample]:
        """Ever larger. With a real model there is one, so that its cost can be told beforehand."""
        if not self.sampled or len(self.scripts) <= SAMPLED_ABOVE:
            return [Sample.whole(self.scripts)]
        samples = growing_samples({number: characters_sent(script) for number, script in self.scripts.items()})
        return samples if self.model.offline else samples[1:2]

    @property
    def numbers(self) -> list[int]:
        """Of every conversation that may be replayed."""
        return self._samples[-1].numbers

    @property
    def tasks(self) -> list[Task]:
        return [task for number in self.numbers for task in self.row(number)]

    @property
    def most_turns(self) -> int:
        return len(self.choices) * sum(len(self.scripts[number].turns) for number in self.numbers)

    def results(self, find: Find, numbers: Iterable[int] | None = None) -> dict[int, list[Run]]:
        """Only conversations that every strategy has been through, so that all are judged on the same ones."""
        rows = {n: [run for task in self.row(n) if (run := find(task))] for n in numbers or self.numbers}
        return {number: row for number, row in rows.items() if len(row) == len(self.choices)}

    def _reached(self, find: Find, terms: Terms) -> tuple[Comparison | None, Sample | None]:
        """The largest sample that is needed and done, and the next one if that does not settle it."""
        comparison = None
        for place, sample in enumerate(self._samples):
            results = self.results(find, sample.numbers)
            if len(results) < len(sample.numbers):
                return comparison, sample
            comparison = terms.applied_to(results, sample=sample if len(results) < len(self.scripts) else None)
            if 0 < place < len(self._samples) - 1 and comparison.verdict.settled:
                break
        return comparison, None

    def pending(self, find: Find, terms: Terms) -> list[Task]:
        sample = self._reached(find, terms)[1]
        return [task for number in sample.numbers for task in self.row(number) if not find(task)] if sample else []

    def outcome(self, find: Find, terms: Terms) -> Comparison | None:
        comparison, unfinished = self._reached(find, terms)
        if comparison or unfinished is None or not (results := self.results(find, unfinished.numbers)):
            return comparison
        return terms.applied_to(results, not_run=len(self.scripts) - len(results))


@dataclass(frozen=True)
class Estimate:
    """What a plan would ask of its real model."""

    requests: int
    tokens: int
    cost: float | None


def rehearsal(plan: Plan) -> Plan:
    """The same work offline, with filler of a typical length for replies that the scripts lack."""
    scripts = {number: _with_filler(plan.row(number)[0].script) for number in plan.numbers}
    return Plan(scripts, plan.choices, pricing=plan.pricing)


def _with_filler(script: Script) -> Script:
    filler = {"assistant": " word" * ASSUMED_REPLY_TOKENS}
    turns = tuple(turn.model_copy(update=filler) if turn.assistant is None else turn for turn in script.turns)
    return script.model_copy(update={"turns": turns})


def price_of_model(name: str, chosen: Price, pricing: Pricing) -> Price:
    """Return a model's list price, or the chosen price when it has none or prices were typed in."""
    listed = list_price(name)
    return listed if listed.tiers and pricing.agent.model != TYPED else chosen


def estimate(plan: Plan, rehearsed: Plan, find: Find, paid: Batch, pricing: Pricing) -> Estimate:
    """At the list price, or else the chosen one, with no cache discount, less what `paid` has been answered already."""
    agent = price_of_model(plan.model.name, pricing.agent, pricing)
    summariser = price_of_model(plan.model.summariser, pricing.summariser, pricing)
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
