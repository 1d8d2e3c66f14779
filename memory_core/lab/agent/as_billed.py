"""Giving played-back replies the thinking and the usage that they had, since strategies decide by both."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage

from memory_core.lab.measure.request_table import LoggedRun
from memory_core.logs.script import Script
from memory_core.middleware.blocks import compact_json
from memory_core.middleware.tokens import count_tokens

LONGEST_BLOCK = 1_000_000
_EMPTY_BLOCK = {"type": "thinking", "thinking": "", "signature": ""}
# Keys in a reply's response_metadata.
_HAS_FILLER = "played_thinking"
_HIDDEN_TOKENS = "hidden_tokens"


class AsBilled(AgentMiddleware[Any, Any]):
    """Adds to each recorded reply a thinking block of filler, as long as the logged one, and its request's usage.

    It sits between the strategy and the meter, so the strategy sees the filler, and no record or model does.

    Args:
        script: The conversation, in which every turn has its recorded reply.
        log: What the script's usage tells.
        reports_usage: Whether replies carry token counts. That means counting every request, so it is left out for
            strategies that are known not to read them.
    """

    name = "memory-lab-as-billed"

    def __init__(self, script: Script, log: LoggedRun, reports_usage: bool) -> None:
        assert script.as_ran
        self._log, self._reports_usage = log, reports_usage
        self._requests, self._places = script.as_ran.requests, script.reply_places
        self._steps: dict[str, int] = {}
        """Each step's number, by the graph's task, so that a request that is sent again counts as the same step."""
        self._copies_without_filler: dict[int, tuple[AnyMessage, AnyMessage]] = {}
        """The previous request's messages that have filler, each with its copy that has none."""

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        """Send the request without filler, and give a recorded reply its filler and its usage."""
        messages = self._without_filler(request.messages)
        response = handler(request.override(messages=messages))
        reply = response.result[0]
        if not (isinstance(reply, AIMessage) and reply.response_metadata.get("recorded")):
            return response
        assert request.runtime.execution_info is not None
        step = self._steps.setdefault(request.runtime.execution_info.task_id, len(self._steps))
        if self._reports_usage:
            reply.response_metadata[_HIDDEN_TOKENS] = self._log.sizes.thinking[self._places[step]]
            sent, output = self._log.first.head_tokens + self._size(messages), self._size([reply])
            reply.usage_metadata = {"input_tokens": sent, "output_tokens": output, "total_tokens": sent + output}
            # LangChain trusts usage only from its summariser's provider, which it names after the model's class.
            reply.response_metadata["model_provider"] = type(request.model).__name__.lower()
        if characters := min(self._requests[step].thinking_characters or 0, LONGEST_BLOCK):
            block = _EMPTY_BLOCK | {"signature": "x" * (characters - len(compact_json(_EMPTY_BLOCK)))}
            reply.content = [block, *([{"type": "text", "text": str(reply.text)}] if reply.text else [])]
            reply.response_metadata[_HAS_FILLER] = True
        return response

    def _without_filler(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """Replace each message that has filler with a copy that has none, reusing the previous request's copies."""
        earlier, self._copies_without_filler = self._copies_without_filler, {}
        cleaned = []
        for message in messages:
            if message.response_metadata.get(_HAS_FILLER):
                # The original is kept beside its copy, so that Python cannot give its id to another object.
                pair = earlier.get(id(message)) or (message, message.model_copy(update={"content": str(message.text)}))
                self._copies_without_filler[id(message)] = pair
                cleaned.append(pair[1])
            else:
                cleaned.append(message)
        return cleaned

    def _size(self, messages: Sequence[AnyMessage]) -> int:
        """Estimate what the log's provider would count for some messages."""
        hidden: int = sum(message.response_metadata.get(_HIDDEN_TOKENS, 0) for message in messages)
        framing = self._log.sizes.result_framing * sum(message.type == "tool" for message in messages)
        return hidden + framing + round(self._log.sizes.ratio * count_tokens(messages))
