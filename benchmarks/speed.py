"""Speed and size, against the usual way of building this, in one run on one machine.

Run as `python -m benchmarks.speed [NAME ...] [--airline FILE] [--against FOLDER]`, on Linux, with nothing else running.
"""

import argparse
import compileall
import json
import multiprocessing
import os
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import TypeVar

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from playwright.sync_api import Browser, sync_playwright
from streamlit.testing.v1 import AppTest

from benchmarks.usual import Usual
from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.batch import Batch, Runs
from memory_core.lab.compare.replay import Task, replay
from memory_core.lab.compare.run import Run
from memory_core.lab.measure.prices import list_pricing
from memory_core.lab.measure.table import Row, turn_table
from memory_core.lab.models.model_choice import ModelChoice, real_model
from memory_core.lab.settings import environment
from memory_core.lab.storage.checkpointers import close_all, open_storage
from memory_core.lab.strategies.choice import choose
from memory_core.lab.strategies.registry import DEFAULT_NAMES, strategies
from memory_core.logs.script import Script, ScriptTurn
from memory_core.logs.source import NAMES, bundled

T = TypeVar("T")
COMMAND = [sys.executable, "-m", "memory_core"]
CHART = ":is(.ml-plot img, .js-plotly-plot .trace path)"


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def long_script(length: int) -> Script:
    """The long bundled script over and over, numbered so that no message repeats."""
    script = bundled("renovation")
    turns = (script.turns[n % len(script.turns)] for n in range(length))
    numbered = tuple(
        turn.model_copy(update={"user": f"{turn.user} ({n})", "assistant": f"{turn.assistant} ({n})"})
        for n, turn in enumerate(turns)
    )
    return script.model_copy(update={"turns": numbered, "facts": ()})


def table(script: Script, strategy: str) -> list[Row]:
    run = replay(Task(script, choose(strategy)))
    assert not run.error, run.error
    return Run(script, run).priced(list_pricing()).rows


def replays() -> None:
    script, ours, theirs = long_script(300), 0.0, 0.0
    for strategy in DEFAULT_NAMES[1:]:
        seconds, rows = timed(partial(table, script, strategy))
        usual = Usual(script, choose(strategy), InMemorySaver())
        writing, _ = timed(usual.take_turns)
        reading, stored = timed(usual.table)
        assert stored == [(row.stored_messages, row.stored_tokens) for row in rows], "the two ways disagree"
        ours, theirs = ours + seconds, theirs + writing + reading
    print(
        f"300 turns, three strategies, one core: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f} times faster"
    )


