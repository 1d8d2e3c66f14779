"""The bits of HTML that the pages and the report share. They escape every text."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

from memory_core.lab.report import cards
from memory_core.lab.report.style import colour
from memory_core.text.language import _, ngettext

_FOLDER = Path(__file__).parent / "templates"
templates = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True)
templates.globals.update(_=_, ngettext=ngettext, colour=colour, card_of=cards.card)
# A model can be talked into writing anything, so its images, links and HTML stay as it typed them.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable(["image", "link", "autolink", "reference"])
templates.filters["markdown"] = lambda text: Markup(_MARKDOWN.render(text))


@cache
def stylesheet() -> str:
    return "".join(path.read_text(encoding="utf-8") for path in sorted(_FOLDER.glob("*.css")))


def piece(name: str, *args: object, **kwargs: object) -> str:
    files = (templates.get_template(file).module for file in ("pieces.html", "results.html"))
    return str(next(getattr(file, name) for file in files if hasattr(file, name))(*args, **kwargs))
