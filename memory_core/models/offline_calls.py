"""How the stand-in calls tools: when the user's words ask for one and supply its arguments."""

import re
from typing import Any

from memory_core.models.offline_answers import ADDITION, clauses, is_question, memories_in
from memory_core.models.offline_topics import ONE_PER_PERSON, owners, topics
from memory_core.terms import content_words, sentences, terms

Call = tuple[str, dict[str, Any]]

_SETTING = re.compile(
    r"(?:\bset|\band|,) my ([\w ]+?) (?:preference )?to (.+?)(?=,? and (?:set )?my |, my |[.!]?$)"
    r"|把(?:我的)?(\w+?)(?:设为|设置为|设成)([^，。]+)",
    re.IGNORECASE,
)
_ABOUT_ME = re.compile(r"^(?:\w+,? ){0,3}?(?:i|my)\b|^(?:请记住[，：]?|其实|现在)?我", re.IGNORECASE)
_MY_ATTRIBUTE = re.compile(r"\bmy ([\w'’ ]+?) (?:is|are)\b|我的(\w+?)(?:是|叫|改)", re.IGNORECASE)
_CHANGE = re.compile(r"\b(now|actually|instead|no longer|any ?more|moved|changed)\b|现在|其实|改|不再|搬", re.I)
_GLOSSES = {
    "查": "look up",
    "用户": "user",
    "资料|账[户号]|my (?:account|profile)": "user details",
    "会话": "session",
    "状态": "state",
    "读": "read",
}


def plan_calls(text: str, tools: list[dict[str, Any]], system: str) -> list[Call]:
    by_parameters = {frozenset(_properties(tool)): tool["name"] for tool in tools}
    setter = by_parameters.get(frozenset({"name", "value"}))
    if setter and re.search(r"\bset my\b|设", text, re.IGNORECASE):
        found = (match for sentence in sentences(text) for match in _SETTING.findall(sentence))
        if calls := [(setter, {"name": (a or c).lower(), "value": b or d}) for a, b, c, d in found]:
            return calls
    if calls := [call for tool in tools if (call := _asked_for(text, tool))]:
        return calls
    if saver := by_parameters.get(frozenset({"topic", "fact"})):
        said = [clause for sentence in sentences(text) for clause in clauses(sentence)]
        facts = [fact for fact in said if _ABOUT_ME.match(fact) and terms(fact) and not is_question(fact)]
        return [(saver, {"topic": _topic(fact, system), "fact": fact}) for fact in facts]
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


def _topic(fact: str, system: str) -> str:
    """A changed fact takes the topic of the saved one that it most resembles, and so replaces it."""
    if attribute := _MY_ATTRIBUTE.search(fact):
        name = (attribute[1] or attribute[2]).lower()
        if name not in owners(fact):  # "My sister is ..." can be followed by any number of things.
            return name
    elif single := [topic for topic in ONE_PER_PERSON if topics(topic) <= topics(fact)]:
        return " ".join([*sorted(owners(fact)), *single])
    if _CHANGE.search(fact) and not ADDITION.search(fact):
        facts = [(name, old) for name, old in memories_in(system) if "User: " not in old]  # Not summaries.
        saved = [(name, old) for name, old in facts if owners(old) == owners(fact)]
        overlap, topic = max(((len(topics(old) & topics(fact)), name) for name, old in saved), default=(0, ""))
        if overlap:
            return topic
    return " ".join(content_words(fact)[:3])
