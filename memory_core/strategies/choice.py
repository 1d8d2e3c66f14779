"""A strategy together with its settings, and its written form: NAME[:key=value,...]."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from pydantic import ValidationError

from memory_core.errors import InputError, first_problem
from memory_core.strategies.registry import strategies
from memory_core.strategies.strategy import Helpers, Strategy

_SETTING = re.compile(r'\s*(\w+)\s*=\s*("(?:[^"\\]|\\.)*"|.*?)\s*(?:,(?=\s*\w+\s*=)|,?\s*\Z)', re.DOTALL)


@dataclass(frozen=True)
class Choice:
    """Made by `choose` or `parse_choice`, which validate it."""

    name: str
    given: dict[str, Any] = field(default_factory=dict)

    @property
    def strategy(self) -> Strategy:
        return strategies()[self.name]

    @property
    def settings(self) -> dict[str, Any]:
        return self.strategy.settings(**self.given).model_dump(mode="json")

    @property
    def changed(self) -> dict[str, Any]:
        return self.strategy.settings(**self.given).model_dump(mode="json", exclude_defaults=True)

    @property
    def spec(self) -> str:
        """The shortest text that `parse_choice` reads as these settings."""
        pairs = ",".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in self.changed.items())
        return f"{self.name}:{pairs}" if pairs else self.name

    def middleware(self, helpers: Helpers) -> list[AgentMiddleware[Any, Any, Any]]:
        strategy = self.strategy
        if strategy.middleware is None:
            return []
        wanted = {name: helper for name, helper in vars(helpers).items() if strategy.wants(name)}
        return [strategy.middleware(**wanted, **self.settings)]


def choose(name: str, /, **given: Any) -> Choice:
    if name not in strategies():
        raise InputError(f"There is no strategy {name!r}. Choose from {', '.join(strategies())}.")
    model = strategies()[name].settings
    if unknown := [key for key in given if key not in model.model_fields]:
        known = ", ".join(model.model_fields) or "none"
        raise InputError(f"{name} has no setting {unknown[0]!r}. Its settings: {known}.")
    try:
        return Choice(name, model(**given).model_dump(mode="json", exclude_unset=True))
    except ValidationError as error:
        raise InputError(f"{name}: {first_problem(error)}.") from None


def parse_choice(spec: str) -> Choice:
    name, _, rest = spec.partition(":")
    given: dict[str, Any] = {}
    while rest.strip():
        if not (match := _SETTING.match(rest)):
            raise InputError(f"{name}: write settings as key=value, not {rest!r}.")
        try:
            given[match[1]] = json.loads(match[2])
        except (ValueError, RecursionError):
            given[match[1]] = match[2]
        rest = rest[match.end() :]
    return choose(name.strip().lower(), **given)


def describe_settings(settings: dict[str, Any]) -> str:
    """Settings in a few words, for labels."""
    words = {
        "max_tokens": "{:,} tokens",
        "max_turns": "{} turns",
        "keep_first": "first turn pinned",
        "cut_to": "cut to {:.0%}",
        "keep_turns": "{} turns kept",
        "summary_tokens": "{:,}-token summary",
        "prompt": "own prompt",
        "keep_results": "{} results kept",
        "recent_share": "{:.0%} recent",
    }
    shown = {key: value for key, value in settings.items() if value is not None and value is not False}
    if "max_turns" in shown:
        shown.pop("max_tokens", None)
    phrases = [
        words[key].format(value)
        if key in words and (key == "prompt" or isinstance(value, int | float))
        else f"{key}={value}"
        for key, value in shown.items()
    ]
    return re.sub(r"\b1 (turn|result)s", r"1 \1", ", ".join(phrases))
