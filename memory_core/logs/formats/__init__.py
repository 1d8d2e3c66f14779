"""Lists every log format, with how to recognise it and how to read it.

This is the reader's second stage. A new format is one file here, one row in FORMATS and one example in
tests/logs/formats.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from operator import attrgetter
from typing import Any, Literal

from memory_core.logs.formats.chat_exports import (
    is_chatgpt,
    is_claude,
    is_locomo,
    read_chatgpt,
    read_claude,
    read_locomo,
)
from memory_core.logs.formats.claude_code import is_transcript_message, read_transcripts
from memory_core.logs.formats.codex import is_codex, read_codex
from memory_core.logs.formats.gemini_cli import is_gemini_cli, is_prompt_list, read_gemini_cli, refuse_prompt_list
from memory_core.logs.formats.langfuse import is_langfuse, read_langfuse
from memory_core.logs.formats.langgraph import is_state, read_checkpoints, read_states
from memory_core.logs.formats.langsmith import is_langsmith, read_langsmith
from memory_core.logs.formats.message_lists import holds_messages, is_message, read_loose_messages
from memory_core.logs.formats.otel import is_otel, read_otel
from memory_core.logs.formats.plain_text import read_plain_text
from memory_core.logs.formats.request_logs import holds_a_request, read_request, request_label
from memory_core.logs.formats.rows import read_rows
from memory_core.logs.refusals import BAD_DATA_ERRORS
from memory_core.logs.script_files import is_script, is_turn, read_loose_turns, read_script
from memory_core.text.language import N_


class Evidence(IntEnum):
    """Ranks what a format's claim rests on. The lowest is the surest, and wins."""

    MARK = 1
    """A field that only this format has."""
    SHAPE = 2
    """The usual structure of such logs."""
    GUESS = 3
    """Nothing else fits."""


@dataclass(frozen=True)
class Format:
    """Describes one log format: how to recognise it, and how to read it.

    Attributes:
        name: Its name, which is also that of its example in tests/logs/formats.
        unit: What `claims` and `reads` are given.
            "series": `claims` gets one record. `reads` gets all the claimed records, and those that no format
            claims, since one line of a transcript or a trace means little alone.
            "record": both get one record.
            "loose": both get the list of records that are neither a conversation nor part of a series.
            "rows", "text" and "databases": both get all that such a container holds.
        claims: Returns whether the input is in this format.
        reads: Returns a MessageLog or a Conversation for a record, a list of them for a series, and otherwise the
            file's Contents. A reader of text is also given the user's Columns.
        label: Its name for people, or a function from a record to that. Empty when `reads` returns Contents.
        evidence: How sure a claim is.
    """

    name: str
    unit: Literal["series", "record", "loose", "rows", "text", "databases"]
    claims: Callable[[Any], bool]
    reads: Callable[..., Any]
    label: str | Callable[[Any], str] = ""
    evidence: Evidence = Evidence.MARK


def _unless_whole_conversation(claims: Callable[[dict[str, Any]], bool]) -> Callable[[dict[str, Any]], bool]:
    """Keep a series from claiming a plain message or a whole conversation that shares some fields with a trace."""

    def claims_part(record: dict[str, Any]) -> bool:
        is_plain_message = "role" in record and "content" in record
        return not is_plain_message and not is_whole_conversation(record) and claims(record)

    return claims_part


def is_whole_conversation(record: dict[str, Any]) -> bool:
    """Return whether a record has its own list of turns or of messages."""
    return "turns" in record or ("messages" in record and holds_messages(record["messages"]))


def _any_record(claims: Callable[[Any], bool]) -> Callable[[list[Any]], bool]:
    """Turn a test of one record into a test of whether any record in a list passes it."""
    return lambda records: any(map(claims, records))


FORMATS = (
    Format("langsmith", "series", _unless_whole_conversation(is_langsmith), read_langsmith, N_("LangSmith runs")),
    Format("langfuse", "series", _unless_whole_conversation(is_langfuse), read_langfuse, N_("Langfuse traces")),
    Format("otel", "series", _unless_whole_conversation(is_otel), read_otel, N_("OpenTelemetry spans")),
    Format("langgraph-states", "series", _unless_whole_conversation(is_state), read_states, N_("LangGraph states")),
    Format("codex", "series", _unless_whole_conversation(is_codex), read_codex, N_("Codex transcript")),
    Format("gemini-cli", "series", is_gemini_cli, read_gemini_cli, N_("Gemini CLI transcript")),
    Format(
        "claude-code",
        "series",
        _unless_whole_conversation(is_transcript_message),
        read_transcripts,
        N_("coding agent's transcript"),
    ),
    Format("chatgpt", "record", is_chatgpt, read_chatgpt, N_("ChatGPT export")),
    Format("claude", "record", is_claude, read_claude, N_("Claude export")),
    Format("locomo", "record", is_locomo, read_locomo, "LoCoMo"),
    Format("requests", "record", holds_a_request, read_request, request_label, Evidence.SHAPE),
    Format("script", "record", is_script, read_script, N_("script"), Evidence.GUESS),
    Format("gemini-cli-prompts", "loose", is_prompt_list, refuse_prompt_list),
    Format("loose-messages", "loose", _any_record(is_message), read_loose_messages, evidence=Evidence.SHAPE),
    Format("loose-turns", "loose", _any_record(is_turn), read_loose_turns, evidence=Evidence.GUESS),
    Format("rows", "rows", bool, read_rows, evidence=Evidence.SHAPE),
    Format("plain-text", "text", bool, read_plain_text, evidence=Evidence.GUESS),
    Format("langgraph-checkpoints", "databases", bool, read_checkpoints),
)


def claiming_format(unit: str, parts: list[Any], weakest: Evidence = Evidence.GUESS) -> Format | None:
    """Return the surest format of this unit that claims any of the parts, and is at least as sure as `weakest`.

    The order of FORMATS decides only for a file with two vendors' marks.
    """
    candidates = [format for format in FORMATS if format.unit == unit and format.evidence <= weakest]
    for format in sorted(candidates, key=attrgetter("evidence")):
        try:
            if any(map(format.claims, parts)):
                return format
        except BAD_DATA_ERRORS:
            continue
    return None
