"""A comparison as one HTML file that opens offline. Its first page stands alone."""

from datetime import date

import plotly.graph_objects as go
from markupsafe import Markup

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.tuning import Tuning
from memory_core.lab.compare.verdict import decide
from memory_core.lab.report import assumptions, figures, losses, tables
from memory_core.lab.report.forgetting_figure import forgetting_figure
from memory_core.lab.report.insights import better_setting, insights
from memory_core.lab.report.map_figure import map_figure
from memory_core.lab.report.pieces import stylesheet, templates
from memory_core.lab.report.verdict_text import say
from memory_core.text.language import language

CHART_WIDTH = 960
_FIT_TO_PAGE = "Plotly.relayout('{plot_id}', {width: document.body.clientWidth})"
_WHOLE_ON_A_PHONE = ("map", "bills", "cost")
"""The others have a panel for each strategy, and scroll sideways."""


def _charts(comparison: Comparison, one: Comparison, tuning: Tuning | None) -> dict[str, go.Figure]:
    """In the order of the page, since the first one carries Plotly itself."""
    verdict, finished, charts = decide(comparison), decide(one).finished, {}
    chart = (tuning and tuning.map) or verdict.map
    if verdict.winner and verdict.winner.cost is not None and chart.longest > 1:
        charts["map"] = map_figure(chart, height=360)
    if comparison.is_set and any(standing.cost is not None for standing in verdict.finished):
        charts["bills"] = figures.bills_figure(comparison)
    if finished and finished[0].run.facts:
        charts["facts"] = forgetting_figure(finished)
    if any(standing.cost is not None for standing in finished):
        charts["cost"] = figures.cost_figure(one)
    if finished:
        charts["size"] = figures.size_figure(figures.panels_of(finished))
        charts["messages"] = figures.size_figure(figures.panels_of(finished), "messages")
    return charts


def comparison_html(comparison: Comparison, tuning: Tuning | None = None) -> str:
    """With a `tuning` of the same conversations, the map shows each strategy at its best setting."""
    one = comparison.only([comparison.telling_example]) if comparison.is_set else comparison
    verdict = decide(comparison)
    swept = tuning.map if tuning else None
    # The words must not claim more than the picture under them.
    agrees = swept and verdict.winner and swept.reach.strategy == verdict.winner.strategy
    # A fixed width, because Plotly does not lay a chart out again for printing.
    charts = {
        name: Markup(
            figure.update_layout(width=CHART_WIDTH).to_html(
                full_html=False,
                include_plotlyjs=place == 0,
                div_id=name,
                config={"displayModeBar": False},
                post_script=_FIT_TO_PAGE if name in _WHOLE_ON_A_PHONE else None,
            )
        )
        for place, (name, figure) in enumerate(_charts(comparison, one, tuning).items())
    }
    return templates.get_template("report.html").render(
        comparison=comparison,
        one=one,
        verdict=verdict,
        said=say(verdict, swept if agrees else None),
        examples=losses.examples([standing for standing in verdict.finished if standing is not verdict.winner]),
        insights=insights(comparison),
        swept=bool(swept),
        better=better_setting(comparison, tuning) if tuning else "",
        charts=charts,
        css=Markup(stylesheet()),
        today=date.today(),
        language=language(),
        tables=tables,
        losses=losses,
        assumptions=assumptions,
    )
