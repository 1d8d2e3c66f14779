"""A sweep as far as it has got: what to try next, the recommendation, and how far to trust it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from memory_core.lab.compare.batch import Find
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.map import Map, lengths_of
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.replay import Task
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.verdict import Verdict, decide
from memory_core.lab.strategies.choice import Choice

if TYPE_CHECKING:
    from memory_core.lab.compare.sweep import Sweep

Column = dict[int, Run]
"""One setting's runs, by conversation."""


@dataclass(frozen=True)
class Scenario:
    length: str
    """A key of the JSON, so always in English."""
    caching: bool
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class Tuning:
    sweep: "Sweep"
    find: Find
    terms: Terms

    def _column(self, plan: Plan) -> Column | None:
        rows = plan.results(self.find)
        return {number: row[0] for number, row in rows.items()} if len(rows) == len(plan.scripts) else None

    def _compared(self, columns: list[Column], turns: int | None = None) -> Comparison:
        rows = {number: [column[number] for column in columns] for number in columns[0]}
        return replace(self.terms.applied_to(rows), today=None, turns=turns)

    @cached_property
    def _descent(self) -> tuple[list[tuple[Choice, Column]], list[Plan]]:
        """The settings tried, and those to try next. A ladder is left once a smaller budget could only forget more."""
        tried: dict[str, tuple[Choice, Column]] = {}
        due = []
        for ladder in self.sweep.ladders:
            for choice in ladder:
                if (column := self._column(self.sweep.plan(choice))) is None:
                    due.append(self.sweep.plan(choice))
                    break
                tried[choice.spec] = choice, column
                if not self._is_promising(column):
                    break
            if len(tried) <= 1 and not any(
                run.checks.made for choice, column in tried.values() for run in column.values()
            ):
                break  # Keep-all goes first and alone, to see whether there is anything to check.
        return list(tried.values()), due

    def _is_promising(self, column: Column) -> bool:
        """Whether it cuts nothing yet, or remembers enough at some length at which it does cut."""
        whole = self._compared([column])
        stopped = (self._compared([column], turns).standings[0] for turns in reversed(lengths_of(whole)))
        sound = (s.cuts and (s.untested or s.remembers(self.terms.keep)) for s in stopped)
        return not whole.standings[0].cuts or any(sound)

    @cached_property
    def comparison(self) -> Comparison | None:
        tried = self._descent[0]
        return self._compared([column for choice, column in tried]) if tried else None

    @cached_property
    def _shorter(self) -> tuple[dict[int, Comparison], list[Plan]]:
        """The same runs stopped early. A strategy that looks facts up has to be asked for them at that length."""
        if self.comparison is None:
            return {}, []
        longest = max(len(script.turns) for script in self.sweep.tuned_on.values())
        lengths = {*lengths_of(self.comparison)[:-1], *self._scenario_lengths(longest)}
        found, due = {}, []
        for turns in sorted(lengths):
            columns = [column for choice, column in self._descent[0]]
            early = Map(self._compared(columns, turns), {})
            for place, (choice, column) in enumerate(self._descent[0]):
                if any(run.looks_up for run in column.values()) and early.could_win(place):
                    columns[place] = (asked := self._column(self.sweep.plan(choice, turns))) or column
                    due += [] if asked else [self.sweep.plan(choice, turns)]
            found[turns] = self._compared(columns, turns)
        return found, due

    def _scenario_lengths(self, longest: int) -> list[int]:
        return sorted({longest // 4, longest // 2} - {0}) if len(self.sweep.tuned_on) == 1 else []

    @cached_property
    def pending(self) -> list[Task]:
        if due := self._descent[1] or self._shorter[1]:
            return [task for plan in due for task in plan.tasks if not self.find(task)]
        return self._held_out_plan.pending(self.find, self.terms) if self._held_out_plan else []

    @property
    def swept(self) -> bool:
        return not self._descent[1]

    @cached_property
    def verdict(self) -> Verdict | None:
        return decide(self.comparison) if self.comparison else None

    @property
    def winner(self) -> Standing | None:
        return self.verdict.winner if self.verdict else None

    @cached_property
    def map(self) -> Map | None:
        return self.map_so_far if self.swept and not self._shorter[1] else None

    @cached_property
    def map_so_far(self) -> Map | None:
        """From when every strategy has been tried once."""
        tried = {point.strategy for point in self.comparison.standings} if self.comparison else set()
        if self.comparison is None or not (self.swept or all(ladder[0].name in tried for ladder in self.sweep.ladders)):
            return None
        return Map(self.comparison, {turns: self._shorter[0][turns] for turns in lengths_of(self.comparison)[:-1]})

    @property
    def points(self) -> list[Standing]:
        return self.verdict.finished if self.verdict else []

    @cached_property
    def frontier(self) -> list[Standing]:
        """The settings that fit the window and that nothing cheaper matches.

        The winner is always one: a cheaper setting may keep as many facts and still miss a needed value.
        """
        usable = [point for point in self.points if point.cost is not None and point.telling and point.fits]
        best: list[Standing] = []
        for point in sorted(usable, key=lambda s: (round(s.cost or 0.0, 12), s is not self.winner, -s.score)):
            if point is self.winner or all(point.score > other.score for other in best):
                best.append(point)
        return best

    @property
    def neighbours(self) -> list[Standing]:
        """The winner's settings at the next smaller and the next larger budget."""
        if self.winner is None:
            return []
        spec = self.winner.choice.spec
        ladder = next(specs for found in self.sweep.ladders if spec in (specs := [choice.spec for choice in found]))
        beside = [other for place, other in enumerate(ladder) if abs(place - ladder.index(spec)) == 1]
        return [point for point in reversed(self.points) if point.choice.spec in beside]

    @property
    def _held_out_plan(self) -> Plan | None:
        return self.sweep.check(self.winner.choice) if self.winner and self.swept and self.sweep.held_out else None

    @cached_property
    def held_out(self) -> Comparison | None:
        """Keep-all, then the winner."""
        plan = self._held_out_plan
        return plan.comparison(self.find, replace(self.terms, today=None)) if plan else None

    @property
    def scenarios(self) -> list[Scenario]:
        return [
            Scenario(length, caching, decide(found.repriced(caching=caching)))
            for length, found in self._by_length().items()
            for caching in (True, False)
        ]

    def _by_length(self) -> dict[str, Comparison]:
        whole = self.comparison
        if whole is None:
            return {}
        lengths = {number: len(script.turns) for number, script in self.sweep.tuned_on.items()}
        if not whole.is_set:
            longest = max(lengths.values())
            found = {f"First {n:,} turn{'s' * (n > 1)}": self._shorter[0][n] for n in self._scenario_lengths(longest)}
            return found | {f"All {longest:,} turn{'s' * (longest > 1)}": whole}
        ordered = sorted(lengths, key=lambda number: lengths[number])
        halves = {"Shorter": ordered[: len(ordered) // 2], "Longer": ordered[len(ordered) // 2 :]}
        return {
            f"{name} half ({lengths[half[0]]} to {lengths[half[-1]]} turns)": whole.only(half)
            for name, half in halves.items()
            if len(half) > 1
        } | {"All tuned on": whole}
