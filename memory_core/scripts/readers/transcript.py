"""Folds a log's messages, tool calls and results into turns. Every reader of logs ends here."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from memory_core.errors import InputError
from memory_core.scripts.readers.json_text import decoded
from memory_core.scripts.readers.reading import Conversation, counted, quoted
from memory_core.scripts.readers.roles import role_of
from memory_core.scripts.readers.script_data import TOO_MANY_TURNS, parse_script
from memory_core.scripts.script import MAX_TURNS, tool_schema


@dataclass
class _Call:
    id: str
    name: object
    args: dict[str, Any]
    results: list[str] = field(default_factory=list)


@dataclass
class _Step:
    say: list[str] = field(default_factory=list)
    calls: list[_Call] = field(default_factory=list)
    answered: bool = False


@dataclass
class _Turn:
    user: list[str] = field(default_factory=list)
    steps: list[_Step] = field(default_factory=list)
    reply: list[str] = field(default_factory=list)


class Transcript:
    def __init__(self, title: object = "") -> None:
        self.title = title if isinstance(title, str) else ""
        self.system: list[str] = []
        self.tools: list[dict[str, Any]] = []
        self.left_out: Counter[str] = Counter()
        # The first holds whatever comes before the first user message.
        self._turns = [_Turn()]
        self._calls_by_id: dict[str, _Call] = {}

    def say(self, speaker: object, text: str, call_id: str = "") -> None:
        role, turn = role_of(speaker), self._turns[-1]
        if role is None:
            cause = f"unknown role {quoted(speaker)}" if speaker else "the role is empty"
            raise InputError(f"{cause}; use user, assistant, system or tool")
        if role == "tool":
            self._answer(text, call_id)
        elif not text.strip():
            self.left_out["empty message(s)"] += role != "system"
        elif role == "system":
            self.system.append(text)
            self.left_out["position(s) of a later system message, now in the system prompt"] += bool(turn.user)
        elif role == "assistant":
            turn.reply.append(text)
        elif turn.user and not turn.steps and not turn.reply:
            turn.user.append(text)
        else:
            self._turns.append(_Turn([text]))
        if max(len(self._turns) - 1, len(turn.user)) > MAX_TURNS:
            raise InputError(f"the conversation {TOO_MANY_TURNS}")

    def call(self, name: object, arguments: object, call_id: str = "") -> None:
        turn = self._turns[-1]
        if not turn.steps or turn.steps[-1].answered:
            turn.steps.append(_Step())
        args = decoded(arguments or {})
        call = _Call(call_id, name, args if isinstance(args, dict) else {"input": arguments})
        turn.steps[-1].calls.append(call)
        turn.steps[-1].say += turn.reply
        turn.reply = []
        self._calls_by_id[call_id] = call

    def offer(self, tools: object) -> None:
        tools = decoded(tools) or []
        for tool in tools if isinstance(tools, list) else [tools]:
            try:
                self.tools.append(tool_schema(tool if isinstance(tool, dict) else {}))
            except ValueError:
                self.left_out["tool(s) with no function schema"] += 1

    def _answer(self, text: str, call_id: str) -> None:
        """Ids repeat in real logs and are absent from some, so the latest calls come first."""
        turn = self._turns[-1]
        step = turn.steps[-1] if turn.steps else _Step()
        waiting = (c for c in step.calls if not c.results and (c.id == call_id or not (c.id and call_id)))
        earlier = self._calls_by_id.get(call_id) if call_id or step.calls else None
        if not (call := next(waiting, earlier)):
            self.left_out["tool result(s) with no call"] += 1
            return
        call.results.append(text)
        if step.calls and not step.answered:
            step.say += turn.reply
            turn.reply, step.answered = [], True

    def finish(self, number: int) -> Conversation:
        opening, *turns = self._turns
        if not turns:
            raise InputError("there is no user message")
        early_calls = sum(len(step.calls) for step in opening.steps)
        self.left_out["tool call(s) before the first user message"] += early_calls
        greeting = [text for step in opening.steps for text in step.say] + opening.reply
        replied = greeting or any(turn.steps or turn.reply for turn in self._turns)
        script = {
            "title": self.title,
            "system": _merged(self.system),
            "greeting": _merged(greeting),
            "tools": self.tools,
            "turns": [self._turn_data(turn) for turn in turns] if replied else turns[0].user,
        }
        left_out = tuple(counted(count, thing) for thing, count in self.left_out.items() if count)
        return Conversation(number, parse_script(script), left_out=left_out, is_logged=bool(replied))

    def _turn_data(self, turn: _Turn) -> dict[str, Any]:
        steps, said = [], []
        for step in turn.steps:
            said += step.say
            calls = [
                {"name": call.name, "args": call.args, "result": _merged(call.results)}
                for call in step.calls
                if call.results
            ]
            self.left_out["tool call(s) with no result"] += len(step.calls) - len(calls)
            if calls:
                steps.append({"say": _merged(said), "calls": calls})
                said = []
        return {"user": _merged(turn.user), "steps": steps, "assistant": _merged(said + turn.reply)}


def _merged(texts: list[str]) -> str:
    return "\n\n".join(texts)
