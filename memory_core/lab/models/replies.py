"""Puts the replies of all providers into one form, whether they arrive whole or as a stream."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk

from memory_core.lab.failures import NotAReply
from memory_core.middleware.summary import without_thinking
from memory_core.text.cleaning import well_formed

_EARLY_ENDINGS = ("length", "content_filter", "refusal")
_THINKING_TAG = "<think>"


def normalise_reply(reply: AIMessage) -> AIMessage:
    """Return a reply in one form for all providers: text without thinking, whole calls, usage and a finish reason."""
    blocks = [block for block in reply.content if isinstance(block, dict)]
    refusal = reply.additional_kwargs.get("refusal") or "".join(block.get("refusal") or "" for block in blocks)
    early_ending = _early_ending(reply.response_metadata, bool(refusal))
    usage: Any = reply.usage_metadata
    deepseek_cache_hits = (reply.response_metadata.get("token_usage") or {}).get("prompt_cache_hit_tokens")
    if usage and deepseek_cache_hits is not None:
        usage = {**usage, "input_token_details": {"cache_read": deepseek_cache_hits}}
    signatures = reply.additional_kwargs.get("thought_signatures")
    return AIMessage(
        well_formed(refusal or without_thinking(str(reply.text))),
        # Half of a call's arguments would be completed by guesswork, and run.
        tool_calls=[] if early_ending else reply.tool_calls,
        invalid_tool_calls=[] if early_ending else reply.invalid_tool_calls,
        usage_metadata=usage,
        additional_kwargs={"thought_signatures": signatures} if signatures else {},
        response_metadata={"finish_reason": early_ending or ("tool_calls" if reply.tool_calls else "stop")},
    )


def _early_ending(metadata: dict[str, Any], was_refused: bool) -> str | None:
    """Return why a reply is not whole, or None if it is. Raise `NotAReply` if its finish reason is an error."""
    finish_reason = metadata.get("finish_reason")
    if re.search("error|fail|malformed", str(finish_reason), re.IGNORECASE):
        raise NotAReply({"code": 500, "message": f"finish_reason: {finish_reason}"})
    if was_refused:
        return "refusal"
    for reason in (finish_reason, metadata.get("normalized_finish_reason")):
        if reason in _EARLY_ENDINGS:
            return str(reason)
    return "length" if finish_reason in ("incomplete", "insufficient_system_resource", "abort") else None


def text_then_reply(chunks: Iterable[AIMessageChunk]) -> Iterator[str | AIMessage]:
    """Yield a stream's text as it arrives, with any thinking left out, and then the whole reply."""
    parts: list[AIMessageChunk] = []
    answer_has_begun = False
    held_back = ""  # The text so far, while it may all be thinking.
    usage = None
    metadata: dict[str, Any] = {}
    for chunk in chunks:
        # Some servers repeat a running total, or the finish reason, which adding the chunks would pile up.
        usage = chunk.usage_metadata or usage
        metadata |= chunk.response_metadata
        parts.append(chunk.model_copy(update={"usage_metadata": None, "response_metadata": {}}))
        text = well_formed(str(chunk.text))
        if not answer_has_begun:
            held_back += text
            may_be_opening_tag = _THINKING_TAG.startswith(held_back.lstrip())
            text = "" if may_be_opening_tag else without_thinking(held_back)
            answer_has_begun = bool(text)
        yield text
    whole = AIMessageChunk(content="") + parts
    yield normalise_reply(whole.model_copy(update={"usage_metadata": usage, "response_metadata": metadata}))
