"""A record that holds a list of messages, perhaps with a system prompt, tools and the response."""

import re
from typing import Any

from memory_core.logs.readers.content import content_entries, typed
from memory_core.logs.readers.fields import first, label, mapping, thread_of, unquoted
from memory_core.logs.readers.log import SAID, BilledTokens, LogEntry, MessageLog, omitted
from memory_core.logs.readers.messages import format_of, holds_messages, is_message, read_messages
from memory_core.logs.readers.streams import unstreamed
from memory_core.logs.readers.times import time_in
from memory_core.logs.readers.tool_list import listed_tools
from memory_core.logs.readers.usage import USAGE_KEYS, tokens_in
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
_IN_REPLY = ("choices", "candidates", "generations", "messages", "output", "message")
_REPLY_BLOCKS = ("text", "tool_use", "thinking", "reasoning_content")
_DATA = re.compile(r"[{\[]|\w+\(\w+=")


class LoggedRecord:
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
        body = unstreamed(unquoted(first(mapping(response), "body", "outputBodyJson")))
        self.response = body if isinstance(body, dict | list) else unstreamed(response)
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

    @property
    def format(self) -> str:
        name = format_of(self.messages)
        return _("Anthropic messages") if name == _("OpenAI messages") and "system" in self.fields else name

    def other_fields(self) -> list[str]:
        used = ("title", *_SYSTEM_KEYS, *_TOOL_KEYS, *USAGE_KEYS, *(_REPLY_KEYS if self._replies() else ()))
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
        elif reply or (_ends_waiting(log.entries) and ("model" in fields or log.time or tokens)):
            tokens = tokens or tokens_in(response, mapping(response, "llm_output"), fields)
            reply = [entry for entry in reply if entry.kind != "request" or not tokens]
            log.entries.append(LogEntry("request", data=tokens, time=log.time))
            log.reply_at = len(log.entries)
            log.entries += reply or omitted("reply", bool(self.response) and not response.get("error"))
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
