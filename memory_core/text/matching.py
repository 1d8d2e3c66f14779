"""Finding one text in another as a reader would: whole words, in any case or width."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache, wraps

# Scripts written without spaces have no word boundaries to respect.
UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_WORD_CHARACTER = rf"[^\W_{UNSPACED}]"
_DIGITS, _UNITS = "零一二两三四五六七八九", "十百千万"
_TYPOGRAPHY = str.maketrans("‘’“”‐–", "''\"\"--")
_PADDING = re.compile(rf"(?<=[{UNSPACED}]) (?=[0-9a-z])|(?<=[0-9a-z]) (?=[{UNSPACED}])")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？；])|\n+")
_ESCAPED = re.compile(r"\\+u([0-9a-fA-F]{4})")
_LAYOUT = re.compile(r"\\+[nrt]?")


def _remembered(function: Callable[[str], str]) -> Callable[[str], str]:
    """Few long texts are kept, or every large result and pasted log would stay in memory."""
    short, long = lru_cache(maxsize=8192)(function), lru_cache(maxsize=32)(function)
    return wraps(function)(lambda text: short(text) if len(text) < 4000 else long(text))


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


@_remembered
def squeezed(text: str) -> str:
    """Without white space or JSON's escapes, so that a line is the same however it was indented or encoded."""
    if "\\" in text:
        text = _LAYOUT.sub("", _ESCAPED.sub(_unescaped, text))
    return "".join(text.split())


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)).encode(errors="ignore").decode()


@_remembered
def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@_remembered
def _comparable(text: str) -> str:
    """Models restyle what they repeat: curly quotes, other hyphens, spaces around numbers in Chinese."""
    clauses = re.sub(r"(?<=[0-9])，(?=[0-9])", ", ", text)  # This comma never separates thousands.
    return _PADDING.sub("", fold(clauses).translate(_TYPOGRAPHY))


@lru_cache(maxsize=1024)
def _ends(phrase: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What must hold just before and just after the phrase. Phrases share these few, which are slow to compile."""
    before = rf"(?<!{_WORD_CHARACTER})" if re.match(_WORD_CHARACTER, phrase[0]) else ""
    after = rf"(?!{_WORD_CHARACTER})" if re.match(_WORD_CHARACTER, phrase[-1]) else ""
    # 12 is no more in 3.12 than it is in 2012.
    before += r"(?<!\d\.)" if phrase[0].isdigit() else ""
    after += r"(?!\.\d)" if phrase[-1].isdigit() else ""
    # Nor is 200 in 1,200 or in 200,000.
    before += r"(?<!\d,)" if re.match(r"\d{3}(?!\d)", phrase) else ""
    after += r"(?!,\d{3}(?!\d))" if re.search(r"(?<!\d)\d{1,3}$", phrase) else ""
    # Nor is 三天 in 十三天, though 十点 is in 周五十点, where 五 names the weekday.
    before += f"(?<![{_UNITS}])" if phrase[0] in _DIGITS + _UNITS else ""
    before += f"(?<!(?<![周期拜])[{_DIGITS}])" if phrase[0] in _UNITS else ""
    after += f"(?![{_DIGITS}{_UNITS}])" if not phrase.strip(_DIGITS + _UNITS) else ""
    return re.compile(before), re.compile(after)


def _stands_in(comparable: str, phrase: str) -> bool:
    (before, after), at = _ends(phrase), comparable.find(phrase)
    while at >= 0 and not (before.match(comparable, at) and after.match(comparable, at + len(phrase))):
        at = comparable.find(phrase, at + 1)
    return at >= 0


def mentions(text: str, phrases: tuple[str, ...]) -> bool:
    """Whether any one of the phrases stands in the text."""
    return any(_stands_in(_comparable(text), phrase) for phrase in map(_comparable, phrases) if phrase)


def mentioning(texts: Sequence[str]) -> Callable[[tuple[str, ...]], list[int]]:
    """For many searches of the same texts. Each gives the places of those that mention one of its phrases."""
    comparable = list(map(_comparable, texts))

    def search(phrases: tuple[str, ...]) -> list[int]:
        sought = [phrase for phrase in map(_comparable, phrases) if phrase]
        return sorted({n for p in sought for n, text in enumerate(comparable) if p in text and _stands_in(text, p)})

    return search
