"""Trying many settings: which to try next and on which conversations, the recommendation, and how far to trust it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median

from memory_core.errors import InputError
from memory_core.lab.compare.batch import Find
from memory_core.lab.compare.comparison import Comparison, Terms, Verdict
from memory_core.lab.compare.plan import Plan, to_replay
from memory_core.lab.compare.replay import Task, digest
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sampling import percentile
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.winner_map import ROWS, WinnerMap, lengths_of
from memory_core.lab.measure.prices import Pricing, list_pricing
from memory_core.lab.strategies.choice import Choice, choose
from memory_core.lab.strategies.registry import BASELINE, reads_the_clock, strategies
from memory_core.logs.script import Script
from memory_core.middleware.tokens import MESSAGE_OVERHEAD, count_text
from memory_core.text.language import _

BUDGETS = 6
MAX_TUNED_ON = 20
Column = dict[int, Run]
"""One setting's runs, by conversation."""


def turn_sizes(script: Script) -> list[int]:
    return [sum(MESSAGE_OVERHEAD + count_text(text) for text in turn.texts() if text) for turn in script.turns]


@dataclass(frozen=True, eq=False)
class Sweep:
    scripts: dict[int, Script]
    sampled: bool = False
    find_facts: Collection[int] = ()
    pricing: Pricing | None = None
    today: Choice | None = None
    _plans: dict[tuple[object, ...], Plan] = field(default_factory=dict, init=False, repr=False)
    paid = None

    @cached_property
    def key(self) -> int:
        scripts = ((n, digest(one), n in self.find_facts) for n, one in self.scripts.items())
        clock = self.pricing and (self.pricing.cache_seconds, self.pricing.pauses, self.pricing.ignore_times)
        window = self.pricing and (self.pricing.agent.window, self.pricing.agent.token_ratio, self.pricing.follows_logs)
        return hash((self.sampled, clock, window, self.today and self.today.key, *scripts))

    @cached_property
    def tuned_on(self) -> dict[int, Script]:
        """Of a set, at most two in three, spread evenly. The rest are held out to check the winner."""
        numbers = list(self.scripts)
        count = min(MAX_TUNED_ON, len(numbers) * 2 // 3) if len(numbers) > 1 else 1
        spread = (numbers[n * len(numbers) // count] for n in range(count))
        return {number: to_replay(self.scripts[number], number in self.find_facts) for number in spread}

    @cached_property
    def held_out(self) -> dict[int, Script]:
        return {number: script for number, script in self.scripts.items() if number not in self.tuned_on}

    @cached_property
    def budgets(self) -> list[int]:
        """In equal ratios, from a few typical turns to most of a long conversation."""
        sizes = [turn_sizes(script) for script in self.tuned_on.values()]
        high = 0.75 * percentile(map(sum, sizes), 0.9)
        low = min(4 * median(size for script in sizes for size in script), high / 4)
        steps = (low * (high / low) ** (step / (BUDGETS - 1)) for step in range(BUDGETS))
        return sorted({max(20, int(float(f"{tokens:.2g}"))) for tokens in steps})

    @cached_property
    def ladders(self) -> list[list[Choice]]:
        """Each variant of each strategy, from the largest budget down. Keep-all's comes first, then today's."""
        ladders: dict[tuple[str, int], dict[str, Choice]] = {}
        for name, strategy in strategies().items():
            for budget in () if strategy.repeats else reversed(self.budgets):
                try:
                    variants = [dict(settings) for settings in strategy.sweep(budget)]
                except Exception as error:
                    cause = f"{type(error).__name__}: {error}"
                    raise InputError(_("{name}: its sweep failed: {cause}", name=name, cause=cause)) from error
                for variant, settings in enumerate(variants):
                    choice = choose(name, **(strategy.at_budget(budget) | settings))
                    ladders.setdefault((name, variant), {})[choice.spec] = choice
        # Every strategy gets its turn before any has a second, so that early results are fair to all.
        whole, *others = (list(ladders[key].values()) for key in sorted(ladders, key=lambda key: key[1]))
        return [whole, *([[self.today]] if self.today else []), *others]

    @property
    def most_turns(self) -> int:
        """Most ladders are left after a rung or two."""
        return 2 * len(self.ladders) * sum(len(script.turns) for script in self.tuned_on.values())

    def plan(self, choice: Choice, breaks: float | None = None) -> Plan:
        """One setting on the conversations tuned on, perhaps with that share of breaks in place of their own."""
        if (choice.spec, breaks) not in self._plans:
            pricing = self.pricing if breaks is None else (self.pricing or list_pricing()).with_breaks(breaks)
            self._plans[choice.spec, breaks] = Plan(self.tuned_on, [choice], pricing=pricing)
        return self._plans[choice.spec, breaks]

    def check(self, winner: Choice) -> Plan:
        """Keep-all and the winner, on the conversations held out if there are any."""
        if (winner.spec,) not in self._plans:
            choices = [choose(BASELINE), *([] if winner.name == BASELINE else [winner])]
            scripts, sampled = self.held_out or self.scripts, self.sampled
            self._plans[winner.spec,] = Plan(
                scripts, choices, sampled=sampled, find_facts=self.find_facts, pricing=self.pricing
            )
        return self._plans[winner.spec,]

    def pending(self, find: Find, terms: Terms) -> list[Task]:
        return self.outcome(find, terms).pending

    def outcome(self, find: Find, terms: Terms) -> "Tuning":
        return Tuning(self, find, terms)


@dataclass(frozen=True, eq=False)
class Tuning:
    """A sweep as far as it has got."""

    sweep: Sweep
    find: Find
    terms: Terms

    def _column(self, plan: Plan) -> Column | None:
        rows = plan.results(self.find)
        return {number: row[0] for number, row in rows.items()} if len(rows) == len(plan.scripts) else None

    def _compared(self, columns: list[Column], turns: int | None = None) -> Comparison:
        rows = {number: [column[number] for column in columns] for number in columns[0]}
        return replace(
            self.terms.applied_to(rows),
            today=None,
            against=None,
            turns=turns,
            among=1 if len(self.sweep.scripts) > 1 else self.terms.among,
        )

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
        tried, today = self._descent[0], self.sweep.today
        place = next((n for n, (choice, column) in enumerate(tried) if today and choice.spec == today.spec), None)
        return replace(self._compared([column for choice, column in tried]), today=place) if tried else None

    @cached_property
    def _with_breaks(self) -> tuple[dict[float, dict[int, Column]], list[Plan]]:
        """Each row of the map replays, with its breaks, the likeliest setting of each strategy that reads the clock."""
        if self.comparison is None or not self.swept or self.verdict is None or self.verdict.winner is None:
            return {}, []
        often = replace(self.comparison, pricing=self.terms.pricing.with_breaks(0.5)).standings
        steady = [n for n in reversed(WinnerMap(self.comparison).steady) if reads_the_clock(often[n].strategy)]
        best = {often[n].strategy: n for n in sorted(steady, key=lambda n: round(often[n].cost or 0, 12))[::-1]}
        plans = {share: {n: self.sweep.plan(self._descent[0][n][0], share) for n in best.values()} for share in ROWS}
        found = {
            share: {n: one for n, plan in row.items() if (one := self._column(plan))} for share, row in plans.items()
        }
        return found, [plan for share, row in plans.items() for n, plan in row.items() if n not in found[share]]

    @cached_property
    def pending(self) -> list[Task]:
        if due := self._descent[1] or self._with_breaks[1]:
            return [task for plan in due for task in plan.tasks if not self.find(task)]
        return self._held_out_plan.pending(self.find, self.terms) if self._held_out_plan else []

    @property
    def swept(self) -> bool:
        return not self._descent[1]

    @property
    def verdict(self) -> Verdict | None:
        return self.comparison.verdict if self.comparison else None

    @property
    def winner(self) -> Standing | None:
        return self.verdict.winner if self.verdict else None

    @cached_property
    def map(self) -> WinnerMap | None:
        return self.map_so_far if self.swept and not self._with_breaks[1] else None

    @cached_property
    def map_so_far(self) -> WinnerMap | None:
        """From when every strategy has been tried once."""
        tried = {point.strategy for point in self.comparison.standings} if self.comparison else set()
        if self.comparison is None or not (self.swept or all(ladder[0].name in tried for ladder in self.sweep.ladders)):
            return None
        return WinnerMap(self.comparison, self._with_breaks[0])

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
        ladder = next(
            specs for found in reversed(self.sweep.ladders) if spec in (specs := [choice.spec for choice in found])
        )
        beside = [other for place, other in enumerate(ladder) if abs(place - ladder.index(spec)) == 1]
        return [point for point in reversed(self.points) if point.choice.spec in beside]

    @property
    def _held_out_plan(self) -> Plan | None:
        return self.sweep.check(self.winner.choice) if self.winner and self.swept and self.sweep.held_out else None

    @cached_property
    def held_out(self) -> Comparison | None:
        """Keep-all, then the winner."""
        plan = self._held_out_plan
        return plan.outcome(self.find, replace(self.terms, today=None, among=1)) if plan else None

    @property
    def checked(self) -> Standing | None:
        """The winner, on the conversations held out."""
        return self.held_out.standings[-1] if self.held_out else None
