"""CPU time to judge a finished replay, on an agent's conversation and on one ten times as long.

Run as `python -m benchmarks.judging [STRATEGY ...]`.
"""

import sys
import time
from random import Random

from memory_core.finder import with_found_facts
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.task import Task
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.script import Script

LENGTHS = (100, 1000)
STRATEGIES = ("trim:max_tokens=4000", "clear-tools:max_tokens=4000", "condense")
WORDS = ("stock", "pallet", "invoice", "carrier", "customs", "manifest", "dock", "supplier", "route", "crate")


def agent_script(length: int) -> Script:
    """Return a conversation in which each call reuses an order number, and quotes a line, from some earlier turn."""
    random = Random(length)
    orders = [f"FH-{number}" for number in random.sample(range(10_000, 99_999), length)]
    notes = [" ".join(random.choices(WORDS, k=12)) for _ in orders]
    turns = []
    for number, (order, note) in enumerate(zip(orders, notes, strict=True)):
        earlier = random.randint(0, number) if number % 3 == 0 else max(number - 2, 0)
        arguments = {"order": orders[earlier], "replace": notes[earlier], "reason": f"Merged in on day {number} " * 2}
        call = {"name": "edit_note", "args": arguments, "result": f"Done. The next note is:\n{note}"}
        turns.append({"user": f"Now take order {order}.", "steps": [{"calls": [call]}], "assistant": f"Did {order}."})
    return with_found_facts(Script.model_validate({"turns": turns}))


def seconds_to_judge(script: Script, strategy: str) -> float:
    """Replay a script, and return the least CPU time that three judgements of the replay took."""
    run_data, times = replay(Task(script, parse_choice(strategy))), []
    for _ in range(3):
        start = time.process_time()
        Run(script, run_data)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    for strategy in sys.argv[1:] or STRATEGIES:
        short, long = (seconds_to_judge(agent_script(length), strategy) for length in LENGTHS)
        print(f"{strategy}: {short:.3f} s at {LENGTHS[0]} turns, {long:.3f} s at {LENGTHS[1]} ({long / short:.0f}x)")
