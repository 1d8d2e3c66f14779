"""How the stand-in decides to call Chat's tools, by patterns in the user's words."""

import re
from typing import Any
from zlib import crc32

from memory_core.lab.stand_in.summarising import is_question
from memory_core.middleware.words import content_words, terms
from memory_core.text.language import N_, _
from memory_core.text.matching import casefolded, sentences

_Call = tuple[str, dict[str, Any]]

CHARACTERS_READ = 2000
"""Only this many characters of a message are searched for a request to use a tool."""
MOST_CALLS = 8
_SETTING = re.compile(
    r"(?:\bset|\band|,) my ([\w ]+?) (?:preference )?to (.+?)(?=,? and (?:set )?my |, my |[.!]?$)"
    r"|把(?:我的)?(\w+?)(?:设为|设置为|设成)([^，。]+)",
    re.IGNORECASE,
)
_ABOUT_ME = re.compile(r"^(?:\w+,? ){0,3}?(?:i|my)\b|^(?:请记住[，：]?|其实|现在)?我", re.IGNORECASE)
_CLAUSE = re.compile(r",? (?:and|but) (?=(?:I|i|my)\b)|(?<=[^，]{4})，(?=我)")
# Only these say beyond doubt which single thing they give a value for.
_SINGLE_VALUE_TOPICS = {
    r"\b[Mm]y name is (?:now )?[A-Z]|我的名字(?:[是叫]|改[成为])": "name",
    r"\b[Ii](?: now| just|['’]ve| have)* (?:live in|moved to) [A-Z]|^我(?:现在)?(?:住在|搬到)": "home",
    r"\b[Ii](?:['’]m| am)(?: now)? \d+ years old|^我今年\d+岁": "age",
    r"\b[Mm]y (?:new )?(email|phone|address|birthday|budget)(?: number| address)? is (?:now )?\S*[\d@]": r"\1",
    r"\b[Mm]y favou?rite (\w+) is (?!not\b|also\b)": r"favourite \1",
    r"^我的(邮箱|电话|手机号|地址|生日|预算)(?:是|改[成为])": r"\1",
}
_TOPICS = (N_("name"), N_("home"), N_("age"), N_("email"), N_("phone"), N_("address"), N_("birthday"), N_("budget"))
_POLITE_OPENING = r"(?:\s|,|please|now|(?:can|could|would|will) you|请|帮我|你能|麻烦)*"
_TOOL_WORDS = {
    "查": "look up",
    "用户": "user",
    "资料|账[户号]|my (?:account|profile)": "user details",
    "会话": "session",
    "状态": "state",
    "读": "read",
}


def plan_calls(text: str, tools: list[dict[str, Any]]) -> list[_Call]:
    """Return the tool calls that the user's words ask for and supply the arguments of.

    The tools that set a preference and save a memory are recognised by their parameters, and the others by their names.
    """
    text = text[:CHARACTERS_READ] if tools else ""
    by_parameters = {frozenset(_properties(tool)): tool["name"] for tool in tools}
    setter = by_parameters.get(frozenset({"name", "value"}))
    if setter and (settings := _settings_in(text)):
        return [(setter, {"name": name, "value": value}) for name, value in settings]
    if calls := [call for tool in tools if (call := _asked_for(text, tool))]:
        return calls
    if saver := by_parameters.get(frozenset({"topic", "fact"})):
        return [(saver, {"topic": _topic(fact), "fact": fact}) for fact in _facts_about_the_user(text)]
    return []


def _settings_in(text: str) -> list[tuple[str, str]]:
    """Return the name and value of each preference that the user asks to set."""
    if not re.search(r"\bset my\b|设", text, re.IGNORECASE):
        return []
    matches = (match for sentence in sentences(text) for match in _SETTING.findall(sentence))
    return [((name or name_zh).lower(), value or value_zh) for name, value, name_zh, value_zh in matches]


def _facts_about_the_user(text: str) -> list[str]:
    """Return the clauses in which users state something about themselves."""
    statements = [sentence for sentence in sentences(text) if not is_question(sentence)]
    clauses = [clause for sentence in statements for clause in _CLAUSE.split(sentence)]
    return [clause for clause in clauses if _ABOUT_ME.match(clause) and terms(clause)][:MOST_CALLS]


def _properties(tool: dict[str, Any]) -> dict[str, Any]:
    """Return a tool's parameters by name, or nothing if its schema is malformed."""
    properties = (tool.get("parameters") or {}).get("properties")
    return properties if isinstance(properties, dict) else {}


def _asked_for(text: str, tool: dict[str, Any]) -> _Call | None:
    """Return a call of the tool if one sentence asks for it. Its arguments are the quoted or numbered values."""
    if not any(_requests_tool(sentence, tool["name"]) for sentence in sentences(text)):
        return None
    values = [
        quoted or numbered for quoted, numbered in re.findall(r'["“]([^"”]+)["”]|([\w-]*\d[\w-]*)', text, re.ASCII)
    ]
    required = (tool.get("parameters") or {}).get("required") or []
    if len(values) < len(required):
        return None
    return tool["name"], dict(zip(required, values, strict=False))


def _requests_tool(sentence: str, tool_name: str) -> bool:
    """Tell whether a sentence orders what a tool's name says, or asks about the thing that it names."""
    for pattern, english in _TOOL_WORDS.items():
        sentence = re.sub(pattern, f" {english} ", sentence, flags=re.IGNORECASE)
    verb, _underscore, subject = tool_name.partition("_")
    name_terms, sentence_terms = terms(tool_name), terms(sentence)
    is_an_order = re.match(rf"{_POLITE_OPENING}{re.escape(verb)}\b", sentence, re.IGNORECASE) is not None
    if is_an_order and 3 * len(name_terms & sentence_terms) >= 2 * len(name_terms):
        return True
    return is_question(sentence) and len(terms(subject)) > 1 and terms(subject) <= sentence_terms


def _topic(fact: str) -> str:
    """Choose the topic to save a fact under.

    Saving under a topic replaces what it held, so only a fact with a single value, such as a name, gets a shared topic.
    Any other gets a topic that is its alone.
    """
    for pattern, topic in _SINGLE_VALUE_TOPICS.items():
        if match := re.search(pattern, fact):
            return match.expand(topic)
    # A fact that is taken back in its own words gets the same topic, and so replaces the first.
    statement = re.sub(r"no longer |不再|[.!。！]+$", "", casefolded(fact))
    first_words, checksum = " ".join(content_words(statement)[:3]), crc32(statement.encode(errors="replace"))
    return f"{first_words[:30]} ({checksum % 16**4:04x})"


def topic_words(topic: str) -> str:
    """Return a memory's topic as the page shows it. A topic that is one fact's alone adds nothing, so it gives ""."""
    if topic.startswith("favourite "):
        return _("favourite {thing}", thing=topic.partition(" ")[2])
    if topic in _TOPICS:
        return _(topic)
    return "" if re.search(r"\([0-9a-f]{4}\)$", topic) else topic
