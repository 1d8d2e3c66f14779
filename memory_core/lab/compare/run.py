"""A run: what one replay forgot, and its bill at any prices."""

import zlib
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from memory_core.lab.compare.as_ran import logged_ledger, logged_run
from memory_core.lab.compare.bill import Bill
from memory_core.lab.compare.replay import Recording
from memory_core.lab.measure.dropped import Dropped, dropped_history
from memory_core.lab.measure.facts import KEPT, FactResult, Status, follow_facts
from memory_core.lab.measure.hidden import Hidden, hidden_in
from memory_core.lab.measure.ledger import Ledger, LoggedRun
from memory_core.lab.measure.ledger_building import ledger_of
from memory_core.lab.measure.needed import NeededValue, needed_values
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.measure.quotes import quotes_in
from memory_core.lab.measure.trail import first_cut
from memory_core.lab.strategies.registry import AS_RAN
from memory_core.logs.script import Fact, Script, ScriptTurn
from memory_core.records.record import OFFLINE, RECORDED, is_local
from memory_core.records.transcript import Transcript

PRICINGS_KEPT = 14
RUNS_KEPT_OPEN = 24
STEPS_OF_AN_AGENT_RUN = 5
UNTOLD = "…"
HIGH_FETCHES = 3
"""A real model may fetch this many times as much shelved text as the replay needed."""


class Checks(NamedTuple):
    """What a run was tested on, and how it did."""

    facts: int
    facts_kept: int
    facts_looked_up: int
    """Of those kept."""
    values: int
    values_missing: int
    quotes: int
    quotes_missing: int
    cut: bool
    """Whether the strategy left anything out."""
    at_risk: bool
    """Whether any check could have failed through that."""
    labelled: bool
    """Whether one such check is a fact that somebody wrote or accepted."""

    @property
    def losses(self) -> int:
        return self.facts - self.facts_kept + self.values_missing + self.quotes_missing

    @property
    def made(self) -> int:
        return self.facts + self.values + self.quotes

    @property
    def telling(self) -> bool:
        """Whether the checks are evidence, which those that could not have failed are not."""
        return bool(self.losses or (self.made and (self.at_risk or not self.cut)))


