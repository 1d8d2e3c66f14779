"""Gives each record, table or text of a file to the format that claims it, and reports the records that none does."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

from memory_core.errors import InputError
from memory_core.logs.columns import Columns
from memory_core.logs.doubts import Lines, is_mostly_unread, lines_in, lines_read, may_lack_prompts
from memory_core.logs.fields import keys_of, mappings
from memory_core.logs.formats import Evidence, Format, claiming_format, is_whole_conversation
from memory_core.logs.formats.langgraph import with_state_field_names
from memory_core.logs.formats.message_lists import holds_messages, is_message
from memory_core.logs.formats.request_logs import FIELD_NAMES
from memory_core.logs.formats.rows import read_rows
from memory_core.logs.formats.unexplained import give_speakers_sides, records_as_sheet, unknown_speakers
from memory_core.logs.reading import Contents, Conversation, DataKind, MessageLog
from memory_core.logs.refusals import (
    BAD_DATA_ERRORS,
    attempt,
    error_at,
    nothing_recorded,
    unknown_record,
    unreadable_kind,
)
from memory_core.logs.speakers import role_of
from memory_core.text.language import _, labelled, ngettext

_SAMPLE_RECORDS = 200
"""How many records are looked at to judge a whole file."""


def read_file_data(data_kind: DataKind, data: Any, columns: Columns | None = None) -> Contents:
    """Read a file's data, by the formats that claim it.

    Args:
        data_kind: What the container found in the file: records, rows, text or databases.
        data: Those records, rows, text or databases.
        columns: What the user said about the file's columns or speakers.
    """
    if data_kind == "records":
        return _read_records(data, columns)
    format = claiming_format(data_kind, [data])
    assert format, "A container holds only what some format reads."
    contents: Contents = format.reads(data, columns) if data_kind == "text" else format.reads(data)
    return contents


def _read_records(documents: list[Any], columns: Columns | None) -> Contents:
    """Read records by their formats. When none can be read, they may be a table or have people's names as speakers."""
    if columns:
        names_only_speakers = columns == Columns(user=columns.user, assistant=columns.assistant)
        are_renamed = names_only_speakers and give_speakers_sides(documents, columns)
        if not are_renamed and (sheet := records_as_sheet(documents, columns)):
            return read_rows(sheet)
    contents = _RecordReader(documents).read_all()
    if any(isinstance(item, MessageLog) or item.script for item in contents.items):
        return contents
    # The keys of records are always a header, even when the columns were chosen by number.
    with_header = columns and replace(columns, header=True)
    if not contents.formats and (sheet := records_as_sheet(documents, with_header)):
        return read_rows(sheet)
    if question := unknown_speakers(documents):
        raise question
    return contents


def logs_in(record: Any) -> list[MessageLog]:
    """Read one record by itself, which is enough to tell which conversation it belongs to."""
    with suppress(*BAD_DATA_ERRORS):
        if series := _series_format([record]):
            return [item for item in series.reads([record]) if isinstance(item, MessageLog)]
        if format := claiming_format("record", [record], Evidence.SHAPE):
            return [format.reads(record)]
    return []


