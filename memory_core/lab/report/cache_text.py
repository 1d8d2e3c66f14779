"""What a log's cache misses cost, in words and as a table."""

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.savings import NOISE, Figures
from memory_core.lab.measure.cache import length_words
from memory_core.lab.measure.cache_misses import CacheMiss
from memory_core.lab.measure.prices import dollars
from memory_core.lab.measure.request_table import MissCause
from memory_core.lab.report import money
from memory_core.text.language import N_, _, ngettext, paragraph

NOTABLE_MISS_SHARE = 0.1
"""Misses that cost this share of the bill stand beside the verdict."""
MISSES_LISTED = 50
_CAUSES: dict[MissCause, str] = {
    "first request": N_("The chat's first request"),
    "break": N_("A break of {length}"),
    "model changed": N_("The model changed"),
    "history cut": N_("The history was shortened"),
    "text changed": N_("Earlier text was changed or left out"),
    "unknown": N_("The log does not say"),
}


def _saving_words(comparison: Comparison, before: float, after: float) -> dict[str, str]:
    """Write the saving from one cost to another, as the `cost` and `share` that sentences take."""
    gap = money.Gap(comparison, Figures(after, after, before, before))
    return {"cost": money.with_unit(comparison, gap.amount), "share": gap.share}


def misses_words(comparison: Comparison) -> str:
    """Say how many requests missed the cache and what that cost. Empty when none did."""
    report = comparison.cache_report
    if report is None or not report.cost or not report.miss_cost:
        return ""
    return ngettext(
        "{n} request missed the provider's discount for repeated text (its cache), which costs {cost} ({share}).",
        "{n} requests missed the provider's discount for repeated text (its cache), which costs {cost} ({share}).",
        sum(map(len, report.misses.values())),
        **_saving_words(comparison, report.cost, report.cost - report.miss_cost),
    )


def cache_line(comparison: Comparison) -> str:
    """Say what a better cache is worth, when that is enough to stand beside the verdict."""
    report, winner = comparison.cache_report, comparison.verdict.winner
    if report is None or not report.cost or comparison.is_misread:
        return ""
    if (cached := report.cost_with_caching) is not None and cached < (1 - NOISE) * report.cost:
        words = N_("The log shows prompt caching off. Turning it on saves {cost} ({share}) by itself.")
        verdict_gives_this_saving = comparison.verdict.stays and winner is not comparison.baseline
        return "" if verdict_gives_this_saving else _(words, **_saving_words(comparison, report.cost, cached))
    sentences = []
    if report.miss_cost and report.miss_cost >= NOTABLE_MISS_SHARE * report.cost:
        sentences.append(misses_words(comparison))
        saving = comparison.figures(winner).saving if winner and comparison.verdict.advises_switch else None
        if report.never_reads:
            sentences.append(_("Fix that first: something may change at the start of every prompt."))
        elif winner and saving and 0 < saving < report.miss_cost:
            sentences.append(_("That is more than {strategy} saves.", strategy=winner.label))
    seconds, cost_if_longer = report.longer_lifetime or (0, report.cost)
    if cost_if_longer < (1 - NOISE) * report.cost:
        saved = _saving_words(comparison, report.cost, cost_if_longer)
        words = N_("A cache that lasts {length} would save {cost} ({share}).")
        sentences.append(_(words, length=length_words(seconds), **saved))
    return paragraph(*sentences)


def misses_table(comparison: Comparison, most: int = MISSES_LISTED) -> list[dict[str, str]]:
    """List the requests that missed the cache, the dearest first. Each cost is that one request's, and not scaled."""
    by_conversation = comparison.cache_report.misses if comparison.cache_report else {}
    misses = [(number, miss) for number, its_misses in by_conversation.items() for miss in its_misses]
    misses.sort(key=lambda pair: (-(pair[1].cost_usd or 0), -pair[1].tokens))
    return [
        ({_("Conversation"): str(number)} if comparison.is_set else {})
        | {
            _("Request"): f"{miss.request:,}",
            _("Turn"): f"{miss.turn:,}",
            _("Tokens paid for again"): f"{miss.tokens:,}",
            _("Its extra cost"): dollars(miss.cost_usd),
            _("Cause"): _cause_words(miss),
        }
        for number, miss in misses[:most]
    ]


def misses_title(comparison: Comparison, most: int = MISSES_LISTED) -> str:
    """Return the title of the table of misses, which says so if the table leaves some out."""
    count = sum(map(len, comparison.cache_report.misses.values())) if comparison.cache_report else 0
    if count > most:
        return _("The {most} costliest of {count} requests that missed the cache", most=most, count=f"{count:,}")
    return _("Requests that missed the cache") if count else ""


def _cause_words(miss: CacheMiss) -> str:
    """Say why a request missed the cache. A break's length is rounded to seconds, minutes or hours."""
    seconds = miss.pause or 0
    step = 3600 if seconds >= 7200 else 60 if seconds >= 120 else 1
    return _(_CAUSES[miss.cause], length=length_words(round(seconds / step) * step))
