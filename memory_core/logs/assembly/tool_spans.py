"""Adds to a traced conversation the tool calls and results that only the tools' own spans show."""

from collections.abc import Iterable
from itertools import dropwhile, takewhile

from memory_core.logs.reading import LogEntry, MessageLog, omitted


def with_tool_spans(entries: list[LogEntry], traces: Iterable[list[MessageLog]]) -> list[LogEntry]:
    """Return a conversation's entries, with the calls and results that its requests do not show.

    Args:
        entries: The conversation, as joined from its requests.
        traces: The records of each of its traces.
    """
    conversation = _Conversation(entries)
    for trace in traces:
        _add_spans_of_trace(conversation, trace)
    return conversation.finish()


def _add_spans_of_trace(conversation: "_Conversation", trace: list[MessageLog]) -> None:
    """Give each tool's span in a trace to the call that it ran, or else put it between the requests around it."""
    spans = sorted((log for log in trace if log.fragments and not log.is_aside), key=lambda log: log.time or 0)
    if not spans:
        return
    traced = [entry for log in trace for entry in log.entries]
    from_trace = conversation.entries_among(traced)
    calls = [entry for entry in from_trace if entry.kind == "call"]
    requests = [entry for entry in from_trace if entry.kind == "request"]
    replies = [entry for entry in from_trace if entry.kind == "assistant"]
    traced_calls = [entry for entry in traced if entry.kind == "call"] if calls or requests else []
    for span in spans:
        call, result = span.fragments
        result.call_id, result.time = call.call_id or f"span {id(span)}", span.time
        likeliest = max(calls, key=lambda other: _likeness(call, other), default=call)
        if likeliest is not call and any(_likeness(call, likeliest)):
            calls = [other for other in calls if other is not likeliest]
            conversation.insert_result(likeliest, result)
        elif any(any(_likeness(call, other)) for other in traced_calls):
            continue  # The call is a sub-agent's, whose requests are counted.
        elif following := _entry_after(span, requests, replies):
            conversation.insert_call_and_result(call, result, following)
        else:
            conversation.results_without_call += 1


class _Conversation:
    """Holds a conversation's entries turn by turn, so that an insertion costs only the length of its turn."""

    def __init__(self, entries: list[LogEntry]) -> None:
        self.results_without_call = 0
        self._turns: list[list[LogEntry]] = [[]]
        self._inserted_results: set[int] = set()
        # The index of each entry in the conversation, and the turn that holds it, by the entry's `id`.
        self._places = {id(entry): place for place, entry in enumerate(entries)}
        self._turn_of: dict[int, list[LogEntry]] = {}
        for entry in entries:
            if entry.kind == "user":
                self._turns.append([])
            self._turns[-1].append(entry)
            self._turn_of[id(entry)] = self._turns[-1]

    def entries_among(self, candidates: list[LogEntry]) -> list[LogEntry]:
        """Return those of some entries that are in the conversation, in its order."""
        by_place = {self._places[id(entry)]: entry for entry in candidates if id(entry) in self._places}
        return [by_place[place] for place in sorted(by_place)]

    def insert_result(self, call: LogEntry, result: LogEntry) -> None:
        """Put a result in the step that called it, after the step's calls and results. Skip one already there."""
        turn = self._turn_of[id(call)]
        start = _index_of(call, turn)
        step = list(takewhile(lambda entry: entry.kind != "request", turn[start:]))
        logged_ids = [entry.call_id for entry in step if entry.kind == "tool" and not entry.call_id.startswith("span ")]
        if any(logged_id == call.call_id or not (logged_id and call.call_id) for logged_id in logged_ids):
            return
        result.call_id = call.call_id = call.call_id or result.call_id
        calls_and_results = list(takewhile(lambda entry: entry.kind in ("call", "tool"), step))
        turn.insert(start + len(calls_and_results), result)
        self._inserted_results.add(id(result))

    def insert_call_and_result(self, call: LogEntry, result: LogEntry, following: LogEntry) -> None:
        """Insert a call that no request shows, and its result, before the entry that followed them."""
        turn = self._turn_of[id(following)]
        call_place = result_place = _index_of(following, turn)
        while following.kind == "request" and turn[call_place - 1].kind == "tool":  # One request made all these calls.
            call_place -= 1
        call.call_id = result.call_id
        turn.insert(call_place, call)
        turn.insert(result_place + 1, result)
        self._inserted_results.add(id(result))

    def finish(self) -> list[LogEntry]:
        """Return all the entries. Requests after an inserted result were logged without it, so are marked unknown."""
        entries = [entry for turn in self._turns for entry in turn]
        for entry in dropwhile(lambda entry: id(entry) not in self._inserted_results, entries):
            entry.sent = []
        return entries + omitted("no call", self.results_without_call)


def _entry_after(span: MessageLog, requests: list[LogEntry], replies: list[LogEntry]) -> LogEntry | None:
    """Return the request after a tool's span, if there is also one before it. Without requests, the last reply."""
    if not requests:
        return replies[-1] if replies else None
    later = [request for request in requests if (request.time or 0) > (span.time or 0)]
    return later[0] if 0 < len(later) < len(requests) else None


def _likeness(call: LogEntry, other: LogEntry) -> tuple[bool, ...]:
    """Return whether two calls have the same id or, failing ids, the same arguments and name. Greater is more alike."""
    if call.call_id and other.call_id:
        return (call.call_id == other.call_id,)
    return False, bool(call.data) and call.data == other.data, call.text == other.text


def _index_of(entry: LogEntry, entries: list[LogEntry]) -> int:
    """Return the index of this very entry, and not of an equal one."""
    return next(place for place, other in enumerate(entries) if other is entry)
