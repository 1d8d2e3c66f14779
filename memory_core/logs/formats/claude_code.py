"""Reads Claude Code's transcripts, and those like them: a line for each message, among lines of bookkeeping."""

from collections import defaultdict
from typing import Any

from memory_core.logs.fields import as_text, find_thread_id, first, mapping
from memory_core.logs.formats import pi
from memory_core.logs.formats.blocks import is_command, summary_entries
from memory_core.logs.formats.message_lists import is_message, read_message
from memory_core.logs.reading import Conversation, LogEntry, MessageLog, omitted
from memory_core.logs.refusals import attempt
from memory_core.logs.sub_agents import SubAgentLog
from memory_core.logs.times import find_time
from memory_core.logs.token_counts import find_usage

_Line = dict[str, Any]


def is_transcript_message(line: _Line) -> bool:
    """Return whether a line wraps one message under the key "message"."""
    inner = line.get("message")
    return isinstance(inner, dict) and "content" in inner and "messages" not in line and is_message(line)


def read_transcripts(lines: list[_Line]) -> list[MessageLog | Conversation]:
    """Group the lines by session, and read each session that has messages."""
    sessions: dict[str, list[_Line]] = defaultdict(list)
    current = next(filter(None, map(find_thread_id, lines)), "")
    session_of_line: dict[str, str] = {}
    for line in lines:
        current = find_thread_id(line) or (as_text(line.get("id")) if line.get("type") == "session" else current)
        # A resumed session goes on under a new id.
        current = session_of_line.get(as_text(first(line, "parentUuid", "logicalParentUuid")), current)
        if id := as_text(line.get("uuid")):
            session_of_line[id] = current
        sessions[current].append(line)
    return [
        attempt(_read_session, id, session_lines)
        for id, session_lines in sessions.items()
        if any(map(is_transcript_message, session_lines))
    ]


def _read_session(id: str, lines: list[_Line]) -> MessageLog:
    """Read one session's newest branch, without its sub-agents' messages unless it has no others."""
    lines = [pi.as_message_line(_queued_as_message(line)) for line in lines]
    # A resumed session writes lines again, so only the last with each id is kept.
    by_id = {
        as_text(line.get("uuid")) or index: line for index, line in enumerate(lines) if is_transcript_message(line)
    }
    messages = list(by_id.values())
    main_agent = [line for line in messages if not line.get("isSidechain") and not line.get("parent_tool_use_id")]
    log_type = MessageLog if main_agent else SubAgentLog
    agent_lines = main_agent or messages
    log = log_type(thread=id, title=_title(lines), program=_program(lines), time=find_time(agent_lines[-1]))
    # The file of a resumed session starts with a copy of the earlier one, so the first id joins the two.
    log.trace = as_text(agent_lines[0].get("uuid"))
    if (branch := pi.newest_branch(lines)) is None:
        on_branch = _without_rewound(agent_lines)
    else:
        on_branch = [line for line in agent_lines if as_text(line.get("id")) in branch]
    log.entries = _branch_entries(on_branch, _histories_after_compactions(lines, on_branch))
    log.entries += omitted("sub-agent", len(messages) - len(agent_lines))
    log.entries += omitted("branch", len(agent_lines) - len(on_branch))
    return log


def _title(lines: list[_Line]) -> str:
    """Return the session's latest title, or its latest summary. A file also holds the summaries of other sessions."""
    ids = {as_text(line.get("uuid")) for line in lines} - {""}
    for line in reversed(lines):
        summary = line.get("summary") if as_text(line.get("leafUuid")) in ids else ""
        if title := as_text(first(line, "customTitle", "aiTitle") or summary):
            return title
    return ""


def _program(lines: list[_Line]) -> str:
    """Return the name of the coding agent that wrote the lines, or "" if they do not show it."""
    if pi.is_pi(lines):
        return "pi"
    return "Claude Code" if any("parentUuid" in line for line in lines) else ""


def _branch_entries(lines: list[_Line], histories: dict[str, list[LogEntry]]) -> list[LogEntry]:
    """Read the lines, last first, since a slash command is the user's message only if the model answered it."""
    is_answered = False
    backwards = []
    for line in reversed(_with_whole_replies(lines)):
        entries = _line_entries(line, is_answered)
        if line.get("isCompactSummary"):
            entries[0].sent, entries[0].data = histories.get(_line_key(line)), find_usage(line)
        if not line.get("isMeta"):
            is_answered = any(entry.kind in ("assistant", "call") for entry in entries)
        backwards.append(entries)
    return [entry for entries in reversed(backwards) for entry in entries]


def _line_key(line: _Line) -> str:
    """Return what identifies a line. The first version of pi wrote no ids."""
    return as_text(first(line, "uuid", "id")) or f"{line.get('timestamp')} {line['message']['content']}"


