"""Times each feature through each interface, on a usual input and on one ten times as large, as a Markdown table.

Run as `python -m benchmarks.features [FEATURE ...] [--scale SHARE]`, on Linux or macOS.

The conversations are generated here, afresh for each figure, so nothing was tuned on them and no cache has seen them.
Everything runs on one core's worth of processes. A command's figure includes its start-up, and the others do not.
"""

import argparse
import json
import logging
import os
import random
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from langchain.agents import create_agent
from langchain_core.language_models import ParrotFakeChatModel
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from streamlit.testing.v1 import AppTest

from memory_core import api, middleware
from memory_core.lab.agent.chats import Chats
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.storage.checkpointers import close_all, open_storage
from memory_core.lab.strategies.choice import choose
from memory_core.lab.ui.controls.strategy_controls import OPENING_NAMES
from memory_core.logs.source import open_source

ROOT = Path(__file__).parents[1]
TURNS_OF_A_SHORT_CHAT = 8
TURNS_TIMED = 5
"""A figure for one turn is the mean of this many."""

Work = Callable[[], object]
"""What is timed. Each function below that returns one first does the setting up, which is not timed."""

_WORDS = """anchor basket batten berth bilge cable canvas cargo chart cleat compass crane customs deck diesel dinghy
engine ferry freight galley harbour hatch hull invoice jetty keel ladder locker manifest mooring paint pallet permit
pilot pump quay radio rope rudder schedule survey tank tide timber tow valve varnish weather winch yard"""
_seeds = count()


def conversation(turns: int) -> list[dict[str, Any]]:
    """Generate a new chat in OpenAI's format. Every fifth turn states a fact, and every fourth calls a tool."""
    rng, words = random.Random(next(_seeds)), _WORDS.split()

    def prose(sentences: int) -> str:
        return " ".join(f"The {' '.join(rng.sample(words, 8))} needs a look." for _ in range(sentences))

    messages: list[dict[str, Any]] = [{"role": "system", "content": f"You help at a boatyard. {prose(10)}"}]
    for turn in range(turns):
        code = f"BY-{rng.randrange(10_000, 99_999)}"
        fact = f"My {rng.choice(words)} {rng.choice(words)} number is {code}. " if turn % 5 == 0 else ""
        messages.append({"role": "user", "content": fact + prose(2)})
        if turn % 4 == 3:
            function = {"name": "find_job", "arguments": json.dumps({"about": rng.choice(words)})}
            call = {"id": f"call_{turn}", "type": "function", "function": function}
            messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": prose(12)})
        messages.append({"role": "assistant", "content": prose(5)})
    return messages


def log_file(turns: int, chats: int = 1) -> Path:
    """Write a log of new chats beside the data folder, and return its path."""
    path = Path(os.environ["MEMORY_LAB_HOME"]).with_name(f"log-{next(_seeds)}.jsonl")
    path.write_text("\n".join(json.dumps({"messages": conversation(turns)}) for _ in range(chats)))
    return path


class Page:
    """A browser tab, without the browser."""

    def __init__(self, name: str, **link: str) -> None:
        self.app = AppTest.from_string("import app; app.main()", default_timeout=600)
        self.app.query_params.update(link)
        if name != "chat":  # AppTest can switch page only after a run, so the app does it, before it draws Chat.
            self.app.session_state["link"] = link
            self.app.session_state["next_page"] = name
        self.app.run()
        if name != "chat":
            self.app.switch_page(str(ROOT / "pages" / f"{name}.py"))
        self._finish_jobs()

    @property
    def link(self) -> dict[str, str]:
        return dict(self.app.session_state["link"])

    def expect(self, text: str) -> "Page":
        """Fail unless the page shows the text, so that an error page is never timed as a result."""
        assert not self.app.exception, self.app.exception
        assert any(text in element.proto.body for element in self.app.get("html")), f"the page lacks {text!r}"
        return self

    def upload(self, log: Path) -> "Page":
        before = self.link.get("script")
        self.app.file_uploader[0].set_value((log.name, log.read_bytes(), "text/plain"))
        assert self._rerun().link.get("script") != before, "the upload was refused"
        return self

    def change_link(self, **values: str) -> "Page":
        self.app.session_state["link"].update(values)
        return self._rerun()

    def say(self, text: str) -> "Page":
        self.app.chat_input[0].set_value(text)
        return self._rerun()

    def _rerun(self) -> "Page":
        self.app.run()
        self._finish_jobs()
        return self

    def _finish_jobs(self) -> None:
        """Wait for background work, and draw its result. A real tab does that on a timer."""
        while jobs := [thread for thread in threading.enumerate() if thread.name == "job"]:
            jobs[0].join()
            self.app.run()


def uploaded(turns: int) -> dict[str, str]:
    """Upload a new chat, and return the link that names it."""
    return Page("your_chats").upload(log_file(turns)).link


def command(*args: str | Path) -> Work:
    line = [sys.executable, "-m", "memory_core", *map(str, args)]
    return partial(subprocess.run, line, check=True, capture_output=True, cwd=ROOT)


def read_on_page(chats: int) -> Work:
    page, log = Page("your_chats"), log_file(TURNS_OF_A_SHORT_CHAT, chats)

    return lambda: page.upload(log)


def read_in_python(chats: int) -> Work:
    log = log_file(TURNS_OF_A_SHORT_CHAT, chats)
    return lambda: open_source(str(log)).scripts


def open_page(name: str, turns: int) -> Work:
    link = uploaded(turns)
    return lambda: Page(name, **link).expect("Keep all")


