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
    """Shorten a message to its words, without blocks of code or the marks of headings, lists, tables and bold.

    Tags, addresses and underscores stay as they were typed, since they may be what the message is about. JSON gives "".
    """
    from markdown_it import MarkdownIt  # Slow to import, and reading a log does not need it.

    if text.lstrip().startswith(("{", "[{", '["')):
        return ""
    words = []
    parser = MarkdownIt("zero").enable(["heading", "list", "blockquote", "table", "fence", "emphasis", "backticks"])
    for block in parser.parse(text[: 20 * length]):
        for span in block.children or ():
            words.append(span.markup if span.markup.startswith("_") else span.content)
        words.append(" ")
    return shorten("".join(words), length)


def printable(text: str) -> str:
    """Replace control characters, other than the line break, so that users' text cannot drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