def _histories_after_compactions(lines: list[_Line], on_branch: list[_Line]) -> dict[str, list[LogEntry]]:
    """Return, for each summary's line, the summary and the messages kept with it, in the order that they were sent."""
    histories: dict[str, list[LogEntry]] = {}
    if not any(line.get("isCompactSummary") for line in on_branch):
        return histories
    message_keys = {_line_key(line) for line in on_branch if not line.get("isCompactSummary")}
    index = _LineIndex(lines)
    boundary: _Line = {}
    for place, line in enumerate(lines):
        if line.get("subtype") == "compact_boundary":
            boundary = line
        elif line.get("isCompactSummary") and is_transcript_message(line):
            named = filter(is_transcript_message, index.kept_by_pi(place) or index.kept_by_claude_code(boundary))
            kept = _with_whole_replies([kept_line for kept_line in named if _line_key(kept_line) in message_keys])
            kept = list(filter(is_transcript_message, pi.retained_tail(line))) or kept
            summary, entries = _line_entries(line), [entry for kept_line in kept for entry in _line_entries(kept_line)]
            anchor = mapping(boundary, "compactMetadata", "preservedSegment").get("anchorUuid")
            is_summary_last = bool(anchor) and anchor == boundary.get("uuid")
            histories[_line_key(line)] = entries + summary if is_summary_last else summary + entries
            boundary = {}
    return histories


class _LineIndex:
    """Finds the lines that a compaction kept, without going through the whole session for each compaction."""

    def __init__(self, lines: list[_Line]) -> None:
        self._lines = lines
        self._place_by_id: dict[str, int] = {}
        for place, line in enumerate(lines):
            self._place_by_id.setdefault(as_text(line.get("id")), place)
        # A resumed session writes lines again. The last copy of each stands in the place of the first.
        by_uuid = {uuid: line for line in lines if (uuid := as_text(line.get("uuid")))}
        self._distinct_lines = list(by_uuid.values())
        self._place_by_uuid = {uuid: place for place, uuid in enumerate(by_uuid)}

    def kept_by_pi(self, compaction_place: int) -> list[_Line]:
        """Return the lines from the first that pi kept up to its compaction, which is the line at this index."""
        start = pi.first_kept_place(self._lines[compaction_place], self._place_by_id)
        return [] if start is None else self._lines[start:compaction_place]

    def kept_by_claude_code(self, boundary: _Line) -> list[_Line]:
        """Return the lines that a compaction's boundary lists, or those from the first to the last that it names."""
        metadata = mapping(boundary, "compactMetadata")
        if listed := mapping(metadata, "preservedMessages").get("uuids"):
            places = (self._place_by_uuid.get(as_text(uuid)) for uuid in listed)
            return [self._distinct_lines[place] for place in places if place is not None]
        segment = mapping(metadata, "preservedSegment")
        head, tail = (self._place_by_uuid.get(as_text(segment.get(key))) for key in ("headUuid", "tailUuid"))
        return [] if head is None or tail is None else self._distinct_lines[head : tail + 1]


def _line_entries(line: _Line, is_answered: bool = True) -> list[LogEntry]:
    """Read a line's message. Text that the software wrote in the user's name becomes a notice."""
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
        or (not is_answered and is_command(as_text(line["message"]["content"])))
    )
    for entry in entries:
        if is_added and entry.kind == "user":
            entry.kind = "notice"
    return entries


def _queued_as_message(line: _Line) -> _Line:
    """Rewrite as a message what the user typed, or the software added, while the agent was working."""
    match line:
        case {"attachment": {"type": "queued_command", "prompt": prompt} as queued}:
            added = {} if queued.get("commandMode", "prompt") == "prompt" else {"isMeta": True}
            return mapping(queued) | line | added | {"message": {"role": "user", "content": prompt}}
    return line


def _without_rewound(lines: list[_Line]) -> list[_Line]:
    """Drop the turns that were undone: a prompt with the same parent as an earlier one replaces it and all after it."""
    kept: list[_Line] = []
    prompt_places: dict[str, int] = {}
    for line in lines:
        parent = as_text(first(line, "parentUuid", "parentId"))
        is_reply = line["message"].get("role") == "assistant"  # Most lines are, and need not be read twice.
        if parent and not is_reply and any(entry.kind == "user" for entry in _line_entries(line)):
            while parent in prompt_places:  # Undoes one turn at a time, the latest first.
                _parent, place = prompt_places.popitem()
                del kept[place:]
            prompt_places[parent] = len(kept)
        kept.append(line)
    return kept


def _with_whole_replies(lines: list[_Line]) -> list[_Line]:
    """Merge the lines of each reply, which may be written a block a line with results in between.

    The merged line stands where the first did, and has the last one's usage, which is the final count.
    """
    whole: dict[object, _Line] = {}
    for index, line in enumerate(lines):
        message = line["message"]
        id = as_text(message.get("id")) if isinstance(message["content"], list) else ""
        if earlier := whole.get(id):
            blocks = earlier["message"]["content"]
            message = message | {"content": blocks + [block for block in message["content"] if block not in blocks]}
        whole[id or index] = (earlier or line) | {"message": message}
    return list(whole.values())
