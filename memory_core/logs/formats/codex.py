"""Reads Codex's rollouts, which hold the items of the Responses API among events."""

from collections import defaultdict
from typing import Any

from memory_core.logs.fields import as_text, mapping, mappings
from memory_core.logs.formats.blocks import content_entries
from memory_core.logs.formats.message_lists import is_message, read_message
from memory_core.logs.reading import MESSAGE_KINDS, BilledTokens, Branch, Conversation, LogEntry, MessageLog, omitted
from memory_core.logs.refusals import attempt, only_a_sub_agent
from memory_core.logs.sub_agents import SubAgentLog
from memory_core.logs.times import find_time
from memory_core.logs.token_counts import parse_usage

_Line = dict[str, Any]
_IMAGE_LABELS = ("<image>", "<image name=", "</image>")
_KEPT_USER_BYTES = 20_000 * 4  # Codex keeps 20,000 tokens, and counts four bytes as one.


def is_codex(line: _Line) -> bool:
    """Return whether a line is a Codex session's heading or item, or the state line of its first versions."""
    has_payload = line.get("type") in ("session_meta", "response_item") and "payload" in line
    return has_payload or line == {"record_type": "state"}


def read_codex(lines: list[_Line]) -> list[MessageLog | Conversation]:
    """Group the lines by the session heading above them, and read each session."""
    sessions: dict[tuple[str, str], list[_Line]] = defaultdict(list)
    current, previous = ("", ""), None
    for line in map(_with_payload, lines):
        base = mapping(line, "payload", "history_base")
        # An older fork's heading is followed by a copy of the session that it came from, heading and all.
        if line.get("type") == "session_meta" and (base or previous != "session_meta"):
            current = as_text(mapping(line, "payload").get("id")), f"{base} {line.get('timestamp')}" if base else ""
        sessions[current].append(line)
        previous = line.get("type")
    return [attempt(_read_session, id, session_lines) for (id, _base), session_lines in sessions.items()]


def _with_payload(line: _Line) -> _Line:
    """Wrap a bare heading or item, as the first versions wrote them, like a line of today's."""
    if "payload" in line or not line.keys() & {"type", "id"}:
        return line
    return {"type": "response_item" if "type" in line else "session_meta", "payload": line}


def _read_session(id: str, lines: list[_Line]) -> MessageLog:
    """Read one session, noting each entry's line number so that a later file can branch off it."""
    headings = [mapping(line, "payload") for line in lines if line.get("type") == "session_meta"] or [{}]
    started_by = mapping(headings[0], "source")
    if "internal" in started_by:
        raise only_a_sub_agent()
    log_type = SubAgentLog if "subagent" in started_by else MessageLog
    base = mapping(headings[0], "history_base")
    rollout, start = _Rollout(), int(base.get("end_ordinal_exclusive") or 0)
    rollout.entries += content_entries("system", mapping(headings[0], "base_instructions").get("text"))
    numbers: list[int] = []
    for number, line in enumerate(lines, start):
        rollout.add(line)
        size = len(rollout.entries)
        # This numbers the new entries, or drops the numbers of entries that were undone.
        numbers[size:] = [int(line.get("ordinal") or number)] * (size - len(numbers))
    log = log_type(rollout.entries + omitted("branch", rollout.undone), thread=id, time=find_time(lines[-1]))
    log.program = "Codex"
    # The base names a file, whose id is its thread's only until the thread is reverted.
    source = as_text(headings[0].get("forked_from_id") or base.get("thread_id"))
    log.trace, log.branch = as_text(headings[-1].get("id")), Branch(source, start, find_time(lines[0]) or 0, numbers)
    return log


