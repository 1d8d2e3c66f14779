"""A comparison as one HTML file that opens offline."""

from datetime import date

from markupsafe import Markup

from memory_core.compare.comparison import Comparison
from memory_core.compare.verdict import decide
from memory_core.report import figures
from memory_core.report.pieces import stylesheet, templates

CHART_WIDTH = 960


def comparison_html(comparison: Comparison) -> str:
    finished = [standing for standing in comparison.standings if not standing.errors]
    charts = {}
    if finished and not comparison.is_set:
        if finished[0].run.facts:
            charts["facts"] = figures.facts_figure(finished)
        if any(standing.cost is not None for standing in finished):
            charts["cost"] = figures.cost_figure(finished)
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
        verdict=decide(comparison),
        charts=drawn,
        css=Markup(stylesheet()),
        today=date.today(),
    )
