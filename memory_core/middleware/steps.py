"""Splitting a history into steps, each of which is measured once and gets its stubs once."""

import re
from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from langchain_core.messages import AnyMessage

from memory_core.middleware.blocks import provider_blocks, readable, strings_within
from memory_core.middleware.protected import must_stay_whole
from memory_core.middleware.stubs import LOOK_UP, stub_of
from memory_core.middleware.turns import CountTokens, starts_turn

SHORT_TOKENS = 100
"""A reply or a result up to this size gets no stub, which itself takes about 35 tokens."""
SHORT_MESSAGE_TOKENS = 300
"""A user's message up to this size is among the last to merge."""
LONG_PASTE_TOKENS = 2000
"""A user's message above this size may get a stub."""
PATH_OR_ID = re.compile(r"(?=\S*[\d/.])\S{4,300}|(?:[A-Z]:|[~.]*)[/\\].{4,300}")


class Priority(IntEnum):
    """The order in which steps merge into ranges when stubs are not enough. Lower values merge first."""

    WORK = 0
    REPLY = 1
    USER = 2
    PINNED = 3
    """Never merges."""


class Step:
    """A message together with the results of its calls. They are never parted.

    Args:
        messages: The message, and then the results.
        refs: The ref of each, or -1 for one that is not stored and so cannot be looked up.
        rules: Decide which of them get stubs.
    """

    def __init__(self, messages: list[AnyMessage], refs: Sequence[int], rules: "StepRules") -> None:
        self.messages, self.refs, self.ref = messages, refs, refs[0]
        self.count_tokens = rules.count_tokens
        self.calls: list[Any] = getattr(messages[0], "tool_calls", [])
        self.is_look_up = any(call["name"] == LOOK_UP for call in self.calls)
        self.sizes = [self.count_tokens([message]) for message in messages]
        self.tokens = sum(self.sizes)
        ranked = list(map(rules.rank, messages, refs, self.sizes, ["", *tool_names(messages)]))
        self.priority = max(priority for priority, _gets_stub in ranked)
        self.gets_stub = [gets_stub for _priority, gets_stub in ranked]
        self.descriptions = [""] * len(messages)

    @cached_property
    def stubs(self) -> list[AnyMessage]:
        """Return the messages as they are sent once the step is shelved."""
        parts = zip(self.messages, self.refs, self.sizes, self.descriptions, self.gets_stub, strict=True)
        return [
            stub_of(message, ref, size, description) if gets_stub else message
            for message, ref, size, description, gets_stub in parts
        ]

    @cached_property
    def stub_tokens(self) -> int:
        """Return the size of `stubs`."""
        return self.count_tokens(self.stubs) if any(self.gets_stub) else self.tokens

    @cached_property
    def names(self) -> set[str]:
        """Return the paths and ids that the step's calls were given."""
        return set(filter(PATH_OR_ID.fullmatch, strings_within([call["args"] for call in self.calls])))

    def describe(self, descriptions: list[str]) -> None:
        """Make the stubs show these lines, one for each message, in place of their texts' openings."""
        if descriptions != self.descriptions:
            self.descriptions = descriptions
            vars(self).pop("stubs", None)
            vars(self).pop("stub_tokens", None)


class History(NamedTuple):
    """A request's messages, their refs, and the steps that they make up."""

    messages: list[AnyMessage]
    refs: list[int]
    steps: list[Step]
    tokens: int = 0
    """The size of the steps without the look-ups, which is what would be sent if nothing were shelved."""

    @property
    def since_last_request(self) -> list[Step]:
        """Return the model's latest reply and the steps after it, which no request has held yet."""
        newest_first = reversed(range(len(self.steps)))
        return self.steps[next((index for index in newest_first if self.steps[index].messages[0].type == "ai"), 0) :]


class StepRules:
    """Splits histories into steps, and decides which messages get stubs and in which order they merge."""

    def __init__(self, count_tokens: CountTokens, keep_tools: Collection[str], keep_replies: bool) -> None:
        self.count_tokens, self.keep_tools, self.keep_replies = count_tokens, keep_tools, keep_replies

    def split(self, messages: list[AnyMessage], refs: list[int], previous: History | None = None) -> History:
        """Split messages into steps. If they extend the `previous` history, its steps are used again."""
        done = len(previous.messages) if previous else 0
        if not previous or messages[:done] != previous.messages or refs[:done] != previous.refs:
            done, previous = 0, History([], [], [])
        starts = [index for index in range(done, len(messages)) if messages[index].type != "tool" or index == done]
        new = [Step(messages[start:stop], refs[start:stop], self) for start, stop in pairwise([*starts, len(messages)])]
        tokens = previous.tokens + sum(step.tokens for step in new if not step.is_look_up)
        return History(messages, refs, previous.steps + new, tokens)

    def rank(self, message: AnyMessage, ref: int, tokens: int, tool: str) -> tuple[Priority, bool]:
        """Return the message's priority, and whether it gets a stub. `tool` is the tool whose result it is."""
        if ref < 0 or message.type == "system":
            return Priority.PINNED, False
        if must_stay_whole(message):
            return Priority.WORK if is_finished_web_search(message) else Priority.PINNED, False
        if message.type != "tool" and not isinstance(message.content, str):  # Its pictures and thinking would stay.
            tokens = self.count_tokens([message.model_copy(update={"content": readable(message)})])
        if message.type == "human":
            if tokens <= SHORT_MESSAGE_TOKENS or not starts_turn(message):
                return Priority.USER, False
            return Priority.WORK, tokens > LONG_PASTE_TOKENS
        if tool in self.keep_tools:
            return Priority.USER, False
        if message.type == "ai" and not message.tool_calls and (tokens <= SHORT_TOKENS or self.keep_replies):
            return Priority.REPLY, False
        return Priority.WORK, tokens > SHORT_TOKENS


def is_finished_web_search(message: AnyMessage) -> bool:
    """Tell whether a reply's provider blocks are all of a web search. No later request depends on such a reply."""
    names = [str(block.get("name") or block.get("type")) for block in provider_blocks(message)]
    return message.type == "ai" and all(name.startswith(("web_search", "web_fetch")) for name in names)


def tool_names(step: Sequence[Any]) -> list[str]:
    """Return the tool of each result. Some servers give parallel calls one id, or none: those are paired in order."""
    waiting, names = list(getattr(step[0], "tool_calls", ())), []
    for result in step[1:]:
        position = next((index for index, call in enumerate(waiting) if call["id"] == result.tool_call_id), 0)
        names.append(waiting.pop(position)["name"] if waiting else "")
    return names
