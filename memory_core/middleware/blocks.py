"""What a message holds beside its plain text: thinking, pictures and files, and results in other forms."""

import json
from typing import Any

from langchain_core.messages import BaseMessage

THINKING_BLOCKS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")
MEDIA_BLOCKS = ("image", "image_url", "input_image", "file", "input_file", "document", "audio", "input_audio", "video")
CALL_BLOCKS = ("tool_use", "tool_call", "function_call")
"""They repeat the message's `tool_calls`."""

compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


def blocks_of(message: BaseMessage, kinds: tuple[str, ...]) -> list[Any]:
    content = [] if isinstance(message.content, str) else message.content
    return [block for block in content if isinstance(block, dict) and block.get("type") in kinds]


def readable(message: BaseMessage) -> str:
    """Its text, with blocks such as `search_result` and `json` written out."""
    if isinstance(message.content, str):
        return message.content
    known = blocks_of(message, ("text", *THINKING_BLOCKS, *MEDIA_BLOCKS, *CALL_BLOCKS))
    others = [compact_json(block) for block in message.content if isinstance(block, dict) and block not in known]
    return "\n".join(filter(None, [message.text, *others]))
