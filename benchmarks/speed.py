"""Measures speed and size against the usual way of building this, in one run on one machine.

Run as `python -m benchmarks.speed [NAME ...] [--airline FILE]`, on Linux, with nothing else running.
`benchmarks.features` times each feature through each interface.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import TypeVar
from unittest.mock import patch

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver

from benchmarks.usual import Usual
from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.runner import Runner, Runs
from memory_core.lab.compare.task import Task
from memory_core.lab.measure.costing import Row, turn_rows
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.models.model_choice import ModelChoice, real_model
from memory_core.lab.settings import environment
from memory_core.lab.storage.checkpointers import close_all, open_storage
from memory_core.lab.strategies.choice import choose
from memory_core.lab.strategies.registry import DEFAULT_NAMES
from memory_core.logs.script import Script, ScriptTurn
from memory_core.logs.source import bundled

T = TypeVar("T")
COMMAND = [sys.executable, "-m", "memory_core"]


def timed(work: Callable[[], T], clock: Callable[[], float] = time.perf_counter) -> tuple[float, T]:
    """Return the seconds that some work takes, and its result."""
    start = clock()
    result = work()
    return clock() - start, result


def long_script(length: int) -> Script:
    """Return the long bundled script repeated to a length, with its turns numbered so that no message repeats."""
    script = bundled("renovation")
    turns = (script.turns[index % len(script.turns)] for index in range(length))
    numbered = tuple(
        turn.model_copy(update={"user": f"{turn.user} ({index})", "assistant": f"{turn.assistant} ({index})"})
        for index, turn in enumerate(turns)
    )
    return script.model_copy(update={"turns": numbered, "facts": ()})


def table(script: Script, strategy: str) -> list[Row]:
    """Replay a script through a strategy, and return its priced table of turns."""
    run_data = replay(Task(script, choose(strategy)))
    assert not run_data.error, run_data.error
    return turn_rows(Run(script, run_data).requests, list_pricing())


def replays() -> None:
    """Time 300 turns through three strategies, our way and the usual way, and check that both store the same."""
    script, ours, theirs = long_script(300), 0.0, 0.0
    for strategy in DEFAULT_NAMES[1:]:
        seconds, rows = timed(partial(table, script, strategy), time.process_time)
        usual = Usual(script, choose(strategy), InMemorySaver())
        writing, _ = timed(usual.take_turns, time.process_time)
        reading, stored = timed(usual.table, time.process_time)
        assert stored == [(row.stored_messages, row.stored_tokens) for row in rows], "the two ways disagree"
        ours, theirs = ours + seconds, theirs + writing + reading
    print(f"300 turns, three strategies: {ours:.1f} s of CPU against {theirs:.1f} s, {theirs / ours:.1f} times as fast")


def pinning() -> None:
    """Time a replay that is kept on one core, as it normally is, and one that is not."""
    replay_once = partial(table, long_script(150), "delete")
    pinned, unpinned = [], []
    for _ in range(20):
        pinned.append(timed(replay_once)[0])
        with patch("os.sched_setaffinity"):
            unpinned.append(timed(replay_once)[0])
    print(f"150 turns: {median(pinned):.2f} s kept on one core, {median(unpinned):.2f} s free to move")


def chat_thread(length: int) -> str:
    """Chat for a number of turns on SQLite, and return the thread's id."""
    chats = Chats(open_storage("sqlite"))
    entry = chats.create(choose("trim"))
    for turn in long_script(length).turns:
        chats.send(entry.id, turn.user, choose("trim"), ModelChoice())
    return entry.id


