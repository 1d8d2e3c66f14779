"""The cost of the average conversation, as finance counts it: a month's worth, or else a thousand."""

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.measure.prices import dollars
from memory_core.text.language import _


def scale(comparison: Comparison) -> int:
    return comparison.volume or 1000


def amount(comparison: Comparison, cost: float | None) -> str:
    if cost is None or not comparison.volume:
        return dollars(None if cost is None else cost * scale(comparison))
    monthly = cost * comparison.volume
    return "<$1" if 0 < monthly < 0.5 else f"${monthly:,.0f}"


def unit(comparison: Comparison) -> str:
    return _("a month") if comparison.volume else _("per 1,000 chats")


def heading(comparison: Comparison) -> str:
    return _("Cost a month") if comparison.volume else _("Per 1,000 chats")


def priced(comparison: Comparison, cost: float | None, most: float | None = None) -> str:
    """With `most`, a range, unless its ends read the same."""
    low, high = amount(comparison, cost), amount(comparison, cost if most is None else most)
    words = low if low == high else _("{low} to {high}", low=low, high=high)
    return _("{amount} a month", amount=words) if comparison.volume else _("{amount} per 1,000 chats", amount=words)