class _RecordReader:
    """Gives each record of a file to the format that claims it, or reports it. No record decides another's format.

    A record is one of three things. It may be part of a *series*, such as a line of a transcript or a span of a trace.
    It may be *standalone*: a whole conversation or request. Otherwise it is *loose*, such as one message or one turn.

    Attributes:
        contents: The result so far.
        waiting: The records that have not been read yet, by their numbers from 1.
        items: The logs and conversations, by the number of the first record that went into them.
        absorbed: The numbers of the unclaimed records that turned out to belong to a series.
        logged_lines: The lines of text in the records.
        read_lines: The lines of text in what was read. Far fewer than were logged means that the file was misread.
    """

    def __init__(self, documents: list[Any]) -> None:
        self.contents = Contents([], [])
        self.waiting = dict(enumerate(map(with_state_field_names, _split_into_records(documents, self.contents)), 1))
        self.items: dict[int, list[MessageLog | Conversation]] = {}
        self.absorbed: set[int] = set()
        self.logged_lines: Lines = {}
        self.read_lines: Lines = {}

    def read_all(self) -> Contents:
        """Read the series, then loose messages or turns, then the records that are each a conversation."""
        claimed: dict[Format, dict[int, Any]] = defaultdict(dict)
        for number in list(self.waiting):
            if format := _series_format([self.waiting[number]]):
                claimed[format][number] = self.waiting.pop(number)
        standalone = {number for number, record in self.waiting.items() if _is_readable_alone(record)}
        for format, records in claimed.items():
            self._read_series(format, records, standalone, is_only_series=len(claimed) == 1)
        self.waiting = {number: self.waiting[number] for number in sorted(self.waiting.keys() - self.absorbed)}
        standalone &= {number for number, record in self.waiting.items() if not isinstance(record, InputError)}

        loose = [number for number in self.waiting if number not in standalone]
        self._read_loose_records(loose, is_whole_file=not (standalone or self.items))
        if self.items:
            self._skip_with_warning([number for number in self.waiting if number not in standalone])

        self._read_one_by_one()
        self.contents.items = [item for number in sorted(self.items) for item in self.items[number]]
        self.contents.is_mostly_unread = is_mostly_unread(self.logged_lines, self.read_lines)
        return self.contents

    def _read_series(self, format: Format, claimed: dict[int, Any], standalone: set[int], is_only_series: bool) -> None:
        """Read a series' records along with the unclaimed ones, since only some of its lines bear its mark.

        Args:
            format: The series' format.
            claimed: The records that it claimed, by their numbers.
            standalone: The numbers of the records that can be read by themselves. They join only if they share an id.
            is_only_series: Whether no other series claimed any record of the file.
        """
        ids = {id for record in claimed.values() for id in _id_values(record)}
        offered = {
            number: record
            for number, record in self.waiting.items()
            if isinstance(record, dict)
            and not is_whole_conversation(record)
            and (number not in standalone or ids & _id_values(record))
        }
        records = dict(sorted((claimed | offered).items()))
        items = self._read_without_bad_records(format, records)
        has_other_conversations = any(not isinstance(self.waiting[number], InputError) for number in standalone)
        is_whole_file = is_only_series and not has_other_conversations and not holds_messages([*offered.values()])
        has_messages = any(isinstance(item, Conversation) or item.entries for item in items)
        # A file of nothing but records without messages may still complete the records of another file.
        if not has_messages and not (items and is_whole_file):
            error = nothing_recorded(_(str(format.label)))
            if is_whole_file:
                raise error
            self.waiting |= {number: error_at(_("record {number}", number=number), error) for number in claimed}
            return
        _add_label(format, records, self.contents)
        self.items[min(claimed)] = items
        read = lines_read(items)
        self.absorbed |= _records_belonging_to_series(records, claimed.keys() & records.keys(), ids, items, read)
        self.read_lines |= read
        self.logged_lines |= lines_in(list(records.values())) if may_lack_prompts(items) else read

    def _read_without_bad_records(self, format: Format, records: dict[int, Any]) -> list[MessageLog | Conversation]:
        """Read a series. If that fails, remove each record that fails by itself, note its error, and read the rest."""
        items: list[MessageLog | Conversation] | Conversation = attempt(format.reads, list(records.values()))
        if not isinstance(items, Conversation):
            return items
        for number, record in list(records.items()):
            if isinstance(failure := attempt(format.reads, [record]), Conversation):
                self.waiting[number] = InputError(labelled(_("record {number}", number=number), failure.error))
                del records[number]
        return list(format.reads(list(records.values())))

    def _read_loose_records(self, numbers: list[int], is_whole_file: bool) -> None:
        """Read records that are single messages or, if they are all that the file has, single turns."""
        records = [self.waiting[number] for number in numbers]
        if not (format := claiming_format("loose", [records], Evidence.GUESS if is_whole_file else Evidence.SHAPE)):
            return
        are_messages = format.evidence is Evidence.SHAPE
        if are_messages:
            # A message that lacks only its speaker stays, and is reported. Without it, two would run together.
            numbers = [
                number
                for number, record in zip(numbers, records, strict=True)
                if is_message(record) or "content" in keys_of(record)
            ]
        records = [self.waiting.pop(number) for number in numbers]
        contents = format.reads(records)
        self.contents.formats += contents.formats
        self.items[numbers[0]] = contents.items
        if are_messages:
            self.logged_lines |= lines_in(records)
            self.read_lines |= lines_read(contents.items)

    def _skip_with_warning(self, numbers: list[int]) -> None:
        """Leave out records that fit nowhere, with a warning that names the first."""
        if not (records := [self.waiting.pop(number) for number in numbers]):
            return
        self.logged_lines |= lines_in(records)
        if not isinstance(cause := records[0], InputError):
            cause = error_at(_("record {number}", number=numbers[0]), unknown_record(cause))
        self.contents.warnings.append(
            ngettext(
                "{n} line was skipped, so a message may be missing: {cause}",
                "{n} lines were skipped, so messages may be missing. The first: {cause}",
                len(records),
                cause=cause,
            )
        )

    def _read_one_by_one(self) -> None:
        """Read each remaining record as a conversation, and tally the lines of an even sample of them."""
        stride = len(self.waiting) // _SAMPLE_RECORDS + 1
        for place, number in enumerate(list(self.waiting)):
            record = self.waiting.pop(number)  # Let go once it is read, as it takes more memory than its script.
            item = attempt(_read_record, record, self.contents)
            self.items[number] = [item]
            if place % stride == 0:
                self._tally_lines(record, item)

    def _tally_lines(self, record: Any, item: MessageLog | Conversation) -> None:
        """Note the lines that a record holds, and those that were read from it."""
        read = lines_read([item])
        self.read_lines |= read
        if isinstance(item, Conversation):  # A script is its own reading, so only a failure leaves lines unread.
            self.logged_lines |= {} if item.script else lines_in(record)
        elif item.other_fields is None:  # A chat app's export, which holds much that was never sent.
            self.logged_lines |= read
        else:
            reported = set(item.other_fields)  # Such as a benchmark's answers. A note names these fields.
            fields = record.items() if isinstance(record, dict) else [("", record)]
            self.logged_lines |= lines_in({key: value for key, value in fields if key.strip().lower() not in reported})


