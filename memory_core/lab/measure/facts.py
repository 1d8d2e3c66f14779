"""A fact's status in a request, found from the request itself with no model call."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

from memory_core.lab.measure.trail import KEPT as KEPT
from memory_core.lab.measure.trail import Sought, Trail, first_cut
from memory_core.lab.measure.trail import Status as Status
from memory_core.logs.script import Fact, Script
from memory_core.records.record import LOOK_UP, OFFLINE, Record
from memory_core.records.transcript import Sent, Transcript
from memory_core.text.matching import mentioning, mentions


@dataclass(frozen=True, slots=True)
class FactResult:
    fact: Fact
    source: tuple[int, ...]
    """Indexes of said messages."""
    by_turn: tuple[Status, ...]
    """In each turn's last request."""
    by_request: tuple[Status, ...]
    """In each request before it was checked, look-ups aside."""
    status: Status
    """In the request where it is checked: its question's first, or the one that used it."""
    question: int | None
    """Its place among the recording's questions. None for a fact that is checked where it was used."""
    request: int | None
    """That request's place in `Transcript.requests`. None for a fact that has a question."""
    lost_at: int | None
    """The turn from which it stayed lost until it was checked. One past the last turn means at its question."""
    only_echo: bool
    """The request where it is checked has the text, but only from a recorded reply written after it was lost."""
    at_risk: bool
    """The strategy had cut or altered something by then, so that the check could have failed."""
    answered: bool | None = None
    outdated: bool = False

    @property
    def is_within_reach(self) -> bool:
        """Whether it is a found fact on the shelf that its question missed, which is the vague question's fault."""
        return self.status == "shelved" and self.fact.origin == "found" and self.question is not None

    @property
    def kept(self) -> bool:
        return self.status in KEPT or self.is_within_reach


def follow_facts(script: Script, transcript: Transcript, questions: Sequence[Record]) -> list[FactResult]:
    """One for each of the script's facts, or none for a run that did not get to its end."""
    if len(transcript.turns) < len(script.turns) or len(questions) < len(asked_facts(script)):
        return []
    follower, numbers = _Follower(script, transcript), iter(range(len(questions)))
    return [
        follower.used(fact, *fact.used_at) if fact.used_at else follower.asked(fact, questions, next(numbers))
        for fact in script.facts
    ]


def asked_facts(script: Script) -> list[Fact]:
    """Those that get a question after the last turn."""
    return [fact for fact in script.facts if fact.used_at is None]


class _Follower:
    def __init__(self, script: Script, transcript: Transcript) -> None:
        self._script, self._transcript = script, transcript
        self._requests = transcript.requests
        self._ends = list(accumulate(len(turn.sent) for turn in transcript.turns))
        self._own = [n for n, sent in enumerate(self._requests) if not transcript.said[sent.request.reply].looks_up]
        self._first_cut = first_cut(self._requests)
        self._mentioning = mentioning(transcript.evidence if script.facts else [])

    def used(self, fact: Fact, turn_number: int, step: int) -> FactResult:
        # A live model may take fewer steps than the log did.
        turn = self._transcript.turns[max(1, min(turn_number, len(self._transcript.turns))) - 1]
        steps = self._transcript.without_look_ups(turn.steps)
        sent = steps[max(1, min(step, len(steps))) - 1]
        position = self._ends[turn.number - 1] - len(turn.sent) + turn.sent.index(sent)
        return self._result(fact, self._transcript, self._requests, position)

    def asked(self, fact: Fact, questions: Sequence[Record], number: int) -> FactResult:
        asked = self._transcript.followed_by(questions[number])
        turn = asked.turns[-1]
        requests = [*self._requests, *turn.sent[: turn.sent.index(turn.steps[0]) + 1]]
        reply = questions[number].said[-1].text
        answered = mentions(reply, fact.expect)
        # The stand-in's answers say nothing about how a real model would do.
        judged = bool(fact.expect) and questions[number].model not in (OFFLINE, "")
        result = self._result(fact, asked, requests, len(requests) - 1)
        if result.status == "shelved" and self._was_fetched(result, questions[number]):
            result = replace(result, status="looked-up", lost_at=None, only_echo=False)
        result = replace(
            result,
            question=number,
            request=None,
            answered=answered if judged else None,
            outdated=not answered and mentions(reply, fact.stale),
        )
        return replace(result, lost_at=None, only_echo=False) if result.is_within_reach else result

    def _was_fetched(self, result: FactResult, question: Record) -> bool:
        fetched = "\n".join(message.text for message in question.said if message.name == LOOK_UP)
        fetched = fetched.replace(result.fact.ask, "\n")
        if result.fact.expect:
            return mentions(fetched, result.fact.expect)
        return bool(fetched) and all(self._transcript.said[index].text in fetched for index in result.source)

    def _result(self, fact: Fact, transcript: Transcript, requests: list[Sent], position: int) -> FactResult:
        sought, checked = self._sought(fact), requests[position]
        # The question itself is no evidence, even if it names the answer.
        trail = Trail(transcript, self._script.system, sought).follow(self._requests)
        trail.follow(requests[len(self._requests) :], ignoring=fact.ask)
        status = trail.statuses[position]
        cut = self._first_cut < min(position + 1, len(self._requests)) or first_cut([checked]) == 0
        earlier = any(index < transcript.turns[checked.turn - 1].said.start for index in sought.source)
        return FactResult(
            fact=fact,
            source=tuple(sought.source),
            by_turn=tuple(trail.statuses[end - 1] for end in self._ends),
            by_request=tuple(trail.statuses[n] for n in self._own if n < position),
            status=status,
            question=None,
            request=position,
            lost_at=trail.lost_at(requests, position),
            only_echo=trail.echoes[position],
            at_risk=cut and status != "unsaid" and (earlier or status != "sent"),
        )

    def _sought(self, fact: Fact) -> Sought:
        naming, numbers = self._mentioning(fact.expect), sorted(set(self._script.source_turns(fact)))
        said = self._transcript.said
        turns = [self._transcript.turns[number - 1].said for number in numbers]
        if any(mentions(text, fact.expect) for number in numbers for text in self._script.turns[number - 1].texts()):
            # A live model may say it in another turn than the recording did, or never.
            tellings = [
                told for turn in turns if (told := [n for n in naming if n in turn and said[n].name != LOOK_UP])
            ] or [naming[:1]]
            source = [index for told in tellings for index in told]
            first = [index for told in tellings for index in told[:1]]
            reached = source[0] if source else sys.maxsize
        else:
            source = first = [index for turn in turns for index in turn]
            reached = turns[-1].start
        return Sought(
            finds=partial(mentions, phrases=fact.expect) if fact.expect else None,
            naming=naming,
            source=source,
            first_tellings=first,
            reached=reached,
            finds_stale=partial(mentions, phrases=fact.stale) if fact.stale else None,
            naming_stale=self._mentioning(fact.stale),
        )
