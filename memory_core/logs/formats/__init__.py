"""The second stage: every format, with what it claims and how it reads.

A new format is one file here, one row in FORMATS and one example in tests/logs/formats.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

from memory_core.errors import InputError
from memory_core.logs.columns import Columns
from memory_core.logs.doubts import Lines, is_mostly_unread, lines_in, lines_read, may_lack_prompts
from memory_core.logs.fields import keys_of, mappings
from memory_core.logs.formats.chat_exports import (
    is_chatgpt,
    is_claude,
    is_locomo,
    read_chatgpt,
    read_claude,
    read_locomo,
)
from memory_core.logs.formats.claude_code import is_wrapped, read_wrapped
from memory_core.logs.formats.codex import is_codex, read_codex
from memory_core.logs.formats.gemini_cli import is_gemini_cli, is_prompt_list, read_gemini_cli, refuse_prompt_list
from memory_core.logs.formats.langfuse import is_langfuse, read_langfuse
from memory_core.logs.formats.langgraph import is_state, read_checkpoints, read_states, with_names
from memory_core.logs.formats.langsmith import is_langsmith, read_langsmith
from memory_core.logs.formats.message_lists import holds_messages, is_message, read_loose_messages
from memory_core.logs.formats.otel import is_otel, read_otel
from memory_core.logs.formats.plain_text import read_plain_text
from memory_core.logs.formats.request_logs import FIELD_NAMES, holds_a_request, read_request, request_label
from memory_core.logs.formats.rows import read_rows
from memory_core.logs.formats.unexplained import give_speakers_sides, records_as_sheet, unknown_speakers
from memory_core.logs.reading import Contents, Conversation, Holding, MessageLog
from memory_core.logs.refusals import FAULTS, attempt, known_kind, nothing_recorded, placed, unknown_record
from memory_core.logs.script_files import is_script, is_turn, read_loose_turns, read_script
from memory_core.logs.speakers import role_of
from memory_core.text.language import N_, _, labelled, ngettext

_SAMPLE = 200


class Evidence(IntEnum):
    """What a claim rests on. The surest wins."""

    MARK = 1
    """A field that only this format has."""
    SHAPE = 2
    GUESS = 3


@dataclass(frozen=True)
class Format:
    name: str
    """Also that of its example in tests/logs/formats."""
    unit: Literal["series", "record", "loose", "rows", "text", "databases"]
    """What it claims, and what it reads:
    series: any one record; all that it claims and those that no format does, since one means little alone.
    record: one record; that record.
    loose: the records that are neither a conversation nor part of a series; the same.
    The rest: all that such a container holds."""
    claims: Callable[[Any], bool]
    reads: Callable[..., Any]
    """A record gives a MessageLog or a Conversation, a series a list of them, and the rest the file's Contents.
    A reader of text is also given the user's Columns."""
    label: str | Callable[[Any], str] = ""
    """For people. Contents bring their own."""
    evidence: Evidence = Evidence.MARK


def _as_a_part(claims: Callable[[dict[str, Any]], bool]) -> Callable[[dict[str, Any]], bool]:
    """A message, or a record with its own list of them, is that, whatever else it has in common with a trace."""
    return lambda record: not (_is_whole(record) or record.keys() >= {"role", "content"}) and claims(record)


def _is_whole(record: dict[str, Any]) -> bool:
    return "turns" in record or holds_messages(record.get("messages"))


def _any(claims: Callable[[Any], bool]) -> Callable[[list[Any]], bool]:
    return lambda records: any(map(claims, records))


