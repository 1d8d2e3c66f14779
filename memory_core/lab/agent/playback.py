"""Playing a script back: its recorded replies, its tool results and its pauses."""

from collections.abc import Callable, Container
from copy import deepcopy
from itertools import accumulate
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage

from memory_core.lab.agent.look_ups import Piece, pieces_needed
from memory_core.lab.measure.prices import FOR_EVER
from memory_core.logs.script import Call, Script, ScriptTurn, as_ran
from memory_core.middleware.passed_request import is_dry_run
from memory_core.middleware.tokens import count_text, count_tools
from memory_core.records.record import LOOK_UP

NO_RESULT = "No result was recorded for this call."
START = 1_700_000_000.0
"""The clock's first reading, fixed so that a replay does not depend on when it runs."""


class Playback(AgentMiddleware[Any, Any]):
    """Innermost, so that the strategy and the meter see each request as a model would."""

    name = "memory-lab-playback"

    def __init__(self, script: Script, breaks: Container[int] = (), own_times: bool = True) -> None:
        """The turns in `breaks` follow one, whatever the script's own times are."""
        self._script, self._breaks, self._own_times = script, breaks, own_times
        self._now = START
        self._turn = 0
        self.cue_question()

    @property
    def unlogged_tokens(self) -> int:
        """Estimate the prompt that the log leaves out: what its first request was billed beyond the text shown."""
        script, logged = self._script, as_ran(self._script)
        if logged is None:
            return 0
        billed = logged.requests[0].input_tokens // max(logged.requests[0].calls, 1)
        shown = count_tools(script.tools) + sum(map(count_text, (script.system, script.greeting, script.turns[0].user)))
        return max(billed - shown, 0)

    def clock(self) -> float:
        return self._now

    def cue_question(self) -> None:
        """The model answers, and no time passes."""
        self._replies: list[tuple[str, dict[str, Call]]] = []
        self._times = [self._now]
        self._step = 0
        self._played: dict[str, tuple[int, list[Piece]]] = {}
        self._looked_up: list[Piece] = []

    def cue(self, number: int, with_replies: bool) -> None:
        turn = self._script.turns[number - 1]
        self.cue_question()
        self._turn = number
        pauses = ((pause or 0.0) * self._own_times for pause in turn.pauses)
        self._times = list(accumulate(pauses, initial=self._now + FOR_EVER * (number in self._breaks)))[1:]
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
        if is_dry_run(request):
            return handler(request)
        assert request.runtime.execution_info is not None
        task = request.runtime.execution_info.task_id
        if task not in self._played:  # Middleware that sends a request again gets the same reply again.
            pieces = self._to_look_up(request)
            self._played[task] = self._step, pieces
            self._step, self._looked_up = (self._step, self._looked_up + pieces) if pieces else (self._step + 1, [])
        step, pieces = self._played[task]
        self._advance(step)
        if step >= len(self._replies):
            return handler(request)
        if pieces:
            wanted = [
                {
                    "id": f"look_up_{self._turn}_{len(self._played)}_{ref}_{start}",
                    "name": LOOK_UP,
                    "args": {"ref": ref, "start": start} if start else {"ref": ref},
                }
                for ref, start in pieces
            ]
            return ModelResponse([AIMessage("", tool_calls=wanted, response_metadata={"played_look_up": True})])
        text, calls = self._replies[step]
        made = [{"id": id, "name": call.name, "args": deepcopy(call.args)} for id, call in calls.items()]
        return ModelResponse([AIMessage(text, tool_calls=made, response_metadata={"recorded": True})])

    def _to_look_up(self, request: ModelRequest[Any]) -> list[Piece]:
        """The recorded reply was written with everything in sight, so what it needs is fetched, and billed, first."""
        if self._step >= len(self._replies) or all(getattr(tool, "name", "") != LOOK_UP for tool in request.tools):
            return []
        arguments = [call.args for call in self._replies[self._step][1].values()]
        reused = [fact for fact in self._script.facts if fact.used_at == (self._turn, self._step + 1)]
        sent = [*filter(None, [request.system_message]), *request.messages]
        return pieces_needed(arguments, reused, sent, request.state["messages"], self._looked_up)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        """A log's calls are never run. A live model's call is, when the strategy brought the tool."""
        made, step = request.tool_call, self._step - 1
        self._advance(self._step)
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
