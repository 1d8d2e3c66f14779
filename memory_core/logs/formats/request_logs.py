"""Reads a record that holds a list of messages, perhaps with a system prompt, tools and a response."""

import re
from typing import Any

from memory_core.logs.fields import as_text, find_thread_id, first, from_json_text, mapping
from memory_core.logs.formats.blocks import content_entries, typed_block
from memory_core.logs.formats.message_lists import format_of, holds_messages, is_message, read_messages
from memory_core.logs.formats.streams import join_stream
from memory_core.logs.reading import MESSAGE_KINDS, BilledTokens, LogEntry, MessageLog, omitted
from memory_core.logs.times import find_time
from memory_core.logs.token_counts import USAGE_KEYS, find_usage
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
# Keys which show that a record was sent as a request. Bedrock's bodies name no model.
_REQUEST_KEYS = ("model", "inferenceconfig", "anthropic_version")
_READ_KEYS = ("title", "model", "model_name", "modelid", *_SYSTEM_KEYS, *_TOOL_KEYS, *USAGE_KEYS)
_INSIDE_RESPONSE_KEYS = ("choices", "candidates", "generations", "messages", "output", "message")
_REPLY_BLOCKS = ("text", "tool_use", "thinking", "reasoning_content")
_PRINTED_DATA = re.compile(r"[{\[]|\w+\(\w+=")


def holds_a_request(record: Any) -> bool:
    """Return whether a record has a list of messages, or says that its messages are stored elsewhere."""
    logged = _LoggedRecord(record)
    return bool(logged.messages) or logged.is_stored_apart


def request_label(record: Any) -> str:
    """Return the name, for people, of the format that a record's messages are in."""
    logged = _LoggedRecord(record)
    name = _("Bedrock requests stored apart in S3") if logged.is_stored_apart else format_of(logged.messages)
    return _("Anthropic messages") if name == _("OpenAI messages") and "system" in logged.fields else name


def read_request(record: Any) -> MessageLog:
    """Read a record as a log, and name the fields that were not read."""
    logged = _LoggedRecord(record)
    if logged.is_stored_apart:
        return MessageLog(is_aside=True, left_out_as="stored apart")
    log = logged.log()
    log.other_fields = logged.other_fields()
    return log


