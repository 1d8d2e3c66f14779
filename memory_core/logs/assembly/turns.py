"""Groups a log's entries into turns and steps, with the pauses between its requests and what they were billed."""

import re
from dataclasses import dataclass, field
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.assembly.commands import with_commands_as_calls
from memory_core.logs.assembly.pauses import Clock
from memory_core.logs.assembly.usage import Request, as_ran_fields, billed_fields
from memory_core.logs.reading import (
    MESSAGE_KINDS,
    BilledTokens,
    Conversation,
    EntriesSoFar,
    Kind,
    LeftOut,
    LogEntry,
    MessageLog,
    SentEntries,
)
from memory_core.logs.refusals import too_many_turns
from memory_core.logs.script import MAX_TURNS, tool_schema
from memory_core.logs.script_files import parse_script
from memory_core.text.language import _

_PRINTED_MESSAGES = re.compile(
    r"""[\[{\s]+(["'](role|messages|parts|lc)["']\s*:|["']type["']:\s*["'](text|human)["']|(Human|System)Message\()"""
)
_REDACTED = re.compile(r"[\[<_]+(redacted|elided)[\]>_]+|redacted-by-litellm", re.IGNORECASE)


@dataclass(slots=True)
class _Call:
    """Holds a tool call, and the results that it has had so far."""

    entry: LogEntry
    results: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _Step:
    """Holds a request that ended in tool calls, with what the agent said before them."""

    request: Request
    say: list[str] = field(default_factory=list)
    calls: list[_Call] = field(default_factory=list)
    has_results: bool = False


@dataclass(slots=True)
class _Turn:
    """Holds a turn while its entries are being added."""

    user: list[str] = field(default_factory=list)
    steps: list[_Step] = field(default_factory=list)
    reply: list[str] = field(default_factory=list)
    request: Request = field(default_factory=Request)
    """The request that the latest message or result leads to."""
    is_closed: bool = False
    """Whether the log says that there was no reply, so that the next user message starts a new turn."""


def build_conversation(log: MessageLog) -> Conversation:
    """Turn a log into a conversation. Raise InputError if it has no usable user message."""
    builder = _TurnBuilder()
    for entry in with_commands_as_calls(log.entries):
        builder.add(entry)
    return builder.finish(log)


