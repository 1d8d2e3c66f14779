"""A LangGraph thread's exported states or stored checkpoints, as everything that was ever said in it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.containers.databases import Database
from memory_core.logs.fields import first, label, mapping, thread_of
from memory_core.logs.formats.message_lists import fields_of, holds_messages, read_message
from memory_core.logs.from_chat import script_of
from memory_core.logs.reading import SAID, Contents, Conversation, LogEntry, MessageLog, key_of, omitted, quoted
from memory_core.logs.refusals import FAULTS, attempt, only_a_sub_agent
from memory_core.logs.times import time_in, time_of
from memory_core.records.record import Record
from memory_core.records.transcript import Transcript
from memory_core.text.language import _


class _History:
    """Keeps each message as it first appeared, so that later deletions, summaries and edits lose nothing."""

    def __init__(self, thread: str) -> None:
        self.log = MessageLog(thread=thread, is_whole=True)
        self._ids: set[str] = set()
        self._unnamed: Counter[object] = Counter()
        self._stamped = 0
        self._held: dict[object, tuple[Any, list[LogEntry]]] = {}
        self._beside: list[LogEntry] = []
        self._relayed: set[str] = set()
        self._inner: set[object] = set()

    def add_state(self, messages: list[Any]) -> None:
        """A message without an id is known by its words, and by how often the state holds them."""
        unnamed: Counter[object] = Counter()
        start, is_unrelated = len(self.log.entries), bool(self._ids) and self._ids.isdisjoint(map(_id, messages))
        before, self._held = self._held, {}
        for message in messages:
            id = _id(message)
            if id in self._ids:
                self._held[id] = (
                    before[id] if id in before and before[id][0] == message else (message, _entries(message))
                )
            elif entries := _entries(message):
                words = _words(entries)
                is_repeat = not id or self._unnamed[words] > unnamed[words]
                unnamed[words] += is_repeat
                self._hold(message, entries, is_new=not is_repeat or unnamed[words] > self._unnamed[words])
        self._unnamed = unnamed
        added = {entry.kind for entry in self.log.entries[start:]}
        if is_unrelated and "summary" in added and added & {*SAID}:
            self.log.warnings = (_("A summary was made between two checkpoints, so some messages may be missing."),)

    def add_write(self, messages: list[Any]) -> None:
        if any(fields_of(message).get("id") == "__remove_all__" for message in messages):
            self.add_state(messages)
            return
        for message in messages:
            entries = _entries(message)
            if _id(message) in self._ids:
                self._held[_id(message)] = message, entries
            elif entries:
                self._hold(message, entries, is_new=True)
                self._unnamed[_words(entries)] += not _id(message)

    def add_inner(self, steps: list[tuple[str, float | None, list[Any]]], outer: list[Any]) -> None:
        """What subgraphs wrote on the way to the outer state. One that shares no message with the conversation,
        or that runs inside a tool, is a sub-agent."""
        if not steps:
            return
        known = (self._ids | set(map(_id, outer))) - {""}
        is_in_tool = next((entry.kind for entry in reversed(self.log.entries) if entry.kind in SAID), "") == "call"
        sharing = {space for space, _time, messages in steps if not known.isdisjoint(map(_id, messages))}
        for space, time, messages in steps:
            for message in messages:
                id = _id(message)
                if id in self._ids or id in self._inner or (key := id or _words(_entries(message))) in self._inner:
                    continue
                entries = _entries(message)
                is_prompt = id not in known and any(entry.kind in ("user", "system", "summary") for entry in entries)
                if is_in_tool or space not in sharing or is_prompt:
                    self._inner.add(key)
                    self.log.entries += omitted("sub-agent", bool(entries))
                    continue
                for entry in entries:
                    entry.sent = []  # The subgraph's state may be only a part of what its model was sent.
                self.log.entries += entries
                self._ids |= {id} - {""}
                self._inner |= {key} - {id}
                self._relayed |= {entry.text for entry in entries if entry.kind in ("assistant", "tool") and entry.text}
            self.stamp(time)

    def end_step(self, time: float | None) -> None:
        self._relayed.clear()
        self.stamp(time)

    def _hold(self, message: Any, entries: list[LogEntry], is_new: bool) -> None:
        """A reply was written from the messages that the state held before it."""
        # A node may pass its subgraph's answer on as a message of its own.
        is_new &= entries[0].kind == "request" or entries[-1].text not in self._relayed
        if is_new and entries[0].kind == "request":
            entries[0].sent = self._beside + [entry for _message, own in self._held.values() for entry in own]
        self.log.entries += entries * is_new
        self._held[_id(message) or object()] = message, entries
        self._ids |= {_id(message)} - {""}

    def add_summary(self, values: dict[str, Any]) -> None:
        """Some graphs keep theirs beside the messages. In the oldest state, it stands for ones that are gone."""
        self._beside = [LogEntry("summary", label(values["summary"]))] if values.get("summary") else []
        self.log.entries = self.log.entries or list(self._beside)

    def stamp(self, time: float | None) -> None:
        """Gives a checkpoint's time to what it added. When that is whole turns, it is only the last one's time."""
        added = [entry for entry in self.log.entries[self._stamped :] if entry.kind in SAID]
        asked = [entry for entry in added if entry.kind == "user"]
        for entry in asked[-1:] or added:
            entry.time = entry.time or time
        self._stamped = len(self.log.entries)


def _entries(message: Any) -> list[LogEntry]:
    if label(fields_of(message).get("type")).lower() == "remove":
        return []
    try:
        return read_message({"role": "user", "content": message} if isinstance(message, str) else message)
    except FAULTS:
        return omitted("damaged")


def _id(message: Any) -> str:
    fields = message.get("kwargs") or message.get("data") or message if isinstance(message, dict) else {}
    return label(fields.get("id"))


def _words(entries: list[LogEntry]) -> object:
    return tuple(key_of(entry) for entry in entries if entry.kind in (*SAID, "system", "summary"))


def _path_to(head: str, parents: dict[str, str]) -> list[str]:
    """The checkpoints that led to this one, oldest first. After a fork the others are on other branches."""
    path, parents = [], dict(parents)
    while head in parents:
        path.append(head)
        head = parents.pop(head)
    return path[::-1]


def with_names(record: Any) -> Any:
    """A StateSnapshot is a named tuple, which json.dumps writes as a list."""
    match record:
        case [dict(values), list(), {"configurable": dict()} as config, _metadata, time, parent, *_rest]:
            return {"values": values, "next": [], "config": config, "created_at": time, "parent_config": parent}
    return record


def is_state(record: dict[str, Any]) -> bool:
    """As get_state, get_state_history or the server's API gives it."""
    has_place = record.keys() & {"checkpoint", "checkpoint_id", "parent_config", "next"}
    return bool(has_place) and holds_messages(_values(record).get("messages"))


