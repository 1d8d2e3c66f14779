"""Defines a script: a conversation to replay, with optional recorded replies, tool results and facts."""

import json
import math
import re
import weakref
from collections.abc import Callable
from functools import cache, wraps
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from memory_core.text.cleaning import well_formed
from memory_core.text.language import N_, _
from memory_core.text.matching import mentions

MAX_TURNS = 5000
MAX_DEPTH = 50
_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def too_deep() -> str:
    """Return the cause to report when data is nested past the limit."""
    return _("it is nested more than {limit} levels deep", limit=MAX_DEPTH)


def _clean(text: str) -> str:
    """Make text well-formed. Plain ASCII is passed at once, since a large log has a great deal of it."""
    return text if text.isascii() and "\0" not in text else well_formed(text)


def _not_blank(text: str) -> str:
    if not text or text.isspace():
        raise ValueError(_("is empty"))
    return text


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _json_value(value: Any, depth: int = 0) -> Any:
    """Convert a value to JSON data that every checkpointer and provider accepts. Anything else becomes text."""
    if depth > MAX_DEPTH:
        raise ValueError(too_deep())
    match value:
        case str():
            return _clean(str(value))
        case dict():
            return {_clean(str(key)): _json_value(item, depth + 1) for key, item in value.items()}
        case list() | tuple():
            return [_json_value(item, depth + 1) for item in value]
        case None:
            return None
        case int() if abs(value) < 2**63:  # Checkpoints hold no wider integer.
            return value
        case float() if math.isfinite(value):
            return value
    return _clean(str(value))


def json_text(value: Any) -> str:
    """Return text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(_json_value(value), ensure_ascii=False)


def tool_schema(tool: dict[str, Any]) -> dict[str, Any]:
    """Return a tool in OpenAI's form, given that form, the bare function or Anthropic's form. Raise ValueError."""
    function = tool.get("function", tool)
    if tool.get("type", "function") not in ("function", "custom") or not isinstance(function, dict):
        raise ValueError(_("is not a function with a name, a description and parameters"))
    name, description = function.get("name"), function.get("description") or ""
    parameters = function.get("parameters") or function.get("input_schema")
    parameters = parameters or {"type": "object", "properties": {}}
    if not isinstance(name, str) or not name.strip():
        raise ValueError(_("needs a 'name'"))
    if not isinstance(description, str) or not isinstance(parameters, dict):
        raise ValueError(_("needs text as its 'description' and a JSON Schema as its 'parameters'"))
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": _json_value(function)}


def seconds_of(duration: Any) -> float:
    """Parse a number of seconds, or text such as 90s, 20m, 2h or 3d. Raise ValueError for anything else."""
    text = f"{duration:.3f}" if isinstance(duration, float) else str(duration)
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)\s*([smhd]?)", text.strip().lower())
    if not match:
        raise ValueError(_("is not a length of time such as 90s, 20m, 2h or 3d"))
    return round(float(match[1]) * _UNIT_SECONDS[match[2] or "s"], 3)  # As finely as a script is written.


def duration_text(seconds: float) -> str:
    """Write seconds in the largest unit that divides them, such as 90s or 20m."""
    unit = next((unit for unit, size in _UNIT_SECONDS.items() if seconds and seconds % size == 0), "s")
    return f"{seconds / _UNIT_SECONDS[unit]:.3f}".rstrip("0").rstrip(".") + unit


Pause = Annotated[float, BeforeValidator(seconds_of), PlainSerializer(duration_text, when_used="json")]
"""Seconds since the previous request."""
Text = Annotated[str, AfterValidator(_clean)]
Words = Annotated[Text, AfterValidator(_not_blank)]
"""Text that is not blank."""


@cache
def _field_names(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(model.model_fields)


class ScriptData(BaseModel):
    """Makes the parts of a script immutable, refuses unknown keys, and accepts keys in any letter case."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case_and_nulls_as_defaults(cls, value: Any) -> Any:
        if not isinstance(value, dict) or (value.keys() <= _field_names(cls) and None not in value.values()):
            return value
        fields = {str(key).strip().lower(): item for key, item in value.items()}
        if len(fields) < len(value):
            return value
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        return {key: item for key, item in fields.items() if item is not None or key not in optional}


class Call(ScriptData):
    """Holds a tool call and the result that it got."""

    name: Words
    args: Annotated[dict[str, Any], AfterValidator(_json_value)] = {}
    result: Annotated[Text, BeforeValidator(json_text)] = ""


