"""The charts. Each is built once, for the pages and the report alike."""

from collections.abc import Sequence
from itertools import cycle, groupby
from typing import Any, Literal

import plotly.graph_objects as go

from memory_core.clean_text import shorten
from memory_core.compare.comparison import Standing
from memory_core.compare.tuning import Tuning
from memory_core.measure.facts import FactResult, Status
from memory_core.measure.prices import per_thousand
from memory_core.measure.table import Row
from memory_core.report.style import DASHES, GREY, SYMBOLS, axes, colour, finish, literal, panels
from memory_core.report.wording import STATUS_WORDS, fate
from memory_core.strategies.registry import label_of, strategies
from memory_core.transcript import Transcript

Unit = Literal["tokens", "messages"]
Panel = tuple[str, str, Sequence[Row]]
"""A title, the strategy's name, and its turns."""

# The pattern and the mark at the end of each row repeat what the colour says.
_STATUS_FILL: dict[Status, tuple[str, str]] = {
    "sent": ("rgba(110,135,165,0.8)", ""),
    "carried": ("rgba(110,135,165,0.8)", "/"),
    "stale": ("rgba(225,170,0,0.9)", "x"),
    "unknown": ("rgba(128,128,128,0.35)", "."),
    "lost": ("rgba(240,70,80,0.36)", ""),
}


def panels_of(standings: Sequence[Standing]) -> list[Panel]:
    return [(standing.label, standing.strategy, standing.bill.rows) for standing in standings]


def size_figure(runs: Sequence[Panel], unit: Unit = "tokens", height: int = 340) -> go.Figure:
    figure = panels([title for title, _, _ in runs])
    in_legend: set[str] = set()

    def add(trace: Any, place: int, name: str, rows: Sequence[Row], field: str, **style: Any) -> None:
        x, y = [row.turn for row in rows], [getattr(row, f"{field}_{unit}") for row in rows]
        hover = f"Turn %{{x}}: %{{y:,}} {unit} {field}<extra>{name}</extra>"
        legend = {"name": name, "legendgroup": name, "showlegend": name not in in_legend}
        if rows:
            figure.add_trace(trace(x=x, y=y, hovertemplate=hover, **legend, **axes(place), **style))
            in_legend.add(name)

    for place, (_, strategy, rows) in enumerate(runs):
        ink = colour(strategy)
        add(go.Bar, place, "Stored", rows, "stored", marker={"color": GREY, "line": {"width": 0}})
        mode = "lines" if len(rows) > 1 else "markers"
        add(go.Scatter, place, "Sent", rows, "sent", mode=mode, line={"color": ink, "width": 3})
        marks = {
            "Cut": ("triangle-down", [row for row in rows if row.action == "cut"]),
            "Summarised": ("diamond", [row for row in rows if row.action == "summarised"]),
            "Turn alone is over budget": ("square-open", [row for row in rows if row.over_budget]),
        }
        for name, (symbol, marked) in marks.items():
            marker = {"symbol": symbol, "size": 10 if len(marked) < 40 else 6, "color": ink}
            add(go.Scatter, place, name, marked, "sent", mode="markers", marker=marker)
    finish(figure, height, bargap=0.15, yaxis={"title": unit.capitalize(), "rangemode": "tozero", "tickformat": ",d"})
    few = max(len(rows) for _, _, rows in runs) < 8
    return figure.update_xaxes(title="Turn", dtick=1 if few else None)


