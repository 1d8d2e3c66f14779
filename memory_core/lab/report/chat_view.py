"""A thread as a chat that marks what the model can no longer see. Chat and Side by side both draw these parts."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from memory_core.lab.measure.visibility import Boundary, Visibility, visibility
from memory_core.lab.models.model_choice import describe_model
from memory_core.records.record import OFFLINE, RECORDED, Message, Parts, ToolCall
from memory_core.records.transcript import Transcript, Turn, holds
from memory_core.text.cleaning import shorten
from memory_core.text.language import N_, _

Fate = Literal["sent", "stored", "shelved", "summarised", "deleted"]
"""What the latest request did with a message."""
FATE_WORDS: dict[Fate, str] = {
    "sent": N_("sent"),
    "stored": N_("stored, not sent"),
    "shelved": N_("shelved"),
    "summarised": N_("summarised"),
    "deleted": N_("deleted"),
}
_TAGS: dict[Visibility, str] = {
    "seen": "",
    "results cleared": N_("tool results not sent"),
    "skipped": N_("not sent"),
    "summarised": N_("summarised"),
    "removed": N_("deleted"),
}
_PLACE_IN_THE_SHELF = re.compile(r"^\[ref \d+.*\]\n", re.MULTILINE)


@dataclass(frozen=True)
class Author:
    """Who wrote a turn's replies, which decides their caption and whether they are drawn as Markdown."""

    caption: str = ""
    style: Literal["plain", "markdown", "stand-in"] = "plain"


def author_of(model: str) -> Author:
    """Describe a model as an author. The stand-in quotes the user, whose text is never Markdown."""
    if model == OFFLINE:
        return Author(_("stand-in, not an AI model"), "stand-in")
    return Author(describe_model(model), "markdown")


@dataclass(frozen=True)
class ShownTurn:
    """A turn's messages, and how the latest request treats them."""

    messages: Sequence[Message]
    author: Author
    tag: str
    """The small print beside the turn: its number, and why it was not sent whole."""
    faded: frozenset[int]
    """The positions of the messages that were not sent."""
    deleted: bool


def shown_turn(
    transcript: Transcript, turn: Turn, author: Author, over_budget: bool = False, first_message: int = 0
) -> ShownTurn:
    """Mark a turn against the thread's latest request.

    Args:
        transcript: The thread.
        turn: One of its turns.
        author: Who wrote the turn's replies.
        over_budget: Whether the turn alone was larger than the strategy's budget.
        first_message: The thread's messages before this one are left out.
    """
    status, latest = visibility(transcript, turn), transcript.turns[-1].steps[-1]
    places = [place for place in turn.said if place >= first_message]
    if status == "results cleared":
        are_sent = [_was_sent(place, latest.history, latest.request.reply) for place in places]
    else:
        are_sent = [status == "seen"] * len(places)
    faded = frozenset(position for position, is_sent in enumerate(are_sent) if not is_sent)
    tags = [str(turn.number), _tag(transcript, turn, status), _("over budget by itself") if over_budget else ""]
    messages = [transcript.said[place] for place in places]
    return ShownTurn(messages, author, " · ".join(filter(None, tags)), faded, deleted=status == "removed")


def _was_sent(place: int, history: Parts, reply: int) -> bool:
    """Tell whether the message at `place` was in a request's history, or came with or after its `reply`."""
    return place >= reply or holds(history, place)


def _can_look_up(transcript: Transcript) -> bool:
    """Tell whether the latest request let the model fetch messages that were not sent."""
    return bool(transcript.within_reach(transcript.turns[-1].steps[-1]))


def _tag(transcript: Transcript, turn: Turn, status: Visibility) -> str:
    """Say in a few words why a turn was not sent whole, or return "" if it was."""
    if status in ("skipped", "results cleared") and _can_look_up(transcript):
        return _("shelved") if status == "skipped" else _("partly shelved")
    if status == "results cleared" and not any(message.calls for message in turn.record.said):
        return _("reply not sent in full")
    return _(_TAGS[status])


@dataclass(frozen=True)
class ShownLine:
    """The line above which the model no longer reads everything, and what it reads instead."""

    words: str
    instead: Sequence[Message] = ()
    credit: str = ""
    """Who wrote what it reads instead, when that was not the chosen model."""


def shown_line(transcript: Transcript, line: Boundary, above_the_view: bool = False) -> ShownLine | None:
    """Put a boundary into words. Above the turns in view, it is shown only for what stands in for them."""
    instead = [*line.summaries, *line.notes]
    if above_the_view and not instead:
        return None
    if _can_look_up(transcript) and not line.summaries:
        return ShownLine(_("Shelved: the model sees the greyed-out messages only if it looks them up"))
    if line.outdated:
        return ShownLine(_("Your next message will show what the model sees in place of the greyed-out messages"))
    credits = {
        OFFLINE: _("Written by the offline stand-in, which picks out sentences."),
        RECORDED: _("Model-written beforehand, from the summariser's request alone."),
    }
    credit = credits.get(_summariser(transcript, line), "") if instead else ""
    if above_the_view:
        return ShownLine(_("In place of the earliest turns, the model sees only this"), instead, credit)
    return ShownLine(_line_words(line), instead, credit)


def _line_words(line: Boundary) -> str:
    """Say what the model cannot see above a line, or what it sees instead."""
    if line.notes:
        return _("In place of the greyed-out messages, the model sees only this")
    if line.summaries:
        return _("In place of the greyed-out messages, the model sees only this summary")
    if line.still_sent:
        return _("Above this line, the model cannot see the greyed-out messages")
    return _("The model cannot see anything above this line")


def _summariser(transcript: Transcript, line: Boundary) -> str:
    """Name the model that wrote the line's summaries or notes. Empty for notes that no model wrote."""
    strategy = transcript.turns[-1].record.strategy
    for record in reversed(transcript.records):
        wrote_notes = record.summaries and record.strategy == strategy
        if record.summarised if line.summaries else wrote_notes:
            return record.summariser
    return ""


def message_fates(transcript: Transcript) -> list[tuple[Fate, int]]:
    """Say what the latest request did with the messages before it, as each fate and how many in a row had it."""
    latest = transcript.turns[-1].steps[-1]
    not_stored: Fate = "summarised" if transcript.summaries(latest.history) else "deleted"
    not_sent: Fate = "shelved" if _can_look_up(transcript) else "stored"
    fates = [not_stored] * latest.request.reply
    by_precedence: list[tuple[Parts, Fate]] = [(transcript.stored, not_sent), (latest.history, "sent")]
    for parts, fate in by_precedence:
        for start, stop in (part for part in parts if not isinstance(part, int)):
            fates[start:stop] = [fate] * len(fates[start:stop])
    return [(fate, len(list(same))) for fate, same in groupby(fates)]


def look_up_words(call: ToolCall, result: Message | None) -> str:
    """Say what a look-up was for: the words that it searched for, or else how the text that came back begins."""
    arguments = json.loads(call.args)
    fetched = _PLACE_IN_THE_SHELF.sub("", result.text[:1000]) if result else "…"
    return _("Looked up: {text}", text=shorten(str(arguments.get("words") or fetched), 70))
