"""Laying a request out as a shelf says: each step is sent whole, as stubs, or as part of a range."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from memory_core.middleware.shelf import Shelf
from memory_core.middleware.shortening import alternating
from memory_core.middleware.steps import History, Step
from memory_core.middleware.stubs import range_note

WHOLE, STUBBED, MERGED = range(3)
RANGE_NOTE_TOKENS = 28
"""The most that a range note takes, with the short reply that may have to follow it."""


@dataclass(frozen=True)
class Layout:
    """A history as it is sent under one shelf."""

    shelf: Shelf
    history: History
    whole_steps: list[Step]
    messages: list[AnyMessage]
    tokens: int


def lay_out(history: History, shelf: Shelf, previous: Layout | None = None) -> Layout:
    """Lay a history out. Between folds a request only extends the `previous` one, so only its new steps are read."""
    known = previous.history.steps if previous else []
    if not previous or previous.shelf.marks != shelf.marks or history.steps[: len(known)] != known:
        known, previous = [], Layout(shelf, history, [], [], 0)
    new = history.steps[len(known) :]
    last_sent = previous.messages[-1:]
    added = alternating(last_sent + messages_to_send(new, shelf))[len(last_sent) :]
    return Layout(
        shelf,
        history,
        previous.whole_steps + [step for step, form in forms(new, shelf) if form == WHOLE],
        previous.messages + added,
        previous.tokens + request_tokens(new, shelf),
    )


def forms(steps: Sequence[Step], shelf: Shelf) -> Iterator[tuple[Step, int]]:
    """Yield each step with the form in which it is sent."""
    kept_whole, kept_apart, stubs_before = set(shelf.kept_whole), set(shelf.kept_apart), shelf.stubs_before
    merged_before = [*shelf.merged_before, -1]  # The last is for pinned steps.
    for step in steps:
        ref = step.ref
        if ref >= stubs_before or ref in kept_whole:
            yield step, WHOLE
        elif ref < merged_before[step.priority] and ref not in kept_apart:
            yield step, MERGED
        else:
            yield step, STUBBED


def request_tokens(steps: Sequence[Step], shelf: Shelf) -> int:
    """Return the size of the history that `messages_to_send` gives."""
    total, previous = 0, WHOLE
    for step, form in forms(steps, shelf):
        if form != MERGED:
            total += step.tokens if form == WHOLE else step.stub_tokens
        elif previous != MERGED:
            total += RANGE_NOTE_TOKENS
        previous = form
    return total


def messages_to_send(steps: Sequence[Step], shelf: Shelf) -> list[AnyMessage]:
    """Return the history with its shelved steps as stubs, and one note for each run of merged steps."""
    sent: list[AnyMessage] = []
    merged: list[Step] = []
    for step, form in forms(steps, shelf):
        if form == MERGED:
            merged.append(step)
            continue
        if merged:
            takes_a_replys_place = sent and sent[-1].type != "ai" and step.messages[0].type == "human"
            sent.append(
                range_note(merged[0].ref, merged[-1].refs[-1], AIMessage if takes_a_replys_place else HumanMessage)
            )
            merged = []
        sent += step.messages if form == WHOLE else step.stubs
    return [*sent, range_note(merged[0].ref, merged[-1].refs[-1])] if merged else sent
