"""Reads OpenTelemetry spans whose attributes hold a model's messages, and events that give them one at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memory_core.logs.fields import as_text, first, from_json_text, mapping, mappings
from memory_core.logs.formats.blocks import call_entries, result_entries
from memory_core.logs.formats.message_lists import fields_of
from memory_core.logs.formats.request_logs import request_log
from memory_core.logs.reading import Conversation, MessageLog
from memory_core.logs.refusals import attempt
from memory_core.logs.times import find_time, parse_time
from memory_core.logs.token_counts import parse_usage

_Span = tuple[dict[str, Any], dict[str, Any]]
"""A span, and its attributes as a mapping."""

_TOP_LISTS = ("resourceSpans", "resource_spans", "batches", "resourceLogs")
_NESTED_LISTS = (*_TOP_LISTS, "scopeSpans", "scope_spans", "scopeLogs", "spans", "logRecords", "events")
_INPUT_MESSAGES, _OUTPUT_MESSAGES = "gen_ai.input.messages", "gen_ai.output.messages"
# The GenAI conventions, their older numbered form, OpenInference's and the AI SDK's.
_INPUT_NAMES = (_INPUT_MESSAGES, "gen_ai.prompt", "llm.input_messages", "ai.prompt.messages")
_OUTPUT_NAMES = (_OUTPUT_MESSAGES, "gen_ai.completion", "llm.output_messages", "ai.response.text")
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_CALL_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "ai.toolCall.args", "tool_arguments", "input.value")
_RESULTS = ("gen_ai.tool.call.result", "ai.toolCall.result", "tool_response", "output.value")
# Parts of a numbered key, as in llm.input_messages.0.message.role, that add no level of their own.
_WRAPPERS = ("message", "message_content", "tool_call", "tool")
_USAGE = {
    "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "output_tokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    "cache_read": ("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read"),
    "cache_creation": ("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_write.input_tokens"),
    # Strands passes on Bedrock's counts, whose input leaves out the cache's tokens.
    "cacheReadInputTokens": ("gen_ai.usage.cache_read_input_tokens",),
    "cacheWriteInputTokens": ("gen_ai.usage.cache_write_input_tokens", "gen_ai.usage.cache_creation_input_tokens"),
    "cache_write_tokens": ("llm.token_count.prompt_details.cache_write",),
    "reasoning_tokens": ("gen_ai.usage.reasoning.output_tokens", "llm.token_count.completion_details.reasoning"),
    "total_tokens": ("gen_ai.usage.total_tokens", "llm.usage.total_tokens", "llm.token_count.total"),
    "cost": ("gen_ai.usage.cost", "llm.cost.total", "operation.cost"),
}

_EVENT = re.compile(r"gen_ai\.(choice|(?:system|developer|user|assistant|tool)(?=\.message$))(\.message)?")


def is_otel(record: dict[str, Any]) -> bool:
    """Return whether a record is a span, or holds spans or log records."""
    is_span = "attributes" in record and record.keys() & {"context", "traceId", "trace_id", "spanId", "span_id"}
    has_spans = "spans" in record and isinstance(record["spans"], list) and "messages" not in record
    has_otel_key = record.keys() & {*_TOP_LISTS, _INPUT_MESSAGES}
    return bool(is_span or has_spans or has_otel_key or _INPUT_MESSAGES in mapping(record, "attributes"))


def read_otel(records: list[dict[str, Any]]) -> list[MessageLog | Conversation]:
    """Return a log for each tool's span and for each model request."""
    spans = _with_events(_spans_and_events(records))
    threads = {_trace_id(span): thread for span, attributes in spans if (thread := _thread_id(attributes))}
    with_input = [(span, attributes) for span, attributes in spans if _has_input(attributes)]
    # An agent's span repeats the requests inside it.
    traces_with_requests = {_trace_id(span) for span, attributes in with_input if not _is_agent(attributes)}
    logs = [attempt(_read_tool, span, attributes) for span, attributes in spans if is_tool(attributes)]
    for span, attributes in with_input:
        trace = _trace_id(span)
        if not _is_agent(attributes) or trace not in traces_with_requests:
            thread = _thread_id(attributes) or (threads.get(trace, "") if trace else "")
            logs.append(attempt(_read_request, span, attributes, thread))
    return logs