def facts_figure(standings: Sequence[Standing], row_height: int = 27) -> go.Figure:
    """Facts down and turns across. The last column of each panel is the fact's question."""
    figure = panels([standing.label for standing in standings])
    script = standings[0].run.script
    asked = len(script.turns) + 1
    in_legend: set[Status] = set()
    for place, standing in enumerate(standings):
        result = standing.run
        spans: dict[Status, list[tuple[int, int, int]]] = {status: [] for status in _STATUS_FILL}
        for row, fact in enumerate(result.facts):
            start = 1
            for status, same in groupby([*fact.by_turn, fact.status]):
                length = len(list(same))
                spans.get(status, []).append((row, start, length))
                start += length
        for status, found in spans.items():
            fill, pattern = _STATUS_FILL[status]
            if found:
                bar = go.Bar(
                    y=[row for row, _, _ in found],
                    base=[start - 0.5 for _, start, _ in found],
                    x=[length for _, _, length in found],
                    hovertext=[f"{STATUS_WORDS[status]}, {_when(start, n, asked)}" for _, start, n in found],
                    hoverinfo="text",
                    orientation="h",
                    width=0.8,
                    marker={"color": fill, "line": {"width": 0}, "pattern": {"shape": pattern, "size": 6}},
                    name=STATUS_WORDS[status],
                    legendgroup=status,
                    showlegend=status not in in_legend,
                    **axes(place),
                )
                figure.add_trace(bar)
                in_legend.add(status)
        fates = [fate(result, fact) for fact in result.facts]
        figure.add_scatter(
            x=[asked + 0.5] * len(fates),
            y=list(range(len(fates))),
            text=[f" <b>{_mark(fact, asked)}</b>" for fact in result.facts],
            hovertext=fates,
            hoverinfo="text",
            mode="text",
            textposition="middle right",
            cliponaxis=False,
            showlegend=False,
            **axes(place),
        )
    labels = [literal(shorten(fact.ask, 46)) for fact in script.facts]
    finish(figure, 105 + row_height * len(labels), barmode="overlay")
    figure.update_layout(
        legend_title={"text": "<b>✓</b> kept   <b>✕ 7</b> lost at turn 7    ", "side": "left", "font_size": 14}
    )
    step = max(1, round(asked / 15) * 5) if asked > 7 else 2
    room_for_marks = 1.3 + 0.03 * len(standings)
    figure.update_xaxes(
        range=[0.5, room_for_marks * asked + 0.5], tickvals=list(range(step, asked, step)), title="Turn"
    )
    figure.update_yaxes(showgrid=False, range=[len(labels) - 0.5, -0.5])
    return figure.update_layout(yaxis={"tickvals": list(range(len(labels))), "ticktext": labels})


def _mark(fact: FactResult, asked: int) -> str:
    if fact.lost_at is None:
        return "✓" if fact.kept else "–"
    return f"{'?' if fact.status == 'unknown' else '✕'} {'end' if fact.lost_at == asked else fact.lost_at}"


def _when(start: int, length: int, asked: int) -> str:
    if start == asked:
        return "when asked"
    return f"from turn {start} on" if start + length > asked else f"turns {start} to {start + length - 1}"


def cost_figure(standings: Sequence[Standing], cumulative: bool = True, height: int = 320) -> go.Figure:
    figure = go.Figure()
    for standing, dash in zip(standings, cycle(DASHES)):
        outcome = standing.bill
        if outcome.cost is not None:
            costs = outcome.cumulative if cumulative else [row.cost_usd or 0.0 for row in outcome.rows]
            figure.add_scatter(
                x=[row.turn for row in outcome.rows],
                y=[1000 * cost for cost in costs],
                name=literal(standing.label),
                mode="lines" if len(costs) > 1 else "markers",
                line={"color": colour(standing.strategy), "width": 3, "dash": dash},
                hovertemplate="$%{y:,.3f}",
            )
    title = f"{'Running total' if cumulative else 'Each turn'}, per 1,000 chats"
    few = all(len(standing.bill.rows) < 8 for standing in standings)
    dollars = {"title": title, "tickprefix": "$", "rangemode": "tozero"}
    return finish(
        figure, height, hovermode="x unified", xaxis={"title": "Turn", "dtick": 1 if few else None}, yaxis=dollars
    )