class Step(ScriptData):
    """Holds one request that ended in tool calls, and what the agent said with them. Several calls ran in parallel."""

    say: Text = ""
    calls: tuple[Call, ...] = Field(min_length=1)
    pause: Pause | None = None


class ScriptTurn(ScriptData):
    """Holds a user's message, the agent's steps with tools, and its reply."""

    user: Words
    steps: tuple[Step, ...] = ()
    assistant: Text | None = None
    """The reply. None leaves it to the model, and "" means that the log stopped before it."""
    pause: Pause | None = None
    """The seconds before the turn's first request."""
    reply_pause: Pause | None = None
    """The seconds between the last step's request and the one that gave the reply."""

    @model_validator(mode="before")
    @classmethod
    def _bare_string_is_a_user_message(cls, value: Any) -> Any:
        return {"user": value} if isinstance(value, str | int | float) else value

    @property
    def pauses(self) -> list[float | None]:
        """Return the pause before each of the turn's requests: the steps', then the reply's."""
        first, *later = [*(step.pause for step in self.steps), self.reply_pause]
        return [first if self.pause is None else self.pause + (first or 0), *later]

    def texts(self) -> list[str]:
        """Return every text in the turn, in order, with each call's arguments as JSON."""
        texts = [self.user]
        for step in self.steps:
            texts.append(step.say)
            for call in step.calls:
                texts += [json.dumps(call.args, ensure_ascii=False), call.result]
        return [*texts, self.assistant or ""]


class Fact(ScriptData):
    """Holds something that the agent should still know later, and how to check that it does.

    Attributes:
        ask: The question, which is asked after the last turn.
        expect: The right answers, of which any one will do. Without any, the source turns are checked whole.
        stale: The outdated values that it replaced.
        source: The numbers of the turns that state it. By default, the first turn that contains an answer.
        origin: Whether a user gave it, or Memory Lab found it in the log.
        quote: The words of the log that it was found in.
        used_at: The turn, and the request in that turn, that reused it. It is checked there, and no question is asked.
    """

    ask: Words
    expect: Annotated[tuple[Words, ...], BeforeValidator(_as_list)] = ()
    stale: Annotated[tuple[Words, ...], BeforeValidator(_as_list)] = ()
    source: Annotated[tuple[int, ...], BeforeValidator(_as_list)] = ()
    origin: Literal["given", "found"] = "given"
    quote: Text = ""
    used_at: tuple[int, int] | None = None


class Billed(ScriptData):
    """Holds what a log says that the provider counted, over all of the conversation's requests."""

    model: Text = ""
    input_tokens: int = Field(ge=0)
    """All the input, including what was read from and written to the cache."""
    output_tokens: int = Field(default=0, ge=0)
    cached_tokens: int | None = Field(default=None, ge=0)
    cache_write_tokens: int | None = Field(default=None, ge=0)


Count = Annotated[int, Field(ge=0, le=10**12)]


def _is_unset(value: object) -> bool:
    """Tell pydantic to leave a field out, so that a script without it keeps the digest that it was stored under."""
    return value in (None, "", ())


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
    thinking_tokens: Count | None = Field(default=None, exclude_if=_is_unset)
    model: Text = Field(default="", exclude_if=_is_unset)
    provider: Text = Field(default="", exclude_if=_is_unset)
    """The model and the provider are empty when they are those of the whole run."""
    cost_usd: float | None = Field(default=None, ge=0, allow_inf_nan=False, exclude_if=_is_unset)
    """What the log itself says that the request cost."""


class LoggedRequest(LoggedUsage):
    """Holds the request that began a step or a reply: what it was billed, and what it held."""

    sent: tuple[tuple[Count, Count] | Count, ...] | None = None
    """What it held, as ranges of the conversation's messages and indexes of `texts`. None means everything."""
    further: tuple[LoggedUsage, ...] = Field(default=(), exclude_if=_is_unset)
    """Later requests whose text went into the same reply, as when a model answers twice in a row."""
    thinking_characters: Count | None = Field(default=None, exclude_if=_is_unset)
    """The length of the reply's thinking blocks as JSON, signatures included."""


class LoggedText(ScriptData):
    """Holds a text that a request held, but that is none of the conversation's messages."""

    role: Literal["summary", "user", "assistant", "tool"]
    text: Text = ""


