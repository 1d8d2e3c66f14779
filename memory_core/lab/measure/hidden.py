"""What a request hides: the sentences said before it that it no longer holds, whatever they say."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Literal, NamedTuple

from memory_core.lab.measure.needed import strings_in
from memory_core.records.record import LOOK_UP, Message
from memory_core.records.transcript import Sent, Transcript, count_said, holds
from memory_core.text.matching import sentences, squeezed

Speaker = Literal["user", "agent", "tools"]
SPEAKERS: tuple[Speaker, ...] = ("user", "agent", "tools")
DRAWN = 3
LONGEST_DRAWN = 200
_DATA = re.compile(r"""[{}]|"\s*:|':\s|\\[n"]|^\s*\[|</?\w+>""")


class Sentence(NamedTuple):
    speaker: Speaker
    turn: int
    text: str
    shelved: bool = False
    """The agent can look it up."""


@dataclass(frozen=True)
class Hidden:
    """Counts of distinct sentences, so that one copy of a refrain does not pass for a thousand sentences held."""

    said: Counter[Speaker] = field(default_factory=Counter)
    hidden: Counter[Speaker] = field(default_factory=Counter)
    shelved: Counter[Speaker] = field(default_factory=Counter)
    """Those of the hidden that the agent can look up."""
    drawn: tuple[Sentence, ...] = ()
    """A few of the hidden ones, by lot, from each speaker in turn."""

    def __add__(self, other: "Hidden") -> "Hidden":
        sums = self.said + other.said, self.hidden + other.hidden, self.shelved + other.shelved
        return Hidden(*sums, self.drawn or other.drawn)

    @property
    def gone(self) -> Counter[Speaker]:
        return self.hidden - self.shelved

    def shares(self, counts: Counter[Speaker]) -> dict[str, float]:
        return {speaker: counts[speaker] / max(self.said[speaker], 1) for speaker in SPEAKERS}


def is_prose(text: str) -> bool:
    """Return whether a text reads as words, and so can serve as an example, unlike JSON or markup."""
    return not _DATA.search(text) and any(character.isalpha() for character in text)


def hidden_in(transcript: Transcript, sent: Sent) -> Hidden:
    said, hidden = sentences_hidden(transcript, sent)
    gone = [one for one in hidden if not one.shelved]
    piles = [[one for one in gone or hidden if one.speaker == speaker and is_prose(one.text)] for speaker in SPEAKERS]
    lots = [Random(len(pile)).sample(pile, min(DRAWN, len(pile))) for pile in piles]
    drawn = [lot[place] for place in range(DRAWN) for lot in lots if place < len(lot)][:DRAWN]
    shortened = tuple(one._replace(text=one.text[:LONGEST_DRAWN]) for one in drawn)
    shelved = Counter(one.speaker for one in hidden if one.shelved)
    return Hidden(said, Counter(one.speaker for one in hidden), shelved, shortened)


def sentences_hidden(transcript: Transcript, sent: Sent) -> tuple[Counter[Speaker], list[Sentence]]:
    """How many sentences each speaker had said, and those that the request lacks. Nothing if it lacks no message."""
    if count_said(sent.history) >= sent.request.reply:
        return Counter(), []
    turn_of = {index: turn.number for turn in transcript.turns for index in turn.said}
    said: dict[tuple[Speaker, str], Sentence] = {}
    held, reached, reach = set[str](), set[str](), transcript.within_reach(sent)
    for index, evidence in enumerate(transcript.evidence[: sent.request.reply]):
        whole, stored = holds(sent.history, index), holds(reach, index)
        for speaker, text in _spoken(transcript.said[index], evidence):
            for sentence in sentences(text):
                if any(map(str.isalnum, key := squeezed(sentence))):
                    said.setdefault((speaker, key), Sentence(speaker, turn_of.get(index, 1), sentence))
                    held.update([key] * whole)
                    reached.update([key] * stored)
    unsaid = transcript.messages(part for part in (*sent.preamble, *sent.history) if isinstance(part, int))
    rest = "\n".join(squeezed(message.searchable) for message in unsaid)
    hidden = [
        one._replace(shelved=key in reached)
        for (_speaker, key), one in said.items()
        if key not in held and key not in rest
    ]
    return Counter(speaker for speaker, _key in said), hidden


def _spoken(message: Message, evidence: str) -> Iterator[tuple[Speaker, str]]:
    """A call's arguments go with the tools. The stand-in's replies, which only quote, are nobody's sentences."""
    if message.is_source:
        yield "user" if message.role == "user" else "tools", message.text
    elif message.role == "assistant":
        yield "agent", message.text if evidence.startswith(message.text) else ""
        yield from (
            ("tools", text)
            for call in message.calls
            if call.name != LOOK_UP
            for _name, text in strings_in(json.loads(call.args))
        )
