"""Checks whether a run's requests still held each of the script's facts. No model is called."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

from memory_core.lab.measure.presence import Presence, first_cut
from memory_core.lab.measure.trail import KEPT, Status, Target, Trail
from memory_core.logs.script import Fact, Script
from memory_core.records.record import LOOK_UP, OFFLINE, Record
from memory_core.records.transcript import Sent, Transcript
from memory_core.text.matching import mentioning, mentions


@dataclass(frozen=True, slots=True)
class FactResult:
    """Holds what became of one fact in one run."""

    fact: Fact
    source: tuple[int, ...]
    """The messages in which the fact was told, as indexes into `Transcript.said`."""
    by_turn: tuple[Status, ...]
    """The fact's status in each turn's last request."""
    by_request: tuple[Status, ...]
    """Its status in each request before it was checked, look-ups aside."""
    status: Status
    """Its status in the request where it is checked: its question's first, or the one that used it."""
    question: int | None
    """Its place among the run's questions. None for a fact that is checked where it was used."""
    request: int | None
    """The place of the request that used it in `Transcript.requests`. None for a fact that has a question."""
    lost_at: int | None
    """The turn from which it stayed lost until it was checked. One past the last turn means at its question."""
    only_echo: bool
    """The request where it is checked has the text, but only from a recorded reply written after it was lost."""
    at_risk: bool
    """The strategy had cut or altered something by then, so that the check could have failed."""
    answered: bool | None = None
    """Whether a real model's answer had the expected text. None when no answer was judged."""
    outdated: bool = False
    """Whether the answer gave an outdated value in its place."""

    @property
    def is_within_reach(self) -> bool:
        """Return whether this is an automatically found fact that was shelved, and that the look-up missed.

        Such a fact counts as kept, since its generated question may have been too vague to find it.
        """
        return self.status == "shelved" and self.fact.origin == "found" and self.question is not None

    @property
    def kept(self) -> bool:
        """Return whether the fact counts as remembered."""
        return self.status in KEPT or self.is_within_reach


def follow_facts(
    script: Script, transcript: Transcript, questions: Sequence[Record], presence: Presence | None = None
) -> list[FactResult]:
    """Return a result for each of the script's facts, or none for a run that did not get to its end.

    Args:
        script: The conversation and its facts.
        transcript: The run.
        questions: The record of each question that was asked after the last turn.
        presence: The run's index of messages, if the caller has one to share.
    """
    is_complete = len(transcript.turns) >= len(script.turns) and len(questions) >= len(asked_facts(script))
    if not script.facts or not is_complete:
        return []
    checker = _FactChecker(script, transcript, presence or Presence(transcript))
    numbered_questions = enumerate(questions)
    return [
        checker.check_where_used(fact, *fact.used_at)
        if fact.used_at
        else checker.check_where_asked(fact, *next(numbered_questions))
        for fact in script.facts
    ]


def asked_facts(script: Script) -> list[Fact]:
    """Return the facts that get a question after the last turn."""
    return [fact for fact in script.facts if fact.used_at is None]


