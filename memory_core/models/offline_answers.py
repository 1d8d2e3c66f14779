"""How the stand-in answers: by quoting the best matching statement in the request."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from langchain_core.messages import BaseMessage

from memory_core.clean_text import shorten
from memory_core.matching import mentions
from memory_core.models.offline_topics import GENERIC, INTRODUCTION, PERSONAL, owners, topics
from memory_core.terms import is_chinese, sentences

_QUESTION = re.compile(
    r"[?？]\s*$|^(?:please )?(?:remind|tell) me\b|什么|多少|哪(?!怕)|吗|是谁|几[岁点号]"
    r"|^(?:whats?|who|where|when|which|why|how|(?:do|did|am|can) (?:i|you)|is my)\b(?!.*[.!]$)"
    r"|^(?:what|who|where|when|which|why|how)(?:['’]s| is| are| was| do| does| did)\b",
    re.IGNORECASE,
)
_LABEL = re.compile(r"^(- |I found this: “|我找到了这句：“)+|”$")
_SPEAKER = re.compile(r"(?:^|(?<=\s))(User|Assistant|Tool|Call): ")
_MEMORY = re.compile(r"^- \[(.+?)\] (.+)$", re.MULTILINE)
_CORRECTION = re.compile(
    r"\b(actually|correction|instead|no longer|make that|changed|i meant)\b|其实|不对|改|不再", re.I
)
_REFERS_BACK = re.compile(
    r"^(?:(?:actually|sorry|no|oops|wait|correction)\W+)+(?:it|that|make (?:it|that)|i meant)\b"
    r"|^(?:make that|i meant)\b"
    r"|^(?:(?:不对|其实|抱歉|说错了)\W*)+(?:应该|是|改)|^改[成为到]",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:i|my|me)\b|我", re.IGNORECASE)
_AND_ASKS = re.compile(r",? and (?=(?:what|who|where|when|which|how)\b)", re.IGNORECASE)
_STATE_LINE = re.compile(r"^- (?:[a-z][\w ]*|preferred .+|.+ \(business context\)): .*$", re.MULTILINE)
_JSON_FIELD = re.compile(r'"([^"]+)":\s*("[^"]*"|[\w.-]+)')
# What a question asks for, and the shape that its answer has.
_SHAPES = {
    r"\b(?:how (?:much|many|old|long)|number|code|id|when|date|time|address|budget|price)\b|多少|几|号|哪天": r"\d",
    r"\b(?:who|where|which)\b": r"(?<=[a-z,] )[A-Z][a-z]",
}
ADDITION = re.compile(r"\b(?:also|too|as well)\b|还|也", re.IGNORECASE)
NOTED = ("Noted.", "记下了。")
FOUND = ("I found this: “{}”", "我找到了这句：“{}”")
UNKNOWN = ("I can't find that in what I was sent.", "我收到的内容里找不到这个。")


@dataclass(frozen=True)
class _Statement:
    text: str
    speaker: str
    topics: frozenset[str]
    owners: frozenset[str]
    around: frozenset[str]
    """The topics of its whole message."""

    @property
    def first_hand(self) -> bool:
        return self.speaker in ("User", "Tool")


def is_question(sentence: str) -> bool:
    return _QUESTION.search(sentence) is not None


def is_receipt(sentence: str) -> bool:
    """A tool saying that it saved something names the subject without telling anything about it."""
    return sentence.startswith("Saved ")


def memories_in(system: str) -> list[tuple[str, str]]:
    """The topic and text of each long-term memory in a system prompt."""
    return _MEMORY.findall(system)


def answer(text: str, earlier: list[BaseMessage]) -> str:
    language = is_chinese(text)
    questions = [part for sentence in sentences(text) if is_question(sentence) for part in _AND_ASKS.split(sentence)]
    if not questions:
        return NOTED[language]
    statements = _oldest_first(earlier, text)
    quoted = dict.fromkeys(found.text for question in questions for found in _best(question, statements))
    joined = re.sub(r"(?<=\w)\n", "; ", "\n".join(quoted))
    return FOUND[language].format(shorten(joined, 300)) if quoted else UNKNOWN[language]


def _best(question: str, statements: list[_Statement]) -> list[_Statement]:
    asked = topics(question)
    matches = [statement for statement in statements if _is_relevant(statement, question)]
    if not matches:
        return []
    spread = Counter(topic for statement in statements for topic in statement.topics & asked)
    shapes = [shape for asking, shape in _SHAPES.items() if re.search(asking, question, re.IGNORECASE)]

    def strength(index: int) -> tuple[float, bool, int]:
        """Rare words count most. Among equals the latest wins, except that people introduce themselves first."""
        match = matches[index]
        rarity = math.fsum(
            math.log(1 + len(statements) / spread[topic]) * (1 if topic in match.topics else 0.4)
            for topic in match.around & spread.keys()
        )
        rarity *= 2 if any(re.search(shape, match.text) for shape in shapes) else 1
        return rarity, match.first_hand, -index if re.search(INTRODUCTION, match.text, re.IGNORECASE) else index

    best = max(range(len(matches)), key=strength)
    subject = (matches[best].topics & asked) - GENERIC
    corrections = [
        later
        for later in matches[best:]
        if later.speaker == "User" and _CORRECTION.search(later.text) and subject <= later.topics
    ]
    found = corrections[-1:] or [matches[best]]
    added_to = [before for before in matches[:best] if before.speaker == "User"][-1:]
    return added_to + found if ADDITION.search(found[0].text) else found


def _is_relevant(statement: _Statement, question: str) -> bool:
    asked = topics(question)
    shared = asked & statement.topics
    # One shared word out of many is chance, and so is a generic one when the question is more specific.
    if not shared or 3 * len(shared) < len(asked) or (shared <= GENERIC and not asked <= GENERIC):
        return False
    if whose := owners(question):
        wanted = asked - topics(" ".join(whose))
        named = whose & statement.owners or mentions(statement.text, tuple(whose))
        return bool(named and (wanted & shared or not wanted))
    if not _FIRST_PERSON.search(question):
        return not re.search(r"\byour\b|你的|你叫", question, re.IGNORECASE) or not shared <= PERSONAL
    # Other people and things have names and homes too.
    about_user = (
        statement.speaker == "Tool" or _FIRST_PERSON.search(statement.text) or _REFERS_BACK.match(statement.text)
    )
    return not statement.owners and bool(about_user or not shared <= PERSONAL)


def _oldest_first(earlier: list[BaseMessage], text: str) -> list[_Statement]:
    """A system prompt's prose is instructions. Of its listed values, memories are old and the rest are current."""
    system = "\n".join(message.text for message in earlier if message.type == "system")
    speakers = {"human": "User", "ai": "Assistant", "tool": "Tool"}
    texts = [
        *((memory, "User") for _, memory in reversed(memories_in(system))),
        *((str(message.text), speakers[message.type]) for message in earlier if message.type in speakers),
        *((line, "Tool") for line in _STATE_LINE.findall(system)),
        (text, "User"),
    ]
    found: list[_Statement] = []
    previous = None
    for statement in (statement for pair in texts for statement in _statements(*pair)):
        if statement.speaker == "User":
            if previous and _REFERS_BACK.match(statement.text):
                both = statement.topics | previous.topics
                statement = _Statement(statement.text, "User", both, previous.owners, both)
            previous = statement
        found.append(statement)
    return found


