"""Writes costs as dollars for a month of chats or, when no volume is given, for a thousand chats."""

from decimal import Decimal
from itertools import combinations

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.savings import NOISE, Figures
from memory_core.text.language import _

WHOLE_DOLLARS_FROM = 10
MOST_DECIMALS = 8


def scale(comparison: Comparison) -> int:
    """Return the number of conversations that an amount is for."""
    return comparison.volume or 1000


def unit(comparison: Comparison) -> str:
    """Say what the amounts are for: a month, or 1,000 chats when no volume is given."""
    return _("a month") if comparison.volume else _("per 1,000 chats")


def heading(comparison: Comparison) -> str:
    """Return the heading for a column or an axis of amounts."""
    return _("Cost a month") if comparison.volume else _("Per 1,000 chats")


def _decimals(comparison: Comparison) -> int:
    """Return the number of decimals for all of a comparison's amounts. They share it, so that they subtract."""
    amounts = sorted(candidate.cost * scale(comparison) for candidate in comparison.candidates if candidate.cost)
    least = amounts[0] if amounts else 1.0
    whole_dollars_hide_a_gap = any(
        round(low) == round(high) and low < (1 - NOISE) * high for low, high in combinations(amounts, 2)
    )
    if comparison.volume and least >= WHOLE_DOLLARS_FROM and not whole_dollars_hide_a_gap:
        return 0
    # A small cost gets two significant digits, so that it never reads as free.
    return min(max(2, 1 - Decimal(least).adjusted()), MOST_DECIMALS)


def _rounded(comparison: Comparison, cost: float) -> Decimal:
    """Scale the average conversation's cost, and round it as it is shown."""
    return Decimal(f"{cost * scale(comparison):.{_decimals(comparison)}f}")


def _range(low: Decimal, high: Decimal) -> str:
    """Write "$4 to $14", or one amount if both ends are the same."""
    return f"${low:,f}" if low == high else _("{low} to {high}", low=f"${low:,f}", high=f"${high:,f}")


def amount(comparison: Comparison, cost: float | None, most: float | None = None) -> str:
    """Write the cost of the average conversation, scaled. With `most` it is a range, unless its ends read the same."""
    if cost is None:
        return _("unknown")
    return _range(_rounded(comparison, cost), _rounded(comparison, cost if most is None else most))


def with_unit(comparison: Comparison, words: str) -> str:
    """Add "a month" or "per 1,000 chats" to an amount that is already in words."""
    return _("{amount} a month", amount=words) if comparison.volume else _("{amount} per 1,000 chats", amount=words)


def priced(comparison: Comparison, cost: float | None, most: float | None = None) -> str:
    """Write an amount with its unit, such as "$21 a month"."""
    return _("an unknown amount") if cost is None else with_unit(comparison, amount(comparison, cost, most))


class Gap:
    """Holds a saving as it is shown: the baseline's amount less the strategy's, each rounded as on its card.

    Args:
        comparison: The comparison, which sets the scale and the rounding.
        figures: The strategy's figures. Its saving must be known.

    Attributes:
        low: The smaller end of the saving, in dollars. It is negative if the strategy costs more.
        high: The larger end. The two differ when the cost depends on how much the model looks up.
    """

    def __init__(self, comparison: Comparison, figures: Figures) -> None:
        costs = (figures.baseline, figures.baseline_high, figures.cost, figures.cost_high)
        before, before_high, after, after_high = (_rounded(comparison, cost or 0.0) for cost in costs)
        self.low, self.high = sorted([before - after, before_high - after_high])
        pairs = ((figures.baseline, figures.cost), (figures.baseline_high, figures.cost_high))
        self._shares = sorted(abs(1 - (new or 0) / old) if old else 0 for old, new in pairs)

    @property
    def is_nothing(self) -> bool:
        """Tell whether the two costs are the same, as they are shown."""
        return self.low == self.high == 0

    @property
    def goes_either_way(self) -> bool:
        """Tell whether the strategy saves at one end of its cost's range, and costs more at the other."""
        return self.low < 0 < self.high

    @property
    def amount(self) -> str:
        """Write the gap's size without a sign, such as "$4 to $14"."""
        return _range(*sorted([abs(self.low), abs(self.high)]))

    @property
    def ends(self) -> dict[str, str]:
        """Write the most that a switch may save and the most that it may add, for a gap that goes either way."""
        return {"saved": f"${self.high:,f}", "added": f"${-self.low:,f}"}

    @property
    def share(self) -> str:
        """Write the gap as a share of the baseline, such as "10% to 24%"."""
        low, high = ("<1%" if 0 < share < 0.005 else f"{share:.0%}" for share in self._shares)
        return low if low == high else _("{low} to {high}", low=low, high=high)
