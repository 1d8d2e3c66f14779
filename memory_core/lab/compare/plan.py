"""Plans a comparison: turns scripts, strategies and a model into tasks, and estimates what a real model will cost."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Protocol, TypeVar

from memory_core.finder import with_found_facts
from memory_core.lab.compare.as_ran import pricing_for
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.runner import Find, Runner
from memory_core.lab.compare.sampling import SAMPLED_ABOVE, Sample, characters_sent, growing_samples
from memory_core.lab.compare.task import Breaks, Replies, Task, digest
from memory_core.lab.measure.costing import total
from memory_core.lab.measure.prices import TYPED, Price, Pricing, list_price
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.strategies.choice import Choice
from memory_core.lab.strategies.registry import reads_the_clock
from memory_core.logs.script import Fact, Script, per_script

ASSUMED_REPLY_TOKENS = 150
Outcome = TypeVar("Outcome", covariant=True)


# These two return None for no change, since a cached value that was the script itself would keep it in memory.
@per_script
def _add_found_facts(script: Script) -> Script | None:
    """Return a script with the facts that the finder found, or None if it added none."""
    with_facts = with_found_facts(script)
    return None if with_facts is script else with_facts


@per_script
def _drop_contradicted_facts(script: Script) -> Script | None:
    """Return a script without the facts that its own turns contradict, or None if it has no such fact."""
    facts = tuple(fact for fact in script.facts if not script.contradicts(fact))
    return None if facts == script.facts else script.model_copy(update={"facts": facts, "reviewed": True})


def script_to_replay(script: Script, find_facts: bool) -> Script:
    """Return a script as it is replayed: without contradicted facts or, if asked for, with found ones."""
    return _drop_contradicted_facts(script) or (_add_found_facts(script) if find_facts else None) or script


def first_turns(script: Script, count: int) -> Script:
    """Cut a script off after some turns, with only the facts and the logged usage that those turns reach."""
    if count >= len(script.turns):
        return script

    def is_reached(fact: Fact) -> bool:
        is_used_later = fact.used_at is not None and fact.used_at[0] > count
        return max(script.source_turns(fact)) <= count and not is_used_later

    facts = tuple(filter(is_reached, script.facts))
    shorter = script.model_copy(update={"turns": script.turns[:count], "facts": facts, "billed": None})
    if script.as_ran is None:
        return shorter
    requests = script.as_ran.requests[: len(shorter.reply_places)]
    return shorter.model_copy(update={"as_ran": script.as_ran.model_copy(update={"requests": requests})})


class Experiment(Protocol[Outcome]):
    """Describes work that asks for a few runs at a time, each chosen by the results so far: a plan or a sweep."""

    @property
    def scripts(self) -> dict[int, Script]: ...

    @property
    def key(self) -> int:
        """Return a number that is equal for experiments that ask for the same runs."""

    @property
    def most_turns(self) -> int:
        """Estimate the turns to replay, for showing progress."""

    @property
    def paid(self) -> "Plan | None":
        """Return the plan that a real model must be paid for, if there is one."""

    def pending(self, find: Find, terms: Terms) -> list[Task]:
        """Return the tasks that the results so far call for."""

    def outcome(self, find: Find, terms: Terms) -> Outcome:
        """Return the results so far."""


@dataclass(frozen=True, eq=False)
class Plan:
    """Describes what to compare. It makes a task for each conversation and strategy, and compares their runs."""

    scripts: dict[int, Script]
    """The conversations, by number."""
    choices: Sequence[Choice]
    """The strategies, each with its settings."""
    model: ModelChoice = ModelChoice()  # noqa: RUF009 - frozen
    replies: Replies = "recorded"
    checkpointer: str = "memory"
    sampled: bool = False
    """Whether a sample may stand for a big set."""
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
        pricing = pricing_for(self.pricing, script) if script else self.pricing
        seconds, model = pricing.cache_seconds, pricing.agent
        return [choice.for_cache(seconds).for_window(model.window, model.token_ratio) for choice in self.choices]

    def _breaks(self, choice: Choice) -> Breaks | None:
        """Return the breaks to replay a strategy with, if it reads the clock and the pricing sets any."""
        pricing = self.pricing
        applies = pricing and (pricing.pauses or pricing.ignore_times) and reads_the_clock(choice.name)
        return Breaks(pricing.pauses, pricing.ignore_times) if pricing and applies else None

    @cached_property
    def key(self) -> int:
        """Return a number that is equal for plans that ask for the same runs."""
        scripts = tuple((number, digest(script), number in self.find_facts) for number, script in self.scripts.items())
        model = (self.model.name, self.model.summariser, self.model.base_url)
        return hash(
            (
                scripts,
                *((choice.key, self._breaks(choice)) for choice in self._choices()),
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
        """Return a name for the plan that, unlike `key`, survives a restart, so that a saved comparison can hold it."""
        return sha256(repr([task.key for task in self.tasks]).encode()).hexdigest()[:32]

    @property
    def paid(self) -> "Plan | None":
        """Return this plan if it calls a real model."""
        return None if self.model.offline else self

    def row(self, number: int) -> list[Task]:
        """Return one conversation's tasks, one for each strategy."""
        if number not in self._rows:
            script = script_to_replay(self.scripts[number], number in self.find_facts)
            script = first_turns(script, self.length) if self.length else script
            how_to_run = (self.model, self.replies, self.checkpointer)
            self._rows[number] = [
                Task(script, choice, *how_to_run, self._breaks(choice))
                for choice in self._choices(self.scripts[number])
            ]
        return self._rows[number]

    @cached_property
    def _samples(self) -> list[Sample]:
        """Return ever larger samples to replay. A real model gets one, so that its cost can be told beforehand."""
        if not self.sampled or len(self.scripts) <= SAMPLED_ABOVE:
            return [Sample.whole(self.scripts)]
        samples = growing_samples({number: characters_sent(script) for number, script in self.scripts.items()})
        return samples if self.model.offline else samples[1:2]

    @property
    def numbers(self) -> list[int]:
        """Return the number of every conversation that may be replayed."""
        return self._samples[-1].numbers

    @property
    def tasks(self) -> list[Task]:
        return [task for number in self.numbers for task in self.row(number)]

    @property
    def most_turns(self) -> int:
        """Count the turns to replay if the largest sample is needed."""
        return len(self.choices) * sum(len(self.scripts[number].turns) for number in self.numbers)

    def results(self, find: Find, numbers: Iterable[int] | None = None) -> dict[int, list[Run]]:
        """Return the runs of the conversations that every strategy has finished, so that all are judged alike."""
        numbers = numbers or self.numbers
        rows = {number: [run for task in self.row(number) if (run := find(task))] for number in numbers}
        return {number: row for number, row in rows.items() if len(row) == len(self.choices)}

    def _progress(self, find: Find, terms: Terms) -> tuple[Comparison | None, Sample | None]:
        """Return the comparison of the largest finished sample, and the next sample if that one is needed."""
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
        """Return the tasks that the results so far call for."""
        sample = self._progress(find, terms)[1]
        return [task for number in sample.numbers for task in self.row(number) if not find(task)] if sample else []

    def outcome(self, find: Find, terms: Terms) -> Comparison | None:
        """Compare the runs that have finished. Return None until one conversation has all of its runs."""
        comparison, unfinished = self._progress(find, terms)
        if comparison or unfinished is None or not (results := self.results(find, unfinished.numbers)):
            return comparison
        return terms.applied_to(results, not_run=len(self.scripts) - len(results))


