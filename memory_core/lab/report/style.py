"""What every figure shares: one colour per strategy, a quiet layout, and labels that stay text."""

import html
from typing import Any

import plotly.graph_objects as go

from memory_core.lab.strategies.registry import colour_of
from memory_core.text.language import N_

MIXED = N_("several strategies")
GREY = "rgba(128,128,128,0.38)"
GRID = "rgba(128,128,128,0.18)"
DASHES = ("solid", "solid", "dot", "dash", "dashdot", "longdash")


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