def prompt_and_tools(attributes: dict[str, Any]) -> dict[str, Any]:
    """Return the system prompt and the tool schemas in a span's attributes, under "system" and "tools"."""
    tools = _attribute(attributes, ("gen_ai.tool.definitions", "llm.request.functions", "ai.prompt.tools", "llm.tools"))
    tools = tools or mapping(attributes, "model_request_parameters").get("function_tools")
    if isinstance(tools, list):
        tools = [mapping(tool, "json_schema") or mapping(tool) for tool in tools]
        tools = [tool | {"parameters": from_json_text(tool.get("parameters"))} for tool in tools]
    return {"system": from_json_text(attributes.get("gen_ai.system_instructions")), "tools": tools}


def is_tool(attributes: dict[str, Any]) -> bool:
    """Return whether a span's attributes show it to be a tool's run."""
    return bool(first(attributes, *_TOOL_NAMES)) or attributes.get("openinference.span.kind") == "TOOL"


def tool_log(span: dict[str, Any], attributes: dict[str, Any]) -> MessageLog:
    """Read a tool's own span, which supplies the call or the result when no request shows it."""
    result, id = from_json_text(first(attributes, *_RESULTS) or span.get("output")), first(attributes, *_CALL_IDS)
    if (message := fields_of(result)).get("tool_call_id"):
        result, id = message.get("content"), message["tool_call_id"]
    name, arguments = first(attributes, *_TOOL_NAMES) or span.get("name"), first(attributes, *_ARGUMENTS)
    call = {"name": name, "id": id, "args": from_json_text(arguments or span.get("input"))}
    fragments = [] if result is None else [*call_entries("assistant", call), result_entries(result, as_text(id))[-1]]
    return MessageLog(time=_start_time(span), fragments=fragments)


def _read_tool(span: dict[str, Any], attributes: dict[str, Any]) -> MessageLog:
    """Read a tool's span as a log in that span's trace."""
    return replace(tool_log(span, attributes), trace=_trace_id(span))


def _start_time(span: dict[str, Any]) -> float | None:
    """Return when a span started or an event happened, in seconds."""
    return parse_time(first(span, "startTimeUnixNano", "start_time_unix_nano", "timeUnixNano")) or find_time(span)


def _spans_and_events(items: Any, trace: str = "", span: str = "") -> Iterator[dict[str, Any]]:
    """Yield every span and event nested in the items, each with the ids of its trace and its span."""
    for item in mappings(items):
        span_id = as_text(mapping(item, "context").get("span_id") or first(item, "spanId", "span_id"))
        span_id = span_id or (str(id(item)) if "events" in item else span)
        yield {"trace_id": trace} | item | {"span_id": span_id}
        for key in item.keys() & _NESTED_LISTS:
            yield from _spans_and_events(item[key], _trace_id(item) or trace, span_id if key == "events" else "")


def _with_events(items: Iterator[dict[str, Any]]) -> list[_Span]:
    """Return each span with its attributes, to which the messages in its events are added."""
    spans: list[_Span] = []
    latest: dict[tuple[str, str], _Span] = {}
    for item in items:
        item_attributes, body, key = _attributes(item), item.get("body"), (_trace_id(item), item["span_id"])
        is_typed = any(name.endswith("Value") for name in mapping(body))
        kind, message = _message_in(item, item_attributes, _untyped(body) if is_typed else body)
        span, attributes = latest.get(key, ({}, {}))
        # Several requests may be made within one span.
        is_answered = _attribute(attributes, _OUTPUT_NAMES)
        asks_again = is_answered and kind != "choice" and (kind or _attribute(item_attributes, _INPUT_NAMES))
        if not span or asks_again or not (kind or item["span_id"]):
            span, attributes = latest[key] = item, {}
            spans.append(latest[key])
        if kind == "choice":
            attributes.setdefault(_OUTPUT_MESSAGES, [message])
        elif not kind:
            span |= item | span  # In place, and only adding the fields that the span lacks.
            attributes |= item_attributes
        elif isinstance(messages := attributes.setdefault(_INPUT_MESSAGES, []), list):
            messages.append(message)
    return spans


def _has_input(attributes: dict[str, Any]) -> bool:
    """Return whether a span holds a model's input. Events are sent without their text unless that is turned on."""
    messages = _attribute(attributes, _INPUT_NAMES)
    is_blank = isinstance(messages, list) and all(mapping(message).get("content", "") is None for message in messages)
    return bool(messages) and not is_blank and attributes.get("gen_ai.operation.name") != "execute_tool"


