"""Time and memory on a month of logs, on a huge tool result, and with a room of visitors.

Run as `python -m benchmarks.big_sets [NAME ...]`, on Linux and with nothing else running.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_core.logs.source import NAMES, bundled

TURNS = 8
_VISITORS = """
import sys, time
from streamlit.testing.v1 import AppTest
def visit(page):
    tab = AppTest.from_string("import app; app.main()", default_timeout=300).run()
    tab.switch_page(f"{sys.argv[2]}/pages/{page}.py").run()
    return "".join(str(element.proto) for element in tab.get("html"))
visit("your_chats")
start = time.process_time()
assert all(sys.argv[3] in visit("compare") for _ in range(int(sys.argv[1])))
print(time.process_time() - start)
"""


class Spent(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the command and its workers together."""
    output: str


def _resident(pid: int) -> int:
    with suppress(OSError):
        children = (task / "children" for task in Path(f"/proc/{pid}/task").iterdir())
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return own + sum(_resident(int(child)) for listed in children for child in listed.read_text().split())
    return 0


def compare(*arguments: object) -> Spent:
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "memory_core", "compare", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        while process.poll() is None:
            peak = max(peak, _resident(process.pid))
            time.sleep(0.1)
        output = process.communicate()[0]
    assert process.returncode == 0
    return Spent(time.perf_counter() - start, peak / 1e6, output)


def month(folder: Path, chats: int) -> Path:
    """Unlabelled chats: stretches of the bundled conversations' talk, each with numbers of its own."""
    draw = random.Random(0)
    scripts = [script for name in NAMES if len((script := bundled(name)).turns) > TURNS]
    lines = []
    for number in range(chats):
        turns = draw.choice(scripts).turns
        start, messages = draw.randrange(len(turns) - TURNS), []
        for place, turn in enumerate(turns[start : start + TURNS]):
            opening = f"My ticket is T{number:06}. " if place == 0 else ""
            messages.append({"role": "user", "content": opening + turn.user})
            messages.append({"role": "assistant", "content": f"{turn.assistant} ({number}.{place})"})
        lines.append(json.dumps({"messages": messages}, ensure_ascii=False))
    path = folder / f"{chats}.jsonl"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def sampled(folder: Path) -> None:
    few, file = compare(month(folder, 200), "--conversation", "all"), month(folder, 10_000)
    many = compare(file, "--conversation", "sample")
    print(
        f"10,000 chats, {file.stat().st_size / 1e6:.0f} MB, sampled: {many.seconds:.1f} s, {many.megabytes:.0f} MB, "
        f"against {few.seconds:.1f} s for 200 in full: {many.seconds / few.seconds:.1f} times"
    )
    print(next(line for line in many.output.splitlines() if "It rests" in line))


def in_full(folder: Path) -> None:
    few, many = (compare(month(folder, chats), "--conversation", "all") for chats in (200, 2000))
    print(
        f"2,000 chats in full: {many.seconds:.0f} s, {many.megabytes:.0f} MB, against {few.megabytes:.0f} MB for 200: "
        f"{many.megabytes / few.megabytes:.2f} times"
    )


def huge_result(folder: Path) -> None:
    log = "".join(f"12:{n % 60:02} worker {n % 7} finished job {n} in {n % 997} ms.\n" for n in range(23_000))
    call = {"name": "read_log", "result": f"{log}The outage ticket is INC-4471."}
    turns = [{"user": "Read the log.", "steps": [{"calls": [call]}], "assistant": "Done."}]
    turns += [{"user": "Thanks.", "assistant": "Welcome."}] * 3
    path = folder / "huge.json"
    path.write_text(json.dumps({"turns": turns, "facts": [{"ask": "Which ticket?", "expect": "INC-4471"}]}))
    spent = compare(path)
    print(f"A tool result of {len(log) / 1e6:.1f} MB: {spent.seconds:.1f} s and {spent.megabytes:.0f} MB")


def visitors(folder: Path) -> None:
    printed = subprocess.check_output([sys.executable, "-m", "memory_core", "compare", NAMES[0], "--format", "json"])
    advice = json.loads(printed)["verdict"]["text"].partition(".")[0]

    def cpu(count: int) -> float:
        command = [sys.executable, "-c", _VISITORS, str(count), str(Path.cwd()), advice]
        return float(
            subprocess.check_output(command, env=os.environ | {"MEMORY_LAB_SHARED": "1"}, stderr=subprocess.DEVNULL)
        )

    one, ten = cpu(1), cpu(10)
    print(f"Ten visitors to Compare on a shared server: {ten:.1f} s of CPU, against {one:.1f} s: {ten / one:.1f} times")


def main() -> None:
    benchmarks = {run.__name__: run for run in (sampled, in_full, huge_result, visitors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"Default: all of {', '.join(benchmarks)}.")
    for name in parser.parse_args().names or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["MEMORY_LAB_HOME"] = folder
            benchmarks[name](Path(folder))


if __name__ == "__main__":
    main()
