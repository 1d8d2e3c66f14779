"""The look-ups that a replay makes before a recorded reply that needs shelved text.

A real model asks for whole messages, often several at once, so the replay does too.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from langchain_core.messages import AnyMessage

from memory_core.lab.measure.needed import is_identifier, strings_in
from memory_core.lab.measure.quotes import quotable
from memory_core.logs.script import Fact
from memory_core.middleware.look_up import full_text
from memory_core.middleware.scoped_cache import ScopedCache
from memory_core.middleware.shelf import number_messages
from memory_core.text.matching import mentions, without_spacing

Piece = tuple[int, int]
"""A stored message's ref, and the character to read it from."""


class Need(NamedTuple):
    """Something that a reply uses and that its request does not hold."""

    place: int
    """The index of the stored message to fetch for it."""
    is_in: Callable[[str], bool]


class _Searchable(NamedTuple):
    """A message's text in the forms that are searched. Lines are compared without their spacing."""

    content: object
    """The content that these were made from, to notice middleware that changes a message in place."""
    shown: str
    shown_lines: str
    given: str
    """What the message gave the agent, which is where a value must come from."""
    source_lines: str
    """That, and what the agent wrote in its calls, since a quoted line may come from either."""


_SEARCHABLE = ScopedCache[_Searchable]()


def pieces_needed(
    arguments: Any,
    reused: Sequence[Fact],
    sent: Sequence[AnyMessage],
    stored: Sequence[AnyMessage],
    fetched: Collection[Piece],
) -> list[Piece]:
    """Return what to look up so that the request holds every quote, needed value and reused fact of a reply.

    Args:
        arguments: The arguments of the reply's calls.
        reused: The facts that the reply is known to use.
        sent: The request as it stands.
        stored: The thread's messages.
        fetched: What has been looked up for this reply already, which is not asked for again.
    """
    needs = [*_copied_text(arguments, sent, stored), *_reused_facts(reused, sent, stored)]
    refs = number_messages(stored) if needs else []
    pieces = []
    for place, is_in in needs:
        piece = refs[place], 0
        if piece in fetched:  # The message was too long to come back whole.
            piece = refs[place], _start_near(full_text(stored[place]), is_in)
        pieces.append(piece)
    return [piece for piece in dict.fromkeys(pieces) if piece not in fetched]


def _shown(message: AnyMessage) -> str:
    """Return the text that the model reads in a message, which for a look-up's result is more than `full_text`."""
    return message.text if message.type == "tool" else full_text(message)


def _searchable(message: AnyMessage) -> _Searchable:
    """Return a message's searchable text. It is kept, since a new value has the whole history searched for it."""
    texts = _SEARCHABLE.get(message)
    if texts is None or texts.content is not message.content:
        shown = _shown(message)
        given = "" if message.type == "ai" else full_text(message)
        written = [text for _name, text in strings_in([call["args"] for call in getattr(message, "tool_calls", ())])]
        texts = _Searchable(
            message.content, shown, without_spacing(shown), given, "\n".join(map(without_spacing, [given, *written]))
        )
        _SEARCHABLE.put(message, texts)
    return texts


def _copied_text(arguments: Any, sent: Sequence[AnyMessage], stored: Sequence[AnyMessage]) -> list[Need]:
    """Return the quoted lines and the values that the request lacks, each with the newest message that has it."""
    lines = list(dict(quotable(arguments)))
    values = [value for _name, value in strings_in(arguments) if is_identifier(value)]
    for message in reversed(sent):  # What a reply copies is mostly recent, so the search seldom goes far.
        if not (lines or values):
            break
        texts = _searchable(message)
        lines = [line for line in lines if line not in texts.shown_lines]
        values = [value for value in values if value not in texts.shown]
    if not (lines or values):
        return []
    newest_first = list(enumerate(map(_searchable, stored)))[::-1]
    needs = []
    for line in lines:
        places = (place for place, texts in newest_first if line in texts.source_lines)
        needs += [Need(place, partial(_has_line, line)) for place in islice(places, 1)]
    for value in values:
        places = (place for place, texts in newest_first if value in texts.given)
        needs += [Need(place, partial(_has_value, value)) for place in islice(places, 1)]
    return sorted(needs, key=lambda need: -need.place)


def _reused_facts(facts: Sequence[Fact], sent: Sequence[AnyMessage], stored: Sequence[AnyMessage]) -> Iterator[Need]:
    """Yield the facts that the request lacks, each with the first message that states it."""
    for fact in facts:
        is_in = partial(mentions, phrases=fact.expect)
        first = next((place for place, message in enumerate(stored) if is_in(full_text(message))), None)
        if first is None:
            continue
        # A later reply that repeats the fact may be only an echo.
        sources = (message for message in sent if message.type != "ai" or message.id == stored[first].id)
        if not any(is_in(_shown(message)) for message in sources):
            yield Need(first, is_in)


def _has_line(line: str, text: str) -> bool:
    return line in without_spacing(text)


def _has_value(value: str, text: str) -> bool:
    return value in text


def _start_near(text: str, is_in: Callable[[str], bool]) -> int:
    """Return a place shortly before what is needed, to read a very long message from."""
    return next((start for start in range(0, len(text), 1000) if is_in(text[start : start + 3000])), 0)