FORMATS = (
    Format("langsmith", "series", _as_a_part(is_langsmith), read_langsmith, N_("LangSmith runs")),
    Format("langfuse", "series", _as_a_part(is_langfuse), read_langfuse, N_("Langfuse traces")),
    Format("otel", "series", _as_a_part(is_otel), read_otel, N_("OpenTelemetry spans")),
    Format("langgraph-states", "series", _as_a_part(is_state), read_states, N_("LangGraph states")),
    Format("codex", "series", _as_a_part(is_codex), read_codex, N_("Codex transcript")),
    Format("gemini-cli", "series", is_gemini_cli, read_gemini_cli, N_("Gemini CLI transcript")),
    Format("claude-code", "series", _as_a_part(is_wrapped), read_wrapped, N_("coding agent's transcript")),
    Format("chatgpt", "record", is_chatgpt, read_chatgpt, N_("ChatGPT export")),
    Format("claude", "record", is_claude, read_claude, N_("Claude export")),
    Format("locomo", "record", is_locomo, read_locomo, "LoCoMo"),
    Format("requests", "record", holds_a_request, read_request, request_label, Evidence.SHAPE),
    Format("script", "record", is_script, read_script, N_("script"), Evidence.GUESS),
    Format("gemini-cli-prompts", "loose", is_prompt_list, refuse_prompt_list),
    Format("loose-messages", "loose", _any(is_message), read_loose_messages, evidence=Evidence.SHAPE),
    Format("loose-turns", "loose", _any(is_turn), read_loose_turns, evidence=Evidence.GUESS),
    Format("rows", "rows", bool, read_rows, evidence=Evidence.SHAPE),
    Format("plain-text", "text", bool, read_plain_text, evidence=Evidence.GUESS),
    Format("langgraph-checkpoints", "databases", bool, read_checkpoints),
)


def read_held(holding: Holding, held: Any, columns: Columns | None = None) -> Contents:
    """Read what a container holds, by the formats that claim it and with what the user said about it."""
    if holding == "records":
        return _read_records(held, columns)
    format = _claimant(holding, [held])
    assert format, "A container holds only what some format reads."
    contents: Contents = format.reads(held, columns) if holding == "text" else format.reads(held)
    return contents


def _read_records(documents: list[Any], columns: Columns | None) -> Contents:
    """Read records by their formats. When none can be read, they may be a table or have people's names as speakers."""
    if columns:
        names_only_speakers = columns == Columns(user=columns.user, assistant=columns.assistant)
        are_renamed = names_only_speakers and give_speakers_sides(documents, columns)
        if not are_renamed and (sheet := records_as_sheet(documents, columns)):
            return read_rows(sheet)
    contents = _Records(documents).all()
    if any(isinstance(item, MessageLog) or item.script for item in contents.items):
        return contents
    if not contents.formats and (sheet := records_as_sheet(documents, None)):
        return read_rows(sheet)
    if question := unknown_speakers(documents):
        raise question
    return contents


def _claimant(unit: str, parts: list[Any], weakest: Evidence = Evidence.GUESS) -> Format | None:
    """The surest format to claim any of the parts. The table's order settles only a file with two vendors' marks."""
    asked = [format for format in FORMATS if format.unit == unit and format.evidence <= weakest]
    asked.sort(key=lambda format: format.evidence)
    for format in asked:
        with suppress(*FAULTS):
            if any(map(format.claims, parts)):
                return format
    return None


def logs_in(record: Any) -> list[MessageLog]:
    """What one record says by itself, which tells the conversation that it belongs to."""
    with suppress(*FAULTS):
        if series := _series([record]):
            return [item for item in series.reads([record]) if isinstance(item, MessageLog)]
        if format := _claimant("record", [record], Evidence.SHAPE):
            return [format.reads(record)]
    return []


