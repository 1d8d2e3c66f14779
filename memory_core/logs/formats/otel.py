"""OpenTelemetry spans whose attributes hold a model's messages, and events that tell them one at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memory_core.logs.fields import first, label, mapping, mappings, unquoted
from memory_core.logs.formats.blocks import call_entries, result_entries
from memory_core.logs.formats.message_lists import fields_of
from memory_core.logs.formats.request_logs import request_log
from memory_core.logs.reading import Conversation, MessageLog
from memory_core.logs.refusals import attempt
from memory_core.logs.times import time_in, time_of
from memory_core.logs.token_counts import tokens_of

_Span = tuple[dict[str, Any], dict[str, Any]]
_LISTS = (
    "resourceSpans",
    "resource_spans",
    "batches",
    "resourceLogs",
    "scopeSpans",
    "scope_spans",
    "scopeLogs",
    "spans",
    "logRecords",
    "events",
)
# The GenAI conventions, their older numbered form, OpenInference's and the AI SDK's.
_ASKED = ("gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages", "ai.prompt.messages")
_ANSWERS = ("gen_ai.output.messages", "gen_ai.completion", "llm.output_messages", "ai.response.text")
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_CALL_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "ai.toolCall.args", "tool_arguments", "input.value")
_RESULTS = ("gen_ai.tool.call.result", "ai.toolCall.result", "tool_response", "output.value")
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
    is_span = "attributes" in record and record.keys() & {"context", "traceId", "trace_id", "spanId", "span_id"}
    has_spans = "spans" in record and isinstance(record["spans"], list) and "messages" not in record
    named = (*_LISTS[:4], _ASKED[0])
    return bool(is_span or has_spans or record.keys() & named or _ASKED[0] in mapping(record, "attributes"))


def read_otel(records: list[dict[str, Any]]) -> list[MessageLog | Conversation]:
    spans = _with_events(_spans(records))
    threads = {_trace(span): thread for span, attributes in spans if (thread := _thread(attributes))}
    asked = [(span, attributes) for span, attributes in spans if _is_asked(attributes)]
    # An agent's span repeats the requests inside it.
    requested = {_trace(span) for span, attributes in asked if not _is_agent(attributes)}
    tools = [attempt(_tool, span, attributes) for span, attributes in spans if is_tool(attributes)]
    return tools + [
        attempt(_log, span, attributes, _thread(attributes) or (_trace(span) and threads.get(_trace(span), "")))
        for span, attributes in asked
        if not _is_agent(attributes) or _trace(span) not in requested
    ]


def prompt_and_tools(attributes: dict[str, Any]) -> dict[str, Any]:
    tools = _value(attributes, ("gen_ai.tool.definitions", "llm.request.functions", "ai.prompt.tools", "llm.tools"))
    tools = tools or mapping(attributes, "model_request_parameters").get("function_tools")
    if isinstance(tools, list):
        tools = [mapping(tool, "json_schema") or mapping(tool) for tool in tools]
        tools = [tool | {"parameters": unquoted(tool.get("parameters"))} for tool in tools]
    return {"system": unquoted(attributes.get("gen_ai.system_instructions")), "tools": tools}


def is_tool(attributes: dict[str, Any]) -> bool:
    return bool(first(attributes, *_TOOL_NAMES)) or attributes.get("openinference.span.kind") == "TOOL"


def tool_log(span: dict[str, Any], attributes: dict[str, Any]) -> MessageLog:
    """A tool's own span, for the requests that do not show its call or its result."""
    result, id = unquoted(first(attributes, *_RESULTS) or span.get("output")), first(attributes, *_CALL_IDS)
    if (message := fields_of(result)).get("tool_call_id"):
        result, id = message.get("content"), message["tool_call_id"]
    name, arguments = first(attributes, *_TOOL_NAMES) or span.get("name"), first(attributes, *_ARGUMENTS)
    call = {"name": name, "id": id, "args": unquoted(arguments or span.get("input"))}
    loose = [] if result is None else [*call_entries("assistant", call), result_entries(result, label(id))[-1]]
    return MessageLog(time=_start(span), loose=loose)


def _tool(span: dict[str, Any], attributes: dict[str, Any]) -> MessageLog:
    return replace(tool_log(span, attributes), trace=_trace(span))


def _start(span: dict[str, Any]) -> float | None:
    return time_of(first(span, "startTimeUnixNano", "start_time_unix_nano", "timeUnixNano")) or time_in(span)


def _spans(items: Any, trace: str = "", span: str = "") -> Iterator[dict[str, Any]]:
    """And events, each with the id of its span."""
    for item in mappings(items):
        own = label(mapping(item, "context").get("span_id") or first(item, "spanId", "span_id"))
        own = own or (str(id(item)) if "events" in item else span)
        yield {"trace_id": trace} | item | {"span_id": own}
        for key in item.keys() & _LISTS:
            yield from _spans(item[key], _trace(item) or trace, own if key == "events" else "")


