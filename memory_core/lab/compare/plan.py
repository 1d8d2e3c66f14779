"""What to compare: scripts, strategies and a model, turned into tasks and back into a comparison."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from memory_core.finder import with_found_facts
from memory_core.lab.compare.batch import Find
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.recording import Replies
from memory_core.lab.compare.replay import Task, digest
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sample import SAMPLED_ABOVE, Sample, characters_sent, growing_samples
from memory_core.lab.compare.verdict import decide
from memory_core.lab.models.choice import ModelChoice
from memory_core.lab.strategies.choice import Choice
from memory_core.logs.script import Script, per_script


@per_script
def _with_facts(script: Script) -> Script | None:
    found = with_found_facts(script)
    return None if found is script else found


def to_replay(script: Script, find_facts: bool) -> Script:
    return (_with_facts(script) if find_facts else None) or script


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
    _rows: dict[int, list[Task]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def key(self) -> int:
        scripts = tuple((n, digest(script), n in self.find_facts) for n, script in self.scripts.items())
        model = (self.model.name, self.model.summariser, self.model.base_url)
        return hash((scripts, *(c.key for c in self.choices), model, self.replies, self.checkpointer, self.sampled))

    def row(self, number: int) -> list[Task]:
        if number not in self._rows:
            script = to_replay(self.scripts[number], number in self.find_facts)
            self._rows[number] = [Task(script, c, self.model, self.replies, self.checkpointer) for c in self.choices]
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
            if 0 < place < len(self._samples) - 1 and decide(comparison).settled:
                break
        return comparison, None

    def pending(self, find: Find, terms: Terms) -> list[Task]:
        sample = self._reached(find, terms)[1]
        return [task for number in sample.numbers for task in self.row(number) if not find(task)] if sample else []

    def comparison(self, find: Find, terms: Terms) -> Comparison | None:
        """As far as it has got."""
        comparison, unfinished = self._reached(find, terms)
        if comparison or unfinished is None or not (results := self.results(find, unfinished.numbers)):
            return comparison
        return terms.applied_to(results, not_run=len(self.scripts) - len(results))