class _Records:
    """Each record goes to the format that claims it, or is reported. None decides the format of another."""

    def __init__(self, documents: list[Any]) -> None:
        self.contents = Contents([], [])
        self.waiting = dict(enumerate(map(with_names, _records(documents, self.contents)), 1))
        self.found: dict[int, list[MessageLog | Conversation]] = {}
        self.taken: set[int] = set()
        self.logged: Lines = {}
        self.read: Lines = {}

    def all(self) -> Contents:
        claimed: dict[Format, list[int]] = defaultdict(list)
        for number, record in self.waiting.items():
            if format := _series([record]):
                claimed[format].append(number)
        parts = {format: {number: self.waiting.pop(number) for number in own} for format, own in claimed.items()}
        for format, own in parts.items():
            self._read_series(format, own, is_only=len(parts) == 1)
        self.waiting = {number: self.waiting[number] for number in sorted(self.waiting.keys() - self.taken)}
        alone = {number for number, record in self.waiting.items() if _stands_alone(record)}
        self._read_loose([number for number in self.waiting if number not in alone], is_all=not (alone or self.found))
        if self.found:
            self._skip([number for number in self.waiting if number not in alone])
        stride = len(self.waiting) // _SAMPLE + 1
        # Each record is let go once it is read, as the data takes more memory than its script.
        for place, number in enumerate(list(self.waiting)):
            record = self.waiting.pop(number)
            self.found[number] = [item := attempt(_read_record, record, self.contents)]
            if not place % stride:
                self._check_record(record, item)
        self.contents.items = [item for number in sorted(self.found) for item in self.found[number]]
        self.contents.is_mostly_unread = is_mostly_unread(self.logged, self.read)
        return self.contents

    def _read_series(self, format: Format, own: dict[int, Any], is_only: bool) -> None:
        """It is also offered the records that nothing claims, since only some of a series' lines bear its mark."""
        ids = {id for record in own.values() for id in _ids(record)}
        offered = {
            number: record
            for number, record in self.waiting.items()
            if isinstance(record, dict) and not _is_whole(record) and (ids & _ids(record) or not _stands_alone(record))
        }
        records = dict(sorted((own | offered).items()))
        if isinstance(items := attempt(format.reads, list(records.values())), Conversation):
            for number, record in list(records.items()):
                if isinstance(alone := attempt(format.reads, [record]), Conversation):
                    self.waiting[number] = InputError(labelled(_("record {number}", number=number), alone.error))
                    del records[number]
            items = format.reads(list(records.values()))
        is_alone = is_only and not (
            any(map(_stands_alone, self.waiting.values())) or holds_messages([*offered.values()])
        )
        # By themselves, records without messages may still complete those of another file.
        if not (items and is_alone) and not any(isinstance(item, Conversation) or item.entries for item in items):
            error = nothing_recorded(_(str(format.label)))
            if is_alone:
                raise error
            self.waiting |= {number: placed(_("record {number}", number=number), error) for number in own}
            return
        _add_label(format, records, self.contents)
        self.found[min(own)] = items
        read = lines_read(items)
        lines = {number: lines_in(records[number]) for number in records.keys() - own.keys()}
        used = {number for number in records if number in own or not read.keys().isdisjoint(lines[number])}
        keys = {key for number in used for key in records[number]}
        takes_messages = len(used) > len(own) or all(isinstance(item, Conversation) for item in items)
        for number, record in ((number, records[number]) for number in lines):
            if is_message(record) and role_of(record.get("type")) != "system":
                is_own = takes_messages and ("type" in record or 2 * len(record.keys() & keys) > len(record))
            else:  # Bookkeeping has no words, or goes by the series' ids or types.
                is_own = (
                    not lines[number]
                    or bool(ids & _ids(record))
                    or ("type" in record and (takes_messages or "type" in keys))
                )
            if is_own or number in used:
                self.taken.add(number)
        self.read |= read
        self.logged |= lines_in(list(records.values())) if may_lack_prompts(items) else read

    def _read_loose(self, numbers: list[int], is_all: bool) -> None:
        records = [self.waiting[number] for number in numbers]
        if not (format := _claimant("loose", [records], Evidence.GUESS if is_all else Evidence.SHAPE)):
            return
        if format.evidence is Evidence.SHAPE:
            # One that only lacks its speaker stays, and is named: without it, two messages would run together.
            numbers = [n for n in numbers if is_message(self.waiting[n]) or "content" in keys_of(self.waiting[n])]
        records = [self.waiting.pop(number) for number in numbers]
        contents = format.reads(records)
        self.contents.formats += contents.formats
        self.found[numbers[0]] = contents.items
        if format.evidence is Evidence.SHAPE:
            self.logged |= lines_in(records)
            self.read |= lines_read(contents.items)

    def _skip(self, numbers: list[int]) -> None:
        if not (records := [self.waiting.pop(number) for number in numbers]):
            return
        self.logged |= lines_in(records)
        if not isinstance(cause := records[0], InputError):
            cause = placed(_("record {number}", number=numbers[0]), unknown_record(cause))
        self.contents.warnings.append(
            ngettext(
                "{n} line was skipped, so a message may be missing: {cause}",
                "{n} lines were skipped, so messages may be missing. The first: {cause}",
                len(records),
                cause=cause,
            )
        )

    def _check_record(self, record: Any, item: MessageLog | Conversation) -> None:
        """A script is its own reading, and a chat app's export holds much that was never sent."""
        read = lines_read([item])
        self.read |= read
        if isinstance(item, Conversation):
            self.logged |= {} if item.script else lines_in(record)
        elif item.other_fields is None:
            self.logged |= read
        else:
            named = {*item.other_fields}  # These are reported, as a benchmark's answers are.
            fields = record.items() if isinstance(record, dict) else [("", record)]
            self.logged |= lines_in({key: value for key, value in fields if key.strip().lower() not in named})


