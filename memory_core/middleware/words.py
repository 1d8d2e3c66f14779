"""Splitting English and Chinese text into the terms worth matching on."""

import re
import unicodedata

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
    """Tell whether the text has any Chinese or Japanese characters."""
    return not text.isascii() and re.search(f"[{UNSPACED}]", text) is not None


def content_words(text: str) -> list[str]:
    """Return the words that carry meaning. Chinese, having no spaces, comes as runs between filler words."""
    normalised = unicodedata.normalize("NFKC", text).casefold()
    return [word for word in _WORD.findall(_CHINESE_FILLER.sub(" ", normalised)) if word not in _FILLER]


def terms_by_word(text: str) -> list[tuple[str, ...]]:
    """Return the terms of each content word, in order: its English stem, or its pairs of Chinese characters."""
    stemmer = Stemmer.Stemmer("english", 0)  # With no cache, since users' words must not stay in memory.

    def terms_of(word: str) -> tuple[str, ...]:
        if is_chinese(word):
            return tuple(sorted({word[start : start + 2] for start in range(max(len(word) - 1, 1))}))
        # Six letters join what stemming leaves apart, such as allergy and allergic.
        return (stemmer.stemWord(word)[:6] if word.isalpha() else word,)

    words = content_words(text)
    terms_for = {word: terms_of(word) for word in set(words)}
    return [terms_for[word] for word in words]


def terms(text: str) -> frozenset[str]:
    """Return all the terms in a text."""
    return frozenset().union(*terms_by_word(text))
