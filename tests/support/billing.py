"""A coding job played by a scripted model, on a server with its own tokenizer, hidden thinking and cache misses."""

import json
import random
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from memory_core.lab.stand_in.model import OfflineModel
from memory_core.records.record import LOOK_UP
from tests.support.anthropic_api import Anthropic, blocks_in, flattened, text_in
from tests.support.endpoint import Reply

MODEL = "claude-sonnet-4-6"
PROMPT = "You maintain a warehouse system. " + "Read a file before you change it, and keep each change small. " * 400
START = 1_800_000_000
WORDS = "stock pallet invoice carrier customs manifest dock reorder supplier batch ledger route crate aisle".split()  # noqa: SIM905
_PIECE = re.compile(r" ?[A-Za-z]{1,6}|\d|\s+|.")
"""It shares nothing with the lab's tokenizer: each digit and mark is a token, and long words are split."""
FRAMING = {"tool_use": 40, "tool_result": 25}


@lru_cache(maxsize=4096)  # Each request repeats the texts of the one before.
def count_pieces(text):
    return len(_PIECE.findall(text))


@dataclass
class Step:
    pause: int
    thinking: int
    misses: bool
    text: str = ""
    call: tuple | None = None
    user: str = ""
    """The message that starts its turn, if it is the turn's first step."""


@dataclass
class Job:
    steps: list = field(default_factory=list)
    files: dict = field(default_factory=dict)


def job_of(seed, turns=9, thinking=400, miss_share=0.08, break_share=0.25):
    """In each turn the agent reads a few files, and edits one that it has read at some time."""
    lots, job = random.Random(seed), Job()

    def sentence(count):
        return " ".join(lots.choices(WORDS, k=count))

    def step(**fields):
        thought = round(thinking * lots.expovariate(1))
        job.steps.append(Step(lots.randint(2, 20), thought, lots.random() < miss_share, **fields))

    for turn in range(turns):
        first = len(job.steps)
        for _ in range(lots.randint(2, 5)):
            path = f"src/{lots.choice(WORDS)}_{len(job.files)}.py"
            lines = [
                f"{lots.choice(WORDS)}_{lots.randrange(9999)} = check('{sentence(6)}')"
                for _ in range(lots.randint(15, 160))
            ]
            job.files[path] = "\n".join(lines)
            step(call=("read", {"path": path}))
        path = lots.choice(list(job.files)[-12:])
        step(call=("edit", {"path": path, "old": lots.choice(job.files[path].splitlines()), "new": sentence(20)}))
        step(text=f"Task {turn} is done: {sentence(40)}.")
        job.steps[first].user = f"Task {turn}: {sentence(25)}."
        job.steps[first].pause = 900 if lots.random() < break_share else 60
    return job


class BillingServer(Anthropic):
    """Plays the job's steps in order. Like a real model, it fetches a shelved file before it edits that file."""

    def __init__(self):
        super().__init__()
        self.respond = self._reply

    def begin(self, job, signature_per_token=0):
        """Start a conversation with a cold cache and an empty bill."""
        self.job, self.signature_per_token = job, signature_per_token
        self.cached, self.usages, self.requests, self.log = {}, [], [], []
        self.place, self.looked_up, self.refs, self.messages = 0, False, {}, 0

    def tokens(self, block):
        hidden = int(block["signature"].partition(":")[0]) if block.get("type") == "thinking" else 0
        schema = json.dumps(block["input_schema"]) if "input_schema" in block else ""
        return 4 + hidden + FRAMING.get(block.get("type"), 0) + count_pieces(text_in(block) + schema)

    def _reply(self, request):
        if not request.get("tools"):
            # A summary's length is the model's choice, which no log can tell. This one chooses as the stand-in does.
            asked = [(role, text_in(block)) for role, block in flattened(request)]
            return Reply(OfflineModel(summarises=True).invoke(asked).text)
        step = self.job.steps[self.place]
        self.messages += bool(step.user and not self.looked_up)
        if step.misses and not self.looked_up:
            self.cached = {}
        name, args = step.call or ("", {})
        is_lacking = name == "edit" and not any(args["old"] in text_in(block) for _, block in flattened(request))
        self.looked_up = is_lacking and not self.looked_up and any(one["name"] == LOOK_UP for one in request["tools"])
        self.messages += 2 if step.call else 1
        if self.looked_up:
            return Reply(calls=[(LOOK_UP, {"ref": self.refs[args["path"]]})])
        if name == "read":
            self.refs[args["path"]] = self.messages - 1
        self.place += 1
        return Reply(step.text, calls=[step.call] if step.call else [])

    def answer(self, request):
        step = self.job.steps[self.place]
        answer = super().answer(request)
        if request.get("tools"):
            if step.thinking:
                signature = f"{step.thinking}:" + "x" * (self.signature_per_token * step.thinking)
                answer["content"].insert(0, {"type": "thinking", "thinking": "", "signature": signature})
                answer["usage"]["output_tokens"] += step.thinking
            self.log += [("user", self.now, request["messages"][-1]), ("assistant", self.now, answer)]
        return answer

    def play(self, build_agent):
        """Run the job through an agent, and return what it was billed."""

        def wait():
            self.now += self.job.steps[self.place].pause

        @tool
        def read(path: str) -> str:
            """Reads a file."""
            wait()
            return self.job.files[path]

        @tool
        def edit(path: str, old: str, new: str) -> str:
            """Replaces a line of a file."""
            wait()
            return "The file was changed."

        agent = build_agent(InMemorySaver(), [read, edit])
        for line in [step.user for step in self.job.steps if step.user]:
            wait()
            agent.invoke({"messages": [("user", line)]}, {"configurable": {"thread_id": "1"}}, durability="exit")
        assert self.place == len(self.job.steps) and not self.refused
        return self.bill

    def write_log(self, name):
        """Write the conversation as Claude Code would: messages and usage, with no system prompt or tools."""
        lines = []
        for number, (role, now, message) in enumerate(self.log):
            content = [
                {k: v for k, v in block.items() if k != "cache_control"} for block in blocks_in(message["content"])
            ]
            place = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}" if number else None, "sessionId": name}
            time = datetime.fromtimestamp(START + now, UTC).isoformat()
            lines.append(
                json.dumps({"type": role, **place, "timestamp": time, "message": message | {"content": content}})
            )
        Path(name).write_text("\n".join(lines))
        return name