class _Rollout:
    """Builds a session's entries line by line, and pairs each request with its usage.

    Some versions write a request's usage before its reply, and some after. All repeat it until the next request.

    Attributes:
        entries: The session so far.
        prompt_places: The index among the entries of each user message, where an undo cuts.
        undone: How many messages have been undone.
        model: The model of the current turn.
        running_total: The session's total usage as last logged, by which a repeated count is recognised.
        request: The entry of the request whose reply is being read.
        early_usage: Usage that was logged before its reply.
    """

    def __init__(self) -> None:
        self.entries: list[LogEntry] = []
        self.prompt_places: list[int] = []
        self.undone = 0
        self.model = ""
        self.running_total: Any = None
        self.request: LogEntry | None = None
        self.early_usage: BilledTokens | None = None

    def add(self, line: _Line) -> None:
        """Apply one line: a change of model, a compaction, an item, an undo or a token count."""
        kind, payload = line.get("type"), mapping(line, "payload")
        if kind == "turn_context":
            self.model = as_text(payload.get("model"))
        elif kind == "compacted":
            self._compact(as_text(payload.get("message")), mappings(payload.get("replacement_history")))
        elif kind == "response_item":
            entries = _item_entries({"timestamp": line.get("timestamp")} | payload)
            if any(entry.kind == "user" for entry in entries):
                self.prompt_places.append(len(self.entries))
                self.request = self.early_usage = None
            for entry in entries:
                self._add_entry(entry)
        elif payload.get("type") == "thread_rolled_back":
            self._undo(min(payload["num_turns"], len(self.prompt_places)))
        elif (info := mapping(payload, "info")) and (
            not self.running_total or info.get("total_token_usage") != self.running_total
        ):
            self.running_total = info.get("total_token_usage")
            self._add_usage(parse_usage(mapping(info, "last_token_usage"), self.model))

    def _add_entry(self, entry: LogEntry) -> None:
        """Add an entry, opening a request first if it starts a reply."""
        if entry.kind in ("assistant", "call") and not self.request:
            self.request, self.early_usage = LogEntry("request", data=self.early_usage), None
            self.entries.append(self.request)
        place = len(self.entries)
        # The versions that count first write each of a reply's calls with its result.
        while entry.kind == "call" and self.request and self.request.data and self.entries[place - 1].kind == "tool":
            place -= 1
        self.entries.insert(place, entry)

    def _add_usage(self, tokens: BilledTokens | None) -> None:
        """Give usage to the open request, or keep it for the next if that has its own already."""
        if self.request and not self.request.data:
            self.request.data = tokens
        else:
            self.early_usage = tokens
        self.request = None

    def _compact(self, summary: str, replacement_history: list[_Line]) -> None:
        """Add a summary, with the history that Codex put in place of the old one."""
        match self.entries[-2:]:
            case [LogEntry(kind="request"), LogEntry(kind="assistant", text=text)] if text and summary.endswith(text):
                del self.entries[-2:]
        if replacement_history:
            history = [entry for item in replacement_history for entry in _item_entries(dict(item))]
        else:
            history = [*_latest_user_messages(self.entries), LogEntry("summary", summary)]
        self.entries.append(LogEntry("summary", summary, sent=history))
        self.request = self.early_usage = None

    def _undo(self, turns: int) -> None:
        """Remove the last turns, and count their messages as undone."""
        if turns > 0:
            start = self.prompt_places[-turns]
            self.undone += sum(entry.kind in MESSAGE_KINDS for entry in self.entries[start:])
            del self.entries[start:], self.prompt_places[-turns:]
            self.request = None


def _latest_user_messages(entries: list[LogEntry]) -> list[LogEntry]:
    """Return the messages that Codex keeps through a compaction whose record does not list them."""
    kept, room = [], _KEPT_USER_BYTES
    for entry in reversed(entries):
        if entry.kind == "user":
            room -= len(entry.text.encode(errors="replace"))
            if room < 0:
                break
            kept.append(entry)
    return kept[::-1]


def _item_entries(item: _Line) -> list[LogEntry]:
    """Read one item of the Responses API, without the labels that Codex puts around images."""
    if not is_message(item):
        return [LogEntry("omitted", "block", data=as_text(item.get("type")))]
    if item.get("role") == "user" and isinstance(blocks := item.get("content"), list):
        item["content"] = [part for part in blocks if not as_text(mapping(part).get("text")).startswith(_IMAGE_LABELS)]
    entries = read_message(item)
    for entry in entries:
        if entry.kind == "system":  # The prompt itself is in the heading, and these are repeated.
            entry.kind = "context"
    return entries
