"""The lab's count of missing quotes, beside one made here from the requests alone.

python -m benchmarks.quotes LOG
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse

from memory_core.api import compare
from memory_core.middleware import ClearTools, Condense, Trim


def texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from texts(item)


def bare(text: str) -> str:
    return "".join(text.split())


def arguments(message: Any) -> list[str]:
    return list(texts([call["args"] for call in getattr(message, "tool_calls", ())]))


class Count(AgentMiddleware):
    def __init__(self) -> None:
        self.quotes = self.missing = 0

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> ModelResponse:
        response = handler(request)
        lines = {bare(line) for text in arguments(response.result[0]) for line in text.splitlines()}
        if lines := {line for line in lines if len(line) >= 30}:
            given = [one for one in request.state["messages"] if one.type != "ai" and one.name != "look_up_shelved"]
            written = [text for one in request.state["messages"] for text in arguments(one)]
            earlier = "\n".join(map(bare, [*(message.text for message in given), *written]))
            sent = "\n".join(bare(text) for one in request.messages for text in (one.text, *arguments(one)))
            copied = [line for line in lines if line in earlier]
            self.quotes += bool(copied)
            self.missing += any(line not in sent for line in copied)
        return response


def counts(log: str, strategy: AgentMiddleware[Any, Any, Any]) -> tuple[tuple[int, int], tuple[int, int]]:
    """Missing quotes and all quotes: the lab's, then ours."""
    count = Count()
    result = compare(log, strategies=[], middleware={"counted": lambda model: [strategy, count]}, facts="given")
    [summary] = result.to_dict()["strategies"]
    return (summary["missing_quotes"], summary["quotes"]), (count.missing, count.quotes)


if __name__ == "__main__":
    for middleware in (Trim(max_tokens=16_000), ClearTools(), Condense()):
        lab, own = counts(sys.argv[1], middleware)
        print(f"{middleware.name:12}the lab: {lab[0]} of {lab[1]} missing; from the requests: {own[0]} of {own[1]}")