def _ids(record: dict[str, Any]) -> set[str]:
    return {value for key, value in record.items() if key.lower().endswith("id") and value and isinstance(value, str)}


def _records(documents: list[Any], contents: Contents) -> list[Any]:
    """A file holds one record, a list of them, one a line, such a list under some key, or records by their ids."""
    if len(documents) != 1:
        return documents
    top = documents[0] = with_names(documents[0])
    if isinstance(top, dict) and not _series([top]):
        for key, value in top.items():
            rows = mappings(value[:_SAMPLE]) if isinstance(value, list) else []
            is_series = _series(rows) and key not in ("messages", "choices")
            if is_series or (any(map(_stands_alone, rows)) and not _stands_alone(top)):
                contents.left_out.name("field", (other for other in top if other != key))
                return list(value)
        if keyed := _keyed_by_id(top):
            return keyed
        for key, value in top.items():
            if isinstance(value, dict) and not _stands_alone(top) and (keyed := _keyed_by_id(value)):
                contents.left_out.name("field", (other for other in top if other != key))
                return keyed
    if isinstance(top, list):
        return [{"turns": top}] if top and all(isinstance(item, str) for item in top) else top
    return documents


def _keyed_by_id(top: dict[str, Any]) -> list[Any]:
    """Return the conversations of a mapping from ids to conversations, each with its id, or none for other data."""
    values = list(top.values())[:_SAMPLE]
    if known_kind(top) or 2 * sum(map(_stands_alone, values)) <= len(values):
        return []
    is_one_record = _stands_alone(top) and (len(top) == 1 or any(key.lower() in FIELD_NAMES for key in top))
    if is_one_record:
        return []
    records = {id: value if isinstance(value, dict) else {"messages": value} for id, value in top.items()}
    return [{"title": id} | ({} if "turns" in record else {"thread_id": id}) | record for id, record in records.items()]


def _series(records: list[Any]) -> Format | None:
    return _claimant("series", mappings(records[:_SAMPLE]))


def _stands_alone(record: Any) -> bool:
    if not isinstance(record, dict | list):
        return False
    return "turns" in keys_of(record) or bool(_claimant("record", [record], Evidence.SHAPE))


def _read_record(record: Any, contents: Contents) -> MessageLog | Conversation:
    if isinstance(record, InputError):
        raise record
    if not (format := _claimant("record", [record])):
        raise unknown_record(record)
    _add_label(format, record, contents)
    item: MessageLog | Conversation = format.reads(record)
    if isinstance(item, MessageLog) and item.other_fields is not None:
        contents.left_out.name("field", item.other_fields)
    return item


def _add_label(format: Format, part: Any, contents: Contents) -> None:
    if isinstance(format.label, str):
        contents.formats.append(_(format.label))
    elif len(contents.formats) < _SAMPLE:
        contents.formats.append(format.label(part))
