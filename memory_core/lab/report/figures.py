"""The style and the panels that all charts share, and the chart of history that is sent again."""

import html
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import plotly.graph_objects as go

from memory_core.lab.strategies.registry import colour_of
from memory_core.records.transcript import Sent, Transcript
from memory_core.text.language import N_, _

MIXED = N_("several strategies")
GREY = "rgba(128,128,128,0.38)"
GRID = "rgba(128,128,128,0.18)"
HOVER_LABEL = {"bgcolor": "#22262e", "bordercolor": "#888", "font": {"color": "white", "size": 14}, "align": "left"}


def blank(layout: dict[str, Any] | None = None) -> go.Figure:
    """Make an empty figure, safely even while the libraries are still loading."""
    import_module("pandas")  # Waits for another thread's import of it, since Plotly would use it half loaded.
    return go.Figure(layout=layout)


def panel_grid(titles: Sequence[str], rows: int = 1) -> go.Figure:
    """Make a figure with a titled column of panels for each title. The panels of a row share one scale."""
    width, height = 1 / len(titles), 1 / rows
    layout: dict[str, Any] = {"annotations": []}
    for column, title in enumerate(titles):
        # A domain is the share of the figure that a panel takes. Each panel but the first leaves a gap before it.
        x_domain = [column * width + (0.012 if column else 0), min(1, (column + 1) * width)]
        for row in range(rows):
            y_domain = [max(0, 1 - (row + 1) * height), 1 - row * height - (0.05 if row else 0)]
            place, is_last_row = row * len(titles) + column, row == rows - 1
            axes, first_in_row = panel_axes(place), panel_axes(place - column)
            shared_scale = {"matches": first_in_row["yaxis"], "showticklabels": False} if column else {}
            layout[f"xaxis{place + 1}"] = {"domain": x_domain, "anchor": axes["yaxis"], "showticklabels": is_last_row}
            layout[f"yaxis{place + 1}"] = {"domain": y_domain, "anchor": axes["xaxis"], **shared_scale}
        middle = {"x": sum(x_domain) / 2, "xref": "paper", "xanchor": "center"}
        top = {"y": 1, "yref": "paper", "yanchor": "bottom"}
        layout["annotations"].append({"text": f"<b>{literal(title)}</b>", "showarrow": False, **middle, **top})
    return blank(layout)


def panel_axes(place: int) -> dict[str, str]:
    """Name the axes of a panel. Panels are counted from 0, along each row in turn."""
    suffix = str(place + 1) if place else ""
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def colour(strategy: str) -> str:
    """Return a strategy's colour, or a neutral one for a thread that has used several."""
    return "#6E87A5" if strategy == MIXED else colour_of(strategy)


def literal(text: str) -> str:
    """Escape a text for Plotly, which reads labels and hover text as HTML."""
    return html.escape(text, quote=False)


def finish(figure: go.Figure, height: int, **layout: Any) -> go.Figure:
    """Give a figure the shared style and this height in pixels, and then any `layout` of its own, as nested dicts."""
    style: dict[str, Any] = {
        "template": "none",
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 30, "b": 8},
        "font": {"size": 14},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom", "font": {"size": 14}},
        "dragmode": False,
    }
    so_far = figure.layout.to_plotly_json()
    ticks = {"automargin": True, "fixedrange": True, "zeroline": False, "tickfont": {"size": 13}}
    for name in ["xaxis", "yaxis", *so_far]:
        if name.startswith("xaxis"):
            style[name] = {"showgrid": False, "title": {"standoff": 4}, **ticks}
        elif name.startswith("yaxis"):
            style[name] = {"gridcolor": GRID, **ticks}
    figure.layout = _merged(_merged(so_far, style), layout)  # Several times as quick as `update_layout`.
    return figure


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Lay changes over a layout, at every depth. A title may be given as its text alone."""
    merged = dict(base)
    for name, value in changes.items():
        if name == "title" and isinstance(value, str):
            value = {"text": value}
        both_nested = isinstance(value, dict) and isinstance(merged.get(name), dict)
        merged[name] = _merged(merged[name], value) if both_nested else value
    return merged


def resent_figure(transcript: Transcript, requests: Sequence[Sent], by_request: bool, height: int) -> go.Figure:
    """Draw each request as it is when everything is kept: what was sent before, and what is new.

    Args:
        transcript: The conversation.
        requests: One for each bar.
        by_request: Whether they are an agent's requests, and not one for each turn.
        height: In pixels.
    """
    sizes = [transcript.tokens([(0, sent.request.reply)]) for sent in requests]
    sent_again, places = [0, *sizes[:-1]], list(range(1, len(sizes) + 1))
    new = [size - earlier for size, earlier in zip(sizes, sent_again, strict=True)]
    bars = [(_("Sent again"), sent_again, "#8a93a1"), (_("New in this request"), new, colour("keep-all"))]
    figure = blank()
    for name, tokens, fill in bars:
        marker = {"color": fill, "line": {"width": 0}}
        figure.add_bar(x=places, y=tokens, name=name, marker=marker, hovertemplate="%{y:,}")
    return finish(
        figure,
        height,
        barmode="stack",
        bargap=0.15 if len(places) <= 150 else 0,
        hovermode="x unified",
        showlegend=True,
        xaxis={"title": _("Request") if by_request else _("Turn"), "dtick": 1 if len(places) < 8 else None},
        yaxis={"title": _("Tokens that the model reads"), "tickformat": ",d"},
    )
