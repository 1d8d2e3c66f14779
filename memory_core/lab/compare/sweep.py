"""Which settings to try for an input, and on which of its conversations."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

from memory_core.errors import InputError
from memory_core.lab.compare.batch import Find
from memory_core.lab.compare.comparison import Terms
from memory_core.lab.compare.plan import Plan, to_replay
from memory_core.lab.compare.replay import Task, digest
from memory_core.lab.compare.standing import percentile
from memory_core.lab.compare.tuning import Tuning
from memory_core.lab.strategies.choice import Choice, choose
from memory_core.lab.strategies.registry import BASELINE, strategies
from memory_core.logs.script import Script
from memory_core.middleware.tokens import MESSAGE_OVERHEAD, count_text
from memory_core.text.language import _

BUDGETS = 6
MAX_TUNED_ON = 20


def turn_sizes(script: Script) -> list[int]:
    return [sum(MESSAGE_OVERHEAD + count_text(text) for text in turn.texts() if text) for turn in script.turns]


def first_turns(script: Script, count: int) -> Script:
    if count >= len(script.turns):
        return script
    reached = (fact for fact in script.facts if max(*script.source_turns(fact), (fact.used_at or [0])[0]) <= count)
    return script.model_copy(update={"turns": script.turns[:count], "facts": tuple(reached), "billed": None})


@dataclass(frozen=True, eq=False)
class Sweep:
    scripts: dict[int, Script]
    sampled: bool = False
    find_facts: Collection[int] = ()
    _plans: dict[tuple[object, ...], Plan] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def key(self) -> int:
        return hash((self.sampled, *((n, digest(one), n in self.find_facts) for n, one in self.scripts.items())))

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
        """Each variant of each strategy, from the largest budget down. Keep-all's comes first."""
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
        return [list(ladders[key].values()) for key in sorted(ladders, key=lambda key: key[1])]

    @property
    def most_turns(self) -> int:
        """Most ladders are left after a rung or two."""
        return 2 * len(self.ladders) * sum(len(script.turns) for script in self.tuned_on.values())

    def plan(self, choice: Choice, turns: int | None = None) -> Plan:
        """One setting on the conversations tuned on, whole or stopped early."""
        if (choice.spec, turns) not in self._plans:
            scripts = {n: first_turns(script, turns) if turns else script for n, script in self.tuned_on.items()}
            self._plans[choice.spec, turns] = Plan(scripts, [choice])
        return self._plans[choice.spec, turns]

    def check(self, winner: Choice) -> Plan:
        """Keep-all and the winner, on the conversations held out if there are any."""
        if (winner.spec,) not in self._plans:
            choices = [choose(BASELINE), *([] if winner.name == BASELINE else [winner])]
            scripts = self.held_out or self.scripts
            self._plans[winner.spec,] = Plan(scripts, choices, sampled=self.sampled, find_facts=self.find_facts)
        return self._plans[winner.spec,]

    def pending(self, find: Find, terms: Terms) -> list[Task]:
        return Tuning(self, find, terms).pending
