"""The answers to what-if questions, in words, cards, charts and tables: longer chats, and other models."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import plotly.graph_objects as go

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.projection import Projection, longest_turns
from memory_core.lab.report import money
from memory_core.lab.report.cost_chart import (
    CostLine,
    Crossing,
    cost_line,
    counts_requests,
    crossing_of,
    crossing_words,
    lines_figure,
)
from memory_core.lab.report.figures import colour, literal, panel_axes
from memory_core.lab.report.sizes import UNITS, panels_of, sizes_figure
from memory_core.lab.report.tables import Card, Table, cost_words
from memory_core.lab.report.terms import terms_in_force
from memory_core.lab.report.verdict_text import VerdictText
from memory_core.lab.strategies.registry import gist_of
from memory_core.text.language import _, paragraph

PROJECTED_FILL = "rgba(128,128,128,0.14)"


@dataclass(frozen=True)
class ProjectionView:
    """What a projection shows: costs, where the lines cross and where the window runs out, and nothing on facts."""

    projection: Projection

    @property
    def _longer(self) -> Comparison:
        return self.projection.longer

    @cached_property
    def lines(self) -> list[CostLine]:
        """Return the priced strategies' costs. A line is marked as forgetting if it forgot at the real length."""
        return [
            cost_line(candidate, self.projection.forgot(candidate))
            for candidate in self.projection.candidates
            if candidate.cost is not None
        ]

    @cached_property
    def cheapest(self) -> Candidate | None:
        """Return the cheapest strategy that fits the window, and was not already ruled out for forgetting."""
        usable = [line.candidate for line in self.lines if line.candidate.fits and not line.forgets]
        return min(usable, key=lambda candidate: candidate.cost_high or 0.0, default=None)

    @cached_property
    def crossing(self) -> Crossing | None:
        """Return the crossing of the cheapest strategy, or else of the cheapest line that has one."""
        by_cost = sorted(
            (line.candidate for line in self.lines),
            key=lambda candidate: (candidate is not self.cheapest, candidate.cost),
        )
        return next(filter(None, (crossing_of(self.lines, candidate) for candidate in by_cost)), None)

    @property
    def headline(self) -> VerdictText:
        """Write the lines that take the verdict's place."""
        longer, turns = self._longer, f"{longest_turns(self._longer):,}"
        length = _("With chats of up to {n} turns", n=turns) if longer.is_set else _("At {n} turns", n=turns)
        if self.cheapest:
            cost = money.priced(longer, self.cheapest.cost, self.cheapest.cost_high)
            advice = _(
                "{length}, {strategy} would cost {cost}.", length=length, strategy=self.cheapest.label, cost=cost
            )
        elif self.lines:
            advice = _("{length}, every strategy forgets too much or is too long for the model.", length=length)
        else:
            advice = _("{length}, only sizes can be shown: the price is unknown.", length=length)
        if self.crossing:
            crossing = _("{sentence}.", sentence=crossing_words(longer, self.crossing))
        else:
            crossing = _("Nothing becomes clearly cheaper than Keep all.") if self.lines and longer.keep_all else ""
        note = _("Estimated by repeating the real turns. This gives sizes and costs, but not what would be forgotten.")
        return VerdictText(advice, paragraph(crossing, self._window_words), note, terms=terms_in_force(longer))

    @property
    def _window_words(self) -> str:
        """Name a strategy that outgrows the context window and the turn, or say that all fit."""
        for candidate in self.projection.candidates:
            if turn := _first_overflow(candidate):
                return _(
                    "{strategy} outgrows what the model can read at turn {turn}.", strategy=candidate.label, turn=turn
                )
        return _("Everything still fits what the model can read.") if self._longer.pricing.agent.window else ""

    @property
    def cards(self) -> list[tuple[Candidate, Card]]:
        """Make a card for each strategy, with its projected cost."""
        cards = []
        for candidate in self.projection.candidates:
            turn = _first_overflow(candidate)
            problems = [_("Too long for the model at turn {turn}", turn=turn)] if turn else []
            problems += [_("Already forgets at the real length")] if self.projection.forgot(candidate) else []
            cost = (cost_words(self._longer, candidate), money.unit(self._longer))
            cost = ("?", _("price unknown")) if candidate.cost is None else cost
            cards.append((candidate, Card(gist_of(candidate.strategy), [cost], problems)))
        return cards

    def cost_figure(self, height: int) -> go.Figure:
        """Draw the running costs, with the projected part shaded."""
        figure = lines_figure(self._longer, self.lines, self.crossing, height)
        self._shade(figure, panel=0, labelled=True)
        for line in self.lines:
            if place := self._overflow_place(line.candidate):
                _mark_overflow(figure, 0, place, line.costs[place - 1] * money.scale(self._longer), line.candidate)
        return figure

    def sizes_figure(self, height: int) -> go.Figure:
        """Draw one conversation's sizes, with the projected part of each panel shaded."""
        candidates = self.projection.candidates
        figure = sizes_figure(panels_of(candidates), height)
        for panel in range(len(UNITS) * len(candidates)):
            self._shade(figure, panel, labelled=panel < len(candidates))
        for panel, candidate in enumerate(candidates, len(candidates)):  # The second row, which is in tokens.
            if place := self._overflow_place(candidate):
                _mark_overflow(figure, panel, place, candidate.costs.chart_rows[place - 1].sent_tokens, candidate)
        return figure

    def _shade(self, figure: go.Figure, panel: int, labelled: bool) -> None:
        """Shade the part of a panel that lies past the conversation's real end."""
        axes, end = panel_axes(panel), max(trace.x[-1] if len(trace.x) else 0 for trace in figure.data)
        label = {"text": _("Projected"), "textposition": "top left", "font": {"size": 13}} if labelled else None
        x_range = {"xref": axes["xaxis"], "x0": self.projection.real_places + 0.5, "x1": end + 0.5}
        y_range = {"yref": f"{axes['yaxis']} domain", "y0": 0, "y1": 1}
        figure.add_shape(
            type="rect", fillcolor=PROJECTED_FILL, line_width=0, layer="below", label=label, **x_range, **y_range
        )

    def _overflow_place(self, candidate: Candidate) -> int | None:
        """Return where on the charts a strategy's first turn that is too long for the model begins."""
        turn = _first_overflow(candidate)
        if turn and counts_requests(self._longer):
            return next(place for place, row in enumerate(candidate.costs.chart_rows, 1) if row.turn == turn)
        return turn


