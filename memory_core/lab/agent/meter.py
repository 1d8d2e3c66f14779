"""Middleware and callbacks that note each request as the model receives it, and what a turn leaves in the state."""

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
from memory_core.lab.agent.conversion import SummaryCall, ending_of, storable, to_plain, usage_of
from memory_core.lab.agent.draft import Draft
from memory_core.lab.agent.state import Context
from memory_core.middleware.blocks import compact_json
from memory_core.middleware.tokens import count_tokens, count_tools
from memory_core.records.record import Message, Record
from memory_core.text.language import N_, _

MAX_REQUESTS_IN_A_TURN = 25
SILENCE = "…"
"""Stands for an empty reply from the model on this computer, which is a wrong answer and no fault of the strategy."""
_EMPTY_REPLY_ERRORS = {
    "": N_("The model returned an empty reply."),
    "length": N_("The model reached its length limit before it had written a reply."),
    "content_filter": N_("The provider's content filter withheld the reply."),
    "refusal": N_("The model refused to answer."),
}


class Timing:
    """Gives the pause before each of a turn's requests, from a script or else from the wall clock.

    Args:
        scripted: The script's pause for each request, or None to use the wall clock.
        last_sent: When the thread's previous request was sent.
    """

    def __init__(self, scripted: Sequence[float | None] | None, last_sent: float | None) -> None:
        self._scripted = None if scripted is None else iter(scripted)
        self._looked_up = False
        self.last_sent = last_sent if scripted is None else None

    def pause(self, is_repeat: bool, sent_at: float, is_look_up: bool) -> float | None:
        """Return the seconds between the previous request and this one, or None if that is not known.

        A script has no pause for a repeated request or a look-up. A look-up takes the pause of the request that it
        was made for, and that request then follows at once.
        """
        if self._scripted is not None:
            follows_at_once = is_repeat or self._looked_up
            self._looked_up = is_look_up
            return 0.0 if follows_at_once else next(self._scripted, None)
        previous, self.last_sent = self.last_sent, sent_at
        return None if previous is None else round(max(0.0, sent_at - previous), 3)


@dataclass(frozen=True, kw_only=True)
class TurnContext(Context):
    """What one turn hands to the meter and the recorder, which keep nothing of it themselves."""

    draft: Draft
    timing: Timing
    helper: "SummariserMeter"
    on_said: Callable[[Message], None]
    failed_tools: list[tuple[str, Exception]] = field(default_factory=list)

    def finish(self, stored: Sequence[BaseMessage]) -> Record:
        """Return the turn's record, given the messages that it left in the state."""
        calls, error = self.helper.take()
        record = self.draft.finish(stored, calls, summary_error=error, last_sent=self.timing.last_sent)
        if not record.requests:
            raise LabError(_("The strategy ended the turn without a reply from the model."))
        return record


class Meter(AgentMiddleware[Any, TurnContext]):
    """Notes each request, reply and tool result in the turn's draft.

    It goes inside every middleware that changes the request, so it sees what the model sees.
    """

    name = "memory-lab-meter"

    def __init__(self) -> None:
        self._last_tools: list[Any] = []
        self._last_definitions: dict[str, Message] = {}

    def wrap_model_call(
        self, request: ModelRequest[TurnContext], handler: Callable[[ModelRequest[TurnContext]], ModelResponse]
    ) -> ModelResponse:
        """Call the model, check its reply, and note the request and the reply."""
        turn, system = request.runtime.context, request.system_message
        sent_at = time.time()
        response = handler(request)

        assert request.runtime.execution_info is not None
        is_new_step = turn.draft.enter_step(request.runtime.execution_info.task_id, request.state["messages"])
        reply = response.result[0]
        assert isinstance(reply, AIMessage)
        is_played_look_up = bool(reply.response_metadata.get("played_look_up"))
        if not reply.response_metadata.get("recorded") and not is_played_look_up:
            _check_and_clean_reply(reply, turn.draft.steps)

        preamble = {"system": to_plain(system)} if system else {}
        plain_reply = turn.draft.note_request(
            preamble | self._tool_definitions(request.tools),
            request.messages,
            reply,
            memory_tokens=system.response_metadata.get("memory_tokens", 0) if system else 0,
            pause=turn.timing.pause(not is_new_step, sent_at, is_played_look_up),
        )
        turn.on_said(plain_reply)
        return response

    def _tool_definitions(self, tools: list[Any]) -> dict[str, Message]:
        """Return the tools' definitions as one text under "schemas". They are converted only when the tools change."""
        if tools != self._last_tools:
            schemas = [convert_to_openai_tool(tool) for tool in tools]
            functions = [schema for schema in schemas if "function" in schema]  # Not a provider's built-in tools.
            text = Message(role="schemas", text=compact_json(functions), tokens=count_tools(functions))
            self._last_tools = list(tools)
            self._last_definitions = {"schemas": text} if functions else {}
        return self._last_definitions

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolMessage | Command[Any]]
    ) -> ToolMessage | Command[Any]:
        """Run the tool, and note its result or its failure."""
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


