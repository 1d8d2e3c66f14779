"""Tunes the strategies: chooses which settings to try, on which conversations, and checks the winner."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median
from typing import NamedTuple

from memory_core.errors import InputError
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison, Terms
from memory_core.lab.compare.plan import Plan, script_to_replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.runner import Find
from memory_core.lab.compare.sampling import percentile
from memory_core.lab.compare.task import Task, digest
from memory_core.lab.compare.verdict import Verdict
from memory_core.lab.compare.winner_map import ROWS, WinnerMap, lengths_of
from memory_core.lab.measure.prices import Pricing, list_pricing
from memory_core.lab.strategies.choice import Choice, choose
from memory_core.lab.strategies.registry import BASELINE, reads_the_clock, strategies
from memory_core.logs.script import Script
from memory_core.middleware.tokens import MESSAGE_OVERHEAD, count_text
from memory_core.text.language import _

BUDGETS = 6
MAX_TUNED_ON = 20
RunsByConversation = dict[int, Run]


def turn_sizes(script: Script) -> list[int]:
    """Count the tokens of each of a script's turns."""
    return [sum(MESSAGE_OVERHEAD + count_text(text) for text in turn.texts() if text) for turn in script.turns]


@dataclass(frozen=True, eq=False)
class Sweep:
    """Describes a search for the best setting of every strategy.

    Args:
        scripts: The conversations, by number.
        sampled: Whether the winner may be checked on a sample of a big set.
        find_facts: The conversations whose facts are to be found, if they have none.
        pricing: Gives the cache, breaks and window to strategies that go by them.
        today: The setting that is run today, which savings are measured against.
    """

    scripts: dict[int, Script]
    sampled: bool = False
    find_facts: Collection[int] = ()
    pricing: Pricing | None = None
    today: Choice | None = None
    _plans: dict[tuple[object, ...], Plan] = field(default_factory=dict, init=False, repr=False)
    paid = None
    """A sweep is always offline, so it asks nothing of a real model."""

    @cached_property
    def key(self) -> int:
        """Return a number that is equal for sweeps that ask for the same runs."""
        scripts = ((number, digest(script), number in self.find_facts) for number, script in self.scripts.items())
        clock = self.pricing and (self.pricing.cache_seconds, self.pricing.pauses, self.pricing.ignore_times)
        window = self.pricing and (self.pricing.agent.window, self.pricing.agent.token_ratio, self.pricing.follows_logs)
        return hash((self.sampled, clock, window, self.today and self.today.key, *scripts))

    @cached_property
    def tuned_on(self) -> dict[int, Script]:
        """Return the conversations to try settings on: of a set, at most two in three, spread evenly."""
        numbers = list(self.scripts)
        count = min(MAX_TUNED_ON, len(numbers) * 2 // 3) if len(numbers) > 1 else 1
        spread = (numbers[place * len(numbers) // count] for place in range(count))
        return {number: script_to_replay(self.scripts[number], number in self.find_facts) for number in spread}

    @cached_property
    def held_out(self) -> dict[int, Script]:
        """Return the other conversations, on which the winner is checked."""
        return {number: script for number, script in self.scripts.items() if number not in self.tuned_on}

    @cached_property
    def budgets(self) -> list[int]:
        """Return the token budgets to try, in equal ratios from a few typical turns to most of a long conversation."""
        sizes = [turn_sizes(script) for script in self.tuned_on.values()]
        high = 0.75 * percentile(map(sum, sizes), 0.9)
        low = min(4 * median(size for script in sizes for size in script), high / 4)
        steps = (low * (high / low) ** (step / (BUDGETS - 1)) for step in range(BUDGETS))
        return sorted({max(20, int(float(f"{tokens:.2g}"))) for tokens in steps})

    @cached_property
    def ladders(self) -> list[list[Choice]]:
        """Return a ladder for each variant of each strategy: its settings from the largest budget to the smallest.

        Keep all's ladder comes first, then that of today's setting.
        """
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
        keep_all, *others = (list(ladders[key].values()) for key in sorted(ladders, key=lambda key: key[1]))
        return [keep_all, *([[self.today]] if self.today else []), *others]

    @property
    def most_turns(self) -> int:
        """Estimate the turns to replay. Most ladders are left after a setting or two."""
        return 2 * len(self.ladders) * sum(len(script.turns) for script in self.tuned_on.values())

    def plan(self, choice: Choice, breaks: float | None = None) -> Plan:
        """Plan one setting on the conversations tuned on, perhaps with a share of breaks in place of their own."""
        if (choice.spec, breaks) not in self._plans:
            pricing = self.pricing if breaks is None else (self.pricing or list_pricing()).with_breaks(breaks)
            self._plans[choice.spec, breaks] = Plan(self.tuned_on, [choice], pricing=pricing)
        return self._plans[choice.spec, breaks]

    def check(self, winner: Choice) -> Plan:
        """Plan Keep all and the winner, on the conversations held out if there are any."""
        if (winner.spec,) not in self._plans:
            choices = [choose(BASELINE), *([] if winner.name == BASELINE else [winner])]
            scripts, sampled = self.held_out or self.scripts, self.sampled
            self._plans[winner.spec,] = Plan(
                scripts, choices, sampled=sampled, find_facts=self.find_facts, pricing=self.pricing
            )
        return self._plans[winner.spec,]

    def pending(self, find: Find, terms: Terms) -> list[Task]:
        """Return the tasks that the results so far call for."""
        return self.outcome(find, terms).pending

    def outcome(self, find: Find, terms: Terms) -> "Tuning":
        """Return the results so far."""
        return Tuning(self, find, terms)


class _Trial(NamedTuple):
    """Pairs a setting with its finished runs."""

    choice: Choice
    runs: RunsByConversation


class _Search(NamedTuple):
    """Holds the settings that have been tried, and the plans of those to try next."""

    tried: list[_Trial]
    due: list[Plan]


class _BreakReplays(NamedTuple):
    """Holds the runs for the map's rows, by share of breaks and then by the setting's place, and the plans due."""

    done: dict[float, dict[int, RunsByConversation]]
    due: list[Plan]


@dataclass(frozen=True, eq=False)
class Tuning:
    """Holds a sweep's results as far as it has got. `find` gives the run of each task that has finished."""

    sweep: Sweep
    find: Find
    terms: Terms

    def _runs(self, plan: Plan) -> RunsByConversation | None:
        """Return the runs of a plan for one setting, or None until all have finished."""
        rows = plan.results(self.find)
        return {number: row[0] for number, row in rows.items()} if len(rows) == len(plan.scripts) else None

    def _compare(self, settings: list[RunsByConversation], turns: int | None = None) -> Comparison:
        """Compare some settings' runs, as if each conversation had stopped after `turns`."""
        rows = {number: [runs[number] for runs in settings] for number in settings[0]}
        among = 1 if len(self.sweep.scripts) > 1 else self.terms.among
        return replace(self.terms.applied_to(rows), today=None, against=None, turns=turns, among=among)

    @cached_property
    def _search(self) -> _Search:
        """Go down every ladder as far as the results allow."""
        tried: dict[str, _Trial] = {}
        due = []
        for ladder in self.sweep.ladders:
            descent = self._descend(ladder)
            tried |= {trial.choice.spec: trial for trial in descent.tried}
            due += descent.due
            if len(tried) <= 1 and not any(run.checks.made for trial in tried.values() for run in trial.runs.values()):
                break  # Keep all goes first and alone, to see whether there is anything to check.
        return _Search(list(tried.values()), due)

    def _descend(self, ladder: list[Choice]) -> _Search:
        """Try a ladder's settings in turn, until a smaller budget could only forget more.

        If the largest budget cuts nothing, the smallest is tried next. If that changes nothing either, as when Clear
        tools meets a chat with no tools, the budgets between them are skipped.
        """
        tried: list[_Trial] = []
        for choice in ladder:
            if (runs := self._runs(self.sweep.plan(choice))) is None:
                return _Search(tried, [self.sweep.plan(choice)])
            tried.append(_Trial(choice, runs))
            if len(tried) == 1 and len(ladder) > 2 and not any(run.checks.cut for run in runs.values()):
                if (smallest := self._runs(self.sweep.plan(ladder[-1]))) is None:
                    return _Search(tried, [self.sweep.plan(ladder[-1])])
                if self._budget_changes_nothing(runs, smallest):
                    return _Search([*tried, _Trial(ladder[-1], smallest)], [])
            if not self._is_promising(runs):
                break
        return _Search(tried, [])

    def _budget_changes_nothing(self, largest: RunsByConversation, smallest: RunsByConversation) -> bool:
        """Return whether both ends of a ladder ran without a fault, cut nothing and cost the same."""
        first, last = self._compare([largest, smallest]).candidates
        return (
            first.sound
            and last.sound
            and not (first.memory.cuts or last.memory.cuts)
            and first.costs.by_conversation == last.costs.by_conversation
        )

    def _is_promising(self, runs: RunsByConversation) -> bool:
        """Return whether a setting cuts nothing yet, or remembers enough at some length at which it does cut."""
        comparison = self._compare([runs])
        if not comparison.candidates[0].memory.cuts:
            return True
        for turns in reversed(lengths_of(comparison)):
            [candidate] = self._compare([runs], turns).candidates
            if candidate.memory.cuts and (candidate.memory.untested or candidate.memory.remembers(self.terms.keep)):
                return True
        return False

    @cached_property
    def comparison(self) -> Comparison | None:
        """Compare all the settings that have been tried. Return None until there is one."""
        if not (tried := self._search.tried):
            return None
        specs, today = [trial.choice.spec for trial in tried], self.sweep.today
        place = specs.index(today.spec) if today and today.spec in specs else None
        return replace(self._compare([trial.runs for trial in tried]), today=place)

    @cached_property
    def _break_replays(self) -> _BreakReplays:
        """Replay the strategies that read the clock with the breaks of each row of the map."""
        replays = _BreakReplays({}, [])
        if self.comparison is None or not self.swept or self.winner is None:
            return replays
        places = self._likeliest_with_breaks(self.comparison)
        for share in ROWS:
            replays.done[share] = {}
            for place in places:
                plan = self.sweep.plan(self._search.tried[place].choice, share)
                if runs := self._runs(plan):
                    replays.done[share][place] = runs
                else:
                    replays.due.append(plan)
        return replays

    def _likeliest_with_breaks(self, comparison: Comparison) -> list[int]:
        """Return the place of one setting for each strategy that reads the clock.

        It is the cheapest steady one when half of the turns follow a break. Of equals, it is the one tried last.
        """
        repriced = replace(comparison, pricing=self.terms.pricing.with_breaks(0.5)).candidates
        steady = [place for place in WinnerMap(comparison).steady if reads_the_clock(repriced[place].strategy)]
        likeliest: dict[str, int] = {}
        for place in sorted(steady, key=lambda place: (round(repriced[place].cost or 0, 12), -place)):
            likeliest.setdefault(repriced[place].strategy, place)
        return list(likeliest.values())

    @cached_property
    def pending(self) -> list[Task]:
        """Return the next tasks: first the search's, then the map's, then the check on the conversations held out."""
        if due := self._search.due or self._break_replays.due:
            return [task for plan in due for task in plan.tasks if not self.find(task)]
        return self._held_out_plan.pending(self.find, self.terms) if self._held_out_plan else []

    @property
    def swept(self) -> bool:
        """Return whether the search has no setting left to try."""
        return not self._search.due

    @property
    def verdict(self) -> Verdict | None:
        return self.comparison.verdict if self.comparison else None

    @property
    def winner(self) -> Candidate | None:
        return self.verdict.winner if self.verdict else None

    @cached_property
    def map(self) -> WinnerMap | None:
        """Return the finished map, or None while a replay that it needs is due."""
        return self.map_so_far if self.swept and not self._break_replays.due else None

    @cached_property
    def map_so_far(self) -> WinnerMap | None:
        """Return the map of the results so far, or None until every strategy has been tried once."""
        if self.comparison is None:
            return None
        tried = {candidate.strategy for candidate in self.comparison.candidates}
        is_fair = self.swept or all(ladder[0].name in tried for ladder in self.sweep.ladders)
        return WinnerMap(self.comparison, self._break_replays.done) if is_fair else None

    @property
    def points(self) -> list[Candidate]:
        """Return the settings that ran to the end, each of which is a point on the chart of cost against memory."""
        return self.verdict.finished if self.verdict else []

    @cached_property
    def frontier(self) -> list[Candidate]:
        """Return the settings that fit the window and that nothing cheaper matches, cheapest first.

        The winner is always one: a cheaper setting may keep as many facts and still miss a needed value.
        """

        def cheapest_first(candidate: Candidate) -> tuple[float, bool, float]:
            return round(candidate.cost or 0.0, 12), candidate is not self.winner, -candidate.memory.score

        usable = [point for point in self.points if point.cost is not None and point.memory.evidence and point.fits]
        frontier: list[Candidate] = []
        for point in sorted(usable, key=cheapest_first):
            if point is self.winner or all(point.memory.score > cheaper.memory.score for cheaper in frontier):
                frontier.append(point)
        return frontier

    @property
    def neighbours(self) -> list[Candidate]:
        """Return the winner's settings at the next smaller and the next larger budget."""
        if self.winner is None:
            return []
        spec = self.winner.choice.spec
        ladders = ([choice.spec for choice in ladder] for ladder in reversed(self.sweep.ladders))
        ladder = next(specs for specs in ladders if spec in specs)
        beside = [other for place, other in enumerate(ladder) if abs(place - ladder.index(spec)) == 1]
        return [point for point in reversed(self.points) if point.choice.spec in beside]

    @property
    def _held_out_plan(self) -> Plan | None:
        return self.sweep.check(self.winner.choice) if self.winner and self.swept and self.sweep.held_out else None

    @cached_property
    def held_out(self) -> Comparison | None:
        """Compare Keep all, and then the winner, on the conversations held out."""
        plan = self._held_out_plan
        return plan.outcome(self.find, replace(self.terms, today=None, among=1)) if plan else None

    @property
    def checked(self) -> Candidate | None:
        """Return how the winner did on the conversations held out."""
        return self.held_out.candidates[-1] if self.held_out else None