class _LoggedRecord:
    """Finds the messages and the response in a record, under whatever wrappers its logger put around them."""

    def __init__(self, record: object) -> None:
        self.fields = _unwrapped_fields(record)
        self.messages = self._take_messages()
        response = from_json_text(first(self.fields, *_REPLY_KEYS))
        body = join_stream(from_json_text(first(mapping(response), "body", "outputBodyJson")))
        self.response = body if isinstance(body, dict | list) else join_stream(response)
        # OpenAI's lists start with the newest item, unless they are asked not to.
        is_openai_list = self.fields.get("object") == "list" and self.messages
        if is_openai_list and _can_open_a_chat(self.messages[-1]) and not _can_open_a_chat(self.messages[0]):
            self.messages.reverse()
        if not self.messages and isinstance(self.response, dict | list):
            self._find_messages_elsewhere()
        self.is_stored_apart = not self.messages and bool(self.fields.get("inputbodys3path"))

    def _find_messages_elsewhere(self) -> None:
        """Take a bare text as the user's message, or else a response that holds the whole conversation."""
        text = first(self.fields, "input", "contents")
        if isinstance(text, str) and _messages_in_response(self.response):
            self.messages = [{"role": "user", "content": text}]
            return
        returned = mapping(self.response).get("messages", self.response)
        if holds_messages(returned) and not self.fields.get("choices"):
            self.messages, self.response = returned, None

    def _take_messages(self) -> list[Any]:
        """Remove the list of messages from the fields, and return it. Return an empty list if there is none."""
        # A message is no record, even when its content lists people with a "role".
        others = () if "role" in self.fields else [key for key in self.fields if key not in _REPLY_KEYS]
        for key in (*_LIST_KEYS, *others):
            value: Any = self.fields.get(key)
            value = from_json_text(value) if key in (*_LIST_KEYS, "input") else value
            if isinstance(value, list) and len(value) == 1 and holds_messages(value[0]):  # LangChain's batch of one.
                value = value[0]
            if holds_messages(value):
                del self.fields[key]
                return list(value)
        return []

    def other_fields(self) -> list[str]:
        """List the fields that hold something and are not read."""
        used = (*_READ_KEYS, *(_REPLY_KEYS if self._replies() else ()))
        return [
            key
            for key, value in self.fields.items()
            if value is not None
            and key not in used
            and not find_thread_id({key: value})
            and not find_time({key: value})
        ]

    def _replies(self) -> list[Any]:
        """Return the messages in the response. Plain text is a reply only if the last message awaits one."""
        if isinstance(self.response, str) and not _PRINTED_DATA.match(self.response):
            last = read_messages(self.messages[-1:])[-1].kind
            return [{"role": "assistant", "content": self.response}] if last in ("user", "tool") else []
        return _messages_in_response(self.response)

    def log(self, tokens: BilledTokens | None = None, time: float | None = None) -> MessageLog:
        """Read the record. `tokens` and `time` are those of the span around it, and win over its own."""
        fields, response = self.fields, mapping(self.response)
        log = MessageLog(title=as_text(fields.get("title")), time=time or find_time(fields) or find_time(response))
        self._set_ids(log, response)
        if any("modelInfo" in mapping(message) for message in self.messages[:8]):
            log.program, log.has_turn_totals = "Cline", True
        if response.get("object") == "response":  # It repeats what some tracers leave out of the request.
            fields = fields | {key: fields.get(key) or response.get(key) for key in ("instructions", "tools")}
        for key in _SYSTEM_KEYS:
            if prompt := fields.get(key):
                log.entries += content_entries("system", first(mapping(prompt), "parts") or prompt)
        log.tools = listed_tools([fields[key] for key in _TOOL_KEYS if key in fields])
        history = read_messages(self.messages)
        if log.entries and history[0].kind == "system" and history[0].text == log.entries[0].text:
            del log.entries[0]
        log.entries += history
        reply = read_messages(self._replies())
        looks_sent = bool(fields.keys() & _REQUEST_KEYS or log.time or tokens)
        if any(entry.kind == "user" for entry in reply):
            log.entries = _with_state(log.entries, reply)
        elif reply or (looks_sent and _awaits_reply(log.entries)):
            self._add_request(log, reply, tokens or find_usage(response, mapping(response, "llm_output"), fields))
        return log

    def _set_ids(self, log: MessageLog, response: dict[str, Any]) -> None:
        """Give the log the ids that join it to the other records of its conversation."""
        fields = self.fields
        log.thread = find_thread_id(
            fields, *(mapping(fields, key) for key in ("metadata", "configurable", "requestmetadata"))
        )
        log.is_thread_doubtful = "spend" in fields  # LiteLLM's spend logs.
        log.follows, log.reply_id = as_text(fields.get("previous_response_id")), as_text(response.get("id"))
        stored = fields.get("conversation") or response.get("conversation")
        if response.get("object") == "response" and stored:  # The provider adds each request to the last.
            log.thread = log.follows = log.reply_id = as_text(mapping(stored).get("id", stored))

    def _add_request(self, log: MessageLog, reply: list[LogEntry], tokens: BilledTokens | None) -> None:
        """End the log with the request that sent its messages, and the reply or the reason why there is none."""
        response = mapping(self.response)
        reply = [entry for entry in reply if entry.kind != "request" or not tokens]
        shows_history = not log.follows and any(entry.kind in ("user", "summary") for entry in log.entries)
        sent = list(log.entries) if tokens and shows_history else []
        log.entries.append(LogEntry("request", data=tokens, time=log.time, sent=sent))
        log.reply_index = len(log.entries)
        reason = "stored apart" if response.get("outputBodyS3Path") else "reply"
        log.entries += reply or omitted(reason, bool(self.response) and not response.get("error"))


def _unwrapped_fields(record: object) -> dict[str, Any]:
    """Return a record's fields under lower-case keys, with those inside its wrappers brought to the top."""
    fields = _with_lower_case_keys(record if isinstance(record, dict) else {"messages": record})
    if "ingestiontime" in fields:  # CloudWatch keeps each record as the text of an event.
        fields = _with_lower_case_keys(mapping(fields, "message"))
    if fields.get("messages") in ({}, "{}"):  # LiteLLM leaves this empty, beside the request.
        del fields["messages"]
    for key in _WRAPPER_KEYS:
        if key in fields and (inner := mapping(fields[key])) and not is_message(inner):
            del fields[key]
            fields = _with_lower_case_keys(inner) | fields
    return fields


