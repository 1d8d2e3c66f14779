"""Defines a run: one conversation under one strategy, with what it sent and what it forgot."""

import zlib
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from memory_core.lab.compare.as_ran import logged_requests, logged_run
from memory_core.lab.compare.replay import RunData
from memory_core.lab.measure.dropped import Dropped, dropped_history
from memory_core.lab.measure.facts import FactResult, follow_facts
from memory_core.lab.measure.hidden import Hidden, hidden_in
from memory_core.lab.measure.needed import NeededValue, needed_values
from memory_core.lab.measure.presence import Presence
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.measure.quotes import quotes_in
from memory_core.lab.measure.request_table import LoggedRun, RequestTable
from memory_core.lab.measure.table_building import build_table
from memory_core.lab.measure.totals import Totals, run_totals
from memory_core.lab.measure.trail import KEPT, Status
from memory_core.lab.strategies.registry import AS_RAN
from memory_core.logs.script import Fact, Script, ScriptTurn
from memory_core.records.record import OFFLINE, RECORDED, is_local
from memory_core.records.transcript import Transcript

PRICINGS_KEPT = 14
RUNS_KEPT_OPEN = 24
STEPS_OF_AN_AGENT_RUN = 5
REDACTED = "…"
HIGH_FETCHES = 3
"""A real model may fetch this many times as much shelved text as the replay needed."""


class Checks(NamedTuple):
    """Counts the facts, needed values and quotes that a run was tested on, and how many passed."""

    facts: int
    facts_kept: int
    facts_looked_up: int
    """Those of the kept facts that the model has to look up."""
    values: int
    values_missing: int
    quotes: int
    quotes_missing: int
    cut: bool
    """Whether the strategy left anything out."""
    at_risk: bool
    """Whether any check could have failed because of a cut."""
    labelled: bool
    """Whether one such check is a fact that somebody wrote or accepted."""

    @property
    def losses(self) -> int:
        """Count the checks that failed."""
        return self.facts - self.facts_kept + self.values_missing + self.quotes_missing

    @property
    def made(self) -> int:
        """Count all the checks."""
        return self.facts + self.values + self.quotes

    @property
    def is_evidence(self) -> bool:
        """Return whether the checks are evidence. They are not if the run cut something and none was at risk."""
        return bool(self.losses or (self.made and (self.at_risk or not self.cut)))


