"""Splitting English and Chinese text into the terms worth matching on."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
"""Japanese and Chinese, which put no spaces between words."""
_WORD = re.compile(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about actually again all also am an and any are as at be been but by can could d did do does don
        for from had has have he hello her hi his how i if in is it its just know ll m many me much my no not
        now of ok on or our please re remind s say said she should so t tell than thanks that the their them
        then there they this to too us ve was we were what when where which who why will with would yes you
        your""",
    )
)
_CHINESE_FILLER = re.compile(r"什么|多少|怎么|哪里|哪个|我们|现在|记得|[我你的了吗呢吧啊是在和对哪几请也]")


def is_chinese(text: str) -> bool:
    return re.search(f"[{UNSPACED}]", text) is not None


def content_words(text: str) -> list[str]:
    """The words that carry meaning. Chinese, having no spaces, comes as runs between filler words."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return [word for word in _WORD.findall(_CHINESE_FILLER.sub(" ", folded)) if word not in _FILLER]


@lru_cache(maxsize=16384)
def terms(text: str) -> frozenset[str]:
    stemmer = Stemmer.Stemmer("english", 0)
    found: set[str] = set()
    for word in content_words(text):
        if is_chinese(word):
            found.update(word[start : start + 2] for start in range(max(len(word) - 1, 1)))
        else:
            # Six letters join what stemming leaves apart, such as allergy and allergic.
            found.add(stemmer.stemWord(word)[:6] if word.isalpha() else word)
    return frozenset(found)