class Run:
    """One conversation under one strategy. Thousands are kept, so its recording is held compressed."""

    def __init__(self, script: Script, recording: Recording) -> None:
        transcript = Transcript(recording.records)
        self.script = script
        self._worded: Run | None = None
        self.setup = recording.model_copy(update={"records": (), "questions": ()})
        """The strategy, settings and models."""
        self.error = recording.error
        log = logged_run(script)
        self.is_read = recording.strategy == AS_RAN
        """Whether it is the run that the log holds, and no replay."""
        self.ledger = (self.is_read and logged_ledger(script)) or _ledger(transcript, recording, log)
        self.ledger_high = _ledger(transcript, recording, log, HIGH_FETCHES) if self.look_ups else self.ledger
        """The ledger of a model that looks up far more than this run did."""
        self.facts = follow_facts(script, transcript, recording.questions)
        self.needed = needed_values(transcript, script.system)
        self.quotes = quotes_in(transcript, script.system)
        summaries = [text.text for text in transcript.other if text.role == "summary"]
        logged = script.as_ran.requests if script.as_ran else ()
        shown = any(request.sent for request in logged) or bool(log and not log.has_unseen_cuts)
        self.is_unseen = self.is_read and not (shown and all(summaries))
        """The log does not show what its requests held, so nothing can be said of what they lacked."""
        self.has_unbilled_summaries = bool(summaries) and not any(request.summary_input_tokens for request in logged)
        if self.is_unseen:
            self.facts, self.needed, self.quotes = [], [], []
        self._hidden: dict[int | None, Hidden] = {None: _hidden_after(transcript, None)}
        self.dropped = _dropped(recording, transcript)
        records = (*recording.records, *recording.questions)
        self.summary_errors = [record.summary_error for record in records if record.summary_error]
        self.has_recorded_summaries = any(record.summariser == RECORDED for record in records)
        self.weak_model = _weak_model(recording, self.facts)
        """The stand-in or small model that what it forgets depends on, so that it gets no pass or fail. Or empty."""
        cuts = [line.turn for line in self.ledger.lines if line.action]
        cuts += [sent.turn for sent in transcript.requests[first_cut(transcript.requests) :][:1]]
        self._first_cut = min(cuts, default=None)
        written = recording.model_dump_json().encode()
        self.size = len(written)
        """In a saved comparison, in bytes."""
        self._packed = zlib.compress(written, 1)
        self._bills: dict[Pricing, Bill] = {}

    @property
    def sound(self) -> bool:
        """Whether it ran without a fault. A run with one is worth repeating."""
        return not (self.error or self.dropped or self.summary_errors)

    @property
    def worded(self) -> "Run":
        """Itself, or the run whose words it leaves out."""
        return self._worded or self

    @property
    def recording(self) -> Recording:
        return _opened(self._packed)[0]

    @property
    def transcript(self) -> Transcript:
        return _opened(self._packed)[1]

    @property
    def goes_by_request(self) -> bool:
        """Whether it has few turns of many steps, and so is shown request by request."""
        return self.ledger.steps >= max(10, STEPS_OF_AN_AGENT_RUN * len(self.script.turns))

    @cached_property
    def checks(self) -> Checks:
        return self._checks([(fact, fact.status, fact.at_risk) for fact in self.facts], len(self.script.turns) + 1)

    def checks_after(self, turns: int | None) -> Checks:
        """Score it as if the conversation had stopped after some turns, by that turn's last request."""
        if turns is None or turns >= len(self.script.turns) or self.error:
            return self.checks
        exposed = turns > 1 and self._cut_by(turns)
        facts = [
            (fact, fact.status, fact.at_risk)
            if fact.fact.used_at
            else (fact, _had_it_been_asked(fact, turns), exposed and fact.by_turn[turns - 2] != "unsaid")
            for fact in self.facts
            if not fact.fact.used_at or fact.fact.used_at[0] <= turns
        ]
        return self._checks(facts, turns)

    def _checks(self, facts: list[tuple[FactResult, Status, bool]], turns: int) -> Checks:
        """Count the checks up to a turn. Each fact comes with its status and whether it was at risk."""
        statuses = [_as_scored(fact, status) for fact, status, _at_risk in facts if status != "unsaid"]
        exposed = [fact.fact for fact, _status, at_risk in facts if at_risk]
        needed = [value for value in self.needed if value.turn <= turns]
        quotes = [quote for quote in self.quotes if quote.turn <= turns]
        return Checks(
            facts=len(statuses),
            facts_kept=sum(status in KEPT for status in statuses),
            facts_looked_up=statuses.count("looked-up"),
            values=len(needed),
            values_missing=sum(value.missing for value in needed),
            quotes=len(quotes),
            quotes_missing=sum(bool(quote.missing) for quote in quotes),
            # A history can also outgrow its budget with a fact's question, after the last turn.
            cut=self._cut_by(turns) or any(status != "sent" for status in statuses),
            at_risk=bool(exposed) or any(value.at_risk for value in needed) or any(one.at_risk for one in quotes),
            labelled=any(fact.origin == "given" for fact in exposed),
        )

    def _cut_by(self, turn: int) -> bool:
        return self._first_cut is not None and self._first_cut <= turn

    def hidden_after(self, turns: int | None = None) -> Hidden:
        """Return what the last request hides, or the last request of an earlier turn."""
        if self._worded:
            return replace(self._worded.hidden_after(turns), drawn=())
        turns = turns if turns and turns < len(self.script.turns) else None
        if turns not in self._hidden:
            self._hidden[turns] = _hidden_after(self.transcript, turns)
        return self._hidden[turns]

    @property
    def missing(self) -> list[NeededValue]:
        return [value for value in self.needed if value.missing]

    @cached_property
    def look_ups(self) -> int:
        return 0 if self.is_read else sum(line.look_up for line in self.ledger.lines)

    @cached_property
    def without_words(self) -> "Run":
        """The same figures, and no text of the conversation. It has no recording."""
        blank, script = copy(self), self.script
        facts = [
            Fact(ask=str(number), source=script.source_turns(fact), origin=fact.origin, used_at=fact.used_at)
            for number, fact in enumerate(script.facts, 1)
        ]
        turns = tuple(ScriptTurn.model_construct(user="", pause=turn.pause) for turn in script.turns)
        blank.script, blank._worded = Script.model_construct(turns=turns, facts=tuple(facts)), self.worded
        blank.setup = self.setup.model_copy(update={"private": None, "error": ""})
        blank.error, blank.summary_errors = self.error and UNTOLD, [UNTOLD] * len(self.summary_errors)
        blank.facts = [replace(result, fact=fact) for result, fact in zip(self.facts, facts, strict=False)]
        blank.needed = [replace(value, name=UNTOLD, value=UNTOLD) for value in self.needed]
        blank.quotes = [replace(quote, missing=quote.missing and UNTOLD) for quote in self.quotes]
        blank._packed = b""
        return blank

    def priced(self, pricing: Pricing) -> Bill:
        """Return its bill at some prices. The latest few bills are kept."""
        bill = self._bills.get(pricing)
        if bill is None:
            bill = Bill(self.ledger, self.ledger_high, pricing, failed=bool(self.error), is_read=self.is_read)
            self._bills = dict([*list(self._bills.items())[-PRICINGS_KEPT:], (pricing, bill)])
        return bill


