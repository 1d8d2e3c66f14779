"""Giving shelved text back word for word: a whole message, or the passages that match some words."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from typing import Any, NamedTuple

from langchain_core.messages import AnyMessage
from pydantic import BaseModel

from memory_core.middleware.blocks import MEDIA_BLOCKS, blocks_of, compact_json, readable
from memory_core.middleware.stubs import LOOK_UP, SENTENCE_END

PASSAGE_LENGTH, MOST_PASSAGES = 660, 6
"""A search returns this many passages, each of whole sentences and about this many characters."""
LONGEST_SENTENCE = 2000
"""A longer one, such as a line of JSON, is cut between words, and the cut is marked."""
SPEAKERS = {"human": "the user", "ai": "you", "tool": "a tool"}
NO_MATCH = "Nothing matches among the shelved text."


class LookUpArguments(BaseModel):
    """What the model gives the tool. A schema inferred from the function would copy the whole state at each call."""

    words: str | None = None
    ref: int | None = None
    start: int | None = None


class Passage(NamedTuple):
    """A stretch of one message's text."""

    ref: int
    start: int
    stop: int


def full_text(message: AnyMessage) -> str:
    """Return all that a message says, with its calls' arguments. A look-up has none, so deleted text stays gone."""
    if message.type == "tool" and message.name == LOOK_UP:
        return ""
    calls = [call for call in getattr(message, "tool_calls", ()) if call["name"] != LOOK_UP]
    arguments = [line for call in calls for name, value in call["args"].items() for line in argument_lines(name, value)]
    return "\n".join(filter(None, [readable(message), *arguments]))


def argument_lines(name: str, value: Any) -> Iterator[str]:
    """Yield an argument as `name: value` lines. Nested strings are not escaped, so that they can be quoted exactly."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from argument_lines(f"{name}.{key}", item)
    elif isinstance(value, list) and any(isinstance(item, str | dict | list) for item in value):
        for index, item in enumerate(value):
            yield from argument_lines(f"{name}[{index}]", item)
    else:
        yield f"{name}: {value if isinstance(value, str) else compact_json(value)}"


def heading(message: AnyMessage, passage: Passage, length: int) -> str:
    """Return the line that says where a passage is from. `length` is that of the message's whole text."""
    speaker = SPEAKERS.get(message.type, "the system")
    return f"[ref {passage.ref}, from {speaker}, characters {passage.start} to {passage.stop} of {length}]\n"


def read_message(message: AnyMessage, ref: int, start: int, share: float) -> str | list[dict[str, Any]]:
    """Return a message's text from character `start`, and a tool's pictures. At most `share` of the text is given."""
    text = full_text(message)
    start = min(max(start, 0), len(text))
    stop = start + max(math.ceil(len(text) * share), 1)
    if stop < len(text):
        stop = max((end for end in cut_points(text, start, stop) if end < stop), default=stop)
    stop = min(stop, len(text))
    rest = f"\n[Cut here. For the rest, look up ref {ref} with start {stop}.]" if stop < len(text) else ""
    page = heading(message, Passage(ref, start, stop), len(text)) + text[start:stop] + rest
    # Pictures come back only from a tool, since some providers take none in a tool's result.
    pictures = blocks_of(message, MEDIA_BLOCKS) if message.type == "tool" and not start else []
    return [{"type": "text", "text": page}, *pictures] if pictures else page


def cut_points(text: str, start: int, stop: int) -> Iterator[int]:
    """Yield the places after `start` where text may be cut: sentence and line ends, and within very long sentences."""
    ends = [match.end() for match in SENTENCE_END.finditer(text, start, stop)]
    for begin, end in pairwise([start, *ends, stop]):
        is_long = end - begin > LONGEST_SENTENCE
        while is_long and end - begin > PASSAGE_LENGTH // 3:
            reach = begin + PASSAGE_LENGTH // 3
            begin = max(text.rfind(mark, begin, reach) for mark in (" ", '",', "},", "，")) + 1 or reach
            yield begin
        if end > begin:
            yield end


def passages_of(ref: int, text: str) -> Iterator[Passage]:
    """Yield a text's passages. Each begins with the last sentence of the one before, to keep neighbours together."""
    start = previous = stop = 0
    for end in cut_points(text, 0, len(text)):
        if end - start > PASSAGE_LENGTH and stop > start:
            yield Passage(ref, start, stop)
            start = previous if end - previous <= PASSAGE_LENGTH else stop
        previous, stop = stop, end
    if stop > start:
        yield Passage(ref, start, stop)


def search_terms(words: str) -> list[str]:
    """Return the strings to look for: the whole query, each word's first five letters, and pairs of CJK characters."""
    latin = [word[:5] if word.isalpha() else word for word in re.findall(r"[^\W\u3040-\u9fff]+", words.lower())]
    runs = re.findall(r"[\u3040-\u9fff]+", words)
    pairs = [run[start : start + 2] for run in runs for start in range(max(len(run) - 1, 1))]
    return list(filter(None, dict.fromkeys([words.lower().strip(), *latin, *pairs])))[:50]


def search_messages(shelved: Mapping[int, AnyMessage], words: str, in_sight: str) -> str:
    """Return the passages that match `words` best, rare words counting most. Text that is `in_sight` is left out."""
    texts = {ref: full_text(message) for ref, message in shelved.items()}
    passages = {
        passage: text[passage.start : passage.stop] for ref, text in texts.items() for passage in passages_of(ref, text)
    }
    lowered = {passage: text.lower() for passage, text in passages.items()}
    scores: dict[Passage, float] = {}
    for term in search_terms(words):
        matching = [passage for passage, text in lowered.items() if term in text]
        for passage in matching:
            scores[passage] = scores.get(passage, 0) + math.log((len(passages) + 1) / len(matching)) ** 2
    ranked = sorted(scores, key=lambda passage: (scores[passage], passage.ref, -passage.start), reverse=True)
    unseen = (passage for passage in ranked if passages[passage].strip() not in in_sight)
    best = joined(sorted(islice(unseen, MOST_PASSAGES)))
    excerpts = [
        heading(shelved[passage.ref], passage, len(texts[passage.ref])) + marked(texts[passage.ref], passage)
        for passage in best
    ]
    return "\n\n".join(excerpts) or NO_MATCH


def joined(passages: list[Passage]) -> list[Passage]:
    """Join the sorted passages that touch or overlap."""
    merged: list[Passage] = []
    for passage in passages:
        if merged and merged[-1].ref == passage.ref and passage.start <= merged[-1].stop:
            merged[-1] = merged[-1]._replace(stop=passage.stop)
        else:
            merged.append(passage)
    return merged


def marked(text: str, passage: Passage) -> str:
    """Return the passage's text, with "…" at either end if that falls within a sentence."""

    def mark(place: int) -> str:
        around = text[place - 1 : place + 1]
        at_an_end = place in (0, len(text)) or "\n" in around or SENTENCE_END.match(around)
        return "" if at_an_end else "…"

    return mark(passage.start) + text[passage.start : passage.stop].lstrip("\n") + mark(passage.stop)
