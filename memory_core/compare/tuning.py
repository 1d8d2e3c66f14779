"""Reading a sweep's results: the recommendation, and how far to trust it."""

from dataclasses import dataclass, replace
from functools import cached_property

from memory_core.clean_text import counted
from memory_core.compare.batch import Batch
from memory_core.compare.comparison import Comparison, Standing
from memory_core.compare.plan import Plan
from memory_core.compare.sweep import Sweep
from memory_core.compare.verdict import Verdict, decide
from memory_core.measure.prices import Pricing
from memory_core.strategies.choice import Choice, choose

MISSES_HELD_OUT = "It does not meet the bar on the conversations held out of the sweep."
NOTHING_HELD_OUT = "The conversations held out of the sweep have nothing to check it on."


def choice_of(standing: Standing) -> Choice:
    return choose(standing.strategy, **standing.settings)


@dataclass(frozen=True)
class Scenario:
    length: str
    caching: bool
    verdict: Verdict


@dataclass(frozen=True)
class Tuning:
    sweep: Sweep
    batch: Batch
    pricing: Pricing
    keep: float

    def _so_far(self, plan: Plan) -> Comparison | None:
        """The settings that have been through every conversation."""
        columns = [[self.batch.result(task) for task in column] for column in zip(*plan.rows.values(), strict=True)]
        done = [[result for result in column if result] for column in columns if all(column)]
        rows = {number: [column[place] for column in done] for place, number in enumerate(plan.rows)}
        return Comparison("", rows, self.pricing, self.keep) if done else None

    @cached_property
    def comparison(self) -> Comparison | None:
        return self._so_far(self.sweep.plan)

    @cached_property
    def verdict(self) -> Verdict:
        if self.comparison is None:
            return Verdict(None, "No results yet.", "")
        verdict = decide(self.comparison, "setting")
        tried, planned = len(self.comparison.standings), len(self.sweep.plan.choices)
        if tried < planned:
            stopped = f"It was stopped early: only {tried} of {planned} settings were tried."
            return replace(verdict, cautions=(stopped, *verdict.cautions))
        if verdict.winner and verdict.winner is self.comparison.baseline and verdict.winner.cost is not None:
            return replace(verdict, basis=f"{self._why_nothing_beats(verdict.winner)} {verdict.basis}")
        return verdict

    def _why_nothing_beats(self, baseline: Standing) -> str:
        rows = [row for outcome in baseline.finished for row in outcome.rows]
        cached = sum(row.cached_tokens for row in rows) / max(1, sum(row.input_tokens for row in rows))
        why = f"The cache serves {cached:.0%} of its input, and " if cached else "Here "
        cheaper = [p for p in self.points if p.cost is not None and p.fits and p.cost < (baseline.cost or 0) - 1e-12]
        if not cheaper:
            return f"{why}no setting costs less."
        nearest = min(cheaper, key=lambda point: sum(result.losses for result in point.checkable))
        misses = f" and misses {counted(nearest.missing_values, 'needed value')}" if nearest.missing_values else ""
        kept = "{} of {} {}".format(*nearest.tally)
        return f"{why}all that cost less forget too much: the nearest, {nearest.label}, keeps {kept}{misses}."

    @property
    def points(self) -> list[Standing]:
        return [s for s in self.comparison.standings if not s.errors] if self.comparison else []

    @cached_property
    def frontier(self) -> list[Standing]:
        """The settings that fit the window and that nothing cheaper matches.

        The winner is always one: a cheaper setting may keep as many facts and still miss a needed value.
        """
        winner = self.verdict.winner
        usable = [point for point in self.points if point.cost is not None and point.checkable and point.fits]
        best: list[Standing] = []
        for point in sorted(usable, key=lambda s: (round(s.cost or 0.0, 12), s is not winner, -s.score)):
            if point is winner or all(point.score > other.score for other in best):
                best.append(point)
        return best

    @property
    def neighbours(self) -> list[Standing]:
        if self.verdict.winner is None:
            return []
        specs = {choice.spec for choice in self.sweep.neighbours(choice_of(self.verdict.winner))}
        return [point for point in self.points if choice_of(point).spec in specs]

    @property
    def held_out_plan(self) -> Plan | None:
        winner = self.verdict.winner
        return self.sweep.check(choice_of(winner), self.sweep.held_out) if winner and self.sweep.held_out else None

    def verdict_after(self, held_out: Comparison | None) -> Verdict:
        """The verdict, with a caution when the held-out conversations do not bear it out."""
        checked = held_out.standings[-1] if held_out else None
        if checked is None or checked.qualifies(self.keep):
            return self.verdict
        caution = MISSES_HELD_OUT if checked.checkable or checked.errors else NOTHING_HELD_OUT
        return replace(self.verdict, cautions=(*self.verdict.cautions, caution))

    @property
    def scenarios(self) -> list[Scenario]:
        return [
            Scenario(length, caching, decide(replace(found, pricing=self._caching(caching)), "setting"))
            for length, found in self._by_length().items()
            for caching in (True, False)
        ]

    def _caching(self, caching: bool) -> Pricing:
        return self.pricing.model_copy(update={"caching": caching})

    def _by_length(self) -> dict[str, Comparison]:
        whole = self.comparison
        if whole is None:
            return {}
        lengths = {number: len(script.turns) for number, script in self.sweep.tuned_on.items()}
        if not whole.is_set:
            found = {f"First {counted(n, 'turn')}": self._so_far(plan) for n, plan in self.sweep.shorter.items()}
            return {name: c for name, c in found.items() if c} | {
                f"All {counted(max(lengths.values()), 'turn')}": whole
            }
        ordered = sorted(lengths, key=lambda number: lengths[number])
        halves = {"Shorter": ordered[: len(ordered) // 2], "Longer": ordered[len(ordered) // 2 :]}
        return {
            f"{name} half ({lengths[half[0]]} to {lengths[half[-1]]} turns)": whole.only(half)
            for name, half in halves.items()
            if len(half) > 1
        } | {"All tuned on": whole}