def _records_belonging_to_series(
    records: dict[int, Any], claimed: set[int], ids: set[str], items: list[MessageLog | Conversation], read: Lines
) -> set[int]:
    """Return the numbers of the unclaimed records that are a series' own messages or bookkeeping.

    Args:
        records: All that the series was given, by their numbers.
        claimed: The numbers of those that bear its mark.
        ids: The ids in the claimed records.
        items: What the series read.
        read: The lines of text in those items.
    """
    unclaimed = {number: lines_in(records[number]) for number in records.keys() - claimed}
    belonging = {number for number, lines in unclaimed.items() if not read.keys().isdisjoint(lines)}
    series_keys = {key for number in claimed | belonging for key in records[number]}
    takes_messages = bool(belonging) or all(isinstance(item, Conversation) for item in items)
    for number, lines in unclaimed.items():
        record = records[number]
        if is_message(record) and role_of(record.get("type")) != "system":
            has_mostly_series_keys = 2 * len(record.keys() & series_keys) > len(record)
            belongs = takes_messages and ("type" in record or has_mostly_series_keys)
        else:  # Bookkeeping has no words, or goes by the series' ids or types.
            has_series_type = "type" in record and (takes_messages or "type" in series_keys)
            belongs = not lines or has_series_type or not ids.isdisjoint(_id_values(record))
        if belongs:
            belonging.add(number)
    return belonging


def _id_values(record: dict[str, Any]) -> set[str]:
    """Return the values of a record's fields whose names end in "id"."""
    return {value for key, value in record.items() if key.lower().endswith("id") and value and isinstance(value, str)}


def _split_into_records(documents: list[Any], contents: Contents) -> list[Any]:
    """Return a file's records. It holds one, a list of them, one a line, a list under some key, or records by id."""
    if len(documents) != 1:
        return documents
    top = documents[0] = with_state_field_names(documents[0])
    if isinstance(top, dict) and not _series_format([top]):
        for key, value in top.items():
            rows = mappings(value[:_SAMPLE_RECORDS]) if isinstance(value, list) else []
            is_series = _series_format(rows) and key not in ("messages", "choices")
            if is_series or (any(map(_is_readable_alone, rows)) and not _is_readable_alone(top)):
                contents.left_out.name("field", (other for other in top if other != key))
                return list(value)
        if keyed := _records_keyed_by_id(top):
            return keyed
        for key, value in top.items():
            if isinstance(value, dict) and not _is_readable_alone(top) and (keyed := _records_keyed_by_id(value)):
                contents.left_out.name("field", (other for other in top if other != key))
                return keyed
    if isinstance(top, list):
        return [{"turns": top}] if top and all(isinstance(item, str) for item in top) else top
    return documents


def _records_keyed_by_id(by_id: dict[str, Any]) -> list[Any]:
    """Return the conversations of a mapping from ids to conversations, each with its id, or none for other data."""
    values = list(by_id.values())[:_SAMPLE_RECORDS]
    if unreadable_kind(by_id) or sum(map(_is_readable_alone, values)) <= len(values) / 2:
        return []
    is_one_record = _is_readable_alone(by_id) and (len(by_id) == 1 or any(key.lower() in FIELD_NAMES for key in by_id))
    if is_one_record:
        return []
    records = {id: value if isinstance(value, dict) else {"messages": value} for id, value in by_id.items()}
    return [{"title": id} | ({} if "turns" in record else {"thread_id": id}) | record for id, record in records.items()]


def _series_format(records: list[Any]) -> Format | None:
    """Return the series format that claims any of the first records."""
    return claiming_format("series", mappings(records[:_SAMPLE_RECORDS]))


def _is_readable_alone(record: Any) -> bool:
    """Return whether a record is a conversation or a request by itself."""
    if not isinstance(record, dict | list):
        return False
    return "turns" in keys_of(record) or bool(claiming_format("record", [record], Evidence.SHAPE))


def _read_record(record: Any, contents: Contents) -> MessageLog | Conversation:
    """Read one record by the format that claims it, and note that format and any unread fields in `contents`."""
    if isinstance(record, InputError):
        raise record
    if not (format := claiming_format("record", [record])):
        raise unknown_record(record)
    _add_label(format, record, contents)
    item: MessageLog | Conversation = format.reads(record)
    if isinstance(item, MessageLog) and item.other_fields is not None:
        contents.left_out.name("field", item.other_fields)
    return item


def _add_label(format: Format, part: Any, contents: Contents) -> None:
    """Note a format's name for people. A name that depends on the record is worked out only for the first ones."""
    if isinstance(format.label, str):
        contents.formats.append(_(format.label))
    elif len(contents.formats) < _SAMPLE_RECORDS:
        contents.formats.append(format.label(part))
