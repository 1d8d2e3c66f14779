"""Noting each request as the model receives it, and what the turn leaves in the state."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid4

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.constants import TAG_NOSTREAM
from langgraph.runtime import Runtime
from langgraph.types import Command

from memory_core.errors import LabError
from memory_core.lab.agent.conversion import HelperCall, ending_of, storable, to_plain, usage_of
from memory_core.lab.agent.draft import Draft
from memory_core.lab.agent.state import Context
from memory_core.middleware.tokens import compact_json, count_tokens, count_tools
from memory_core.records.record import Message
from memory_core.text.language import N_, _

MAX_REQUESTS_IN_A_TURN = 25
_EMPTY = {
    "": N_("The model returned an empty reply."),
    "length": N_("The model reached its length limit before it had written a reply."),
    "content_filter": N_("The provider's content filter withheld the reply."),
    "refusal": N_("The model refused to answer."),
}


class Timing:
    """The pauses before a turn's requests: a script's, or else the wall clock's."""

    def __init__(self, scripted: Sequence[float | None] | None, last_sent: float | None) -> None:
        self._scripted = None if scripted is None else iter(scripted)
        self._looked_up = False
        self.last_sent = last_sent if scripted is None else None

    def pause(self, again: bool, sent: float, looks_up: bool) -> float | None:
        """A look-up takes the pause of the request that it was made for."""
        if self._scripted is not None:
            at_once, self._looked_up = again or self._looked_up, looks_up
            return 0.0 if at_once else next(self._scripted, None)
        before, self.last_sent = self.last_sent, sent
        return None if before is None else round(max(0.0, sent - before), 3)


@dataclass(frozen=True, kw_only=True)
class TurnContext(Context):
    """What one turn hands to the meter and the recorder, which keep nothing of it themselves."""

    draft: Draft
    timing: Timing
    on_said: Callable[[Message], None]
    failed_tools: list[tuple[str, Exception]] = field(default_factory=list)


class Meter(AgentMiddleware[Any, TurnContext]):
    """Goes inside every middleware that changes the request."""

    name = "memory-lab-meter"

    def __init__(self) -> None:
        self._schemas: tuple[list[Any], dict[str, Message]] = ([], {})

    def wrap_model_call(
        self, request: ModelRequest[TurnContext], handler: Callable[[ModelRequest[TurnContext]], ModelResponse]
    ) -> ModelResponse:
        turn, system, sent = request.runtime.context, request.system_message, time.time()
        assert request.runtime.execution_info is not None
        response = handler(request)
        again = not turn.draft.enter(request.runtime.execution_info.task_id, request.state["messages"])
        reply = response.result[0]
        assert isinstance(reply, AIMessage)
        if not reply.response_metadata.get("recorded") and not reply.response_metadata.get("played_look_up"):
            _check(reply, turn.draft.steps)
        said = turn.draft.note_request(
            ({"system": to_plain(system)} if system else {}) | self._schemas_of(request.tools),
            request.messages,
            reply,
            memory_tokens=system.response_metadata.get("memory_tokens", 0) if system else 0,
            pause=turn.timing.pause(again, sent, bool(reply.response_metadata.get("played_look_up"))),
        )
        turn.on_said(said)
        return response

    def _schemas_of(self, tools: list[Any]) -> dict[str, Message]:
        if tools != self._schemas[0]:
            schemas = [convert_to_openai_tool(tool) for tool in tools]
            functions = [schema for schema in schemas if "function" in schema]  # Not a provider's built-in tools.
            text = Message(role="schemas", text=compact_json(functions), tokens=count_tools(functions))
            self._schemas = (list(tools), {"schemas": text} if functions else {})
        return self._schemas[1]

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolMessage | Command[Any]]
    ) -> ToolMessage | Command[Any]:
        turn: Any = request.runtime.context
        try:
            result = handler(request)
        except Exception as error:
            # Not wrapped here: middleware may be waiting for this kind of error.
            turn.failed_tools.append((request.tool_call["name"], error))
            raise
        update: Any = {"messages": [result]} if isinstance(result, ToolMessage) else result.update or {}
        for message in update.get("messages", ()):
            if isinstance(message, ToolMessage) and (said := turn.draft.note_result(message)):
                turn.on_said(said)
        return result


def _check(reply: AIMessage, step: int) -> None:
    if reply.invalid_tool_calls:
        raise LabError(_("The model made a tool call that cannot be read."))
    if not reply.text.strip() and not reply.tool_calls:
        raise LabError(_(_EMPTY[ending_of(reply)]))
    if reply.tool_calls and step > MAX_REQUESTS_IN_A_TURN:
        raise LabError(_("The model was still calling tools after {limit} requests.", limit=MAX_REQUESTS_IN_A_TURN))
    # The extra fields stay: providers want their signatures back.
    reply.content, reply.additional_kwargs = storable(reply.content), storable(reply.additional_kwargs)
    reply.tool_calls = storable(reply.tool_calls)
    # Some compatible servers leave call ids out, or repeat one.
    if len({call["id"] for call in reply.tool_calls if call["id"]}) < len(reply.tool_calls):
        for call in reply.tool_calls:
            call["id"] = f"call_{uuid4().hex[:12]}"


class HelperMeter(BaseCallbackHandler):
    """Notes a strategy's own model calls, whose usage LangChain would discard."""

    raise_error = True

    def __init__(self) -> None:
        self._counted: dict[UUID, int] = {}
        self._calls: list[HelperCall] = []
        self._error = ""

    def note_failure(self, reason: str) -> None:
        self._error = reason

    def watch(self, model: BaseChatModel) -> BaseChatModel:
        own = model.callbacks if isinstance(model.callbacks, list) else []
        return model.model_copy(update={"callbacks": [*own, self], "tags": [TAG_NOSTREAM]})

    def take(self) -> tuple[list[HelperCall], str]:
        """The calls since they were last taken, and why one failed, if one did."""
        taken, self._calls, self._error = (self._calls, self._error), [], ""
        return taken

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        self._counted[run_id] = count_tokens(messages[0])

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        generation: Any = response.generations[0][0]
        usage = usage_of(generation.message, self._counted.pop(run_id))
        recorded = bool(generation.message.response_metadata.get("recorded"))
        self._calls.append(HelperCall(usage, generation.text.strip(), recorded))


class Recorder(AgentMiddleware[Any, TurnContext]):
    """Outermost, so that its hook runs last and sees what the turn really left in the state."""

    name = "memory-lab-recorder"

    def __init__(self, helper: HelperMeter) -> None:
        self._helper = helper

    def after_agent(self, state: Any, runtime: Runtime[TurnContext]) -> dict[str, Any]:
        turn = runtime.context
        calls, error = self._helper.take()
        record = turn.draft.finish(state["messages"], calls, summary_error=error, last_sent=turn.timing.last_sent)
        if not record.requests:
            raise LabError(_("The strategy ended the turn without a reply from the model."))
        return {"record": record.model_dump_json(exclude_defaults=True)}
