"""Defines a script: a conversation to replay, with optional recorded replies, tool results and facts."""

import json
import re
import weakref
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, model_validator

from memory_core.logs.logged_usage import AsRan, Billed
from memory_core.logs.script_data import ScriptData, Text, Words, is_unset, json_text, json_value
from memory_core.text.language import N_, _
from memory_core.text.matching import mentions

MAX_TURNS = 5000
_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def _as_list(value: Any) -> Any:
    """Wrap a single value in a list, so that a script may give either one value or several."""
    return value if isinstance(value, list | tuple) else [value]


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
    return {"type": "function", "function": json_value(function)}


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


class Call(ScriptData):
    """Holds a tool call and the result that it got."""

    name: Words
    args: Annotated[dict[str, Any], AfterValidator(json_value)] = {}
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
        """Read a turn that is only a text or a number as the user's message."""
        return {"user": value} if isinstance(value, str | int | float) else value

    @property
    def pauses(self) -> list[float | None]:
        """Return the pause before each of the turn's requests: the steps', then the reply's."""
        first, *later = [*(step.pause for step in self.steps), self.reply_pause]
        if self.pause is not None:
            first = self.pause + (first or 0)
        return [first, *later]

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


class Script(ScriptData):
    """Holds a conversation to replay: its prompt, tools and turns, the facts to check, and what its log billed."""

    format: Literal[1] = 1
    title: Text = ""
    thread: Text = ""
    """Its id in the system that it came from."""
    program: Text = Field(default="", exclude_if=is_unset)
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
        """Raise ValueError unless every fact can be traced to a turn of the script."""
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
        """Return every text in the turns that state a fact."""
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
        places = []
        place = 1 if self.greeting else 0
        for turn in self.turns:
            place += 1  # The user's message.
            for step in turn.steps:
                places.append(place)
                place += 1 + len(step.calls)  # The step's reply, and a result for each call.
            places.append(place)
            place += 1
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
    def cached(script: Script) -> T:
        if id(script) not in results:
            results[id(script)] = compute(script)
            weakref.finalize(script, results.pop, id(script), None)
        return results[id(script)]

    return cached


@per_script
def as_ran(script: Script) -> AsRan | None:
    """Return the run that a script's log recorded.

    Return None if the log has no token counts, or if its requests no longer fit the turns, as after an edit.
    """
    ran = script.as_ran
    if ran is None or len(ran.requests) != len(reply_places := script.reply_places):
        return None
    for request, reply_place in zip(ran.requests, reply_places, strict=True):
        for part in request.sent or ():
            # A number is an index into `texts`, and a pair is a range of the messages before the reply.
            fits = part < len(ran.texts) if isinstance(part, int) else part[0] < part[1] <= reply_place
            if not fits:
                return None
    return ran if any(request.input_tokens for request in ran.requests) else None
