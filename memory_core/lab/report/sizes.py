"""The chart of history stored and sent. Each strategy has its own panel, since lines that coincide hide each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import plotly.graph_objects as go

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.measure.costing import RequestRow, Row
from memory_core.lab.report.figures import GREY, HOVER_LABEL, colour, finish, literal, panel_axes, panel_grid
from memory_core.text.language import N_, _

Trace = dict[str, Any]
"""A Plotly trace as plain data, which is validated once, when it is added to its figure."""
Unit = Literal["messages", "tokens"]
UNITS: dict[Unit, str] = {"messages": N_("Messages"), "tokens": N_("Tokens")}
MOST_MARKS = 8
"""An event that happens more often than this is marked only once, since more marks run together."""
MOST_SEPARATE_BARS = 60
"""More bars than this are drawn with no gap between them."""


@dataclass(frozen=True)
class Panel:
    """One strategy's sizes, with a row for each turn or, in an agent's run, each request."""

    title: str
    strategy: str
    rows: Sequence[Row]

    def sizes(self, kind: Literal["stored", "sent"], unit: Unit) -> list[int]:
        """Return one size for each row."""
        return [getattr(row, f"{kind}_{unit}") for row in self.rows]


def panels_of(candidates: Sequence[Candidate]) -> list[Panel]:
    """Make a panel for each strategy of a comparison."""
    return [Panel(candidate.label, candidate.strategy, candidate.costs.chart_rows) for candidate in candidates]


def sizes_figure(panels: Sequence[Panel], height: int, units: Sequence[Unit] = tuple(UNITS)) -> go.Figure:
    """Draw what is stored as bars and what is sent as a line.

    Args:
        panels: The columns. Hovering over any of them gives that turn's values for all.
        height: In pixels.
        units: The rows.
    """
    figure = panel_grid([panel.title for panel in panels], len(units))
    x_title = _("Request") if any(isinstance(panel.rows[0], RequestRow) for panel in panels) else _("Turn")
    last = max(len(panel.rows) for panel in panels)
    traces: list[Trace] = []
    axes: dict[str, dict[str, Any]] = {}
    for row, unit in enumerate(units):
        for column, panel in enumerate(panels):
            place = row * len(panels) + column
            traces += [trace | panel_axes(place) for trace in _traces(panel, panels, unit, x_title)]
            axes[_axis_name("x", place)] = {"range": [0.5, last + 0.5], "nticks": 6, "dtick": 1 if last < 6 else None}
        title = {"text": _(UNITS[unit]), "standoff": 6}
        scale = {"rangemode": "tozero", "nticks": 5, "tickformat": ",d"}
        axes[_axis_name("y", row * len(panels))] = {"title": title, **scale}
    axes[_axis_name("x", (len(units) - 1) * len(panels))]["title"] = x_title
    in_legend = set()
    for trace in traces:
        trace.update(showlegend=trace["name"] not in in_legend, legendgroup=trace["name"])
        in_legend.add(trace["name"])
    figure.add_traces(traces)
    legend = {"itemclick": False, "itemdoubleclick": False, "traceorder": "normal"}
    bargap = 0.15 if last <= MOST_SEPARATE_BARS else 0
    return finish(figure, height, hovermode="x", hoverlabel=HOVER_LABEL, bargap=bargap, legend=legend, **axes)


def _axis_name(direction: Literal["x", "y"], place: int) -> str:
    """Name a panel's axis as the layout does, such as "xaxis" or "yaxis2"."""
    return f"{direction}axis{place + 1 if place else ''}"


def _traces(panel: Panel, panels: Sequence[Panel], unit: Unit, x_title: str) -> list[Trace]:
    """Draw one panel in one unit. Its bars take the hovers and the clicks."""
    places, sent, ink = np.arange(1, len(panel.rows) + 1), panel.sizes("sent", unit), colour(panel.strategy)
    # The hover gives two columns of `values`, sent and stored, for each panel that is at least as long as this one.
    reaching_as_far = [other for other in panels if len(other.rows) >= len(panel.rows)]
    values = [other.sizes(kind, unit)[: len(places)] for other in reaching_as_far for kind in ("sent", "stored")]
    hover_lines = [
        (f"<b>{literal(other.title)}</b> " if other.title else "")
        + _(
            "{sent} sent, {stored} stored",
            sent=f"%{{customdata[{2 * number}]:,}}",
            stored=f"%{{customdata[{2 * number + 1}]:,}}",
        )
        for number, other in enumerate(reaching_as_far)
    ]
    stored = {
        "type": "bar",
        "x": places,
        "y": panel.sizes("stored", unit),
        "name": _("Stored"),
        "marker": {"color": GREY, "line": {"width": 0}},
        "customdata": np.array(values).T,
        "hovertemplate": "<br>".join([f"{x_title} %{{x}} · {_(UNITS[unit])}", *hover_lines]) + "<extra></extra>",
    }
    overlay = {"type": "scatter", "hoverinfo": "skip", "unselected": {"marker": {"opacity": 1}}, "cliponaxis": False}
    mode = "lines" if len(places) > 1 else "markers"
    line = {"x": places, "y": sent, "name": _("Sent"), "mode": mode, "line": {"color": ink, "width": 3}, **overlay}
    marks = [
        {
            "x": marked,
            "y": [sent[place - 1] for place in marked],
            "name": name,
            "mode": "markers",
            "marker": {"symbol": symbol, "size": 10, "color": ink},
            **overlay,
        }
        for symbol, name, marked in _marks(panel)
    ]
    return [stored, line, *marks]


def _marks(panel: Panel) -> list[tuple[str, str, list[int]]]:
    """Return the symbol, name and places of each kind of event. A frequent one is marked only the first time."""
    rows = list(enumerate(panel.rows, 1))
    events = [
        ("triangle-down", _("Cut"), [place for place, row in rows if row.action == "cut"]),
        ("diamond", _("Summarised"), [place for place, row in rows if row.action == "summarised"]),
        ("square-open", _("Turn alone is over budget"), [place for place, row in rows if row.over_budget]),
    ]
    return [
        (symbol, name, places)
        if len(places) <= MOST_MARKS
        else (symbol, _("{mark} (first time)", mark=name), places[:1])
        for symbol, name, places in events
        if places
    ]
