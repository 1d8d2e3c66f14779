"""Plays a script back in the model's place: its recorded replies, its tool results and its pauses."""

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
    """Answers requests and tool calls from a script. Call `cue` or `cue_question` before each turn.

    It goes innermost, so that the strategy and the meter see each request as a model would.

    Args:
        script: The conversation.
        breaks: The turns that follow a break long enough for any cache to expire, whatever the script's times are.
        own_times: Whether the clock follows the script's pauses.
    """

    name = "memory-lab-playback"

    def __init__(self, script: Script, breaks: Container[int] = (), own_times: bool = True) -> None:
        self._script, self._breaks, self._own_times = script, breaks, own_times
        self._now = START
        self._turn = 0
        self.cue_question()

    @property
    def unlogged_tokens(self) -> int:
        """Estimate the prompt that the log leaves out: what its first request was billed beyond the text shown.

        A resumed session begins with history that it does not show either, so a smaller later request is used instead.
        """
        script, logged = self._script, as_ran(self._script)
        if logged is None:
            return 0
        same_model = (request for request in logged.requests if request.model == logged.requests[0].model)
        billed = min(filter(None, (request.input_tokens // max(request.calls, 1) for request in same_model)), default=0)
        shown = count_tools(script.tools) + sum(map(count_text, (script.system, script.greeting, script.turns[0].user)))
        return max(billed - shown, 0)

    def clock(self) -> float:
        """Return the time in the script, for strategies that read a clock."""
        return self._now

    def cue_question(self) -> None:
        """Prepare for a turn that is not in the script: the model answers, and no time passes."""
        self._replies: list[tuple[str, dict[str, Call]]] = []
        """The text of each of the turn's recorded replies, and its calls by their ids."""
        self._times = [self._now]
        """When each of the turn's requests is sent."""
        self._step = 0
        """The index of the next reply to play."""
        self._played: dict[str, tuple[int, list[Piece]]] = {}
        """For each of the graph's tasks, the step that it was at and what it looked up."""
        self._looked_up: list[Piece] = []
        """What has been looked up for the next reply."""

    def cue(self, number: int, with_replies: bool) -> None:
        """Prepare for the script's turn with that number, from 1. Without its replies, the model answers."""
        turn = self._script.turns[number - 1]
        self.cue_question()
        self._turn = number
        start = self._now + (FOR_EVER if number in self._breaks else 0)
        pauses = [(pause or 0.0) if self._own_times else 0.0 for pause in turn.pauses]
        self._times = list(accumulate(pauses, initial=start))[1:]
        self._set_clock(0)
        if not with_replies:
            return
        for step_index, step in enumerate(turn.steps):
            calls = {f"call_{number}_{step_index}_{index}": call for index, call in enumerate(step.calls)}
            self._replies.append((step.say, calls))
        if turn.assistant is not None:
            self._replies.append((turn.assistant, {}))

    def _set_clock(self, step: int) -> None:
        """Move the clock to when a step's request is sent."""
        self._now = self._times[min(step, len(self._times) - 1)]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        """Answer with the next recorded reply, or first with the look-ups that it needs. With none, call the model."""
        if is_dry_run(request):
            return handler(request)
        assert request.runtime.execution_info is not None
        task = request.runtime.execution_info.task_id
        if task not in self._played:  # Middleware that sends a request again gets the same reply again.
            pieces = self._to_look_up(request)
            self._played[task] = self._step, pieces
            if pieces:
                self._looked_up += pieces
            else:
                self._step += 1
                self._looked_up = []
        step, pieces = self._played[task]
        self._set_clock(step)
        if step >= len(self._replies):
            return handler(request)
        if pieces:
            look_ups = [
                {
                    "id": f"look_up_{self._turn}_{len(self._played)}_{ref}_{start}",
                    "name": LOOK_UP,
                    "args": {"ref": ref, "start": start} if start else {"ref": ref},
                }
                for ref, start in pieces
            ]
            return ModelResponse([AIMessage("", tool_calls=look_ups, response_metadata={"played_look_up": True})])
        text, calls = self._replies[step]
        tool_calls = [
            {"id": call_id, "name": call.name, "args": deepcopy(call.args)} for call_id, call in calls.items()
        ]
        return ModelResponse([AIMessage(text, tool_calls=tool_calls, response_metadata={"recorded": True})])

    def _to_look_up(self, request: ModelRequest[Any]) -> list[Piece]:
        """Return the shelved text that the next recorded reply needs.

        That reply was written with everything in sight, so what it needs is fetched, and billed, first.
        """
        if self._step >= len(self._replies) or all(getattr(tool, "name", "") != LOOK_UP for tool in request.tools):
            return []
        arguments = [call.args for call in self._replies[self._step][1].values()]
        reused = [fact for fact in self._script.facts if fact.used_at == (self._turn, self._step + 1)]
        sent = [*filter(None, [request.system_message]), *request.messages]
        return pieces_needed(arguments, reused, sent, request.state["messages"], self._looked_up)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        """Answer a call with its recorded result. A call is really run only when the strategy brought the tool."""
        tool_call, step = request.tool_call, self._step - 1
        self._set_clock(self._step)
        cued_calls = self._replies[step][1] if 0 <= step < len(self._replies) else {}
        recorded = cued_calls.get(tool_call["id"] or "")
        if recorded is None and request.tool is not None:
            return handler(request)
        recorded = recorded or self._latest_call_like(tool_call["name"], tool_call["args"])
        result = recorded.result if recorded else NO_RESULT
        return ToolMessage(result, tool_call_id=tool_call["id"], name=tool_call["name"])

    def _latest_call_like(self, name: str, args: dict[str, Any]) -> Call | None:
        """Find a recorded call that a live model has repeated, searching back from the current turn."""
        turns = reversed(self._script.turns[: self._turn])
        calls = (call for turn in turns for step in turn.steps for call in step.calls)
        return next((call for call in calls if call.name == name and call.args == args), None)


def played_back(text: str, reply: str) -> Playback:
    """Return a playback that answers one user message with the given reply."""
    playback = Playback(Script(turns=(ScriptTurn(user=text, assistant=reply),)))
    playback.cue(1, with_replies=True)
    return playback
