"""Measures the CPU time of reading logs and finding their facts: python -m benchmarks.reading [--large CHATS]

Each shape of log is measured at a usual size and at ten times that, and so are agents' long sessions. With
--large, one JSON Lines file of that many conversations is read instead, and the peak memory is reported too.
"""

import argparse
import csv
import gc
import json
import random
import resource
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from memory_core.finder import find_facts
from memory_core.logs.source import open_source

Line = dict[str, Any]
Messages = list[dict[str, Any]]

RUNS = 3
CHANCE = random.Random(0)
SHAPES = {"many short conversations": ((100, 8), (1000, 8)), "one long conversation": ((1, 400), (1, 4000))}
"""The numbers of conversations and of turns in each, at the usual size and at ten times that."""


def random_words(count: int) -> str:
    return " ".join("".join(CHANCE.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _word in range(count))


def conversation(turns: int) -> Messages:
    """Return a conversation with a stated and a told value in every turn, and a tool call in every third."""
    messages: Messages = [{"role": "system", "content": "Be brief. " * 10}]
    for turn in range(turns):
        order, ticket, spare = (f"{prefix}-{CHANCE.randrange(10**6):06}" for prefix in ("FH", "TK", "TK"))
        messages.append({"role": "user", "content": f"My order is {order}. {random_words(21)}."})
        if turn % 3 == 0:
            function = {"name": "look_up", "arguments": json.dumps({"order": order})}
            result = f"{ticket} {random_words(29)}"
            messages.append({"role": "assistant", "tool_calls": [{"id": f"c{turn}", "function": function}]})
            messages.append({"role": "tool", "tool_call_id": f"c{turn}", "content": result})
        reply = f"Your tickets are {ticket} and {spare}. {random_words(30)}."
        messages.append({"role": "assistant", "content": reply})
    return messages


def write_json_lines(folder: Path, conversations: int, turns: int) -> Path:
    path = folder / "chats.jsonl"
    with path.open("w") as file:
        file.writelines(json.dumps({"messages": conversation(turns)}) + "\n" for _chat in range(conversations))
    return path


def write_csv(folder: Path, conversations: int, turns: int) -> Path:
    path = folder / "chats.csv"
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["conversation_id", "role", "content"])
        for number in range(conversations):
            for message in conversation(turns):
                if message["role"] != "tool" and "content" in message:
                    table.writerow([number, message["role"], message["content"]])
    return path


def claude_code_session(turns: int, compact_every: int) -> Iterator[Line]:
    """Yield the lines of a Claude Code session whose compactions each keep the last turn."""
    for turn in range(1, turns + 1):
        user = {"role": "user", "content": random_words(20)}
        reply = {"role": "assistant", "content": random_words(30), "usage": {"input_tokens": 5000}}
        yield {"uuid": f"u{turn}", "parentUuid": f"a{turn - 1}", "sessionId": "s", "message": user}
        yield {"uuid": f"a{turn}", "parentUuid": f"u{turn}", "sessionId": "s", "message": reply}
        if turn % compact_every == 1:
            kept = {"preservedSegment": {"headUuid": f"u{turn}", "tailUuid": f"a{turn}"}}
            summary = {"role": "user", "content": random_words(50)}
            yield {"type": "system", "subtype": "compact_boundary", "uuid": f"b{turn}", "compactMetadata": kept}
            yield {"uuid": f"s{turn}", "parentUuid": f"b{turn}", "isCompactSummary": True, "message": summary}


def pi_session(turns: int, compact_every: int) -> Iterator[Line]:
    """Yield the lines of a pi session whose compactions each keep the last turn."""
    yield {"type": "session", "id": "s", "cwd": "/"}
    last = None
    for turn in range(1, turns + 1):
        user = {"role": "user", "content": random_words(20)}
        reply = {"role": "assistant", "content": random_words(30), "usage": {"input": 5000}}
        yield {"type": "message", "id": f"u{turn}", "parentId": last, "message": user}
        yield {"type": "message", "id": (last := f"a{turn}"), "parentId": f"u{turn}", "message": reply}
        if turn % compact_every == 1:
            summary = {"summary": random_words(50), "firstKeptEntryId": f"u{turn}"}
            yield {"type": "compaction", "id": (last := f"c{turn}"), "parentId": f"a{turn}", **summary}


def codex_session(turns: int, compact_every: int) -> Iterator[Line]:
    """Yield the lines of a Codex session whose compactions each keep the last user message."""
    yield {"type": "session_meta", "payload": {"id": "s"}}
    for turn in range(1, turns + 1):
        user = {"role": "user", "content": random_words(20)}
        usage = {"total_token_usage": {"input_tokens": 5000 * turn}, "last_token_usage": {"input_tokens": 5000}}
        yield {"type": "response_item", "payload": user}
        yield {"type": "response_item", "payload": {"role": "assistant", "content": random_words(30)}}
        yield {"type": "event_msg", "payload": {"type": "token_count", "info": usage}}
        if turn % compact_every == 1:
            summary = f"Another language model started to solve this. {random_words(50)}"
            history = [user, {"role": "user", "content": summary}]
            yield {"type": "compacted", "payload": {"message": summary, "replacement_history": history}}


