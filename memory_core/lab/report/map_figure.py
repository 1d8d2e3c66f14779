"""The map as a picture: conversation length across, share of breaks up."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from math import sqrt

import plotly.graph_objects as go

from memory_core.lab.compare.map import SHARES, Map
from memory_core.lab.compare.standing import Standing
from memory_core.lab.report import money
from memory_core.lab.report.style import GREY, colour, finish, literal
from memory_core.lab.strategies.registry import label_of
from memory_core.text.language import _

_TICKS = (0, 0.02, 0.1, 0.25, 0.5, 1)


@dataclass(frozen=True)
class _Block:
    column: int
    low: float
    high: float
    standing: Standing | None
    words: str


def _height(share: float) -> float:
    """Winners change most where breaks are rare, so that part is stretched. Zero gets a band of its own."""
    return sqrt(max(share + 0.005, 0))


def _blocks(chart: Map) -> list[_Block]:
    found = []
    for column, turns in enumerate(chart.lengths):
        cells = [(share, chart.cell(turns, share)) for share in SHARES]
        for standing, same in groupby(cells, lambda pair: pair[1].standing if pair[1] else None):
            (low, first), *rest = same
            high, last = rest[-1] if rest else (low, first)
            words = _("None remembers enough")
            if standing and first and last:
                costs = dict.fromkeys(money.amount(chart.whole, cell.cost) for cell in (first, last))
                words = f"{literal(standing.label)}<br>{' – '.join(costs)} {money.unit(chart.whole)}"
            found.append(_Block(column, _height(low - 0.005), _height(min(high + 0.005, 1)), standing, words))
    return found


def map_figure(chart: Map, height: int = 340) -> go.Figure:
    """Each block carries its setting, for a click to find."""
    figure = go.Figure()
    regions: dict[str, list[_Block]] = defaultdict(list)
    for block in _blocks(chart):
        regions[block.standing.strategy if block.standing else ""].append(block)
    for strategy, blocks in regions.items():
        name = literal(label_of(strategy)) if strategy else _("None remembers enough")
        stand_in = any(block.standing and block.standing.offline_summary for block in blocks)
        figure.add_bar(
            x=[block.column for block in blocks],
            base=[block.low for block in blocks],
            y=[block.high - block.low for block in blocks],
            customdata=[[chart.place_of(block.standing) if block.standing else -1] for block in blocks],
            hovertext=[block.words for block in blocks],
            hoverinfo="text",
            width=1,
            name=_("{strategy}, with the stand-in's summaries", strategy=name) if stand_in else name,
            marker={"color": colour(strategy) if strategy else GREY, "opacity": 0.55, "line": {"width": 0}},
        )
        middle = sum(b.column * (b.high - b.low) for b in blocks) / sum(b.high - b.low for b in blocks)
        roomiest = max(blocks, key=lambda b: (b.high - b.low) / (1 + abs(b.column - middle)))
        if roomiest.high - roomiest.low > 0.08:
            place = {"x": roomiest.column, "y": (roomiest.low + roomiest.high) / 2}
            figure.add_annotation(text=f"<b>{name}</b>", showarrow=False, font_size=16, **place)
    here = {"x": len(chart.lengths) - 1, "y": max(_height(chart.share_here), 0.035)}
    marker = {"size": 14, "color": "#22262e", "line": {"color": "white", "width": 2}}
    figure.add_scatter(x=[here["x"]], y=[here["y"]], mode="markers", marker=marker, showlegend=False, hoverinfo="skip")
    label = {"bgcolor": "#22262e", "font": {"color": "white"}, "borderpad": 3}
    figure.add_annotation(text=_("You are here"), showarrow=False, xanchor="right", xshift=-12, **label, **here)
    across = _("Chats cut off after this many turns") if chart.whole.is_set else _("Length of the chat, in turns")
    return finish(
        figure,
        height,
        barmode="overlay",
        showlegend=True,
        margin_t=8,
        xaxis={"title": across, "tickvals": list(range(len(chart.lengths))), "ticktext": chart.lengths},
        yaxis={
            "title": _("Turns that follow a break"),
            "tickvals": [0.035, *map(_height, _TICKS[1:])],
            "ticktext": [f"{share:.0%}" for share in _TICKS],
            "range": [0, _height(1) + 0.01],
            "showgrid": False,
        },
    )
