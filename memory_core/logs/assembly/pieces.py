"""Completes conversations from records that hold only a piece: new messages, a tool's span, or a file's branch."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from memory_core.logs.reading import MESSAGE_KINDS, LogEntry, MessageLog, omitted
from memory_core.text.language import _


class _BranchFile(NamedTuple):
    """Holds a file's log, the line number that it starts at, and its entries with their line numbers."""

    start: int
    numbered: list[tuple[int, LogEntry]]
    log: MessageLog


def inherit_earlier_entries(logs: Iterable[MessageLog]) -> None:
    """Copy into the log of each reverted or forked session the entries that it continues from an earlier file."""
    branches = [(log.branch, log) for log in logs if log.branch]
    threads: dict[str, list[_BranchFile]] = defaultdict(list)
    for branch, log in sorted(branches, key=lambda pair: (pair[0].began, pair[0].start)):
        numbered = list(zip(branch.numbers, log.entries, strict=False))
        earlier = threads[log.thread] or threads[branch.source]
        if base := next((file for file in reversed(earlier) if file.start < branch.start), None):
            shared = [(number, entry) for number, entry in base.numbered if number < branch.start]
            shared = [(number, entry) for number, entry in shared if entry.kind != "system"]
            # They go in after the file's own system prompt.
            log.entries[1:1] = [entry for _number, entry in shared]
            numbered[1:1] = shared
            log.warnings = base.log.warnings
            _supersede(earlier[-1].log, log)
        elif branch.start:
            log.warnings += (_("Its earlier messages are in another file. Add the file that it branched off."),)
        threads[log.thread].append(_BranchFile(branch.start, numbered, log))


def _supersede(old: MessageLog, new: MessageLog) -> None:
    """Empty the log that a new branch replaces, and count in the new one the messages that it left behind."""
    inherited = {id(entry) for entry in new.entries}
    left_behind = [entry for entry in old.entries if id(entry) not in inherited]
    message_count = sum(entry.kind in MESSAGE_KINDS for entry in left_behind)
    if old.thread != new.thread and message_count:
        return  # A thread that went on after it was forked stays a conversation of its own.
    undone_earlier = [entry for entry in left_behind if (entry.kind, entry.text) == ("omitted", "branch")]
    new.entries += undone_earlier + omitted("branch", message_count)
    old.entries = []


def add_new_messages(trace: list[MessageLog]) -> None:
    """Append each request that shows only tool results, or no messages, to the request that was waiting for it."""
    waiting: list[MessageLog] = []
    for log in sorted((log for log in trace if not log.is_root), key=lambda log: log.time or 0):
        entries = log.fragments if log.is_aside else log.entries
        sent = [
            entry for entry in takewhile(lambda entry: entry.kind != "request", entries) if entry.kind in MESSAGE_KINDS
        ]
        call_ids = {entry.call_id for entry in sent}
        callers = [other for other in waiting if _makes_any_call(other, call_ids)]
        if entries and waiting and all(entry.kind == "tool" for entry in sent):
            earlier = (callers or waiting)[-1]
            earlier.entries += [entry for entry in entries if entry.kind != "system"]
            log.entries = []
            log = earlier
        if log.entries and not log.is_aside:
            answered = {id(other) for other in (log, *callers)}
            waiting = [other for other in waiting[-8:] if id(other) not in answered]
            if _last_kind(log.entries) != "assistant":
                waiting.append(log)
    # Some tracers keep the last reply only as the whole trace's output.
    replies = [log.entries[-1] for log in trace if log.is_root and log.entries and log.entries[-1].kind == "assistant"]
    shown = {entry.text for log in trace if not log.is_root for entry in log.entries[log.reply_index :]}
    if waiting and waiting[-1].entries[-1].kind == "request" and replies and replies[0].text not in shown:
        waiting[-1].entries.append(replies[0])


def _makes_any_call(log: MessageLog, call_ids: set[str]) -> bool:
    """Return whether a log has a tool call with one of these ids."""
    return any(entry.kind == "call" and entry.call_id in call_ids for entry in log.entries)


