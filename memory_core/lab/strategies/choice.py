"""A strategy together with its settings, and its written form: NAME[:key=value,...], joined by + for a stack."""

import inspect
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from typing import Any
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware
from pydantic import ValidationError

from memory_core.errors import InputError, first_problem
from memory_core.lab.strategies.registry import AS_RAN, is_known, label_of, strategies
from memory_core.lab.strategies.strategy import Build, Helpers, InWords, Middleware, Strategy
from memory_core.text.language import _, labelled, listed

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LIST = rf"\[\s*{_QUOTED}(?:\s*,\s*{_QUOTED})*\s*\]"
# One key=value. A value that is not quoted may hold commas, so it ends only where the next key= begins.
_SETTING_PATTERN = re.compile(rf"\s*(\w+)\s*=\s*({_QUOTED}|{_LIST}|.*?)\s*(?:,(?=\s*\w+\s*=)|,?\s*\Z)", re.DOTALL)


@dataclass(frozen=True)
class Choice:
    """A strategy, or a stack of them, with its settings. Make one with `choose` or `parse_choice`, which validate it.

    Attributes:
        name: The strategy's name, or a stack's names joined by +.
        given: The settings that the user gave. A stack's are named PART.SETTING.
        cache_seconds: How long the priced prompt cache lasts, for strategies that go by it.
        window: The priced model's context window, in our tokens, for strategies that must fit it.
    """

    name: str
    given: dict[str, Any] = field(default_factory=dict)
    cache_seconds: int = 1800
    window: int | None = None

    def for_cache(self, seconds: int) -> "Choice":
        """Return this choice for a prompt cache that lasts `seconds`."""
        return replace(self, cache_seconds=seconds)

    def for_window(self, tokens: int | None, token_ratio: float = 1) -> "Choice":
        """Return this choice for a model with a given context window.

        Args:
            tokens: The window in the model's own tokens, or None if it is not known.
            token_ratio: How many of the model's tokens go to one of ours.
        """
        return replace(self, window=round(tokens / token_ratio) if tokens else None)

    @property
    def parts(self) -> list["Choice"]:
        """Return a stack's strategies in order, or this choice alone."""
        if "+" not in self.name:
            return [self]
        return [replace(self, name=name, given=_settings_of(name, self.given)) for name in self.name.split("+")]

    @property
    def strategy(self) -> Strategy:
        """Return the chosen strategy. For a stack, ask each of its `parts`."""
        return strategies()[self.name]

    @property
    def label(self) -> str:
        return label_of(self.name)

    @property
    def removes(self) -> bool:
        """Tell whether any part removes stored messages."""
        return any(part.strategy.removes for part in self.parts)

    @property
    def settings(self) -> dict[str, Any]:
        """Return every setting in force, defaults included."""
        return self._settings_as_json(exclude_defaults=False)

    @property
    def changed(self) -> dict[str, Any]:
        """Return the settings that differ from their defaults."""
        return self._settings_as_json(exclude_defaults=True)

    def _settings_as_json(self, exclude_defaults: bool) -> dict[str, Any]:
        """Return the settings of every part, with those that follow the cache and the window filled in."""
        dumped: dict[str, Any] = {}
        for part in self.parts:
            strategy = part.strategy
            values = strategy.settings(**part.given).model_dump(mode="json", exclude_defaults=exclude_defaults)
            if strategy.cache_setting in values and values[strategy.cache_setting] is None:
                values[strategy.cache_setting] = self.cache_seconds
            if self.window and not exclude_defaults:
                values |= strategy.fit_window(values, self.window)
            prefix = "" if part is self else f"{part.name}."
            dumped |= {f"{prefix}{key}": value for key, value in values.items()}
        return dumped

    @property
    def spec(self) -> str:
        """Return the shortest text that `parse_choice` reads as this choice."""
        if "+" in self.name:
            return "+".join(part.spec for part in self.parts)
        pairs = ",".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in self.changed.items())
        return f"{self.name}:{pairs}" if pairs else self.name

    @property
    def key(self) -> str:
        """Return a value that is equal for choices that make the same run."""
        return f"{self.name}:{self.settings}"

    @property
    def picklable(self) -> bool:
        """Tell whether the choice can be sent to a worker process."""
        return True

    def middleware(self, helpers: Helpers) -> list[Middleware]:
        """Build the middleware. Parts that change what is stored go first, so that the others act on the result."""
        removing: list[Middleware] = []
        others: list[Middleware] = []
        for part in self.parts:
            built = _as_list(part.name, part.build(helpers))
            (removing if part.strategy.removes else others).extend(built)
            if built and hasattr(built[-1], "shorten"):  # Later parts then count only what this one would send.
                helpers = replace(helpers, shortened=built[-1].shorten)
        return removing + others

    @property
    def recipe(self) -> tuple[Build | None, list[str], dict[str, Any]]:
        """Return a single strategy's class or function, the names of the helpers that it takes, and its settings."""
        strategy, settings = self.strategy, self.settings
        helpers = [helper.name for helper in fields(Helpers) if strategy.wants(helper.name)]
        if strategy.with_model and settings.pop(strategy.model_if):
            return strategy.with_model, ["model", *helpers], settings
        return strategy.middleware, helpers, settings

    def build(self, helpers: Helpers) -> Middleware | Sequence[Middleware]:
        """Call a single strategy's class or function. Keep-all has none, and gives an empty list."""
        build, helper_names, settings = self.recipe
        return build(**{name: getattr(helpers, name) for name in helper_names}, **settings) if build else []