class _FactChecker:
    """Checks the facts of one run, with the indexes that they share."""

    def __init__(self, script: Script, transcript: Transcript, presence: Presence) -> None:
        self._script, self._transcript = script, transcript
        self._presence = presence
        self._requests = self._presence.requests
        self._turn_ends = list(accumulate(len(turn.sent) for turn in transcript.turns))
        replies = (transcript.said[sent.request.reply] for sent in self._requests)
        self._without_look_ups = [position for position, reply in enumerate(replies) if not reply.looks_up]
        self._said_mentioning = mentioning(transcript.evidence)
        self._other_mentioning = mentioning([text.searchable for text in transcript.other])

    def check_where_used(self, fact: Fact, turn_number: int, step: int) -> FactResult:
        """Check a fact in the request that used it, or in the turn's last if a live model took fewer steps."""
        turn = self._transcript.turns[max(1, min(turn_number, len(self._transcript.turns))) - 1]
        steps = self._transcript.without_look_ups(turn.steps)
        sent = steps[max(1, min(step, len(steps))) - 1]
        position = self._turn_ends[turn.number - 1] - len(turn.sent) + turn.sent.index(sent)
        return self._check(fact, self._transcript, position)

    def check_where_asked(self, fact: Fact, number: int, question: Record) -> FactResult:
        """Check a fact in the first request of its question, and judge the answer."""
        with_question = self._transcript.followed_by(question)
        turn = with_question.turns[-1]
        requests = turn.sent[: turn.sent.index(turn.steps[0]) + 1]
        result = self._check(fact, with_question, len(self._requests) + len(requests) - 1, requests)
        if result.status == "shelved" and self._was_looked_up(result, question):
            result = replace(result, status="looked-up", lost_at=None, only_echo=False)

        answer = question.said[-1].text
        is_right = mentions(answer, fact.expect)
        # The stand-in's answers say nothing about how a real model would do.
        is_judged = bool(fact.expect) and question.model not in (OFFLINE, "")
        result = replace(
            result,
            question=number,
            request=None,
            answered=is_right if is_judged else None,
            outdated=not is_right and mentions(answer, fact.stale),
        )
        return replace(result, lost_at=None, only_echo=False) if result.is_within_reach else result

    def _was_looked_up(self, result: FactResult, question: Record) -> bool:
        """Return whether the look-ups that the model made for a question brought its fact back."""
        fetched = "\n".join(message.text for message in question.said if message.name == LOOK_UP)
        fetched = fetched.replace(result.fact.ask, "\n")
        if result.fact.expect:
            return mentions(fetched, result.fact.expect)
        return bool(fetched) and all(self._transcript.said[index].text in fetched for index in result.source)

    def _check(self, fact: Fact, transcript: Transcript, position: int, question: Sequence[Sent] = ()) -> FactResult:
        """Follow a fact through the run and its question's requests, and check it at the request in a position."""
        target = self._target(fact)
        trail = Trail(transcript, self._presence, self._script.system, target)
        trail.follow_question(question, fact.ask)
        statuses, checked = trail.statuses(), question[-1] if question else self._requests[position]
        status = statuses[position]
        was_cut = self._presence.first_cut < min(position + 1, len(self._requests)) or first_cut([checked]) == 0
        is_from_earlier_turn = any(index < transcript.turns[checked.turn - 1].said.start for index in target.source)
        return FactResult(
            fact=fact,
            source=tuple(target.source),
            by_turn=tuple(statuses[end - 1] for end in self._turn_ends),
            by_request=tuple(statuses[earlier] for earlier in self._without_look_ups if earlier < position),
            status=status,
            question=None,
            request=position,
            lost_at=trail.lost_at(position),
            only_echo=trail.is_only_echo_at(position),
            at_risk=was_cut and status != "unsaid" and (is_from_earlier_turn or status != "sent"),
        )

    def _target(self, fact: Fact) -> Target:
        """Describe a fact for its trail. Its source is the messages with its expected text, or else whole turns."""
        mentioned, numbers = self._said_mentioning(fact.expect), sorted(set(self._script.source_turns(fact)))
        turns = [self._transcript.turns[number - 1].said for number in numbers]
        if any(mentions(text, fact.expect) for number in numbers for text in self._script.turns[number - 1].texts()):
            told = [index for index in mentioned if self._transcript.said[index].name != LOOK_UP]
            by_turn = [[index for index in told if index in turn] for turn in turns]
            # A live model may say it in another turn than the recording did, or never.
            tellings = list(filter(None, by_turn)) or [mentioned[:1]]
            source = [index for telling in tellings for index in telling]
            first_tellings = [index for telling in tellings for index in telling[:1]]
            told_by = source[0] if source else sys.maxsize
        else:
            source = first_tellings = [index for turn in turns for index in turn]
            told_by = turns[-1].start
        other_texts = self._other_mentioning((*fact.expect, *fact.stale))
        if not fact.expect:  # With no words to look for, any summary or note may hold it.
            roles = (text.role for text in self._transcript.other)
            other_texts += [index for index, role in enumerate(roles) if role in ("summary", "note")]
        return Target(
            is_in=partial(mentions, phrases=fact.expect) if fact.expect else None,
            mentions=mentioned,
            source=source,
            first_tellings=first_tellings,
            told_by=told_by,
            other_texts=other_texts,
            stale_is_in=partial(mentions, phrases=fact.stale) if fact.stale else None,
            stale_mentions=self._said_mentioning(fact.stale),
        )
