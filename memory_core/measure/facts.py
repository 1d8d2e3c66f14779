"""A fact's status in a request, found from the request itself with no model call."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from memory_core.matching import mentions
from memory_core.records import OFFLINE, Parts, Record
from memory_core.scripts.script import Fact, Script
from memory_core.transcript import Sent, Transcript, holds

Status = Literal["unsaid", "sent", "carried", "stale", "unknown", "lost"]
KEPT = ("sent", "carried")


@dataclass(frozen=True)
class FactResult:
    fact: Fact
    source: tuple[int, ...]
    """Indexes of said messages."""
    by_turn: tuple[Status, ...]
    status: Status
    """In the request that asked its question."""
    question: Record
    answered: bool | None
    outdated: bool

    @property
    def kept(self) -> bool:
        return self.status in KEPT

    @property
    def lost_at(self) -> int | None:
        """The turn from which it stayed lost. One past the last turn means at its question."""
        if self.kept or self.status == "unsaid":
            return None
        still_there = (turn for turn, status in enumerate(self.by_turn, 1) if status in (*KEPT, "unsaid"))
        return max(still_there, default=0) + 1


def follow_fact(script: Script, fact: Fact, transcript: Transcript, question: Record) -> FactResult:
    asked = transcript.followed_by(question)
    tracker = _Tracker(script, fact, asked)
    reply = question.said[-1].text
    # The stand-in's answers say nothing about how a real model would do.
    judged = bool(fact.expect) and question.model != OFFLINE
    answered = mentions(reply, fact.expect)
    return FactResult(
        fact=fact,
        source=tuple(tracker.source),
        by_turn=tuple(tracker.status(turn.sent[-1]) for turn in transcript.turns),
        status=tracker.status(asked.turns[-1].sent[0]),
        question=question,
        answered=answered if judged else None,
        outdated=not answered and mentions(reply, fact.stale),
    )


class _Tracker:
    def __init__(self, script: Script, fact: Fact, asked: Transcript) -> None:
        self._fact = fact
        self._asked = asked
        # The question itself is no evidence, even if it names the answer.
        said = asked.said[: asked.turns[-1].said.start]
        self._stale = [n for n, message in enumerate(said) if fact.stale and mentions(message.searchable, fact.stale)]
        naming = [n for n, message in enumerate(said) if fact.expect and mentions(message.searchable, fact.expect)]
        numbers = sorted(set(script.source_turns(fact)))
        whole_turns = [index for number in numbers for index in asked.turns[number - 1].said]
        if any(mentions(text, fact.expect) for number in numbers for text in script.turns[number - 1].texts()):
            # A live model may say it in another turn than the recording did, or never.
            self.source = sorted(set(naming) & set(whole_turns)) or naming[:1]
            self._reached = self.source[0] if self.source else len(asked.said)
        else:
            self.source = whole_turns
            self._reached = asked.turns[numbers[-1] - 1].said.start
        self._carriers: list[int] = []
        self._echoing_summaries: set[int] = set()
        if self.source:
            self._find_carriers([index for index in naming if index >= self.source[0]])

    def _find_carriers(self, naming: list[int]) -> None:
        """Request by request, since whether a mention counts depends on the status just before it."""
        requests = [sent for turn in self._asked.turns for sent in turn.sent]
        self._carriers += naming[: bisect_left(naming, requests[0].request.reply)]
        echoed = False
        for before, sent in pairwise(requests):
            since = naming[bisect_left(naming, before.request.reply) : bisect_left(naming, sent.request.reply)]
            counting = [index for index in since if not self._is_echo(index, before)]
            self._carriers += counting
            echoed = echoed or len(counting) < len(since)
            if echoed and not counting:
                new = [part for part in set(sent.history) - set(before.history) if isinstance(part, int)]
                summaries = [part for part in new if self._asked.other[part].role == "summary"]
                if summaries and self.status(before) not in KEPT:  # They can only have it from an echo.
                    self._echoing_summaries.update(summaries)

    def _is_echo(self, index: int, before: Sent) -> bool:
        """A recorded reply was written with full memory, so it counts only if the fact was still there.

        The same goes for a tool's result that repeats the arguments of such a reply's call.
        """
        reply, message = self._asked.said[before.request.reply], self._asked.said[index]
        if index in self.source or before.request.reply in self.source or not reply.recorded:
            return False
        passed = any(call.id == message.call_id and mentions(call.args, self._fact.expect) for call in reply.calls)
        return (index == before.request.reply or passed) and self.status(before) not in KEPT

    def status(self, sent: Sent) -> Status:
        history, said_so_far = sent.history, sent.request.reply
        if said_so_far <= self._reached:
            return "unsaid"
        if all(holds(history, index) for index in self.source if index < said_so_far):
            return "sent"
        other = {part: self._asked.other[part].searchable for part in history if isinstance(part, int)}
        counting = (text for part, text in other.items() if part not in self._echoing_summaries)
        if _holds_any(history, self._carriers) or any(mentions(text, self._fact.expect) for text in counting):
            return "carried"
        if _holds_any(history, self._stale) or any(mentions(text, self._fact.stale) for text in other.values()):
            return "stale"
        return "unknown" if not self._fact.expect and self._asked.summaries(history) else "lost"


def _holds_any(history: Parts, indexes: Sequence[int]) -> bool:
    return any(
        bisect_left(indexes, part[0]) < bisect_left(indexes, part[1]) for part in history if not isinstance(part, int)
    )
