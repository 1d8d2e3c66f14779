"""Completes conversations from records that hold only a piece: the new messages of a request, or a file's branch."""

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
