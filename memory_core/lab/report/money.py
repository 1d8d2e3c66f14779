"""The cost of the average conversation, as finance counts it: a month's worth, or else a thousand."""

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.measure.prices import dollars
from memory_core.text.language import _


def scale(comparison: Comparison) -> int:
    return comparison.volume or 1000


def amount(comparison: Comparison, cost: float | None) -> str:
    return dollars(None if cost is None else cost * scale(comparison))


def unit(comparison: Comparison) -> str:
    return _("a month") if comparison.volume else _("per 1,000 chats")


def heading(comparison: Comparison) -> str:
    return _("Cost a month") if comparison.volume else _("Per 1,000 chats")


def priced(comparison: Comparison, cost: float | None) -> str:
    if comparison.volume:
        return _("{amount} a month", amount=amount(comparison, cost))
    return _("{amount} per 1,000 chats", amount=amount(comparison, cost))
