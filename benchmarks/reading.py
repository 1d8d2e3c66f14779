"""The CPU time and memory that reading a large log takes: python -m benchmarks.reading"""

import json
import random
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from memory_core.logs.source import open_source

CHATS = 10_000


def chat(chance: random.Random) -> list[dict[str, Any]]:
    """Six turns, two of them with a tool call."""

    def words(count: int) -> str:
        return " ".join(f"{chance.getrandbits(24):06x}" for _ in range(count))

    messages: list[dict[str, Any]] = [{"role": "system", "content": "Be brief. " * 10}]
    for turn in range(6):
        messages.append({"role": "user", "content": words(25)})
        if turn % 3 == 0:
            function = {"name": "look_up", "arguments": json.dumps({"query": words(2)})}
            messages.append({"role": "assistant", "tool_calls": [{"id": f"c{turn}", "function": function}]})
            messages.append({"role": "tool", "tool_call_id": f"c{turn}", "content": words(30)})
        messages.append({"role": "assistant", "content": words(36)})
    return messages


def main() -> None:
    chance = random.Random(0)
    with TemporaryDirectory() as folder:
        path = Path(folder, "chats.jsonl")
        with path.open("w") as file:
            file.writelines(json.dumps({"messages": chat(chance)}) + "\n" for _ in range(CHATS))
        start = time.process_time()
        count = len(open_source(path).scripts)
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(f"{count:,} chats, {path.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s of CPU, {peak} MB at the peak")


if __name__ == "__main__":
    main()
