"""The threads in a LangGraph checkpoint database. Stored objects are read as plain data, and none is ever built."""

import json
from collections import defaultdict
from functools import lru_cache
from typing import Any, Protocol

import ormsgpack

from memory_core.errors import InputError
from memory_core.logs.readers.fields import label, mapping
from memory_core.logs.readers.langgraph_states import History, path_to
from memory_core.logs.readers.left_out import quoted
from memory_core.logs.readers.log import MessageLog
from memory_core.logs.readers.messages import holds_messages
from memory_core.logs.readers.reading import Contents, Conversation, attempt
from memory_core.logs.readers.times import time_of
from memory_core.logs.readers.turns import conversation_of
from memory_core.text.language import _

_SNAPSHOT = 7


class Database(Protocol):
    """The checkpoints of the root graphs. A sub-agent's have a namespace, and are not the conversation."""

    def threads(self) -> list[str]: ...

    def parents(self, thread: str) -> dict[str, str]: ...

    def checkpoint(self, thread: str, id: str) -> dict[str, Any]:
        """With its channel_values."""

    def writes(self, thread: str, channel: str) -> list[tuple[str, str, bytes]]:
        """The checkpoint's id, the encoding and the value, in the order that they were applied."""

    def catalogue_entry(self, thread: str) -> Any:
        """What this app keeps about a thread of its own."""


class Decoder:
    def __init__(self) -> None:
        # Every checkpoint repeats the messages of the one before.
        self._extension = lru_cache(maxsize=20_000)(self._fields)

    def __call__(self, encoding: str, data: bytes | str | None) -> Any:
        if encoding in ("null", "empty", "bytes", "bytearray") or data is None:
            return None
        if encoding == "json":
            return json.loads(data)
        if encoding != "msgpack" or isinstance(data, str):
            raise InputError(
                _("it is stored as {encoding}. Pickled or encrypted data is not read.", encoding=quoted(encoding))
            )
        return ormsgpack.unpackb(data, ext_hook=self._extension, option=ormsgpack.OPT_NON_STR_KEYS)

    def _fields(self, code: int, data: bytes) -> Any:
        """An object is stored as its module, its class and its fields."""
        value = self("msgpack", data)
        return value if code == _SNAPSHOT else value[2] if isinstance(value, list) and len(value) > 2 else None


def read_threads(database: Database, decode: Decoder) -> list[MessageLog | Conversation]:
    found = (
        attempt(_thread, database, decode, thread, place=_("thread {id}", id=quoted(thread)))
        for thread in database.threads()
    )
    return [conversation for conversation in found if conversation]


def contents_of(items: list[MessageLog | Conversation]) -> Contents:
    return Contents([_("LangGraph checkpoints")], items)


def _thread(database: Database, decode: Decoder, thread: str) -> Conversation | None:
    parents = database.parents(thread)
    if (entry := mapping(database.catalogue_entry(thread))).keys() >= {"head", "strategy", "system"}:
        return _own_thread(entry, [database.checkpoint(thread, id) for id in path_to(entry["head"], parents)])
    path = path_to(max(parents), parents)
    last = mapping(database.checkpoint(thread, path[-1]), "channel_values")
    named = (name for name, value in last.items() if holds_messages(value) and not name.startswith("__"))
    channel = "messages" if "messages" in last else next(named, "messages")
    writes = defaultdict(list)
    for id, encoding, data in database.writes(thread, channel):
        writes[id].append((encoding, data))
    history, parent = History(thread), ""
    for id in path:
        checkpoint = database.checkpoint(thread, id)
        values = mapping(checkpoint, "channel_values")
        history.add_summary(values)
        if isinstance(messages := values.get(channel), list):
            history.add_state(messages)
        else:  # A DeltaChannel keeps only what was written after the checkpoint before.
            for write in writes[parent]:
                _add_write(history, decode(*write))
        history.stamp(time_of(checkpoint.get("ts")))
        history.log.title, parent = label(values.get("title")) or thread, id
    if not history.log.entries:
        fields = [name for name in last if not name.startswith(("__", "branch:"))]
        raise InputError(_("its state holds no list of messages. Its fields are {keys}.", keys=quoted(*fields) or "''"))
    return conversation_of(history.log)


def _add_write(history: History, value: Any) -> None:
    match value:
        case {"__overwrite__": list(messages)} | {"value": list(messages)}:
            history.add_state(messages)
        case [str(), str()] if holds_messages([value]):
            history.add_write([value])
        case list():
            history.add_write(value)
        case dict() | str():
            history.add_write([value])


def _own_thread(entry: dict[str, Any], checkpoints: list[dict[str, Any]]) -> Conversation | None:
    """This app's records also hold the system prompt, the tools and what a fork began with."""
    # These import the agent, which no other file needs.
    from memory_core.lab.storage.catalogue import Entry
    from memory_core.logs.from_chat import script_of
    from memory_core.records.record import Record
    from memory_core.records.transcript import Transcript

    texts = (mapping(checkpoint, "channel_values").get("record") for checkpoint in checkpoints)
    records = {record.sequence: record for record in map(Record.model_validate_json, filter(None, texts))}
    if sorted(records) != list(range(len(records))):
        raise InputError(_("Some of this thread's checkpoints are missing from the database."))
    transcript = Transcript(records[sequence] for sequence in sorted(records))
    if not transcript.turns:
        return None
    return Conversation(0, script_of(Entry(**entry), transcript).model_copy(update={"thread": entry["id"]}))
