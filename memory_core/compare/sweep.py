"""Which settings to try for an input, and on which of its conversations."""

from dataclasses import dataclass
from functools import cached_property
from statistics import median

from memory_core.compare.comparison import percentile
from memory_core.compare.plan import Plan
from memory_core.compare.replay import Task
from memory_core.errors import InputError
from memory_core.scripts.script import Script
from memory_core.strategies.choice import Choice, choose
from memory_core.strategies.registry import BASELINE, strategies
from memory_core.tokens import MESSAGE_OVERHEAD, count_text

BUDGETS = 6
MAX_TUNED_ON = 20
SHORTER_LENGTHS = (0.25, 0.5)


def turn_sizes(script: Script) -> list[int]:
    return [sum(MESSAGE_OVERHEAD + count_text(text) for text in turn.texts() if text) for turn in script.turns]


def first_turns(script: Script, count: int) -> Script:
    facts = tuple(fact for fact in script.facts if max(script.source_turns(fact)) <= count)
    return script.model_copy(update={"turns": script.turns[:count], "facts": facts})


@dataclass(frozen=True)
class Sweep:
    scripts: dict[int, Script]

    @cached_property
    def tuned_on(self) -> dict[int, Script]:
        """Of a set, at most two in three, spread evenly. The rest are held out to check the winner."""
        numbers = list(self.scripts)
        count = min(MAX_TUNED_ON, len(numbers) * 2 // 3) if len(numbers) > 1 else 1
        return {number: self.scripts[number] for number in (numbers[n * len(numbers) // count] for n in range(count))}

    @property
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
    def _grid(self) -> dict[tuple[str, int, int], Choice]:
        """By strategy, variant and budget's place."""
        grid = {}
        for place, budget in enumerate(self.budgets):
            for name, strategy in strategies().items():
                sized = {"max_tokens": budget} if "max_tokens" in strategy.settings.model_fields else {}
                try:
                    variants = [dict(settings) for settings in strategy.sweep(budget)]
                except Exception as error:
                    raise InputError(f"{name}: its sweep failed: {type(error).__name__}: {error}") from error
                for variant, settings in enumerate(variants):
                    grid[name, variant, place] = choose(name, **(sized | settings))
        return grid

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.tuned_on, list({choice.spec: choice for choice in self._grid.values()}.values()))

    def neighbours(self, choice: Choice) -> list[Choice]:
        """The same settings at the next smaller and the next larger budget."""
        name, variant, place = next(key for key, found in self._grid.items() if found.spec == choice.spec)
        beside = (self._grid.get((name, variant, place + step)) for step in (-1, 1))
        return [other for other in beside if other and other.spec != choice.spec]

    @cached_property
    def shorter(self) -> dict[int, Plan]:
        """One script stopped early, by its length in turns. A set has lengths of its own."""
        if len(self.tuned_on) > 1:
            return {}
        script = next(iter(self.tuned_on.values()))
        plans = {}
        for count in sorted({int(len(script.turns) * share) for share in SHORTER_LENGTHS} - {0}):
            start = first_turns(script, count)
            size = sum(turn_sizes(start))
            plans[count] = Plan({1: start}, [c for c in self.plan.choices if c.given.get("max_tokens", 0) < size])
        return plans

    @cached_property
    def tasks(self) -> list[Task]:
        """Setting by setting, so that each can be plotted as soon as it is known."""
        plans = [self.plan, *self.shorter.values()]
        return [task for plan in plans for column in zip(*plan.rows.values(), strict=True) for task in column]

    def check(self, winner: Choice, scripts: dict[int, Script]) -> Plan:
        return Plan(scripts, [choose(BASELINE), *([] if winner.name == BASELINE else [winner])])
