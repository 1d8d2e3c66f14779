"""Which strategy to ship: the cheapest that remembers enough and fits the context window."""

from dataclasses import dataclass

from memory_core.clean_text import counted
from memory_core.compare.comparison import Comparison, Standing
from memory_core.measure.prices import per_thousand
from memory_core.records import OFFLINE
from memory_core.strategies.registry import BASELINE

CONFIRM = "It hangs on a summary written by the offline stand-in: confirm with a real model."
NO_CUT = "At these budgets no strategy had to cut anything."
UNCHECKED = "Summarised facts with no expected text cannot be checked, and count as not kept."


@dataclass(frozen=True)
class Verdict:
    winner: Standing | None
    headline: str
    basis: str
    cautions: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join([self.headline, self.basis, *self.cautions])


def decide(comparison: Comparison, rivals: str = "strategy") -> Verdict:
    standings = comparison.standings
    finished = [standing for standing in standings if not standing.errors]
    failed = ", ".join(standing.label for standing in standings if standing.errors)
    cautions = [f"Left out because it failed: {failed}."] if failed else []
    if comparison.not_run:
        ran = len(comparison.results)
        cautions.append(f"It was stopped early: only {ran:,} of {ran + comparison.not_run:,} conversations ran.")
    if not finished:
        return Verdict(None, "No verdict: every strategy failed.", "Fix the cause and run it again.")
    if not any(standing.checkable for standing in finished):
        basis = "Add facts to the script, or use a log with tool calls. Cost alone would favour forgetting."
        return Verdict(None, "No verdict: there is nothing to check for forgetting.", basis, tuple(cautions))

    qualified = [standing for standing in finished if standing.qualifies(comparison.keep)]
    winner = None
    if not qualified:
        headline = f"No {rivals} qualifies: none {_bar(comparison)}."
    elif len(qualified) > 1 and any(standing.cost is None for standing in qualified):
        names = ", ".join(s.label for s in qualified) if len(qualified) <= 6 else f"{len(qualified)} of them"
        headline = f"No winner, because a price is unknown: each of {names} {_bar(comparison)}."
    else:
        # On equal cost, the simplest wins.
        winner = min(qualified, key=lambda s: (round(s.cost or 0.0, 12), s.strategy != BASELINE))
        headline = _recommendation(comparison, winner, len(qualified), rivals)
    if len(finished) > 1 and not any(map(_cut_anything, finished)):
        cautions.append(NO_CUT)
    if any(standing.offline_summary and _matters(standing, winner) for standing in finished):
        cautions.append(CONFIRM)
    if any(_has_unknown(standing) and _matters(standing, winner) for standing in finished):
        cautions.append(UNCHECKED)
    return Verdict(winner, headline, _basis(comparison, finished), tuple(cautions))


def _bar(comparison: Comparison) -> str:
    """What qualifying takes. The window is named only when it ruled something out."""
    all_fit = all(standing.fits for standing in comparison.standings)
    *others, last = filter(None, [*_remembering(comparison), "" if all_fit else "fits the context window"])
    return f"{', '.join(others)} and {last}" if others else last


def _remembering(comparison: Comparison) -> list[str]:
    share = f"{comparison.keep * 100:g}%"
    if comparison.is_set:
        return [f"loses nothing in at least {share} of the checkable conversations"]
    results = next(iter(comparison.results.values()))
    facts = f"keeps at least {share} of the facts" if any(r.facts_checked for r in results) else ""
    values = "misses no needed value" if any(result.needed for result in results) else ""
    return [facts, values]


def _recommendation(comparison: Comparison, winner: Standing, qualified: int, rivals: str) -> str:
    rank = "the only" if qualified == 1 else "the cheapest"
    price = "" if winner.cost is None else f", at {per_thousand(winner.cost)} per 1,000 conversations"
    baseline = comparison.baseline
    if baseline and baseline.cost and winner.cost and winner.cost < baseline.cost * 0.995:
        price += f" ({1 - winner.cost / baseline.cost:.0%} less than Keep all)"
    return f"{winner.label} wins: it is {rank} {rivals} here that {_bar(comparison)}{price}."


def _cut_anything(standing: Standing) -> bool:
    """A history can also outgrow its budget with a fact's question, after the last turn."""
    cut = any(row.action for bill in standing.finished for row in bill.rows)
    return cut or any(fact.status != "sent" for run in standing.checkable for fact in run.facts)


def _has_unknown(standing: Standing) -> bool:
    return any(fact.status == "unknown" for result in standing.checkable for fact in result.facts)


def _matters(summarising: Standing, winner: Standing | None) -> bool:
    """Whether another summary could change the verdict: it won, or it is cheap enough to have won."""
    if winner is None or winner.cost is None or summarising.cost is None:
        return True
    return summarising is winner or summarising.cost < winner.cost


def _basis(comparison: Comparison, finished: list[Standing]) -> str:
    best = max(finished, key=lambda standing: len(standing.checkable))
    facts = sum(result.facts_checked for result in best.checkable)
    values = sum(len(result.needed) for result in best.checkable)
    evidence = [counted(count, noun) for count, noun in ((facts, "fact"), (values, "needed value")) if count]
    where = "one conversation"
    if comparison.is_set:
        unchecked = len(comparison.results) - len(best.checkable)
        where = counted(len(best.checkable), "conversation")
        where += f" ({unchecked} more had nothing to check)" if unchecked else ""
    window = comparison.pricing.agent.window
    fit = f"a {window:,}-token window" if window else "no known context window"
    model = best.recording.model
    ran_on = "" if model in (OFFLINE, comparison.pricing.agent.model) else f", run on {model}"
    return f"It rests on {' and '.join(evidence)} in {where}{ran_on}, {comparison.pricing.words}, and {fit}."