def _with_lower_case_keys(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields with their keys stripped and in lower case."""
    return {key.strip().lower(): value for key, value in fields.items()}


def _can_open_a_chat(message: Any) -> bool:
    """Return whether a message has a role that a conversation usually starts with."""
    return mapping(message).get("role") in ("user", "system", "developer")


def _messages_in_response(value: Any) -> list[Any]:
    """Return the messages in a response of any provider. Of several choices, only the first is read."""
    if isinstance(value, list):
        if any(isinstance(item, dict) and is_message(item) and "message" not in item for item in value):
            return value
        if value and all(isinstance(item, dict) and typed_block(item)[0] in _REPLY_BLOCKS for item in value):
            return _messages_in_response(value[0]) or [{"role": "assistant", "content": value}]
        if value and all(isinstance(item, dict) and "toolName" in item for item in value):  # The AI SDK's calls.
            return [{"role": "assistant", "tool_calls": value}]
        return _messages_in_response(value[0]) if value else []
    if not isinstance(value, dict):
        return []
    if is_message(value):
        return [value]
    for key in (*_INSIDE_RESPONSE_KEYS, "content"):
        if reply := _messages_in_response(from_json_text(value.get(key))):
            return reply
    return []


def _awaits_reply(entries: list[LogEntry]) -> bool:
    """Return whether the last thing said is a user's message or a tool's result."""
    return next((entry.kind in ("user", "tool") for entry in reversed(entries) if entry.kind in MESSAGE_KINDS), False)


def _with_state(inputs: list[LogEntry], state: list[LogEntry]) -> list[LogEntry]:
    """Combine a graph's input with the whole state that it returned, which repeats the question unless summarised."""
    question = next((entry.text for entry in reversed(inputs) if entry.kind == "user"), None)
    if not any(entry.kind == "user" and entry.text == question for entry in state):
        return inputs + state
    has_prompt = any(entry.kind == "system" for entry in state)
    return [entry for entry in inputs if entry.kind == "system" and not has_prompt] + state


def request_log(
    inputs: Any, outputs: Any, settings: dict[str, Any], tokens: BilledTokens | None, time: float | None
) -> MessageLog:
    """Read a traced request to a model. The log is set aside if its messages were not recorded, or were cut short.

    Args:
        inputs: The request, or its messages.
        outputs: The response.
        settings: The system prompt and the tools, where the trace keeps them outside the request.
        tokens: What the request was billed.
        time: When it was sent.
    """
    request = _as_request(inputs)
    record = _LoggedRecord(settings | request | {"response": outputs})
    log = record.log(tokens, time) if record.messages else None
    if log and (request or any(entry.kind == "user" for entry in log.entries)):
        return log
    reply = read_messages(_messages_in_response(record.response))
    return MessageLog(
        is_aside=True, time=time, fragments=[LogEntry("request", data=tokens, time=time, sent=[]), *reply]
    )


def root_log(inputs: Any, outputs: Any, start: float | None, end: float | None) -> MessageLog:
    """Read what went into a whole trace and what came out: messages, or a question and its answer.

    Args:
        inputs: The trace's input.
        outputs: Its output.
        start: When it began, which becomes the time of the last user message.
        end: When it ended, which becomes the time of the last reply.
    """
    request = _as_request(inputs)
    question = _plain_text(inputs, "input", "question", "query", "message", "user_input", "prompt")
    reply = _plain_text(outputs, "output", "answer", "response", "result", "content")
    record = _LoggedRecord(request | {"response": outputs})
    if record.messages:
        log = record.log()
    else:
        # Any traced function has an input and an output, so only a pair of texts is taken for a turn.
        messages = [{"role": "user", "content": question}]
        log = _LoggedRecord({"messages": messages, "system": request.get("system"), "response": reply or outputs}).log()
        log = log if question and any(entry.kind == "assistant" for entry in log.entries) else MessageLog()
    for kind, time in (("user", start), ("assistant", end)):
        if last := next((entry for entry in reversed(log.entries) if entry.kind == kind), None):
            last.time = time
    log.time, log.is_root, log.reply_index = start, True, None
    return log


def _as_request(inputs: Any) -> dict[str, Any]:
    """Return a trace's input as a request's fields, even if it is only a list of messages or a single one."""
    inputs = from_json_text(inputs)
    if isinstance(inputs, list):
        return {"messages": inputs}
    if is_message(message := mapping(inputs, "new_message") or inputs):
        return {"messages": [message]}
    return mapping(inputs)


def _plain_text(value: Any, *keys: str) -> str:
    """Return the value, or its field under one of the keys, if that is text and not JSON. Otherwise return ""."""
    text = first(mapping(value), *keys) or from_json_text(value)
    return text if isinstance(text, str) and not text.startswith(("{", "[")) else ""


def listed_tools(value: Any) -> list[Any]:
    """List the tools, without the wrappers that requests, Gemini and Bedrock put around them."""
    value = from_json_text(value)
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