@dataclass(frozen=True)
class Estimate:
    """Holds what a plan would ask of its real model."""

    requests: int
    tokens: int
    cost: float | None


def rehearsal(plan: Plan) -> Plan:
    """Plan the same work offline, with filler of a typical length for the replies that the scripts lack."""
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


def estimate(plan: Plan, rehearsed: Plan, find: Find, paid: Runner, pricing: Pricing) -> Estimate:
    """Estimate what a plan would still ask of its real model, with no cache discount.

    Args:
        plan: The plan with the real model.
        rehearsed: The plan's `rehearsal`.
        find: Gives the finished run of each of the rehearsal's tasks.
        paid: The runner of the real runs. What it has been answered already is left out.
        pricing: Gives the prices of models that have no list price.
    """
    agent = price_of_model(plan.model.name, pricing.agent, pricing)
    summariser = price_of_model(plan.model.summariser, pricing.summariser, pricing)
    calls: list[tuple[Price, int, int]] = []
    for number, row in rehearsed.results(find).items():
        for task, run in zip(plan.row(number), row, strict=True):
            if not paid.result(task):
                calls += list(_model_calls(task, run, agent, summariser))[paid.answers_kept(task) :]
    return Estimate(
        requests=len(calls),
        tokens=sum(sent + written for _price, sent, written in calls),
        cost=total(price.cost(sent, written) for price, sent, written in calls),
    )


def _model_calls(task: Task, rehearsed: Run, agent: Price, summariser: Price) -> Iterator[tuple[Price, int, int]]:
    """Yield the price, input tokens and output tokens of each call that a task will make to a real model."""
    for turn, scripted in zip(rehearsed.transcript.turns, task.script.turns, strict=False):
        yield from ((summariser, usage.input_tokens, usage.output_tokens) for usage in turn.record.summaries)
        live = turn.record.requests
        if task.replies != "live":  # The model writes only a last reply that the script lacks.
            live = live[-1:] if scripted.assistant is None else ()
        yield from ((agent, usage.input_tokens, usage.output_tokens) for request in live if (usage := request.usage))
    for question in rehearsed.data.questions:
        yield from ((summariser, usage.input_tokens, usage.output_tokens) for usage in question.summaries)
        usages = (request.usage for request in question.requests if request.usage)
        yield from ((agent, usage.input_tokens, ASSUMED_REPLY_TOKENS) for usage in usages)