def _check_and_clean_reply(reply: AIMessage, step: int) -> None:
    """Raise `LabError` for a model's reply that cannot be used, and otherwise make the reply fit to store."""
    if reply.invalid_tool_calls:
        raise LabError(_("The model made a tool call that cannot be read."))
    if not reply.text.strip() and not reply.tool_calls:
        if not reply.response_metadata.get("local"):
            raise LabError(_(_EMPTY_REPLY_ERRORS[ending_of(reply)]))
        reply.content = SILENCE
    if reply.tool_calls and step > MAX_REQUESTS_IN_A_TURN:
        raise LabError(_("The model was still calling tools after {limit} requests.", limit=MAX_REQUESTS_IN_A_TURN))
    # The extra fields stay: providers want their signatures back.
    reply.content, reply.additional_kwargs = storable(reply.content), storable(reply.additional_kwargs)
    reply.tool_calls = storable(reply.tool_calls)
    # Some compatible servers leave call ids out, or repeat one.
    if len({call["id"] for call in reply.tool_calls if call["id"]}) < len(reply.tool_calls):
        for call in reply.tool_calls:
            call["id"] = f"call_{uuid4().hex[:12]}"


class SummariserMeter(BaseCallbackHandler):
    """Notes a strategy's own model calls, whose usage LangChain would discard."""

    raise_error = True

    def __init__(self) -> None:
        self._sent_tokens: dict[UUID, int] = {}
        self._calls: list[SummaryCall] = []
        self._error = ""

    def note_failure(self, reason: str) -> None:
        """Note why the summariser failed, for the turn's record."""
        self._error = reason

    def watch(self, model: BaseChatModel) -> BaseChatModel:
        """Return a copy of the model whose calls are noted here, and whose tokens are not streamed to the page."""
        callbacks = model.callbacks if isinstance(model.callbacks, list) else []
        return model.model_copy(update={"callbacks": [*callbacks, self], "tags": [TAG_NOSTREAM]})

    def take(self) -> tuple[list[SummaryCall], str]:
        """Return the calls made since the last `take`, and why one failed, if one did."""
        calls, error = self._calls, self._error
        self._calls, self._error = [], ""
        return calls, error

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        self._sent_tokens[run_id] = count_tokens(messages[0])

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        """Note a finished call's usage and text."""
        generation: Any = response.generations[0][0]
        usage = usage_of(generation.message, self._sent_tokens.pop(run_id))
        recorded = bool(generation.message.response_metadata.get("recorded"))
        self._calls.append(SummaryCall(usage, generation.text.strip(), recorded))


class Recorder(AgentMiddleware[Any, TurnContext]):
    """Writes the turn's record into the state. It goes outermost, so that it sees what the turn really left there."""

    name = "memory-lab-recorder"

    def after_agent(self, state: Any, runtime: Runtime[TurnContext]) -> dict[str, Any]:
        record = runtime.context.finish(state["messages"])
        return {"record": record.model_dump_json(exclude_defaults=True)}
