"""Scores what one strategy remembers over the conversations of a comparison."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from memory_core.lab.compare.run import Checks, Run
from memory_core.lab.compare.sampling import Interval, Sample
from memory_core.lab.measure.hidden import Hidden
from memory_core.lab.strategies.registry import BASELINE

MOST_HIDDEN_UNPROVEN = 0.1
"""If a strategy drops more of the user's or the agent's sentences, facts that a rule found cannot vouch for it."""


class Tally(NamedTuple):
    """Holds a score as it is shown, such as 9 of 10 facts."""

    kept: int
    checked: int
    unit: Literal["facts", "needed values", "quotes", "conversations"]


@dataclass(frozen=True, eq=False)
class MemoryScore:
    """Adds up a candidate's checks, and holds them against the bar: the share to pass, which is called `keep`."""

    runs: dict[int, Run]
    """All of the candidate's runs, by conversation number."""
    finished: dict[int, Run]
    """Those that it is judged on."""
    sample: Sample
    turns: int | None
    """Where to take each conversation to have stopped."""

    @cached_property
    def unmeasured(self) -> bool:
        """Return whether what is forgotten is unknown: a weak model stood in, or the log hides its requests."""
        unknown = sum(run.has_unknown_requests for run in self.finished.values())
        return 2 * unknown > len(self.finished) or bool(self.weak_model)

    @property
    def weak_model(self) -> str:
        """Name the stand-in or small local model that the result depends on. Return "" when there is none."""
        return next((run.weak_model for run in self.runs.values() if run.weak_model), "")

    @cached_property
    def checks(self) -> dict[int, Checks]:
        return {number: run.checks_after(self.turns) for number, run in self.finished.items()}

    @cached_property
    def changed(self) -> dict[int, Checks]:
        """Return the checks of the conversations in which the strategy left something out."""
        return {number: checks for number, checks in self.checks.items() if checks.cut}

    @property
    def cuts(self) -> bool:
        """Return whether the strategy left anything out."""
        return bool(self.changed)

    @cached_property
    def evidence(self) -> dict[int, Checks]:
        """Return the checks that count. Those of unchanged conversations do not, unless none was changed."""
        return {number: checks for number, checks in (self.changed or self.checks).items() if checks.is_evidence}

    @property
    def unchecked(self) -> int:
        """Count the conversations that had no check that could have failed."""
        return len(self.changed or self.checks) - len(self.evidence)

    @cached_property
    def hidden(self) -> Hidden:
        """Count the hidden sentences across the conversations that the strategy changed."""
        return sum((self.runs[number].hidden_after(self.turns) for number in self.changed), Hidden())

    @cached_property
    def tally(self) -> Tally:
        """Count the conversations that pass or, for one, its facts, or else its needed values, or else its quotes."""
        if len(self.runs) > 1:
            passed = sum(not checks.losses for checks in self.evidence.values())
            return Tally(passed, len(self.evidence), "conversations")
        if not self.checks:
            return Tally(0, 0, "facts")
        [checks] = self.checks.values()
        if checks.values and not checks.facts:
            return Tally(checks.values - checks.values_missing, checks.values, "needed values")
        if checks.quotes and not checks.facts:
            return Tally(checks.quotes - checks.quotes_missing, checks.quotes, "quotes")
        return Tally(checks.facts_kept, checks.facts, "facts")

    @cached_property
    def score_interval(self) -> Interval | None:
        """Estimate, for a set, the share of the changed conversations that pass every check."""
        if len(self.runs) == 1 or not self.evidence:
            return None
        return self.sample.share({number: not checks.losses for number, checks in self.evidence.items()})

    @property
    def score(self) -> float:
        """Return the share that is held against the bar."""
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
    def facts_looked_up(self) -> int:
        return sum(checks.facts_looked_up for checks in self.checks.values())

    @property
    def facts_without_look_ups(self) -> tuple[int, int]:
        """Return how many facts are kept if the model never looks anything up, and out of how many."""
        counted = (self.changed or self.checks).values()
        kept = sum(checks.facts_kept - checks.facts_looked_up for checks in counted)
        return kept, sum(checks.facts for checks in counted)

    @cached_property
    def answers(self) -> tuple[int, int]:
        """Return how many of the facts' questions a real model answered correctly, and out of how many."""
        judged = [fact.answered for run in self.finished.values() for fact in run.facts if fact.answered is not None]
        return sum(judged), len(judged)

    @cached_property
    def untested(self) -> bool:
        """Return whether the strategy left things out that none of the checks could have caught."""
        has_checks = any(checks.made for checks in self.checks.values())
        could_have_failed = any(checks.at_risk or checks.losses for checks in self.checks.values())
        return self.cuts and has_checks and not could_have_failed

    def misses_quotes(self, keep: float) -> bool:
        """Return whether the quotes miss the bar by themselves, so that easy facts cannot make up for them."""
        quotes = sum(checks.quotes for checks in self.changed.values())
        return quotes - self.missing_quotes < keep * quotes - 1e-9

    def remembers(self, keep: float) -> bool:
        """Return whether the strategy meets the bar."""
        first = next(iter(self.runs.values()))
        is_uncut_log = first.is_from_log and not self.cuts and not self.unmeasured
        if first.setup.strategy == BASELINE or is_uncut_log:
            return True
        misses = (len(self.runs) == 1 and self.missing_values > 0) or self.misses_quotes(keep)
        return bool(self.evidence) and self.score >= keep - 1e-9 and not misses and not self.untested

    def unproven(self, keep: float) -> bool:
        """Return whether the strategy passed only checks that a rule found, and hid too much for those to vouch."""
        if self.unmeasured or not self.remembers(keep) or any(checks.labelled for checks in self.changed.values()):
            return False
        gone = self.hidden.shares(self.hidden.gone)
        return max(gone["user"], gone["agent"]) > MOST_HIDDEN_UNPROVEN

    def forgets(self, keep: float) -> bool:
        """Return whether the strategy was put to the test and kept too little."""
        return bool(self.evidence) and not self.untested and not self.unmeasured and not self.remembers(keep)
