"""condense against keep-all, at default settings, priced as gpt-6-luna.

    python benchmarks/condense.py [SAMPLES_FOLDER] [--runs FILE ...] [--speed]

The folder holds langgraph-agent-runs.jsonl and tau-airline-50.json; their rows are left out without it. Each --runs
file is a log of agents' runs, and gets a row of its own. --speed prints the CPU time of 100 and of 1,000 turns.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from memory_core.finder import find_facts
from memory_core.lab.compare.replay import Task, replay
from memory_core.lab.compare.run import Run
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.reader import read_conversations
from memory_core.logs.script import Script
from memory_core.logs.source import NAMES, bundled

DAY = 86400.0
LONG_CHAT, LONG_RUN = "renovation", "coding"


def paused(script: Script, before: Callable[[int], float]) -> Script:
    turns = (turn.model_copy(update={"pause": before(number)}) for number, turn in enumerate(script.turns, 1))
    return script.model_copy(update={"turns": tuple(turns)})


def with_reused(script: Script) -> Script:
    """Scored on the details that the agent reused, in place of its own facts."""
    return script.model_copy(update={"facts": tuple(fact for fact in find_facts(script) if fact.used_at)})


def logs(path: Path) -> list[Script]:
    return [one.script for one in read_conversations(path.read_bytes(), path.name).conversations if one.script]


def work(samples: Path | None, runs: list[Path]) -> Iterator[tuple[str, list[Script]]]:
    chat = bundled(LONG_CHAT)
    yield "`renovation`, no pauses", [paused(chat, lambda turn: 0)]
    yield "`renovation`, a day before every sixth turn", [paused(chat, lambda turn: 0 if turn % 6 else DAY)]
    yield "`renovation`, its own pauses", [chat]
    yield "`coding`, its own facts", [bundled(LONG_RUN)]
    yield "`coding`, details reused", [with_reused(bundled(LONG_RUN))]
    for path in [*([samples / "langgraph-agent-runs.jsonl"] if samples else []), *runs]:
        yield f"{path.name}, details reused", list(map(with_reused, logs(path)))
    if samples:
        yield "tau-airline-50.json", logs(samples / "tau-airline-50.json")
    yield "The short scripts", [bundled(name) for name in NAMES if name not in (LONG_CHAT, LONG_RUN)]


def measured(scripts: Sequence[Script], spec: str) -> tuple[float, int, list[Run]]:
    """The cost, the sum of each conversation's largest prompt, and the runs."""
    runs = [Run(script, replay(Task(script, parse_choice(spec)))) for script in scripts]
    assert not any(run.error for run in runs), [run.error for run in runs]
    bills = [run.priced(list_pricing()) for run in runs]
    return sum(bill.cost or 0 for bill in bills), sum(bill.largest_prompt for bill in bills), runs


def row(title: str, scripts: Sequence[Script], spec: str = "condense") -> str:
    whole_cost, whole_prompt, _ = measured(scripts, "keep-all")
    cost, prompt, runs = measured(scripts, spec)
    checked, needed = sum(run.checks.facts for run in runs), sum(len(run.needed) for run in runs)
    cells = (
        title,
        f"${whole_cost / len(runs) * 1000:.2f}",
        f"{cost / whole_cost - 1:+.1%}",
        f"{prompt / whole_prompt:.0%}",
        f"{sum(run.checks.facts_kept for run in runs)} of {checked}" if checked else "none to check",
        f"{sum(len(run.missing) for run in runs)} of {needed}",
    )
    return f"| {' | '.join(cells)} |"


def speed() -> None:
    """The long chat's turns over and over, with their pauses, so that it folds often and has to thin its notes."""
    chat = bundled(LONG_CHAT)
    for count in (20, 100, 1000):
        script = chat.model_copy(update={"turns": (chat.turns * 9)[:count], "facts": ()})
        started = time.process_time()
        assert not replay(Task(script, parse_choice("condense"))).error
        if count > 20:  # The first warms up.
            print(f"{count:,} turns: {time.process_time() - started:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("samples", nargs="?", type=Path)
    parser.add_argument("--runs", nargs="+", type=Path, default=[])
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    if arguments.speed:
        speed()
        raise SystemExit
    print("| Work | Keep-all, per 1,000 | Cost | Largest prompt | Kept | Needed values missing |")
    print("|---" * 6 + "|")
    for title, scripts in work(arguments.samples, arguments.runs):
        print(row(title, scripts), flush=True)
