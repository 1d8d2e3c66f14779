"""Turns a chat thread into a script, to compare strategies on."""

import json
from typing import Any, Protocol

from memory_core.errors import InputError
from memory_core.logs.script import Call, Script, ScriptTurn, Step
from memory_core.records.record import LOOK_UP
from memory_core.records.transcript import Transcript, Turn
from memory_core.text.language import _


class Titled(Protocol):
    """Gives a thread's title and system prompt, which its transcript does not hold."""

    @property
    def title(self) -> str: ...

    @property
    def system(self) -> str: ...


def script_of(entry: Titled, transcript: Transcript) -> Script:
    """Return a chat thread as a script. Raise InputError if it has no turns yet.

    Args:
        entry: The thread's title and system prompt.
        transcript: What was said in the thread.
    """
    if not transcript.turns:
        raise InputError(_("There is nothing to compare yet: say something first."))
    schemas = transcript.turns[-1].sent[-1].request.schemas
    return Script(
        title=entry.title,
        system=entry.system,
        greeting=transcript.said[0].text if transcript.turns[0].said.start else "",
        tools=() if schemas is None else _without_look_up_tool(json.loads(transcript.other[schemas].text)),
        turns=tuple(_script_turn(transcript, turn) for turn in transcript.turns),
    )


def _without_look_up_tool(tools: list[Any]) -> tuple[Any, ...]:
    """Return the tools without the look-up tool, which a strategy added."""
    return tuple(tool for tool in tools if tool["function"]["name"] != LOOK_UP)


def _script_turn(transcript: Transcript, turn: Turn) -> ScriptTurn:
    """Return one turn for the script, without its look-ups, which were the strategy's doing."""
    requests = transcript.without_look_ups(turn.steps)
    first_pause, later_pauses = turn.steps[0].request.pause, [sent.request.pause for sent in requests[1:]]
    steps = []
    ending: dict[str, object] = {}
    for sent, pause in zip(requests, [None, *later_pauses], strict=True):
        index = sent.request.reply
        reply = transcript.said[index]
        calls = tuple(
            Call(name=call.name, args=json.loads(call.args), result=transcript.said[index + place].text)
            for place, call in enumerate(reply.calls, 1)
        )
        if calls:
            steps.append(Step(say=reply.text, calls=calls, pause=pause))
        # The last request decides how the turn ends. If it made calls, the turn stopped before its reply.
        ending = {"assistant": ""} if calls else {"assistant": reply.text, "reply_pause": pause}
    user = transcript.said[turn.said[0]].text
    return ScriptTurn.model_validate({"user": user, "steps": steps, "pause": first_pause, **ending})