def _with_events(items: Iterator[dict[str, Any]]) -> list[_Span]:
    """Each span, with what its events say among its attributes."""
    spans: list[_Span] = []
    latest: dict[tuple[str, str], _Span] = {}
    for item in items:
        own, body, key = _attributes(item), item.get("body"), (_trace(item), item["span_id"])
        is_typed = any(name.endswith("Value") for name in mapping(body))
        kind, message = _message_in(item, own, _plain(body) if is_typed else body)
        span, attributes = latest.get(key, ({}, {}))
        # Several requests may be made within one span.
        asks_again = _value(attributes, _ANSWERS) and kind != "choice" and (kind or _value(own, _ASKED))
        if not span or asks_again or not (kind or item["span_id"]):
            span, attributes = latest[key] = item, {}
            spans.append(latest[key])
        if kind == "choice":
            attributes.setdefault(_ANSWERS[0], [message])
        elif not kind:
            span |= item | span
            attributes |= own
        elif isinstance(asked := attributes.setdefault(_ASKED[0], []), list):
            asked.append(message)
    return spans


def _is_asked(attributes: dict[str, Any]) -> bool:
    """Events are sent without their text unless that is turned on."""
    asked = _value(attributes, _ASKED)
    is_blank = isinstance(asked, list) and all(mapping(message).get("content", "") is None for message in asked)
    return bool(asked) and not is_blank and attributes.get("gen_ai.operation.name") != "execute_tool"


def _trace(span: dict[str, Any]) -> str:
    return label(mapping(span, "context").get("trace_id") or first(span, "traceId", "trace_id"))


def _thread(attributes: dict[str, Any]) -> str:
    return label(first(attributes, "gen_ai.conversation.id", "session.id", "langfuse.session.id"))


def _is_agent(attributes: dict[str, Any]) -> bool:
    is_cycle = "event_loop.cycle_id" in attributes  # Of a Strands agent.
    return is_cycle or attributes.get("gen_ai.operation.name") in ("invoke_agent", "invoke_workflow")


def _attributes(span: dict[str, Any]) -> dict[str, Any]:
    attributes = span.get("attributes", span)
    return mapping(_plain({"kvlistValue": {"values": attributes}}) if isinstance(attributes, list) else attributes)


def _plain(value: Any) -> Any:
    """A value without the wrapper that names its type in OTLP."""
    match value:
        case {"kvlistValue": dict(held)}:
            return {item["key"]: _plain(item.get("value")) for item in held.get("values", [])}
        case {"arrayValue": dict(held)}:
            return [_plain(item) for item in held.get("values", [])]
        case dict():
            return next(iter(value.values()), None)
    return value


def _value(attributes: dict[str, Any], names: tuple[str, ...]) -> Any:
    """An attribute, or the list that is spread over attributes such as NAME.0.role."""
    for name in names:
        tree: dict[str, Any] = {}
        for key in (key for key in attributes if key.startswith(f"{name}.")):
            *path, last = (part for part in key[len(name) + 1 :].split(".") if part not in _WRAPPERS)
            branch = tree
            for part in path:
                branch = branch.setdefault(part, {})
            branch[last] = attributes[key]
        if found := _listed(tree) if "0" in tree else unquoted(attributes.get(name)):
            return found
    return None


def _listed(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if "0" in tree:
        return [_listed(tree[key]) for key in sorted(filter(str.isdecimal, tree), key=int)]
    return {"content" if key == "contents" else key: _listed(value) for key, value in tree.items()}


def _log(span: dict[str, Any], attributes: dict[str, Any], thread: str) -> MessageLog:
    model = label(first(attributes, "gen_ai.response.model", "gen_ai.request.model", "llm.model_name"))
    provider = label(first(attributes, "gen_ai.provider.name", "gen_ai.system", "llm.provider"))
    tokens = tokens_of({name: first(attributes, *keys) for name, keys in _USAGE.items()}, model, provider)
    answer = _value(attributes, (*_ANSWERS, "ai.response.toolCalls"))
    log = request_log(_value(attributes, _ASKED), answer, prompt_and_tools(attributes), tokens, _start(span))
    log.thread, log.trace = thread, _trace(span)
    return log


def _message_in(event: dict[str, Any], attributes: dict[str, Any], body: Any) -> tuple[str, dict[str, Any]]:
    """A role, or "choice" for the reply, and the message. Both are empty for a span or any other event."""
    name = first(event, "eventName", "event_name") or attributes.get("event.name") or event.get("name")
    if not (found := _EVENT.fullmatch(label(name))):
        return "", {}
    kind = found[1]
    fields = mapping(body) or ({"content": body} if isinstance(body, str) and body else attributes)
    if kind == "choice" and (reply := fields.get("message")) is not None:
        is_whole = mapping(reply).keys() & {"role", "content", "tool_calls"} or reply == {}
        fields = mapping(reply) if is_whole else {"content": reply}
    return kind, {
        "role": "assistant" if kind == "choice" else kind,
        "content": fields.get("content"),
        "tool_calls": unquoted(fields.get("tool_calls")),
        "tool_call_id": fields.get("id"),
    }
