"""Puts a streamed response back together from its logged events."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from memory_core.logs.fields import as_text, first, mapping, parse_if_json

_SERVER_SENT = re.compile(r"\s*((event|id|retry)?:.*\n\s*)*data: ?\{")
_Fields = dict[str, Any]


def join_stream(response: Any) -> Any:
    """Return the response that a list of events, or their server-sent text, adds up to. Anything else is unchanged."""
    if isinstance(response, str) and _SERVER_SENT.match(response):
        response = [parse_if_json(line[5:]) for line in response.split("\n") if line.startswith("data:")]
    if not isinstance(response, list):
        return response
    blocks: dict[object, _Fields] = defaultdict(dict)
    texts: dict[object, list[str]] = defaultdict(list)
    whole: _Fields = {"role": "assistant", "usage": {}}
    for event in map(mapping, response):
        if event.get("type") in ("response.completed", "response.incomplete"):
            return event.get("response")
        header = mapping(first(event, "message", "metadata")) or event
        whole["usage"] |= _without_none(mapping(first(header, "usage", "usageMetadata")))
        whole["model"] = first(header, "model", "modelVersion") or whole.get("model")
        for key, fields, text in _block_pieces(event):
            blocks[key] = _without_none(fields) | blocks[key]
            texts[key].append(as_text(text))
    for key, block in blocks.items():
        if text := "".join(texts[key]):
            block["arguments" if "name" in block else "text"] = text
    return whole | {"content": [block for block in blocks.values() if block]} if blocks else response


def _block_pieces(event: _Fields) -> Iterator[tuple[object, _Fields, Any]]:
    """Yield each block that an event adds to: its key, its fields, and the next piece of its text or arguments.

    The cases are Anthropic's two, Bedrock's two, OpenAI's and Gemini's.
    """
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


def _without_none(fields: _Fields) -> _Fields:
    """Return the fields whose values are not None."""
    return {key: value for key, value in fields.items() if value is not None}
