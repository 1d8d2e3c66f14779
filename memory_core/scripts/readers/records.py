"""JSON or YAML data: finds the records in it, and the reader for each."""

from collections.abc import Callable
from functools import partial
from typing import Any

from memory_core.errors import InputError
from memory_core.scripts.readers.chatgpt import read_chatgpt
from memory_core.scripts.readers.claude import read_claude
from memory_core.scripts.readers.logged_record import LoggedRecord
from memory_core.scripts.readers.messages import is_message
from memory_core.scripts.readers.reading import Conversation, Reading, attempt, named, quoted
from memory_core.scripts.readers.roles import is_conversation_id
from memory_core.scripts.readers.script_data import parse_script
from memory_core.scripts.script import Script, ScriptTurn

_Reader = Callable[[int], Conversation]


def read_records(documents: list[Any]) -> Reading:
    other_fields: list[str] = []
    formats, conversations = [], []
    for number, record in enumerate(_records(documents, other_fields), 1):
        name, read = _reader(record, other_fields)
        formats += [name] if name else []
        conversations.append(attempt(number, read))
    return Reading(" and ".join(dict.fromkeys(formats)), tuple(conversations), named("other field(s)", other_fields))


def _records(documents: list[Any], other_fields: list[str]) -> list[Any]:
    """A file holds one record, a list of them, one a line, or such a list under some key."""
    if len(documents) == 1 and isinstance(top := documents[0], dict) and not _is_record(top):
        for key, value in top.items():
            if isinstance(value, list) and any(isinstance(item, dict) and _is_record(item) for item in value):
                other_fields += [other for other in top if other != key]
                return value
    if len(documents) == 1 and isinstance(documents[0], list):
        documents = documents[0]
        if documents and all(isinstance(item, str) for item in documents):
            return [{"turns": documents}]
    if any(isinstance(item, dict | list) and _is_record(item) for item in documents):
        return documents
    is_turns = any(isinstance(item, dict) and "user" in _keys(item) for item in documents)
    if (is_messages := any(map(is_message, documents))) or is_turns:
        for item in documents:
            if isinstance(item, InputError):
                raise item
        return _by_conversation(documents) if is_messages else [{"turns": documents}]
    return documents


def _by_conversation(messages: list[Any]) -> list[list[Any]]:
    key = next(filter(is_conversation_id, messages[0]), None) if isinstance(messages[0], dict) else None
    groups: dict[str, list[Any]] = {}
    current = ""
    for message in messages:
        if isinstance(message, dict) and message.get(key) is not None:
            current = str(message[key])
        groups.setdefault(current, []).append(message)
    return list(groups.values())


def _is_record(value: Any) -> bool:
    return bool(_keys(value) & {"turns", "mapping", "chat_messages"} or LoggedRecord(value).messages)


def _reader(record: Any, other_fields: list[str]) -> tuple[str, _Reader]:
    keys = _keys(record)
    if "mapping" in keys:
        return "ChatGPT export", lambda number: read_chatgpt(record).finish(number)
    if "chat_messages" in keys:
        return "Claude export", lambda number: read_claude(record).finish(number)
    if (log := LoggedRecord(record)).messages:
        other_fields += log.other_fields
        return log.format, lambda number: log.transcript().finish(number)
    if "messages" not in keys and (keys & set(Script.model_fields) or any(_holds_turns(record, k) for k in keys)):
        return "script", lambda number: Conversation(number, parse_script(record))
    return "", partial(_refuse, record)


def _holds_turns(record: dict[str, Any], key: str) -> bool:
    value = record.get(key)
    return isinstance(value, list) and any(_keys(item) & set(ScriptTurn.model_fields) for item in value)


def _refuse(record: Any, number: int) -> Conversation:
    if isinstance(record, InputError):
        raise record
    found = f" among the keys {quoted(*record)}" if isinstance(record, dict) and record else ""
    raise InputError(
        f"found no conversation{found}. Expected a script's 'turns', "
        "or a list of messages between a user and an assistant, each with a 'role' and 'content'."
    )


def _keys(value: object) -> set[str]:
    return {key.strip().lower() for key in value} if isinstance(value, dict) else set()