def _growth_of(strategy: str) -> str:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Moving between cores is most of the noise.
    table(long_script(10), strategy)
    # Alternating, and the same number of turns each, so that a slow moment weighs on both alike.
    rounds = [
        (
            timed(lambda: [table(long_script(100), strategy) for _ in range(10)])[0] / 10,
            timed(partial(table, long_script(1000), strategy))[0],
        )
        for _ in range(3)
    ]
    short, long = map(median, zip(*rounds, strict=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return f"{strategy}, 1,000 turns against 100: {long:.1f} s, {short:.2f} s, {long / short:.1f} times, {peak:.0f} MB"


def growth() -> None:
    for strategy in strategies():
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as fresh:
            print(fresh.submit(_growth_of, strategy).result())


def chat_lines(length: int) -> list[str]:
    return [turn.user for turn in long_script(length).turns]


def chat_thread(length: int) -> str:
    chats = Chats(open_storage("sqlite"))
    entry = chats.create(choose("trim"))
    for line in chat_lines(length):
        chats.send(entry.id, line, choose("trim"), ModelChoice())
    return entry.id


def disk() -> None:
    home, thread_id = environment().home, chat_thread(300)
    close_all()

    def reopen() -> Chats:
        chats = Chats(open_storage("sqlite"))
        assert len(turn_table(chats.thread(chats.catalogue.get(thread_id)).transcript, list_pricing())) == 300
        return chats

    ours, chats = timed(reopen)
    turns = chats.thread(chats.catalogue.get(thread_id)).transcript.turns
    same = Script(turns=tuple(ScriptTurn(user=t.record.said[0].text, assistant=t.record.said[-1].text) for t in turns))
    with SqliteSaver.from_conn_string(str(home / "usual.sqlite")) as saver:
        Usual(same, choose("trim"), saver).take_turns()
    with SqliteSaver.from_conn_string(str(home / "usual.sqlite")) as saver:
        theirs, _ = timed(Usual(same, choose("trim"), saver).table)
    close_all()
    small, large = ((home / name).stat().st_size / 1e6 for name in ("threads.sqlite", "usual.sqlite"))
    print(f"300-turn SQLite thread: {small:.1f} MB against {large:.0f} MB, 1/{large / small:.0f}")
    print(f"Opening it: {ours:.2f} s against {theirs:.1f} s, 1/{theirs / ours:.0f}")


def rerun() -> None:
    seconds = []
    for length in (10, 300):
        page = AppTest.from_string("import app; app.main()", default_timeout=60)
        page.query_params["thread"] = chat_thread(length)
        assert f"At turn {length}," in "".join(str(element.proto) for element in page.run().get("html"))
        seconds.append(median(timed(page.run)[0] for _ in range(15)))
    short, long = seconds
    print(f"Chat page rerun: {long * 1000:.0f} ms at 300 turns, {short * 1000:.0f} ms at 10, {long / short:.2f} times")


class SlowModel(BaseHTTPRequestHandler):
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
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        model = real_model("slow", f"http://127.0.0.1:{server.server_port}/v1")
        model.build("slow").invoke("Load the client first.")
        choices = [choose("keep-all"), *(choose(name, max_turns=8) for name in DEFAULT_NAMES[1:])]
        tasks = [Task(bundled("support"), choice, model, "live") for choice in choices]
        alone = max(timed(Batch([task]).run)[0] for task in tasks)
        finished: Runs = {}
        together, _ = timed(Batch(tasks, finished).run)
        assert len(finished) == len(tasks)
        server.shutdown()
    print(f"Four strategies at 200 ms: {together:.1f} s, slowest alone {alone:.1f} s, {together / alone:.2f} times")


def one_setting() -> None:
    cache: Runs = {}
    tasks = [Task(bundled("renovation"), choose(name)) for name in DEFAULT_NAMES]
    Batch(tasks, cache).run()
    before = set(map(id, cache.values()))
    tasks[1] = Task(bundled("renovation"), choose("trim", max_tokens=3000))
    Batch(tasks, cache).run()
    print(f"Changing trim's budget replays: {[r.setup.strategy for r in cache.values() if id(r) not in before]}")


def cores(airline: str) -> None:
    available = sorted(os.sched_getaffinity(0))

    def on(count: int) -> float:
        os.sched_setaffinity(0, available[:count])
        command = [*COMMAND, "compare", airline, "--conversation", "all"]
        return timed(partial(subprocess.run, command, check=True, capture_output=True))[0]

    one, two = map(median, zip(*((on(1), on(2)) for _ in range(3)), strict=True))
    print(f"A set, as a whole command: {two:.1f} s on two cores, {one:.1f} s on one, {one / two:.2f} times")
    os.sched_setaffinity(0, available)


def tune() -> None:
    for name in NAMES:
        seconds = timed(partial(subprocess.run, [*COMMAND, "tune", name], check=True, capture_output=True))[0]
        print(f"tune {name}, as a whole command: {seconds:.1f} s")


def start_up() -> None:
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


def _cold_start(browser: Browser, checkout: Path, script: str) -> tuple[float, float, float]:
    """Seconds from starting the process until it answers, until a chart is drawn, and until the page is whole."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    with tempfile.TemporaryDirectory() as home, browser.new_page(viewport={"width": 1366, "height": 768}) as page:
        env = {"HOME": home, "MEMORY_LAB_HOME": home, "PYTHONPATH": str(checkout)}
        command = [*COMMAND, "--server.port", str(address[1]), "--server.headless", "true"]
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=checkout, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server:
            try:
                while not _listens(address):
                    assert server.poll() is None, "the server did not start"
                    time.sleep(0.02)
                moments = [time.perf_counter()]
                page.goto(f"http://127.0.0.1:{address[1]}/compare?script={script}", wait_until="commit")
                for selector in (CHART, f'[data-test-script-state="notRunning"] {CHART}'):
                    page.wait_for_function("s => document.querySelector(s)", arg=selector, polling=50, timeout=120_000)
                    moments.append(time.perf_counter())
            finally:
                server.terminate()
    answers, chart, whole = (moment - start for moment in moments)
    return answers, chart, whole


def _listens(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def first_chart(*others: Path, rounds: int = 3) -> None:
    """Each time with a new server, data folder and browser cache. Checkouts take turns, so that noise hits all."""
    checkouts = [*others, Path(__file__).parents[1]]
    for checkout in checkouts:
        compileall.compile_dir(checkout / "memory_core", quiet=1)  # As installing does.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for script in ("support", "renovation"):
            times = [[_cold_start(browser, checkout, script) for checkout in checkouts] for _ in range(rounds)]
            for checkout, own in zip(checkouts, zip(*times, strict=True), strict=True):
                answers, chart, whole = map(median, zip(*own, strict=True))
                print(f"{script}, {checkout}: answers {answers:.1f} s, first chart {chart:.1f} s, whole {whole:.1f} s")


def main() -> None:
    every = (replays, growth, disk, rerun, latency, one_setting, tune, start_up, first_chart)
    benchmarks: dict[str, Callable[[], None]] = {run.__name__: run for run in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"Default: all of {', '.join(benchmarks)}.")
    parser.add_argument("--airline", help="A file of many conversations, to compare on one core and on two.")
    parser.add_argument("--against", type=Path, help="Another checkout, whose first chart is timed too.")
    args = parser.parse_args()
    if args.against:
        benchmarks["first_chart"] = partial(first_chart, args.against.resolve())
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
