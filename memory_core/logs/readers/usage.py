"""The tokens that a provider counted for a request, as each kind of log writes them."""

from typing import Any

from memory_core.logs.readers.fields import first, label, mapping
from memory_core.logs.readers.log import BilledTokens

USAGE_KEYS = ("usage_metadata", "usage", "usageMetadata", "usagemetadata", "token_usage", "tokens")

_INPUT = ("prompt_tokens", "promptTokens", "input_tokens", "inputTokens", "promptTokenCount", "prompt_token_count")
_OUTPUT = ("completion_tokens", "completionTokens", "output_tokens", "outputTokens", "candidatesTokenCount")
_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_CACHED = (
    "cached_tokens",
    "cache_read",
    "cached_input_tokens",
    "prompt_cache_hit_tokens",
    "cached",
    "prompt_details.cache_read",
)
_CACHED_BY_GEMINI = ("cachedContentTokenCount", "cached_content_token_count")
# Anthropic, Bedrock and Langfuse count these beside the input, where the others count them in it.
_READ_BESIDE = (
    "cache_read_input_tokens",
    "cacheReadInputTokens",
    "cacheRead",
    "input_cache_read",
    "input_cached_tokens",
)
_WRITTEN_BESIDE = ("cache_creation_input_tokens", "cacheWriteInputTokens", "cacheWrite", "input_cache_creation")


def tokens_in(*holders: dict[str, Any]) -> BilledTokens | None:
    """From the first of these that has a count. Any of them may name the model."""
    names = (first(holder, "model", "model_name", "modelId", "modelid", "modelVersion") for holder in holders)
    model = next(filter(None, map(label, names)), "")
    for holder in holders:
        for usage in (*(mapping(holder[key]) for key in USAGE_KEYS if key in holder), holder):
            if (usage is not holder or "prompt_tokens" in holder) and (tokens := tokens_of(usage, model)):
                return tokens
    return None


def tokens_of(usage: dict[str, Any], model: str) -> BilledTokens | None:
    usage = usage | mapping(first(usage, *_DETAILS))
    sent, read, written = _count(usage, *_INPUT, "input"), _count(usage, *_READ_BESIDE), _count(usage, *_WRITTEN_BESIDE)
    if sent is None:
        return None
    if "prompt_tokens" not in usage:  # A gateway writes both forms, and has already added them up.
        sent += (read or 0) + (written or 0)
    output = _count(usage, *_OUTPUT, "candidates_token_count", "output") or 0
    output += _count(usage, "thoughtsTokenCount", "thoughts_token_count", "thoughts", "output_reasoning") or 0
    if "output" in usage:  # As Langfuse writes it. Others count these in the output.
        output += _count(usage, "output_reasoning_tokens") or 0
    read = _count(usage, *_CACHED, *_CACHED_BY_GEMINI) if read is None else read
    written = (
        _count(usage, "cache_creation", "cache_write_tokens", "cache_write_input_tokens")
        if written is None
        else written
    )
    return BilledTokens(model, sent, output, read, written) if sent else None


def _count(usage: dict[str, Any], *keys: str) -> int | None:
    values = (str(usage[key]) for key in keys if key in usage)
    return next((int(value) for value in values if value.isdecimal() and len(value) < 13), None)
