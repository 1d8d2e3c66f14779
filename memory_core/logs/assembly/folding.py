"""Folds a log's entries into turns, with the pauses between its requests and what they were billed."""

import re
from dataclasses import dataclass, field
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.assembly.commands import with_commands
from memory_core.logs.assembly.usage import Request, as_ran, billed
from memory_core.logs.reading import SAID, BilledTokens, Conversation, Kind, LeftOut, LogEntry, MessageLog
from memory_core.logs.refusals import too_many_turns
from memory_core.logs.script import MAX_TURNS, tool_schema
from memory_core.logs.script_files import parse_script
from memory_core.text.language import _

_DAY = 86400

_PRINTED_MESSAGES = re.compile(
    r"""[\[{\s]+(["'](role|messages|parts|lc)["']\s*:|["']type["']:\s*["'](text|human)["']|(Human|System)Message\()"""
)
_REDACTED = re.compile(r"[\[<_]+(redacted|elided)[\]>_]+|redacted-by-litellm", re.IGNORECASE)


class _Clock:
    def __init__(self) -> None:
        self._last: float | None = None

    def pauses(self, requests: list[Request]) -> list[float | None]:
        """For the next turn's requests. Within a turn, a gap that spans a request of unknown time is unknown."""
        pauses, previous = [], self._last
        for request in requests:
            pauses.append(None if request.time is None or previous is None else _gap(previous, request.time))
            previous = request.time
            self._last = self._last if previous is None else previous
        return pauses


def _gap(earlier: float, later: float) -> float | None:
    if earlier < _DAY and later < _DAY:  # Times of day, which start again at midnight.
        return (later - earlier) % _DAY
    is_comparable = min(earlier, later) >= _DAY and later - earlier < 1e9 - 1
    return round(max(later - earlier, 0), 3) if is_comparable else None


@dataclass(slots=True)
class _Call:
    entry: LogEntry
    results: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _Step:
    request: Request
    say: list[str] = field(default_factory=list)
    calls: list[_Call] = field(default_factory=list)
    answered: bool = False


@dataclass(slots=True)
class _Turn:
    user: list[str] = field(default_factory=list)
    steps: list[_Step] = field(default_factory=list)
    reply: list[str] = field(default_factory=list)
    request: Request = field(default_factory=Request)
    """The one that the latest message or result leads to."""
    is_closed: bool = False


def conversation_of(log: MessageLog) -> Conversation:
    builder = _TurnBuilder()
    for entry in with_commands(log.entries):
        builder.add(entry)
    return builder.finish(log)


