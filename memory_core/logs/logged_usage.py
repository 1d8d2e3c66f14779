"""Defines what a log records of its own run: the tokens billed for each request, and what each request held."""

from typing import Annotated, Literal

from pydantic import Field

from memory_core.logs.script_data import ScriptData, Text, is_unset

Count = Annotated[int, Field(ge=0, le=10**12)]


class Billed(ScriptData):
    """Holds what a log says that the provider counted, over all of the conversation's requests."""

    model: Text = ""
    input_tokens: int = Field(ge=0)
    """All the input, including what was read from and written to the cache."""
    output_tokens: int = Field(default=0, ge=0)
    cached_tokens: int | None = Field(default=None, ge=0)
    cache_write_tokens: int | None = Field(default=None, ge=0)


class LoggedUsage(ScriptData):
    """Holds what the provider counted for one request."""

    input_tokens: Count = 0
    """All the input, including what was read from and written to the cache. 0 when the log has no count."""
    output_tokens: Count = 0
    """All the output, including any thinking."""
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    hour_write_tokens: Count = 0
    """How many of the written tokens were cached for an hour."""
    calls: Count = 1
    """How many requests this is. It is above 1 only in stored scripts that added up the counts of several."""
    summary_input_tokens: Count = 0
    summary_output_tokens: Count = 0
    thinking_tokens: Count | None = Field(default=None, exclude_if=is_unset)
    model: Text = Field(default="", exclude_if=is_unset)
    provider: Text = Field(default="", exclude_if=is_unset)
    """The model and the provider are empty when they are those of the whole run."""
    cost_usd: float | None = Field(default=None, ge=0, allow_inf_nan=False, exclude_if=is_unset)
    """What the log itself says that the request cost."""


class LoggedRequest(LoggedUsage):
    """Holds the request that began a step or a reply: what it was billed, and what it held."""

    sent: tuple[tuple[Count, Count] | Count, ...] | None = None
    """What it held, as ranges of the conversation's messages and indexes of `texts`. None means everything."""
    further: tuple[LoggedUsage, ...] = Field(default=(), exclude_if=is_unset)
    """Later requests whose text went into the same reply, as when a model answers twice in a row."""
    thinking_characters: Count | None = Field(default=None, exclude_if=is_unset)
    """The length of the reply's thinking blocks as JSON, signatures included."""


class LoggedText(ScriptData):
    """Holds a text that a request held, but that is none of the conversation's messages."""

    role: Literal["summary", "user", "assistant", "tool"]
    text: Text = ""


class AsRan(ScriptData):
    """Holds a log's own run, request by request."""

    model: Text = ""
    provider: Text = Field(default="", exclude_if=is_unset)
    requests: tuple[LoggedRequest, ...]
    """One for each step and each reply."""
    texts: tuple[LoggedText, ...] = ()
    """What was sent though nobody said it, such as a summary."""

    def usages(self, request: LoggedRequest) -> list[LoggedUsage]:
        """Return each request that was billed for one step or reply, with its model and provider filled in."""
        return [
            usage.model_copy(update={"model": usage.model or self.model, "provider": usage.provider or self.provider})
            for usage in (request, *request.further)
        ]