@lru_cache(maxsize=RUNS_KEPT_OPEN)
def _opened(packed: bytes) -> tuple[Recording, Transcript]:
    recording = Recording.model_validate_json(zlib.decompress(packed))
    return recording, Transcript(recording.records)


def _weak_model(recording: Recording, facts: list[FactResult]) -> str:
    """Name the stand-in or local model that wrote a summary, or the local model that could not look a fact up."""
    for record in (*recording.records, *recording.questions):
        if record.summaries and (record.summariser == OFFLINE or is_local(record.summariser)):
            return record.summariser
    needs_look_up = any(fact.status == "shelved" for fact in facts)
    return recording.model if needs_look_up and is_local(recording.model) else ""


def _ledger(transcript: Transcript, recording: Recording, log: LoggedRun | None, fetches: int = 1) -> Ledger:
    ledger = ledger_of(transcript, log, fetches=fetches)
    return replace(ledger, break_share=recording.break_share, breaks=recording.breaks)


def _as_scored(fact: FactResult, status: Status) -> Status:
    """Count a found fact that is within reach among those that the model has to look up."""
    return "looked-up" if status == "shelved" and fact.is_within_reach else status


def _had_it_been_asked(fact: FactResult, turns: int) -> Status:
    """Return a fact's status after some turns. A question that finds it at the end would find it in less text."""
    status = fact.by_turn[turns - 1]
    comes_back = fact.status in ("sent", "looked-up") or fact.is_within_reach
    return fact.status if status not in (*KEPT, "unsaid") and comes_back else status


def _hidden_after(transcript: Transcript, turns: int | None) -> Hidden:
    reached = transcript.turns[:turns]
    return hidden_in(transcript, reached[-1].steps[-1]) if reached else Hidden()


def _dropped(recording: Recording, transcript: Transcript) -> Dropped | None:
    if recording.model == OFFLINE or recording.strategy == AS_RAN:
        return None
    asked = (dropped_history(transcript.followed_by(question)) for question in recording.questions)
    return dropped_history(transcript) or next(filter(None, asked), None)
