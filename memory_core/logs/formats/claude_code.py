"""Claude Code's transcripts, and those like them: a line for each message, among lines of bookkeeping."""

from collections import defaultdict
from typing import Any

from memory_core.logs.fields import first, label, mapping, thread_of
from memory_core.logs.formats import pi
from memory_core.logs.formats.blocks import is_command, summary_entries
from memory_core.logs.formats.message_lists import is_message, read_message
from memory_core.logs.reading import Conversation, LogEntry, MessageLog, omitted
from memory_core.logs.refusals import attempt
from memory_core.logs.sub_agents import SubAgentLog
from memory_core.logs.times import time_in
from memory_core.logs.token_counts import tokens_in

_Line = dict[str, Any]


def is_wrapped(line: _Line) -> bool:
    inner = line.get("message")
    return isinstance(inner, dict) and "content" in inner and "messages" not in line and is_message(line)


def read_wrapped(lines: list[_Line]) -> list[MessageLog | Conversation]:
    sessions: dict[str, list[_Line]] = defaultdict(list)
    current = next(filter(None, map(thread_of, lines)), "")
    homes: dict[str, str] = {}
    for line in lines:
        current = thread_of(line) or (label(line.get("id")) if line.get("type") == "session" else current)
        # A resumed session goes on under a new id.
        current = homes.get(label(first(line, "parentUuid", "logicalParentUuid")), current)
        if id := label(line.get("uuid")):
            homes[id] = current
        sessions[current].append(line)
    return [attempt(_session, id, own) for id, own in sessions.items() if any(map(is_wrapped, own))]


def _session(id: str, lines: list[_Line]) -> MessageLog:
    lines = [pi.as_message_line(_unqueued(line)) for line in lines]
    # A file also holds the summaries of other sessions.
    ids = {label(line.get("uuid")) for line in lines} - {""}
    titles = (
        first(line, "customTitle", "aiTitle") or (line.get("summary") if label(line.get("leafUuid")) in ids else "")
        for line in reversed(lines)
    )
    # A resumed session writes lines again.
    said = list(
        {label(line.get("uuid")) or index: line for index, line in enumerate(lines) if is_wrapped(line)}.values()
    )
    own = [line for line in said if not line.get("isSidechain") and not line.get("parent_tool_use_id")]
    kind, own = (MessageLog, own) if own else (SubAgentLog, said)
    log = kind(thread=id, title=next(filter(None, map(label, titles)), ""))
    log.program = "pi" if pi.is_pi(lines) else "Claude Code" if any("parentUuid" in line for line in lines) else ""
    # The file of a resumed session starts with a copy of the earlier one.
    log.trace, log.time = label(own[0].get("uuid")), time_in(own[-1])
    branch = pi.newest_branch(lines)
    kept = _without_rewound(own) if branch is None else [line for line in own if label(line.get("id")) in branch]
    histories = _histories_after_compactions(lines, kept)
    is_answered = False
    read = []
    for line in reversed(_with_whole_replies(kept)):
        read.append(entries := _entries(line, is_answered))
        if line.get("isCompactSummary"):
            entries[0].sent, entries[0].data = histories.get(_line_key(line)), tokens_in(line)
        if not line.get("isMeta"):
            is_answered = any(entry.kind in ("assistant", "call") for entry in entries)
    log.entries = [entry for entries in reversed(read) for entry in entries]
    log.entries += omitted("sub-agent", len(said) - len(own)) + omitted("branch", len(own) - len(kept))
    return log


def _line_key(line: _Line) -> str:
    """Return what identifies a line. The first version of pi wrote no ids."""
    return label(first(line, "uuid", "id")) or f"{line.get('timestamp')} {line['message']['content']}"


