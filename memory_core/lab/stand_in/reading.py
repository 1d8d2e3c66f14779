"""How the stand-in reads a request: as passages of text, each with where it came from."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from langchain_core.messages import BaseMessage

from memory_core.lab.stand_in.phrases import is_own_reply
from memory_core.records.record import LOOK_UP

Place = Literal["message", "stub", "summary", "note", "shelf", "memory", "state"]
Speaker = Literal["user", "assistant", "tool"]

_LISTED = re.compile(r"^- (\[.+?\] )?(.+)$", re.MULTILINE)
_SPEAKER_LABEL = re.compile(r"(?:^|(?<= ))(User|Assistant|Tool|Call|Note): ", re.MULTILINE)
_HEADING = re.compile(r"\A.*[:：](?:\n|\Z)")
_LOOKED_UP = re.compile(r"^\[ref \d+, from (the user|you|a tool|the system)\b.*\]\n", re.MULTILINE)
_STUB = re.compile(r"\[Shelved \w+(?: of \d+ tokens)?, ref \d+\. (?:It begins: )?(.*)\]", re.DOTALL)
_SUMMARY_HEADING = "Here is a summary of the conversation"
_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("human", "User", "Note", "the user"), "user"),
    **dict.fromkeys(("ai", "Assistant", "you"), "assistant"),
}


class Passage(NamedTuple):
    """Some text of a request, word for word."""

    text: str
    speaker: Speaker
    place: Place = "message"
    turn: int | None = None


def is_receipt(result: str) -> bool:
    """Tell whether a tool only says that it saved something, which names the subject and tells nothing of it."""
    return result.startswith("Saved ")


def passages_in(messages: Sequence[BaseMessage]) -> list[Passage]:
    """Return all that the stand-in can quote from a request. Its own replies only quote, so they are left out."""
    passages: list[Passage] = []
    turn = None
    for message in messages:
        if message.type == "human":
            turn = message.response_metadata.get("turn")
        passages += _passages_of(message, turn)
    return [
        passage
        for passage in passages
        if passage.text.strip() and not (passage.speaker == "assistant" and is_own_reply(passage.text.strip()))
    ]


def _passages_of(message: BaseMessage, turn: int | None) -> Iterator[Passage]:
    """Yield the passages of one message, which may be a system prompt, look-up, stub, summary or note."""
    text = message.content if isinstance(message.content, str) else str(message.text)
    source, speaker = message.additional_kwargs.get("lc_source"), _SPEAKERS.get(message.type, "tool")
    if message.type == "system":  # After its instructions, Chat lists the state, then memories with the newest first.
        for topic, line in reversed(_LISTED.findall(text.partition("Session state:")[2])):
            yield from _by_speaker(line, "memory") if topic else [Passage(line, "tool", "state")]
    elif message.name == LOOK_UP:
        pieces = _LOOKED_UP.split(text)
        for author, looked_up in zip(pieces[1::2], pieces[2::2], strict=True):
            yield Passage(looked_up.strip(), _SPEAKERS.get(author, "tool"), "shelf")
    elif stub := _STUB.fullmatch(text):
        yield Passage(stub[1], speaker, "stub", turn)
    elif message.type == "human" and (source == "summarization" or text.startswith(_SUMMARY_HEADING)):
        yield from _by_speaker(_HEADING.sub("", text), "summary")
    elif source:
        if message.type == "human" and not text.startswith("[Shelved"):
            yield Passage(_HEADING.sub("", text), "user", "note")
    elif not (message.type == "tool" and is_receipt(text)):
        yield Passage(text, speaker, "message", turn)


def _by_speaker(summary: str, place: Place) -> Iterator[Passage]:
    """Split a summary into lines. The stand-in's own say who spoke each; a real model's prose counts as the user's."""
    pieces = ["User", *_SPEAKER_LABEL.split(summary)]
    for label, piece in zip(pieces[::2], pieces[1::2], strict=True):
        if label != "Call":
            yield from (Passage(line, _SPEAKERS.get(label, "tool"), place) for line in piece.splitlines())
