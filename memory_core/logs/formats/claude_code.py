"""Claude Code's transcripts, and those like them: a line for each message, among lines of bookkeeping."""

from collections import defaultdict
from typing import Any

from memory_core.logs.fields import first, label, mapping, thread_of, time_in
from memory_core.logs.formats.blocks import is_command, summary_entries
from memory_core.logs.formats.message_lists import is_message, read_message
from memory_core.logs.reading import Conversation, LogEntry, MessageLog, omitted
from memory_core.logs.refusals import attempt, only_a_sub_agent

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
    lines = list(map(_unqueued, lines))
    # A file also holds the summaries of other sessions.
    ids = {label(line.get("uuid")) for line in lines} - {""}
    titles = (
        first(line, "customTitle", "aiTitle") or (line.get("summary") if label(line.get("leafUuid")) in ids else "")
        for line in reversed(lines)
    )
    log = MessageLog(thread=id, title=next(filter(None, map(label, titles)), ""))
    # A resumed session writes lines again.
    said = list(
        {label(line.get("uuid")) or index: line for index, line in enumerate(lines) if is_wrapped(line)}.values()
    )
    own = [line for line in said if not line.get("isSidechain") and not line.get("parent_tool_use_id")]
    if not own:
        raise only_a_sub_agent()
    # The file of a resumed session starts with a copy of the earlier one.
    log.trace, log.time = label(own[0].get("uuid")), time_in(own[-1])
    kept = _without_rewound(own)
    is_answered = False
    read = []
    for line in reversed(_with_whole_replies(kept)):
        read.append(entries := _entries(line, is_answered))
        if not line.get("isMeta"):
            is_answered = any(entry.kind in ("assistant", "call") for entry in entries)
    log.entries = [entry for entries in reversed(read) for entry in entries]
    log.entries += omitted("sub-agent", len(said) - len(own)) + omitted("branch", len(own) - len(kept))
    return log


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
    """What the user typed while the agent was working is written as an attachment."""
    match line:
        case {"attachment": {"type": "queued_command", "prompt": prompt} as queued}:
            if queued.get("commandMode", "prompt") == "prompt":
                return mapping(queued) | line | {"message": {"role": "user", "content": prompt}}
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