class _TurnBuilder:
    """Takes a log's entries in order, and builds its script."""

    def __init__(self) -> None:
        self.system: list[str] = []
        self.left_out = LeftOut()
        # The first holds whatever comes before the first user message.
        self.turns = [_Turn()]
        self.calls_by_id: dict[str, _Call] = {}
        # Calls that the user made. Their results are left out with them.
        self.open_user_calls = 0
        # The usage of the next reply and of a summary before it, and what its request held.
        self.tokens: BilledTokens | None = None
        self.summary_tokens: BilledTokens | None = None
        self.sent: SentEntries | None = None
        # The latest summary, what was kept with it and all that followed: what a request held, unless that is logged.
        self.since_summary: list[LogEntry] = []
        # A notice that came after a reply, and starts a turn if the model answers it.
        self.notice: LogEntry | None = None
        self.has_prompt = self.starts_with_summary = False
        # Filled by `finish`: each message's entries, and each request with the index of its reply among the messages.
        self.messages: list[list[LogEntry]] = []
        self.requests: list[tuple[Request, int]] = []

    def add(self, entry: LogEntry) -> None:
        """Add the next entry to the turns, the system prompt or the count of what is left out."""
        if self.notice and entry.kind in ("request", "assistant", "call"):
            # Without a stand-in, the reply to a notice would join the one before.
            self._add_user_message(LogEntry("user", "[automatic message]", time=self.notice.time))
        kind, text, turn = entry.kind, entry.text, self.turns[-1]
        if kind == "summary":
            self.since_summary, self.summary_tokens = list(entry.sent or [entry]), entry.data
        elif kind in MESSAGE_KINDS and self.since_summary:
            self.since_summary.append(entry)
        if kind == "assistant" or (kind, text) == ("omitted", "thinking"):
            self._attach_usage()  # A reply that is empty, or only thinking, was paid for too.
            turn.request.thinking_characters += entry.characters

        if kind == "tool":
            self._add_result(entry)
        elif kind == "call":
            self._add_call(entry)
        elif kind == "request":
            self._add_request(entry)
        elif kind == "no reply":
            turn.is_closed = True
        elif kind in ("omitted", "notice", "summary", "user call"):
            self._leave_out(entry)
        else:
            self._add_message(entry)

    def _add_request(self, entry: LogEntry) -> None:
        """Note a request's time, and keep its usage and what it held for the reply that follows."""
        self.tokens = entry.data or self.tokens
        self.sent = EntriesSoFar(self.since_summary) if entry.sent is None else entry.sent
        request = self.turns[-1].request
        if entry.time is not None and not request.is_answered:
            request.time = entry.time

    def _leave_out(self, entry: LogEntry) -> None:
        """Count or name an entry that goes into no turn, and note what it means for the entries after it."""
        turn = self.turns[-1]
        if entry.kind == "notice":
            self.left_out.count("inserted")
            self.notice = entry if turn.user and turn.reply else None
        elif entry.kind == "summary":
            self.left_out.count("summary")
            self.starts_with_summary |= not turn.user
        elif entry.kind == "user call":
            self.left_out.count("user call")
            self.open_user_calls += 1
        elif isinstance(entry.data, str):  # Something omitted has either a name or a count.
            self.left_out.name(entry.text, [entry.data])
        else:
            self.left_out.count(entry.text, entry.data)

    def _add_message(self, entry: LogEntry) -> None:
        """Add a text to the system prompt, the reply or the user's message. An empty one is only counted."""
        kind, text, turn = entry.kind, entry.text, self.turns[-1]
        if kind == "context" and text in self.system:
            self.left_out.count("inserted")
        elif not text or text.isspace():
            self.left_out.count("empty", kind != "system")
            turn.is_closed |= kind == "assistant"
        elif kind in ("system", "context"):
            self.system.append(text)
            self.has_prompt |= kind == "system" and not turn.user
            self.left_out.count("late system", bool(turn.user))
        elif kind == "assistant":
            self._mark_answered(entry)
            turn.reply.append(text)
        else:
            self._add_user_message(entry)

    def _add_user_message(self, entry: LogEntry) -> None:
        """Start a turn, or add to the open turn's message if nothing has answered that yet."""
        turn = self.turns[-1]
        if not turn.user or turn.steps or turn.reply or turn.is_closed:
            self.turns.append(turn := _Turn())
        turn.user.append(entry.text)
        turn.request.time = entry.time
        self.tokens = self.notice = None
        self.open_user_calls = 0
        if max(len(self.turns) - 1, len(turn.user)) > MAX_TURNS:
            raise InputError(too_many_turns())

    def _mark_answered(self, entry: LogEntry) -> None:
        """Note that the open request got this reply or call, and give it its usage."""
        request = self.turns[-1].request
        request.is_answered = True
        if request.time is None:
            request.time = entry.time
        self._attach_usage()

    def _attach_usage(self) -> None:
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

    def _add_call(self, entry: LogEntry) -> None:
        """Add a call to the open step, or to a new step once that one has results."""
        self._mark_answered(entry)
        turn = self.turns[-1]
        if not turn.steps or turn.steps[-1].has_results:
            turn.steps.append(_Step(turn.request))
        turn.steps[-1].calls.append(call := _Call(entry))
        turn.steps[-1].say += turn.reply
        turn.reply = []
        self.calls_by_id[entry.call_id] = call

    def _add_result(self, entry: LogEntry) -> None:
        """Give a result to its call. Ids may repeat or be absent, so the latest step's calls are tried first."""
        turn, id = self.turns[-1], entry.call_id
        calls = turn.steps[-1].calls if turn.steps else []
        waiting = (call for call in calls if not call.results)
        call = next((call for call in waiting if call.entry.call_id == id or not call.entry.call_id or not id), None)
        if not call and self.open_user_calls:
            self.open_user_calls -= 1
            return
        if not call and (id or calls):
            call = self.calls_by_id.get(id)
        if not call:
            self.left_out.count("no call")
            return
        call.results.append(entry.text)
        if calls and not turn.steps[-1].has_results:
            turn.steps[-1].say += turn.reply
            turn.steps[-1].has_results, turn.reply, turn.request = True, [], Request()
        if not turn.request.is_answered:
            turn.request.time = entry.time

    def finish(self, log: MessageLog) -> Conversation:
        """Return the conversation, with the title, the thread and the tools of the log that the entries came from."""
        before_first_user, *turns = self.turns
        self._require_user_messages(turns)
        self.left_out.count("early call", sum(len(step.calls) for step in before_first_user.steps))
        greeting = [text for step in before_first_user.steps for text in step.say] + before_first_user.reply
        replied = bool(greeting) or any(turn.steps or turn.reply for turn in self.turns)
        self.messages = [_entries_of("assistant", greeting)] if greeting else []
        clock = Clock()
        # With no replies at all, each user message is a turn for the model to answer.
        user_messages = [text for turn in turns for text in turn.user]
        script: dict[str, Any] = {
            "title": log.title,
            "thread": log.thread,
            "program": log.program,
            "system": _joined(self.system),
            "greeting": _joined(greeting),
            "tools": self._schemas(log.tools),
            "turns": [self._turn_data(turn, clock) for turn in turns] if replied else user_messages,
        }
        # Where a turn's last request holds the usage of all of them, the others are not missing theirs.
        requests = [
            request
            for turn in turns
            for request in _requests_of(turn)
            if request.tokens or not (log.has_turn_totals and turn.request.tokens)
        ]
        script |= {"billed": billed_fields(requests), "as_ran": as_ran_fields(self.requests, self.messages)}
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
            number=0,
            script=parse_script(script),
            left_out=self.left_out.texts(),
            warnings=warnings,
            is_logged=replied,
            has_prompt=self.has_prompt,
            caveats=caveats,
        )

    def _require_user_messages(self, turns: list[_Turn]) -> None:
        """Raise InputError, naming the cause, unless the turns hold something that a user really wrote."""
        if not turns and self.starts_with_summary:
            raise InputError(_("a summary has replaced all that the user said. Export the thread's whole history."))
        if not turns:
            raise InputError(_("there is no user message"))
        if all(_PRINTED_MESSAGES.match(turn.user[0]) for turn in turns):
            raise InputError(_("the user's messages look like logged data, not like text. Export them as JSON."))
        if all(_REDACTED.fullmatch(text) for turn in turns for text in turn.user):
            raise InputError(_("the user's messages were redacted. Turn on the logging of messages, and export again."))

    def _schemas(self, tools: list[Any]) -> list[dict[str, Any]]:
        """Return the tools in OpenAI's form, and count those that have no function schema."""
        schemas = []
        for tool in tools:
            try:
                schemas.append(tool_schema(tool if isinstance(tool, dict) else {}))
            except ValueError:
                self.left_out.count("no schema")
        return schemas

    def _turn_data(self, turn: _Turn, clock: Clock) -> dict[str, Any]:
        """Return a turn as a script's plain data, and note its messages and requests.

        A step none of whose calls has a result is dropped, and what was said in it goes on to the next.
        """
        steps: list[dict[str, Any]] = []
        agent_texts, requests = [], []
        self.messages.append(_entries_of("user", turn.user))
        for step in turn.steps:
            agent_texts += step.say
            calls = [
                {"name": call.entry.text, "args": call.entry.data, "result": _joined(call.results)}
                for call in step.calls
                if call.results
            ]
            self.left_out.count("no result", len(step.calls) - len(calls))
            if calls:
                steps.append({"say": _joined(agent_texts), "calls": calls})
                requests.append(step.request)
                self.requests.append((step.request, len(self.messages)))
                self.messages.append(_entries_of("assistant", agent_texts) + [call.entry for call in step.calls])
                self.messages += [_entries_of("tool", call.results) for call in step.calls if call.results]
                agent_texts = []
        self.requests.append((turn.request, len(self.messages)))
        self.messages.append(_entries_of("assistant", agent_texts + turn.reply))
        data: dict[str, Any] = {
            "user": _joined(turn.user),
            "steps": steps,
            "assistant": _joined(agent_texts + turn.reply),
        }
        for place, pause in enumerate(clock.pauses(request.time for request in (*requests, turn.request))):
            if pause is None:
                continue
            if place == 0:
                data["pause"] = pause
            elif place < len(steps):
                steps[place]["pause"] = pause
            else:
                data["reply_pause"] = pause
        return data


def _requests_of(turn: _Turn) -> list[Request]:
    """List a turn's requests, each once. Its last step shares the reply's if it never got a result."""
    return [*(step.request for step in turn.steps if step.request is not turn.request), turn.request]


def _entries_of(kind: Kind, texts: list[str]) -> list[LogEntry]:
    """Return an entry of this kind for each text."""
    return [LogEntry(kind, text) for text in texts]


def _joined(texts: list[str]) -> str:
    """Join consecutive messages, with a blank line between them."""
    return "\n\n".join(texts)
