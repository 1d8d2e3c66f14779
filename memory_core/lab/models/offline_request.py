"""What the stand-in can see in a request. Its own earlier replies are no part of that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

_QUESTION = re.compile(
    r"[?？]\s*$|^(?:please )?(?:remind|tell) me\b|什么|多少|哪(?!怕)|吗|是谁|几[岁点号]"
    r"|^(?:whats?|who|where|when|which|why|how|(?:do|did|am|can) (?:i|you)|is my)\b(?!.*[.!]$)"
    r"|^(?:what|who|where|when|which|why|how)(?:['’]s| is| are| was| do| does| did)\b",
    re.IGNORECASE,
)
_LISTED = re.compile(r"^- (\[.+?\] )?(.+)$", re.MULTILINE)
_SPEAKER = re.compile(r"(?:^|(?<= ))(User|Assistant|Tool|Call|Note): ", re.MULTILINE)
_HEADING = re.compile(r"\A.*[:：](?:\n|\Z)")
_SUMMARY_HEADING = "Here is a summary of the conversation"


@dataclass(frozen=True)
class Seen:
    text: str
    place: str
    """A key of `PLACES`."""
    turn: int | None = None

    @property
    def from_user(self) -> bool:
        return self.place not in ("data", "reply")


def is_question(sentence: str) -> bool:
    return _QUESTION.search(sentence) is not None


def is_receipt(result: str) -> bool:
    """A tool saying that it saved something names the subject without telling anything about it."""
    return result.startswith("Saved ")


def seen_in(messages: Sequence[BaseMessage]) -> list[Seen]:
    return [seen for message in messages for seen in _seen(message) if seen.text.strip()]


def _seen(message: BaseMessage) -> Iterator[Seen]:
    text = message.content if isinstance(message.content, str) else str(message.text)
    source = message.additional_kwargs.get("lc_source")
    if message.type == "system":  # Its prose is instructions. It lists memories with the newest first.
        for topic, line in reversed(_LISTED.findall(text)):
            yield from _by_speaker(line, "memory") if topic else [Seen(line, "data")]
    elif message.type == "tool" and not is_receipt(text):
        yield Seen(text, "data")
    elif message.type == "ai" and message.response_metadata.get("recorded"):
        yield Seen(text, "reply")
    elif message.type == "human" and (source == "summarization" or text.startswith(_SUMMARY_HEADING)):
        yield from _by_speaker(_HEADING.sub("", text), "summary")
    elif message.type == "human" and source:
        yield Seen(_HEADING.sub("", text), "note")
    elif message.type == "human":
        yield Seen(text, "user", message.response_metadata.get("turn"))


def _by_speaker(summary: str, place: str) -> Iterator[Seen]:
    """The stand-in's summaries say who said each line. A real model's are prose."""
    pieces = ["User", *_SPEAKER.split(summary)]
    places = {"User": place, "Note": place, "Tool": "data", "Assistant": "reply"}
    for speaker, piece in zip(pieces[::2], pieces[1::2], strict=True):
        if speaker in places:
            yield from (Seen(line, places[speaker]) for line in piece.splitlines())
