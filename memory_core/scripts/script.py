"""A script: a conversation to replay, with optional recorded replies, tool results and facts."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from memory_core.text import mentions, well_formed

MAX_TURNS = 5000


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Text = Annotated[str, AfterValidator(well_formed)]
Words = Annotated[Text, AfterValidator(_not_blank)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Call(Part):
    name: Words
    args: dict[str, Any] = {}
    result: Text = ""


class Step(Part):
    """One request that ended in tool calls. Several calls were made in parallel."""

    say: Text = ""
    calls: tuple[Call, ...] = Field(min_length=1)


class Turn(Part):
    user: Words
    steps: tuple[Step, ...] = ()
    assistant: Text | None = None
    """None leaves the reply to the model. Empty means that the log stopped before the reply."""

    @model_validator(mode="before")
    @classmethod
    def _bare_string_is_a_user_message(cls, value: Any) -> Any:
        return {"user": value} if isinstance(value, str | int | float) else value

    def texts(self) -> list[str]:
        texts = [self.user]
        for step in self.steps:
            texts.append(step.say)
            for call in step.calls:
                texts += [json.dumps(call.args, ensure_ascii=False), call.result]
        return [*texts, self.assistant or ""]


class Fact(Part):
    ask: Words
    expect: Annotated[tuple[Words, ...], BeforeValidator(_listed)] = ()
    stale: Annotated[tuple[Words, ...], BeforeValidator(_listed)] = ()
    source: Annotated[tuple[int, ...], BeforeValidator(_listed)] = ()


class Script(Part):
    format: Literal[1] = 1
    title: Text = ""
    system: Text = ""
    greeting: Text = ""
    tools: tuple[dict[str, Any], ...] = ()
    turns: tuple[Turn, ...] = Field(min_length=1, max_length=MAX_TURNS)
    facts: tuple[Fact, ...] = ()

    @model_validator(mode="after")
    def _facts_have_a_source(self) -> Self:
        for number, fact in enumerate(self.facts, 1):
            if not fact.expect and not fact.source:
                raise ValueError(f"fact {number} needs 'expect' text or 'source' turns")
            for turn in fact.source:
                if not 1 <= turn <= len(self.turns):
                    raise ValueError(f"fact {number} names turn {turn}, but there are {len(self.turns)}")
            if not self.source_turns(fact):
                raise ValueError(f"fact {number} expects {fact.expect[0]!r}, which no turn contains")
        return self

    def source_turns(self, fact: Fact) -> tuple[int, ...]:
        if fact.source:
            return fact.source
        for number, turn in enumerate(self.turns, 1):
            if any(mentions(text, fact.expect) for text in turn.texts()):
                return (number,)
        return ()

    @property
    def has_replies(self) -> bool:
        return any(turn.assistant is not None or turn.steps for turn in self.turns)
