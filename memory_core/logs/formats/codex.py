"""Codex's rollouts: the items of the Responses API, among events."""

from collections import defaultdict
from typing import Any

from memory_core.logs.fields import label, mapping, mappings
from memory_core.logs.formats.blocks import content_entries
from memory_core.logs.formats.message_lists import is_message, read_message
from memory_core.logs.reading import SAID, BilledTokens, Branch, Conversation, LogEntry, MessageLog, omitted
from memory_core.logs.refusals import attempt, only_a_sub_agent
from memory_core.logs.sub_agents import SubAgentLog
from memory_core.logs.times import time_in
from memory_core.logs.token_counts import tokens_of

_Line = dict[str, Any]
_IMAGE_LABELS = ("<image>", "<image name=", "</image>")
_KEPT_USER_BYTES = 20_000 * 4  # Codex keeps 20,000 tokens, and counts four bytes as one.


def is_codex(line: _Line) -> bool:
    is_wrapped = line.get("type") in ("session_meta", "response_item") and "payload" in line
    return is_wrapped or line == {"record_type": "state"}


def read_codex(lines: list[_Line]) -> list[MessageLog | Conversation]:
    sessions: dict[tuple[str, str], list[_Line]] = defaultdict(list)
    current, previous = ("", ""), None
    for line in map(_wrapped, lines):
        base = mapping(line, "payload", "history_base")
        # An older fork's heading is followed by a copy of the session that it came from, heading and all.
        if line.get("type") == "session_meta" and (base or previous != "session_meta"):
            current = label(mapping(line, "payload").get("id")), f"{base} {line.get('timestamp')}" if base else ""
        sessions[current].append(line)
        previous = line.get("type")
    return [attempt(_session, id, own) for (id, _base), own in sessions.items()]


def _wrapped(line: _Line) -> _Line:
    """The first versions wrote the heading and the items bare."""
    if "payload" in line or not line.keys() & {"type", "id"}:
        return line
    return {"type": "response_item" if "type" in line else "session_meta", "payload": line}


def _session(id: str, lines: list[_Line]) -> MessageLog:
    headings = [mapping(line, "payload") for line in lines if line.get("type") == "session_meta"] or [{}]
    started_by = mapping(headings[0], "source")
    if "internal" in started_by:
        raise only_a_sub_agent()
    kind = SubAgentLog if "subagent" in started_by else MessageLog
    base = mapping(headings[0], "history_base")
    rollout, start = _Rollout(), int(base.get("end_ordinal_exclusive") or 0)
    rollout.entries += content_entries("system", mapping(headings[0], "base_instructions").get("text"))
    numbers: list[int] = []
    for number, line in enumerate(lines, start):
        rollout.add(line)
        size = len(rollout.entries)
        numbers[size:] = [int(line.get("ordinal") or number)] * (size - len(numbers))
    log = kind(rollout.entries + omitted("branch", rollout.undone), thread=id, time=time_in(lines[-1]))
    log.program = "Codex"
    # The base names a file, whose id is its thread's only until the thread is reverted.
    source = label(headings[0].get("forked_from_id") or base.get("thread_id"))
    log.trace, log.branch = label(headings[-1].get("id")), Branch(source, start, time_in(lines[0]) or 0, numbers)
    return log


class _Rollout:
    """Some versions write a request's count before its reply, and some after. All repeat it until the next."""

    def __init__(self) -> None:
        self.entries: list[LogEntry] = []
        self.asked_at: list[int] = []
        self.undone = 0
        self.model = ""
        self.total: Any = None
        self.request: LogEntry | None = None
        self.early_count: BilledTokens | None = None

    def add(self, line: _Line) -> None:
        kind, payload = line.get("type"), mapping(line, "payload")
        if kind == "turn_context":
            self.model = label(payload.get("model"))
        elif kind == "compacted":
            self._compact(label(payload.get("message")), mappings(payload.get("replacement_history")))
        elif kind == "response_item":
            entries = _item_entries({"timestamp": line.get("timestamp")} | payload)
            if any(entry.kind == "user" for entry in entries):
                self.asked_at.append(len(self.entries))
                self.request = self.early_count = None
            for entry in entries:
                self._add_entry(entry)
        elif payload.get("type") == "thread_rolled_back":
            self._undo(min(payload["num_turns"], len(self.asked_at)))
        elif (info := mapping(payload, "info")) and (not self.total or info.get("total_token_usage") != self.total):
            self.total = info.get("total_token_usage")
            self._count(tokens_of(mapping(info, "last_token_usage"), self.model))

    def _add_entry(self, entry: LogEntry) -> None:
        if entry.kind in ("assistant", "call") and not self.request:
            self.request, self.early_count = LogEntry("request", data=self.early_count), None
            self.entries.append(self.request)
        place = len(self.entries)
        # The versions that count first write each of a reply's calls with its result.
        while entry.kind == "call" and self.request and self.request.data and self.entries[place - 1].kind == "tool":
            place -= 1
        self.entries.insert(place, entry)

    def _count(self, tokens: BilledTokens | None) -> None:
        if self.request and not self.request.data:
            self.request.data = tokens
        else:
            self.early_count = tokens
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
        self.request = self.early_count = None

    def _undo(self, turns: int) -> None:
        if turns > 0:
            start = self.asked_at[-turns]
            self.undone += sum(entry.kind in SAID for entry in self.entries[start:])
            del self.entries[start:], self.asked_at[-turns:]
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
    if not is_message(item):
        return [LogEntry("omitted", "block", data=label(item.get("type")))]
    if item.get("role") == "user" and isinstance(blocks := item.get("content"), list):
        item["content"] = [part for part in blocks if not label(mapping(part).get("text")).startswith(_IMAGE_LABELS)]
    entries = read_message(item)
    for entry in entries:
        if entry.kind == "system":  # The prompt itself is in the heading, and these are repeated.
            entry.kind = "context"
    return entries
