"""How one strategy, with one set of settings, stands over the conversations of a comparison."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, Literal, NamedTuple

from memory_core.lab.compare.replay import Recording
from memory_core.lab.compare.run import Bill, Checks, Run
from memory_core.lab.compare.sampling import Interval, Sample
from memory_core.lab.measure.dropped import Dropped
from memory_core.lab.measure.hidden import Hidden
from memory_core.lab.measure.prices import Pricing
from memory_core.lab.measure.table import Row, look_up_cost, total, turn_costs
from memory_core.lab.strategies.choice import Choice, choose, describe_settings, parse_baseline
from memory_core.lab.strategies.registry import AS_RAN, BASELINE, label_of
from memory_core.text.language import _

MOST_HIDDEN_UNPROVEN = 0.1
"""Of the user's sentences, or the agent's. Past it, facts that a rule found are not evidence enough."""


class Tally(NamedTuple):
    kept: int
    checked: int
    unit: Literal["facts", "needed values", "quotes", "conversations"]


class Spending(NamedTuple):
    """Of the average conversation."""

    input_tokens: float
    cached_share: float
    summariser_cost: float


def percentile(values: Iterable[float], share: float) -> float:
    """Interpolated between the two nearest values, as spreadsheets do."""
    ordered = sorted(values)
    position = share * (len(ordered) - 1)
    low, high = ordered[math.floor(position)], ordered[math.ceil(position)]
    return low + (high - low) * (position % 1)


@dataclass(frozen=True, eq=False)
class Standing:
    runs: dict[int, Run]
    pricing: Pricing
    sample: Sample
    """The conversations that it is judged on, which leaves out those that another strategy failed on."""
    turns: int | None = None
    """Where to take each conversation to have stopped."""
    namesakes: bool = False
    """Whether the comparison has the same strategy again."""
    twin_number: int = 0
    """Its place, when an earlier one has the very same settings."""

    @cached_property
    def unmeasured(self) -> bool:
        """Whether what it forgets is unknown: a weak model stood in, or the log does not show its requests."""
        unseen = sum(run.is_unseen for run in self.finished.values())
        return 2 * unseen > len(self.finished) or bool(self.weak_model)

    @property
    def run(self) -> Run:
        """Of the first conversation, which outside a set is the only one."""
        return next(iter(self.runs.values()))

    @property
    def bill(self) -> Bill:
        return self.run.priced(self.pricing)

    @property
    def rows(self) -> Sequence[Row]:
        """By turn or, for an agent's run, by request."""
        return self.bill.request_rows if self.run.goes_by_request else self.bill.rows

    @property
    def setup(self) -> Recording:
        return self.run.setup

    @property
    def strategy(self) -> str:
        return self.setup.strategy

    @property
    def settings(self) -> dict[str, Any]:
        return self.setup.settings

    @property
    def choice(self) -> Choice:
        """Raises InputError for a strategy that is not loaded now."""
        return parse_baseline(AS_RAN) if self.run.is_read else choose(self.strategy, **self.settings)

    @property
    def as_replayed(self) -> Choice:
        """With its cache's lifetime spelt out, if the prices have changed since the replay."""
        now, then = self.choice.for_cache(self.pricing.cache_seconds).settings, self.setup.all_settings
        return choose(self.strategy, **self.settings | {k: v for k, v in then.items() if now.get(k, v) != v})

    @property
    def label(self) -> str:
        settings = describe_settings(self.settings, self.strategy) or (_("defaults") if self.setup.all_settings else "")
        label = label_of(self.strategy) + (f" ({settings})" if settings and self.namesakes else "")
        return f"{label} #{self.twin_number}" if self.twin_number else label

    @cached_property
    def errors(self) -> dict[int, str]:
        return {number: run.error for number, run in self.runs.items() if run.error}

    @cached_property
    def failed(self) -> bool:
        return any(number in self.errors for number in self.sample.numbers)

    @cached_property
    def finished(self) -> dict[int, Run]:
        return {number: self.runs[number] for number in self.sample.numbers if number not in self.errors}

    @cached_property
    def bills(self) -> dict[int, Bill]:
        return {number: run.priced(self.pricing) for number, run in self.finished.items()}

    @cached_property
    def checks(self) -> dict[int, Checks]:
        return {number: run.checks_after(self.turns) for number, run in self.finished.items()}

    @cached_property
    def changed(self) -> dict[int, Checks]:
        return {number: checks for number, checks in self.checks.items() if checks.cut}

    @cached_property
    def telling(self) -> dict[int, Checks]:
        """Chats that it left alone say nothing about it, unless it left them all alone."""
        return {number: checks for number, checks in (self.changed or self.checks).items() if checks.telling}

    @property
    def unchecked(self) -> int:
        """How many of those had no check that could have failed."""
        return len(self.changed or self.checks) - len(self.telling)

    @cached_property
    def hidden(self) -> Hidden:
        """Over the chats that it changed."""
        return sum((self.runs[number].hidden_after(self.turns) for number in self.changed), Hidden())

    @cached_property
    def costs(self) -> dict[int, float]:
        """Empty when any is unknown."""
        costs = {n: cost for n, bill in self.bills.items() if (cost := bill.cost_after(self.turns)) is not None}
        return costs if len(costs) == len(self.bills) and not self.failed else {}

    @cached_property
    def simulated_costs(self) -> dict[int, float]:
        """Of a run that was read, by the same simulation as its rivals, so that its errors favour neither."""
        if not self.run.is_read or not self.costs:
            return self.costs
        ledgers = {number: replace(run.ledger, logged=()) for number, run in self.finished.items()}
        return {n: total(turn_costs(ledger, self.pricing)[: self.turns]) or 0.0 for n, ledger in ledgers.items()}

    @cached_property
    def simulated_cost(self) -> float | None:
        return self.sample.average(self.simulated_costs) if self.costs else None

    @cached_property
    def cost(self) -> float | None:
        """Of the average conversation, which is what a bill adds up."""
        return self.sample.average(self.costs) if self.costs else None

    @cached_property
    def cost_interval(self) -> Interval | None:
        if len(self.costs) < 2:
            return None
        found = self.sample.mean(self.costs)
        return Interval(found.value, max(0.0, found.low), found.high)

    @cached_property
    def spending(self) -> Spending:
        tables = {number: bill.rows for number, bill in self.bills.items()}
        sent = self.sample.average({n: sum(row.input_tokens for row in rows) for n, rows in tables.items()})
        cached = self.sample.average({n: sum(row.cached_tokens for row in rows) for n, rows in tables.items()})
        calls = {
            number: run.ledger.in_tokens_of(self.pricing.agent).helper_calls for number, run in self.finished.items()
        }
        price = self.pricing.summariser
        helpers = {n: sum(price.cost(read, written) or 0.0 for at, read, written in made) for n, made in calls.items()}
        return Spending(sent, cached / sent if sent else 0.0, self.sample.average(helpers))

    def cost_at(self, share: float) -> float | None:
        return self._percentile(self.costs, share)

    def prompt_at(self, share: float) -> int | None:
        size = self._percentile({number: bill.largest_prompt for number, bill in self.bills.items()}, share)
        return None if size is None else round(size)

    def _percentile(self, values: dict[int, float], share: float) -> float | None:
        if not values:
            return None
        return (
            self.sample.quantile(values, share) if len(self.sample.strata) > 1 else percentile(values.values(), share)
        )

    @cached_property
    def tally(self) -> Tally:
        if len(self.runs) > 1:
            return Tally(sum(not found.losses for found in self.telling.values()), len(self.telling), "conversations")
        for found in self.checks.values():
            if found.values and not found.facts:
                return Tally(found.values - found.values_missing, found.values, "needed values")
            if found.quotes and not found.facts:
                return Tally(found.quotes - found.quotes_missing, found.quotes, "quotes")
            return Tally(found.facts_kept, found.facts, "facts")
        return Tally(0, 0, "facts")

    @cached_property
    def score_interval(self) -> Interval | None:
        """For a set: the share of its changed conversations that pass every check."""
        if len(self.runs) == 1 or not self.telling:
            return None
        return self.sample.share({number: not checks.losses for number, checks in self.telling.items()})

    @property
    def score(self) -> float:
        if self.score_interval:
            return self.score_interval.value
        return self.tally.kept / self.tally.checked if self.tally.checked else 0.0

    @property
    def missing_values(self) -> int:
        return sum(checks.values_missing for checks in self.checks.values())

    @property
    def quotes(self) -> int:
        return sum(checks.quotes for checks in self.checks.values())

    @property
    def missing_quotes(self) -> int:
        return sum(checks.quotes_missing for checks in self.checks.values())

    @property
    def facts_looked_up(self) -> int:
        return sum(checks.facts_looked_up for checks in self.checks.values())

    @property
    def look_ups(self) -> float:
        """In the average conversation."""
        return self.sample.average({number: run.look_ups for number, run in self.finished.items()})

    def look_ups_to_spend(self, saving: float) -> float:
        """How many the average conversation could make in all before that saving was gone."""
        each = fmean(look_up_cost(self.runs[number].ledger, self.pricing) for number in self.changed)
        return self.look_ups + saving / each

    def misses_quotes(self, keep: float) -> bool:
        """They are held to the bar by themselves, so that easy facts cannot pad them."""
        quotes = sum(checks.quotes for checks in self.changed.values())
        return quotes - self.missing_quotes < keep * quotes - 1e-9

    @cached_property
    def answers(self) -> tuple[int, int]:
        """How many of the facts' questions a real model answered correctly, out of how many."""
        judged = [fact.answered for run in self.finished.values() for fact in run.facts if fact.answered is not None]
        return sum(judged), len(judged)

    @property
    def cuts(self) -> bool:
        return bool(self.changed)

    @cached_property
    def untested(self) -> bool:
        """It left things out, yet none of the checks could have caught that."""
        checks = self.checks.values()
        return self.cuts and any(c.made for c in checks) and not any(c.at_risk or c.losses for c in checks)

    @cached_property
    def fits(self) -> bool:
        last = self.turns or math.inf
        return all(bill.overflows_at is None or bill.overflows_at > last for bill in self.bills.values())

    @cached_property
    def dropped(self) -> Dropped | None:
        return next((run.dropped for run in self.finished.values() if run.dropped), None)

    @cached_property
    def summary_errors(self) -> list[str]:
        return [error for run in self.finished.values() for error in run.summary_errors]

    def remembers(self, keep: float) -> bool:
        if self.strategy == BASELINE or (self.run.is_read and not self.cuts and not self.unmeasured):
            return True
        misses = (len(self.runs) == 1 and self.missing_values > 0) or self.misses_quotes(keep)
        return bool(self.telling) and self.score >= keep - 1e-9 and not misses and not self.untested

    def unproven(self, keep: float) -> bool:
        """It passed, but only checks that a rule found, and it hides too much for those to speak for the rest."""
        if self.unmeasured or not self.remembers(keep) or any(checks.labelled for checks in self.changed.values()):
            return False
        gone = self.hidden.shares(self.hidden.gone)
        return max(gone["user"], gone["agent"]) > MOST_HIDDEN_UNPROVEN

    def forgets(self, keep: float) -> bool:
        """It was put to the test, and kept too little."""
        return bool(self.telling) and not self.untested and not self.unmeasured and not self.remembers(keep)

    @property
    def sound(self) -> bool:
        return all(self.runs[number].sound for number in self.sample.numbers)

    def qualifies(self, keep: float) -> bool:
        return self.sound and not self.unmeasured and self.remembers(keep) and self.fits and not self.unproven(keep)

    @property
    def weak_model(self) -> str:
        """The stand-in or small local model that its result depends on. Empty when there is none."""
        return next((run.weak_model for run in self.runs.values() if run.weak_model), "")
