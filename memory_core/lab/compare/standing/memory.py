"""What a strategy remembers over the conversations of a comparison."""

from functools import cached_property
from typing import Literal, NamedTuple

from memory_core.lab.compare.run import Checks
from memory_core.lab.compare.sampling import Interval
from memory_core.lab.compare.standing.runs import StrategyRuns
from memory_core.lab.measure.hidden import Hidden
from memory_core.lab.strategies.registry import BASELINE

MOST_HIDDEN_UNPROVEN = 0.1
"""If a strategy drops more of the user's or the agent's sentences, facts that a rule found cannot vouch for it."""


class Tally(NamedTuple):
    kept: int
    checked: int
    unit: Literal["facts", "needed values", "quotes", "conversations"]


class Memory(StrategyRuns):
    @cached_property
    def unmeasured(self) -> bool:
        """Whether what it forgets is unknown: a weak model stood in, or the log does not show its requests."""
        unseen = sum(run.is_unseen for run in self.finished.values())
        return 2 * unseen > len(self.finished) or bool(self.weak_model)

    @property
    def weak_model(self) -> str:
        """The stand-in or small local model that its result depends on. Empty when there is none."""
        return next((run.weak_model for run in self.runs.values() if run.weak_model), "")

    @cached_property
    def checks(self) -> dict[int, Checks]:
        return {number: run.checks_after(self.turns) for number, run in self.finished.items()}

    @cached_property
    def changed(self) -> dict[int, Checks]:
        return {number: checks for number, checks in self.checks.items() if checks.cut}

    @cached_property
    def telling(self) -> dict[int, Checks]:
        """The checks that count as evidence. Chats that it left alone do not, unless it left them all alone."""
        return {number: checks for number, checks in (self.changed or self.checks).items() if checks.telling}

    @property
    def unchecked(self) -> int:
        """How many conversations had no check that could have failed."""
        return len(self.changed or self.checks) - len(self.telling)

    @cached_property
    def hidden(self) -> Hidden:
        """The hidden sentences, counted across the conversations that this strategy changed."""
        return sum((self.runs[number].hidden_after(self.turns) for number in self.changed), Hidden())

    @cached_property
    def tally(self) -> Tally:
        if len(self.runs) > 1:
            return Tally(sum(not found.losses for found in self.telling.values()), len(self.telling), "conversations")
        for found in self.checks.values():
            if found.values and not found.facts:
                return Tally(found.values - found.values_missing, found.values, "needed values")
            if found.quotes and not found.facts:
                return Tally(found.quotes - found.quotes_missing, found.quotes, "quotes")
            return Tally(found.facts_kept, found.facts, "facts")
        return Tally(0, 0, "facts")

    @cached_property
    def score_interval(self) -> Interval | None:
        """For a set: the share of its changed conversations that pass every check."""
        if len(self.runs) == 1 or not self.telling:
            return None
        return self.sample.share({number: not checks.losses for number, checks in self.telling.items()})

    @property
    def score(self) -> float:
        if self.score_interval:
            return self.score_interval.value
        return self.tally.kept / self.tally.checked if self.tally.checked else 0.0

    @property
    def missing_values(self) -> int:
        return sum(checks.values_missing for checks in self.checks.values())

    @property
    def quotes(self) -> int:
        return sum(checks.quotes for checks in self.checks.values())

    @property
    def missing_quotes(self) -> int:
        return sum(checks.quotes_missing for checks in self.checks.values())

    @property
    def facts_without_look_ups(self) -> tuple[int, int]:
        """How many facts it keeps if the model never looks anything up, out of how many."""
        checks = (self.changed or self.checks).values()
        return sum(one.facts_kept - one.facts_looked_up for one in checks), sum(one.facts for one in checks)

    @property
    def facts_looked_up(self) -> int:
        return sum(checks.facts_looked_up for checks in self.checks.values())

    def misses_quotes(self, keep: float) -> bool:
        """Hold the copied texts to the bar by themselves, so that easy facts cannot make up for them."""
        quotes = sum(checks.quotes for checks in self.changed.values())
        return quotes - self.missing_quotes < keep * quotes - 1e-9

    @cached_property
    def answers(self) -> tuple[int, int]:
        """How many of the facts' questions a real model answered correctly, out of how many."""
        judged = [fact.answered for run in self.finished.values() for fact in run.facts if fact.answered is not None]
        return sum(judged), len(judged)

    @property
    def cuts(self) -> bool:
        return bool(self.changed)

    @cached_property
    def untested(self) -> bool:
        """Whether it left things out that none of the checks could have caught."""
        checks = self.checks.values()
        return self.cuts and any(c.made for c in checks) and not any(c.at_risk or c.losses for c in checks)

    def remembers(self, keep: float) -> bool:
        """Return whether it meets the bar, which is the share of the checks to pass."""
        if self.strategy == BASELINE or (self.run.is_read and not self.cuts and not self.unmeasured):
            return True
        misses = (len(self.runs) == 1 and self.missing_values > 0) or self.misses_quotes(keep)
        return bool(self.telling) and self.score >= keep - 1e-9 and not misses and not self.untested

    def unproven(self, keep: float) -> bool:
        """Return whether it passed only checks that a rule found, while hiding too much for those to vouch for."""
        if self.unmeasured or not self.remembers(keep) or any(checks.labelled for checks in self.changed.values()):
            return False
        gone = self.hidden.shares(self.hidden.gone)
        return max(gone["user"], gone["agent"]) > MOST_HIDDEN_UNPROVEN

    def forgets(self, keep: float) -> bool:
        """Return whether it was put to the test and kept too little."""
        return bool(self.telling) and not self.untested and not self.unmeasured and not self.remembers(keep)
