"""What the model can still see of a thread, going by the latest request and by what has been deleted since."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from memory_core.records.record import Message, turn_deleted
from memory_core.records.transcript import Transcript, Turn, holds

Visibility = Literal["seen", "results cleared", "skipped", "summarised", "removed"]


def visibility(transcript: Transcript, turn: Turn) -> Visibility:
    start = turn.said.start
    latest = transcript.turns[-1].steps[-1]
    if holds(transcript.stored, start):
        if not holds(latest.history, start):
            return "skipped"
        whole = all(holds(latest.history, index) for index in turn.said if index < latest.request.reply)
        return "seen" if whole else "results cleared"
    since = transcript.records[turn.record.sequence :]
    removal = next(index for index, record in enumerate(since) if not holds(record.stored, start))
    lives_on = since[removal].summarised and all(transcript.summaries(record.stored) for record in since[removal:])
    return "summarised" if lives_on and transcript.summaries(latest.history) else "removed"


@dataclass(frozen=True)
class Boundary:
    """The line below which the model read every turn."""

    before: int | None
    """The turn that it comes before. None when it comes after the last."""
    still_sent: tuple[int, ...]
    """Turns above it of which something was sent all the same: pinned, looked up, or cut in the middle."""
    summaries: tuple[Message, ...]
    notes: tuple[Message, ...]
    """Both as they were in the request, whatever the thread stores."""
    outdated: bool
    """Whether a turn was deleted since, and they were made for that request alone. They may quote it."""


def boundary(transcript: Transcript) -> Boundary | None:
    """None when the model read everything but the turns that were deleted one by one."""
    if not transcript.turns:
        return None
    history, stored = transcript.turns[-1].steps[-1].history, transcript.stored
    events = {record.event for record in transcript.records}

    def sent(index: int) -> bool:
        return holds(history, index) and holds(stored, index)

    unseen = (turn for turn in reversed(transcript.turns) if not sent(turn.said.start))
    last = next((turn.number for turn in unseen if turn_deleted(turn.number) not in events), None)
    if last is None:
        return None
    texts = [transcript.other[part] for part in history if isinstance(part, int)] if stored else []
    texts = [text for text in texts if not _is_only_a_label(text)]
    passing = {text for text in texts if text.role in ("summary", "note")} - {*transcript.messages(stored)}
    return Boundary(
        before=last + 1 if last < len(transcript.turns) else None,
        still_sent=tuple(turn.number for turn in transcript.turns[:last] if any(map(sent, turn.said))),
        summaries=tuple(text for text in texts if text.role == "summary"),
        notes=tuple(text for text in texts if text.role == "note"),
        outdated=bool(passing) and stored != transcript.turns[-1].record.stored,
    )


def _is_only_a_label(message: Message) -> bool:
    """Return whether a note only introduces the messages after it, and so stands in for nothing."""
    return message.role == "note" and message.text.endswith((":", "：")) and "\n" not in message.text


def fork_point(transcript: Transcript, sequence: int) -> int:
    """A fork from the latest turn takes the edits made since, too."""
    latest = transcript.turns and transcript.turns[-1].record.sequence == sequence
    return len(transcript.records) - 1 if latest else sequence


def brought_back(transcript: Transcript, sequence: int, exact: bool = False) -> list[int]:
    """The turns that a fork from this record would store again, though they were deleted or cleared by hand."""
    records = transcript.records[sequence if exact else fork_point(transcript, sequence) :]
    edits = [(before, record) for before, record in pairwise(records) if record.turn is None]
    return [
        turn.number
        for turn in transcript.turns
        if holds(records[0].stored, start := turn.said.start)
        and any(holds(before.stored, start) and not holds(edit.stored, start) for before, edit in edits)
    ]
