"""What a strategy is: a name, typed settings, and LangChain middleware built from them."""

import inspect
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel, ConfigDict

from memory_core.middleware.tokens import count_tokens
from memory_core.middleware.turns import CountTokens, Shorten

Middleware = AgentMiddleware[Any, Any, Any]
Build = Callable[..., Middleware | Sequence[Middleware]]


@dataclass(frozen=True)
class Helpers:
    """What a strategy's middleware is built from, beside its settings."""

    model: BaseChatModel
    """The summariser. Its calls are metered and priced."""
    count_tokens: CountTokens = count_tokens
    clock: Callable[[], float] = time.time
    """Gives the time in seconds. In a replay it follows the script's pauses."""
    shortened: Shorten = list
    """In a stack, the `shorten` method of an earlier part, so that a budget counts only what that part would send."""
    unlogged_tokens: int = 0
    """In a replay, the part of the prompt that the log was billed for and does not show."""


@dataclass(frozen=True)
class InWords:
    """Annotates a setting with a function that puts its value into words, for labels."""

    describe: Callable[[Any], str]


class Settings(BaseModel):
    """A strategy's settings. Controls, flags, validation and the docs all derive from its fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _ignores_window(settings: Mapping[str, Any], window: int) -> dict[str, Any]:
    """Change no setting to fit the context window. This is the default of `Strategy.fit_window`."""
    return {}


def _budget_only(max_tokens: int) -> list[dict[str, Any]]:
    """Try each budget once, with the other settings at their defaults. This is the default of `Strategy.sweep`."""
    return [{}]


@dataclass(frozen=True, kw_only=True)
class Strategy:
    """Describes a memory strategy to the lab. A plugin file defines one as `STRATEGY`."""

    name: str
    """What `--strategy` takes: a lower-case letter, then letters, digits, - or _."""
    label: str
    """Its name on screen."""
    gist: str
    """A few plain words on what it does."""
    middleware: Build | None
    """A class, or a function that returns one middleware or a list.

    It is called with each setting by keyword, and with each of the `Helpers` that it names.
    """
    settings: type[Settings] = Settings
    """The model of its settings. Every field needs a default."""
    removes: bool = False
    """Whether it removes stored messages."""
    sweep: Callable[[int], Iterable[dict[str, Any]]] = _budget_only
    """The other settings that tuning tries at a token budget."""
    repeats: str = ""
    """The strategy that sends the same requests at the same settings, so that tuning need not replay both."""
    budget: str = "max_tokens"
    """The setting that takes a token budget."""
    colour: str = ""
    """Its colour in charts, as #RRGGBB."""
    in_chat: Mapping[str, Any] = field(default_factory=dict)
    """Settings that make it act within a few short turns."""
    rare: bool = False
    """Whether the pages hide it until it is chosen."""
    model_if: str = ""
    """The name of a setting without which it calls no model. Exported code then needs no key for one."""
    with_model: Build | None = None
    """Takes the place of `middleware` when the `model_if` setting is on, and gets the model.

    Neither of the two is passed that setting.
    """
    cache_setting: str = ""
    """The name of a setting whose default is the lifetime, in seconds, of the prompt cache that is priced."""
    fit_window: Callable[[Mapping[str, Any], int], dict[str, Any]] = _ignores_window
    """Given the settings and the priced model's context window, returns the settings that change to fit it."""
    counts_unless: str = ""
    """The name of a setting with which it counts no tokens. Exported code then needs no tokenizer."""

    def wants(self, helper: str) -> bool:
        """Tell whether the middleware takes one of the `Helpers`. A setting with the same name goes first."""
        is_a_parameter = self.middleware is not None and helper in inspect.signature(self.middleware).parameters
        return is_a_parameter and helper not in self.settings.model_fields

    def at_budget(self, tokens: int) -> dict[str, int]:
        """Return the setting that gives the strategy a token budget, or nothing if it takes none."""
        return {self.budget: tokens} if self.budget in self.settings.model_fields else {}
