"""Rebuilds everything that was said in a LangGraph thread from its states, which may each have lost messages."""

from collections import Counter
from typing import Any

from memory_core.logs.fields import as_text
from memory_core.logs.formats.message_lists import fields_of, read_message
from memory_core.logs.reading import MESSAGE_KINDS, EntriesSoFar, LogEntry, MessageLog, entry_key, omitted
from memory_core.logs.refusals import BAD_DATA_ERRORS
from memory_core.text.language import _


class History:
    """Collects each message as it first appeared, so that later deletions, summaries and edits lose nothing."""

    def __init__(self, thread: str) -> None:
        self.log = MessageLog(thread=thread, is_whole=True)
        self._ids: set[str] = set()
        # How often the state holds each message that has no id, by its content.
        self._counts_without_id: Counter[object] = Counter()
        # How many of the log's entries have been given their checkpoint's time.
        self._timed_entries = 0
        # The messages in the current state, each with its entries, and a summary that the graph keeps beside them.
        self._state: dict[object, tuple[Any, list[LogEntry]]] = {}
        self._state_summary: list[LogEntry] = []
        # The entries of that summary and of the state, in one list. None after any change other than an addition.
        self._state_entries: list[LogEntry] | None = None
        # What subgraphs answered in the current step, and the keys of their messages that are not in `_ids`.
        self._subgraph_texts: set[str] = set()
        self._subgraph_keys: set[object] = set()

    def add_state(self, messages: list[Any]) -> None:
        """Add the new messages of a whole state. One without an id is known by its content, and how often it occurs."""
        counts: Counter[object] = Counter()
        start = len(self.log.entries)
        shares_nothing = bool(self._ids) and self._ids.isdisjoint(map(_message_id, messages))
        previous, self._state, self._state_entries = self._state, {}, None
        for message in messages:
            id = _message_id(message)
            if id in self._ids:
                is_unchanged = id in previous and previous[id][0] == message
                self._put_in_state(id, message, previous[id][1] if is_unchanged else _message_entries(message))
            elif entries := _message_entries(message):
                key = _content_key(entries)
                # A message may be given its id only in a later state.
                may_be_known = not id or self._counts_without_id[key] > counts[key]
                counts[key] += may_be_known
                is_new = not may_be_known or counts[key] > self._counts_without_id[key]
                self._add_message(message, entries, is_new)
        self._counts_without_id = counts
        added = {entry.kind for entry in self.log.entries[start:]}
        if shares_nothing and "summary" in added and added & {*MESSAGE_KINDS}:
            self.log.warnings = (_("A summary was made between two checkpoints, so some messages may be missing."),)

    def add_write(self, messages: list[Any]) -> None:
        """Add messages that were written to the state, as a DeltaChannel stores them."""
        if any(fields_of(message).get("id") == "__remove_all__" for message in messages):
            self.add_state(messages)
            return
        for message in messages:
            entries = _message_entries(message)
            if _message_id(message) in self._ids:
                self._put_in_state(_message_id(message), message, entries)
            elif entries:
                self._add_message(message, entries, is_new=True)
                self._counts_without_id[_content_key(entries)] += not _message_id(message)

    def add_subgraph_steps(self, steps: list[tuple[str, float | None, list[Any]]], outer: list[Any]) -> None:
        """Add what subgraphs wrote on the way to the outer state.

        A subgraph that shares no message with the conversation, or runs inside a tool, is a sub-agent, and is only
        counted.

        Args:
            steps: The namespace, the time and the messages of each of the subgraphs' checkpoints.
            outer: The messages of the outer graph's next checkpoint.
        """
        if not steps:
            return
        known = (self._ids | set(map(_message_id, outer))) - {""}
        last_kind = next((entry.kind for entry in reversed(self.log.entries) if entry.kind in MESSAGE_KINDS), "")
        is_in_tool = last_kind == "call"
        sharing = {
            namespace for namespace, _time, messages in steps if not known.isdisjoint(map(_message_id, messages))
        }
        for namespace, time, messages in steps:
            for message in messages:
                id = _message_id(message)
                key = id or _content_key(_message_entries(message))
                if id in self._ids or key in self._subgraph_keys:
                    continue
                entries = _message_entries(message)
                is_prompt = id not in known and any(entry.kind in ("user", "system", "summary") for entry in entries)
                if is_in_tool or namespace not in sharing or is_prompt:
                    self._subgraph_keys.add(key)
                    self.log.entries += omitted("sub-agent", bool(entries))
                    continue
                for entry in entries:
                    entry.sent = []  # The subgraph's state may be only a part of what its model was sent.
                self.log.entries += entries
                if id:
                    self._ids.add(id)
                else:
                    self._subgraph_keys.add(key)
                self._subgraph_texts |= {
                    entry.text for entry in entries if entry.kind in ("assistant", "tool") and entry.text
                }
            self.set_time(time)

    def end_step(self, time: float | None) -> None:
        """Finish one checkpoint of the outer graph."""
        self._subgraph_texts.clear()
        self.set_time(time)

    def _add_message(self, message: Any, entries: list[LogEntry], is_new: bool) -> None:
        """Put a message in the current state, and in the log if it is new."""
        has_request = entries[0].kind == "request"
        # A node may pass its subgraph's answer on as a message of its own.
        is_passed_on = not has_request and entries[-1].text in self._subgraph_texts
        if is_new and not is_passed_on:
            if has_request:  # A reply was written from the messages that the state held before it.
                entries[0].sent = self._entries_in_state()
            self.log.entries += entries
        id = _message_id(message)
        self._put_in_state(id or object(), message, entries)  # A message with no id gets a key of its own.
        if id:
            self._ids.add(id)

    def _put_in_state(self, key: object, message: Any, entries: list[LogEntry]) -> None:
        """Add a message to the current state, or replace the one that has the same key."""
        if key in self._state:
            self._state_entries = None
        elif self._state_entries is not None:
            self._state_entries += entries
        self._state[key] = message, entries

    def _entries_in_state(self) -> EntriesSoFar:
        """Return the entries of the state's summary and messages, as they are now."""
        if self._state_entries is None:
            of_messages = [entry for _message, entries in self._state.values() for entry in entries]
            self._state_entries = self._state_summary + of_messages
        return EntriesSoFar(self._state_entries)

    def add_summary(self, values: dict[str, Any]) -> None:
        """Note a summary that the graph keeps beside its messages. In the oldest state, it stands for lost ones."""
        summary = [LogEntry("summary", as_text(values["summary"]))] if values.get("summary") else []
        if summary != self._state_summary:
            self._state_summary, self._state_entries = summary, None
        self.log.entries = self.log.entries or list(self._state_summary)

    def set_time(self, time: float | None) -> None:
        """Give a checkpoint's time to what it added. When that is whole turns, only the last user message gets it."""
        added = [entry for entry in self.log.entries[self._timed_entries :] if entry.kind in MESSAGE_KINDS]
        user_messages = [entry for entry in added if entry.kind == "user"]
        for entry in user_messages[-1:] or added:
            entry.time = entry.time or time
        self._timed_entries = len(self.log.entries)


def _message_entries(message: Any) -> list[LogEntry]:
    """Read a stored message. A removal gives nothing, and a message that cannot be read is counted as damaged."""
    if as_text(fields_of(message).get("type")).lower() == "remove":
        return []
    try:
        return read_message({"role": "user", "content": message} if isinstance(message, str) else message)
    except BAD_DATA_ERRORS:
        return omitted("damaged")


def _message_id(message: Any) -> str:
    """Return a stored message's id, under any of LangChain's wrappers, or "" if it has none."""
    if not isinstance(message, dict):
        return ""
    return as_text((message.get("kwargs") or message.get("data") or message).get("id"))


def _content_key(entries: list[LogEntry]) -> object:
    """Return a key that is the same for two messages with the same content."""
    return tuple(entry_key(entry) for entry in entries if entry.kind in (*MESSAGE_KINDS, "system", "summary"))