class AsRan(ScriptData):
    """Holds a log's own run, request by request."""

    model: Text = ""
    provider: Text = Field(default="", exclude_if=_is_unset)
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


class Script(ScriptData):
    """Holds a conversation to replay: its prompt, tools and turns, the facts to check, and what its log billed."""

    format: Literal[1] = 1
    title: Text = ""
    thread: Text = ""
    """Its id in the system that it came from."""
    program: Text = Field(default="", exclude_if=_is_unset)
    """The coding agent whose transcript it is, such as Claude Code."""
    system: Text = ""
    greeting: Text = ""
    tools: tuple[Annotated[dict[str, Any], AfterValidator(tool_schema)], ...] = ()
    turns: tuple[ScriptTurn, ...] = Field(min_length=1, max_length=MAX_TURNS)
    facts: tuple[Fact, ...] = ()
    reviewed: bool = Field(default=False, exclude_if=lambda reviewed: not reviewed)
    """Whether the user has settled its facts, so that none are to be found for it."""
    billed: Billed | None = None
    as_ran: AsRan | None = None

    @model_validator(mode="after")
    def _facts_have_a_source(self) -> Self:
        for number, fact in enumerate(self.facts, 1):
            if not fact.expect and not fact.source:
                raise ValueError(_("fact {number} needs 'expect' text or 'source' turns", number=number))
            for turn in fact.source:
                if not 1 <= turn <= len(self.turns):
                    message = N_("fact {number} names turn {turn}, but there are {count}")
                    raise ValueError(_(message, number=number, turn=turn, count=len(self.turns)))
            if not self.source_turns(fact):
                raise ValueError(
                    _("fact {number} expects {text}, which no turn contains", number=number, text=repr(fact.expect[0]))
                )
        return self

    def source_turns(self, fact: Fact) -> tuple[int, ...]:
        """Return the numbers of the turns that a fact names, or else of the first that contains its answer."""
        if fact.source:
            return fact.source
        for number, turn in enumerate(self.turns, 1):
            if any(mentions(text, fact.expect) for text in turn.texts()):
                return (number,)
        return ()

    def _source_texts(self, fact: Fact) -> list[str]:
        return [text for number in self.source_turns(fact) for text in self.turns[number - 1].texts()]

    def lacks_answer(self, fact: Fact) -> bool:
        """Return whether a fact's answer is missing from its source turns.

        They may still say it in other words, or in a reply that is left to the model.
        """
        return bool(fact.expect) and not any(mentions(text, fact.expect) for text in self._source_texts(fact))

    def contradicts(self, fact: Fact) -> bool:
        """Return whether a fact was quoted from the log, and its turn or its answer has been changed since."""
        if not fact.quote or not self.lacks_answer(fact):
            return False
        mistyped = fact.origin == "found" and not any(answer in fact.quote for answer in fact.expect)
        return mistyped or not any(fact.quote in text for text in self._source_texts(fact))

    @property
    def reply_places(self) -> list[int]:
        """Return the index of each step's and each turn's reply among all the messages.

        The messages are the greeting, the user's messages, the replies and the tool results.
        """
        places, place = [], int(bool(self.greeting))
        for turn in self.turns:
            place += 1
            for size in (*(1 + len(step.calls) for step in turn.steps), 1):
                places.append(place)
                place += size
        return places

    @property
    def has_replies(self) -> bool:
        """Return whether any turn has a recorded reply or tool call."""
        return any(turn.assistant is not None or turn.steps for turn in self.turns)


T = TypeVar("T")


def per_script(compute: Callable[[Script], T]) -> Callable[[Script], T]:
    """Cache a function of a script for as long as that script lives. Its result must not refer to the script."""
    results: dict[int, T] = {}

    @wraps(compute)
    def once(script: Script) -> T:
        if id(script) not in results:
            results[id(script)] = compute(script)
            weakref.finalize(script, results.pop, id(script), None)
        return results[id(script)]

    return once


@per_script
def as_ran(script: Script) -> AsRan | None:
    """Return a script's own run, or None if it has none or no longer fits, as after turns were added or removed."""
    ran = script.as_ran
    if ran is None or len(ran.requests) != len(reply_places := script.reply_places):
        return None
    for request, reply_place in zip(ran.requests, reply_places, strict=True):
        for part in request.sent or ():
            fits = part < len(ran.texts) if isinstance(part, int) else part[0] < part[1] <= reply_place
            if not fits:
                return None
    return ran if any(request.input_tokens for request in ran.requests) else None
