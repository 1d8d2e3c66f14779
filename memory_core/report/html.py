"""A comparison as one HTML file that opens offline."""

from datetime import date

from markupsafe import Markup

from memory_core.compare.comparison import Comparison
from memory_core.compare.tuning import Tuning
from memory_core.compare.verdict import decide
from memory_core.report import assumptions, figures, losses, tables
from memory_core.report.forgetting_figure import forgetting_figure
from memory_core.report.map_figure import map_figure
from memory_core.report.pieces import stylesheet, templates
from memory_core.report.verdict_text import say

CHART_WIDTH = 960


def comparison_html(comparison: Comparison, tuning: Tuning | None = None) -> str:
    verdict = decide(comparison)
    finished = verdict.finished
    charts = {}
    if verdict.winner and verdict.winner.cost is not None:
        charts["map"] = map_figure((tuning and tuning.map) or verdict.map)
    if finished and not comparison.is_set:
        if finished[0].run.facts:
            charts["facts"] = forgetting_figure(finished)
        if any(standing.cost is not None for standing in finished):
            charts["cost"] = figures.cost_figure(comparison)
        charts["size"] = figures.size_figure(figures.panels_of(finished))
    # A fixed width, because Plotly does not lay a chart out again for printing.
    drawn = {
        name: Markup(
            figure.update_layout(width=CHART_WIDTH).to_html(
                full_html=False, include_plotlyjs=place == 0, div_id=name, config={"displayModeBar": False}
            )
        )
        for place, (name, figure) in enumerate(charts.items())
    }
    return templates.get_template("report.html").render(
        comparison=comparison,
        verdict=verdict,
        said=say(verdict),
        charts=drawn,
        css=Markup(stylesheet()),
        today=date.today(),
        tables=tables,
        losses=losses,
        assumptions=assumptions,
    )
