"""Playing a script's recorded replies and tool results back in the model's and the tools' place."""

from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage

from memory_core.scripts.script import Call, Script

NO_RESULT = "No result was recorded for this call."


class Playback(AgentMiddleware[Any, Any]):
    """Innermost, so that the strategy and the meter see each request as a model would."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._replies: list[AIMessage] = []
        self._recorded: dict[str, Call] = {}
        self._turn = 0

    def cue(self, number: int, with_replies: bool) -> None:
        turn = self._script.turns[number - 1]
        self._turn, self._replies, self._recorded = number, [], {}
        if not with_replies:
            return
        for step_number, step in enumerate(turn.steps):
            calls = {f"call_{number}_{step_number}_{n}": call for n, call in enumerate(step.calls)}
            self._recorded |= calls
            made = [{"id": id, "name": call.name, "args": call.args} for id, call in calls.items()]
            self._replies.append(AIMessage(step.say, tool_calls=made, response_metadata={"recorded": True}))
        if turn.assistant is not None:
            self._replies.append(AIMessage(turn.assistant, response_metadata={"recorded": True}))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        return ModelResponse([self._replies.pop(0)]) if self._replies else handler(request)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> ToolMessage:
        made = request.tool_call
        same = (
            call
            for turn in reversed(self._script.turns[: self._turn])
            for step in turn.steps
            for call in step.calls
            if (call.name, call.args) == (made["name"], made["args"])
        )
        call = self._recorded.get(made["id"] or "") or next(same, None)
        return ToolMessage(call.result if call else NO_RESULT, tool_call_id=made["id"], name=made["name"])