class Run:
    """Holds one conversation under one strategy, and the figures that are measured from it.

    Args:
        script: The conversation.
        run_data: What a replay returned, or a saved comparison held. Thousands of runs may be in memory, so it is
            kept compressed.
    """

    def __init__(self, script: Script, run_data: RunData) -> None:
        transcript, log = Transcript(run_data.records), logged_run(script)
        presence = Presence(transcript)
        self.script = script
        self.setup = run_data.model_copy(update={"records": (), "questions": ()})
        """The strategy, settings and models."""
        self.error = run_data.error
        self.is_from_log = run_data.strategy == AS_RAN
        """Whether this is the run that the log holds, and no replay."""

        # What it sent.
        self.requests = (self.is_from_log and logged_requests(script)) or _replayed_requests(transcript, run_data, log)
        self.requests_high = (
            _replayed_requests(transcript, run_data, log, HIGH_FETCHES) if self.look_ups else self.requests
        )
        """The same for a model that looks up far more than this run did."""
        self._first_cut_turn = _first_cut_turn(presence, self.requests)

        # What it forgot.
        summaries = [text.text for text in transcript.other if text.role == "summary"]
        logged = script.as_ran.requests if script.as_ran else ()
        shows_requests = any(request.sent for request in logged) or bool(log and not log.has_unseen_cuts)
        self.has_unknown_requests = self.is_from_log and not (shows_requests and all(summaries))
        """Whether the log does not show what its requests held, so that nothing can be said of what they lacked."""
        self.facts = [] if self.has_unknown_requests else follow_facts(script, transcript, run_data.questions, presence)
        self.needed = [] if self.has_unknown_requests else needed_values(transcript, script.system, presence)
        self.quotes = [] if self.has_unknown_requests else quotes_in(transcript, script.system, presence)
        self._hidden: dict[int | None, Hidden] = {None: _hidden_after(transcript, None)}

        # How far those figures can be trusted.
        records = (*run_data.records, *run_data.questions)
        self.dropped = _dropped(run_data, transcript)
        self.summary_errors = [record.summary_error for record in records if record.summary_error]
        self.has_unbilled_summaries = bool(summaries) and not any(request.summary_input_tokens for request in logged)
        self.has_recorded_summaries = any(record.summariser == RECORDED for record in records)
        self.weak_model = _weak_model(run_data, self.facts)
        """The stand-in or small model that its memory depends on, so that it gets no pass or fail. Or empty."""

        stored = run_data.model_dump_json().encode()
        self.size = len(stored)
        """The bytes that the run takes in a saved comparison."""
        self._compressed = zlib.compress(stored, 1)
        self._original: Run | None = None
        self._totals: dict[Pricing, Totals] = {}

    @property
    def sound(self) -> bool:
        """Return whether the run ended without a fault. A run with one is worth repeating."""
        return not (self.error or self.dropped or self.summary_errors)

    @property
    def with_words(self) -> "Run":
        """Return the run with the conversation's text: this one, or the one that `without_words` copied."""
        return self._original or self

    @property
    def data(self) -> RunData:
        """Return the run as plain data, with its records."""
        return _decompress(self._compressed)[0]

    @property
    def transcript(self) -> Transcript:
        return _decompress(self._compressed)[1]

    @property
    def goes_by_request(self) -> bool:
        """Return whether the run has few turns of many steps, and so is shown request by request."""
        return self.requests.steps >= max(10, STEPS_OF_AN_AGENT_RUN * len(self.script.turns))

    @cached_property
    def checks(self) -> Checks:
        """Count the checks of the whole conversation."""
        return self._checks([(fact, fact.status, fact.at_risk) for fact in self.facts], len(self.script.turns) + 1)

    def checks_after(self, turns: int | None) -> Checks:
        """Count the checks as if the conversation had stopped after some turns, by that turn's last request."""
        if turns is None or turns >= len(self.script.turns) or self.error:
            return self.checks
        facts = []
        for result in self.facts:
            if not result.fact.used_at:
                at_risk = turns > 1 and self._cut_by(turns) and result.by_turn[turns - 2] != "unsaid"
                facts.append((result, _status_if_asked_after(result, turns), at_risk))
            elif result.fact.used_at[0] <= turns:
                facts.append((result, result.status, result.at_risk))
        return self._checks(facts, turns)

    def _checks(self, facts: list[tuple[FactResult, Status, bool]], turns: int) -> Checks:
        """Count the checks up to a turn. Each fact comes with its status and whether it was at risk."""
        statuses = [_as_scored(fact, status) for fact, status, _at_risk in facts if status != "unsaid"]
        facts_at_risk = [fact.fact for fact, _status, at_risk in facts if at_risk]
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
            at_risk=any([*facts_at_risk, *(value.at_risk for value in needed), *(quote.at_risk for quote in quotes)]),
            labelled=any(fact.origin == "given" for fact in facts_at_risk),
        )

    def _cut_by(self, turn: int) -> bool:
        return self._first_cut_turn is not None and self._first_cut_turn <= turn

    def hidden_after(self, turns: int | None = None) -> Hidden:
        """Return what the last request hides, or the last request of an earlier turn."""
        if self._original:
            return replace(self._original.hidden_after(turns), drawn=())
        turns = turns if turns and turns < len(self.script.turns) else None
        if turns not in self._hidden:
            self._hidden[turns] = _hidden_after(self.transcript, turns)
        return self._hidden[turns]

    @property
    def missing(self) -> list[NeededValue]:
        """Return the needed values that their requests lacked."""
        return [value for value in self.needed if value.missing]

    @cached_property
    def look_ups(self) -> int:
        """Count the look-ups that the model made."""
        return 0 if self.is_from_log else sum(line.look_up for line in self.requests.lines)

    @cached_property
    def without_words(self) -> "Run":
        """Return a copy with the same figures, but no text of the conversation and no `data`."""
        blank, script = copy(self), self.script
        facts = [
            Fact(ask=str(number), source=script.source_turns(fact), origin=fact.origin, used_at=fact.used_at)
            for number, fact in enumerate(script.facts, 1)
        ]
        turns = tuple(ScriptTurn.model_construct(user="", pause=turn.pause) for turn in script.turns)
        blank.script, blank._original = Script.model_construct(turns=turns, facts=tuple(facts)), self.with_words
        blank.setup = self.setup.model_copy(update={"private": None, "error": ""})
        blank.error, blank.summary_errors = self.error and REDACTED, [REDACTED] * len(self.summary_errors)
        blank.facts = [replace(result, fact=fact) for result, fact in zip(self.facts, facts, strict=False)]
        blank.needed = [replace(value, name=REDACTED, value=REDACTED) for value in self.needed]
        blank.quotes = [replace(quote, missing=quote.missing and REDACTED) for quote in self.quotes]
        blank._compressed = b""
        return blank

    def totals(self, pricing: Pricing) -> Totals:
        """Return the run's costs and largest request at some prices. The latest few results are kept."""
        totals = self._totals.get(pricing)
        if totals is None:
            totals = run_totals(self.requests, self.requests_high, pricing, bool(self.error), self.is_from_log)
            self._totals = dict([*list(self._totals.items())[-PRICINGS_KEPT:], (pricing, totals)])
        return totals