@dataclass(frozen=True, kw_only=True)
class _OwnChoice(Choice):
    """Middleware that a Python caller supplied as a function of the summariser. It has no settings."""

    factory: Build
    identity: str = field(default_factory=lambda: uuid4().hex)
    """Tells this choice's runs from those of other middleware with the same name."""

    @property
    def parts(self) -> list[Choice]:
        return [self]

    @property
    def strategy(self) -> Strategy:
        return Strategy(name=self.name, label=self.name, gist="", middleware=self.factory)

    @property
    def spec(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        return f"{self.name}#{self.identity}"

    @property
    def picklable(self) -> bool:
        return self.name == AS_RAN  # A user's function may be a lambda, which pickle refuses.

    def build(self, helpers: Helpers) -> Middleware | Sequence[Middleware]:
        return self.factory(helpers.model)


def _as_list(name: str, built: object) -> list[Middleware]:
    """Return what a strategy built as a list, and raise `InputError` if any of it is not middleware."""
    items: list[Any] = list(built) if isinstance(built, list | tuple) else [built]
    for item in items:
        if not isinstance(item, AgentMiddleware):
            message = _("{name} must give one middleware or a list of them, not {kind}.")
            raise InputError(message.format(name=name, kind=type(item).__name__))
    return items


def _settings_of(part: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Pick one part's settings out of a stack's, without their prefix."""
    return {key.partition(".")[2]: value for key, value in settings.items() if key.startswith(f"{part}.")}


def own_choice(name: str, factory: Build) -> Choice:
    """Return a choice for a user's `lambda model: [middleware, ...]`, which is called afresh for each run."""
    if not isinstance(name, str) or not name.strip() or is_known(name) or name == AS_RAN:
        raise InputError(_("Give your middleware a name that no strategy has, in place of {name}.", name=repr(name)))
    try:
        inspect.signature(factory).bind(None)
    except TypeError:
        raise InputError(_("Give {name} as a function of the model: lambda model: [...].", name=name)) from None
    return _OwnChoice(name, factory=factory)


def parse_baseline(spec: str) -> Choice:
    """Read a baseline, which is a strategy's spec or "as-ran" for the run that the log itself holds."""
    if spec.strip().lower() == AS_RAN:
        return _OwnChoice(AS_RAN, factory=list, identity="")  # It is read from the log, so nothing is ever built.
    return parse_choice(spec)


def stack(parts: Sequence[Choice]) -> Choice:
    """Join single strategies into one choice, in the given order."""
    names = [part.name for part in parts]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(_("A stack can hold {name} only once.", name=repeated[0]))
    if len(parts) == 1:
        return parts[0]
    return Choice("+".join(names), {f"{part.name}.{key}": part.given[key] for part in parts for key in part.given})


def choose(name: str, /, **given: Any) -> Choice:
    """Return a validated choice, or raise `InputError`.

    Args:
        name: A strategy's name, or several joined by +.
        given: Its settings. A stack's are named PART.SETTING.
    """
    if "+" in name:
        choice = stack([choose(part.name, **part.given) for part in Choice(name, given).parts])
        _refuse_unknown(name, given, list(choice.settings))
        return choice
    if name not in strategies():
        known = ", ".join(strategies())
        raise InputError(_("There is no strategy {name}. Choose from {known}.", name=repr(name), known=known))
    settings_model = strategies()[name].settings
    _refuse_unknown(name, given, list(settings_model.model_fields))
    try:
        return Choice(name, settings_model(**given).model_dump(mode="json", exclude_unset=True))
    except ValidationError as error:
        raise InputError(_("{name}: {cause}.", name=name, cause=first_problem(error))) from None


def _refuse_unknown(name: str, given: dict[str, Any], known: list[str]) -> None:
    """Raise `InputError` if a given setting is not among the known ones."""
    if unknown := [key for key in given if key not in known]:
        message = _("{name} has no setting {setting}. Its settings: {known}.")
        raise InputError(message.format(name=name, setting=repr(unknown[0]), known=", ".join(known) or _("none")))


def parse_choice(spec: str) -> Choice:
    """Read a spec such as "trim:max_tokens=500+clear-tools", or raise `InputError`."""
    names = "|".join(map(re.escape, strategies()))
    # Quoted values are passed over. After free text, as in prompt=names+dates, only a strategy's name starts a part.
    quoted_value = rf"=\s*(?:{_QUOTED}|{_LIST})"
    plus_before_a_name = rf"(?P<plus>\+)(?=\s*(?:{names})\s*(?:[:+]|\Z))"
    matches = re.finditer(f"{quoted_value}|{plus_before_a_name}", spec, re.DOTALL | re.IGNORECASE)
    separators = [-1, *(match.start() for match in matches if match["plus"]), len(spec)]
    return stack([_parse_part(spec[start + 1 : stop]) for start, stop in pairwise(separators)])


def _parse_part(spec: str) -> Choice:
    """Read one strategy's NAME[:key=value,...]. A value is JSON if it parses as JSON, and otherwise text."""
    name, _colon, rest = spec.partition(":")
    # A + that is left after a name or a number was meant to start another part, whose name must be misspelt.
    if misspelt := re.search(r"\A(?:[^:+]*|[^\"]*=\s*[\d.]+\s*)\+(?!\s*\d)([^:+]*)", spec):
        choose(misspelt[1].strip().lower())  # Raises, and lists the names that there are.
    given: dict[str, Any] = {}
    while rest.strip():
        if not (match := _SETTING_PATTERN.match(rest)):
            raise InputError(_("{name}: write settings as key=value, not {text}.", name=name, text=repr(rest)))
        key, value = match.groups()
        try:
            given[key] = json.loads(value)
        except (ValueError, RecursionError):
            given[key] = value
        rest = rest[match.end() :]
    return choose(name.strip().lower(), **given)


def describe_settings(settings: dict[str, Any], name: str = "") -> str:
    """Describe settings in a few words, for a label. The strategy's name tells apart settings that are named alike."""
    stack_parts = dict.fromkeys(key.partition(".")[0] for key in settings if "." in key)
    if stack_parts:
        words = {part: describe_settings(_settings_of(part, settings), part) for part in stack_parts}
        return "; ".join(labelled(label_of(part), text) for part, text in words.items() if text)
    shown = {key: value for key, value in settings.items() if value not in (None, []) and value is not False}
    if "max_turns" in shown:
        shown.pop("max_tokens", None)
    return listed(_setting_in_words(name, key, value) for key, value in shown.items())


def _setting_in_words(name: str, key: str, value: Any) -> str:
    """Describe one setting with the `InWords` of its field.

    The named strategy's wording is tried first, and then one that all strategies with such a setting share. Failing
    both, the result is key=value.
    """
    named = [strategies()[name]] if name in strategies() else []
    for candidates in (named, strategies().values()):
        key_fields = filter(None, (strategy.settings.model_fields.get(key) for strategy in candidates))
        annotations = [annotation for key_field in key_fields for annotation in key_field.metadata]
        wordings = {annotation for annotation in annotations if isinstance(annotation, InWords)}
        if len(wordings) == 1:
            try:
                return wordings.pop().describe(value)
            except (TypeError, ValueError):
                break  # A plugin's setting of the same name may hold anything.
    return f"{key}={value}"
