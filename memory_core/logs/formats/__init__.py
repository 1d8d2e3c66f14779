"""The second stage: every format, with what it claims and how it reads.

A new format is one file here, one row in FORMATS and one example in tests/logs/formats.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Literal

from memory_core.errors import InputError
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
from memory_core.logs.formats.request_logs import holds_a_request, read_request, request_label
from memory_core.logs.formats.rows import read_rows
from memory_core.logs.reading import Contents, Conversation, Holding, MessageLog
from memory_core.logs.refusals import attempt, nothing_recorded, unknown_record
from memory_core.logs.script_files import is_script, is_turn, read_loose_turns, read_script
from memory_core.text.language import N_, _, ngettext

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
    series: any one record; all of the file's records, since one means little alone.
    record: one record; that record.
    loose: the records of a file in which none is a conversation by itself; the same.
    The rest: all that such a container holds."""
    claims: Callable[[Any], bool]
    reads: Callable[[Any], Any]
    """A record gives a MessageLog or a Conversation, a series a list of them, and the rest the file's Contents."""
    label: str | Callable[[Any], str] = ""
    """For people. Contents bring their own."""
    evidence: Evidence = Evidence.MARK


def _as_a_part(claims: Callable[[dict[str, Any]], bool]) -> Callable[[dict[str, Any]], bool]:
    """A record with its own list of messages is whole, whatever else it has in common with a trace."""
    return lambda record: not ("turns" in record or holds_messages(record.get("messages"))) and claims(record)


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


def read_held(holding: Holding, held: Any) -> Contents:
    """What a container holds, by the formats that claim it."""
    if holding == "records":
        return _read_records(held)
    format = _claimant(holding, [held])
    assert format, "A container holds only what some format reads."
    contents: Contents = format.reads(held)
    return contents


def _claimant(unit: str, parts: list[Any], weakest: Evidence = Evidence.GUESS) -> Format | None:
    """The surest format to claim any of the parts. The table's order settles only a file with two vendors' marks."""
    asked = [format for format in FORMATS if format.unit == unit and format.evidence <= weakest]
    asked.sort(key=lambda format: format.evidence)
    return next((format for format in asked if any(map(format.claims, parts))), None)


def _read_records(documents: list[Any]) -> Contents:
    contents = Contents([], [])
    records = _records(documents, contents)
    records[:] = map(with_names, records)
    if series := _series(records):
        _read_series(series, records, contents)
    elif not any(map(_stands_alone, records)) and (loose := _claimant("loose", [records])):
        contents = replace(loose.reads(records), left_out=contents.left_out)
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
    top = documents[0] = with_names(documents[0])
    if isinstance(top, dict) and not _series([top]):
        for key, value in top.items():
            rows = mappings(value[:_SAMPLE]) if isinstance(value, list) else []
            is_series = _series(rows) and key not in ("messages", "choices")
            if is_series or (any(map(_stands_alone, rows)) and not _stands_alone(top)):
                contents.left_out.name("field", (other for other in top if other != key))
                return list(value)
    if isinstance(top, list):
        return [{"turns": top}] if top and all(isinstance(item, str) for item in top) else top
    return documents


def _series(records: list[Any]) -> Format | None:
    return _claimant("series", mappings(records[:_SAMPLE]))


def _stands_alone(record: Any) -> bool:
    if not isinstance(record, dict | list):
        return False
    return "turns" in keys_of(record) or bool(_claimant("record", [record], Evidence.SHAPE))


def _read_series(format: Format, records: list[Any], contents: Contents) -> None:
    _add_label(format, records, contents)
    if errors := [record for record in records if isinstance(record, InputError)]:
        contents.warnings.append(
            ngettext(
                "{n} line was skipped, so a message may be missing: {cause}",
                "{n} lines were skipped, so messages may be missing. The first: {cause}",
                len(errors),
                cause=errors[0],
            )
        )
    contents.items = format.reads(mappings(records))
    if not contents.items:
        raise nothing_recorded(contents.formats[0])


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
