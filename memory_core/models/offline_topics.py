"""What the stand-in takes a sentence to be about: everyday ways of saying the same thing, and whose thing it is."""

import re
from functools import lru_cache

from memory_core.terms import terms

INTRODUCTION = r"\bi(?:['’]?m| am) (?=(?-i:[A-Z][a-z]+)(?:[,.!]| and |$))|(?<=我)是(?=(?![一个])\w{2,3}(?:[，。！]|$))"
"""Usually gives a name, but "I'm French" has the same shape."""
_WORDINGS = {
    "name": r"\b(?:names?|named|(?<!\bi )called|call me|who am i)\b|名字|姓名|我是谁|(?<![帮给替]我)叫|" + INTRODUCTION,
    "home": r"\b(?:lives?|living|based in|(?:moved|relocated) to)\b|居住|(?<![记抓不])住|搬家?[到去]",
    "origin": r"(?:(?<=i'm )|(?<=i am )|(?<=am i )|(?<=come ))from\b|来自|老家",
    "job": r"\b(?:job|occupation|profession|work(?:s|ing)? (?:as|at|for)|for a living|(?<=do i )work)\b"
    r"|工作|职业|上班|是一名",
    "age": r"\b(?:age|how old|years? old)\b|年龄|多大|岁",
    "allergy": r"过敏",
    "favourite": r"\b(?:favou?rite|(?<!would )(?<!'d )likes?|loves?|enjoys?)\b|最?喜欢|最爱",
    "colour": r"\bcolor\b|颜色",
    "phone": r"\b(?:telephone|mobile)\b|电话|手机",
    "number": r"号码|编号|(?<=[单机话])号",
}
_TOPIC = re.compile("|".join(f"(?P<{topic}>{wording})" for topic, wording in _WORDINGS.items()), re.IGNORECASE)
_VAGUE = re.compile(
    r"\b(?:whats|anything|something|remember|recall|earlier|current(?:ly)?|still|told|mention(?:ed)?)\b"
    r"|[还来]着|还|有没有|有|东西|哪儿|告诉|知道|刚才|之前|说过",
    re.IGNORECASE,
)
_OTHERS = (
    r"wife|husband|partner|son|daughter|mother|mum|mom|father|dad|sister|brother|friend|boss|manager|colleague|dog|cat"
    r"|妻子|老婆|丈夫|老公|儿子|女儿|妈|爸|姐|妹|哥|弟|朋友|老板|同事|狗|猫"
)
_OWNER = re.compile(
    rf"\b(?:my|our) ([a-z]+)['’]s\b|(?<!with )(?<!and )\b(?:my|our|a) ({_OTHERS})\b"
    rf"|我(?:们|家|的|有一?[只个条])*({_OTHERS})",
    re.IGNORECASE,
)

ONE_PER_PERSON = ("name", "home", "origin", "job", "age")
PERSONAL = terms(" ".join(ONE_PER_PERSON))
GENERIC = terms("name number favourite preferred date time address id code")
"""These say little alone: an order number is not a phone number."""


@lru_cache(maxsize=16384)
def topics(text: str) -> frozenset[str]:
    return terms(_VAGUE.sub(" ", _TOPIC.sub(lambda match: f" {match.lastgroup} ", text)))


@lru_cache(maxsize=16384)
def owners(text: str) -> frozenset[str]:
    """Who or what, other than the speaker, the sentence is about."""
    return frozenset("".join(groups).lower() for groups in _OWNER.findall(text))
