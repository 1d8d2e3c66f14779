from html.parser import HTMLParser

import pytest

from memory_core.lab.report.chat_view import Author
from memory_core.lab.report.markup import piece
from memory_core.records.record import Message

MODEL = Author(style="markdown")


def drawn(role, text, **options):
    """The tags inside the message, and the attributes of all."""
    tags, attributes = set(), set()

    class Parser(HTMLParser):
        def handle_starttag(self, tag, found):
            tags.add(tag)
            attributes.update(name for name, value in found)

    Parser().feed(piece("messages", [Message(role=role, text=text, tokens=0)], **options))
    return tags - {"div", "p", "br"}, attributes - {"class", "tabindex"}


def test_a_models_markdown_is_rendered_and_a_users_is_not():
    text = "**Bold** `code`\n\n- one\n\n| a |\n|---|\n| b |"
    assert drawn("assistant", text, author=MODEL)[0] >= {"strong", "code", "li", "td"}
    assert drawn("user", text, author=MODEL) == drawn("assistant", text) == (set(), set())


@pytest.mark.parametrize(
    "text",
    [
        "![x](http://127.0.0.1:9/a.png)",
        "![x][r]\n\n[r]: http://127.0.0.1:9/a.png",
        "[x](javascript:alert(1)) [y](http://127.0.0.1:9)",
        "<http://127.0.0.1:9> http://127.0.0.1:9",
        "<img src=http://127.0.0.1:9/b.png onerror=alert(1)>",
        "<style>*{display:none}</style>\n\n<script>1</script>",
        "&lt;b&gt;x&lt;/b&gt;",
    ],
)
def test_no_image_link_or_html_in_a_reply_takes_effect(text):
    assert drawn("assistant", text, author=MODEL) == (set(), set())
