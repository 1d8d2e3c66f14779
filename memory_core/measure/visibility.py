"""Whether the model can still see a turn of a thread."""

from typing import Literal

from memory_core.transcript import Transcript, Turn, holds

Visibility = Literal["seen", "results cleared", "skipped", "summarised", "removed"]


def visibility(transcript: Transcript, turn: Turn) -> Visibility:
    """Going by the latest request, and by what has been deleted since."""
    start = turn.said.start
    latest = transcript.turns[-1].sent[-1]
    if holds(transcript.stored, start):
        if not holds(latest.history, start):
            return "skipped"
        whole = all(holds(latest.history, index) for index in turn.said if index < latest.request.reply)
        return "seen" if whole else "results cleared"
    since = transcript.records[turn.record.sequence :]
    removal = next(index for index, record in enumerate(since) if not holds(record.stored, start))
    lives_on = since[removal].summaries and all(transcript.summaries(record.stored) for record in since[removal:])
    return "summarised" if lives_on and transcript.summaries(latest.history) else "removed"
