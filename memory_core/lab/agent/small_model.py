"""How Chat's requests are simplified for the model on this computer.

Each rule here answers a way in which SmolLM2-1.7B failed to give a name that was in its request. The rules are the
same under every strategy, and they apply before the request is recorded, so the page shows what was really sent.
"""

from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse

from memory_core.lab.agent.conversion import said_id
from memory_core.lab.agent.state import FIRST_BUSINESS_CONTEXT, Context, CustomState
from memory_core.records.record import OFFLINE
from memory_core.records.transcript import Transcript

SMALL_MODEL_SYSTEM = (
    "You are a friendly assistant. Answer in one or two sentences, using what the user has said in this conversation."
)
"""Told to say when it does not know something, a small model says so even when it does know."""


def changed_state_lines(state: CustomState) -> list[str]:
    """Return the lines of the session state that say more than every thread's do.

    A small model takes the user id for the user's name. The count of turns would change the start of every request,
    so that the model had to read the whole history again each time.
    """
    turns = {"turns": state.counters.get("turns", 0)}
    usual = state.model_copy(update={"business": FIRST_BUSINESS_CONTEXT, "preferences": {}, "counters": turns}).lines()
    return [line for line in state.lines() if line not in usual]


class SmallModelRequest(AgentMiddleware[Any, Context]):
    """Leaves out the tools, which the model cannot call, and the stand-in's replies, which it would imitate.

    Args:
        transcript: The thread so far, which says who wrote each reply.
    """

    def __init__(self, transcript: Transcript) -> None:
        replies = [turn.said[-1] for turn in transcript.turns if turn.record.model == OFFLINE]
        self._by_the_stand_in = {said_id(index) for index in replies if not transcript.said[index].recorded}

    def wrap_model_call(
        self, request: ModelRequest[Context], handler: Callable[[ModelRequest[Context]], ModelResponse]
    ) -> ModelResponse:
        """Call the model without tools and without the stand-in's replies."""
        messages = [message for message in request.messages if message.id not in self._by_the_stand_in]
        return handler(request.override(messages=messages, tools=[]))
