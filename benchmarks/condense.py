"""condense against keep-all, at default settings, priced as gpt-6-luna, with its look-ups billed.

    python -m benchmarks.condense [LOG ...]

Each log gets a row of its own after the bundled scripts'. One with no facts gets them found.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from memory_core.finder import with_found_facts
from memory_core.lab.compare.replay import Task, replay
from memory_core.lab.compare.run import Run
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.script import Script
from memory_core.logs.source import NAMES, bundled, open_source

LONG = ("renovation", "coding")


def without_pauses(script: Script) -> Script:
    return script.model_copy(update={"turns": tuple(turn.model_copy(update={"pause": 0}) for turn in script.turns)})


def work(logs: list[str]) -> Iterator[tuple[str, list[Script]]]:
    yield from ((f"`{name}`", [bundled(name)]) for name in LONG)
    yield "`renovation`, no pauses", [without_pauses(bundled("renovation"))]
    yield "The short scripts", [bundled(name) for name in NAMES if name not in LONG]
    for log in logs:
        yield Path(log).name, list(map(with_found_facts, open_source(log).scripts.values()))


def measured(scripts: Sequence[Script], spec: str) -> tuple[float, int, list[Run]]:
    """The cost, the sum of each conversation's largest prompt, and the runs."""
    runs = [Run(script, replay(Task(script, parse_choice(spec)))) for script in scripts]
    assert not any(run.error for run in runs), [run.error for run in runs]
    bills = [run.priced(list_pricing()) for run in runs]
    return sum(bill.cost or 0 for bill in bills), sum(bill.largest_prompt for bill in bills), runs


def row(title: str, scripts: Sequence[Script]) -> str:
    whole_cost, whole_prompt, _ = measured(scripts, "keep-all")
    cost, prompt, runs = measured(scripts, "condense")

    def count(name: str) -> int:
        return sum(getattr(run.checks, name) for run in runs)

    cells = (
        title,
        f"{cost / whole_cost:.2f}",
        f"{prompt / whole_prompt:.2f}",
        f"{sum(run.look_ups for run in runs)}",
        f"{count('facts_kept')} of {count('facts')} ({count('facts_looked_up')})",
        f"{count('values_missing')} of {count('values')}",
        f"{count('quotes_missing')} of {count('quotes')}",
    )
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Work | Cost | Largest prompt | Look-ups | Facts kept (looked up) | Values missing | Quotes missing |")
    print("|---" * 7 + "|")
    for title, scripts in work(sys.argv[1:]):
        print(row(title, scripts), flush=True)
