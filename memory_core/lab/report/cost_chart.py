"""The chart of running cost, with the point from which a strategy is visibly cheaper than keeping everything."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, cycle

import plotly.graph_objects as go

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.report import money
from memory_core.lab.report.figures import blank, colour, finish, literal
from memory_core.lab.strategies.registry import BASELINE
from memory_core.text.language import N_, _

VISIBLE_GAP = 0.02
"""Two lines that are closer than this share of the chart's height overlap on a projector."""
DASHES = ("dashdot", "dash", "dot", "longdash")


@dataclass(frozen=True)
class CostLine:
    """One strategy's cost so far at each turn or, in one agent's run, each request, for the average conversation."""

    candidate: Candidate
    costs: Sequence[float]
    forgets: bool


@dataclass(frozen=True)
class Crossing:
    """The turn or request from which a line stays visibly below Keep all's."""

    line: CostLine
    place: int


def cost_line(candidate: Candidate, forgets: bool) -> CostLine:
    """Work out a strategy's running cost. Its price must be known."""
    if len(candidate.runs) == 1:
        costs = list(accumulate(row.cost_usd or 0.0 for row in candidate.costs.chart_rows))
    else:
        longest = max(len(run.script.turns) for run in candidate.finished.values())
        costs = [replace(candidate, turns=turns).cost or 0.0 for turns in range(1, longest + 1)]
    return CostLine(candidate, costs, forgets)


def cost_lines(comparison: Comparison) -> list[CostLine]:
    """Make a line for each strategy that acted and has a price."""
    return [
        cost_line(candidate, candidate.memory.forgets(comparison.keep))
        for candidate in comparison.acting
        if candidate.cost is not None
    ]


def crossing_of(lines: Sequence[CostLine], candidate: Candidate | None) -> Crossing | None:
    """Find where a strategy becomes cheaper than Keep all by enough to see, and stays so. None if it never does."""
    own_line = next((line for line in lines if line.candidate is candidate), None)
    keep_all = next((line for line in lines if line.candidate.strategy == BASELINE), None)
    if own_line is None or keep_all is None or own_line.candidate.run.is_from_log:
        return None
    visible_gap = VISIBLE_GAP * max(line.costs[-1] for line in lines)
    if (own_line.candidate.cost_high or 0.0) >= keep_all.costs[-1] - visible_gap:  # More look-ups would close the gap.
        return None
    gaps = [other - cost for cost, other in zip(own_line.costs, keep_all.costs, strict=False)]
    last_too_close = max((place for place, gap in enumerate(gaps, 1) if gap <= visible_gap), default=0)
    return Crossing(own_line, last_too_close + 1) if last_too_close < len(gaps) else None


def counts_requests(comparison: Comparison) -> bool:
    """Tell whether a comparison's charts go by request, and not by turn."""
    return not comparison.is_set and comparison.candidates[0].run.goes_by_request


def crossing_words(comparison: Comparison, crossing: Crossing) -> str:
    """Say from which turn or request a strategy is clearly cheaper."""
    if counts_requests(comparison):
        words = N_("{strategy} is clearly cheaper from request {n}")
    else:
        words = N_("{strategy} is clearly cheaper from turn {n}")
    return _(words, strategy=crossing.line.candidate.label, n=f"{crossing.place:,}")


def cost_figure(comparison: Comparison, height: int = 320) -> go.Figure:
    """Draw a comparison's running costs, and mark where its winner becomes clearly cheaper."""
    lines = cost_lines(comparison)
    return lines_figure(comparison, lines, crossing_of(lines, comparison.verdict.winner), height)


def lines_figure(
    comparison: Comparison, lines: Sequence[CostLine], crossing: Crossing | None, height: int
) -> go.Figure:
    """Draw running costs at a comparison's volume. The lines of strategies that forget are thin and dashed."""
    figure, scale = blank(), money.scale(comparison)
    for line, dash in zip(lines, cycle(DASHES)):
        label = line.candidate.label
        figure.add_scatter(
            x=list(range(1, len(line.costs) + 1)),
            y=[cost * scale for cost in line.costs],
            name=literal(_("{strategy} (forgets)", strategy=label) if line.forgets else label),
            mode="lines" if len(line.costs) > 1 else "markers",
            line={"color": colour(line.candidate.strategy)}
            | ({"width": 2, "dash": dash} if line.forgets else {"width": 4}),
            hovertemplate="$%{y:,.0f}" if comparison.volume else "$%{y:,.3f}",
        )
    if crossing:
        # The lines rise to the right, so the label goes into the empty corner above and to the left.
        share = crossing.place / len(crossing.line.costs)
        figure.add_annotation(
            text=literal(crossing_words(comparison, crossing)),
            x=crossing.place,
            y=crossing.line.costs[crossing.place - 1] * scale,
            ax=0,
            ay=0.9 * scale * max(line.costs[-1] for line in lines),
            ayref="y",
            xanchor="left" if share < 0.2 else "center" if share < 0.5 else "right",
            bgcolor="#22262e",
            font={"color": "white"},
            borderpad=4,
            arrowcolor="#888",
            arrowhead=2,
        )
    x_title = _("Request") if counts_requests(comparison) else _("Length of the chat, in turns")
    x_title = _("Chats cut off after this many turns") if comparison.is_set else x_title
    is_short = all(len(line.costs) < 8 for line in lines)
    return finish(
        figure,
        height,
        hovermode="x unified",
        showlegend=True,
        xaxis={"title": x_title, "dtick": 1 if is_short else None},
        yaxis={"title": money.heading(comparison), "tickprefix": "$", "rangemode": "tozero"},
    )
