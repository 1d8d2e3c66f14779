"""JSON or YAML data: finds the records in it, and the reader for each."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.readers.chatgpt import read_chatgpt
from memory_core.logs.readers.claude import read_claude
from memory_core.logs.readers.claude_code import is_wrapped, read_wrapped
from memory_core.logs.readers.codex import is_codex, read_codex
from memory_core.logs.readers.fields import label
from memory_core.logs.readers.gemini_cli import is_gemini_cli, is_prompt_list, read_gemini_cli
from memory_core.logs.readers.langfuse import is_langfuse, read_langfuse
from memory_core.logs.readers.langgraph_states import is_state, read_states, with_names
from memory_core.logs.readers.langsmith import is_langsmith, read_langsmith
from memory_core.logs.readers.locomo import is_locomo, read_locomo
from memory_core.logs.readers.log import MessageLog
from memory_core.logs.readers.logged_record import LoggedRecord
from memory_core.logs.readers.messages import format_of, holds_messages, is_message, read_messages
from memory_core.logs.readers.otel import is_otel, read_otel
from memory_core.logs.readers.reading import Contents, Conversation, attempt
from memory_core.logs.readers.roles import is_conversation_id
from memory_core.logs.readers.script_data import parse_script
from memory_core.logs.readers.turns import conversation_of
from memory_core.logs.readers.unknown import nothing_recorded, unknown_record
from memory_core.logs.script import Script, ScriptTurn
from memory_core.text.language import N_, _, ngettext

_Fields = dict[str, Any]
# In these formats a record means little alone, so one reader takes all of a file's.
_SERIES: dict[str, tuple[Callable[[_Fields], bool], Callable[[list[_Fields]], list[MessageLog | Conversation]]]] = {
    N_("LangSmith runs"): (is_langsmith, read_langsmith),
    N_("Langfuse traces"): (is_langfuse, read_langfuse),
    N_("OpenTelemetry spans"): (is_otel, read_otel),
    N_("LangGraph states"): (is_state, read_states),
    N_("Codex transcript"): (is_codex, read_codex),
    N_("Gemini CLI transcript"): (is_gemini_cli, read_gemini_cli),
    N_("coding agent's transcript"): (is_wrapped, read_wrapped),
}
_SAMPLE = 200


def read_records(documents: list[Any]) -> Contents:
    contents = Contents([], [])
    records = _records(documents, contents)
    records[:] = map(with_names, records)
    if name := _series(records):
        contents.formats.append(_(name))
        if errors := [record for record in records if isinstance(record, InputError)]:
            contents.warnings.append(
                ngettext(
                    "{n} line was skipped, so a message may be missing: {cause}",
                    "{n} lines were skipped, so messages may be missing. The first: {cause}",
                    len(errors),
                    cause=errors[0],
                )
            )
        contents.items = _SERIES[name][1]([record for record in records if isinstance(record, dict)])
        if not contents.items:
            raise nothing_recorded(_(name))
    elif is_prompt_list(records):
        raise unknown_record(records[0])
    elif not any(map(_is_record, records)) and (loose := _loose(records, contents)):
        contents.items = loose
    else:
        # Each record is let go once it is read, as the data takes more memory than its script.
        records.reverse()
        while records:
            contents.items.append(attempt(_read_record, records.pop(), contents))
    return contents


def _records(documents: list[Any], contents: Contents) -> list[Any]:
    """A file holds one record, a list of them, one a line, or such a list under some key."""
    if len(documents) != 1:
        return documents
    top = with_names(documents[0])
    documents[0] = top
    if isinstance(top, dict) and not _series([top]):
        for key, value in top.items():
            rows = [item for item in value[:_SAMPLE] if isinstance(item, dict)] if isinstance(value, list) else []
            if (_series(rows) and key not in ("messages", "choices")) or (
                any(map(_is_record, rows)) and not _is_record(top)
            ):
                contents.left_out.name("field", (other for other in top if other != key))
                return list(value)
    if isinstance(top, list):
        return [{"turns": top}] if top and all(isinstance(item, str) for item in top) else top
    return documents


def _series(records: list[Any]) -> str:
    sample = [record for record in records[:_SAMPLE] if isinstance(record, dict)]
    # A record with its own list of messages is whole, whatever else it has in common with a trace.
    sample = [
        one for one in sample if is_gemini_cli(one) or not ("turns" in one or holds_messages(one.get("messages")))
    ]
    return next((name for name, (matches, _read) in _SERIES.items() if any(map(matches, sample))), "")


def _loose(records: list[Any], contents: Contents) -> list[MessageLog | Conversation]:
    """Messages or turns that stand in the file one by one."""
    is_messages = any(map(is_message, records))
    if not is_messages and not any(map(_is_turn, records)):
        return []
    for item in records:
        if isinstance(item, InputError):
            raise item
    if not is_messages:
        return [attempt(_read_record, {"turns": records}, contents)]
    contents.formats.append(format_of(records))
    key = next(filter(is_conversation_id, records[0]), None) if isinstance(records[0], dict) else None
    groups: dict[str, list[Any]] = {}
    current = ""
    for message in records:
        if isinstance(message, dict) and message.get(key) is not None:
            current = label(message[key])
        groups.setdefault(current, []).append(message)
    return [attempt(_read_messages, *group) for group in groups.items()]


def _is_turn(item: Any) -> bool:
    """Other logs have a "user" too, among many fields that a turn has not."""
    keys = _keys(item)
    return "user" in keys and len(keys - set(ScriptTurn.model_fields)) <= 1 + ("assistant" in keys) * len(keys)


def _read_messages(thread: str, messages: list[Any]) -> Conversation:
    return conversation_of(MessageLog(read_messages(messages), thread=thread))


def _is_record(value: Any) -> bool:
    if not isinstance(value, dict | list):
        return False
    is_export = _keys(value) & {"turns", "mapping", "chat_messages"} or (isinstance(value, dict) and is_locomo(value))
    return bool(is_export or LoggedRecord(value).messages)


def _read_record(record: Any, contents: Contents) -> MessageLog | Conversation:
    if isinstance(record, InputError):
        raise record
    keys = _keys(record)
    if "mapping" in keys:
        contents.formats.append(_("ChatGPT export"))
        return conversation_of(read_chatgpt(record))
    if "chat_messages" in keys:
        contents.formats.append(_("Claude export"))
        return conversation_of(read_claude(record))
    if keys and is_locomo(record):
        contents.formats.append("LoCoMo")
        contents.left_out.name(
            "field",
            [key for key in record if key not in ("conversation", "sample_id")] if "conversation" in record else [],
        )
        return conversation_of(read_locomo(record))
    if (logged := LoggedRecord(record)).messages:
        if len(contents.formats) < _SAMPLE:
            contents.formats.append(logged.format)
        log = logged.log()
        contents.left_out.name("field", logged.other_fields())
        return log
    if keys and "messages" not in keys and _sets_out_to_be_a_script(record, keys):
        contents.formats.append(_("script"))
        return Conversation(0, parse_script(record))
    raise unknown_record(record)


def _sets_out_to_be_a_script(record: _Fields, keys: set[str]) -> bool:
    lists = (value for value in record.values() if isinstance(value, list))
    has_turns = any(_keys(item) and _keys(item) <= set(ScriptTurn.model_fields) for items in lists for item in items)
    return has_turns or keys <= set(Script.model_fields) or bool(get_close_matches("turns", keys, 1, 0.75))


def _keys(value: object) -> set[str]:
    return {key.strip().lower() for key in value} if isinstance(value, dict) else set()
