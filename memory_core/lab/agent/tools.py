"""How the chat agent reaches its context, custom state and long-term memories: by tools, and in its prompt."""

from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import SystemMessage, ToolMessage
from langgraph.types import Command

from memory_core.lab.agent.state import Context, CustomState
from memory_core.lab.storage.long_term import LongTermMemory, SearchByMeaning
from memory_core.middleware.tokens import count_text
from memory_core.middleware.turns import starts_turn

SAMPLE_USERS = {
    "user-1": "gold member since 2021, based in Lyon, with one open order, 48213",
    "user-2": "basic member since 2025, based in Chengdu, with no open orders",
}


@tool
def look_up_user_details(runtime: ToolRuntime[Context, Any]) -> str:
    """Look up the signed-in user's account details."""
    user = runtime.context.user_id  # Fixed for the run: the model cannot ask for somebody else.
    return f"Account {user}: {SAMPLE_USERS.get(user, 'no details on file')}."


@tool
def read_session_state(runtime: ToolRuntime[Context, Any]) -> str:
    """Read this conversation's session state: preferences, business context and counters."""
    return "\n".join(CustomState.model_validate(runtime.state).lines())


@tool
def set_preference(name: str, value: str, runtime: ToolRuntime[Context, Any]) -> Command[Any]:
    """Keep a preference for the rest of this conversation, such as name="language", value="French"."""
    saved = ToolMessage(f"Saved the {name} preference.", tool_call_id=runtime.tool_call_id, name="set_preference")
    return Command(update={"messages": [saved], "preferences": {name: value}, "counters": {"preference changes": 1}})


@tool
def save_memory(topic: str, fact: str, runtime: ToolRuntime[Context, Any]) -> str:
    """Save a lasting fact that the user states about themselves, for future conversations.

    When a saved fact changes, use its topic again, which replaces it.
    """
    assert runtime.store is not None
    LongTermMemory(runtime.store, runtime.context.user_id).save(topic, fact)
    return "Saved to long-term memory."


SESSION_TOOLS = (look_up_user_details, read_session_state, set_preference)


class MemoryPrompt(AgentMiddleware[Any, Context]):
    """Adds the session state and the relevant long-term memories to the system prompt.

    Args:
        meaning: A way to search the memories by meaning, and not only by words.
        state_lines: What to say of the session state.
    """

    def __init__(
        self,
        meaning: SearchByMeaning | None = None,
        state_lines: Callable[[CustomState], list[str]] = CustomState.lines,
    ) -> None:
        self._meaning = meaning
        self._state_lines = state_lines

    def wrap_model_call(
        self, request: ModelRequest[Context], handler: Callable[[ModelRequest[Context]], ModelResponse]
    ) -> ModelResponse:
        """Call the model with the state and the memories after its system prompt."""
        lines = self._state_lines(CustomState.model_validate(request.state))
        state = "\n".join(["Session state:", *lines]) if lines else ""
        recalled = _recall(request, self._meaning)
        sections = [request.system_message.text if request.system_message else "", state, recalled]
        system = SystemMessage(
            "\n\n".join(filter(None, sections)), response_metadata={"memory_tokens": count_text(recalled)}
        )
        return handler(request.override(system_message=system))


def _recall(request: ModelRequest[Context], meaning: SearchByMeaning | None) -> str:
    """Return the prompt's section of long-term memories that bear on the user's latest message, if there are any."""
    if request.runtime.store is None:
        return ""
    query = next((message.text for message in reversed(request.messages) if starts_turn(message)), "")
    memories = LongTermMemory(request.runtime.store, request.runtime.context.user_id).search(query, meaning)
    return "\n".join(["Long-term memory of this user:", *(memory.line for memory in memories)]) if memories else ""
