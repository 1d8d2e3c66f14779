"""Counts the completed turns lost when a process is killed in mid-turn, and when two write to one thread.

Run as `python -m benchmarks.faults`. PostgreSQL is included when MEMORY_LAB_POSTGRES_URL is set.
"""

import argparse
import json
import multiprocessing
import os
import random
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from memory_core.lab.agent.chats import Chats
from memory_core.lab.agent.conversion import to_plain
from memory_core.lab.agent.thread import Thread
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.settings import environment
from memory_core.lab.storage.checkpointers import LABELS, close_all, open_storage
from memory_core.lab.strategies.choice import Choice, choose
from memory_core.middleware.shortening import FILLER

KEEP_ALL = choose("keep-all")
CHOICES = (KEEP_ALL, choose("delete", max_turns=2), choose("summarize", max_turns=2, keep_turns=1))
MOMENTS = ("put_writes", "put", "random")
"""After a turn's first messages are written; after its checkpoint is, but before the head moves; at any time."""
FORK = multiprocessing.get_context("fork")


@contextmanager
def opened(checkpointer: str) -> Iterator[Chats]:
    """Closed again before the next fork, since a connection must not cross one."""
    try:
        yield Chats(open_storage(checkpointer))
    finally:
        close_all()


def die_after(write: Callable[..., Any]) -> Callable[..., Any]:
    def fatal(*args: Any, **kwargs: Any) -> None:
        write(*args, **kwargs)
        os.kill(os.getpid(), signal.SIGKILL)

    return fatal


def chat(completed: Connection, checkpointer: str, thread_id: str, choice: Choice, turns: int, moment: str) -> None:
    with opened(checkpointer) as chats:
        for number in range(turns):
            text = f"Set my ticket to {os.getpid()}-{number}"  # Makes a tool call, and changes the custom state.
            chats.send(thread_id, text, choice, ModelChoice())
            completed.send(text)
            if moment in MOMENTS[:2]:
                saver_type = type(chats.storage.saver)
                setattr(saver_type, moment, die_after(getattr(saver_type, moment)))


def start(*args: Any) -> tuple[BaseProcess, Connection]:
    reader, writer = FORK.Pipe(duplex=False)
    child = FORK.Process(target=chat, args=(writer, *args))
    child.start()
    writer.close()
    return child, reader


def drain(reader: Connection) -> list[str]:
    texts = []
    with suppress(EOFError):
        while True:
            texts.append(reader.recv())
    return texts


def lost(thread: Thread, completed: list[str]) -> int:
    return len(set(completed) - {message.text for message in thread.transcript.said})


def is_sound(thread: Thread) -> bool:
    """Whether the state holds what the records say, and nothing of a turn that never completed."""
    transcript = thread.transcript
    stored = [to_plain(message) for message in thread.messages()]
    filler = to_plain(FILLER)  # Sent after a summary, and never said or stored.
    sent = [message for message in transcript.messages(transcript.last_history) if message != filler]
    strays = [one for one in transcript.other if one.role in ("user", "assistant", "tool") and one != filler]
    counted = thread.checkpoints[-1].state.counters["turns"] == len(transcript.turns)
    return stored == transcript.messages(transcript.stored) and sent == stored[:-1] and counted and not strays


def kill_in_mid_turn(checkpointer: str, kills: int) -> Counter[str]:
    chance, tally = random.Random(0), Counter({"kills": 0, "completed turns": 0, "lost": 0, "unsound threads": 0})
    for number in range(kills):
        moment, choice = MOMENTS[number % len(MOMENTS)], CHOICES[(number + number // len(MOMENTS)) % len(CHOICES)]
        with opened(checkpointer) as chats:
            thread_id = chats.create(choice).id
            completed = ["My name is Ada.", "I live in Lyon."]
            for text in completed:
                chats.send(thread_id, text, choice, ModelChoice())
        child, reader = start(checkpointer, thread_id, choice, 1000, moment)
        completed.append(reader.recv())
        if moment == "random":
            time.sleep(chance.uniform(0, 0.25))
            child.kill()
        completed += drain(reader)
        child.join()
        with opened(checkpointer) as chats:
            tally["messages left waiting"] += len(chats.catalogue.get(thread_id).waiting)
            # Shorter than the killed turn, so that it cannot paper over what that one left behind.
            chats.send(thread_id, "Are you there?", KEEP_ALL, ModelChoice())
            completed.append("Are you there?")
            thread = Chats(chats.storage).thread(chats.catalogue.get(thread_id))
            tally["kills"] += child.exitcode == -signal.SIGKILL
            tally["completed turns"] += len(completed)
            tally["lost"] += lost(thread, completed)
            tally["unsound threads"] += not is_sound(thread)
            chats.delete(thread_id)
    return tally


def write_from_two_processes(checkpointer: str, turns: int) -> dict[str, int]:
    with opened(checkpointer) as chats:
        thread_id = chats.create(KEEP_ALL).id
    children = [start(checkpointer, thread_id, KEEP_ALL, turns, "never") for _ in range(2)]
    completed = [text for _, reader in children for text in drain(reader)]
    for child, _ in children:
        child.join()
    with opened(checkpointer) as chats:
        thread = chats.thread(chats.catalogue.get(thread_id))
        tally = {"completed turns": len(completed), "lost": lost(thread, completed)}
        tally["unsound threads"] = int(not is_sound(thread))
        chats.delete(thread_id)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=50, help="kills, and turns for each of the two writers")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    results: dict[str, dict[str, dict[str, int]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MEMORY_LAB_HOME"] = folder
        for name in ["sqlite", "postgres"] if environment().postgres_url else ["sqlite"]:
            results[name] = {
                "killed in mid-turn": kill_in_mid_turn(name, options.times),
                "two processes, one thread": write_from_two_processes(name, options.times),
            }
    if options.json:
        print(json.dumps(results))
        return
    for name, faults in results.items():
        for fault, tally in faults.items():
            print(f"{LABELS[name]}, {fault}: " + ", ".join(f"{what} {number}" for what, number in tally.items()))
    if "postgres" not in results:
        print("PostgreSQL: skipped, since MEMORY_LAB_POSTGRES_URL is not set")


if __name__ == "__main__":
    main()
