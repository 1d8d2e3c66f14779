"""Makes users' text fit to store, and to show in one line or in a terminal."""

import re


def well_formed(text: str) -> str:
    """Replace lone surrogates and NULs, which tokenizers and databases refuse."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")


def shorten(text: str, length: int) -> str:
    """Return the text as one line of at most `length` characters, ending in "…" if it was cut."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def plain_words(text: str, length: int) -> str:
    """Shorten a message to the words that a reader sees, without Markdown's marks, tags or code. JSON gives ""."""
    from markdown_it import MarkdownIt  # Slow to import, and reading a log does not need it.

    if text.lstrip().startswith(("{", "[{", '["')):
        return ""
    words = []
    for block in MarkdownIt("commonmark").enable("table").parse(text[: 20 * length]):
        for span in block.children or ():
            if span.type in ("text", "code_inline"):
                words.append(span.content)
            elif not span.nesting:  # A line break, an image or a tag parts words. Emphasis and links do not.
                words.append(" ")
        words.append(" ")
    return shorten("".join(words), length)


def printable(text: str) -> str:
    """Replace control characters, other than the line break, so that users' text cannot drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
