"""Reads a LangGraph thread's exported states or stored checkpoints, as everything that was ever said in it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.containers.databases import Database
from memory_core.logs.fields import as_text, find_thread_id, first, mapping
from memory_core.logs.formats.langgraph_history import History
from memory_core.logs.formats.message_lists import holds_messages
from memory_core.logs.from_chat import script_of
from memory_core.logs.reading import Contents, Conversation, MessageLog, omitted, quoted
from memory_core.logs.refusals import BAD_DATA_ERRORS, attempt, only_a_sub_agent
from memory_core.logs.times import find_time, parse_time
from memory_core.records.record import Record
from memory_core.records.transcript import Transcript
from memory_core.text.language import _


def _checkpoints_leading_to(head: str, parents: dict[str, str]) -> list[str]:
    """List the checkpoints that led to `head`, oldest first. After a fork, the others are on other branches."""
    path, parents = [], dict(parents)
    while head in parents:
        path.append(head)
        head = parents.pop(head)
    return path[::-1]


def with_state_field_names(record: Any) -> Any:
    """Name the fields of a StateSnapshot that json.dumps wrote as a list. Return any other record unchanged."""
    match record:
        case [dict(values), list(), {"configurable": dict()} as config, _metadata, time, parent, *_rest]:
            return {"values": values, "next": [], "config": config, "created_at": time, "parent_config": parent}
    return record


def is_state(record: dict[str, Any]) -> bool:
    """Return whether a record is a state, as get_state, get_state_history or the server's API gives it."""
    has_place = record.keys() & {"checkpoint", "checkpoint_id", "parent_config", "next"}
    return bool(has_place) and holds_messages(_values(record).get("messages"))


def read_states(records: list[dict[str, Any]]) -> list[MessageLog | Conversation]:
    """Group exported states by thread, and read each thread. A state that names no checkpoint is a thread alone."""
    threads: dict[object, list[dict[str, Any]]] = defaultdict(list)
    for index, record in enumerate(records):
        ids = _checkpoint_ids(record, "checkpoint", "config")
        thread = find_thread_id(ids, record, mapping(record, "metadata"))
        threads[thread or ("" if _parent_id(record) or ids else index)].append(record)
    return [attempt(_read_thread, id, states) for id, states in threads.items() if any(map(is_state, states))]


def _values(record: dict[str, Any]) -> dict[str, Any]:
    """Return an exported state's values, by their channel names."""
    return mapping(record, "values") or mapping(record, "checkpoint", "channel_values")


def _checkpoint_ids(record: dict[str, Any], field: str, config: str) -> dict[str, Any]:
    """Return the thread, namespace and checkpoint ids, from a record's config or else from the field `field`."""
    return mapping(record, config, "configurable") or mapping(record, field)


def _parent_id(record: dict[str, Any]) -> str:
    """Return the id of the checkpoint before an exported state, or ""."""
    parent = _checkpoint_ids(record, "parent_checkpoint", "parent_config").get("checkpoint_id")
    return as_text(parent or record.get("parent_checkpoint_id"))


def _read_thread(thread: object, records: list[dict[str, Any]]) -> MessageLog:
    """Read a thread's exported states, along the branch that leads to the newest."""
    states, namespaces = {}, {}
    for index, record in enumerate(records):
        ids = _checkpoint_ids(record, "checkpoint", "config")
        id = as_text(first(ids | record, "checkpoint_id")) or f"-{index}"
        states[id], namespaces[id] = record, as_text(ids.get("checkpoint_ns"))
    # LangGraph's ids sort by time. States without one, given "-N" above, come first and go by their length.
    order = sorted(states, key=lambda id: (0, len(_messages(states[id])), "") if id[0] == "-" else (1, len(id), id))
    if not (outer_ids := [id for id in order if not namespaces[id]]):
        raise only_a_sub_agent()
    parents = {id: _parent_id(states[id]) for id in outer_ids}
    # Where a file leaves checkpoints out, the one before stands in for the missing parent.
    parents |= {id: before for before, id in pairwise(outer_ids) if parents[id] not in states}
    history = History(thread if isinstance(thread, str) else "")
    subgraphs = _subgraph_checkpoints(order, namespaces)
    times = {id: find_time(state) or find_time(mapping(state, "checkpoint")) for id, state in states.items()}
    branch = _checkpoints_leading_to(outer_ids[-1], parents)
    for id in [*branch, ""]:  # Under "" are the subgraphs' steps after the newest state.
        state = states.get(id, {})
        steps = [(namespaces[inner], times[inner], _messages(states[inner])) for inner in subgraphs[id]]
        history.add_subgraph_steps(steps, _messages(state))
        if state:
            history.add_summary(_values(state))
            history.add_state(_messages(state))
            history.end_step(times[id])
            history.log.title = as_text(_values(state).get("title"))
    return history.log


def _subgraph_checkpoints(order: list[str], namespaces: dict[str, str]) -> dict[str, list[str]]:
    """Group subgraphs' checkpoints under the outer graph's next one. Those of an unfinished run are under ""."""
    groups: dict[str, list[str]] = defaultdict(list)
    for id in order:
        if namespaces[id]:
            groups[""].append(id)
        else:
            groups[id] = groups.pop("", [])
    return groups


def _messages(state: dict[str, Any]) -> list[Any]:
    """Return an exported state's messages."""
    return _values(state).get("messages") or []


def read_checkpoints(databases: list[Database]) -> Contents:
    """Read every thread of these databases. A thread that cannot be read is reported."""
    contents = Contents([_("LangGraph checkpoints")], [])
    for database in databases:
        for thread in database.threads():
            place = _("thread {id}", id=quoted(thread))
            if item := attempt(_stored_thread, database, thread, place, place=place):
                contents.items.append(item)
    return contents


