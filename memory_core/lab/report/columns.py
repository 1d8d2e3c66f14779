"""Makes the columns of Side by side: each strategy's conversation at one moment, with any answer to a question.

A moment is a point that the user can step to: the end of a turn or, in an agent's run of many steps, any request.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from memory_core.lab.compare.asking import Mark, mark_answer, records_until
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.run import Run
from memory_core.lab.measure.visibility import boundary
from memory_core.lab.report.chat_view import (
    Author,
    Fate,
    ShownLine,
    ShownTurn,
    author_of,
    message_fates,
    shown_line,
    shown_turn,
)
from memory_core.records.record import Message, Record
from memory_core.records.transcript import Sent, Transcript, Turn, count_messages
from memory_core.text.language import _, ngettext

COLUMNS_THAT_FIT = 4
MESSAGES_SHOWN = 150
CHARACTERS_SHOWN = 3000
"""The most that is shown of one message, since the columns are sent to the browser again at every step."""
Remark = tuple[str, Literal["right", "missed", "wrong", "error", "note"]]


@dataclass(frozen=True)
class Column:
    """What one strategy's column shows, from top to bottom."""

    label: str
    strategy: str
    counts: str = ""
    """How much the request sent, or why the column is empty."""
    fates: Sequence[tuple[Fate, int]] = ()
    """The stretches of the bar that stands for all the messages."""
    left_out: str = ""
    """The sentence that says how many earlier messages are not shown. Empty when all are."""
    parts: Sequence[ShownTurn | ShownLine] = ()
    answer: Sequence[Message] = ()
    """A question that was asked at this moment, and the reply."""
    answered_by: Author | None = None
    remarks: Sequence[Remark] = ()


def candidates_in_columns(comparison: Comparison) -> list[Candidate]:
    """Pick the strategies that acted and, while there is room, those that never had to."""
    acting = comparison.acting
    shown = [*acting, *comparison.idle[: max(0, COLUMNS_THAT_FIT - len(acting))]]
    return [
        candidate
        for candidate in comparison.candidates
        if candidate in shown and candidate.run.with_words.transcript.turns
    ]


def moments_of(run: Run) -> list[Sent]:
    """Return the requests that can be stepped through: each turn's last or, in an agent's run, all of them."""
    if run.goes_by_request:
        return run.transcript.without_look_ups(run.transcript.requests)
    return [turn.sent[-1] for turn in run.transcript.turns]


def column_at(candidate: Candidate, moment: int, answer: Record | None = None) -> Column:
    """Make a strategy's column, with its conversation as it stood at one request.

    Args:
        candidate: The strategy, on one conversation.
        moment: Counted from 1 among `moments_of` its run.
        answer: The turn of a question asked there. The column then shows what was sent with that question.
    """
    run = candidate.run.with_words
    moments = moments_of(run)
    if moment > len(moments):
        why = _("Failed before this turn") if run.error else _("Ended sooner")
        return Column(candidate.label, candidate.strategy, why)
    sent = moments[moment - 1]
    records = [*records_until(run, sent.turn), answer] if answer else _records_at(run, sent)
    transcript = Transcript(records)
    if run.has_unknown_requests:
        counts, fates = _("The log does not show what was sent."), []
    else:
        counts, fates = _counts(transcript), message_fates(transcript)
    if run is not candidate.run:  # The comparison must not show the conversation's words.
        return Column(candidate.label, candidate.strategy, counts, fates)
    turns = transcript.turns[: sent.turn]
    first = max(0, turns[-1].said.stop - MESSAGES_SHOWN)
    left_out = ngettext("{n} earlier message is not shown.", "{n} earlier messages are not shown.", first)
    over_budget = candidate.costs.chart_rows[moment - 1].over_budget and not answer
    return Column(
        candidate.label,
        candidate.strategy,
        counts,
        fates,
        left_out if first else "",
        _parts(transcript, [turn for turn in turns if turn.said.stop > first], first, over_budget),
        [_cut_to_size(message) for message in answer.said] if answer else (),
        author_of(answer.model) if answer else None,
    )


def answered_column(candidate: Candidate, moment: int, answer: Record) -> Column:
    """Make a column with an answer, which is marked right or wrong if the question is the script's own."""
    assert answer.turn is not None
    mark = mark_answer(candidate.run, answer.turn - 1, answer)
    return replace(column_at(candidate, moment, answer), remarks=_mark_remarks(mark) if mark else [])


def _records_at(run: Run, sent: Sent) -> list[Record]:
    """Return the run's records as they stood when a request was answered, which may be in the middle of a turn."""
    *earlier, last = records_until(run, sent.turn)
    turn = run.transcript.turns[sent.turn - 1]
    if sent is turn.sent[-1]:
        return [*earlier, last]
    requests = last.requests[: turn.sent.index(sent) + 1]
    said = last.said[: sent.request.reply - turn.said.start + 1]
    return [*earlier, last.model_copy(update={"requests": requests, "said": said})]


def _counts(transcript: Transcript) -> str:
    """Say how many messages and tokens of history the latest request sent."""
    history = transcript.turns[-1].steps[-1].history
    return ngettext(
        "Sends {n} message, {tokens} tokens",
        "Sends {n} messages, {tokens} tokens",
        count_messages(history),
        tokens=f"{transcript.tokens(history):,}",
    )


def _parts(transcript: Transcript, turns: list[Turn], first: int, over_budget: bool) -> list[ShownTurn | ShownLine]:
    """Lay out the turns in view, with the line above which the model cannot see.

    Args:
        transcript: The conversation so far.
        turns: The turns in view.
        first: The place of the first message in view.
        over_budget: Whether the last turn alone was larger than the strategy's budget.
    """
    parts: list[ShownTurn | ShownLine] = []
    for turn in turns:
        said = turn.record.said
        author = Author(style="markdown") if said[-1].recorded else author_of(turn.record.model)
        shown = shown_turn(transcript, turn, author, over_budget and turn is turns[-1], first)
        parts.append(replace(shown, messages=[_cut_to_size(message) for message in shown.messages]))
    if line := boundary(transcript):
        place = len(parts) if line.before is None else line.before - turns[0].number
        if words := shown_line(transcript, line, above_the_view=place < 0):
            parts.insert(max(place, 0), words)
    return parts


def _cut_to_size(message: Message) -> Message:
    if len(message.text) <= CHARACTERS_SHOWN:
        return message
    return message.model_copy(update={"text": message.text[:CHARACTERS_SHOWN] + "…"})


def _mark_remarks(mark: Mark) -> list[Remark]:
    """Say whether an answer is right, and when that is not the strategy's doing."""
    remarks: list[Remark] = []
    if mark.right:
        remarks.append((_("✓ Right"), "right"))
    elif mark.was_shelved:
        remarks.append((_("✕ Wrong: shelved, and not found"), "missed"))
    elif mark.was_sent:
        remarks.append((_("✕ Wrong, though it had the answer"), "missed"))
    elif mark.weak_summary:
        remarks.append((_("✕ Wrong, but a better model's summary might keep it"), "missed"))
    else:
        remarks.append((_("✕ Wrong: out of date") if mark.outdated else _("✕ Wrong: forgotten"), "wrong"))
    if mark.only_repeated:
        remarks.append((_("The value survives only because a later recorded reply repeats it."), "note"))
    return remarks
