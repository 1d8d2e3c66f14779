"""History stored and sent, with a panel for each strategy on one scale, since lines that coincide hide each other.

It is plain HTML. This is the first chart on Chat and on Compare, and a browser needs seconds to start Plotly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from math import ceil
from typing import Literal

from memory_core.lab.compare.standing import Standing
from memory_core.lab.measure.table import RequestRow, Row
from memory_core.text.language import N_, _

Unit = Literal["messages", "tokens"]
UNITS: dict[Unit, str] = {"messages": N_("Messages"), "tokens": N_("Tokens")}
MOST_MARKS, MOST_BARS, MOST_TICKS = 8, 60, 4
"""More of any become a smear."""


@dataclass(frozen=True)
class Panel:
    title: str
    strategy: str
    rows: Sequence[Row]

    def points(self, unit: Unit) -> list[tuple[int, int, int]]:
        """The turn or request, what was stored, and what was sent."""
        return [(_place(row), getattr(row, f"stored_{unit}"), getattr(row, f"sent_{unit}")) for row in self.rows]

    @property
    def marks(self) -> dict[tuple[str, str], list[int]]:
        """The turns or requests to mark, by symbol and name."""
        found = {
            ("▼", _("Cut")): [_place(row) for row in self.rows if row.action == "cut"],
            ("◆", _("Summarised")): [_place(row) for row in self.rows if row.action == "summarised"],
            ("□", _("Turn alone is over budget")): [_place(row) for row in self.rows if row.over_budget],
        }
        marks = {}
        for (symbol, name), places in found.items():
            if len(places) > MOST_MARKS:
                marks[symbol, _("{mark} (first time)", mark=name)] = places[:1]
            elif places:
                marks[symbol, name] = places
        return marks


@dataclass(frozen=True)
class Sizes:
    panels: Sequence[Panel]
    units: Sequence[Unit] = tuple(UNITS)

    @property
    def across(self) -> str:
        by_request = any(isinstance(panel.rows[0], RequestRow) for panel in self.panels if panel.rows)
        return _("Request") if by_request else _("Turn")

    @property
    def last(self) -> int:
        return max((_place(panel.rows[-1]) for panel in self.panels if panel.rows), default=1)

    @property
    def stride(self) -> int:
        """How many turns share one tooltip. Above 1, the bars also close up."""
        return ceil(self.last / MOST_BARS)

    @cached_property
    def tops(self) -> dict[Unit, int]:
        return {
            unit: max((max(*sizes, 1) for panel in self.panels for _at, *sizes in panel.points(unit)), default=1)
            for unit in self.units
        }


def ticks(top: int) -> range:
    step = next(step for power in count() for digit in (1, 2, 5) if top // (step := digit * 10**power) <= MOST_TICKS)
    return range(step, top + 1, step)


def _place(row: Row) -> int:
    return row.request if isinstance(row, RequestRow) else row.turn


def sizes_of(standings: Sequence[Standing], units: Sequence[Unit] = tuple(UNITS)) -> Sizes:
    return Sizes([Panel(standing.label, standing.strategy, standing.rows) for standing in standings], units)
