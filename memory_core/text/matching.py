"""Finds one text in another as a reader would: by whole words, in any letter case or character width."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from typing import TypeVar

Result = TypeVar("Result")

# Scripts written without spaces have no word boundaries to respect.
UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_WORD_CHARACTER = rf"[^\W_{UNSPACED}]"
_DIGITS, _UNITS = "零一二两三四五六七八九", "十百千万"
_TYPOGRAPHY = str.maketrans("‘’“”‐–", "''\"\"--")
_PADDING = re.compile(rf"(?<=[{UNSPACED}]) (?=[0-9a-z])|(?<=[0-9a-z]) (?=[{UNSPACED}])")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？；])|\n+")
_ESCAPED_CHARACTER = re.compile(r"\\+u([0-9a-fA-F]{4})")
_ESCAPED_SPACE = re.compile(r"\\+[nrt]?")


def cached_by_text(function: Callable[..., Result]) -> Callable[..., Result]:
    """Cache a function whose first argument is a text. Few long texts are kept, so that memory stays bounded."""
    short, long = lru_cache(maxsize=8192)(function), lru_cache(maxsize=32)(function)
    return wraps(function)(lambda text, *rest: (short if len(text) < 4000 else long)(text, *rest))


def sentences(text: str) -> list[str]:
    """Split English or Chinese text into sentences. A line break also ends one."""
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


@cached_by_text
def without_spacing(text: str) -> str:
    """Remove white space and JSON's escapes, so that a line is the same however it was indented or encoded."""
    if "\\" in text:
        text = _ESCAPED_SPACE.sub("", _ESCAPED_CHARACTER.sub(_unescaped, text))
    return "".join(text.split())


def _unescaped(escape: re.Match[str]) -> str:
    """Return the character that a JSON escape stands for, or nothing for half of a surrogate pair."""
    return chr(int(escape[1], 16)).encode(errors="ignore").decode()


@cached_by_text
def casefolded(text: str) -> str:
    """Casefold the text, give its characters their usual width, and collapse its white space."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@cached_by_text
def _comparable(text: str) -> str:
    """Even out what models restyle when they repeat text: case, quotes, hyphens and spaces in Chinese."""
    clauses = re.sub(r"(?<=[0-9])，(?=[0-9])", ", ", text)  # This comma never separates thousands.
    return _PADDING.sub("", casefolded(clauses).translate(_TYPOGRAPHY))


@lru_cache(maxsize=1024)
def _boundaries(phrase: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return the patterns that must match just before and just after the phrase for it to stand whole.

    They leave out the phrase itself, so that all phrases share a few patterns, which are slow to compile.
    """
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


def _contains_whole(text: str, phrase: str) -> bool:
    """Return whether the phrase is in the text, other than inside a longer word or number. Both are comparable."""
    start = text.find(phrase)
    while start >= 0:
        before, after = _boundaries(phrase)
        if before.match(text, start) and after.match(text, start + len(phrase)):
            return True
        start = text.find(phrase, start + 1)
    return False


def mentions(text: str, phrases: tuple[str, ...]) -> bool:
    """Return whether the text contains any of the phrases, as whole words and in any letter case."""
    return any(_contains_whole(_comparable(text), phrase) for phrase in map(_comparable, phrases) if phrase)


def mentioning(texts: Sequence[str]) -> Callable[[tuple[str, ...]], list[int]]:
    """Prepare texts for many searches.

    Return a function that takes phrases, and gives the indexes of the texts that mention any of them.
    """
    comparable = list(map(_comparable, texts))

    def search(phrases: tuple[str, ...]) -> list[int]:
        sought = [phrase for phrase in map(_comparable, phrases) if phrase]
        indexes = {
            index
            for phrase in sought
            for index, text in enumerate(comparable)
            if phrase in text and _contains_whole(text, phrase)
        }
        return sorted(indexes)

    return search
