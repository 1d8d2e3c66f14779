"""Follows one fact or needed value through a run, and gives its status in each request (see docs/verdict.md).

A replay plays back recorded replies, which were written with full memory. When such a reply repeats something that its
request lacked, that is an *echo*, and it does not count as remembering.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from memory_core.lab.measure.presence import Place, Presence, said_in
from memory_core.records.record import LOOK_UP, Message
from memory_core.records.transcript import Sent, Transcript

Status = Literal["unsaid", "sent", "carried", "looked-up", "shelved", "stale", "unknown", "lost"]
KEPT = ("sent", "carried", "looked-up")
TextTest = Callable[[str], bool]


@dataclass(frozen=True)
class Target:
    """Describes the fact or value to follow. Indexes are into `Transcript.said`, except in `other_texts`."""

    is_in: TextTest | None
    """Tests whether a text has the target. None when there are no words to look for."""
    mentions: Sequence[int]
    """The messages that have the target, in order."""
    source: Sequence[int]
    """The messages in which it was told."""
    first_tellings: Sequence[int]
    """The part of the source that is never an echo."""
    told_by: int
    """The target is `unsaid` until a request comes after this message."""
    other_texts: Sequence[int]
    """The summaries, notes and altered messages that may bear on it, as indexes into `Transcript.other`."""
    stale_is_in: TextTest | None = None
    stale_mentions: Sequence[int] = ()
    """The same as `is_in` and `mentions`, for an outdated value of the target."""


@dataclass
class _Change:
    """Lists what happened, to the messages that bear on the target, between one request and the next."""

    newly_said: list[int] = field(default_factory=list)
    entered_or_left: set[Place] = field(default_factory=set)
    reach_changed: set[int] = field(default_factory=set)


class Trail:
    """Holds a target's status in every request of a run.

    A status can change only when a message that bears on the target is said, enters the request or leaves it. Only
    those requests are examined, so a longer run adds little work.

    Args:
        transcript: The run, followed by the fact's question if there is one.
        presence: When each message was in the run's requests, without the question's.
        system: The script's own system prompt, which is no memory.
        target: What to follow.
    """

    def __init__(self, transcript: Transcript, presence: Presence, system: str, target: Target) -> None:
        self._transcript, self._system, self._target = transcript, system, target
        self._requests = presence.requests
        self._mentions = {index for index in target.mentions if target.source and index >= target.source[0]}
        self._watched = {*target.source, *self._mentions, *target.stale_mentions}
        self._fixed_lines = set(system.splitlines())

        # What each message means for the target. A message is put into these sets when it first appears.
        # A carrier is any message that has the target and is no echo, such as a later mention or a summary.
        self._source: set[Place] = set()
        self._carriers: set[Place] = set()
        self._looked_up: set[Place] = set()
        self._echoes: set[Place] = set()
        self._stale: set[Place] = {("said", index) for index in target.stale_mentions}
        self._summaries: set[Place] = set()
        self._classified_texts: set[int] = set()

        # What the latest request holds of those messages, and what it could look up of the source.
        self._held: set[Place] = set()
        self._within_reach: set[int] = set()

        # Each status holds from its position until the next one's.
        self._positions: list[int] = []
        self._statuses: list[Status] = []
        self._only_echo: list[bool] = []
        for position, change in sorted(self._changes(presence).items()):
            if position < len(self._requests):
                self._held ^= change.entered_or_left
                self._within_reach ^= change.reach_changed
                self._examine(position, change)

    def follow_question(self, requests: Sequence[Sent], question: str) -> None:
        """Go on through the requests of a fact's question. A strategy's copy of the question is no evidence."""
        said_before = self._requests[-1].request.reply
        for sent in requests:
            self._requests = [*self._requests, sent]
            held: set[Place] = {("said", index) for index in said_in(sent.history) & self._watched}
            held |= {("other", part) for part in (*sent.history, *sent.preamble) if isinstance(part, int)}
            newly_said = sorted(index for index in self._watched if said_before <= index < sent.request.reply)
            change = _Change(newly_said, entered_or_left=held ^ self._held)
            self._held, said_before = held, sent.request.reply
            self._within_reach = said_in(self._transcript.within_reach(sent))
            self._examine(len(self._requests) - 1, change, question)

    def status_at(self, position: int) -> Status:
        """Return the target's status in one request."""
        return self._statuses[bisect_right(self._positions, position) - 1]

    def statuses(self) -> list[Status]:
        """Return the target's status in each request."""
        statuses: list[Status] = []
        for status, end in zip(self._statuses, [*self._positions[1:], len(self._requests)], strict=True):
            statuses += [status] * (end - len(statuses))
        return statuses

    def is_only_echo_at(self, position: int) -> bool:
        """Return whether a request has the target only as an echo."""
        return self._only_echo[bisect_right(self._positions, position) - 1]

    def lost_at(self, position: int) -> int | None:
        """Return the turn from which the target stayed lost up to a request, or None if that request has it."""
        turn = None
        for index in reversed(range(bisect_right(self._positions, position))):
            if self._statuses[index] in (*KEPT, "unsaid"):
                break
            turn = self._requests[self._positions[index]].turn
        return turn

    def _changes(self, presence: Presence) -> dict[int, _Change]:
        """Return, by position, the requests at which the status may change."""
        changes = defaultdict(_Change, {0: _Change(), presence.first_after(self._target.told_by): _Change()})
        for index in sorted(self._watched):
            changes[presence.first_after(index)].newly_said.append(index)
        places: set[Place] = {("said", index) for index in self._watched}
        places |= {("other", index) for index in (*self._target.other_texts, *presence.prompt_texts)}
        for place in places:
            for position in presence.in_requests.get(place, ()):
                changes[position].entered_or_left.add(place)
        for index in self._target.source:
            for position in presence.within_reach.get(("said", index), ()):
                changes[position].reach_changed.add(index)
        return changes

    def _examine(self, position: int, change: _Change, question: str = "") -> None:
        """Classify the messages that are new in a request, and record the target's status there."""
        is_unsaid = self._requests[position].request.reply <= self._target.told_by
        previous = self._previous_step(position)
        was_kept = previous is not None and self.status_at(previous) in KEPT
        lacking = None if previous is None or was_kept else self._requests[previous]

        told_again = False
        for index in change.newly_said:
            told_again |= self._classify_said(index, lacking)
        new_texts = {index for kind, index in change.entered_or_left if kind == "other"} - self._classified_texts
        for index in sorted(new_texts):
            self._classify_text(index, is_unsaid, may_be_echo=not (told_again or was_kept), question=question)

        status = "unsaid" if is_unsaid else self._status()
        self._positions.append(position)
        self._statuses.append(status)
        self._only_echo.append(status not in (*KEPT, "unsaid") and self._holds_any(self._echoes))

    def _previous_step(self, position: int) -> int | None:
        """Return the position of the last earlier request whose reply went into the conversation."""
        return next((step for step in reversed(range(position)) if not self._requests[step].request.discarded), None)

    def _holds_any(self, places: set[Place]) -> bool:
        """Return whether the latest request holds any of these messages."""
        return not self._held.isdisjoint(places)

    def _status(self) -> Status:
        """Return the first status that applies to the latest request."""
        if self._source <= self._held:
            return "sent"
        if self._holds_any(self._carriers):
            return "carried"
        if self._holds_any(self._looked_up):
            return "looked-up"
        if self._within_reach.issuperset(self._target.source):
            return "shelved"
        if self._holds_any(self._stale):
            return "stale"
        return "unknown" if self._holds_any(self._summaries) else "lost"

    def _classify_said(self, index: int, lacking: Sent | None) -> bool:
        """Classify a message that was just said, and return whether it tells the target again.

        Args:
            index: The message's index in `Transcript.said`.
            lacking: The previous request, if that did not keep the target.
        """
        place: Place = ("said", index)
        is_mention = index in self._mentions
        if is_mention and lacking and self._is_echo(index, lacking):
            self._echoes.add(place)
            return False
        if index in self._target.source:
            self._source.add(place)
        if is_mention:
            (self._looked_up if self._transcript.said[index].name == LOOK_UP else self._carriers).add(place)
        return is_mention

    def _is_echo(self, index: int, lacking: Sent) -> bool:
        """Return whether a message is the recorded reply to a request that lacked the target.

        That reply was written with full memory, so it does not count. Nor does a tool's result that repeats the
        arguments of the reply's call.
        """
        reply, said, is_in = lacking.request.reply, self._transcript.said, self._target.is_in
        if is_in is None or not said[reply].recorded or {index, reply} & set(self._target.first_tellings):
            return False
        return index == reply or any(is_in(call.args) for call in said[reply].calls if call.id == said[index].call_id)

    def _classify_text(self, index: int, is_unsaid: bool, may_be_echo: bool, question: str) -> None:
        """Classify a text that nobody said, such as a summary, when it first appears in a request."""
        self._classified_texts.add(index)
        place: Place = ("other", index)
        message, target = self._transcript.other[index], self._target
        text = self._memory_in(message, is_unsaid)
        text = text.replace(question, "\n") if question else text
        if target.is_in is None:
            sources = (self._transcript.said[told].text for told in target.source)
            is_note_of_source = message.role == "note" and any(source and source in text for source in sources)
            if message.role == "summary" or is_note_of_source:
                self._summaries.add(place)
        elif target.is_in(text):
            is_echo = may_be_echo and self._echoes and not self._quotes_source(text, target.is_in)
            (self._echoes if is_echo else self._carriers).add(place)
        if target.stale_is_in and target.stale_is_in(text):
            self._stale.add(place)

    def _memory_in(self, message: Message, is_unsaid: bool) -> str:
        """Return a text without what is no memory: the script's prompt and tools, and a strategy's instructions."""
        text, is_in = message.searchable, self._target.is_in
        if message.role == "schemas":
            first = self._transcript.turns[0].sent[0].request.schemas
            first_tools = "" if first is None else self._transcript.other[first].text
            return "" if text == first_tools or (is_in and is_in(first_tools)) else text
        if message.role == "system":
            lines = (text.replace(self._system, "\n") if self._system else text).splitlines()
            text = "\n".join(line for line in lines if line not in self._fixed_lines)
            if is_unsaid and is_in and is_in(text):  # It had the target before anyone said it.
                self._fixed_lines.update(lines)
                return ""
        return text

    def _quotes_source(self, text: str, is_in: TextTest) -> bool:
        """Return whether a text has a line of the source that no echo has, and so was taken from the source."""
        said = self._transcript.said
        echoes = [said[index].searchable for kind, index in self._echoes if kind == "said"]
        lines = (line.strip() for index in self._target.source for line in said[index].text.splitlines())
        return any(line in text and is_in(line) and not any(line in echo for echo in echoes) for line in lines)
