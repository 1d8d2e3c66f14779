"""Measure Condense, and LangChain's own two strategies, against keep-all.

    python -m benchmarks.condense                    # the bundled scripts
    python -m benchmarks.condense LOG ...            # a row for each file or folder
    python -m benchmarks.condense LOG --langchain    # LangChain's strategies too, each at its cheapest setting
    python -m benchmarks.condense --cpu              # the CPU time of a replay of 1,000 turns

A log is priced as its own model where it names one, and otherwise as the default model. Look-ups are billed.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.speed import long_script
from memory_core.lab.compare.as_ran import following_logs, logged_lifetime, logged_model
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.task import Task
from memory_core.lab.measure.prices import DEFAULT_MODEL, list_pricing
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.script import Script
from memory_core.logs.source import NAMES, bundled, open_source

LONG = ("renovation", "moving-zh", "coding")
LANGCHAIN_SETTINGS = (
    # With keep=0 the model would never see a result, so that is not tried.
    [f"langchain-clear:trigger={trigger},keep=3" for trigger in (20_000, 60_000, 100_000)],
    [f"langchain-summarize:trigger={trigger},keep={keep}" for trigger in (20_000, 40_000, 60_000) for keep in (6, 20)],
)
COLUMNS = (
    *("Work", "Strategy", "Logs", "Cost", "Dearest log", "Logs above 1.03", "Largest prompt", "Look-ups"),
    *("Facts kept (looked up)", "Values missing", "Quotes missing"),
)


@dataclass(frozen=True)
class Outcome:
    """One conversation under one strategy."""

    cost: float
    largest_prompt: int
    run: Run


def outcome_of(script: Script, spec: str, find_facts: bool) -> Outcome:
    """Replay the script as `memory-lab compare --price-as log` does."""
    model = logged_model([script]) or DEFAULT_MODEL
    pricing = following_logs(list_pricing(model, cache_lifetime=logged_lifetime([script], model)), [script])
    [task] = Plan({1: script}, [parse_choice(spec)], find_facts=[1] * find_facts, pricing=pricing).tasks
    run = Run(task.script, replay(task))
    assert not run.error, run.error
    totals = run.totals(pricing)
    return Outcome(totals.cost or 0, totals.largest_prompt, run)


def table_row(title: str, spec: str, outcomes: Sequence[Outcome], baseline: Sequence[Outcome]) -> str:
    """Return a Markdown row, with costs and sizes as shares of keep-all's."""

    def count(name: str) -> int:
        return sum(getattr(one.run.checks, name) for one in outcomes)

    def share(name: str) -> str:
        return f"{sum(getattr(one, name) for one in outcomes) / sum(getattr(one, name) for one in baseline):.3f}"

    shares = [one.cost / whole.cost for one, whole in zip(outcomes, baseline, strict=True) if whole.cost]
    cells = (
        *(title, f"`{spec}`", len(outcomes), share("cost"), f"{max(shares):.2f}", sum(one > 1.03 for one in shares)),
        *(share("largest_prompt"), sum(one.run.look_ups for one in outcomes)),
        f"{count('facts_kept')} of {count('facts')} ({count('facts_looked_up')})",
        f"{count('values_missing')} of {count('values')}",
        f"{count('quotes_missing')} of {count('quotes')}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def bundled_work() -> Iterator[tuple[str, list[Script]]]:
    """Yield the bundled scripts in groups, each with its title."""
    yield from ((f"`{name}`", [bundled(name)]) for name in LONG)
    renovation = bundled("renovation")
    unbroken = tuple(turn.model_copy(update={"pause": 0}) for turn in renovation.turns)
    yield "`renovation`, no pauses", [renovation.model_copy(update={"turns": unbroken})]
    yield "The short scripts", [bundled(name) for name in NAMES if name not in LONG]


def print_costs(logs: list[str], with_langchain: bool, find_facts: bool) -> None:
    """Print a row for each log and strategy. Of each LangChain strategy, only the cheapest setting is printed."""
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    from_logs = ((Path(log).name, list(open_source(log).scripts.values())) for log in logs)
    for title, scripts in from_logs if logs else bundled_work():
        baseline = [outcome_of(script, "keep-all", False) for script in scripts]
        for specs in (["condense"], *LANGCHAIN_SETTINGS * with_langchain):
            tried = {spec: [outcome_of(script, spec, find_facts) for script in scripts] for spec in specs}
            cheapest, outcomes = min(tried.items(), key=lambda pair: sum(one.cost for one in pair[1]))
            print(table_row(title, cheapest, outcomes, baseline), flush=True)


def print_cpu(rounds: int = 3) -> None:
    """Print the median CPU time of replaying 1,000 turns, with the strategies taking turns."""
    script = long_script(1000)
    seconds: dict[str, list[float]] = {"keep-all": [], "condense": []}
    for _round in range(rounds):
        for spec, taken in seconds.items():
            start = time.process_time()
            assert not replay(Task(script, parse_choice(spec))).error
            taken.append(time.process_time() - start)
    whole, condensed = map(median, seconds.values())
    print(f"1,000 turns: keep-all {whole:.1f} s, condense {condensed:.1f} s, {condensed / whole:.1f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("logs", nargs="*", metavar="LOG")
    parser.add_argument("--langchain", action="store_true", help="measure LangChain's strategies too")
    parser.add_argument("--facts", action="store_true", help="find facts in the logs, and ask for them")
    parser.add_argument("--cpu", action="store_true", help="measure CPU time in place of cost")
    arguments = parser.parse_args()
    print_cpu() if arguments.cpu else print_costs(arguments.logs, arguments.langchain, arguments.facts)