@lru_cache(maxsize=RUNS_KEPT_OPEN)
def _decompress(compressed: bytes) -> tuple[RunData, Transcript]:
    run_data = RunData.model_validate_json(zlib.decompress(compressed))
    return run_data, Transcript(run_data.records)


def _weak_model(run_data: RunData, facts: list[FactResult]) -> str:
    """Name the stand-in or local model that wrote a summary, or the local model that could not look a fact up."""
    for record in (*run_data.records, *run_data.questions):
        if record.summaries and (record.summariser == OFFLINE or is_local(record.summariser)):
            return record.summariser
    needs_look_up = any(fact.status == "shelved" for fact in facts)
    return run_data.model if needs_look_up and is_local(run_data.model) else ""


def _replayed_requests(
    transcript: Transcript, run_data: RunData, log: LoggedRun | None, fetches: int = 1
) -> RequestTable:
    """Build a replay's table of requests, for a model that looks up `fetches` times as much."""
    table = build_table(transcript, log, fetches=fetches)
    return replace(table, break_share=run_data.break_share, breaks=run_data.breaks)


def _first_cut_turn(presence: Presence, table: RequestTable) -> int | None:
    """Return the first turn in which the strategy left something out, or None if it never did."""
    turns = [line.turn for line in table.lines if line.action]
    if presence.first_cut < len(presence.requests):
        turns.append(presence.requests[presence.first_cut].turn)
    return min(turns, default=None)


def _as_scored(fact: FactResult, status: Status) -> Status:
    """Count a found fact that is within reach among those that the model has to look up."""
    return "looked-up" if status == "shelved" and fact.is_within_reach else status


def _status_if_asked_after(fact: FactResult, turns: int) -> Status:
    """Return a fact's status after some turns. A question that finds it at the end would find it in less text."""
    status = fact.by_turn[turns - 1]
    comes_back = fact.status in ("sent", "looked-up") or fact.is_within_reach
    return fact.status if status not in (*KEPT, "unsaid") and comes_back else status


def _hidden_after(transcript: Transcript, turns: int | None) -> Hidden:
    """Return what the last request of a turn hides. None stands for the last turn."""
    reached = transcript.turns[:turns]
    return hidden_in(transcript, reached[-1].steps[-1]) if reached else Hidden()


def _dropped(run_data: RunData, transcript: Transcript) -> Dropped | None:
    """Return a sign that a real model's server dropped history, in the run or in a question."""
    if run_data.model == OFFLINE or run_data.strategy == AS_RAN:
        return None
    asked = (dropped_history(transcript.followed_by(question)) for question in run_data.questions)
    return dropped_history(transcript) or next(filter(None, asked), None)
