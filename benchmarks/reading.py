"""Measures the CPU time of reading logs and finding their facts: python -m benchmarks.reading [--large CHATS]

Each shape of log is measured at a usual size and at ten times that. With --large, one JSON Lines file of that many
conversations is read instead, and the peak memory is reported too.
"""

import argparse
import csv
import json
import random
import resource
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from memory_core.finder import find_facts
from memory_core.logs.source import open_source

Messages = list[dict[str, Any]]

CHANCE = random.Random(0)
SHAPES = {"many short conversations": ((100, 8), (1000, 8)), "one long conversation": ((1, 400), (1, 4000))}
"""The numbers of conversations and of turns in each, at the usual size and at ten times that."""


def random_words(count: int) -> str:
    return " ".join("".join(CHANCE.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _word in range(count))


def conversation(turns: int) -> Messages:
    """Return a conversation with a stated and a told value in every turn, and a tool call in every third."""
    messages: Messages = [{"role": "system", "content": "Be brief. " * 10}]
    for turn in range(turns):
        order, ticket, spare = (f"{prefix}-{CHANCE.randrange(10**6):06}" for prefix in ("FH", "TK", "TK"))
        messages.append({"role": "user", "content": f"My order is {order}. {random_words(21)}."})
        if turn % 3 == 0:
            function = {"name": "look_up", "arguments": json.dumps({"order": order})}
            result = f"{ticket} {random_words(29)}"
            messages.append({"role": "assistant", "tool_calls": [{"id": f"c{turn}", "function": function}]})
            messages.append({"role": "tool", "tool_call_id": f"c{turn}", "content": result})
        reply = f"Your tickets are {ticket} and {spare}. {random_words(30)}."
        messages.append({"role": "assistant", "content": reply})
    return messages


def write_json_lines(folder: Path, conversations: int, turns: int) -> Path:
    path = folder / "chats.jsonl"
    with path.open("w") as file:
        file.writelines(json.dumps({"messages": conversation(turns)}) + "\n" for _chat in range(conversations))
    return path


def write_csv(folder: Path, conversations: int, turns: int) -> Path:
    path = folder / "chats.csv"
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["conversation_id", "role", "content"])
        for number in range(conversations):
            for message in conversation(turns):
                if message["role"] != "tool" and "content" in message:
                    table.writerow([number, message["role"], message["content"]])
    return path


def measure(path: Path) -> tuple[float, float]:
    """Return the CPU seconds spent reading the file, and then finding the facts of all its conversations."""
    start = time.process_time()
    scripts = open_source(path).scripts
    read_at = time.process_time()
    for script in scripts.values():
        find_facts(script)
    return read_at - start, time.process_time() - read_at


def report_growth(folder: Path) -> None:
    """Print the time for each shape of log. The usual size is the mean of ten different logs, since one is so quick."""
    writers: dict[str, Callable[[Path, int, int], Path]] = {"JSON Lines": write_json_lines, "CSV": write_csv}
    measure(write_json_lines(folder, 1, 8))  # Compiles the patterns, which would flatter the first ratio.
    for format_name, write in writers.items():
        for shape, (usual_size, large_size) in SHAPES.items():
            usual_runs = [measure(write(folder, *usual_size)) for _run in range(10)]
            large_run = measure(write(folder, *large_size))
            for place, step in enumerate(("reading", "finding facts")):
                usual, large = mean(run[place] for run in usual_runs), large_run[place]
                print(f"{format_name:10} {shape:25} {step:14} {usual:6.3f} s {large:6.2f} s {large / usual:5.1f} times")


def report_large_log(folder: Path, conversations: int) -> None:
    path = write_json_lines(folder, conversations, 8)
    start = time.process_time()
    count = len(open_source(path).scripts)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    size = path.stat().st_size / 1e6
    print(f"{count:,} of {conversations:,} chats, {size:.0f} MB: {seconds:.1f} s of CPU, {peak} MB at the peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, metavar="CHATS", help="read one log of this many conversations")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        if arguments.large:
            report_large_log(Path(folder), arguments.large)
        else:
            report_growth(Path(folder))


if __name__ == "__main__":
    main()
