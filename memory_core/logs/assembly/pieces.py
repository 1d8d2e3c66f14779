"""Records that hold only a piece: a request's new messages, a tool's own span, or a file that branches off another."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from memory_core.logs.reading import SAID, LogEntry, MessageLog, omitted
from memory_core.text.language import _


def inherit(logs: Iterable[MessageLog]) -> None:
    """A revert or a fork starts a file that goes on from a place in an earlier one."""
    files = sorted(((log.branch, log) for log in logs if log.branch), key=lambda file: (file[0].began, file[0].start))
    threads: dict[str, list[tuple[int, list[tuple[int, LogEntry]], MessageLog]]] = defaultdict(list)
    for branch, log in files:
        numbered = list(zip(branch.numbers, log.entries, strict=False))
        earlier = threads[log.thread] or threads[branch.source]
        if base := next((file for file in reversed(earlier) if file[0] < branch.start), None):
            kept = [(number, entry) for number, entry in base[1] if number < branch.start and entry.kind != "system"]
            log.entries[1:1], numbered[1:1] = [entry for _number, entry in kept], kept
            log.warnings = base[2].warnings
            latest, inherited = earlier[-1][2], {id(entry) for entry in log.entries}
            others = sum(entry.kind in SAID and id(entry) not in inherited for entry in latest.entries)
            # A thread that went on after it was forked stays a conversation of its own.
            if latest.thread == log.thread or not others:
                undone = [e for e in latest.entries if (e.kind, e.text) == ("omitted", "branch")]
                log.entries += [entry for entry in undone if id(entry) not in inherited] + omitted("branch", others)
                latest.entries = []
        elif branch.start:
            log.warnings += (_("Its earlier messages are in another file. Add the file that it branched off."),)
        threads[log.thread].append((branch.start, numbered, log))


def add_new_messages(trace: list[MessageLog]) -> None:
    """A request that shows only a tool's result, or no messages, goes on from the one that was waiting for it."""
    waiting: list[MessageLog] = []
    for log in sorted((log for log in trace if not log.is_root), key=lambda log: log.time or 0):
        entries = log.loose if log.is_aside else log.entries
        asked = [entry for entry in takewhile(lambda entry: entry.kind != "request", entries) if entry.kind in SAID]
        ids = {entry.call_id for entry in asked}
        callers = [one for one in waiting if any(e.kind == "call" and e.call_id in ids for e in one.entries)]
        if entries and waiting and all(entry.kind == "tool" for entry in asked):
            earlier = (callers or waiting)[-1]
            earlier.entries += [entry for entry in entries if entry.kind != "system"]
            log.entries, log = [], earlier
        if log.entries and not log.is_aside:
            waiting = [one for one in waiting[-8:] if one is not log and all(one is not other for other in callers)]
            waiting += [log] * (_last(log.entries) != "assistant")
    # Some tracers keep the last reply only as the whole trace's output.
    replies = [log.entries[-1] for log in trace if log.is_root and log.entries and log.entries[-1].kind == "assistant"]
    shown = {entry.text for log in trace if not log.is_root for entry in log.entries[log.reply_at :]}
    if waiting and waiting[-1].entries[-1].kind == "request" and replies and replies[0].text not in shown:
        waiting[-1].entries.append(replies[0])


def _last(entries: list[LogEntry]) -> str:
    return next((entry.kind for entry in reversed(entries) if entry.kind in (*SAID, "request")), "")


def add_tool_spans(entries: list[LogEntry], trace: list[MessageLog]) -> None:
    """Gives a conversation the results, and the calls, that only the tools' own spans in this trace show."""
    spans = sorted((log for log in trace if log.loose and not log.is_aside), key=lambda log: log.time or 0)
    logged = {id(entry): entry for log in trace for entry in log.entries if spans}
    own = [entry for entry in entries if id(entry) in logged] if spans else []
    calls, requests = ([entry for entry in own if entry.kind == kind] for kind in ("call", "request"))
    elsewhere = [entry for entry in logged.values() if entry.kind == "call"] if calls or requests else []
    replies = [entry for entry in own if entry.kind == "assistant"]
    for span in spans:
        call, result = span.loose
        result.call_id, result.time = call.call_id or f"span {id(span)}", span.time
        same = max(calls, key=lambda other: _likeness(call, other), default=call)
        if same is not call and any(_likeness(call, same)):
            calls = [other for other in calls if other is not same]
            start = _place(same, entries)
            step = list(takewhile(lambda entry: entry.kind not in ("user", "request"), entries[start:]))
            ids = [entry.call_id for entry in step if entry.kind == "tool" and not entry.call_id.startswith("span ")]
            if any(id == same.call_id or not (id and same.call_id) for id in ids):
                continue
            result.call_id = same.call_id = same.call_id or result.call_id
            place = start + len(list(takewhile(lambda entry: entry.kind in ("call", "tool"), step)))
        elif any(any(_likeness(call, other)) for other in elsewhere):  # A sub-agent's, whose requests are counted.
            continue
        else:
            later = [request for request in requests if (request.time or 0) > (span.time or 0)]
            if not (following := later[:1] * (len(later) < len(requests)) if requests else replies[-1:]):
                entries += omitted("no call")
                continue
            start = place = _place(following[0], entries)
            while requests and entries[start - 1].kind == "tool":  # One request made them all.
                start -= 1
            call.call_id, place = result.call_id, place + 1
            entries.insert(start, call)
        entries.insert(place, result)
        for entry in entries[place:]:
            entry.sent = []


def _likeness(call: LogEntry, other: LogEntry) -> tuple[bool, ...]:
    if call.call_id and other.call_id:
        return (call.call_id == other.call_id,)
    return False, bool(call.data) and call.data == other.data, call.text == other.text


def _place(entry: LogEntry, entries: list[LogEntry]) -> int:
    return next(place for place, other in enumerate(entries) if other is entry)
