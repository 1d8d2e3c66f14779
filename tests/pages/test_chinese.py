import html
import json
import re

import pytest

from memory_core.lab.report.story import STEPS
from memory_core.lab.ui.chat.panel import TABS as PANELS
from memory_core.lab.ui.compare_tabs import TABS
from memory_core.logs.source import NAMES, bundled

ENGLISH = re.compile(r"[A-Za-z]{2,},?(?: [A-Za-z']+,?)* [a-z]{2,}")
TITLES = "|".join(re.escape(bundled(name).title) for name in NAMES)
SENT_TO_THE_MODEL = "Here is a summary of the conversation to date"
SHORT = {
    "title": "储物柜",
    "turns": [{"user": "我的储物柜是 4821 号。"}, {"user": "今天天气不错。"}],
    "facts": [{"ask": "我的储物柜是几号？", "expect": "4821"}],
}


def shown(page):
    """All but code, and what is quoted from a request."""
    texts = []
    for element in page.app:
        proto = getattr(element, "proto", None)
        texts += [getattr(proto, field, "") for field in ("label", "help", "placeholder")]
        texts += [option for option in getattr(proto, "options", ()) if isinstance(option, str)]
        if element.type in ("html", "markdown", "caption"):
            hidden = r'<(style|script)>.*?</\1>|<details class="ml-tool">.*?</details>|<[^>]+>'
            texts.append(re.sub(hidden, "\n", proto.body, flags=re.S))
            texts += re.findall(r'(?:alt|data-tip)="(.*?)"', proto.body)
        if element.type == "plotly_chart":
            spec = json.dumps(json.loads(proto.spec), ensure_ascii=False)
            texts += re.findall(r'"(?:text|name|hovertemplate)": "(.*?)"', spec)
    return html.unescape("\n".join(text for text in texts if isinstance(text, str)))


@pytest.mark.parametrize(
    ("name", "views"),
    [
        ("chat", [{"panel": panel} for panel in PANELS]),
        ("compare", [{"tab": tab} for tab in TABS]),
        ("tune", [{}]),
        ("your_chats", [{}]),
        ("walkthrough", [{"step": str(step)} for step in range(1, len(STEPS) + 1)]),
    ],
)
def test_no_page_shows_an_english_phrase(open_page, uploaded, name, views):
    link = {"lang": "zh"}
    if name == "tune":  # A sweep of a bundled script is slow.
        link["script"] = uploaded("short.json", json.dumps(SHORT))
    page = open_page(name, **link).after_jobs()
    english = set()
    for view in views:
        text = shown(page.goto(**view))
        assert len(re.findall("[一-鿿]", text)) > 100
        phrases = ENGLISH.findall(re.sub(f"{TITLES}|{SENT_TO_THE_MODEL}|memory-lab export.*", "", text))
        english |= set(phrases)
    assert not english, english
