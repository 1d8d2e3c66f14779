"""What every strategy does around its own work, so that providers accept a history that was changed."""

import asyncio
import re
import warnings
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ExtendedModelResponse, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage
from langgraph.types import Command

from memory_core.middleware.turns import split_prompt

FILLER = AIMessage("OK.", additional_kwargs={"lc_source": "filler"})
BINDS_THINKING = re.compile(r"claude-[a-z]+-(5[-.][1-9]|[6-9])\b")
"""From Claude 5.1, thinking is refused once anything before it has changed, unless the API is told to drop it."""


class Shortening(AgentMiddleware[Any, Any]):
    """By itself it shortens nothing, and makes other middleware's changes acceptable."""

    _has_warned = False

    def to_send(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        return messages

    def prepare(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], dict[str, Any]]:
        """The shorter request, and any update of the state."""
        return request.override(messages=self.to_send(request.messages)), {}

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., ModelResponse]) -> Any:
        request, update = self._acceptable(request)
        return ExtendedModelResponse(handler(request), Command(update=update)) if update else handler(request)

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., Awaitable[Any]]) -> Any:
        request, update = await asyncio.to_thread(self._acceptable, request)  # Counting would hold up other users.
        response = await handler(request)
        return ExtendedModelResponse(response, Command(update=update)) if update else response

    def _acceptable(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], dict[str, Any]]:
        if vars(request.model).get("use_previous_response_id") and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                "With use_previous_response_id the server holds the history, so nothing is shortened.", stacklevel=1
            )
        prompt, history = split_prompt(request.messages)
        request, update = (
            self.prepare(request.override(messages=history)) if history else (request.override(messages=[]), {})
        )
        messages = prompt + alternating(request.messages)
        return request.override(messages=messages, model=dropping_stale_thinking(request.model)), update


def alternating(messages: list[AnyMessage]) -> list[AnyMessage]:
    """Some chat templates want a reply before each message in the user's role, which is where notes go."""
    sent = messages[:1]
    for message in messages[1:]:
        unanswered = message.type == "human" and sent[-1].type in ("human", "tool")
        if unanswered and "lc_source" in message.additional_kwargs | sent[-1].additional_kwargs:
            sent.append(FILLER)
        sent.append(message)
    return sent


def dropping_stale_thinking(model: Any) -> Any:
    fields = vars(model)
    thinking = fields.get("thinking") or {"type": "adaptive"}
    if "betas" not in fields or not BINDS_THINKING.search(model.model) or thinking["type"] == "disabled":
        return model
    betas = list(dict.fromkeys([*(model.betas or ()), "thinking-binding-controls-2026-08-01"]))
    thinking = thinking | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    return model.model_copy(update={"thinking": thinking, "betas": betas})
