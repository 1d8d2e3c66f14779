"""Counting tokens as OpenAI bills them, with o200k_base and no network."""

from collections.abc import Iterable
from typing import Any

import toktok

from memory_core.middleware.blocks import MEDIA_BLOCKS, THINKING_BLOCKS, blocks_of, compact_json, other_blocks

REQUEST_OVERHEAD = 3
MESSAGE_OVERHEAD = 4
PICTURE_TOKENS = 1500
"""About the most that providers bill for one. A file or a recording counts by its size, and as no less."""

_COUNTS_KEPT = 32768
_counts: dict[tuple[int, int], int] = {}


def count_text(text: str) -> int:
    """Count the tokens in a text."""
    key = (len(text), hash(text))  # Not the text, or every large result and pasted log would stay in memory.
    count = _counts.get(key)
    if count is None:
        if len(_counts) >= _COUNTS_KEPT:
            _counts.clear()
        encodable = text.encode(errors="replace").decode()
        count = _counts[key] = int(toktok.batch_count([encodable], "o200k_base", threads=1)[0])
    return count


def count_blocks(message: Any) -> int:
    """Count content that is a list of blocks. Thinking goes by its size, since most of it may be in its signature."""
    total = count_text("\n".join(filter(None, [message.text, *map(compact_json, other_blocks(message))])))
    total += sum(len(compact_json(block)) // 5 for block in blocks_of(message, THINKING_BLOCKS))
    for block in blocks_of(message, MEDIA_BLOCKS):
        total += PICTURE_TOKENS if "image" in block["type"] else max(PICTURE_TOKENS, len(compact_json(block)) // 40)
    return total


def count_tokens(messages: Iterable[Any]) -> int:
    """Count the tokens that LangChain messages add to a request. The constants are fitted to billed requests."""
    total = 0
    for message in messages:
        is_plain = isinstance(message.content, str)
        total += MESSAGE_OVERHEAD + (count_text(message.content) if is_plain else count_blocks(message))
        if message.name and message.type != "tool":
            total += 1 + count_text(message.name)
        if message.type == "ai":
            for call in message.tool_calls:
                total += 5 + 2 * count_text(call["name"]) + count_text(compact_json(call["args"]))
            total += 16 if len(message.tool_calls) > 1 else 0
    return total


def count_tools(tools: Iterable[dict[str, Any]]) -> int:
    """Count tool schemas as models read them: as TypeScript-like declarations, which are far shorter than JSON."""
    declarations = "".join(_declaration(tool["function"]) for tool in tools)
    if not declarations:
        return 0
    namespace = f"namespace functions {{\n\n{declarations}}} // namespace functions"
    return count_text(f"# Tools\n\n## functions\n\n{namespace}")


def _declaration(function: dict[str, Any]) -> str:
    """Write a tool's definition as a TypeScript-like type."""
    parameters = function.get("parameters") or {}
    argument = f"_: {_type(parameters)}" if parameters.get("properties") else ""
    return f"{_comment(function)}type {function['name']} = ({argument}) => any;\n\n"


def _comment(schema: Any) -> str:
    return f"// {schema['description']}\n" if isinstance(schema, dict) and schema.get("description") else ""


def _type(schema: Any) -> str:
    """Write a JSON schema as a TypeScript-like type."""
    match schema:
        case {"enum": list(values)}:
            return " | ".join(map(compact_json, values))
        case {"anyOf": list(options)} | {"oneOf": list(options)}:
            return " | ".join(map(_type, options))
        case {"type": "array"}:
            return _type(schema.get("items")) + "[]"
        case {"properties": dict(properties)} if properties:
            required = schema["required"] if isinstance(schema.get("required"), list) else []
            fields = (
                f"{_comment(field)}{name}{'' if name in required else '?'}: {_type(field)},\n"
                for name, field in properties.items()
            )
            return "{\n" + "".join(fields) + "}"
        case {"type": name}:
            return "number" if name == "integer" else str(name)
    return "any"
