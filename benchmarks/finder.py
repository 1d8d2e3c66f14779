"""Whether found facts judge strategies as labelled ones do: python -m benchmarks.finder [--locomo FILE]"""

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
from memory_core.lab.compare.replay import Task, replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.sweep import Sweep
from memory_core.lab.strategies.choice import Choice
from memory_core.logs.script import Fact, Script
from memory_core.logs.source import NAMES, bundled

DEVELOPED_ON = ("support", "trip-zh", "tutor", "on-call", "coding", "conv-26", "conv-30")
QUALIFYING = 0.9
TOO_FEW = 0.7
CORRELATION = 0.8


@dataclass(frozen=True)
class Score:
    setting: str
    labelled: float
    found: float
    misses_a_value: bool

    @property
    def wrongly_qualifies(self) -> bool:
        return self.found >= QUALIFYING and not self.misses_a_value and self.labelled < TOO_FEW


def score(both: Script, choice: Choice) -> Score:
    """Questions do not affect one another, so one replay serves both kinds of fact."""
    run = Run(both, replay(Task(both, choice)))
    if run.error:
        raise SystemExit(f"{choice.spec} failed on {both.title}: {run.error}")
    given = [each for each in run.facts if each.fact.origin == "given"]
    asks = {each.fact.ask for each in given}
    labelled = 1 - len({each.fact.ask for each in given if not each.kept}) / len(asks)
    found = mean([each.kept for each in run.facts if each.fact.origin == "found"] or [0])
    return Score(choice.spec, labelled, found, bool(run.missing))


def ranks(values: Sequence[float]) -> list[float]:
    """Equal values share the mean of their places."""
    return [sum(other < value for other in values) + (values.count(value) + 1) / 2 for value in values]


def rank_correlation(scores: Sequence[Score]) -> float:
    try:
        return correlation(ranks([each.labelled for each in scores]), ranks([each.found for each in scores]))
    except StatisticsError:  # One side gave every setting the same score, and so ranks nothing.
        return 0.0


def labelled_locomo(sample: dict[str, Any], questions: int) -> Script:
    """A question has a fact for each message of its evidence, so that a note which quotes them all gets credit."""
    script, words = to_script(sample), evidence(sample)
    facts = [
        Fact(ask=fact.ask, expect=(text,), source=fact.source)
        for fact in random.Random(0).sample(script.facts, min(questions, len(script.facts)))
        for text in words[fact.ask]
    ]
    return script.model_copy(update={"facts": tuple(facts)})


def measure(name: str, script: Script, every: int, details: bool) -> list[Score]:
    found = find_facts(script.model_copy(update={"facts": ()}))
    both = script.model_copy(update={"facts": (*script.facts, *found)})
    choices = [choice for ladder in Sweep({1: script}).ladders for choice in ladder]
    scores = [score(both, choice) for choice in choices[::every]]
    wrong = sum(each.wrongly_qualifies for each in scores)
    use = "developed on" if name in DEVELOPED_ON else "held out"
    counts = f"{len({fact.ask for fact in script.facts}):8} {len(found):5} {len(scores):8}"
    print(f"{name:16} {use:12} {counts} {rank_correlation(scores):11.2f} {wrong:15}", flush=True)
    for each in scores:
        if details or each.wrongly_qualifies:
            print(f"    {each.setting:70} labelled {each.labelled:4.0%}  found {each.found:4.0%}", flush=True)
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
        each = [rank_correlation(scores) for scores in held_out]
        pooled = [one for scores in held_out for one in scores]
        print(
            f"Held out: rank correlation {min(each):.2f} at worst, {median(each):.2f} at the median and "
            f"{rank_correlation(pooled):.2f} pooled (target {CORRELATION}); "
            f"{sum(one.wrongly_qualifies for one in pooled)} of {len(pooled)} settings wrongly qualify (target 0)."
        )


if __name__ == "__main__":
    main()
