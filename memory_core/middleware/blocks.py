"""Reading a message's content blocks: text, thinking, media, and those that only a provider understands."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from langchain_core.messages import BaseMessage

THINKING_BLOCKS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")
MEDIA_BLOCKS = ("image", "image_url", "input_image", "file", "input_file", "document", "audio", "input_audio", "video")
CALL_BLOCKS = ("tool_use", "tool_call", "function_call")
"""These repeat the message's `tool_calls`."""
STANDARD_BLOCKS = frozenset(("text", *THINKING_BLOCKS, *MEDIA_BLOCKS, *CALL_BLOCKS))
DATA_BLOCKS = ("search_result", "json", "text-plain")
"""These hold plain data, which reads as well when it is written out as JSON."""

SEALED_KEY = re.compile(r"encrypted|signature")
ENCODED_BYTES = re.compile(r"(data:[^,]*,)?[A-Za-z0-9+/_=-]{200,}")

compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


def blocks_of(message: BaseMessage, kinds: Collection[str]) -> list[Any]:
    """Return the message's blocks whose type is one of `kinds`."""
    content = [] if isinstance(message.content, str) else message.content
    return [block for block in content if isinstance(block, dict) and block.get("type") in kinds]


def other_blocks(message: BaseMessage) -> list[Any]:
    """Return the blocks that are not text, thinking, media or an ordinary tool call."""
    content = [] if isinstance(message.content, str) else message.content
    return [block for block in content if isinstance(block, dict) and block.get("type") not in STANDARD_BLOCKS]


def provider_blocks(message: BaseMessage) -> list[Any]:
    """Return the blocks that we do not understand, such as a compaction. The provider needs them back unchanged."""
    return [block for block in other_blocks(message) if block.get("type") not in DATA_BLOCKS]


def readable(message: BaseMessage) -> str:
    """Return the message's text, followed by its other blocks as JSON. Sealed content is left out."""
    if isinstance(message.content, str):
        return message.content
    written_out = [compact_json(without_sealed(block)) for block in other_blocks(message)]
    return "\n".join(filter(None, [message.text, *written_out]))


def without_sealed(value: Any) -> Any:
    """Copy JSON data without its encrypted fields, signatures and encoded bytes."""
    if isinstance(value, dict):
        return {key: without_sealed(item) for key, item in value.items() if not SEALED_KEY.search(str(key))}
    if isinstance(value, list):
        return [without_sealed(item) for item in value]
    return "" if isinstance(value, str) and ENCODED_BYTES.fullmatch(value) else value


def strings_within(value: Any) -> Iterator[str]:
    """Yield every string in JSON data, such as a call's arguments, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_within(item)
