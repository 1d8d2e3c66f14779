"""Finds what a request hides: the earlier sentences that it no longer holds word for word."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Literal, NamedTuple

from memory_core.lab.measure.needed import strings_in
from memory_core.lab.measure.presence import said_in
from memory_core.records.record import LOOK_UP, Message
from memory_core.records.transcript import Sent, Transcript, count_said
from memory_core.text.matching import sentences, without_spacing

Speaker = Literal["user", "agent", "tools"]
SPEAKERS: tuple[Speaker, ...] = ("user", "agent", "tools")
EXAMPLES = 3
LONGEST_EXAMPLE = 200
_JSON_OR_MARKUP = re.compile(r"""[{}]|"\s*:|':\s|\\[n"]|^\s*\[|</?\w+>""")


class Sentence(NamedTuple):
    """Holds one sentence of the conversation, with who said it and in which turn."""

    speaker: Speaker
    turn: int
    text: str
    shelved: bool = False
    """Whether the agent can look the sentence up."""


@dataclass(frozen=True)
class Hidden:
    """Holds how many sentences each speaker said, and how many of them a request hides.

    Only distinct sentences count, so a request that holds one copy of a repeated sentence gets credit for one.
    """

    said: Counter[Speaker] = field(default_factory=Counter)
    hidden: Counter[Speaker] = field(default_factory=Counter)
    shelved: Counter[Speaker] = field(default_factory=Counter)
    """The hidden sentences that the agent can look up."""
    drawn: tuple[Sentence, ...] = ()
    """A few hidden sentences to show as examples, drawn at random from each speaker in turn."""

    def __add__(self, other: "Hidden") -> "Hidden":
        """Add two conversations' counts, and keep the examples of the first that has any."""
        sums = self.said + other.said, self.hidden + other.hidden, self.shelved + other.shelved
        return Hidden(*sums, self.drawn or other.drawn)

    @property
    def gone(self) -> Counter[Speaker]:
        """Count the hidden sentences that the agent cannot look up."""
        return self.hidden - self.shelved

    def shares(self, counts: Counter[Speaker]) -> dict[str, float]:
        """Return some counts as shares of all that each speaker said."""
        return {speaker: counts[speaker] / max(self.said[speaker], 1) for speaker in SPEAKERS}


def is_prose(text: str) -> bool:
    """Return whether a text reads as words, and so can serve as an example, unlike JSON or markup."""
    return not _JSON_OR_MARKUP.search(text) and any(character.isalpha() for character in text)


def hidden_in(transcript: Transcript, sent: Sent) -> Hidden:
    """Count the sentences that a request hides, and draw a few examples."""
    said, hidden = _hidden_sentences(transcript, sent)
    out_of_reach = [sentence for sentence in hidden if not sentence.shelved]
    return Hidden(
        said=said,
        hidden=Counter(sentence.speaker for sentence in hidden),
        shelved=Counter(sentence.speaker for sentence in hidden if sentence.shelved),
        drawn=_draw_examples(out_of_reach or hidden),
    )


def _draw_examples(hidden: list[Sentence]) -> tuple[Sentence, ...]:
    """Draw a few readable sentences, from each speaker in turn. The same sentences always give the same draw."""
    draws = []
    for speaker in SPEAKERS:
        prose = [sentence for sentence in hidden if sentence.speaker == speaker and is_prose(sentence.text)]
        draws.append(Random(len(prose)).sample(prose, min(EXAMPLES, len(prose))))
    in_turn = [draw[place] for place in range(EXAMPLES) for draw in draws if place < len(draw)]
    return tuple(sentence._replace(text=sentence.text[:LONGEST_EXAMPLE]) for sentence in in_turn[:EXAMPLES])


def _hidden_sentences(transcript: Transcript, sent: Sent) -> tuple[Counter[Speaker], list[Sentence]]:
    """Return how many sentences each speaker had said, and those that a request lacks.

    Both are empty for a request that lacks no message. Sentences are compared without their white space.
    """
    if count_said(sent.history) >= sent.request.reply:
        return Counter(), []
    turn_of = {index: turn.number for turn in transcript.turns for index in turn.said}
    held_messages, shelved_messages = said_in(sent.history), said_in(transcript.within_reach(sent))
    said: dict[tuple[Speaker, str], Sentence] = {}
    held, shelved = set[str](), set[str]()
    for index, evidence in enumerate(transcript.evidence[: sent.request.reply]):
        for speaker, text in _texts_by_speaker(transcript.said[index], evidence):
            for sentence in sentences(text):
                if not any(map(str.isalnum, key := without_spacing(sentence))):
                    continue
                said.setdefault((speaker, key), Sentence(speaker, turn_of.get(index, 1), sentence))
                if index in held_messages:
                    held.add(key)
                if index in shelved_messages:
                    shelved.add(key)
    other = transcript.messages(part for part in (*sent.preamble, *sent.history) if isinstance(part, int))
    other_text = "\n".join({without_spacing(message.searchable) for message in other})
    hidden = [
        sentence._replace(shelved=key in shelved)
        for (_speaker, key), sentence in said.items()
        if key not in held and key not in other_text
    ]
    return Counter(speaker for speaker, _key in said), hidden


def _texts_by_speaker(message: Message, evidence: str) -> Iterator[tuple[Speaker, str]]:
    """Yield a message's texts with their speakers.

    A call's arguments go with the tools. The stand-in's replies only quote, so they are nobody's sentences.
    """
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
