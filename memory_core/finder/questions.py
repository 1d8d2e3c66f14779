"""The question for a found fact. It names the subject, as a user would, and none of the answer's words.

Questions are sent to a model, so they are in the conversation's language and not the reader's.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from memory_core.finder.log import WORD
from memory_core.finder.vocabulary import DETERMINERS, EMPTY_CHINESE, tells
from memory_core.text.matching import UNSPACED, fold

_RUN = re.compile(f"[{UNSPACED}]{{2,}}")
_OPENINGS = {
    "email": ("Which email did I give", "我给的邮箱是什么"),
    "path": ("Which link or path did I give", "我给的链接或路径是什么"),
    "date": ("Which date did I give", "我说的日期是哪天"),
    "time": ("What time did I give", "我说的是几点"),
    "amount": ("What amount did I give", "我说的金额是多少"),
    "address": ("What address did I give", "我给的地址是什么"),
    "code": ("Which ID or number did I give", "我给的编号是多少"),
    "name": ("Who did I say I am", "我叫什么名字"),
    "home": ("Where did I say I live", "我住在哪里"),
    "allergy": ("Which allergy did I mention", "我说过对什么过敏"),
    "number": ("What figure did I give", "我说的数字是多少"),
    "rule": ("What did I ask for or rule out", "我提过什么要求"),
    "proper": ("Which name or place did I give", "我说的名称或地点是什么"),
    "detail": ("What did I tell you", "我说过什么"),
}
SELF_EXPLANATORY = ("email", "address", "name", "home", "allergy", "rule")
"""These are asked for with no subject: a rule or an allergy must hold when nobody brings it up."""
_TOLD = {
    "code": ("ID or number", "编号"),
    "path": ("link or path", "链接或路径"),
    "email": ("email", "邮箱"),
    "address": ("address", "地址"),
    "date": ("date", "日期"),
    "proper": ("name or place", "名称或地点"),
    "detail": ("detail", "细节"),
}
TOLD_KINDS = tuple(_TOLD)
"""The surest first. Figures and times are left out, since they are soon out of date."""
_REUSED = {"path": ("link or path", "链接或路径"), "code": ("identifier", "编号"), "text": ("wording", "原文")}


def about_statement(kind: str, subject: Sequence[str], chinese: bool) -> str:
    opening = _OPENINGS[kind][chinese]
    quoted = [f"“{word}”" for word in subject]
    if chinese:
        return f"说到{'、'.join(quoted)}时，{opening}？" if subject else f"{opening}？"
    return f"{opening} when I spoke of {' and '.join(quoted)}?" if subject else f"{opening}?"


def about_reply(kind: str, subject: str, chinese: bool) -> str:
    if chinese:
        return f"说到“{subject}”时，你给的{_TOLD[kind][1]}是什么？"
    return f"Which {_TOLD[kind][0]} did you give me when we spoke of “{subject}”?"


def about_reuse(kind: str, given: int, used: int, chinese: bool) -> str:
    if chinese:
        return f"第 {used} 轮用到了第 {given} 轮的哪个{_REUSED[kind][1]}？"
    return f"Which {_REUSED[kind][0]} from turn {given} did the agent use in turn {used}?"


def subjects(text: str, place: int, answers: Sequence[str]) -> list[str]:
    """The words of a text that could name what stands at `place`, the likeliest first."""
    distances: dict[str, float] = {}

    def offer(word: str, start: int, noun: bool) -> None:
        distance = place - start - len(word) if start < place else 1.5 * (start - place)
        distances[word] = min((distance + 10) * (1 if noun else 3), distances.get(word, float("inf")))

    noun = False
    for word in WORD.finditer(text):
        if tells(word[0]) and (noun or not word[0].endswith("ly")):
            offer(re.sub("['’]s$", "", word[0]), word.start(), noun)
        noun = word[0].lower() in DETERMINERS or (noun and tells(word[0]) and text[word.end() : word.end() + 1] == " ")
    for run in _RUN.finditer(EMPTY_CHINESE.sub(lambda match: " " * len(match[0]), text)):
        offer(run[0][-6:] if run.start() < place else run[0][:6], run.start(), noun=True)
    return [word for word in sorted(distances, key=distances.__getitem__) if not gives_away(word, answers)]


def gives_away(question: str, answers: Sequence[str]) -> bool:
    """Whether the two share a word, in any of its forms."""
    return not _stems(question).isdisjoint(_stems(" ".join(answers)))


@lru_cache(maxsize=1024)
def _stems(text: str) -> set[str]:
    text = fold(text)
    words = re.findall(rf"[^\W\d_{UNSPACED}]+", text)
    pairs = {run[start : start + 2] for run in _RUN.findall(text) for start in range(len(run) - 1)}
    return {word.removesuffix("s")[:4] for word in words if tells(word)} | set(re.findall(r"\d+", text)) | pairs
