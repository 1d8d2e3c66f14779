"""The two pictures behind a verdict: what each strategy forgot and when, and the map of where each one wins."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import sqrt

import plotly.graph_objects as go

from memory_core.lab.compare.run import Run
from memory_core.lab.compare.standing import Standing
from memory_core.lab.compare.winner_map import SHARES, WinnerMap
from memory_core.lab.measure.facts import FactResult, Status
from memory_core.lab.report import money
from memory_core.lab.report.figures import GREY, axes, colour, finish, literal, panels
from memory_core.lab.report.losses import STATUS_WORDS, fact_label, fate
from memory_core.lab.strategies.registry import label_of
from memory_core.text.language import _

# The pattern and the mark at the end of each row repeat what the colour says.
_STATUS_FILL: dict[Status, tuple[str, str]] = {
    "sent": ("rgba(110,135,165,0.8)", ""),
    "carried": ("rgba(110,135,165,0.8)", "/"),
    "looked-up": ("rgba(123,79,201,0.8)", "/"),
    "shelved": ("rgba(123,79,201,0.3)", ""),
    "stale": ("rgba(225,170,0,0.9)", "x"),
    "unknown": ("rgba(128,128,128,0.35)", "."),
    "lost": ("rgba(240,70,80,0.36)", ""),
}
_TICKS = (0, 0.02, 0.1, 0.25, 0.5, 1)


def _statuses(run: Run, fact: FactResult) -> list[Status]:
    """Up to where it is checked: the request that reused it, or its question after the last turn."""
    if run.goes_by_request:
        before = list(fact.by_request)
    else:
        before = list(fact.by_turn)[: fact.fact.used_at[0] - 1 if fact.fact.used_at else None]
    return [*before, fact.status]


def forgetting_figure(standings: Sequence[Standing], row_height: int = 27) -> go.Figure:
    """Facts down, and turns or requests across."""
    figure = panels([standing.label for standing in standings])
    first = standings[0].run
    across = _("Request") if first.goes_by_request else _("Turn")
    end = 1 + max(
        len(s.run.ledger.entries()) - s.run.look_ups if first.goes_by_request else len(first.script.turns)
        for s in standings
    )
    in_legend: set[Status] = set()
    for place, standing in enumerate(standings):
        run = standing.run
        spans: dict[Status, list[tuple[int, int, int]]] = {status: [] for status in _STATUS_FILL}
        for row, fact in enumerate(run.facts):
            start = 1
            for status, same in groupby(_statuses(run, fact)):
                length = len(list(same))
                spans.get(status, []).append((row, start, length))
                start += length
        for status, found in spans.items():
            fill, pattern = _STATUS_FILL[status]
            if found:
                bar = go.Bar(
                    y=[row for row, start, length in found],
                    base=[start - 0.5 for row, start, length in found],
                    x=[length for row, start, length in found],
                    hovertext=[f"{_(STATUS_WORDS[status])}<br>{across} {a}–{min(a + n, end) - 1}" for r, a, n in found],
                    hoverinfo="text",
                    orientation="h",
                    width=0.8,
                    marker={"color": fill, "line": {"width": 0}, "pattern": {"shape": pattern, "size": 6}},
                    name=_(STATUS_WORDS[status]),
                    legendgroup=status,
                    showlegend=status not in in_legend,
                    **axes(place),
                )
                figure.add_trace(bar)
                in_legend.add(status)
        figure.add_scatter(
            x=[end + 0.5] * len(run.facts),
            y=list(range(len(run.facts))),
            text=[f" <b>{_mark(fact)}</b>" for fact in run.facts],
            hovertext=[fate(run, fact) for fact in run.facts],
            hoverinfo="text",
            mode="text",
            textposition="middle right",
            cliponaxis=False,
            showlegend=False,
            **axes(place),
        )
    labels = [literal(fact_label(fact, 46 if fact.origin == "given" else 38)) for fact in first.script.facts]
    finish(figure, 105 + row_height * len(labels), barmode="overlay")
    key = _("✓ kept   ✕ lost") + ("   " + _("↩ looked up") if "looked-up" in in_legend else "")
    figure.update_layout(legend_title={"text": key + "    ", "side": "left", "font_size": 14})
    step = max(1, round(end / 15) * 5) if end > 7 else 2
    room_for_marks = 1.1 + 0.015 * len(standings)
    figure.update_xaxes(range=[0.5, room_for_marks * end + 0.5], tickvals=list(range(step, end, step)), title=across)
    figure.update_yaxes(showgrid=False, range=[len(labels) - 0.5, -0.5])
    return figure.update_layout(yaxis={"tickvals": list(range(len(labels))), "ticktext": labels})


def _mark(fact: FactResult) -> str:
    marks = {"sent": "✓", "carried": "✓", "looked-up": "↩", "unsaid": "–", "unknown": "?", "shelved": "?"}
    return marks.get(fact.status, "✕")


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


def _blocks(chart: WinnerMap) -> list[_Block]:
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


def map_figure(chart: WinnerMap, height: int = 340) -> go.Figure:
    """Conversation length across, and share of breaks up. Each block carries its setting, for a click to find."""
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
