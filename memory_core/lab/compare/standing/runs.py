"""One strategy's runs over the conversations of a comparison, and whether they ended well."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from memory_core.lab.compare.as_ran import terms_for
from memory_core.lab.compare.replay import Recording
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import Sample
from memory_core.lab.measure.dropped import Dropped
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.strategies.choice import Choice, choose, parse_baseline
from memory_core.lab.strategies.registry import AS_RAN


@dataclass(frozen=True, eq=False)
class StrategyRuns:
    runs: dict[int, Run]
    """By conversation number."""
    pricing: Pricing
    sample: Sample
    """The conversations that it is judged on, which leaves out those that another strategy failed on."""
    turns: int | None = None
    """Where to take each conversation to have stopped."""
    namesakes: bool = False
    """Whether the comparison has the same strategy again."""
    twin_number: int = 0
    """Its place, when an earlier one has the very same settings."""

    @property
    def run(self) -> Run:
        """The run of the first conversation, which outside a set is the only one."""
        return next(iter(self.runs.values()))

    @property
    def setup(self) -> Recording:
        return self.run.setup

    @property
    def strategy(self) -> str:
        return self.setup.strategy

    @property
    def settings(self) -> dict[str, Any]:
        return self.setup.settings

    @property
    def choice(self) -> Choice:
        """The strategy with its settings. Raises InputError for a strategy that is not loaded now."""
        return parse_baseline(AS_RAN) if self.run.is_read else choose(self.strategy, **self.settings)

    @property
    def as_replayed(self) -> Choice:
        """The choice, with its cache's lifetime spelt out if that differs between the prices and the replay."""
        seconds = terms_for(self.pricing, self.run.worded.script).cache_seconds
        now, then = self.choice.for_cache(seconds).settings, self.setup.all_settings
        return choose(self.strategy, **self.settings | {k: v for k, v in then.items() if now.get(k, v) != v})

    @cached_property
    def errors(self) -> dict[int, str]:
        return {number: run.error for number, run in self.runs.items() if run.error}

    @cached_property
    def failed(self) -> bool:
        return any(number in self.errors for number in self.sample.numbers)

    @cached_property
    def finished(self) -> dict[int, Run]:
        return {number: self.runs[number] for number in self.sample.numbers if number not in self.errors}

    @cached_property
    def dropped(self) -> Dropped | None:
        """The first sign that the model's server dropped history."""
        return next((run.dropped for run in self.finished.values() if run.dropped), None)

    @cached_property
    def summary_errors(self) -> list[str]:
        return [error for run in self.finished.values() for error in run.summary_errors]

    @property
    def sound(self) -> bool:
        """Whether every run ended without a fault."""
        return all(self.runs[number].sound for number in self.sample.numbers)
