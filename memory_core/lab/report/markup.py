"""HTML, with every text escaped: the pieces that the pages show, and the report, which opens offline."""

from datetime import date
from functools import cache
from pathlib import Path

import plotly.graph_objects as go
from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.report import figures, losses, remarks, tables
from memory_core.lab.report.chat_view import FATE_WORDS, look_up_words
from memory_core.lab.report.figures import colour
from memory_core.lab.report.how_sure import prices_words
from memory_core.lab.report.sizes import panels_of, sizes_figure
from memory_core.lab.report.verdict_figures import forgetting_figure
from memory_core.lab.report.verdict_text import say
from memory_core.records.record import LOOK_UP
from memory_core.text.language import _, language, ngettext

_FOLDER = Path(__file__).parent / "templates"
templates = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True)
templates.globals.update(_=_, ngettext=ngettext, colour=colour, card_of=tables.card)
templates.globals.update(LOOK_UP=LOOK_UP, FATE_WORDS=FATE_WORDS, look_up_words=look_up_words)
# A model can be talked into writing anything, so its images, links and HTML stay as it typed them.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable(["image", "link", "autolink", "reference"])
templates.filters["markdown"] = lambda text: Markup(_MARKDOWN.render(text))
CHART_WIDTH = 960
_FIT_TO_PAGE = "Plotly.relayout('{plot_id}', {width: document.body.clientWidth})"
_WHOLE_ON_A_PHONE = ("cost",)
"""The others have a panel for each strategy, and scroll sideways."""


@cache
def stylesheet() -> str:
    return "".join(path.read_text(encoding="utf-8") for path in sorted(_FOLDER.glob("*.css")))


def piece(name: str, *args: object, **kwargs: object) -> str:
    files = (templates.get_template(file).module for file in ("chat.html", "pieces.html", "results.html"))
    return str(next(getattr(file, name) for file in files if hasattr(file, name))(*args, **kwargs))


def _charts(comparison: Comparison, finished: list[Standing]) -> dict[str, go.Figure]:
    """In the order of the page, since the first one carries Plotly itself."""
    charts = {}
    if any(standing.cost is not None for standing in comparison.standings):
        charts["cost"] = figures.cost_figure(comparison, height=340)
    if followed := losses.with_facts(finished):
        charts["facts"] = forgetting_figure(followed)
    if finished:
        charts["size"] = sizes_figure(panels_of(finished), 480)
    return charts


def comparison_html(comparison: Comparison) -> str:
    one = comparison.only([comparison.telling_example]) if comparison.is_set else comparison
    finished = one.acted_to_the_end
    verdict = comparison.verdict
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
        for place, (name, figure) in enumerate(_charts(comparison, finished).items())
    }
    return templates.get_template("report.html").render(
        comparison=comparison,
        one=one,
        said=say(comparison),
        examples=losses.examples([standing for standing in verdict.finished if standing is not verdict.winner]),
        prices=prices_words(comparison),
        charts=charts,
        css=Markup(stylesheet()),
        today=date.today(),
        language=language(),
        tables=tables,
        losses=losses,
        remarks=remarks,
    )