def read_states(records: list[dict[str, Any]]) -> list[MessageLog | Conversation]:
    threads: dict[object, list[dict[str, Any]]] = defaultdict(list)
    for index, record in enumerate(records):
        place = _place(record, "checkpoint", "config")
        thread = thread_of(place, record, mapping(record, "metadata"))
        threads[thread or ("" if _parent(record) or place else index)].append(record)
    return [attempt(_thread, id, states) for id, states in threads.items() if any(map(is_state, states))]


def _values(record: dict[str, Any]) -> dict[str, Any]:
    return mapping(record, "values") or mapping(record, "checkpoint", "channel_values")


def _place(record: dict[str, Any], own: str, config: str) -> dict[str, Any]:
    return mapping(record, config, "configurable") or mapping(record, own)


def _parent(record: dict[str, Any]) -> str:
    parent = _place(record, "parent_checkpoint", "parent_config").get("checkpoint_id")
    return label(parent or record.get("parent_checkpoint_id"))


def _thread(thread: object, records: list[dict[str, Any]]) -> MessageLog:
    states = {
        label(first(_place(record, "checkpoint", "config") | record, "checkpoint_id")) or f"-{index}": record
        for index, record in enumerate(records)
    }
    spaces = {id: label(_place(state, "checkpoint", "config").get("checkpoint_ns")) for id, state in states.items()}
    # LangGraph's ids sort by time. States without one go by their length.
    order = sorted(states, key=lambda id: (0, len(_messages(states[id])), "") if id[0] == "-" else (1, len(id), id))
    if not (roots := [id for id in order if not spaces[id]]):
        raise only_a_sub_agent()
    parents = {id: _parent(states[id]) for id in roots}
    # Where a file leaves checkpoints out, the one before stands in for the missing parent.
    parents |= {id: before for before, id in pairwise(roots) if parents[id] not in states}
    history, inner = _History(thread if isinstance(thread, str) else ""), _leading_to(order, spaces)
    times = {id: time_in(state) or time_in(mapping(state, "checkpoint")) for id, state in states.items()}
    for id in [*_path_to(roots[-1], parents), ""]:
        state = states.get(id, {})
        history.add_inner([(spaces[one], times[one], _messages(states[one])) for one in inner[id]], _messages(state))
        if state:
            history.add_summary(_values(state))
            history.add_state(_messages(state))
            history.end_step(times[id])
            history.log.title = label(_values(state).get("title"))
    return history.log


def _leading_to(order: list[str], spaces: dict[str, str]) -> dict[str, list[str]]:
    """Subgraphs' checkpoints, under the root's next one. Those of a run that has not ended are under ""."""
    found: dict[str, list[str]] = defaultdict(list)
    for id in order:
        if spaces[id]:
            found[""].append(id)
        else:
            found[id] = found.pop("", [])
    return found