def _last_kind(entries: list[LogEntry]) -> str:
    """Return the kind of the last message, call, result or request, or "" if there is none."""
    return next((entry.kind for entry in reversed(entries) if entry.kind in (*MESSAGE_KINDS, "request")), "")


def add_tool_spans(entries: list[LogEntry], trace: list[MessageLog]) -> None:
    """Insert into a conversation the results, and the calls, that only the tools' own spans in this trace show."""
    spans = sorted((log for log in trace if log.fragments and not log.is_aside), key=lambda log: log.time or 0)
    if not spans:
        return
    traced = {id(entry): entry for log in trace for entry in log.entries}
    from_trace = [entry for entry in entries if id(entry) in traced]
    calls = [entry for entry in from_trace if entry.kind == "call"]
    requests = [entry for entry in from_trace if entry.kind == "request"]
    replies = [entry for entry in from_trace if entry.kind == "assistant"]
    traced_calls = [entry for entry in traced.values() if entry.kind == "call"] if calls or requests else []
    for span in spans:
        call, result = span.fragments
        result.call_id, result.time = call.call_id or f"span {id(span)}", span.time
        likeliest = max(calls, key=lambda other: _likeness(call, other), default=call)
        if likeliest is not call and any(_likeness(call, likeliest)):
            calls = [other for other in calls if other is not likeliest]
            _insert_result(entries, likeliest, result)
        elif any(any(_likeness(call, other)) for other in traced_calls):
            continue  # The call is a sub-agent's, whose requests are counted.
        elif following := _entry_after(span, requests, replies):
            _insert_call_and_result(entries, call, result, following)
        else:
            entries += omitted("no call")


def _entry_after(span: MessageLog, requests: list[LogEntry], replies: list[LogEntry]) -> LogEntry | None:
    """Return the request after a tool's span, if there is also one before it. Without requests, the last reply."""
    if not requests:
        return replies[-1] if replies else None
    later = [request for request in requests if (request.time or 0) > (span.time or 0)]
    return later[0] if 0 < len(later) < len(requests) else None


def _insert_result(entries: list[LogEntry], call: LogEntry, result: LogEntry) -> None:
    """Put a tool's result in the step that called it, after the step's calls and results. Skip one already there."""
    start = _index_of(call, entries)
    step = list(takewhile(lambda entry: entry.kind not in ("user", "request"), entries[start:]))
    logged_ids = [entry.call_id for entry in step if entry.kind == "tool" and not entry.call_id.startswith("span ")]
    if any(id == call.call_id or not (id and call.call_id) for id in logged_ids):
        return
    result.call_id = call.call_id = call.call_id or result.call_id
    calls_and_results = list(takewhile(lambda entry: entry.kind in ("call", "tool"), step))
    _insert(entries, start + len(calls_and_results), result)


def _insert_call_and_result(entries: list[LogEntry], call: LogEntry, result: LogEntry, following: LogEntry) -> None:
    """Insert a call that no request shows, and its result, before the entry that followed them."""
    call_place = result_place = _index_of(following, entries)
    while following.kind == "request" and entries[call_place - 1].kind == "tool":  # One request made all these calls.
        call_place -= 1
    call.call_id = result.call_id
    entries.insert(call_place, call)
    _insert(entries, result_place + 1, result)


def _insert(entries: list[LogEntry], place: int, result: LogEntry) -> None:
    """Insert a result. Later requests were logged without it, so what they held is marked as unknown."""
    entries.insert(place, result)
    for entry in entries[place:]:
        entry.sent = []


def _likeness(call: LogEntry, other: LogEntry) -> tuple[bool, ...]:
    """Return whether two calls have the same id or, failing ids, the same arguments and name. Greater is more alike."""
    if call.call_id and other.call_id:
        return (call.call_id == other.call_id,)
    return False, bool(call.data) and call.data == other.data, call.text == other.text


def _index_of(entry: LogEntry, entries: list[LogEntry]) -> int:
    """Return the index of this very entry, and not of an equal one."""
    return next(place for place, other in enumerate(entries) if other is entry)
