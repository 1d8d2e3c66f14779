"""Reads Langfuse's traces and observations: a downloaded trace or session, or the rows of an export."""

from collections.abc import Iterator
from typing import Any

from memory_core.logs.fields import as_text, find_thread_id, first, from_json_text, mapping, mappings
from memory_core.logs.formats.message_lists import fields_of
from memory_core.logs.formats.otel import is_tool, prompt_and_tools, tool_log
from memory_core.logs.formats.request_logs import request_log, root_log
from memory_core.logs.reading import Conversation, MessageLog
from memory_core.logs.refusals import attempt
from memory_core.logs.times import find_time, parse_time
from memory_core.logs.token_counts import parse_usage, stated_cost

_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")


def is_langfuse(record: dict[str, Any]) -> bool:
    """Return whether a record is a Langfuse observation, trace or session."""
    if record.get("type") in _TYPES:
        return bool(record.keys() & {"traceId", "trace_id", "startTime", "input"})
    if record.keys() >= {"input", "output"} and record.keys() & {"bookmarked", "htmlPath", "projectId", "project_id"}:
        return True
    has_observations = any(row.get("type") in _TYPES for row in mappings(record.get("observations")))
    is_trace = record.keys() >= {"input", "output", "timestamp", "sessionId"} or "input" in mapping(record, "trace")
    return has_observations or is_trace or any("input" in row for row in mappings(record.get("traces")))


def read_langfuse(records: list[dict[str, Any]]) -> list[MessageLog | Conversation]:
    """Return a log for each trace, root span, generation and tool in the records."""
    return [attempt(_read_row, *row_and_ids) for record in records for row_and_ids in _useful_rows(record, "")]


def _useful_rows(record: dict[str, Any], thread: str, trace: str = "") -> Iterator[tuple[dict[str, Any], str, str]]:
    """Yield each trace, root span, generation and tool inside a record, with its thread id and trace id."""
    record = mapping(record, "session") | mapping(record, "trace") | record
    thread = find_thread_id(record, mapping(record, "metadata")) or thread
    if traces := mappings(record.get("traces")):
        for row in traces:
            yield from _useful_rows(row, thread or as_text(record.get("id")))
    elif record.get("type") not in _TYPES:
        trace = as_text(record.get("id"))
        yield record, thread, trace
        for row in mappings(record.get("observations")):
            yield from _useful_rows(row, thread, trace)
    elif record["type"] == "GENERATION" or _is_root(record) or _is_tool(record):
        yield record, thread, trace or as_text(first(record, "traceId", "trace_id"))


def _is_root(row: dict[str, Any]) -> bool:
    """Return whether an observation is a span with no parent, which covers its whole trace."""
    has_parent = first(row, "parentObservationId", "parent_observation_id")
    return row["type"] in ("SPAN", "AGENT", "CHAIN") and not has_parent


def _is_tool(row: dict[str, Any]) -> bool:
    """Return whether an observation is a tool's run, by its type or by its OpenTelemetry attributes."""
    return row.get("type") == "TOOL" or (row.get("type") == "SPAN" and is_tool(mapping(row, "metadata", "attributes")))


def _read_row(row: dict[str, Any], thread: str, trace: str) -> MessageLog:
    """Read a generation as a request, a tool's span as a call and its result, and the rest as a whole trace."""
    inputs, metadata, start = from_json_text(row.get("input")), mapping(row, "metadata"), find_time(row)
    # The AI SDK reports a whole turn as a generation, around those of its requests.
    if row.get("type") == "GENERATION" and row.get("name") not in ("ai.generateText", "ai.streamText"):
        settings = prompt_and_tools(mapping(metadata, "attributes"))
        if isinstance(inputs, list):
            settings["tools"] = [item["content"] for item in inputs if _is_tool_definition(item)] or settings["tools"]
            inputs = _with_tool_roles([item for item in inputs if not _is_tool_definition(item)])
        settings["tools"] = settings["tools"] or metadata.get("tools")
        model = as_text(first(row, "model", "providedModelName", "provided_model_name"))
        tokens = parse_usage(mapping(first(row, "usageDetails", "usage_details", "usage")) or row, model)
        tokens = tokens and tokens._replace(cost=stated_cost(row))
        log = request_log(inputs, row.get("output"), settings, tokens, start)
        log.is_aside |= metadata.get("lc_source") == "summarization"
    elif _is_tool(row):
        log = tool_log(row, mapping(metadata, "attributes"))
    else:
        log = root_log(inputs, row.get("output"), start, parse_time(first(row, "endTime", "end_time")))
    log.thread, log.trace = thread or log.thread, trace
    return log


def _with_tool_roles(messages: list[Any]) -> list[Any]:
    """Give tool results the role "tool". The JavaScript callback gives them their tool's name instead."""
    all_fields = list(map(fields_of, messages))
    names = [
        first(mapping(call, "function") or mapping(call), "name")
        for fields in all_fields
        for call in fields.get("tool_calls") or []
    ]
    return [
        message | {"role": "tool"} if fields.get("role", "") in names else message
        for message, fields in zip(messages, all_fields, strict=True)
    ]


def _is_tool_definition(item: Any) -> bool:
    """Return whether a message is really a tool's schema, which the LangChain callback lists as a result."""
    match item:
        case {"role": "tool", "content": dict(tool)}:
            return "tool_call_id" not in item and bool(tool.keys() & {"function", "input_schema", "parameters"})
    return False
