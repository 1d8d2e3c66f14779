"""Putting custom state and long-term memories in the prompt. Neither reaches the model by itself."""

from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import SystemMessage

from memory_core.lab.agent.state import Context, CustomState
from memory_core.lab.storage.long_term import LongTermMemory
from memory_core.lab.storage.meaning import Meaning
from memory_core.middleware.tokens import count_text
from memory_core.middleware.turns import starts_turn


class MemoryPrompt(AgentMiddleware[Any, Context]):
    def __init__(self, meaning: Meaning | None = None) -> None:
        self._meaning = meaning

    def wrap_model_call(
        self, request: ModelRequest[Context], handler: Callable[[ModelRequest[Context]], ModelResponse]
    ) -> ModelResponse:
        state = "\n".join(["Session state:", *CustomState.model_validate(request.state).lines()])
        recalled = _recall(request, self._meaning)
        sections = [request.system_message.text if request.system_message else "", state, recalled]
        system = SystemMessage(
            "\n\n".join(filter(None, sections)), response_metadata={"memory_tokens": count_text(recalled)}
        )
        return handler(request.override(system_message=system))


def _recall(request: ModelRequest[Context], meaning: Meaning | None) -> str:
    if request.runtime.store is None:
        return ""
    query = next((message.text for message in reversed(request.messages) if starts_turn(message)), "")
    found = LongTermMemory(request.runtime.store, request.runtime.context.user_id).search(query, meaning)
    return "\n".join(["Long-term memory of this user:", *(memory.line for memory in found)]) if found else ""