def resent_figure(transcript: Transcript, most: int = 8) -> go.Figure:
    """The first requests as stacks, with one block for each turn in them."""
    figure = go.Figure()
    turns = transcript.turns[:most]
    blocks: dict[str, list[tuple[int, int, int]]] = {"Earlier turns, sent again": [], "The new turn": []}
    for turn in turns:
        for part in turns[: turn.number]:
            start = part.said.start if part.number > 1 else 0  # With the greeting.
            tokens = transcript.tokens([(start, min(part.said.stop, turn.sent[-1].request.reply))])
            blocks["The new turn" if part is turn else "Earlier turns, sent again"].append(
                (turn.number, part.number, tokens)
            )
    for (name, found), fill in zip(blocks.items(), (GREY, colour("keep-all")), strict=True):
        figure.add_bar(
            x=[f"Request at turn {request}" for request, _, _ in found],
            y=[tokens for _, _, tokens in found],
            text=[f"turn {number}" for _, number, _ in found],
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            name=name,
            marker={"color": fill, "line": {"color": "rgba(128,128,128,0.8)", "width": 1}},
            hovertemplate="%{text}: %{y:,} tokens<extra></extra>",
        )
    order = {"categoryorder": "array", "categoryarray": [f"Request at turn {turn.number}" for turn in turns]}
    small = {"mode": "hide", "minsize": 11}
    return finish(figure, 440, barmode="stack", xaxis=order, yaxis={"title": "Tokens of history"}, uniformtext=small)


def trade_off_figure(tuning: Tuning, recommend: bool = True, height: int = 380) -> go.Figure:
    """Each point carries its place among the tuning's points, for a click to find."""
    figure = go.Figure()
    points = [(place, point) for place, point in enumerate(tuning.points) if point.cost is not None]
    figure.add_scatter(
        x=[1000 * (point.cost or 0) for point in tuning.frontier],
        y=[point.score for point in tuning.frontier],
        name="Best trade-offs",
        mode="lines",
        line={"color": "rgba(128,128,128,0.6)", "width": 4},
        hoverinfo="skip",
    )
    for name, symbol in zip(strategies(), cycle(SYMBOLS)):
        around = 3 if name in ("keep-all", "trim") else 0  # Delete's points fall exactly on Trim's.
        own = [(place, point) for place, point in points if point.strategy == name]
        figure.add_scatter(
            x=[1000 * (point.cost or 0) for _, point in own],
            y=[point.score for _, point in own],
            customdata=[[place] for place, _ in own],
            hovertext=[_point_words(point, tuning.keep) for _, point in own],
            hoverinfo="text",
            name=literal(label_of(name)),
            zorder=int(name == "keep-all"),
            mode="markers",
            marker={
                "color": colour(name),
                "symbol": [symbol + "-open" * _fails_otherwise(point) for _, point in own],
                "size": [(18 if point.qualifies(tuning.keep) else 9) + around for _, point in own],
                "line": {"color": colour(name), "width": 1.5},
            },
        )
    figure.add_hline(y=tuning.keep, line={"dash": "dot", "color": "grey", "width": 1})
    if recommend and (winner := tuning.verdict.winner) and winner.cost is not None:
        figure.add_annotation(
            x=1000 * winner.cost, y=winner.score, text="<b>Recommended</b>", ay=-28, ax=0, arrowcolor="grey"
        )
    unit = points[0][1].tally[2] if points else "facts"
    kept = "Conversations that lose nothing" if unit == "conversations" else f"{unit.capitalize()} kept"
    return finish(
        figure,
        height,
        xaxis={"title": "Cost per 1,000 chats", "tickprefix": "$", "tickformat": ",.3r"},
        yaxis={"title": kept, "tickformat": ".0%", "range": [-0.05, 1.1]},
    )


def _fails_otherwise(point: Standing) -> bool:
    """Whether it would miss the bar however low it were."""
    return not point.qualifies(0)


def _point_words(point: Standing, keep: float) -> str:
    missing = point.missing_values
    lines = [
        literal(point.label),
        "{} of {} {}".format(*point.tally) + (f", {missing} needed values missing" if missing else ""),
        per_thousand(point.cost) + (", meets the bar" if point.qualifies(keep) else ""),
    ]
    return "<br>".join(lines)
