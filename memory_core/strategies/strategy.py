"""What a strategy is: a name, typed settings, and LangChain middleware built from them."""

import inspect
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel, ConfigDict, Field

from memory_core.strategies.turns import CountTokens
from memory_core.tokens import count_tokens


@dataclass(frozen=True)
class Helpers:
    """What a strategy's middleware is built from, beside its settings."""

    model: BaseChatModel
    """The summariser. Its calls are metered and priced."""
    count_tokens: CountTokens = count_tokens
    clock: Callable[[], float] = time.time
    """Seconds. In a replay it follows the script's pauses."""


class Settings(BaseModel):
    """A strategy's settings. Controls, flags, validation and the docs all derive from its fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class TokenBudget(Settings):
    max_tokens: int = Field(
        2000,
        ge=1,
        le=10_000_000,
        title="Budget in tokens",
        description="Tokens of history, the current turn included, without the system prompt and tools.",
    )


class Budget(TokenBudget):
    max_turns: int | None = Field(
        None,
        ge=1,
        le=5000,
        title="Budget in turns",
        description="Turns of history, the current one included. When given, it replaces the token budget.",
    )


def _budget_only(max_tokens: int) -> list[dict[str, Any]]:
    return [{}]


@dataclass(frozen=True, kw_only=True)
class Strategy:
    name: str
    label: str
    gist: str
    """A few plain words on what it does."""
    middleware: type[AgentMiddleware[Any, Any, Any]] | None
    """Called with each setting by keyword, and with each of the `Helpers` that it names."""
    settings: type[Settings] = Settings
    removes: bool = False
    """Whether it removes stored messages."""
    sweep: Callable[[int], Iterable[dict[str, Any]]] = _budget_only
    """The other settings that tuning tries at a token budget."""

    def wants(self, helper: str) -> bool:
        return self.middleware is not None and helper in inspect.signature(self.middleware).parameters