class _TurnBuilder:
    def __init__(self) -> None:
        self.system: list[str] = []
        self.left_out = LeftOut()
        # The first holds whatever comes before the first user message.
        self.turns = [_Turn()]
        self.calls_by_id: dict[str, _Call] = {}
        self.open_user_calls = 0
        self.tokens: BilledTokens | None = None
        self.summary_tokens: BilledTokens | None = None
        self.sent: list[LogEntry] | None = None
        self.since_summary: list[LogEntry] = []
        """The latest summary, what was kept with it and all that followed: what a request held, unless it is logged."""
        self.messages: list[list[LogEntry]] = []
        self.requests: list[tuple[Request, int]] = []
        self.notice: LogEntry | None = None
        self.has_prompt = self.starts_with_summary = False

    def add(self, entry: LogEntry) -> None:
        if self.notice and entry.kind in ("request", "assistant", "call"):
            # Without a stand-in, the reply to a notice would join the one before.
            self._ask(LogEntry("user", "[automatic message]", time=self.notice.time))
        kind, text, turn = entry.kind, entry.text, self.turns[-1]
        if kind == "summary":
            self.since_summary, self.summary_tokens = entry.sent or [entry], entry.data
        elif kind in SAID and self.since_summary:
            self.since_summary = [*self.since_summary, entry]
        if kind == "assistant" or (kind, text) == ("omitted", "thinking"):
            self._bill()  # A reply that is empty, or only thinking, was paid for too.
            turn.request.thinking_characters += entry.characters
        if kind == "tool":
            self._answer(entry)
        elif kind == "call":
            self._call(entry)
        elif kind == "request":
            self.tokens, self.sent = entry.data or self.tokens, self.since_summary if entry.sent is None else entry.sent
            if entry.time is not None and not turn.request.is_answered:
                turn.request.time = entry.time
        elif kind == "omitted" and isinstance(entry.data, str):
            self.left_out.name(text, [entry.data])
        elif kind == "omitted":
            self.left_out.count(text, entry.data)
        elif kind == "notice":
            self.left_out.count("inserted")
            self.notice = entry if turn.user and turn.reply else None
        elif kind == "context" and text in self.system:
            self.left_out.count("inserted")
        elif kind == "no reply":
            turn.is_closed = True
        elif kind in ("summary", "user call"):
            self.left_out.count(kind)
            self.open_user_calls += kind == "user call"
            self.starts_with_summary |= kind == "summary" and not turn.user
        elif not text or text.isspace():
            self.left_out.count("empty", kind != "system")
            turn.is_closed |= kind == "assistant"
        elif kind in ("system", "context"):
            self.system.append(text)
            self.has_prompt |= kind == "system" and not turn.user
            self.left_out.count("late system", bool(turn.user))
        elif kind == "assistant":
            self._reply(entry)
            turn.reply.append(text)
        else:
            self._ask(entry)

    def _ask(self, entry: LogEntry) -> None:
        turn = self.turns[-1]
        if not turn.user or turn.steps or turn.reply or turn.is_closed:
            self.turns.append(turn := _Turn())
        turn.user.append(entry.text)
        turn.request.time, self.tokens, self.open_user_calls, self.notice = entry.time, None, 0, None
        if max(len(self.turns) - 1, len(turn.user)) > MAX_TURNS:
            raise InputError(too_many_turns())

    def _reply(self, entry: LogEntry) -> None:
        request = self.turns[-1].request
        request.is_answered = True
        if request.time is None:
            request.time = entry.time
        self._bill()

    def _bill(self) -> None:
        """Give the open request the usage that was last logged, with that of a summary written just before it."""
        if not (tokens := self.tokens):
            return
        if summary := self.summary_tokens:
            cost = tokens.cost and tokens.cost + (summary.cost or 0)
            tokens = tokens._replace(summary=(summary.input, summary.output), cost=cost)
        request = self.turns[-1].request
        request.sent = request.sent or self.sent
        request.tokens.append(tokens)
        self.tokens = self.summary_tokens = None

    def _call(self, entry: LogEntry) -> None:
        self._reply(entry)
        turn = self.turns[-1]
        if not turn.steps or turn.steps[-1].answered:
            turn.steps.append(_Step(turn.request))
        turn.steps[-1].calls.append(call := _Call(entry))
        turn.steps[-1].say += turn.reply
        turn.reply = []
        self.calls_by_id[entry.call_id] = call

    def _answer(self, entry: LogEntry) -> None:
        """Ids repeat in real logs and are absent from some, so the latest calls come first."""
        turn, id = self.turns[-1], entry.call_id
        calls = turn.steps[-1].calls if turn.steps else []
        waiting = (c for c in calls if not c.results and (c.entry.call_id == id or not (c.entry.call_id and id)))
        call = next(waiting, None)
        if not call and self.open_user_calls:
            self.open_user_calls -= 1
            return
        if not (call := call or (self.calls_by_id.get(id) if id or calls else None)):
            self.left_out.count("no call")
            return
        call.results.append(entry.text)
        if calls and not turn.steps[-1].answered:
            turn.steps[-1].say += turn.reply
            turn.steps[-1].answered, turn.reply, turn.request = True, [], Request()
        if not turn.request.is_answered:
            turn.request.time = entry.time

    def finish(self, log: MessageLog) -> Conversation:
        opening, *turns = self.turns
        if not turns and self.starts_with_summary:
            raise InputError(_("a summary has replaced all that the user said. Export the thread's whole history."))
        if not turns:
            raise InputError(_("there is no user message"))
        if all(_PRINTED_MESSAGES.match(turn.user[0]) for turn in turns):
            raise InputError(_("the user's messages look like logged data, not like text. Export them as JSON."))
        if all(_REDACTED.fullmatch(text) for turn in turns for text in turn.user):
            raise InputError(_("the user's messages were redacted. Turn on the logging of messages, and export again."))
        self.left_out.count("early call", sum(len(step.calls) for step in opening.steps))
        greeting = [text for step in opening.steps for text in step.say] + opening.reply
        replied = bool(greeting) or any(turn.steps or turn.reply for turn in self.turns)
        clock, self.messages = _Clock(), [_said("assistant", greeting)] if greeting else []
        script: dict[str, Any] = {
            "title": log.title,
            "thread": log.thread,
            "program": log.program,
            "system": _merged(self.system),
            "greeting": _merged(greeting),
            "tools": self._schemas(log.tools),
            "turns": [self._turn_data(turn, clock) for turn in turns]
            if replied
            else [text for turn in turns for text in turn.user],
        }
        requests = [
            request
            for turn in turns
            for request in _requests(turn)
            if request.tokens or not (log.has_turn_totals and turn.request.tokens)
        ]
        script |= {"billed": billed(requests), "as_ran": as_ran(self.requests, self.messages)}
        warnings = log.warnings
        if self.starts_with_summary:
            warnings += (
                _(
                    "It starts with a summary, so its earlier messages are missing and cannot be checked. "
                    "Read the checkpoint database, or the thread's whole history, instead."
                ),
            )
        caveats = ("truncated",) if any("(litellm_truncated" in entry.text for entry in log.entries) else ()
        return Conversation(
            0, parse_script(script), "", self.left_out.texts(), warnings, replied, self.has_prompt, caveats
        )

    def _schemas(self, tools: list[Any]) -> list[dict[str, Any]]:
        schemas = []
        for tool in tools:
            try:
                schemas.append(tool_schema(tool if isinstance(tool, dict) else {}))
            except ValueError:
                self.left_out.count("no schema")
        return schemas

    def _turn_data(self, turn: _Turn, clock: _Clock) -> dict[str, Any]:
        steps: list[dict[str, Any]] = []
        said, requests = [], []
        self.messages.append(_said("user", turn.user))
        for step in turn.steps:
            said += step.say
            calls = [
                {"name": call.entry.text, "args": call.entry.data, "result": _merged(call.results)}
                for call in step.calls
                if call.results
            ]
            self.left_out.count("no result", len(step.calls) - len(calls))
            if calls:
                steps.append({"say": _merged(said), "calls": calls})
                requests.append(step.request)
                self.requests.append((step.request, len(self.messages)))
                self.messages.append(_said("assistant", said) + [call.entry for call in step.calls])
                self.messages += [_said("tool", call.results) for call in step.calls if call.results]
                said = []
        self.requests.append((turn.request, len(self.messages)))
        self.messages.append(_said("assistant", said + turn.reply))
        data: dict[str, Any] = {"user": _merged(turn.user), "steps": steps, "assistant": _merged(said + turn.reply)}
        for place, pause in enumerate(clock.pauses([*requests, turn.request])):
            if pause is not None:
                holder = steps[place] if 0 < place < len(steps) else data
                holder["reply_pause" if 0 < place == len(steps) else "pause"] = pause
        return data


def _requests(turn: _Turn) -> list[Request]:
    return [*(step.request for step in turn.steps if step.request is not turn.request), turn.request]


def _said(kind: Kind, texts: list[str]) -> list[LogEntry]:
    return [LogEntry(kind, text) for text in texts]


def _merged(texts: list[str]) -> str:
    return "\n\n".join(texts)
