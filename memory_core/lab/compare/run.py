"""A run: what one replay forgot, and its bill at any prices."""

import zlib
from array import array
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from memory_core.lab.compare.as_ran import logged_ledger
from memory_core.lab.compare.replay import Recording
from memory_core.lab.measure.dropped import Dropped, dropped_history
from memory_core.lab.measure.facts import KEPT, FactResult, Status, follow_facts
from memory_core.lab.measure.hidden import Hidden, hidden_in
from memory_core.lab.measure.ledger import ledger_of
from memory_core.lab.measure.needed import NeededValue, needed_values
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.measure.quotes import quotes_in
from memory_core.lab.measure.table import RequestRow, Row, request_table, total, turn_costs, turn_table
from memory_core.lab.measure.trail import first_cut
from memory_core.lab.strategies.registry import AS_RAN
from memory_core.logs.script import Fact, Script, ScriptTurn
from memory_core.records.record import OFFLINE, RECORDED, is_local
from memory_core.records.transcript import Transcript

PRICINGS_KEPT = 14
RUNS_KEPT_OPEN = 24
STEPS_OF_AN_AGENT_RUN = 5
UNTOLD = "…"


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
        """A check that cannot fail is no evidence."""
        return bool(self.losses or (self.made and (self.at_risk or not self.cut)))


class Run:
    """Thousands are kept, so it holds only its figures, and its recording compressed."""

    def __init__(self, script: Script, recording: Recording) -> None:
        transcript = Transcript(recording.records)
        self.script = script
        self._worded: Run | None = None
        self.setup = recording.model_copy(update={"records": (), "questions": ()})
        """The strategy, settings and models."""
        self.error = recording.error
        read = logged_ledger(script)
        self.is_read = recording.strategy == AS_RAN
        self.ledger = (
            read
            if read and self.is_read
            else replace(
                ledger_of(transcript),
                calibration=read.calibration if read else None,
                break_share=recording.break_share,
                breaks=recording.breaks,
            )
        )
        self.facts = follow_facts(script, transcript, recording.questions)
        self.needed = needed_values(transcript, script.system)
        self.quotes = quotes_in(transcript, script.system)
        summaries = [text.text for text in transcript.other if text.role == "summary"]
        shown = any(one.sent for one in self.ledger.logged) or bool(read and read.calibration and read.calibration.fits)
        self.is_unseen = self.is_read and not (shown and all(summaries))
        """The log does not show what its requests held, so nothing can be said of what they lacked."""
        self.has_unbilled_summaries = bool(summaries) and not any(
            one.summary_input_tokens for one in self.ledger.logged
        )
        if self.is_unseen:
            self.facts, self.needed, self.quotes = [], [], []
        self._hidden: dict[int | None, Hidden] = {None: _hidden_after(transcript, None)}
        self.dropped = _dropped(recording, transcript)
        records = (*recording.records, *recording.questions)
        self.summary_errors = [record.summary_error for record in records if record.summary_error]
        self.has_recorded_summaries = any(record.summariser == RECORDED for record in records)
        self.weak_model = _weak_model(recording, self.facts)
        """The stand-in or small model that what it forgets depends on, so that it gets no pass or fail. Or empty."""
        cuts = [entry.turn for entry in self.ledger.entries() if entry.action]
        cuts += [sent.turn for sent in transcript.requests[first_cut(transcript.requests) :][:1]]
        self._first_cut = min(cuts, default=None)
        written = recording.model_dump_json().encode()
        self.size = len(written)
        """In a saved comparison, in bytes."""
        self._packed = zlib.compress(written, 1)
        self._bills: dict[Pricing, Bill] = {}

    @property
    def sound(self) -> bool:
        """One that is not is worth running again."""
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
        """Few turns of many steps are shown request by request."""
        return len(self.ledger.entries()) - self.look_ups >= max(10, STEPS_OF_AN_AGENT_RUN * len(self.script.turns))

    @cached_property
    def checks(self) -> Checks:
        return self._checks([(fact, fact.status, fact.at_risk) for fact in self.facts], len(self.script.turns) + 1)

    def checks_after(self, turns: int | None) -> Checks:
        """Had the conversation stopped there. Its facts are looked for in that turn's last request."""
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
        """Each fact comes with its status and whether it was at risk. What was never said cannot be forgotten."""
        statuses = [status for _fact, status, _at_risk in facts if status != "unsaid"]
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
        """What the last request hides, or that of an earlier turn."""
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
        return sum(entry.look_up for entry in self.ledger.entries())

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

    def priced(self, pricing: Pricing) -> "Bill":
        bill = self._bills.get(pricing)
        if bill is None:
            bill = Bill(self, pricing)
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


def _had_it_been_asked(fact: FactResult, turns: int) -> Status:
    """A question that brings a fact back at the end would have found it among less text."""
    status = fact.by_turn[turns - 1]
    return fact.status if status not in (*KEPT, "unsaid") and fact.status in ("sent", "looked-up") else status


def _hidden_after(transcript: Transcript, turns: int | None) -> Hidden:
    reached = transcript.turns[:turns]
    return hidden_in(transcript, reached[-1].steps[-1]) if reached else Hidden()


def _dropped(recording: Recording, transcript: Transcript) -> Dropped | None:
    if recording.model == OFFLINE or recording.strategy == AS_RAN:
        return None
    asked = (dropped_history(transcript.followed_by(question)) for question in recording.questions)
    return dropped_history(transcript) or next(filter(None, asked), None)


class Bill:
    def __init__(self, run: Run, pricing: Pricing) -> None:
        self._ledger, self._pricing = run.ledger, pricing
        costs = turn_costs(run.ledger, pricing)
        self.cost = None if run.error else total(costs)
        self.cumulative = array("d", () if self.cost is None else accumulate(cost or 0.0 for cost in costs))
        """Empty when the cost is unknown."""
        entries, window = run.ledger.in_tokens_of(pricing.agent).entries(), pricing.agent.window
        logged = [one.input_tokens // max(one.calls, 1) for one in run.ledger.logged]
        self.largest_prompt = max(logged or [entry.input_tokens for entry in entries], default=0)
        too_long = (entry.turn for entry in entries if window and entry.input_tokens > window and not run.is_read)
        self.overflows_at = next(too_long, None)

    @property
    def rows(self) -> list[Row]:
        return turn_table(self._ledger, self._pricing)

    @property
    def request_rows(self) -> list[RequestRow]:
        return request_table(self._ledger, self._pricing)

    def cost_after(self, turns: int | None) -> float | None:
        return self.cumulative[turns - 1] if turns and turns < len(self.cumulative) else self.cost

    def cheaper_after(self, baseline: "Bill") -> int | None:
        """The turn after which its running cost stays below the baseline's."""
        below = [own < other - 1e-12 for own, other in zip(self.cumulative, baseline.cumulative, strict=False)]
        if not below or not below[-1]:
            return None
        return max((turn for turn, cheaper in enumerate(below, 1) if not cheaper), default=0)
