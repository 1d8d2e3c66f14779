"""The simulated cache against real bills.

    python benchmarks/bills.py FILE.csv

The file has a row for each request that Anthropic billed on a five-minute cache: conversation, after (user or tool),
pause_seconds, prompt_tokens, cache_read_tokens and cache_write_tokens. Each conversation is replayed as filler of the
same sizes and pauses, and its first read is taken as its system prompt.
"""

import csv
import sys
from itertools import groupby
from pathlib import Path
from typing import Any

from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.task import Task
from memory_core.lab.measure.costing import request_rows
from memory_core.lab.measure.prices import Pricing, list_price
from memory_core.lab.measure.table_building import build_table
from memory_core.lab.strategies.choice import parse_choice
from memory_core.logs.script import Script
from memory_core.records.transcript import Transcript

# The filler is sized in the provider's own tokens already.
PRICE = list_price("claude-sonnet-4-6").model_copy(update={"token_ratio": 1})
PRICING = Pricing(agent=PRICE, summariser=PRICE)
# The tokens that surround the filler of a first request, of a later turn, and of a step.
FIRST, TURN, STEP = 7, 9, 16


def filler(tokens: int) -> str:
    return " ".join(["word"] * max(tokens, 1))


def script_of(rows: list[dict[str, str]]) -> Script:
    size = system = int(rows[0]["cache_read_tokens"])
    turns: list[dict[str, Any]] = []
    for row in rows:
        added, size = int(row["prompt_tokens"]) - size, int(row["prompt_tokens"])
        if row["after"] == "user" or not turns:
            user = filler(added - (TURN if turns else FIRST))
            turns.append({"user": user, "assistant": "ok", "pause": row["pause_seconds"], "steps": []})
        else:
            step = {"calls": [{"name": "run", "result": filler(added - STEP)}], "pause": turns[-1].get("reply_pause")}
            turns[-1]["steps"].append(step)
            turns[-1]["reply_pause"] = row["pause_seconds"]
    return Script.model_validate({"system": filler(system - 4) if system else "", "turns": turns})


def input_costs(path: Path) -> dict[str, tuple[float, float]]:
    """Return the simulated and the billed cost of each conversation's input, in dollars."""
    costs = {}
    with path.open(encoding="utf-8-sig", newline="") as file:
        for name, same in groupby(csv.DictReader(file), lambda row: row["conversation"]):
            rows = list(same)
            run_data = replay(Task(script_of(rows), parse_choice("keep-all")))
            assert not run_data.error, run_data.error
            table = request_rows(build_table(Transcript(run_data.records)), PRICING)
            ours = [(row.input_tokens, row.cached_tokens, row.cache_write_tokens) for row in table]
            columns = ("prompt_tokens", "cache_read_tokens", "cache_write_tokens")
            billed = [[int(row[column]) for column in columns] for row in rows]
            mine, theirs = (
                sum(PRICING.agent.cost(sent, 0, read, written) or 0 for sent, read, written in side)
                for side in (ours, billed)
            )
            costs[name] = (mine, theirs)
    return costs


if __name__ == "__main__":
    found = input_costs(Path(sys.argv[1]))
    found["all"] = (sum(ours for ours, _ in found.values()), sum(billed for _, billed in found.values()))
    print("| Conversation | Simulated | Billed | Share |\n|---|---|---|---|")
    for name, (ours, billed) in found.items():
        print(f"| {name} | ${ours:.3f} | ${billed:.3f} | {ours / billed:.1%} |")