def disk() -> None:
    """Compare a 300-turn SQLite thread's size, and the time to open it, with the usual way's."""
    home, thread_id = environment().home, chat_thread(300)
    close_all()

    def reopen() -> Chats:
        chats = Chats(open_storage("sqlite"))
        assert len(turn_rows(chats.thread(chats.catalogue.get(thread_id)).transcript, list_pricing())) == 300
        return chats

    ours, chats = timed(reopen)
    turns = chats.thread(chats.catalogue.get(thread_id)).transcript.turns
    same = Script(
        turns=tuple(ScriptTurn(user=turn.record.said[0].text, assistant=turn.record.said[-1].text) for turn in turns)
    )
    with SqliteSaver.from_conn_string(str(home / "usual.sqlite")) as saver:
        Usual(same, choose("trim"), saver).take_turns()
    with SqliteSaver.from_conn_string(str(home / "usual.sqlite")) as saver:
        theirs, _ = timed(Usual(same, choose("trim"), saver).table)
    close_all()
    small, large = ((home / name).stat().st_size / 1e6 for name in ("threads.sqlite", "usual.sqlite"))
    print(f"300-turn SQLite thread: {small:.1f} MB against {large:.0f} MB, 1/{large / small:.0f}")
    print(f"Opening it: {ours:.2f} s against {theirs:.1f} s, 1/{theirs / ours:.0f}")


class SlowModel(BaseHTTPRequestHandler):
    """An OpenAI-compatible endpoint that takes 200 ms to answer."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(0.2)
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Fine."}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"model": "slow", "choices": [choice]}).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def latency() -> None:
    """Time four strategies at once against the slowest alone, on a slow endpoint."""
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        model = real_model("slow", f"http://127.0.0.1:{server.server_port}/v1")
        model.build("slow").invoke("Load the client first.")
        choices = [choose("keep-all"), *(choose(name, max_turns=8) for name in DEFAULT_NAMES[1:])]
        tasks = [Task(bundled("support"), choice, model, "live") for choice in choices]
        alone = max(timed(Runner([task]).run)[0] for task in tasks)
        finished: Runs = {}
        together, _ = timed(Runner(tasks, finished).run)
        assert len(finished) == len(tasks)
        server.shutdown()
    print(f"Four strategies at 200 ms: {together:.1f} s, slowest alone {alone:.1f} s, {together / alone:.2f} times")


def cores(airline: str) -> None:
    """Time a comparison of a file of many conversations, on one core and on two."""
    available = sorted(os.sched_getaffinity(0))

    def on(count: int) -> float:
        os.sched_setaffinity(0, available[:count])
        command = [*COMMAND, "compare", airline, "--conversation", "all"]
        return timed(partial(subprocess.run, command, check=True, capture_output=True))[0]

    one, two = map(median, zip(*((on(1), on(2)) for _ in range(3)), strict=True))
    print(f"A set, as a whole command: {two:.1f} s on two cores, {one:.1f} s on one, {one / two:.2f} times")
    os.sched_setaffinity(0, available)


def start_up() -> None:
    """Time --help and the app's imports, and say which of them load LangChain."""
    commands = {
        "--help": [*COMMAND, "--help"],
        "What the first paint imports": [sys.executable, "-c", "import app"],
        "What a full page imports": [sys.executable, "-c", "import app; app.load_libraries()"],
    }
    for name, command in commands.items():
        run = partial(subprocess.run, capture_output=True, text=True)
        seconds = median(timed(partial(run, command))[0] for _ in range(3))
        imports = run([sys.executable, "-X", "importtime", *command[1:]]).stderr
        print(f"{name}: {seconds:.2f} s, {'with' if 'langchain' in imports else 'without'} LangChain")


def main() -> None:
    every = (replays, pinning, disk, latency, start_up)
    benchmarks: dict[str, Callable[[], None]] = {run.__name__: run for run in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"Default: all of {', '.join(benchmarks)}.")
    parser.add_argument("--airline", help="A file of many conversations, to compare on one core and on two.")
    args = parser.parse_args()
    table(long_script(10), "summarize")  # Loads the vocabulary and the prices.
    if args.airline:
        cores(args.airline)
    for name in args.names or benchmarks:
        with tempfile.TemporaryDirectory() as home:
            os.environ["MEMORY_LAB_HOME"] = str(Path(home))
            benchmarks[name]()
            close_all()


if __name__ == "__main__":
    main()