def _stored_thread(database: Database, thread: str, place: str) -> MessageLog | Conversation | None:
    """Read one thread of a database, by its records if Memory Lab wrote it, and otherwise by its messages."""
    links = database.links(thread)
    if (entry := mapping(database.catalogue_entry(thread))).keys() >= {"head", "strategy", "system"}:
        path = _checkpoints_leading_to(entry["head"], {id: parent for id, parent, _namespace in links})
        return _memory_lab_thread(entry, [database.checkpoint(thread, id) for id in path])
    return replace(_StoredThread(database, thread, links).log(), place=place)


class _StoredThread:
    """Reads the messages of one thread of another program's database, and carries on past damaged checkpoints."""

    def __init__(self, database: Database, thread: str, links: list[tuple[str, str, str]]) -> None:
        self._database, self._thread = database, thread
        self._parents = {id: parent for id, parent, _namespace in links}
        self._namespaces = {id: namespace for id, _parent_id, namespace in links}
        self._faults: dict[object, Exception] = {}
        newest = max(id for id, _parent_id, namespace in links if not namespace)
        self._path = _checkpoints_leading_to(newest, self._parents)
        self._last_values = next(filter(None, (self._checkpoint(id)[1] for id in reversed(self._path))), {})
        named = (
            name for name, value in self._last_values.items() if holds_messages(value) and not name.startswith("__")
        )
        self._channel = "messages" if "messages" in self._last_values else next(named, "messages")
        self._writes = defaultdict(list)
        for id, encoding, data in database.writes(thread, self._channel):
            self._writes[id].append((encoding, data))

    def log(self) -> MessageLog:
        """Return everything that was said on the thread's newest branch. Raise InputError if it has no messages."""
        history, subgraphs = History(self._thread), _subgraph_checkpoints(sorted(self._namespaces), self._namespaces)
        for id in self._path:
            time, values = self._checkpoint(id)
            updates = self._updates(id, values)
            history.add_subgraph_steps(list(map(self._subgraph_step, subgraphs[id])), _all_messages(updates))
            history.add_summary(values)
            for is_state, messages in updates:
                (history.add_state if is_state else history.add_write)(messages)
            history.end_step(time)
        history.add_subgraph_steps(list(map(self._subgraph_step, subgraphs[""])), [])
        if not history.log.entries:
            fields = quoted(*(name for name in self._last_values if not name.startswith(("__", "branch:")))) or "''"
            empty = InputError(_("its state holds no list of messages. Its fields are {keys}.", keys=fields))
            raise next(iter(self._faults.values()), empty)
        history.log.entries += omitted("damaged", len(self._faults))
        return replace(history.log, title=as_text(self._last_values.get("title")) or self._thread)

    def _subgraph_step(self, id: str) -> tuple[str, float | None, list[Any]]:
        """Return the namespace, the time and the messages of a subgraph's checkpoint."""
        time, values = self._checkpoint(id)
        return self._namespaces[id], time, _all_messages(self._updates(id, values))

    def _checkpoint(self, id: str) -> tuple[float | None, dict[str, Any]]:
        """Return a checkpoint's time and values. A damaged one has neither."""
        checkpoint = mapping(self._try_reading(self._database.checkpoint, self._thread, id, self._namespaces[id]))
        return parse_time(checkpoint.get("ts")), mapping(checkpoint, "channel_values")

    def _updates(self, id: str, values: dict[str, Any]) -> list[tuple[bool, list[Any]]]:
        """Return a checkpoint's changes, each as whether it replaces the state, and its messages.

        A DeltaChannel keeps only what was written after the checkpoint before. Those writes also mend a damaged
        checkpoint.
        """
        if isinstance(messages := values.get(self._channel), list):
            return [(True, messages)]
        return [
            _parse_write(self._try_reading(self._database.decode, *write)) for write in self._writes[self._parents[id]]
        ]

    def _try_reading(self, read: Callable[..., Any], *arguments: Any) -> Any:
        """Call `read`. If it fails, note the fault and return None."""
        try:
            return read(*arguments)
        except BAD_DATA_ERRORS as error:
            self._faults[arguments] = error
            return None


def _parse_write(value: Any) -> tuple[bool, list[Any]]:
    """Return whether a write replaces the state, and its messages."""
    match value:
        case {"__overwrite__": list(messages)} | {"value": list(messages)}:
            return True, messages
        case [str(), str()] if holds_messages([value]):
            return False, [value]
        case list():
            return False, value
    return False, [value] if isinstance(value, dict | str) else []


def _all_messages(updates: list[tuple[bool, list[Any]]]) -> list[Any]:
    """Return the messages of all of a checkpoint's updates, as one list."""
    return [message for _is_state, messages in updates for message in messages]


def _memory_lab_thread(entry: dict[str, Any], checkpoints: list[dict[str, Any]]) -> Conversation | None:
    """Read one of Memory Lab's own threads from its records, which also hold its tools and a fork's beginning."""
    texts = (mapping(checkpoint, "channel_values").get("record") for checkpoint in checkpoints)
    records = {record.sequence: record for record in map(Record.model_validate_json, filter(None, texts))}
    if sorted(records) != list(range(len(records))):
        raise InputError(_("Some of this thread's checkpoints are missing from the database."))
    transcript = Transcript(records[sequence] for sequence in sorted(records))
    if not transcript.turns:
        return None
    script = script_of(SimpleNamespace(**entry), transcript)
    return Conversation(0, script.model_copy(update={"thread": entry["id"]}))
