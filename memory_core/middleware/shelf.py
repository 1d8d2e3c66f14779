"""Giving shelved text back, word for word: a piece of one message, or the passages that match some words."""

import math
import re
from collections.abc import Container, Sequence
from typing import Any

from langchain_core.messages import AnyMessage

from memory_core.middleware.blocks import compact_json, readable

LOOK_UP = "look_up_shelved"
PIECE = 4000
"""The most characters of shelved text that one look-up returns."""
PASSAGE, STRIDE = 660, 440
"""A search returns passages of this many characters. They overlap, so that no short sentence is only ever split."""
SPEAKERS = {"human": "the user", "ai": "you", "tool": "a tool"}


def text_of(message: AnyMessage) -> str:
    """All that it says, its calls' arguments included. A look-up's result says nothing, so deleted text stays gone."""
    if message.type == "tool" and message.name == LOOK_UP:
        return ""
    calls = [call for call in getattr(message, "tool_calls", ()) if call["name"] != LOOK_UP]
    arguments = [f"{name}: {as_text(value)}" for call in calls for name, value in call["args"].items()]
    return "\n".join(filter(None, [readable(message), *arguments]))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else compact_json(value)


def read(messages: Sequence[AnyMessage], ref: int, start: int, length: int = PIECE) -> str:
    text = text_of(messages[ref])
    start, stop = min(max(start, 0), len(text)), min(max(start, 0) + length, len(text))
    speaker = SPEAKERS.get(messages[ref].type, "the system")
    return f"[ref {ref}, from {speaker}, characters {start} to {stop} of {len(text)}]\n{text[start:stop]}"


def search(messages: Sequence[AnyMessage], words: str, refs: Sequence[int], in_sight: Container[int]) -> str:
    """A rare word counts for more than a common one, and text that the model can see already for less."""
    # Five letters stand for a word in all its forms. Chinese has no spaces, so it goes by pairs of characters.
    latin = [word[:5] if word.isalpha() else word for word in re.findall(r"[^\W\u3040-\u9fff]+", words.lower())]
    runs = re.findall(r"[\u3040-\u9fff]+", words)
    pairs = [run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1))]
    passages = {
        (ref, start): text[start : start + PASSAGE].lower()
        for ref in refs
        if (text := text_of(messages[ref]))
        for start in range(0, max(len(text) - PASSAGE + STRIDE, 1), STRIDE)
    }
    scores: dict[tuple[int, int], float] = {}
    for term in list(dict.fromkeys([words.lower().strip(), *latin, *pairs]))[:50]:
        having = [place for place, passage in passages.items() if term and term in passage]
        for place in having:
            weight = math.log((len(passages) + 1) / len(having)) ** 2
            scores[place] = scores.get(place, 0) + weight / (4 if place[0] in in_sight else 1)
    best: list[tuple[int, int]] = []
    for ref, start in sorted(scores, key=lambda place: (scores[place], place[0], -place[1]), reverse=True):
        if len(best) < PIECE // PASSAGE and not {(ref, start - STRIDE), (ref, start + STRIDE)} & set(best):
            best.append((ref, start))
    return "\n\n".join(read(messages, ref, start, PASSAGE) for ref, start in sorted(best)) or "Nothing matches."
