"""How the stand-in calls tools: when the user's words ask for one and supply its arguments."""

import re
from typing import Any
from zlib import crc32

from memory_core.lab.models.offline_request import is_question
from memory_core.middleware.words import content_words, sentences, terms
from memory_core.text.matching import fold

Call = tuple[str, dict[str, Any]]

READ = 2000
"""The characters of a message that can ask for a tool."""
MOST_CALLS = 8
_SETTING = re.compile(
    r"(?:\bset|\band|,) my ([\w ]+?) (?:preference )?to (.+?)(?=,? and (?:set )?my |, my |[.!]?$)"
    r"|把(?:我的)?(\w+?)(?:设为|设置为|设成)([^，。]+)",
    re.IGNORECASE,
)
_ABOUT_ME = re.compile(r"^(?:\w+,? ){0,3}?(?:i|my)\b|^(?:请记住[，：]?|其实|现在)?我", re.IGNORECASE)
_CLAUSE = re.compile(r",? (?:and|but) (?=(?:I|i|my)\b)|(?<=[^，]{4})，(?=我)")
# Only these say beyond doubt which single thing they give a value for.
_ONE_VALUE = {
    r"\b[Mm]y name is (?:now )?[A-Z]|我的名字(?:[是叫]|改[成为])": "name",
    r"\b[Ii](?: now| just|['’]ve| have)* (?:live in|moved to) [A-Z]|^我(?:现在)?(?:住在|搬到)": "home",
    r"\b[Ii](?:['’]m| am)(?: now)? \d+ years old|^我今年\d+岁": "age",
    r"\b[Mm]y (?:new )?(email|phone|address|birthday|budget)(?: number| address)? is (?:now )?\S*[\d@]": r"\1",
    r"\b[Mm]y favou?rite (\w+) is (?!not\b|also\b)": r"favourite \1",
    r"^我的(邮箱|电话|手机号|地址|生日|预算)(?:是|改[成为])": r"\1",
}
_GLOSSES = {
    "查": "look up",
    "用户": "user",
    "资料|账[户号]|my (?:account|profile)": "user details",
    "会话": "session",
    "状态": "state",
    "读": "read",
}


def plan_calls(text: str, tools: list[dict[str, Any]]) -> list[Call]:
    text = text[:READ] if tools else ""
    by_parameters = {frozenset(_properties(tool)): tool["name"] for tool in tools}
    setter = by_parameters.get(frozenset({"name", "value"}))
    if setter and re.search(r"\bset my\b|设", text, re.IGNORECASE):
        found = (match for sentence in sentences(text) for match in _SETTING.findall(sentence))
        if calls := [(setter, {"name": (a or c).lower(), "value": b or d}) for a, b, c, d in found]:
            return calls
    if calls := [call for tool in tools if (call := _asked_for(text, tool))]:
        return calls
    if saver := by_parameters.get(frozenset({"topic", "fact"})):
        said = [
            clause for sentence in sentences(text) for clause in _CLAUSE.split(sentence) if not is_question(sentence)
        ]
        facts = [fact for fact in said if _ABOUT_ME.match(fact) and terms(fact)][:MOST_CALLS]
        return [(saver, {"topic": _topic(fact), "fact": fact}) for fact in facts]
    return []


def _properties(tool: dict[str, Any]) -> dict[str, Any]:
    properties = (tool.get("parameters") or {}).get("properties")
    return properties if isinstance(properties, dict) else {}


def _asked_for(text: str, tool: dict[str, Any]) -> Call | None:
    """A tool is asked for by the words of its name. Its arguments are the quoted or numbered values."""
    glossed = " ".join([text, *(english for words, english in _GLOSSES.items() if re.search(words, text, re.I))])
    name = terms(tool["name"])
    shared = name & terms(glossed)
    if not name or len(shared) < min(len(name), 2) or 3 * len(shared) < 2 * len(name):
        return None
    values = [a or b for a, b in re.findall(r'["“]([^"”]+)["”]|([\w-]*\d[\w-]*)', text, re.ASCII)]
    required = (tool.get("parameters") or {}).get("required") or []
    if len(values) < len(required):
        return None
    return tool["name"], dict(zip(required, values, strict=False))


def _topic(fact: str) -> str:
    """Saving under a topic replaces what it held, so any other fact gets a topic that is its alone."""
    for pattern, topic in _ONE_VALUE.items():
        if match := re.search(pattern, fact):
            return match.expand(topic)
    same = re.sub(r"no longer |不再|[.!。！]+$", "", fold(fact))  # Taking a fact back in its own words replaces it.
    return f"{' '.join(content_words(same)[:3])[:30]} ({crc32(same.encode(errors='replace')) % 16**4:04x})"
