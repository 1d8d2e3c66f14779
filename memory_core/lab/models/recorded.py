"""Playing a script back: its recorded replies, its tool results and its pauses."""

from collections.abc import Callable
from copy import deepcopy
from itertools import accumulate
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage

from memory_core.logs.script import Call, Script, ScriptTurn

NO_RESULT = "No result was recorded for this call."
START = 1_700_000_000.0
"""The clock's first reading, fixed so that a replay does not depend on when it runs."""


class Playback(AgentMiddleware[Any, Any]):
    """Innermost, so that the strategy and the meter see each request as a model would."""

    name = "memory-lab-playback"

    def __init__(self, script: Script) -> None:
        self._script = script
        self._now = START
        self._turn = 0
        self.cue_question()

    def clock(self) -> float:
        return self._now

    def cue_question(self) -> None:
        """The model answers, and no time passes."""
        self._replies: list[tuple[str, dict[str, Call]]] = []
        self._times = [self._now]
        self._steps: dict[str, int] = {}

    def cue(self, number: int, with_replies: bool) -> None:
        turn = self._script.turns[number - 1]
        self.cue_question()
        self._turn = number
        self._times = list(accumulate((pause or 0.0 for pause in turn.pauses), initial=self._now))[1:]
        self._advance(0)
        if with_replies:
            for step_number, step in enumerate(turn.steps):
                calls = {f"call_{number}_{step_number}_{n}": call for n, call in enumerate(step.calls)}
                self._replies.append((step.say, calls))
            self._replies += [] if turn.assistant is None else [(turn.assistant, {})]

    def _advance(self, step: int) -> None:
        self._now = self._times[min(step, len(self._times) - 1)]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        assert request.runtime.execution_info is not None
        # Middleware that sends a request again gets the same reply again.
        step = self._steps.setdefault(request.runtime.execution_info.task_id, len(self._steps))
        self._advance(step)
        if step >= len(self._replies):
            return handler(request)
        text, calls = self._replies[step]
        made = [{"id": id, "name": call.name, "args": deepcopy(call.args)} for id, call in calls.items()]
        return ModelResponse([AIMessage(text, tool_calls=made, response_metadata={"recorded": True})])

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        """A log's calls are never run. A live model's call is, when the strategy brought the tool."""
        made, step = request.tool_call, len(self._steps) - 1
        self._advance(step + 1)
        call = self._replies[step][1].get(made["id"] or "") if 0 <= step < len(self._replies) else None
        if call is None and request.tool is not None:
            return handler(request)
        same = (
            call
            for turn in reversed(self._script.turns[: self._turn])
            for step in turn.steps
            for call in step.calls
            if (call.name, call.args) == (made["name"], made["args"])
        )
        call = call or next(same, None)
        return ToolMessage(call.result if call else NO_RESULT, tool_call_id=made["id"], name=made["name"])


def played_back(text: str, reply: str) -> Playback:
    """For one turn."""
    playback = Playback(Script(turns=(ScriptTurn(user=text, assistant=reply),)))
    playback.cue(1, with_replies=True)
    return playback
