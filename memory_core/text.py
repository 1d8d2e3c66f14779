"""Finding one text in another as a reader would: whole words, in any case or width."""

import re
import unicodedata
from functools import lru_cache

# Scripts written without spaces have no word boundaries to respect.
UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_WORD_CHARACTER = rf"[^\W_{UNSPACED}]"


@lru_cache(maxsize=8192)
def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=1024)
def _whole(phrase: str) -> re.Pattern[str]:
    before = rf"(?<!{_WORD_CHARACTER})" if re.match(_WORD_CHARACTER, phrase[0]) else ""
    after = rf"(?!{_WORD_CHARACTER})" if re.match(_WORD_CHARACTER, phrase[-1]) else ""
    # 12 is no more in 3.12 than it is in 2012.
    before += r"(?<!\d\.)" if phrase[0].isdigit() else ""
    after += r"(?!\.\d)" if phrase[-1].isdigit() else ""
    return re.compile(before + re.escape(phrase) + after)


def mentions(text: str, phrases: tuple[str, ...]) -> bool:
    """Whether any one of the phrases stands in the text."""
    folded = fold(text)
    return any(phrase in folded and _whole(phrase).search(folded) for phrase in map(fold, phrases) if phrase)


def well_formed(text: str) -> str:
    """The text without lone surrogates and NULs, which tokenizers and databases refuse."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")


def shorten(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Users' text must not drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
