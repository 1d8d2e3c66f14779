"""A record that holds a list of messages, perhaps with a system prompt, tools and a whole or streamed response."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from memory_core.logs.fields import decoded, first, label, mapping, thread_of, unquoted
from memory_core.logs.formats.blocks import content_entries, typed
from memory_core.logs.formats.message_lists import format_of, holds_messages, is_message, read_messages
from memory_core.logs.reading import SAID, BilledTokens, LogEntry, MessageLog, omitted
from memory_core.logs.times import time_in
from memory_core.logs.token_counts import USAGE_KEYS, tokens_in
from memory_core.text.language import _

_LIST_KEYS = ("messages", "conversations", "conversation", "contents")
_SYSTEM_KEYS = ("system", "system_prompt", "instructions", "systeminstruction", "system_instruction")
_TOOL_KEYS = ("tools", "functions", "toolconfig")
_REPLY_KEYS = (
    *("response", "response_body", "responsebody", "full_response"),
    *("output", "outputs", "completion", "choices", "candidates"),
)
_WRAPPER_KEYS = (
    *("proxy_server_request", "full_request", "params"),
    *("request", "request_body", "requestbody", "input", "inputs", "body", "inputbodyjson", "kwargs"),
    *("values", "state", "data", "chat", "config", "model_parameters", "optional_params"),
)
FIELD_NAMES = (*_LIST_KEYS, *_REPLY_KEYS, *_WRAPPER_KEYS)
"""The keys under which one record holds its messages."""
_SETTINGS = ("model", "inferenceconfig", "anthropic_version")  # Bedrock's bodies name no model.
_READ_KEYS = ("title", "model", "model_name", "modelid", *_SYSTEM_KEYS, *_TOOL_KEYS, *USAGE_KEYS)
_IN_REPLY = ("choices", "candidates", "generations", "messages", "output", "message")
_REPLY_BLOCKS = ("text", "tool_use", "thinking", "reasoning_content")
_DATA = re.compile(r"[{\[]|\w+\(\w+=")

_SERVER_SENT = re.compile(r"\s*((event|id|retry)?:.*\n\s*)*data: ?\{")
_Fields = dict[str, Any]


def holds_a_request(record: Any) -> bool:
    logged = _LoggedRecord(record)
    return bool(logged.messages) or logged.is_stored_apart


def request_label(record: Any) -> str:
    logged = _LoggedRecord(record)
    name = _("Bedrock requests stored apart in S3") if logged.is_stored_apart else format_of(logged.messages)
    return _("Anthropic messages") if name == _("OpenAI messages") and "system" in logged.fields else name


def read_request(record: Any) -> MessageLog:
    logged = _LoggedRecord(record)
    if logged.is_stored_apart:
        return MessageLog(is_aside=True, unread="stored apart")
    log = logged.log()
    log.other_fields = logged.other_fields()
    return log


class _LoggedRecord:
    def __init__(self, record: object) -> None:
        fields = _lowered(record if isinstance(record, dict) else {"messages": record})
        if "ingestiontime" in fields:  # CloudWatch keeps each record as the text of an event.
            fields = _lowered(mapping(fields, "message"))
        if fields.get("messages") in ({}, "{}"):  # LiteLLM leaves this empty, beside the request.
            del fields["messages"]
        for key in _WRAPPER_KEYS:
            if key in fields and (inner := mapping(fields[key])) and not is_message(inner):
                del fields[key]
                fields = _lowered(inner) | fields
        self.fields = fields
        self.messages = self._take_messages()
        response = unquoted(first(fields, *_REPLY_KEYS))
        body = _unstreamed(unquoted(first(mapping(response), "body", "outputBodyJson")))
        self.response = body if isinstance(body, dict | list) else _unstreamed(response)
        # OpenAI's lists start with the newest item, unless they are asked not to.
        if fields.get("object") == "list" and self.messages and _opens(self.messages[-1]) > _opens(self.messages[0]):
            self.messages.reverse()
        if not self.messages and isinstance(self.response, dict | list):
            if isinstance(text := first(fields, "input", "contents"), str) and _reply(self.response):
                self.messages = [{"role": "user", "content": text}]
            elif holds_messages(answered := mapping(self.response).get("messages", self.response)) and not fields.get(
                "choices"
            ):
                self.messages, self.response = answered, None
        self.is_stored_apart = not self.messages and bool(fields.get("inputbodys3path"))

    def _take_messages(self) -> list[Any]:
        # A message is no record, even when its content lists people with a "role".
        others = () if "role" in self.fields else [key for key in self.fields if key not in _REPLY_KEYS]
        for key in (*_LIST_KEYS, *others):
            value: Any = self.fields.get(key)
            value = unquoted(value) if key in (*_LIST_KEYS, "input") else value
            if isinstance(value, list) and len(value) == 1 and holds_messages(value[0]):  # LangChain's batch of one.
                value = value[0]
            if holds_messages(value):
                del self.fields[key]
                return list(value)
        return []

    def other_fields(self) -> list[str]:
        used = (*_READ_KEYS, *(_REPLY_KEYS if self._replies() else ()))
        return [
            key
            for key, value in self.fields.items()
            if value is not None and key not in used and not thread_of({key: value}) and not time_in({key: value})
        ]

    def _replies(self) -> list[Any]:
        if isinstance(self.response, str) and not _DATA.match(self.response):
            last = read_messages(self.messages[-1:])[-1].kind
            return [{"role": "assistant", "content": self.response}] if last in ("user", "tool") else []
        return _reply(self.response)

    def log(self, tokens: BilledTokens | None = None, time: float | None = None) -> MessageLog:
        fields, response = self.fields, mapping(self.response)
        log = MessageLog(title=label(fields.get("title")), time=time or time_in(fields) or time_in(response))
        log.thread = thread_of(
            fields, *(mapping(fields, key) for key in ("metadata", "configurable", "requestmetadata"))
        )
        if any("modelInfo" in mapping(message) for message in self.messages[:8]):
            log.program, log.has_turn_totals = "Cline", True
        log.is_thread_doubtful = "spend" in fields  # LiteLLM's spend logs.
        log.follows, log.reply_id = label(fields.get("previous_response_id")), label(response.get("id"))
        stored = fields.get("conversation") or response.get("conversation")
        if response.get("object") == "response" and stored:  # The provider adds each request to the last.
            log.thread = log.follows = log.reply_id = label(mapping(stored).get("id", stored))
        if response.get("object") == "response":  # It repeats what some tracers leave out of the request.
            fields = fields | {key: fields.get(key) or response.get(key) for key in ("instructions", "tools")}
        for key in _SYSTEM_KEYS:
            if prompt := fields.get(key):
                log.entries += content_entries("system", first(mapping(prompt), "parts") or prompt)
        log.tools = listed_tools([fields[key] for key in _TOOL_KEYS if key in fields])
        asked = read_messages(self.messages)
        if log.entries and asked[0].kind == "system" and asked[0].text == log.entries[0].text:
            del log.entries[0]
        log.entries += asked
        reply = read_messages(self._replies())
        if any(entry.kind == "user" for entry in reply):
            log.entries = _with_state(log.entries, reply)
        elif reply or (_ends_waiting(log.entries) and (fields.keys() & _SETTINGS or log.time or tokens)):
            tokens = tokens or tokens_in(response, mapping(response, "llm_output"), fields)
            reply = [entry for entry in reply if entry.kind != "request" or not tokens]
            is_whole = not log.follows and any(entry.kind in ("user", "summary") for entry in log.entries)
            sent = list(log.entries) if tokens and is_whole else []
            log.entries.append(LogEntry("request", data=tokens, time=log.time, sent=sent))
            log.reply_at = len(log.entries)
            lack = "stored apart" if response.get("outputBodyS3Path") else "reply"
            log.entries += reply or omitted(lack, bool(self.response) and not response.get("error"))
        return log


def _lowered(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _opens(message: Any) -> bool:
    return mapping(message).get("role") in ("user", "system", "developer")


def _reply(value: Any) -> list[Any]:
    """The messages in a response. Of several choices, the first."""
    if isinstance(value, list):
        if any(
            isinstance(item, dict) and ("role" in item or is_message(item)) and "message" not in item for item in value
        ):
            return value
        if value and all(isinstance(item, dict) and typed(item)[0] in _REPLY_BLOCKS for item in value):
            return _reply(value[0]) or [{"role": "assistant", "content": value}]
        if value and all(isinstance(item, dict) and "toolName" in item for item in value):  # The AI SDK's calls.
            return [{"role": "assistant", "tool_calls": value}]
        return _reply(value[0]) if value else []
    if not isinstance(value, dict):
        return []
    if is_message(value):
        return [value]
    for key in (*_IN_REPLY, "content"):
        if reply := _reply(unquoted(value.get(key))):
            return reply
    return []


def _ends_waiting(entries: list[LogEntry]) -> bool:
    return next((entry.kind in ("user", "tool") for entry in reversed(entries) if entry.kind in SAID), False)


def _with_state(asked: list[LogEntry], state: list[LogEntry]) -> list[LogEntry]:
    """A graph answers with its whole state, which holds the question unless that was summarised."""
    question = next((entry.text for entry in reversed(asked) if entry.kind == "user"), None)
    if not any(entry.kind == "user" and entry.text == question for entry in state):
        return asked + state
    prompted = any(entry.kind == "system" for entry in state)
    return [entry for entry in asked if entry.kind == "system" and not prompted] + state


def request_log(
    asked: Any, answer: Any, more: dict[str, Any], tokens: BilledTokens | None, time: float | None
) -> MessageLog:
    """One request to a model. It has no entries when its messages were not recorded, or were cut short."""
    record = _LoggedRecord(more | (request := _as_request(asked)) | {"response": answer})
    log = record.log(tokens, time) if record.messages else None
    if log and (request or any(entry.kind == "user" for entry in log.entries)):
        return log
    reply = read_messages(_reply(record.response))
    return MessageLog(is_aside=True, time=time, loose=[LogEntry("request", data=tokens, time=time, sent=[]), *reply])


def root_log(asked: Any, answer: Any, start: float | None, end: float | None) -> MessageLog:
    """What went into a whole trace and came out: messages, or a question and its answer."""
    request = _as_request(asked)
    question = _only_text(asked, "input", "question", "query", "message", "user_input", "prompt")
    reply = _only_text(answer, "output", "answer", "response", "result", "content")
    record = _LoggedRecord(request | {"response": answer})
    if record.messages:
        log = record.log()
    else:
        # Any traced function has an input and an output, so only a pair of texts is taken for a turn.
        said = [{"role": "user", "content": question}]
        log = _LoggedRecord({"messages": said, "system": request.get("system"), "response": reply or answer}).log()
        log = log if question and any(entry.kind == "assistant" for entry in log.entries) else MessageLog()
    for kind, time in (("user", start), ("assistant", end)):
        if last := next((entry for entry in reversed(log.entries) if entry.kind == kind), None):
            last.time = time
    log.time, log.is_root, log.reply_at = start, True, None
    return log


def _as_request(asked: Any) -> dict[str, Any]:
    asked = unquoted(asked)
    if isinstance(asked, list):
        return {"messages": asked}
    if is_message(message := mapping(asked, "new_message") or asked):
        return {"messages": [message]}
    return mapping(asked)


def _only_text(value: Any, *keys: str) -> str:
    text = first(mapping(value), *keys) or unquoted(value)
    return text if isinstance(text, str) and not text.startswith(("{", "[")) else ""


def listed_tools(value: Any) -> list[Any]:
    """The tools, out of the wrappers that requests, Gemini and Bedrock put around them."""
    value = unquoted(value)
    if isinstance(value, list):
        return [tool for item in value for tool in listed_tools(item)]
    if not isinstance(value, dict):
        return [value] if value else []
    for key in ("tools", "functions", "functionDeclarations", "function_declarations", "toolConfig", "toolSpec"):
        if value.get(key) is not None:
            return listed_tools(value[key])
    for key in ("inputSchema", "parameters_json_schema", "parametersJsonSchema"):
        if isinstance(schema := value.get(key), dict):
            return [value | {"parameters": schema.get("json", schema)}]
    return [] if "cachePoint" in value else [value]


def _unstreamed(response: Any) -> Any:
    """The response that the events add up to. Anything else stays as it is."""
    if isinstance(response, str) and _SERVER_SENT.match(response):
        response = [decoded(line[5:]) for line in response.split("\n") if line.startswith("data:")]
    if not isinstance(response, list):
        return response
    blocks: dict[object, _Fields] = defaultdict(dict)
    texts: dict[object, list[str]] = defaultdict(list)
    whole: _Fields = {"role": "assistant", "usage": {}}
    for event in map(mapping, response):
        if event.get("type") in ("response.completed", "response.incomplete"):
            return event.get("response")
        about = mapping(first(event, "message", "metadata")) or event
        whole["usage"] |= _present(mapping(first(about, "usage", "usageMetadata")))
        whole["model"] = first(about, "model", "modelVersion") or whole.get("model")
        for key, fields, text in _pieces(event):
            blocks[key] = _present(fields) | blocks[key]
            texts[key].append(label(text))
    for key, block in blocks.items():
        if text := "".join(texts[key]):
            block["arguments" if "name" in block else "text"] = text
    return whole | {"content": [block for block in blocks.values() if block]} if blocks else response


def _pieces(event: _Fields) -> Iterator[tuple[object, _Fields, Any]]:
    """The blocks that the event adds to, each with its fields and more of its text or arguments."""
    match event:
        case {"type": "content_block_start", "index": index, "content_block": dict(block)}:
            yield index, block, block.get("text")
        case {"type": "content_block_delta", "index": index, "delta": dict(delta)}:
            yield index, {}, first(delta, "text", "partial_json")
        case {"contentBlockStart": {"start": {"toolUse": dict(call)}} as start}:
            yield start.get("contentBlockIndex"), call | {"type": "tool_use"}, ""
        case {"contentBlockDelta": {"delta": dict(delta)} as part}:
            kind = "thinking" if "reasoningContent" in delta else "text"
            yield (
                part.get("contentBlockIndex"),
                {"type": kind},
                delta.get("text") or mapping(delta, "toolUse").get("input"),
            )
        case {"choices": [{"delta": dict(delta)} as choice, *_others]} if not choice.get("index"):
            if first(delta, "reasoning_content", "reasoning"):
                yield "thinking", {"type": "thinking"}, ""
            yield "text", {"type": "text"}, delta.get("content") or delta.get("refusal")
            for call in delta.get("tool_calls") or []:
                function = mapping(call, "function")
                fields = {"type": "tool_use", "id": call.get("id"), "name": function.get("name")}
                yield call.get("index", call.get("id")), fields, function.get("arguments")
        case {"candidates": [{"content": {"parts": [*parts]}}, *_others]}:
            for part in parts:
                kind = "thinking" if part.get("thought") else "text"
                yield (kind, {"type": kind}, part["text"]) if part.get("text") is not None else (object(), part, "")


def _present(fields: _Fields) -> _Fields:
    return {key: value for key, value in fields.items() if value is not None}
