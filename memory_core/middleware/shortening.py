"""The base class of the strategies, which makes a changed history acceptable to providers."""

import asyncio
import re
import warnings
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest
from langchain_core.messages import AIMessage, AnyMessage

from memory_core.middleware.passed_request import AsyncHandler, Handler, is_dry_run, passed_on, unshortened
from memory_core.middleware.turns import split_prompt

FILLER = AIMessage("OK.", additional_kwargs={"lc_source": "filler"})
BINDS_THINKING = re.compile(r"claude-[a-z]+-(5[-.][1-9]|[6-9])\b")
"""From Claude 5.1, thinking is refused once anything before it has changed, unless the API is told to drop it."""


class Shortening(AgentMiddleware[Any, Any]):
    """Send the history that `to_send` returns, in a form that providers accept.

    By itself it shortens nothing, and only makes other middleware's changes acceptable.
    """

    _has_warned = False

    def to_send(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        """Return the messages to send in place of a history. System messages at its head are not passed in."""
        return messages

    def wrap_model_call(self, request: ModelRequest[Any], handler: Handler) -> Any:
        """Call the model with the shortened history."""
        return handler(self._shortened(request))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: AsyncHandler) -> Any:
        """Call the model with the shortened history. Counting runs in a thread, so that it holds up no other user."""
        return await handler(await asyncio.to_thread(self._shortened, request))

    def _shortened(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        history = split_prompt(request.messages)[1]
        if not history or is_dry_run(request):
            return request
        return self.with_history(request, alternating(self.to_send(history)))

    def with_history(self, request: ModelRequest[Any], history: list[AnyMessage], **changes: Any) -> ModelRequest[Any]:
        """Return the request with `history` after its leading system messages, and with any other `changes`.

        `history` is sent as it is, so pass it through `alternating` first.
        """
        if vars(request.model).get("use_previous_response_id") and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                "With use_previous_response_id the server holds the history, so nothing is shortened.", stacklevel=1
            )
        messages = split_prompt(request.messages)[0] + history
        model = dropping_stale_thinking(request.model)
        return passed_on(
            request, messages=messages, model=model, shortened_from=(unshortened(request), messages), **changes
        )


def alternating(messages: list[AnyMessage]) -> list[AnyMessage]:
    """Put a short reply next to each note in the user's role, since some chat templates want roles to alternate."""
    sent = messages[:1]
    for message in messages[1:]:
        unanswered = message.type == "human" and sent[-1].type in ("human", "tool")
        if unanswered and "lc_source" in message.additional_kwargs | sent[-1].additional_kwargs:
            sent.append(FILLER)
        sent.append(message)
    return sent


def dropping_stale_thinking(model: Any) -> Any:
    """Return the model, set to drop thinking whose history has changed if it is a Claude that would refuse it."""
    fields = vars(model)
    if "betas" not in fields or not BINDS_THINKING.search(model.model):
        return model
    thinking = fields.get("thinking") or {"type": "adaptive"}
    if thinking.get("type") not in ("adaptive", "enabled"):  # The other modes refuse `block_binding`.
        return model
    betas = list(dict.fromkeys([*(model.betas or ()), "thinking-binding-controls-2026-08-01"]))
    thinking = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}} | thinking
    return model.model_copy(update={"thinking": thinking, "betas": betas})
