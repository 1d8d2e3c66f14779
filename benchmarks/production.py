"""An exported agent's database by length, and the longest that a strategy holds up the event loop.

python -m benchmarks.production
"""

import asyncio
import random
import string
import tempfile
import time
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.sqlite import SqliteSaver

from memory_core import middleware
from memory_core.lab.stand_in.model import OfflineModel
from memory_core.middleware.growing import GrowingState


def words(count: int) -> str:
    return " ".join("".join(random.choices(string.ascii_lowercase, k=6)) for _ in range(count))


async def longest_stall(strategy: Any) -> float:
    """With six results of 100 kB."""
    calls = [{"name": "read", "args": {}, "id": str(n)} for n in range(6)]
    results = [ToolMessage(words(14_300), tool_call_id=str(n)) for n in range(6)]
    history: Any = {
        "messages": [("user", "Read."), AIMessage("", tool_calls=calls), *results, ("ai", "Done."), ("user", "Thanks.")]
    }
    turn, longest = asyncio.create_task(create_agent(OfflineModel(), middleware=[strategy]).ainvoke(history)), 0.0
    while not turn.done():
        before = time.perf_counter()
        await asyncio.sleep(0.001)
        longest = max(longest, time.perf_counter() - before)
    await turn
    return longest


def megabytes(turns: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        with SqliteSaver.from_conn_string(f"{folder}/agent.sqlite") as saver:
            agent = create_agent(OfflineModel(), state_schema=GrowingState, checkpointer=saver)
            for _ in range(turns):
                update: Any = {"messages": [("user", words(60))]}
                agent.invoke(update, {"configurable": {"thread_id": "1"}}, durability="exit")
        return Path(folder, "agent.sqlite").stat().st_size / 1e6


if __name__ == "__main__":
    random.seed(0)
    for name in ("Condense", "Trim", "Delete", "ClearTools", "Retrieve"):
        print(f"{name}: {asyncio.run(longest_stall(getattr(middleware, name)())):.3f} s")
    for turns in (100, 1000):
        print(f"{turns} turns: {megabytes(turns):.1f} MB")
