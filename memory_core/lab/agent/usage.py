"""What a model's call used, as its provider reported it or as counted."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult
from langgraph.constants import TAG_NOSTREAM

from memory_core.middleware.tokens import MESSAGE_OVERHEAD, REQUEST_OVERHEAD, count_tokens
from memory_core.records.record import Usage


def usage_of(reply: AIMessage, counted: int) -> Usage:
    """`counted` is the tokens of what was sent."""
    reported = reply.usage_metadata
    if not reported or not reported["input_tokens"]:
        return Usage(input_tokens=REQUEST_OVERHEAD + counted, output_tokens=count_tokens([reply]) - MESSAGE_OVERHEAD)
    details: dict[str, Any] = dict(reported.get("input_token_details", {}))
    hits = (count for name, count in details.items() if name.endswith("cache_read"))  # A service tier prefixes it.
    return Usage(
        input_tokens=reported["input_tokens"],
        output_tokens=reported["output_tokens"],
        reported=True,
        cached_tokens=next(hits, None),
    )


@dataclass(frozen=True)
class HelperCall:
    usage: Usage
    reply: str


class HelperMeter(BaseCallbackHandler):
    """Notes a strategy's own model calls, whose usage LangChain would discard."""

    raise_error = True

    def __init__(self) -> None:
        self._counted: dict[UUID, int] = {}
        self._calls: list[HelperCall] = []

    def watch(self, model: BaseChatModel) -> BaseChatModel:
        own = model.callbacks if isinstance(model.callbacks, list) else []
        return model.model_copy(update={"callbacks": [*own, self], "tags": [TAG_NOSTREAM]})

    def take(self) -> list[HelperCall]:
        """The calls since they were last taken."""
        calls, self._calls = self._calls, []
        return calls

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        self._counted[run_id] = count_tokens(messages[0])

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        generation: Any = response.generations[0][0]
        self._calls.append(HelperCall(usage_of(generation.message, self._counted.pop(run_id)), generation.text.strip()))
