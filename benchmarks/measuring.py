"""Times measuring and pricing a finished replay, at two lengths: python -m benchmarks.measuring [STRATEGY ...]

The replays themselves are not timed. Every turn of the conversation has an identifier, and every third passes one to a
tool, so the number of needed values grows with its length.
"""

import argparse
import gc
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.reading import write_json_lines
from benchmarks.speed import timed
from memory_core.finder import load_script, with_found_facts
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.task import Task
from memory_core.lab.measure.costing import turn_rows
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.strategies.choice import parse_choice

LENGTHS = (300, 3000)
RUNS = 3


def cpu_seconds(work: Callable[[], object]) -> float:
    """Return the median CPU time of several runs of some work."""
    times = []
    for _run in range(RUNS):
        gc.collect()
        seconds, _result = timed(work, time.process_time)
        times.append(seconds)
    return median(times)


def measure(strategy: str, turns: int) -> dict[str, float]:
    """Replay a new conversation, and return the time of each step that follows."""
    with TemporaryDirectory() as folder:
        script = with_found_facts(load_script(write_json_lines(Path(folder), 1, turns)))
    data = replay(Task(script, parse_choice(strategy)))
    assert not data.error, data.error
    pricing = list_pricing("claude-sonnet-4-6", pauses=0.1)
    return {
        "measuring": cpu_seconds(partial(Run, script, data)),
        "pricing": cpu_seconds(partial(turn_rows, Run(script, data).requests, pricing)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("strategies", nargs="*", default=["keep-all", "trim", "condense"])
    for strategy in parser.parse_args().strategies:
        usual, large = (measure(strategy, turns) for turns in LENGTHS)
        for step in usual:
            ratio = large[step] / usual[step]
            print(f"{strategy:10} {step:10} {usual[step]:6.3f} s {large[step]:6.2f} s {ratio:5.1f} times", flush=True)


if __name__ == "__main__":
    main()
