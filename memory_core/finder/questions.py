"""Writes the question for a found fact. It names the subject, as a user would, and none of the answer's words.

Questions are sent to a model, so they are in the conversation's language and not the reader's.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from memory_core.finder.passages import WORD
from memory_core.text.matching import UNSPACED, casefolded

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
DAYS = "monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun"
DETERMINERS = frozenset({"a", "an", "the", "my", "our", "his", "her", "their", "this", "some", "your"})
_GRAMMAR = """
a about above across after again against ago all almost along already also although always am among an and another any
anybody anyone anything anyway anywhere are around as at away back be because been before behind being below between
both but by can cannot could did do does doing done down during due each either else enough even ever every everyone
everything few for from further had has have having he her here hers herself him himself his how however i if in
inside instead into is it its itself just least less many may me might mine more most much must my myself near neither
never next no nobody none nor not nothing now of off often on once one ones only onto or other others otherwise our
ours ourselves out outside over own per quite rather same several shall she should since so some somebody someone
something sometimes somewhere soon still such than that the their theirs them themselves then there these they this
those though through till to together too toward towards under unless until up upon us very via was we were what
whatever when whenever where whether which while who whole whom whose why will with within without would yes yet you
your yours yourself im ive id dont cant wont didnt doesnt isnt thats its whats theres
"""
_SMALL_TALK = """
able absolutely actually afraid ah ahead agree alright amazing apologize appreciate argh ask asked assist assistance
awesome bad beautiful believe best better big bit btw bye call called came chance change changed check cheers come
comes coming confirm cool correct correction couple course currently day days dear definitely details different
earlier easy especially exactly excited fact fantastic feel feeling feels felt find fine first forget forgot found fun
gave get gets getting give given glad go goes going gone gonna good got gotta great guess haha hang happen happened
happy hard hear hello help helpful hey hi hmm honestly hope hoping huge idea important incredible information
interested issue issues keep kind kinda know last lately later leave left let like likely little lol long look looked
looking looks lot lots love loved lovely made make makes making matter maybe mean means meant mention mentioned mind
moment month months move moved need needed needs new nice note oh ok okay old oops option options part people perfect
perhaps please pls point possible prefer pretty probably problem proceed provide put question questions quick real
really reason recent recently remember right said saw say says second see seem seems seen set share show sorry sort
sounds special spoke start started stuff super supposed sure take taken takes taking talk tell thank thanks thing
things think thinking thought time times today told tomorrow tonight took totally tried true truly try trying two
three ugh understand unfortunately use used using wait wanna want wanted wants way ways week weekend weeks well went
wish wonderful wondering worry wow wrong yeah year years yep yesterday
"""
_FILLER = frozenset(f"{_GRAMMAR} {_SMALL_TALK} {DAYS} {' '.join(MONTHS).lower()}".split())
CHINESE_FILLER = re.compile(
    "你好|您好|谢谢|麻烦|请问|帮我|给我|我们|你们|他们|咱们|这个|那个|这样|那样|这么|那么|一下|一个|一些|"
    "一点|一共|什么|怎么|多少|可以|需要|应该|已经|还是|还有|就是|但是|不过|然后|因为|所以|如果|现在|刚才|"
    "其实|对了|不对|等下|另外|大概|好像|左右|改成|改为|改到|换成|换到|不要|不能|不用|必须|一定|一律|以后|"
    "记住|记得|知道|告诉|觉得|没有|"
    "[我你您他她它的了吗呢吧啊呀哦嗯哈啦是在和与就都也还把被给让跟从到于为对按有要想"
    "能请这那不没别很挺太再又先刚才说去来叫个]"
)


def is_content_word(word: str) -> bool:
    """Return whether a word says something about the topic, unlike grammar, small talk and the names of dates."""
    word = word.casefold().replace("’", "'")
    return len(word) > 2 and not word.endswith("n't") and word.partition("'")[0] not in _FILLER


_CHINESE_RUN = re.compile(f"[{UNSPACED}]{{2,}}")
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
"""How the question about each kind of stated value opens, in English and in Chinese."""
SELF_EXPLANATORY = ("email", "address", "name", "home", "allergy", "rule")
"""The kinds that are asked for with no subject: a rule or an allergy must hold when nobody brings it up."""
_TOLD = {
    "code": ("ID or number", "编号"),
    "path": ("link or path", "链接或路径"),
    "email": ("email", "邮箱"),
    "address": ("address", "地址"),
    "date": ("date", "日期"),
    "proper": ("name or place", "名称或地点"),
    "detail": ("detail", "细节"),
}
"""What a question calls each kind of value in a reply, in English and in Chinese."""
TOLD_KINDS = tuple(_TOLD)
"""The kinds of value to look for in replies, surest first. Figures and times are soon out of date."""
_REUSED = {"path": ("link or path", "链接或路径"), "code": ("identifier", "编号"), "text": ("wording", "原文")}
"""What a question calls each kind of reused value, in English and in Chinese."""


def question_about_statement(kind: str, subject: Sequence[str], chinese: bool) -> str:
    """Write the question about a value of this kind that the user stated, naming these subject words."""
    opening = _OPENINGS[kind][chinese]
    quoted = [f"“{word}”" for word in subject]
    if chinese:
        return f"说到{'、'.join(quoted)}时，{opening}？" if subject else f"{opening}？"
    return f"{opening} when I spoke of {' and '.join(quoted)}?" if subject else f"{opening}?"


def question_about_reply(kind: str, subject: str, chinese: bool) -> str:
    """Write the question about a value of this kind that the agent told the user."""
    if chinese:
        return f"说到“{subject}”时，你给的{_TOLD[kind][1]}是什么？"
    return f"Which {_TOLD[kind][0]} did you give me when we spoke of “{subject}”?"


def question_about_reuse(kind: str, given: int, used: int, chinese: bool) -> str:
    """Write the question about a value that appeared in turn `given`, and that the agent used in turn `used`."""
    if chinese:
        return f"第 {used} 轮用到了第 {given} 轮的哪个{_REUSED[kind][1]}？"
    return f"Which {_REUSED[kind][0]} from turn {given} did the agent use in turn {used}?"


def subjects(text: str, place: int, answers: Sequence[str]) -> list[str]:
    """Return the words that could say what a value is about, the likeliest first.

    Args:
        text: The text to take the words from.
        place: Where the value starts in the text. Nearer words, earlier words and nouns are likelier.
        answers: The value's spellings. A word that would give one away is left out.
    """
    distances: dict[str, float] = {}

    def consider(word: str, start: int, is_noun: bool) -> None:
        """Note a word's distance from the value. Words after it, and words that are no nouns, count as further away."""
        distance = place - start - len(word) if start < place else 1.5 * (start - place)
        weighted = (distance + 10) * (1 if is_noun else 3)
        distances[word] = min(weighted, distances.get(word, weighted))

    in_noun_phrase = False
    for match in WORD.finditer(text):
        word, has_content = match[0], is_content_word(match[0])
        if has_content and (in_noun_phrase or not word.endswith("ly")):
            consider(re.sub("['’]s$", "", word), match.start(), in_noun_phrase)
        phrase_goes_on = in_noun_phrase and has_content and text.startswith(" ", match.end())
        in_noun_phrase = word.lower() in DETERMINERS or phrase_goes_on
    without_filler = CHINESE_FILLER.sub(lambda match: " " * len(match[0]), text)
    for run in _CHINESE_RUN.finditer(without_filler):
        consider(run[0][-6:] if run.start() < place else run[0][:6], run.start(), is_noun=True)
    return [word for word in sorted(distances, key=distances.__getitem__) if not gives_away(word, answers)]


def gives_away(question: str, answers: Sequence[str]) -> bool:
    """Return whether the question shares a word with any answer, in any of that word's forms."""
    return not _stems(question).isdisjoint(_stems(" ".join(answers)))


@lru_cache(maxsize=1024)
def _stems(text: str) -> set[str]:
    """Return the first four letters of each content word, each number, and each pair of Chinese characters."""
    text = casefolded(text)
    words = re.findall(rf"[^\W\d_{UNSPACED}]+", text)
    pairs = {run[start : start + 2] for run in _CHINESE_RUN.findall(text) for start in range(len(run) - 1)}
    return (
        {word.removesuffix("s")[:4] for word in words if is_content_word(word)} | set(re.findall(r"\d+", text)) | pairs
    )