def project_on_page(turns: int) -> Work:
    page = Page("compare", **uploaded(turns))
    return lambda: page.change_link(length=str(2 * turns)).expect(f"At {2 * turns:,} turns")


def ask_side_by_side(turns: int) -> Work:
    page = Page("compare", **uploaded(turns), tab="turn")
    return lambda: page.say("What is my permit number?").expect('class="ml-answer"')


def report_on_page(turns: int) -> Work:
    page = Page("compare", **uploaded(turns))

    def download() -> None:
        with patch("streamlit.download_button") as button:  # AppTest cannot click one, so its function is called.
            page.change_link(tab="take")
        [make_report] = [call.args[1] for call in button.call_args_list if call.args[2].endswith(".html")]
        assert make_report().startswith("<!doctype html>")

    return download


def report_in_python(turns: int) -> Work:
    return partial(api.compare(log_file(turns)).render, "html")


def chat_on_page(turns: int) -> Work:
    chats, trim = Chats(open_storage("sqlite")), choose("trim")
    thread_id = chats.create(trim).id
    for message in conversation(turns):
        if message["role"] == "user":
            chats.send(thread_id, message["content"], trim, ModelChoice(), recorded="Noted.")
    page = Page("chat", thread=thread_id)
    return lambda: [page.say(f"Is berth {number} free?").expect(f"berth {number}") for number in range(TURNS_TIMED)]


class FixedReply(ParrotFakeChatModel):
    """A model that takes no time, so that only the agent and the strategy are measured."""

    def bind_tools(self, tools: Any, **options: Any) -> Any:
        return self

    def _generate(self, *args: Any, **options: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=AIMessage("Noted."))])


def library_turns(name: str, turns: int) -> Work:
    """Take turns in a plain `create_agent` that has a history already, with one of the library's classes or none."""
    arguments = [FixedReply()] if name in ("Summarize", "CondenseByModel") else []
    agent: Any = create_agent(FixedReply(), middleware=[getattr(middleware, name)(*arguments)] if name else [])
    history: Any = convert_to_messages(conversation(turns)[1:])

    def take_turns(how_many: int) -> None:
        for number in range(how_many):
            state = agent.invoke({"messages": [*history, ("user", f"Is berth {number} free?")]})
            history[:] = state["messages"]

    take_turns(1)  # The first turn meets the whole history at once, which no running agent does.
    return partial(take_turns, TURNS_TIMED)


class Case(NamedTuple):
    """One row of the table."""

    feature: str
    interface: str
    usual_size: int
    set_up: Callable[[int], Work]
    unit: str = "turns"
    repeats: int = 1
    """How many times the timed work uses the feature."""


AS_ON_THE_PAGE = [f"--strategy={name}" for name in OPENING_NAMES]
CASES = [
    Case("read", "page", 200, read_on_page, "chats"),
    Case("read", "command", 200, lambda chats: command("convert", log_file(TURNS_OF_A_SHORT_CHAT, chats)), "chats"),
    Case("read", "Python", 200, read_in_python, "chats"),
    Case("compare", "page", 30, partial(open_page, "compare")),
    Case("compare", "command", 30, lambda turns: command("compare", log_file(turns), *AS_ON_THE_PAGE)),
    Case("compare", "Python", 30, lambda turns: partial(api.compare, log_file(turns), strategies=OPENING_NAMES)),
    Case("tune", "page", 10, partial(open_page, "tune")),
    Case("tune", "command", 10, lambda turns: command("tune", log_file(turns))),
    Case("tune", "Python", 10, lambda turns: partial(api.tune, log_file(turns))),
    Case("projection", "page, to twice the length", 30, project_on_page),
    Case("question", "page (Side by side)", 30, ask_side_by_side),
    Case("report", "page", 30, report_on_page),
    Case("report", "command, with its replays", 30, lambda turns: command("compare", log_file(turns), "--format=html")),
    Case("report", "Python", 30, report_in_python),
    Case("chat-turn", "page", 30, chat_on_page, repeats=TURNS_TIMED),
    *(
        Case("agent-turn", f"library: {name or 'no strategy'}", 100, partial(library_turns, name), repeats=TURNS_TIMED)
        for name in ("", *middleware.__all__)
    ),
]


def cpu_seconds() -> float:
    """Return the CPU time used so far by this process and by the commands that it has run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(case: Case, size: int) -> float:
    work = case.set_up(size)
    start = cpu_seconds()
    work()
    return (cpu_seconds() - start) / case.repeats


def main() -> None:
    features = list(dict.fromkeys(case.feature for case in CASES))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", help=f"Default: all of {', '.join(features)}.")
    parser.add_argument("--scale", type=float, default=1, help="Multiplies every size. Try 0.05 for a quick check.")
    args = parser.parse_args()
    if unknown := set(args.features) - set(features):
        parser.error(f"no such feature: {', '.join(sorted(unknown))}")

    logging.disable(logging.WARNING)  # Streamlit warns at length that it has no server.
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # No worker processes, whose time would go uncounted.
    print("| Feature | Interface | Usual input | CPU seconds | At ten times | Ratio |\n|---|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MEMORY_LAB_HOME"] = str(Path(folder) / "data")
        for case in CASES:
            if case.feature in (args.features or features):
                if not case.interface.startswith("command"):
                    measure(case, 2)  # Loads the libraries, the tokenizer and the prices.
                size = max(2, round(case.usual_size * args.scale))
                usual, large = measure(case, size), measure(case, 10 * size)
                figures = f"{usual:.3g} | {large:.3g} | {large / usual:.1f}"
                print(f"| {case.feature} | {case.interface} | {size} {case.unit} | {figures} |", flush=True)
        close_all()


if __name__ == "__main__":
    main()
