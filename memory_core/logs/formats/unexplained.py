"""Reads JSON records that no format claims, with the user's help: as a table, or with people's names as speakers."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.columns import Columns, NeedsColumns, Preview, ask_for_speakers, speaker_key
from memory_core.logs.containers.headers import find_header, settle_header
from memory_core.logs.containers.sheets import SAMPLE_ROWS, Sheet
from memory_core.logs.fields import as_text, first, mappings
from memory_core.logs.refusals import require_all, unreadable_kind
from memory_core.logs.script_data import json_text
from memory_core.logs.speakers import role_of
from memory_core.text.language import _

_SPEAKER_KEYS = ("role", "from", "sender", "speaker", "author")
_TEXT_KEYS = ("content", "value", "text", "message")
_MAX_DEPTH = 5


def records_as_sheet(documents: list[Any], columns: Columns | None) -> Sheet | None:
    """Return records of plain values as a table, or None for other data.

    Raises:
        NeedsColumns: If it is a table whose columns have to be chosen.
        InputError: If it is a table with a line that cannot be parsed, which would silently shorten a conversation.
    """
    listed = _listed_records(documents)
    records = [record for record in listed if not isinstance(record, InputError)]
    if not records or not all(isinstance(record, dict) for record in records):
        return None
    first_records = records[:SAMPLE_ROWS]
    names = list(dict.fromkeys(key for record in first_records for key in record))
    text_keys = [key for key in names if any(isinstance(record.get(key), str) for record in first_records)]
    holds_lists = any(map(mappings, records[0].values()))
    has_header = find_header([names], columns) is not None
    if len(names) < 2 or not text_keys or (holds_lists and not has_header):
        return None
    if columns:
        is_table = columns.header or has_header
    else:
        is_table = len(records) > 1 and len(text_keys) > 1 and not holds_lists and not unreadable_kind(records[0])
    if not is_table:
        return None
    require_all(listed)
    rows = [names, *([_cell(record.get(name)) for name in names] for record in records)]
    return Sheet(_("table of records"), rows, settle_header(rows[:SAMPLE_ROWS], columns))


def give_speakers_sides(documents: list[Any], columns: Columns) -> bool:
    """Replace each speaker's name with "user" or "assistant". Return False if none of the named ones speaks."""
    messages = list(_spoken_messages(documents))
    if columns.named_speakers.isdisjoint(speaker_key(as_text(message[key])) for message, key in messages):
        return False
    for message, key in messages:
        message[key] = columns.role_of(as_text(message[key])) or message[key]
    return True


def unknown_speakers(documents: list[Any]) -> NeedsColumns | None:
    """Return the question to ask about records whose messages have people's names, or None if they have not."""
    rows = [[as_text(message[key]), first(message, *_TEXT_KEYS)] for message, key in _spoken_messages(documents)]
    speakers = Counter(speaker for speaker, _text in rows)
    if len(speakers) < 2 or all(map(role_of, speakers)):
        return None
    return ask_for_speakers(
        [name for name, _count in speakers.most_common()], Preview(rows[:SAMPLE_ROWS], is_table=False)
    )


def _listed_records(documents: list[Any]) -> list[Any]:
    """Return the lines of a file, the list that it holds, or the only list of records under one of its keys."""
    match documents:
        case [list(records)]:
            return records
        case [dict(top)] if len(lists := list(filter(mappings, top.values()))) == 1 and not unreadable_kind(top):
            return list(lists[0])
    return documents


def _cell(value: Any) -> str:
    """Write a record's value as a table's cell."""
    return "" if value is None else json_text(value)


def _spoken_messages(value: Any, depth: int = 0) -> Iterator[tuple[dict[str, Any], str]]:
    """Yield each mapping that has a speaker and a text, with the key of its speaker."""
    if isinstance(value, dict):
        key = next((key for key in _SPEAKER_KEYS if as_text(value.get(key))), None)
        if key and isinstance(first(value, *_TEXT_KEYS), str):
            yield value, key
            return
        value = list(value.values())
    for item in value if isinstance(value, list) and depth < _MAX_DEPTH else ():
        yield from _spoken_messages(item, depth + 1)
