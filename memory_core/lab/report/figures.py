"""The charts of cost, for the pages and the report alike, and the style that all of Plotly's charts share."""

import html
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from itertools import accumulate, cycle
from typing import Any

import plotly.graph_objects as go

from memory_core.lab.compare.comparison import NOISE, Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.report import money
from memory_core.lab.strategies.registry import colour_of
from memory_core.records.transcript import Transcript
from memory_core.text.language import N_, _

MIXED = N_("several strategies")
GREY = "rgba(128,128,128,0.38)"
GRID = "rgba(128,128,128,0.18)"
HOVER_LABEL = {"bgcolor": "#22262e", "bordercolor": "#888", "font": {"color": "white", "size": 14}, "align": "left"}
DASHES = ("dashdot", "solid", "dot", "dash", "longdash")


def blank() -> go.Figure:
    import_module("pandas")  # Plotly uses it as it finds it, even half imported by another thread. This waits.
    return go.Figure()


def panel_grid(titles: Sequence[str], rows: int = 1) -> go.Figure:
    """Make a figure with a titled column of panels for each title. The panels of a row share one scale."""
    width, height = 1 / len(titles), 1 / rows
    layout: dict[str, Any] = {"annotations": []}
    for column, title in enumerate(titles):
        across = [column * width + (0.012 if column else 0), min(1, (column + 1) * width)]
        for row in range(rows):
            place, is_last_row = row * len(titles) + column, row == rows - 1
            axes, up = panel_axes(place), [max(0, 1 - (row + 1) * height), 1 - row * height - (0.05 if row else 0)]
            shared = {"matches": panel_axes(place - column)["yaxis"], "showticklabels": False} if column else {}
            layout[f"xaxis{place + 1}"] = {"domain": across, "anchor": axes["yaxis"], "showticklabels": is_last_row}
            layout[f"yaxis{place + 1}"] = {"domain": up, "anchor": axes["xaxis"], **shared}
        above = {
            "x": sum(across) / 2,
            "y": 1,
            "xref": "paper",
            "yref": "paper",
            "xanchor": "center",
            "yanchor": "bottom",
        }
        layout["annotations"].append({"text": f"<b>{literal(title)}</b>", "showarrow": False, **above})
    return blank().update_layout(layout)


def panel_axes(place: int) -> dict[str, str]:
    """Name the axes of a panel. Panels are counted from 0, along each row in turn."""
    suffix = str(place + 1) if place else ""
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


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


def running_costs(standing: Standing) -> list[float]:
    """Of the average conversation, by turn or, for one agent's run, by request."""
    if len(standing.runs) == 1:
        return list(accumulate(row.cost_usd or 0.0 for row in standing.rows))
    longest = max(len(run.script.turns) for run in standing.finished.values())
    return [replace(standing, turns=turns).cost or 0.0 for turns in range(1, longest + 1)]


def crossing(comparison: Comparison) -> tuple[Standing, int] | None:
    """The cheapest that remembers enough, and the place from which it stays cheaper than keeping everything."""
    best, whole = comparison.verdict.winner, comparison.keep_all
    if not (best and whole and best.cost and whole.cost) or best.run.is_read or best.cost > (1 - NOISE) * whole.cost:
        return None
    both = zip(running_costs(best), running_costs(whole), strict=False)
    return best, 1 + max((place for place, (own, other) in enumerate(both, 1) if own >= other * (1 - 1e-9)), default=0)


def cost_figure(comparison: Comparison, height: int = 320, until: int | None = None) -> go.Figure:
    """The running cost, with the point where the lines cross. `until` is the last turn or request to show."""
    figure, scale = blank(), money.scale(comparison)
    priced = [standing for standing in comparison.acting if standing.cost is not None]
    by_request = not comparison.is_set and comparison.standings[0].run.goes_by_request
    for standing, dash in zip(priced, cycle(DASHES)):
        costs, forgets = [cost * scale for cost in running_costs(standing)[:until]], standing.forgets(comparison.keep)
        figure.add_scatter(
            x=list(range(1, len(costs) + 1)),
            y=costs,
            name=literal(
                _("{strategy} (forgets)", strategy=standing.label) if forgets and not until else standing.label
            ),
            mode="lines" if len(costs) > 1 else "markers",
            line={
                "color": colour(standing.strategy),
                "width": 2 if forgets else 4,
                "dash": dash if forgets else "solid",
            },
            hovertemplate="$%{y:,.0f}" if comparison.volume else "$%{y:,.3f}",
        )
    if (found := crossing(comparison)) and not until:
        best, place = found
        words = (
            N_("{strategy} is cheaper from request {n}") if by_request else N_("{strategy} is cheaper from turn {n}")
        )
        at = {"x": place, "y": running_costs(best)[place - 1] * scale, "ax": 40, "ay": -80, "xanchor": "left"}
        label = {"bgcolor": "#22262e", "font": {"color": "white"}, "borderpad": 4, "arrowcolor": "#888", "arrowhead": 2}
        figure.add_annotation(text=literal(_(words, strategy=best.label, n=place)), **at, **label)
    up = {"title": _("Cost {unit}", unit=money.unit(comparison)), "tickprefix": "$", "rangemode": "tozero"}
    across = _("Request") if by_request else _("Length of the chat, in turns")
    across = _("Chats cut off after this many turns") if comparison.is_set else across
    few = all(len(trace.x) < 8 for trace in figure.data)
    return finish(
        figure,
        height,
        hovermode="x unified",
        showlegend=True,
        xaxis={"title": across, "dtick": 1 if few else None},
        yaxis=up,
    )


def resent_figure(transcript: Transcript, most: int = 8) -> go.Figure:
    """The first requests as stacks, with one block for each turn in them."""
    figure = blank()
    turns = transcript.turns[:most]
    earlier, new = _("Earlier turns, sent again"), _("The new turn")
    blocks: dict[str, list[tuple[int, int, int]]] = {earlier: [], new: []}
    for turn in turns:
        for part in turns[: turn.number]:
            start = part.said.start if part.number > 1 else 0  # With the greeting.
            tokens = transcript.tokens([(start, min(part.said.stop, turn.sent[-1].request.reply))])
            blocks[new if part is turn else earlier].append((turn.number, part.number, tokens))
    for (name, found), fill in zip(blocks.items(), ("#6b7280", colour("keep-all")), strict=True):
        figure.add_bar(
            x=[request for request, number, tokens in found],
            y=[tokens for request, number, tokens in found],
            text=[_("turn {turn}", turn=number) for request, number, tokens in found],
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            insidetextfont={"color": "white"},
            name=name,
            marker={"color": fill, "line": {"color": "rgba(255,255,255,0.6)", "width": 1}},
            hovertemplate="%{text}: %{y:,}<extra></extra>",
        )
    across = {"title": _("The request at each turn"), "dtick": 1}
    small = {"mode": "hide", "minsize": 11}
    return finish(
        figure, 420, barmode="stack", xaxis=across, yaxis={"title": _("Tokens of history")}, uniformtext=small
    )
