"""The two pictures behind a verdict: what each strategy forgot and when, and the map of where each one wins."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, product
from math import dist
from statistics import fmean
from typing import Any, NamedTuple

import plotly.graph_objects as go

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.run import Run
from memory_core.lab.compare.winner_map import ROWS, Cell, WinnerMap, typical_length
from memory_core.lab.measure.facts import FactResult
from memory_core.lab.measure.trail import Status
from memory_core.lab.report import money
from memory_core.lab.report.figures import GREY, blank, colour, finish, literal, panel_axes, panel_grid
from memory_core.lab.report.losses import STATUS_WORDS, fact_label, fate
from memory_core.lab.strategies.registry import label_of
from memory_core.text.language import _

# Each status has a colour and a pattern. The pattern, and the mark that ends each row, repeat what the colour says.
_STATUS_FILL: dict[Status, tuple[str, str]] = {
    "sent": ("rgba(110,135,165,0.8)", ""),
    "carried": ("rgba(110,135,165,0.8)", "/"),
    "looked-up": ("rgba(123,79,201,0.8)", "/"),
    "shelved": ("rgba(123,79,201,0.3)", ""),
    "stale": ("rgba(225,170,0,0.9)", "x"),
    "unknown": ("rgba(128,128,128,0.35)", "."),
    "lost": ("rgba(240,70,80,0.36)", ""),
}


def _statuses(run: Run, fact: FactResult) -> list[Status]:
    """List a fact's status at each turn or request until it is checked, when it is reused or asked for."""
    if run.goes_by_request:
        before = list(fact.by_request)
    else:
        before = list(fact.by_turn)[: fact.fact.used_at[0] - 1 if fact.fact.used_at else None]
    return [*before, fact.status]


class _Stretch(NamedTuple):
    """Holds a run of turns or requests, counted from 1, over which one fact keeps one status."""

    row: int
    start: int
    length: int


def _stretches(run: Run) -> dict[Status, list[_Stretch]]:
    """Group the stretches of all of a run's facts by status. Only the statuses that are drawn, and occur, are there."""
    by_status: dict[Status, list[_Stretch]] = defaultdict(list)
    for row, fact in enumerate(run.facts):
        start = 1
        for status, same in groupby(_statuses(run, fact)):
            length = len(list(same))
            by_status[status].append(_Stretch(row, start, length))
            start += length
    return {status: by_status[status] for status in _STATUS_FILL if status in by_status}


def _status_bars(status: Status, stretches: list[_Stretch], x_title: str, end: int) -> dict[str, Any]:
    """Return the arguments of the trace that draws these stretches. `end` is the place of the facts' questions."""
    fill, pattern = _STATUS_FILL[status]
    return {
        "y": [stretch.row for stretch in stretches],
        "base": [stretch.start - 0.5 for stretch in stretches],
        "x": [stretch.length for stretch in stretches],
        "hovertext": [
            f"{_(STATUS_WORDS[status])}<br>{x_title} {stretch.start}–{min(stretch.start + stretch.length, end) - 1}"
            for stretch in stretches
        ],
        "hoverinfo": "text",
        "orientation": "h",
        "width": 0.8,
        "marker": {"color": fill, "line": {"width": 0}, "pattern": {"shape": pattern, "size": 6}},
        "name": _(STATUS_WORDS[status]),
        "legendgroup": status,
    }


