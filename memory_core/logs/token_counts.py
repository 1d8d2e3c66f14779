"""Reads what a request was billed, under the names that each provider and tracer uses."""

from typing import Any

from memory_core.logs.fields import as_text, first, mapping, mappings
from memory_core.logs.reading import BilledTokens

USAGE_KEYS = ("usage_metadata", "usage", "usageMetadata", "usagemetadata", "token_usage", "tokens", "metrics")

_MODEL = ("model", "model_name", "modelId", "modelid", "modelVersion")
_PROVIDER = ("provider", "model_provider", "custom_llm_provider")
_COST = ("cost", "costUSD", "costusd", "total_cost", "totalCost", "calculatedTotalCost", "response_cost", "spend")

_INPUT = (
    *("prompt_tokens", "promptTokens", "input_tokens", "inputTokens"),
    *("promptTokenCount", "prompt_token_count", "input"),
)
_OUTPUT = (
    *("completion_tokens", "completionTokens", "output_tokens", "outputTokens"),
    *("candidatesTokenCount", "candidates_token_count", "output"),
)
_TOTAL = ("total_tokens", "totalTokens")
_INPUT_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_OUTPUT_DETAILS = ("completion_tokens_details", "output_tokens_details", "output_token_details")

# Most logs count these as a part of the input or the output.
_READ_WITHIN = (
    *("cached_tokens", "cache_read", "cached_input_tokens", "prompt_cache_hit_tokens", "cached"),
    *("prompt_details.cache_read", "cachedContentTokenCount", "cached_content_token_count"),
    *("cacheReadTokens", "cache_read_tokens"),
)
_WRITTEN_WITHIN = ("cache_creation", "cache_write_tokens", "cache_write_input_tokens", "cacheWriteTokens")
_THINKING_WITHIN = ("reasoning_tokens", "reasoning_output_tokens", "reasoningTokens", "reasoning", "thinking_tokens")

# Anthropic, Bedrock, pi, Gemini and Langfuse count these beside the input or the output.
_READ_BESIDE = (
    *("cache_read_input_tokens", "cacheReadInputTokens", "cacheRead"),
    *("input_cache_read", "input_cached_tokens"),
)
_WRITTEN_BESIDE = ("cache_creation_input_tokens", "cacheWriteInputTokens", "cacheWrite", "input_cache_creation")
_THINKING_BESIDE = ("thoughtsTokenCount", "thoughts_token_count", "thoughts", "output_reasoning")

_WRITTEN_BY_LIFETIME = ("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")


def find_usage(*holders: dict[str, Any]) -> BilledTokens | None:
    """Return the first usage found in some mappings, or None if they have none.

    Args:
        *holders: The mappings that may hold it, such as a response and its metadata. Any of them may name the model,
            the provider or the cost.
    """
    described = [*holders, *filter(None, map(_model_info, holders))]
    model, provider = _first_text(described, _MODEL), _first_text(described, _PROVIDER)
    for holder in holders:
        usages = [mapping(holder[key]) for key in USAGE_KEYS if key in holder]
        if "prompt_tokens" in holder:
            usages.append(holder)
        for usage in usages:
            if tokens := parse_usage(usage, model, provider):
                return tokens._replace(cost=stated_cost(usage, *holders))
    return None


def parse_usage(usage: dict[str, Any], model: str, provider: str = "") -> BilledTokens | None:
    """Read one request's usage, or return None when it counts no input.

    Args:
        usage: The counts, as the log has them.
        model: The model that answered.
        provider: Who served the model, if the log says.
    """
    usage = usage | mapping(first(usage, *_INPUT_DETAILS)) | mapping(usage, "cache_creation")
    usage |= {key: count for key, count in mapping(first(usage, *_OUTPUT_DETAILS)).items() if key in _THINKING_WITHIN}
    logged_input = _first_count(usage, *_INPUT)
    if logged_input is None:
        return None
    read = _first_count(usage, *_READ_BESIDE, *_READ_WITHIN)
    # LangChain zeroes the writes, and gives them by lifetime instead.
    for_minutes, for_an_hour = (_first_count(usage, name, f"input_{name}") or 0 for name in _WRITTEN_BY_LIFETIME)
    written = _first_count(usage, *_WRITTEN_BESIDE, *_WRITTEN_WITHIN)
    if for_minutes or for_an_hour:
        written = max(written or 0, for_minutes + for_an_hour)
    whole_input = _whole_input(usage, logged_input, read or 0, written or 0)
    if not whole_input:
        return None
    output, thinking = _output_and_thinking(usage, whole_input, model)
    # Anthropic lists a summary that it wrote for the request among the usage's iterations.
    steps = (step for step in mappings(usage.get("iterations")) if step.get("type") == "compaction")
    summaries = [tokens for step in steps if (tokens := parse_usage(step, model))]
    summary = sum(part.input for part in summaries), sum(part.output for part in summaries)
    return BilledTokens(
        model, whole_input, output, read, written, for_an_hour, summary, provider, thinking, stated_cost(usage)
    )