def _histories_after_compactions(lines: list[_Line], on_branch: list[_Line]) -> dict[str, list[LogEntry]]:
    """Return, for each summary's line, the summary and the messages kept with it, in the order that they were sent."""
    histories: dict[str, list[LogEntry]] = {}
    if not any(line.get("isCompactSummary") for line in on_branch):
        return histories
    messages = {_line_key(line) for line in on_branch if not line.get("isCompactSummary")}
    boundary: _Line = {}
    for place, line in enumerate(lines):
        if line.get("subtype") == "compact_boundary":
            boundary = line
        elif line.get("isCompactSummary") and is_wrapped(line):
            named = pi.kept_by(line, lines[:place]) or _preserved_by(boundary, lines)
            kept = _with_whole_replies([one for one in named if is_wrapped(one) and _line_key(one) in messages])
            kept = list(filter(is_wrapped, pi.retained_tail(line))) or kept
            entries = [entry for one in kept for entry in _entries(one)]
            anchor = mapping(boundary, "compactMetadata", "preservedSegment").get("anchorUuid")
            is_summary_last = bool(anchor) and anchor == boundary.get("uuid")
            histories[_line_key(line)] = entries + _entries(line) if is_summary_last else _entries(line) + entries
            boundary = {}
    return histories


def _preserved_by(boundary: _Line, lines: list[_Line]) -> list[_Line]:
    """Return the lines that Claude Code kept through a compaction. It lists them, or names the first and the last."""
    by_id = {line["uuid"]: line for line in lines if label(line.get("uuid"))}
    metadata = mapping(boundary, "compactMetadata")
    if listed := mapping(metadata, "preservedMessages").get("uuids"):
        return [by_id[id] for id in listed if id in by_id]
    ids, segment = list(by_id), mapping(metadata, "preservedSegment")
    head, tail = segment.get("headUuid"), segment.get("tailUuid")
    return [by_id[id] for id in ids[ids.index(head) : ids.index(tail) + 1]] if head in ids and tail in ids else []


def _entries(line: _Line, is_answered: bool = True) -> list[LogEntry]:
    if line.get("isCompactSummary"):
        return summary_entries(line["message"]["content"])
    if line.get("isApiErrorMessage") or line["message"].get("model") == "<synthetic>":
        return omitted("inserted")
    entries = read_message(line)
    is_added = (
        line.get("isMeta")
        or mapping(line, "origin").get("kind") in ("task-notification", "peer", "coordinator")
        or any(entry.kind == "tool" for entry in entries)
        # Such as /model, which the program answers by itself.
        or (not is_answered and is_command(label(line["message"]["content"])))
    )
    for entry in entries:
        if is_added and entry.kind == "user":
            entry.kind = "notice"
    return entries


def _unqueued(line: _Line) -> _Line:
    """Rewrite as a message what the user typed, or the software added, while the agent was working."""
    match line:
        case {"attachment": {"type": "queued_command", "prompt": prompt} as queued}:
            added = {} if queued.get("commandMode", "prompt") == "prompt" else {"isMeta": True}
            return mapping(queued) | line | added | {"message": {"role": "user", "content": prompt}}
    return line


def _without_rewound(lines: list[_Line]) -> list[_Line]:
    """A prompt with the same parent as an earlier one replaces it and all that followed."""
    kept: list[_Line] = []
    prompts: dict[str, int] = {}
    for line in lines:
        parent = label(first(line, "parentUuid", "parentId"))
        if parent and any(entry.kind == "user" for entry in _entries(line)):
            if parent in prompts:
                del kept[prompts[parent] :]
                prompts = {earlier: place for earlier, place in prompts.items() if place < len(kept)}
            prompts[parent] = len(kept)
        kept.append(line)
    return kept


def _with_whole_replies(lines: list[_Line]) -> list[_Line]:
    """One reply may be written a block a line, with results in between. Its last line has the final usage."""
    whole: dict[object, _Line] = {}
    for index, line in enumerate(lines):
        message = line["message"]
        id = label(message.get("id")) if isinstance(message["content"], list) else ""
        if earlier := whole.get(id):
            blocks = earlier["message"]["content"]
            message = message | {"content": blocks + [block for block in message["content"] if block not in blocks]}
        whole[id or index] = (earlier or line) | {"message": message}
    return list(whole.values())
