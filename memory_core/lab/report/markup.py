"""Writes HTML from the templates, with every text escaped: the pieces that the pages show, and the offline report."""

from datetime import date
from functools import cache
from pathlib import Path

import plotly.graph_objects as go
from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.report import cache_text, losses, remarks, tables
from memory_core.lab.report.chat_view import FATE_WORDS, look_up_words
from memory_core.lab.report.figures import colour
from memory_core.lab.report.sizes import panels_of, sizes_figure
from memory_core.lab.report.story import STEPS, Story
from memory_core.lab.report.verdict_figures import forgetting_figure
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.records.record import LOOK_UP
from memory_core.text.language import _, language, ngettext

_FOLDER = Path(__file__).parent / "templates"
templates = Environment(
    loader=FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True, auto_reload=False
)
templates.globals.update(_=_, ngettext=ngettext, colour=colour)
templates.globals.update(LOOK_UP=LOOK_UP, FATE_WORDS=FATE_WORDS, look_up_words=look_up_words)
# A model can be talked into writing anything, so its images, links and HTML stay as it typed them.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable(["image", "link", "autolink", "reference"])
templates.filters["markdown"] = lambda text: Markup(_MARKDOWN.render(text))
CHART_WIDTH = 960
_FIT_TO_PAGE = "Plotly.relayout('{plot_id}', {width: document.body.clientWidth})"


@cache
def stylesheet() -> str:
    """Return the CSS that the pages and the report share."""
    return "".join(path.read_text(encoding="utf-8") for path in sorted(_FOLDER.glob("*.css")))


def piece(name: str, *args: object, **kwargs: object) -> Markup:
    """Return the HTML of the macro with this name, from whichever template has it."""
    files = (templates.get_template(file).module for file in ("chat.html", "pieces.html", "results.html", "story.html"))
    macro = next(getattr(file, name) for file in files if hasattr(file, name))
    return Markup(macro(*args, **kwargs))


def _cards_of(comparison: Comparison) -> list[tuple[Candidate, tables.Card]]:
    """Make a card for each strategy that acted."""
    return [(candidate, tables.card(comparison, candidate)) for candidate in comparison.acting]


templates.globals.update(piece=piece, cards_of=_cards_of)


class _ChartWriter:
    """Writes charts as HTML in the order of the page, since the first one carries Plotly itself."""

    def __init__(self) -> None:
        self._has_plotly = False

    def __call__(self, figure: go.Figure, name: str) -> Markup:
        """Return a chart's HTML. `name` becomes the id of its element."""
        is_first, self._has_plotly = not self._has_plotly, True
        has_panels = "xaxis2" in figure.layout  # On a phone these scroll sideways, and the others fit the screen.
        # A fixed width, because Plotly does not lay a chart out again for printing.
        html = figure.update_layout(width=CHART_WIDTH).to_html(
            full_html=False,
            include_plotlyjs=is_first,
            div_id=name,
            config={"displayModeBar": False},
            post_script=None if has_panels else _FIT_TO_PAGE,
        )
        return Markup('<div class="chart">{}</div>').format(Markup(html))


def comparison_html(comparison: Comparison) -> str:
    """Write the report: the walkthrough's steps, one to a landscape page, and then the details."""
    story, verdict = Story(comparison), comparison.verdict
    finished = story.example.acted_to_the_end
    with_facts = losses.with_facts(finished)
    return templates.get_template("report.html").render(
        comparison=comparison,
        example=story.example,
        steps={_(topic): make(story) for topic, make in STEPS.items()} if story.can_be_told else {},
        verdict_text=describe_verdict(comparison),
        examples=losses.examples([candidate for candidate in verdict.finished if candidate is not verdict.winner]),
        chart=_ChartWriter(),
        facts_figure=forgetting_figure(with_facts) if with_facts else None,
        sizes_figure=sizes_figure(panels_of(finished), 480) if finished else None,
        css=Markup(stylesheet()),
        today=date.today(),
        language=language(),
        tables=tables,
        cache_text=cache_text,
        losses=losses,
        remarks=remarks,
    )