def _first_overflow(candidate: Candidate) -> int | None:
    """Return the first turn that is too long for the model in any conversation, or None if all fit."""
    return min(filter(None, (totals.overflows_at for totals in candidate.costs.totals.values())), default=None)


def _mark_overflow(figure: go.Figure, panel: int, place: int, height: float, candidate: Candidate) -> None:
    """Put a red cross on a strategy's line, where it becomes too long for the model."""
    name = literal(_("Too long for the model from here"))
    figure.add_scatter(
        x=[place],
        y=[height],
        name=name,
        showlegend=all(trace.name != name for trace in figure.data),
        mode="markers",
        marker={
            "symbol": "x",
            "size": 14,
            "color": "#e5323e",
            "line": {"color": colour(candidate.strategy), "width": 1},
        },
        hoverinfo="skip",
        **panel_axes(panel),
    )


def models_table(comparisons: Mapping[str, Comparison]) -> Table:
    """Set out each strategy's cost on each model, and tick the cheapest that qualifies.

    Args:
        comparisons: The same strategies on the same conversations, by the name of the model that they are priced as.
    """
    shown = {candidate.label for comparison in comparisons.values() for candidate in comparison.acting}
    table = []
    for model, comparison in comparisons.items():
        row = {_("Model"): model}
        for candidate in (candidate for candidate in comparison.candidates if candidate.label in shown):
            cost = _("price unknown") if candidate.cost is None else cost_words(comparison, candidate)
            if candidate is comparison.verdict.cheapest and candidate.cost is not None:
                cost = f"✓ {cost}"
            elif not candidate.fits:
                cost = _("{cost}, too long", cost=cost)
            elif candidate.memory.forgets(comparison.keep):
                cost = _("{cost}, forgets", cost=cost)
            elif candidate.memory.unmeasured:
                cost = _("{cost}, not judged", cost=cost)
            row[candidate.label] = cost
        table.append(row)
    return table