def stated_cost(*holders: dict[str, Any]) -> float | None:
    """Return the dollars that the log itself states. Loggers write 0 for a model that they have no price for."""
    for holder in holders:
        if (cost := first(holder, *_COST, "costDetails", "cost_details")) is None:
            continue
        try:
            dollars = float(mapping(cost).get("total", cost))
        except (TypeError, ValueError):
            continue
        if 0 < dollars < 1e6:
            return dollars
    return None


def _whole_input(usage: dict[str, Any], logged: int, read: int, written: int) -> int:
    """Return a request's input tokens, with those read from and written to the cache.

    Some providers count the cache's tokens in the logged input, and others list them beside it. Where the counts
    cannot show which was done, the names of the usage fields decide.
    """
    rest_of_total = (_first_count(usage, *_TOTAL) or 0) - logged - (_first_count(usage, *_OUTPUT) or 0)
    if read + written > logged or rest_of_total == read + written:
        return logged + read + written
    # A gateway writes both OpenAI's form and Anthropic's, and has already added them up.
    if rest_of_total == 0 or "prompt_tokens" in usage:
        return logged
    is_read_beside = _first_count(usage, *_READ_BESIDE) is not None
    is_written_beside = _first_count(usage, *_WRITTEN_BESIDE) is not None
    return logged + (read if is_read_beside else 0) + (written if is_written_beside else 0)


def _output_and_thinking(usage: dict[str, Any], whole_input: int, model: str) -> tuple[int, int | None]:
    """Return all the output that was billed, and how much of it was thinking if the log shows that."""
    output = _first_count(usage, *_OUTPUT) or 0
    thinking = _first_count(usage, *_THINKING_BESIDE)
    if thinking is None and "output" in usage:  # Langfuse takes it out of the output.
        thinking = _first_count(usage, "output_reasoning_tokens")
    if thinking is not None:
        return output + thinking, thinking
    thinking = _first_count(usage, *_THINKING_WITHIN)
    # Gemini, in OpenAI's format, shows its thinking only in the total. Claude's total may hide cache reads instead.
    unexplained = (_first_count(usage, *_TOTAL) or 0) - whole_input - output
    may_hide_thinking = "gemini" in model.lower() or ("completion_tokens" in usage and "claude" not in model.lower())
    if unexplained > 0 and (may_hide_thinking or unexplained == thinking):
        return output + unexplained, unexplained
    return output, thinking


def _model_info(holder: dict[str, Any]) -> dict[str, Any]:
    """Return the model and the provider that Cline names beside a reply."""
    info = mapping(first(holder, "modelInfo", "modelinfo"))
    return {"model": info.get("id"), "provider": info.get("provider")} if info else {}


def _first_text(holders: list[dict[str, Any]], keys: tuple[str, ...]) -> str:
    """Return the first text or whole number that any holder has under one of the keys, or ""."""
    return next(filter(None, (as_text(first(holder, *keys)) for holder in holders)), "")


def _first_count(usage: dict[str, Any], *keys: str) -> int | None:
    """Return the first of these fields that holds a count, or None."""
    for key in keys:
        if key in usage:
            digits = str(usage[key]).removesuffix(".0")  # pandas turns counts into floats.
            if digits.isdecimal() and len(digits) < 12:
                return int(digits)
    return None
