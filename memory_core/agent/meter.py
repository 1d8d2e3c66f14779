"""Noting each request as the model receives it, and each of the summariser's calls."""

from collections.abc import Callable
from typing import Any
from uuid import UUID, uuid4

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.constants import TAG_NOSTREAM
from langgraph.types import Command

from memory_core.agent.draft import Draft, usage_of
from memory_core.agent.messages import storable, to_plain
from memory_core.clean_text import well_formed
from memory_core.errors import LabError
from memory_core.records import Message
from memory_core.tokens import compact_json, count_tools

MAX_REQUESTS_IN_A_TURN = 25


class Meter(AgentMiddleware[Any, Any]):
    """Goes inside every middleware that changes the request, and serves one turn at a time."""

    draft: Draft

    def __init__(self) -> None:
        self.on_said: Callable[[Message], None] = lambda message: None
        self._schemas: tuple[list[Any], Message | None] = ([], None)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        response = handler(request)
        reply = response.result[0]
        assert isinstance(reply, AIMessage)
        if not reply.response_metadata.get("recorded"):
            self._check(reply)
        system = request.system_message
        self.draft.note_request(
            to_plain(system) if system else None,
            self._schemas_of(request.tools),
            request.messages,
            reply,
            system.response_metadata.get("memory_tokens", 0) if system else 0,
        )
        self.on_said(self.draft.said[self.draft.requests[-1].reply])
        return response

    def _check(self, reply: AIMessage) -> None:
        if reply.invalid_tool_calls:
            raise LabError("The model made a tool call that cannot be read.")
        if not reply.text.strip() and not reply.tool_calls:
            raise LabError("The model returned an empty reply.")
        if reply.tool_calls and len(self.draft.requests) >= MAX_REQUESTS_IN_A_TURN:
            raise LabError(f"The model was still calling tools after {MAX_REQUESTS_IN_A_TURN} requests.")
        reply.content = well_formed(reply.text)
        reply.tool_calls = storable(reply.tool_calls)
        # Some compatible servers leave call ids out, or repeat one.
        if len({call["id"] for call in reply.tool_calls if call["id"]}) < len(reply.tool_calls):
            for call in reply.tool_calls:
                call["id"] = f"call_{uuid4().hex[:12]}"

    def _schemas_of(self, tools: list[Any]) -> Message | None:
        if tools != self._schemas[0]:
            schemas = [convert_to_openai_tool(tool) for tool in tools]
            text = Message(role="schemas", text=compact_json(schemas), tokens=count_tools(schemas))
            self._schemas = (tools, text if tools else None)
        return self._schemas[1]

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolMessage | Command[Any]]
    ) -> ToolMessage | Command[Any]:
        call = request.tool_call
        try:
            result = handler(request)
        except Exception as error:
            raise ToolFailure(call["name"]) from error
        caller = self.draft.requests[-1].reply
        index = caller + 1 + [made.id for made in self.draft.said[caller].calls].index(call["id"] or "")
        update: Any = {"messages": [result]} if isinstance(result, ToolMessage) else result.update
        self.on_said(self.draft.said[self.draft.say(update["messages"][0], index)])
        return result

    def metered(self, model: BaseChatModel) -> BaseChatModel:
        """The model for a strategy's own calls, whose usage LangChain would discard."""
        return model.model_copy(update={"callbacks": [_SummaryMeter(self)], "tags": [TAG_NOSTREAM]})


class ToolFailure(Exception):
    """Holds the tool's name. The cause is what it raised."""


class _SummaryMeter(BaseCallbackHandler):
    raise_error = True

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._prompts: dict[UUID, list[BaseMessage]] = {}

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        self._prompts[run_id] = messages[0]

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        generation: Any = response.generations[0][0]
        self._meter.draft.summaries.append(usage_of(self._prompts.pop(run_id), generation.message))
