"""Tells what the model can still see of a thread, from the latest request and from what was deleted since."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from memory_core.records.record import Message, turn_deleted
from memory_core.records.transcript import Transcript, Turn, holds

Visibility = Literal["seen", "results cleared", "skipped", "summarised", "removed"]


def visibility(transcript: Transcript, turn: Turn) -> Visibility:
    """Return how much of a turn the model saw in the latest request or, if the turn is not stored, where it went."""
    start = turn.said.start
    latest = transcript.turns[-1].steps[-1]
    if holds(transcript.stored, start):
        if not holds(latest.history, start):
            return "skipped"
        is_whole = all(holds(latest.history, index) for index in turn.said if index < latest.request.reply)
        return "seen" if is_whole else "results cleared"
    later = transcript.records[turn.record.sequence :]
    removal = next(index for index, record in enumerate(later) if not holds(record.stored, start))
    summary_was_kept = all(transcript.summaries(record.stored) for record in later[removal:])
    is_in_summary = later[removal].summarised and summary_was_kept and transcript.summaries(latest.history)
    return "summarised" if is_in_summary else "removed"


@dataclass(frozen=True)
class Boundary:
    """Describes the line in a chat below which the model read every turn."""

    before: int | None
    """The turn that the line comes before. None when it comes after the last."""
    still_sent: tuple[int, ...]
    """Turns above the line of which something was sent all the same: pinned, looked up, or cut in the middle."""
    summaries: tuple[Message, ...]
    notes: tuple[Message, ...]
    """The summaries and notes as they were in the request, whatever the thread stores."""
    outdated: bool
    """Whether a turn was deleted since, which summaries or notes made for that request alone may still quote."""


def boundary(transcript: Transcript) -> Boundary | None:
    """Return the chat's boundary, or None when the model read every turn but those that were deleted by hand."""
    if not transcript.turns:
        return None
    history, stored = transcript.turns[-1].steps[-1].history, transcript.stored
    events = {record.event for record in transcript.records}

    def is_sent(index: int) -> bool:
        """Return whether a said message was in the latest request, and has not been deleted since."""
        return holds(history, index) and holds(stored, index)

    unseen = (turn for turn in reversed(transcript.turns) if not is_sent(turn.said.start))
    last_unseen = next((turn.number for turn in unseen if turn_deleted(turn.number) not in events), None)
    if last_unseen is None:
        return None
    texts = [transcript.other[part] for part in history if isinstance(part, int)] if stored else []
    texts = [text for text in texts if not _is_only_a_label(text)]
    not_stored = {text for text in texts if text.role in ("summary", "note")} - {*transcript.messages(stored)}
    return Boundary(
        before=last_unseen + 1 if last_unseen < len(transcript.turns) else None,
        still_sent=tuple(turn.number for turn in transcript.turns[:last_unseen] if any(map(is_sent, turn.said))),
        summaries=tuple(text for text in texts if text.role == "summary"),
        notes=tuple(text for text in texts if text.role == "note"),
        outdated=bool(not_stored) and stored != transcript.turns[-1].record.stored,
    )


def _is_only_a_label(message: Message) -> bool:
    """Return whether a note only introduces the messages after it, and so stands in for nothing."""
    return message.role == "note" and message.text.endswith((":", "：")) and "\n" not in message.text


def fork_point(transcript: Transcript, sequence: int) -> int:
    """Return the record that a fork starts from. A fork from the latest turn takes the edits made since, too."""
    is_latest_turn = transcript.turns and transcript.turns[-1].record.sequence == sequence
    return len(transcript.records) - 1 if is_latest_turn else sequence


def brought_back(transcript: Transcript, sequence: int, exact: bool = False) -> list[int]:
    """Return the turns that a fork would store again, though they were deleted or cleared by hand.

    Args:
        transcript: The thread.
        sequence: The number of the record to fork from.
        exact: Whether to start at that very record, and not at its `fork_point`.
    """
    records = transcript.records[sequence if exact else fork_point(transcript, sequence) :]
    edits = [(before, record) for before, record in pairwise(records) if record.turn is None]
    return [
        turn.number
        for turn in transcript.turns
        if holds(records[0].stored, start := turn.said.start)
        and any(holds(before.stored, start) and not holds(edit.stored, start) for before, edit in edits)
    ]
