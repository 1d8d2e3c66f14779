"""The model on this computer: its load time, first word and memory, and what it answers under each strategy.

python -m benchmarks.local [MODEL]            The opening sample, in about a minute.
python -m benchmarks.local [MODEL] --support  Also the questions of `support`, in about a quarter of an hour.

The first run downloads the model. It needs Linux or macOS, for the peak memory.
"""

import argparse
import resource
import sys
import time
from dataclasses import dataclass

from memory_core.lab.agent.agent import Listener
from memory_core.lab.agent.chats import Chats
from memory_core.lab.compare.local_run import rehearse_and_time
from memory_core.lab.compare.plan import Plan
from memory_core.lab.compare.replay import replay
from memory_core.lab.compare.run import Run
from memory_core.lab.models.local.download import Download
from memory_core.lab.models.local.engine import engine_for
from memory_core.lab.models.local.speed import measured_timing
from memory_core.lab.models.model_choice import ModelChoice, local_model
from memory_core.lab.storage.in_memory import MemoryStorage
from memory_core.lab.strategies.choice import choose
from memory_core.lab.ui.open_thread import choice_for_chat
from memory_core.lab.workspace.sample_chat import SAMPLES, sample_thread
from memory_core.logs.source import bundled

STRATEGIES = ("trim", "keep-all", "delete", "summarize", "condense", "retrieve")


@dataclass
class Answer:
    """A reply, with the seconds from the question to its first word and to its end."""

    text: str
    first_word_seconds: float
    seconds: float


def ask_the_sample(model: ModelChoice, strategy: str, question: str) -> Answer:
    """Ask one question of a fresh copy of the opening sample, as Chat does."""
    chats, arrivals = Chats(MemoryStorage()), []
    entry = sample_thread(chats, choice_for_chat("trim"))
    listener = Listener(on_token=lambda token: arrivals.append(time.perf_counter()) if token.strip() else None)
    started = time.perf_counter()
    chats.send(entry.id, question, choice_for_chat(strategy), model, listener=listener)
    seconds = time.perf_counter() - started
    record = chats.thread(chats.catalogue.get(entry.id)).transcript.records[-1]
    return Answer(record.said[-1].text, arrivals[0] - started, seconds)


def peak_gigabytes(model: ModelChoice) -> str:
    """Unload the model, and describe the most memory that it and this process have held."""
    engine_for(model.name).unload()
    unit = 1 if sys.platform == "darwin" else 1024
    worker, own = (resource.getrusage(who).ru_maxrss * unit for who in (resource.RUSAGE_CHILDREN, resource.RUSAGE_SELF))
    return f"Peak memory: {worker / 1e9:.1f} GB for the model, and {own / 1e9:.1f} GB for the app."


def opening_sample(model: ModelChoice) -> None:
    """Print the time to load, and each strategy's answers with their times."""
    started = time.perf_counter()
    engine_for(model.name).load()
    print(f"Loaded in {time.perf_counter() - started:.0f} s.\n")
    print("| Strategy | Question | First word | Whole reply | Answer |\n|---|---|---|---|---|")
    for strategy in STRATEGIES:
        for question in SAMPLES["en"].suggestions[:2]:
            answer = ask_the_sample(model, strategy, question)
            times = f"{answer.first_word_seconds:.1f} s | {answer.seconds:.1f} s"
            print(f"| {strategy} | {question} | {times} | {' '.join(answer.text.split())} |", flush=True)
    speed = measured_timing(model.name)
    reads, writes = speed.read / speed.read_seconds, speed.written / speed.written_seconds
    print(f"\nIt reads {reads:.0f} tokens a second, and writes {writes:.0f}. {peak_gigabytes(model)}", flush=True)


def support(model: ModelChoice) -> None:
    """Print how many of the bundled support chat's questions it answers under each strategy's defaults."""
    script = bundled("support")
    print("\n| Strategy | Facts in the request | Answered | Time | Estimate beforehand |\n|---|---|---|---|---|")
    for strategy in ("keep-all", "trim", "summarize", "condense"):
        plan = Plan({1: script}, [choose(strategy)], model)
        estimate, started = rehearse_and_time(plan), time.perf_counter()
        run = Run(script, replay(plan.tasks[0]))
        asked = [fact for fact in run.facts if fact.answered is not None]
        kept, answered = sum(fact.kept for fact in asked), sum(bool(fact.answered) for fact in asked)
        seconds = time.perf_counter() - started
        scores = f"{kept} of {len(asked)} | {answered} of {len(asked)}"
        print(f"| {strategy} | {scores} | {seconds:.0f} s | {estimate} |", flush=True)
    print(f"\n{peak_gigabytes(model)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("model", nargs="?", default="")
    parser.add_argument("--support", action="store_true")
    arguments = parser.parse_args()
    chosen = local_model(arguments.model)
    Download(chosen.name).run()
    opening_sample(chosen)
    if arguments.support:
        support(chosen)
