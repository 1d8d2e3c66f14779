"""The charts of size and cost, for the pages and the report alike, and the style that every chart shares."""

import html
from collections.abc import Sequence
from itertools import accumulate, cycle
from typing import Any, Literal

import plotly.graph_objects as go

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.measure.table import RequestRow, Row
from memory_core.lab.report import money
from memory_core.lab.strategies.registry import colour_of
from memory_core.records.transcript import Transcript
from memory_core.text.language import N_, _

MIXED = N_("several strategies")
GREY = "rgba(128,128,128,0.38)"
GRID = "rgba(128,128,128,0.18)"
DASHES = ("solid", "solid", "dot", "dash", "dashdot", "longdash")
Unit = Literal["tokens", "messages"]
Panel = tuple[str, str, Sequence[Row]]
"""A title, the strategy's name, and its turns or requests."""


def colour(strategy: str) -> str:
    return "#6E87A5" if strategy == MIXED else colour_of(strategy)


def literal(text: str) -> str:
    """Plotly reads labels and hover text as HTML."""
    return html.escape(text, quote=False)


def finish(figure: go.Figure, height: int, **layout: Any) -> go.Figure:
    figure.update_layout(
        template="none",
        height=height,
        margin={"l": 8, "r": 8, "t": 30, "b": 8},
        font={"size": 14},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        legend={
            "orientation": "h",
            "x": 0,
            "y": 0,
            "yref": "container",
            "yanchor": "bottom",
            "font": {"size": 14},
        },
        dragmode=False,
    )
    ticks = {"automargin": True, "fixedrange": True, "zeroline": False, "tickfont": {"size": 13}}
    figure.update_xaxes(showgrid=False, title_standoff=4, **ticks)
    figure.update_yaxes(gridcolor=GRID, **ticks)
    return figure.update_layout(**layout)


def panels(titles: list[str]) -> go.Figure:
    """Side by side on one scale, because lines that coincide would hide each other on one chart."""
    figure = go.Figure()
    width, gap = 1 / len(titles), 0.012
    for place, title in enumerate(titles):
        domain = [place * width + (gap if place else 0), min(1, (place + 1) * width)]
        figure.update_layout(
            {
                f"xaxis{place + 1}": {"domain": domain, "anchor": axes(place)["yaxis"]},
                f"yaxis{place + 1}": {"anchor": axes(place)["xaxis"]}
                | ({"matches": "y", "showticklabels": False} if place else {}),
            }
        )
        figure.add_annotation(
            text=f"<b>{literal(title)}</b>",
            x=sum(domain) / 2,
            y=1,
            xref="paper",
            yref="paper",
            xanchor="center",
            yanchor="bottom",
            showarrow=False,
        )
    return figure


def axes(place: int) -> dict[str, str]:
    suffix = str(place + 1) if place else ""
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def rows_of(standing: Standing) -> Sequence[Row]:
    return standing.bill.request_rows if standing.run.goes_by_request else standing.bill.rows


def panels_of(standings: Sequence[Standing]) -> list[Panel]:
    return [(standing.label, standing.strategy, rows_of(standing)) for standing in standings]


def _places(rows: Sequence[Row]) -> list[int]:
    return [row.request if isinstance(row, RequestRow) else row.turn for row in rows]


def _across(tables: Sequence[Sequence[Row]]) -> dict[str, Any]:
    by_request = any(isinstance(rows[0], RequestRow) for rows in tables if rows)
    few = all(len(rows) < 8 for rows in tables)
    return {"title": _("Request") if by_request else _("Turn"), "dtick": 1 if few else None}


def size_figure(runs: Sequence[Panel], unit: Unit = "tokens", height: int = 340) -> go.Figure:
    figure = panels([title for title, strategy, rows in runs])
    across = _across([rows for title, strategy, rows in runs])
    measure = _("Tokens") if unit == "tokens" else _("Messages")
    in_legend: set[str] = set()

    def add(trace: Any, place: int, name: str, rows: Sequence[Row], field: str, **style: Any) -> None:
        y = [getattr(row, f"{field}_{unit}") for row in rows]
        hover = f"{across['title']} %{{x}}<br>{measure} %{{y:,}}<extra>{name}</extra>"
        legend = {"name": name, "legendgroup": name, "showlegend": name not in in_legend}
        if rows:
            figure.add_trace(trace(x=_places(rows), y=y, hovertemplate=hover, **legend, **axes(place), **style))
            in_legend.add(name)

    for place, (_title, strategy, rows) in enumerate(runs):
        ink = colour(strategy)
        add(go.Bar, place, _("Stored"), rows, "stored", marker={"color": GREY, "line": {"width": 0}})
        mode = "lines" if len(rows) > 1 else "markers"
        add(go.Scatter, place, _("Sent"), rows, "sent", mode=mode, line={"color": ink, "width": 3})
        marks = {
            _("Cut"): ("triangle-down", [row for row in rows if row.action == "cut"]),
            _("Summarised"): ("diamond", [row for row in rows if row.action == "summarised"]),
            _("Turn alone is over budget"): ("square-open", [row for row in rows if row.over_budget]),
        }
        for name, (symbol, marked) in marks.items():
            marker = {"symbol": symbol, "size": 10 if len(marked) < 40 else 6, "color": ink}
            add(go.Scatter, place, name, marked, "sent", mode="markers", marker=marker)
    finish(figure, height, bargap=0.15, yaxis={"title": measure, "rangemode": "tozero", "tickformat": ",d"})
    last = max((place for title, strategy, rows in runs for place in _places(rows)), default=1)
    return figure.update_xaxes(**across, range=[0.4, last + 0.6])  # Left alone, markers widen only their own panel.