def _trace_id(span: dict[str, Any]) -> str:
    """Return the id of a span's trace, or ""."""
    return as_text(mapping(span, "context").get("trace_id") or first(span, "traceId", "trace_id"))


def _thread_id(attributes: dict[str, Any]) -> str:
    """Return the conversation or session id among a span's attributes, or ""."""
    return as_text(first(attributes, "gen_ai.conversation.id", "session.id", "langfuse.session.id"))


def _is_agent(attributes: dict[str, Any]) -> bool:
    """Return whether a span covers a whole agent's run, and not one request."""
    is_cycle = "event_loop.cycle_id" in attributes  # Of a Strands agent.
    return is_cycle or attributes.get("gen_ai.operation.name") in ("invoke_agent", "invoke_workflow")


def _attributes(span: dict[str, Any]) -> dict[str, Any]:
    """Return a span's attributes as a mapping. OTLP lists them as pairs of a key and a typed value."""
    attributes = span.get("attributes", span)
    return mapping(_untyped({"kvlistValue": {"values": attributes}}) if isinstance(attributes, list) else attributes)


def _untyped(value: Any) -> Any:
    """Return a value without the wrapper that names its type in OTLP."""
    match value:
        case {"kvlistValue": dict(held)}:
            return {item["key"]: _untyped(item.get("value")) for item in held.get("values", [])}
        case {"arrayValue": dict(held)}:
            return [_untyped(item) for item in held.get("values", [])]
        case dict():
            return next(iter(value.values()), None)
    return value


def _attribute(attributes: dict[str, Any], names: tuple[str, ...]) -> Any:
    """Return the first of these attributes that is set, or the list that is spread over keys such as NAME.0.role."""
    for name in names:
        tree: dict[str, Any] = {}
        for key in (key for key in attributes if key.startswith(f"{name}.")):
            *path, last = (part for part in key[len(name) + 1 :].split(".") if part not in _WRAPPERS)
            branch = tree
            for part in path:
                branch = branch.setdefault(part, {})
            branch[last] = attributes[key]
        if value := _numbered_as_lists(tree) if "0" in tree else from_json_text(attributes.get(name)):
            return value
    return None


def _numbered_as_lists(tree: Any) -> Any:
    """Turn each mapping whose keys are "0", "1" and so on into a list."""
    if not isinstance(tree, dict):
        return tree
    if "0" in tree:
        return [_numbered_as_lists(tree[key]) for key in sorted(filter(str.isdecimal, tree), key=int)]
    return {"content" if key == "contents" else key: _numbered_as_lists(value) for key, value in tree.items()}


def _read_request(span: dict[str, Any], attributes: dict[str, Any], thread: str) -> MessageLog:
    """Read a span as one request to a model, with its usage."""
    model = as_text(first(attributes, "gen_ai.response.model", "gen_ai.request.model", "llm.model_name"))
    provider = as_text(first(attributes, "gen_ai.provider.name", "gen_ai.system", "llm.provider"))
    tokens = parse_usage({name: first(attributes, *keys) for name, keys in _USAGE.items()}, model, provider)
    answer = _attribute(attributes, (*_OUTPUT_NAMES, "ai.response.toolCalls"))
    log = request_log(
        _attribute(attributes, _INPUT_NAMES), answer, prompt_and_tools(attributes), tokens, _start_time(span)
    )
    log.thread, log.trace = thread, _trace_id(span)
    return log


def _message_in(event: dict[str, Any], attributes: dict[str, Any], body: Any) -> tuple[str, dict[str, Any]]:
    """Return an event's role, or "choice" for the reply, and its message. Both are empty for anything else."""
    name = first(event, "eventName", "event_name") or attributes.get("event.name") or event.get("name")
    if not (match := _EVENT.fullmatch(as_text(name))):
        return "", {}
    kind = match[1]
    fields = mapping(body) or ({"content": body} if isinstance(body, str) and body else attributes)
    if kind == "choice" and (reply := fields.get("message")) is not None:
        is_whole = mapping(reply).keys() & {"role", "content", "tool_calls"} or reply == {}
        fields = mapping(reply) if is_whole else {"content": reply}
    return kind, {
        "role": "assistant" if kind == "choice" else kind,
        "content": fields.get("content"),
        "tool_calls": from_json_text(fields.get("tool_calls")),
        "tool_call_id": fields.get("id"),
    }
