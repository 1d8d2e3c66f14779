"""Defines a candidate: one strategy, with one set of settings, over all the conversations of a comparison."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from memory_core.lab.compare.as_ran import pricing_for
from memory_core.lab.compare.costs import Costs
from memory_core.lab.compare.memory_score import MemoryScore
from memory_core.lab.compare.replay import RunData
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import Sample
from memory_core.lab.measure.dropped import Dropped
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.strategies.choice import Choice, choose, describe_settings, parse_baseline
from memory_core.lab.strategies.registry import AS_RAN, label_of
from memory_core.text.language import _


@dataclass(frozen=True, eq=False)
class Candidate:
    """Holds one strategy's runs, and says whether the strategy may win. `costs` and `memory` give the details."""

    runs: dict[int, Run]
    """The runs, by conversation number."""
    pricing: Pricing
    sample: Sample
    """The conversations to judge on, which leaves out those that another strategy failed on."""
    turns: int | None = None
    """Where to take each conversation to have stopped."""
    namesakes: bool = False
    """Whether the comparison has the same strategy again."""
    twin_number: int = 0
    """The candidate's place, when an earlier one has the very same settings."""

    # Which strategy it is.

    @property
    def run(self) -> Run:
        """Return the run of the first conversation, which outside a set is the only one."""
        return next(iter(self.runs.values()))

    @property
    def setup(self) -> RunData:
        """Return the strategy, settings and models, which all the runs share."""
        return self.run.setup

    @property
    def strategy(self) -> str:
        return self.setup.strategy

    @property
    def settings(self) -> dict[str, Any]:
        """Return the settings that were given, without the defaults."""
        return self.setup.settings

    @property
    def choice(self) -> Choice:
        """Return the strategy with its settings. Raise InputError for a strategy that is not loaded now."""
        return parse_baseline(AS_RAN) if self.run.is_from_log else choose(self.strategy, **self.settings)

    @property
    def as_replayed(self) -> Choice:
        """Return the choice, with its cache's lifetime spelt out if that differs between the prices and the replay."""
        seconds = pricing_for(self.pricing, self.run.with_words.script).cache_seconds
        as_priced = self.choice.for_cache(seconds).settings
        replayed = self.setup.all_settings.items()
        differing = {name: value for name, value in replayed if as_priced.get(name, value) != value}
        return choose(self.strategy, **self.settings | differing)

    @property
    def label(self) -> str:
        """Return the name to show, with whatever tells this candidate from others of the same strategy."""
        if self.costs.is_repriced:
            return _("Your log, repriced")
        settings = describe_settings(self.settings, self.strategy) or (_("defaults") if self.setup.all_settings else "")
        label = label_of(self.strategy) + (f" ({settings})" if settings and self.namesakes else "")
        return f"{label} #{self.twin_number}" if self.twin_number else label

    # How its runs ended.

    @cached_property
    def errors(self) -> dict[int, str]:
        """Return the error of each run that failed, by conversation number."""
        return {number: run.error for number, run in self.runs.items() if run.error}

    @cached_property
    def failed(self) -> bool:
        """Return whether a run failed on a conversation that the candidate is judged on."""
        return any(number in self.errors for number in self.sample.numbers)

    @cached_property
    def finished(self) -> dict[int, Run]:
        """Return the runs that the candidate is judged on, without any that failed."""
        return {number: self.runs[number] for number in self.sample.numbers if number not in self.errors}

    @cached_property
    def dropped(self) -> Dropped | None:
        """Return the first sign that the model's server dropped history."""
        return next((run.dropped for run in self.finished.values() if run.dropped), None)

    @cached_property
    def summary_errors(self) -> list[str]:
        return [error for run in self.finished.values() for error in run.summary_errors]

    @property
    def sound(self) -> bool:
        """Return whether every run ended without a fault."""
        return all(self.runs[number].sound for number in self.sample.numbers)

    # Whether it may win.

    @cached_property
    def costs(self) -> Costs:
        return Costs(self.run, self.finished, self.failed, self.pricing, self.sample, self.turns)

    @cached_property
    def memory(self) -> MemoryScore:
        return MemoryScore(self.runs, self.finished, self.sample, self.turns)

    @property
    def cost(self) -> float | None:
        """Return the cost of the average conversation, or None when that is unknown."""
        return self.costs.mean

    @property
    def cost_high(self) -> float | None:
        """Return that cost for a model that looks up three times as much as the replay needed."""
        return self.costs.mean_high

    @cached_property
    def fits(self) -> bool:
        """Return whether every request fits the model's context window."""
        overflows = [totals.overflows_at for totals in self.costs.totals.values() if totals.overflows_at is not None]
        return not overflows or (self.turns is not None and min(overflows) > self.turns)

    def qualifies(self, keep: float) -> bool:
        """Return whether the candidate may win: it ran well, is shown to meet the bar `keep`, and fits the model."""
        memory = self.memory
        return (
            self.sound and not memory.unmeasured and memory.remembers(keep) and self.fits and not memory.unproven(keep)
        )
