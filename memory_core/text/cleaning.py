"""Making users' text fit to store, and to show in a line or a terminal."""

import re

from markdown_it import MarkdownIt


def well_formed(text: str) -> str:
    """The text without lone surrogates and NULs, which tokenizers and databases refuse."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")


def shorten(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def plain_words(text: str, length: int) -> str:
    """Shorten a message to the words that a reader sees, without Markdown's marks, tags or code. Empty for JSON."""
    if text.lstrip().startswith(("{", "[{", '["')):
        return ""
    blocks = MarkdownIt("commonmark").enable("table").parse(text[: 20 * length])
    spans = (span for block in blocks for span in [*(block.children or ()), None])
    words = (
        span.content if span and span.type in ("text", "code_inline") else "" if span and span.nesting else " "
        for span in spans
    )
    return shorten("".join(words), length)


def printable(text: str) -> str:
    """Users' text must not drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