def forgetting_figure(candidates: Sequence[Candidate], row_height: int = 27) -> go.Figure:
    """Draw a panel for each strategy, with the facts down it and their status at each turn across it."""
    figure = panel_grid([candidate.label for candidate in candidates])
    first = candidates[0].run
    if first.goes_by_request:
        x_title, end = _("Request"), 1 + max(len(candidate.costs.chart_rows) for candidate in candidates)
    else:
        x_title, end = _("Turn"), 1 + len(first.script.turns)
    in_legend: set[Status] = set()
    for place, candidate in enumerate(candidates):
        run = candidate.run
        for status, stretches in _stretches(run).items():
            bars = _status_bars(status, stretches, x_title, end)
            figure.add_bar(**bars, showlegend=status not in in_legend, **panel_axes(place))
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
            **panel_axes(place),
        )
    labels = [literal(fact_label(fact, 46 if fact.origin == "given" else 38)) for fact in first.script.facts]
    finish(figure, 105 + row_height * len(labels), barmode="overlay")
    key = _("✓ kept   ✕ lost") + ("   " + _("↩ looked up") if "looked-up" in in_legend else "")
    figure.update_layout(legend_title={"text": key + "    ", "side": "left", "font_size": 14})
    step = max(1, round(end / 15) * 5) if end > 7 else 2
    room_for_marks = 1.1 + 0.015 * len(candidates)
    figure.update_xaxes(range=[0.5, room_for_marks * end + 0.5], tickvals=list(range(step, end, step)), title=x_title)
    figure.update_yaxes(showgrid=False, range=[len(labels) - 0.5, -0.5])
    return figure.update_layout(yaxis={"tickvals": list(range(len(labels))), "ticktext": labels})


def _mark(fact: FactResult) -> str:
    """Return the symbol at the end of a fact's row."""
    marks = {"sent": "✓", "carried": "✓", "looked-up": "↩", "unsaid": "–", "unknown": "?", "shelved": "?"}
    return "↩" if fact.is_within_reach else marks.get(fact.status, "✕")


def map_figure(winner_map: WinnerMap, height: int = 340) -> go.Figure:
    """Draw which strategy wins, by the chats' length (across) and the share of turns after a break (up).

    Each block carries its setting's place, its length and its share, so that a click can open them.
    """
    figure = blank()
    regions: dict[str, list[tuple[int, int, Cell | None]]] = defaultdict(list)
    for (x, turns), (y, share) in product(enumerate(winner_map.lengths), enumerate(ROWS)):
        cell = winner_map.cell(turns, share)
        regions[cell.candidate.strategy if cell else ""].append((x, y, cell))
    for strategy, blocks in regions.items():
        name = literal(label_of(strategy)) if strategy else _("None remembers enough")
        figure.add_bar(
            x=[x for x, y, cell in blocks],
            base=[y - 0.5 for x, y, cell in blocks],
            y=[1] * len(blocks),
            customdata=[[cell.place if cell else -1, winner_map.lengths[x], ROWS[y]] for x, y, cell in blocks],
            hovertext=[
                f"{literal(cell.candidate.label)}<br>{money.priced(winner_map.whole, cell.cost, cell.cost_high)}"
                if cell
                else name
                for x, y, cell in blocks
            ],
            hoverinfo="text",
            width=1,
            name=name,
            marker={"color": colour(strategy) if strategy else GREY, "opacity": 0.55, "line": {"width": 0}},
        )
        # The strategy's name goes on the block that is nearest to the middle of its region.
        middle = fmean(x for x, y, cell in blocks), fmean(y for x, y, cell in blocks)
        x, y, _cell = min(blocks, key=lambda block: dist(block[:2], middle))
        figure.add_annotation(text=f"<b>{name}</b>", showarrow=False, font_size=16, x=x, y=y + 0.1)
    row = min(range(len(ROWS)), key=lambda y: abs(ROWS[y] - winner_map.share_here))
    here = {"x": winner_map.lengths.index(typical_length(winner_map.whole)), "y": row - 0.22}
    label = {"bgcolor": "#22262e", "font": {"color": "white"}, "borderpad": 2}
    figure.add_annotation(text=_("You are here"), showarrow=False, **label, **here)
    x_title = _("Chats cut off after this many turns") if winner_map.whole.is_set else _("Length of the chat, in turns")
    return finish(
        figure,
        height,
        barmode="overlay",
        showlegend=False,
        margin={"t": 8},
        xaxis={"title": x_title, "tickvals": list(range(len(winner_map.lengths))), "ticktext": winner_map.lengths},
        yaxis={
            "title": _("Turns that follow a break"),
            "tickvals": list(range(len(ROWS))),
            "ticktext": [f"{share:.0%}" for share in ROWS],
            "range": [-0.5, len(ROWS) - 0.5],
            "showgrid": False,
        },
    )