@lru_cache(maxsize=16384)
def _statements(text: str, speaker: str) -> tuple[_Statement, ...]:
    pieces = [speaker, *_SPEAKER.split(text)]  # A summary says who said each of its lines.
    found = []
    for said_by, piece in zip(pieces[::2], pieces[1::2], strict=True):
        if said_by == "Tool" and (fields := _JSON_FIELD.findall(piece)):
            piece = "\n".join(f"{name.replace('_', ' ')}: {value.strip(chr(34))}" for name, value in fields)
        for sentence in (clause for whole in sentences(piece) for clause in clauses(_LABEL.sub("", whole))):
            empty = sentence in NOTED + UNKNOWN or sentence.endswith(":") or is_receipt(sentence)
            if said_by != "Call" and not empty and not is_question(sentence):
                found.append(
                    _Statement(sentence, said_by, topics(sentence), owners(sentence), topics(piece) | topics(sentence))
                )
    return tuple(found)


def clauses(sentence: str) -> list[str]:
    """A sentence that says several things about the speaker, as one piece for each."""
    pieces = re.split(r",? (?:and|but) (?=(?:I|i|my)\b)|(?<=[^，]{4})，(?=我)", sentence)
    return pieces if all(map(_FIRST_PERSON.search, pieces)) and not is_question(sentence) else [sentence]
