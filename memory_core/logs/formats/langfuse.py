"""Langfuse's traces and observations: a downloaded trace or session, or the rows of an export."""

from collections.abc import Iterator
from typing import Any

from memory_core.logs.fields import first, label, mapping, mappings, thread_of, unquoted
from memory_core.logs.formats.message_lists import fields_of
from memory_core.logs.formats.otel import is_tool, prompt_and_tools, tool_log
from memory_core.logs.formats.request_logs import request_log, root_log
from memory_core.logs.reading import Conversation, MessageLog
from memory_core.logs.refusals import attempt
from memory_core.logs.times import time_in, time_of
from memory_core.logs.token_counts import stated_cost, tokens_of

_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")


def is_langfuse(record: dict[str, Any]) -> bool:
    if record.get("type") in _TYPES:
        return bool(record.keys() & {"traceId", "trace_id", "startTime", "input"})
    if record.keys() >= {"input", "output"} and record.keys() & {"bookmarked", "htmlPath", "projectId", "project_id"}:
        return True
    has_observations = any(row.get("type") in _TYPES for row in mappings(record.get("observations")))
    is_trace = record.keys() >= {"input", "output", "timestamp", "sessionId"} or "input" in mapping(record, "trace")
    return has_observations or is_trace or any("input" in row for row in mappings(record.get("traces")))


def read_langfuse(records: list[dict[str, Any]]) -> list[MessageLog | Conversation]:
    return [attempt(_log, *found) for record in records for found in _found(record, "")]


def _found(record: dict[str, Any], thread: str, trace: str = "") -> Iterator[tuple[dict[str, Any], str, str]]:
    """Each trace, root, generation and tool, with its thread and trace."""
    record = mapping(record, "session") | mapping(record, "trace") | record
    thread = thread_of(record, mapping(record, "metadata")) or thread
    if traces := mappings(record.get("traces")):
        for row in traces:
            yield from _found(row, thread or label(record.get("id")))
    elif record.get("type") not in _TYPES:
        trace = label(record.get("id"))
        yield record, thread, trace
        for row in mappings(record.get("observations")):
            yield from _found(row, thread, trace)
    elif record["type"] == "GENERATION" or _is_root(record) or _is_tool(record):
        yield record, thread, trace or label(first(record, "traceId", "trace_id"))


def _is_root(row: dict[str, Any]) -> bool:
    has_parent = first(row, "parentObservationId", "parent_observation_id")
    return row["type"] in ("SPAN", "AGENT", "CHAIN") and not has_parent


def _is_tool(row: dict[str, Any]) -> bool:
    return row.get("type") == "TOOL" or (row.get("type") == "SPAN" and is_tool(mapping(row, "metadata", "attributes")))


def _log(row: dict[str, Any], thread: str, trace: str) -> MessageLog:
    asked, metadata, start = unquoted(row.get("input")), mapping(row, "metadata"), time_in(row)
    # The AI SDK reports a whole turn as a generation, around those of its requests.
    if row.get("type") == "GENERATION" and row.get("name") not in ("ai.generateText", "ai.streamText"):
        more = prompt_and_tools(mapping(metadata, "attributes"))
        if isinstance(asked, list):
            more["tools"] = [item["content"] for item in asked if _is_definition(item)] or more["tools"]
            asked = _with_tool_roles([item for item in asked if not _is_definition(item)])
        more["tools"] = more["tools"] or metadata.get("tools")
        model = label(first(row, "model", "providedModelName", "provided_model_name"))
        tokens = tokens_of(mapping(first(row, "usageDetails", "usage_details", "usage")) or row, model)
        tokens = tokens and tokens._replace(cost=stated_cost(row))
        log = request_log(asked, row.get("output"), more, tokens, start)
        log.is_aside |= metadata.get("lc_source") == "summarization"
    elif _is_tool(row):
        log = tool_log(row, mapping(metadata, "attributes"))
    else:
        log = root_log(asked, row.get("output"), start, time_of(first(row, "endTime", "end_time")))
    log.thread, log.trace = thread or log.thread, trace
    return log


def _with_tool_roles(messages: list[Any]) -> list[Any]:
    """The JavaScript callback gives a result its tool's name as the role."""
    fields = list(map(fields_of, messages))
    names = [
        first(mapping(call, "function") or mapping(call), "name")
        for one in fields
        for call in one.get("tool_calls") or []
    ]
    return [
        message | {"role": "tool"} if one.get("role", "") in names else message
        for message, one in zip(messages, fields, strict=True)
    ]


def _is_definition(item: Any) -> bool:
    """The LangChain callback lists the tools among the messages, as if they were results."""
    match item:
        case {"role": "tool", "content": dict(tool)}:
            return "tool_call_id" not in item and bool(tool.keys() & {"function", "input_schema", "parameters"})
    return False
