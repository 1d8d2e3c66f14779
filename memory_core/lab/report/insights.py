"""Remarks beside a verdict: why less can cost more, and what would change it."""

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.tuning import Tuning
from memory_core.lab.compare.verdict import SAME_COST, decide
from memory_core.text.language import _, paragraph


def insights(comparison: Comparison, stand_in: bool = True) -> str:
    whole, caching = comparison.keep_all, comparison.pricing.caching
    dearer = (_why_dearer(standing, whole) for standing in comparison.standings if whole)
    now, then = decide(comparison).winner, decide(comparison.repriced(caching=not caching)).winner
    other = ""
    if now and then and now.label != then.label:
        other = _("Without caching, {strategy} would win.", strategy=then.label)
        other = other if caching else _("With caching, {strategy} would win.", strategy=then.label)
    offline = stand_in and any(standing.offline_summary for standing in comparison.standings)
    summaries = _("Summaries are by the offline stand-in (not an LLM).") if offline else ""
    return paragraph(next(filter(None, dearer), ""), other, summaries)


def _why_dearer(standing: Standing, whole: Standing) -> str:
    if standing.cost is None or whole.cost is None or standing.cost <= whole.cost * (1 + SAME_COST):
        return ""
    if standing.spending.input_tokens >= whole.spending.input_tokens:
        return ""
    extra, summaries = standing.cost - whole.cost, standing.spending.summariser_cost
    if summaries >= extra:
        return _(
            "{strategy} sends less yet costs more, because writing its summaries is billed too.",
            strategy=standing.label,
        )
    if standing.spending.cached_share < whole.spending.cached_share:
        return _(
            "{strategy} sends less yet costs more: providers discount text that they have just seen, and each cut "
            "loses that discount.",
            strategy=standing.label,
        )
    return ""


def better_setting(comparison: Comparison, tuning: Tuning) -> str:
    """Only when the sweep's winner is cheaper than the one shown, on the same conversations."""
    best, shown = tuning.winner, decide(comparison).winner
    held_out = tuning.held_out.standings[-1] if tuning.held_out else None
    if best is None or best.cost is None or tuning.pending or (held_out and not held_out.qualifies(comparison.keep)):
        return ""
    if shown is None:
        return _("Tune found a setting that qualifies: {setting}.", setting=best.label)
    shared = [number for number in best.costs if number in shown.costs]
    theirs, ours = (sum(standing.costs[number] for number in shared) for standing in (best, shown))
    if not shared or theirs > ours * 0.99:
        return ""
    return _(
        "Tune found a setting that costs {share} less: {setting}.", share=f"{1 - theirs / ours:.0%}", setting=best.label
    )