def langgraph_state(turns: int) -> Iterator[Line]:
    """Yield one exported LangGraph state, in which every reply has usage."""
    messages = [message | {"id": str(number)} for number, message in enumerate(conversation(turns))]
    for message in messages:
        if message["role"] == "assistant":
            message["usage_metadata"] = {"input_tokens": 5000}
    yield {"values": {"messages": messages}, "next": []}


def langfuse_session(turns: int) -> Iterator[Line]:
    """Yield the observations of a Langfuse session with a trace for each turn, and a tool's span in each trace."""
    for turn in range(turns):
        ids = {"sessionId": "s", "traceId": f"t{turn}", "parentObservationId": "root"}
        start = 1.7e9 + 10 * turn
        call = {"role": "assistant", "tool_calls": [{"id": f"c{turn}", "function": {"name": "look_up"}}]}
        question = [{"role": "user", "content": random_words(20)}]
        reply = {"role": "assistant", "content": random_words(30)}
        yield ids | {"type": "GENERATION", "startTime": start, "input": question, "output": call}
        yield ids | {"type": "TOOL", "startTime": start + 1, "name": "look_up", "output": random_words(30)}
        yield ids | {"type": "GENERATION", "startTime": start + 2, "input": [], "output": reply}


SESSIONS: dict[str, Callable[[int], Iterator[Line]]] = {
    "Claude Code, compacted every 5 turns": partial(claude_code_session, compact_every=5),
    "Codex, compacted every 5 turns": partial(codex_session, compact_every=5),
    "pi, compacted every 5 turns": partial(pi_session, compact_every=5),
    "Claude Code, compacted once": partial(claude_code_session, compact_every=10**6),
    "LangGraph state with usage": langgraph_state,
    "Langfuse, a trace with a tool for each turn": langfuse_session,
}


def write_session(folder: Path, lines: Iterator[Line]) -> Path:
    path = folder / "session.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def measure(path: Path, finds_facts: bool = True) -> tuple[float, float]:
    """Return the CPU seconds spent reading the file, and then finding the facts of all its conversations."""
    gc.collect()  # Otherwise one run would pay for collecting what the runs before it left.
    start = time.process_time()
    scripts = open_source(path).scripts
    read_at = time.process_time()
    for script in scripts.values() if finds_facts else ():
        find_facts(script)
    return read_at - start, time.process_time() - read_at


def print_growth(name: str, usual_runs: list[float], large_runs: list[float]) -> None:
    usual, large = median(usual_runs), median(large_runs)
    print(f"{name:56} {usual:6.3f} s {large:6.2f} s {large / usual:5.1f} times", flush=True)


def report_growth(folder: Path) -> None:
    """Print the time for each shape of log. Each figure is the median of several different logs."""
    writers: dict[str, Callable[[Path, int, int], Path]] = {"JSON Lines": write_json_lines, "CSV": write_csv}
    measure(write_json_lines(folder, 1, 8))  # Compiles the patterns, which would flatter the first ratio.
    for format_name, write in writers.items():
        for shape, sizes in SHAPES.items():
            usual, large = ([measure(write(folder, *size)) for _run in range(RUNS)] for size in sizes)
            for place, step in enumerate(("reading", "finding facts")):
                name = f"{format_name}, {shape}: {step}"
                print_growth(name, [run[place] for run in usual], [run[place] for run in large])


def report_session_growth(folder: Path) -> None:
    """Print the time to read each kind of session, at 400 turns and at 4,000."""
    for name, session in SESSIONS.items():
        usual, large = (
            [measure(write_session(folder, session(turns)), finds_facts=False)[0] for _run in range(RUNS)]
            for turns in (400, 4000)
        )
        print_growth(f"{name}: reading", usual, large)


def report_large_log(folder: Path, conversations: int) -> None:
    path = write_json_lines(folder, conversations, 8)
    start = time.process_time()
    count = len(open_source(path).scripts)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    size = path.stat().st_size / 1e6
    print(f"{count:,} of {conversations:,} chats, {size:.0f} MB: {seconds:.1f} s of CPU, {peak} MB at the peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, metavar="CHATS", help="read one log of this many conversations")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        if arguments.large:
            report_large_log(Path(folder), arguments.large)
        else:
            report_growth(Path(folder))
            report_session_growth(Path(folder))


if __name__ == "__main__":
    main()