def cost_figure(comparison: Comparison, cumulative: bool = True, height: int = 320) -> go.Figure:
    """For one conversation."""
    figure = go.Figure()
    tables = {standing: rows_of(standing) for standing in comparison.standings if standing.cost is not None}
    for (standing, rows), dash in zip(tables.items(), cycle(DASHES)):
        costs = [(row.cost_usd or 0.0) * money.scale(comparison) for row in rows]
        figure.add_scatter(
            x=_places(rows),
            y=list(accumulate(costs)) if cumulative else costs,
            name=literal(standing.label),
            mode="lines" if len(costs) > 1 else "markers",
            line={"color": colour(standing.strategy), "width": 3, "dash": dash},
            hovertemplate="$%{y:,.3f}",
        )
    unit = money.unit(comparison)
    title = _("Cost {unit}: running total", unit=unit) if cumulative else _("Cost {unit}: each step", unit=unit)
    dollars = {"title": title, "tickprefix": "$", "rangemode": "tozero"}
    return finish(figure, height, hovermode="x unified", xaxis=_across(list(tables.values())), yaxis=dollars)


def _why_not(standing: Standing, keep: float) -> str:
    return _("forgets<br>too much") if standing.forgets(keep) else _("does not<br>qualify")


def bills_figure(comparison: Comparison, height: int = 260) -> go.Figure:
    """A bar for each strategy, hollow for one that does not qualify."""
    priced = [standing for standing in comparison.standings if standing.cost is not None]
    inks = [colour(standing.strategy) for standing in priced]
    qualify = [standing.qualifies(comparison.keep) for standing in priced]
    notes = ["" if good else "<br>" + _why_not(s, comparison.keep) for s, good in zip(priced, qualify, strict=True)]
    bar = go.Bar(
        x=[literal(standing.label) for standing in priced],
        y=[(standing.cost or 0) * money.scale(comparison) for standing in priced],
        text=[f"<b>{money.amount(comparison, s.cost)}</b>{note}" for s, note in zip(priced, notes, strict=True)],
        textposition="outside",
        textfont_size=16,
        cliponaxis=False,
        hoverinfo="skip",
        marker={
            "color": [ink if good else "rgba(0,0,0,0)" for ink, good in zip(inks, qualify, strict=True)],
            "line": {"color": inks, "width": 3},
        },
    )
    dollars = {"title": money.heading(comparison), "tickprefix": "$", "rangemode": "tozero"}
    return finish(go.Figure(bar), height, margin_t=64, yaxis=dollars, xaxis={"type": "category", "tickfont_size": 15})


def resent_figure(transcript: Transcript, most: int = 8) -> go.Figure:
    """The first requests as stacks, with one block for each turn in them."""
    figure = go.Figure()
    turns = transcript.turns[:most]
    earlier, new = _("Earlier turns, sent again"), _("The new turn")
    blocks: dict[str, list[tuple[int, int, int]]] = {earlier: [], new: []}
    for turn in turns:
        for part in turns[: turn.number]:
            start = part.said.start if part.number > 1 else 0  # With the greeting.
            tokens = transcript.tokens([(start, min(part.said.stop, turn.sent[-1].request.reply))])
            blocks[new if part is turn else earlier].append((turn.number, part.number, tokens))
    for (name, found), fill in zip(blocks.items(), (GREY, colour("keep-all")), strict=True):
        figure.add_bar(
            x=[request for request, number, tokens in found],
            y=[tokens for request, number, tokens in found],
            text=[_("turn {turn}", turn=number) for request, number, tokens in found],
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            name=name,
            marker={"color": fill, "line": {"color": "rgba(128,128,128,0.8)", "width": 1}},
            hovertemplate="%{text}: %{y:,}<extra></extra>",
        )
    across = {"title": _("The request at each turn"), "dtick": 1}
    small = {"mode": "hide", "minsize": 11}
    return finish(
        figure, 420, barmode="stack", xaxis=across, yaxis={"title": _("Tokens of history")}, uniformtext=small
    )
