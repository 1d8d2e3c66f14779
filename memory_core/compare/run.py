"""A run: what one replay forgot, and its bill at any prices."""

from functools import cached_property
from itertools import accumulate

from memory_core.compare.replay import Recording
from memory_core.measure.facts import FactResult, follow_fact
from memory_core.measure.needed import NeededValue, needed_values
from memory_core.measure.prices import Pricing
from memory_core.measure.table import total, turn_table
from memory_core.records import OFFLINE
from memory_core.scripts.script import Script
from memory_core.transcript import Transcript

PRICINGS_KEPT = 4


class Run:
    """Everything about a replay that does not depend on prices."""

    def __init__(self, script: Script, recording: Recording) -> None:
        self.script = script
        self.recording = recording
        self.error = recording.error
        self.transcript = Transcript(recording.records)
        self._bills: dict[Pricing, Bill] = {}

    @cached_property
    def facts(self) -> list[FactResult]:
        asked = zip(self.script.facts, self.recording.questions, strict=False)
        return [follow_fact(self.script, fact, self.transcript, question) for fact, question in asked]

    @cached_property
    def needed(self) -> list[NeededValue]:
        return needed_values(self.transcript, self.script.system)

    @cached_property
    def facts_checked(self) -> int:
        """A fact that a live model never said cannot be forgotten."""
        return sum(fact.status != "unsaid" for fact in self.facts)

    @cached_property
    def facts_kept(self) -> int:
        return sum(fact.kept for fact in self.facts)

    @cached_property
    def missing(self) -> list[NeededValue]:
        return [value for value in self.needed if value.missing]

    @property
    def checkable(self) -> bool:
        return bool(self.facts_checked or self.needed)

    @property
    def losses(self) -> int:
        return self.facts_checked - self.facts_kept + len(self.missing)

    @cached_property
    def offline_summary(self) -> bool:
        records = (*self.recording.records, *self.recording.questions)
        return self.recording.summariser == OFFLINE and any(record.summaries for record in records)

    def priced(self, pricing: Pricing) -> "Bill":
        bill = self._bills.get(pricing)
        if bill is None:
            bill = Bill(self, pricing)
            self._bills = dict([*list(self._bills.items())[-PRICINGS_KEPT:], (pricing, bill)])
        return bill


class Bill:
    def __init__(self, run: Run, pricing: Pricing) -> None:
        self.rows = turn_table(run.transcript, pricing)
        self.cost = None if run.error else total(row.cost_usd for row in self.rows)
        self.largest_prompt = max((row.largest_prompt for row in self.rows), default=0)
        window = pricing.agent.window
        self.overflows_at = next((row.turn for row in self.rows if window and row.largest_prompt > window), None)

    @property
    def cumulative(self) -> list[float]:
        """Empty when the cost is unknown."""
        return [] if self.cost is None else list(accumulate(row.cost_usd or 0.0 for row in self.rows))

    def cheaper_after(self, baseline: "Bill") -> int | None:
        """The turn after which its running cost stays below the baseline's."""
        below = [own < other - 1e-12 for own, other in zip(self.cumulative, baseline.cumulative, strict=False)]
        if not below or not below[-1]:
            return None
        return max((turn for turn, cheaper in enumerate(below, 1) if not cheaper), default=0)
