"""Checks whether found facts rank strategies as labelled facts do: python -m benchmarks.finder [--locomo FILE]"""

import argparse
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import StatisticsError, correlation, mean, median
from typing import Any

from benchmarks.locomo import evidence, to_script
from memory_core.finder import find_facts
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.compare.task import Task
from memory_core.lab.strategies.choice import Choice
from memory_core.logs.script import Fact, Script
from memory_core.logs.source import NAMES, bundled

DEVELOPED_ON = ("support", "trip-zh", "tutor", "on-call", "coding", "conv-26", "conv-30")
QUALIFYING_SHARE = 0.9
FAILING_SHARE = 0.7
CORRELATION = 0.8


@dataclass(frozen=True)
class Score:
    """Holds the shares of the labelled and of the found facts that one setting of a strategy kept."""

    setting: str
    labelled: float
    found: float
    misses_a_value: bool

    @property
    def wrongly_qualifies(self) -> bool:
        """Return whether found facts would let a setting qualify that loses too many labelled ones."""
        return self.found >= QUALIFYING_SHARE and not self.misses_a_value and self.labelled < FAILING_SHARE


def score(script: Script, choice: Choice) -> Score:
    """Replay a script that has both kinds of fact. Questions do not affect one another, so one replay serves both."""
    run = Run(script, replay(Task(script, choice)))
    if run.error:
        raise SystemExit(f"{choice.spec} failed on {script.title}: {run.error}")
    given = [checked for checked in run.facts if checked.fact.origin == "given"]
    asks = {checked.fact.ask for checked in given}
    labelled = 1 - len({checked.fact.ask for checked in given if not checked.kept}) / len(asks)
    found = mean([checked.kept for checked in run.facts if checked.fact.origin == "found"] or [0])
    return Score(choice.spec, labelled, found, bool(run.missing))


def ranks(values: Sequence[float]) -> list[float]:
    """Return each value's rank, from 1. Equal values share the mean of their ranks."""
    return [sum(other < value for other in values) + (values.count(value) + 1) / 2 for value in values]


def rank_correlation(scores: Sequence[Score]) -> float:
    """Return Spearman's correlation between the settings' labelled and found scores."""
    try:
        return correlation(
            ranks([setting.labelled for setting in scores]), ranks([setting.found for setting in scores])
        )
    except StatisticsError:  # One side gave every setting the same score, and so ranks nothing.
        return 0.0


def labelled_locomo(sample: dict[str, Any], questions: int) -> Script:
    """Return a LoCoMo conversation with a seeded sample of its questions as facts.

    A question has a fact for each message of its evidence, so that a note which quotes them all gets credit.
    """
    script, words = to_script(sample), evidence(sample)
    facts = [
        Fact(ask=fact.ask, expect=(text,), source=fact.source)
        for fact in random.Random(0).sample(script.facts, min(questions, len(script.facts)))
        for text in words[fact.ask]
    ]
    return script.model_copy(update={"facts": tuple(facts)})


def measure(name: str, script: Script, every: int, details: bool) -> list[Score]:
    """Score every Nth setting of the sweep on one script, print a line about them, and return the scores."""
    found = find_facts(script.model_copy(update={"facts": ()}))
    both = script.model_copy(update={"facts": (*script.facts, *found)})
    choices = [choice for ladder in Sweep({1: script}).ladders for choice in ladder]
    scores = [score(both, choice) for choice in choices[::every]]
    wrong = sum(setting.wrongly_qualifies for setting in scores)
    use = "developed on" if name in DEVELOPED_ON else "held out"
    counts = f"{len({fact.ask for fact in script.facts}):8} {len(found):5} {len(scores):8}"
    print(f"{name:16} {use:12} {counts} {rank_correlation(scores):11.2f} {wrong:15}", flush=True)
    for setting in scores:
        if details or setting.wrongly_qualifies:
            print(f"    {setting.setting:70} labelled {setting.labelled:4.0%}  found {setting.found:4.0%}", flush=True)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="LoCoMo's JSON file")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these conversations alone")
    parser.add_argument("--questions", type=int, default=1000, help="a seeded sample of LoCoMo's labelled questions")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="every Nth setting of the sweep")
    parser.add_argument("--details", action="store_true", help="print every setting")
    arguments = parser.parse_args()
    scripts = {name: bundled(name) for name in NAMES if bundled(name).facts}
    for sample in json.loads(arguments.locomo.read_bytes()) if arguments.locomo else ():
        scripts[sample["sample_id"]] = labelled_locomo(sample, arguments.questions)
    print(f"{'':29} labelled found settings correlation wrongly qualify")
    results = {
        name: measure(name, script, arguments.every, arguments.details)
        for name, script in scripts.items()
        if name in (arguments.only or scripts)
    }
    if held_out := [scores for name, scores in results.items() if name not in DEVELOPED_ON]:
        correlations = [rank_correlation(scores) for scores in held_out]
        pooled = [setting for scores in held_out for setting in scores]
        wrong = sum(setting.wrongly_qualifies for setting in pooled)
        print(
            f"Held out: rank correlation {min(correlations):.2f} at worst, "
            f"{median(correlations):.2f} at the median and "
            f"{rank_correlation(pooled):.2f} pooled (target {CORRELATION}); "
            f"{wrong} of {len(pooled)} settings wrongly qualify (target 0)."
        )


if __name__ == "__main__":
    main()
