"""One form for a reply, whichever protocol it came by: plain text, tool calls, usage and a finish reason."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk

from memory_core.text.cleaning import well_formed

CUT = ("length", "content_filter")
_OPENING = "<think>"
# Some chat templates put the opening tag in the prompt, and a cut reply may lack the closing one.
_THINKING = re.compile(r"\A\s*<think>.*?(</think>\s*|\Z)|\A((?!<think>).)*?</think>[ \t]*(\n\s*|\Z)", re.DOTALL)


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text) if "think>" in text else text


def plain(reply: AIMessage) -> AIMessage:
    blocks = [block for block in reply.content if isinstance(block, dict)]
    refusal = reply.additional_kwargs.get("refusal") or "".join(block.get("refusal") or "" for block in blocks)
    metadata = reply.response_metadata
    reasons = (metadata.get("finish_reason"), metadata.get("normalized_finish_reason"))
    finish = "refusal" if refusal else next((reason for reason in reasons if reason in (*CUT, "refusal")), None)
    if not finish and metadata.get("finish_reason") in ("incomplete", "insufficient_system_resource", "abort"):
        finish = "length"
    usage: Any = reply.usage_metadata
    if usage and (hits := (metadata.get("token_usage") or {}).get("prompt_cache_hit_tokens")) is not None:
        usage = {**usage, "input_token_details": {"cache_read": hits}}
    signatures = reply.additional_kwargs.get("thought_signatures")
    return AIMessage(
        well_formed(refusal or without_thinking(str(reply.text))),
        # Half of a call's arguments would be completed by guesswork, and run.
        tool_calls=[] if finish else reply.tool_calls,
        invalid_tool_calls=[] if finish else reply.invalid_tool_calls,
        usage_metadata=usage,
        additional_kwargs={"thought_signatures": signatures} if signatures else {},
        response_metadata={"finish_reason": finish or ("tool_calls" if reply.tool_calls else "stop")},
    )


def is_complete(reply: AIMessage) -> bool:
    finished = reply.response_metadata["finish_reason"] in ("stop", "tool_calls")
    return finished and not reply.invalid_tool_calls and bool(reply.text.strip() or reply.tool_calls)


def words_then_reply(chunks: Iterable[AIMessageChunk]) -> Iterator[str | AIMessage]:
    """The text as it arrives, thinking left out, and at last the whole reply."""
    parts: list[AIMessageChunk] = []
    held: str | None = ""
    usage = None
    metadata: dict[str, Any] = {}
    for chunk in chunks:
        # Some servers repeat a running total, or the finish reason, which adding the chunks would pile up.
        usage, metadata = chunk.usage_metadata or usage, metadata | chunk.response_metadata
        parts.append(chunk.model_copy(update={"usage_metadata": None, "response_metadata": {}}))
        text = well_formed(str(chunk.text))
        if held is not None:
            held += text
            text = "" if _OPENING.startswith(held.lstrip()) else without_thinking(held)
            held = None if text else held
        yield text
    whole = AIMessageChunk(content="") + parts
    yield plain(whole.model_copy(update={"usage_metadata": usage, "response_metadata": metadata}))