def _messages(state: dict[str, Any]) -> list[Any]:
    return _values(state).get("messages") or []


def read_checkpoints(databases: list[Database]) -> Contents:
    contents = Contents([_("LangGraph checkpoints")], [])
    for database in databases:
        for thread in database.threads():
            place = _("thread {id}", id=quoted(thread))
            if found := attempt(_stored_thread, database, thread, place, place=place):
                contents.items.append(found)
    return contents


def _stored_thread(database: Database, thread: str, place: str) -> MessageLog | Conversation | None:
    links = database.links(thread)
    if (entry := mapping(database.catalogue_entry(thread))).keys() >= {"head", "strategy", "system"}:
        path = _path_to(entry["head"], {id: parent for id, parent, _space in links})
        return _own_thread(entry, [database.checkpoint(thread, id) for id in path])
    return replace(_StoredThread(database, thread, links).log(), place=place)


class _StoredThread:
    def __init__(self, database: Database, thread: str, links: list[tuple[str, str, str]]) -> None:
        self._database, self._thread = database, thread
        self._parents = {id: parent for id, parent, _space in links}
        self._spaces = {id: space for id, _parent, space in links}
        self._faults: dict[object, Exception] = {}
        self._path = _path_to(max(id for id, _parent, space in links if not space), self._parents)
        self._last = next(filter(None, (self._checkpoint(id)[1] for id in reversed(self._path))), {})
        named = (name for name, value in self._last.items() if holds_messages(value) and not name.startswith("__"))
        self._channel = "messages" if "messages" in self._last else next(named, "messages")
        self._writes = defaultdict(list)
        for id, encoding, data in database.writes(thread, self._channel):
            self._writes[id].append((encoding, data))

    def log(self) -> MessageLog:
        history, inner = _History(self._thread), _leading_to(sorted(self._spaces), self._spaces)
        for id in self._path:
            time, values = self._checkpoint(id)
            updates = self._updates(id, values)
            history.add_inner(list(map(self._step, inner[id])), _flat(updates))
            history.add_summary(values)
            for is_state, messages in updates:
                (history.add_state if is_state else history.add_write)(messages)
            history.end_step(time)
        history.add_inner(list(map(self._step, inner[""])), [])
        if not history.log.entries:
            fields = quoted(*(name for name in self._last if not name.startswith(("__", "branch:")))) or "''"
            empty = InputError(_("its state holds no list of messages. Its fields are {keys}.", keys=fields))
            raise next(iter(self._faults.values()), empty)
        history.log.entries += omitted("damaged", len(self._faults))
        return replace(history.log, title=label(self._last.get("title")) or self._thread)

    def _step(self, id: str) -> tuple[str, float | None, list[Any]]:
        time, values = self._checkpoint(id)
        return self._spaces[id], time, _flat(self._updates(id, values))

    def _checkpoint(self, id: str) -> tuple[float | None, dict[str, Any]]:
        checkpoint = mapping(self._read(self._database.checkpoint, self._thread, id, self._spaces[id]))
        return time_of(checkpoint.get("ts")), mapping(checkpoint, "channel_values")

    def _updates(self, id: str, values: dict[str, Any]) -> list[tuple[bool, list[Any]]]:
        """A DeltaChannel keeps only what was written after the checkpoint before. That also mends a damaged one."""
        if isinstance(messages := values.get(self._channel), list):
            return [(True, messages)]
        return [_update(self._read(self._database.decode, *write)) for write in self._writes[self._parents[id]]]

    def _read(self, read: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return read(*arguments)
        except FAULTS as error:
            self._faults[arguments] = error
            return None


def _update(value: Any) -> tuple[bool, list[Any]]:
    """Whether a write replaces the state, and its messages."""
    match value:
        case {"__overwrite__": list(messages)} | {"value": list(messages)}:
            return True, messages
        case [str(), str()] if holds_messages([value]):
            return False, [value]
        case list():
            return False, value
    return False, [value] if isinstance(value, dict | str) else []


def _flat(updates: list[tuple[bool, list[Any]]]) -> list[Any]:
    return [message for _is_state, messages in updates for message in messages]


def _own_thread(entry: dict[str, Any], checkpoints: list[dict[str, Any]]) -> Conversation | None:
    """This app's records also hold the system prompt, the tools and what a fork began with."""
    texts = (mapping(checkpoint, "channel_values").get("record") for checkpoint in checkpoints)
    records = {record.sequence: record for record in map(Record.model_validate_json, filter(None, texts))}
    if sorted(records) != list(range(len(records))):
        raise InputError(_("Some of this thread's checkpoints are missing from the database."))
    transcript = Transcript(records[sequence] for sequence in sorted(records))
    if not transcript.turns:
        return None
    script = script_of(SimpleNamespace(**entry), transcript)
    return Conversation(0, script.model_copy(update={"thread": entry["id"]}))
