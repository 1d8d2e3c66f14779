"""Lays a script out for the finder: each piece of text, with who wrote it and at which request."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

from memory_core.logs.script import Fact, Script
from memory_core.logs.script_data import json_text
from memory_core.text.matching import UNSPACED

T = TypeVar("T")
WORD = re.compile(rf"[^\W\d_{UNSPACED}]+(?:['’-][^\W\d_{UNSPACED}]+)*")
_HAN = re.compile(f"[{UNSPACED}]")


@dataclass(frozen=True)
class Passage:
    """Holds one message, one argument of a tool call, or one tool result."""

    turn: int
    request: int
    """Within the turn, from 1: the request that wrote it, or the first that could read it."""
    role: Literal["user", "reply", "argument", "result"]
    text: str


class Passages:
    """Holds a script's passages in order, and the indexes that the finder's rules share."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.always_sent = f"{script.system}\n{json_text(script.tools)}"
        """The text of the system prompt and the tools. A value that is in it needs no memory."""
        self.in_order = list(_passages(script))

    @cached_property
    def needed_values(self) -> set[str]:
        """Return the tool arguments that are already measured as needed values, and the long numbers inside them."""
        arguments = (passage.text.casefold() for passage in self.in_order if passage.role == "argument")
        # A needed value has four or more characters, a digit and no space.
        identifiers = {text for text in arguments if re.fullmatch(r"(?=\D*\d)\S{4,}", text)}
        return identifiers | {number for text in identifiers for number in re.findall(r"\d{5,}", text)}

    def already_checked(self, facts: Sequence[Fact]) -> set[str]:
        """Return the casefolded values that these facts, or the measure of needed values, already check."""
        return self.needed_values | {text.casefold() for fact in facts for text in (*fact.expect, *fact.stale)}

    @cached_property
    def turn_texts(self) -> list[str]:
        """Return all the text of each turn, casefolded."""
        return ["\n".join(turn.texts()).casefold() for turn in self.script.turns]

    @cached_property
    def turn_counts_by_word(self) -> Counter[str]:
        """Count the turns that contain each word."""
        return Counter(word for text in self.turn_texts for word in set(WORD.findall(text)))

    def choose_evenly(self, ranked: Sequence[T], turn_of: Callable[[T], int], limit: int) -> list[T]:
        """Choose items evenly over the conversation, so that neither its start nor its end decides a score.

        The conversation is cut into stretches, which take turns to give their best remaining item. The result is in the
        order of the turns.

        Args:
            ranked: The items, best first.
            turn_of: Gives an item's turn number.
            limit: The most items to choose.
        """
        stretches = max(1, limit // 3)
        taken: Counter[int] = Counter()
        rank_in_stretch = []
        for item in ranked:
            stretch = (turn_of(item) - 1) * stretches // len(self.script.turns)
            taken[stretch] += 1
            rank_in_stretch.append(taken[stretch])
        chosen = sorted(range(len(ranked)), key=rank_in_stretch.__getitem__)[:limit]
        return sorted((ranked[index] for index in chosen), key=turn_of)


def fact_limit(script: Script) -> int:
    """Return the most facts of one kind to find, since each question costs an agent call for each strategy."""
    return min(36, max(12, len(script.turns) // 4))


def in_chinese(text: str) -> bool:
    """Return whether enough of the text is Chinese for its question to be asked in Chinese."""
    return len(_HAN.findall(text)) > len(WORD.findall(text)) / 2


def _passages(script: Script) -> Iterator[Passage]:
    """Yield a script's messages, call arguments and results, in the order that they were written."""
    for number, turn in enumerate(script.turns, 1):
        yield Passage(number, 1, "user", turn.user)
        for request, step in enumerate(turn.steps, 1):
            yield Passage(number, request, "reply", step.say)
            yield from (Passage(number, request, "argument", text) for call in step.calls for text in _texts(call.args))
            yield from (Passage(number, request + 1, "result", call.result) for call in step.calls)
        yield Passage(number, len(turn.steps) + 1, "reply", turn.assistant or "")


def _texts(value: Any) -> Iterator[str]:
    """Yield every string and whole number inside a tool call's arguments."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value
    elif type(value) is int:
        yield f" {value}"  # Padded, since only text is measured as a needed value.
