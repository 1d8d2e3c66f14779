"""The CPU time and memory that reading a large log takes: python -m benchmarks.reading [CHATS]"""

import json
import random
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from memory_core.logs.source import open_source


def chat(chance: random.Random) -> list[dict[str, Any]]:
    """Eight turns, three of them with a tool call."""

    def words(count: int) -> str:
        return chance.randbytes(3 * count).hex(" ", 3)

    messages: list[dict[str, Any]] = [{"role": "system", "content": "Be brief. " * 10}]
    for turn in range(8):
        messages.append({"role": "user", "content": words(25)})
        if turn % 3 == 0:
            function = {"name": "look_up", "arguments": json.dumps({"query": words(2)})}
            messages.append({"role": "assistant", "tool_calls": [{"id": f"c{turn}", "function": function}]})
            messages.append({"role": "tool", "tool_call_id": f"c{turn}", "content": words(30)})
        messages.append({"role": "assistant", "content": words(36)})
    return messages


def main() -> None:
    chance, chats = random.Random(0), int(sys.argv[1]) if sys.argv[1:] else 10_000
    with TemporaryDirectory() as folder:
        path = Path(folder, "chats.jsonl")
        with path.open("w") as file:
            file.writelines(json.dumps({"messages": chat(chance)}) + "\n" for _ in range(chats))
        start = time.process_time()
        count = len(open_source(path).scripts)
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        size = path.stat().st_size / 1e6
        print(f"{count:,} of {chats:,} chats, {size:.0f} MB: {seconds:.1f} s of CPU, {peak} MB at the peak")


if __name__ == "__main__":
    main()
