"""The look-ups that a replay makes before a recorded reply that needs shelved text."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from langchain_core.messages import AnyMessage

from memory_core.lab.measure.needed import identifies, strings_in
from memory_core.lab.measure.quotes import quotable
from memory_core.logs.script import Fact
from memory_core.middleware.shelf import PIECE, text_of
from memory_core.text.matching import mentions, squeezed

Piece = tuple[int, int]
"""A stored message's place, and the character to read it from."""


def pieces_needed(
    arguments: Any, reused: Sequence[Fact], sent: Sequence[AnyMessage], stored: Sequence[AnyMessage]
) -> list[Piece]:
    """As few as hold every quote, needed value and reused fact that is stored and was not sent."""
    if not (arguments or reused):  # As for most replies, which then need not read the whole request.
        return []
    texts = [message.text if message.type == "tool" else text_of(message) for message in sent]
    in_sight = "\n".join(texts)
    compact = squeezed(in_sight)
    sources = [ref for ref in reversed(range(len(stored))) if stored[ref].type != "ai"]
    lines = [line for line in dict(quotable(arguments)) if line not in compact]
    values = [value for _name, value in strings_in(arguments) if identifies(value) and value not in in_sight]
    needs: list[tuple[Callable[[str], bool], Sequence[int]]] = [
        *((partial(_has_line, line), sources) for line in lines),
        *((partial(_has_value, value), sources) for value in values),
    ]
    for fact in reused:
        has = partial(mentions, phrases=fact.expect)
        first = [ref for ref, message in enumerate(stored) if has(text_of(message))][:1]
        # A later reply that repeats it may be only an echo.
        own = [stored[ref].id for ref in first]
        if not any(has(text) for one, text in zip(sent, texts, strict=True) if one.type != "ai" or one.id in own):
            needs.append((has, first))
    whole = dict(enumerate(map(text_of, stored))) if needs else {}
    found: dict[Piece, str] = {}
    for holds, refs in needs:
        if not any(map(holds, found.values())):
            ref = next((ref for ref in refs if holds(whole[ref])), None)
            fitting = [] if ref is None else [pair for pair in _pieces(ref, whole[ref]) if holds(pair[1])]
            found.update(fitting[:1])
    return list(found)


def _has_line(line: str, text: str) -> bool:
    return line in squeezed(text)


def _has_value(value: str, text: str) -> bool:
    return value in text


def _pieces(ref: int, text: str) -> Iterator[tuple[Piece, str]]:
    """They overlap by half, so that any line is whole in one."""
    for start in range(0, len(text), PIECE // 2):
        yield (ref, start), text[start : start + PIECE]
