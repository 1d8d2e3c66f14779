"""How the stand-in answers: by quoting the best matching statement in the request."""

import math
import re
from collections import Counter
from functools import lru_cache

from langchain_core.messages import BaseMessage

from memory_core.text import shorten
from memory_core.words import is_chinese, sentences, terms

_QUESTION = re.compile(r"[?？]\s*$|^(what|who|where|when|which|why|how|remind me|tell me)\b|什么|多少|哪|吗", re.I)
_LABEL = re.compile(r"^(- \[.+?\] |- |User: |Assistant: |Tool: |I found this: “|我找到了这句：“)+|”$")
NOTED = ("Noted.", "记下了。")
FOUND = ("I found this: “{}”", "我找到了这句：“{}”")
UNKNOWN = ("I can't find that in what I was sent.", "我收到的内容里找不到这个。")


def is_question(sentence: str) -> bool:
    return _QUESTION.search(sentence) is not None


@lru_cache(maxsize=16384)
def _statements(text: str) -> tuple[str, ...]:
    if text in NOTED or text in UNKNOWN:
        return ()
    found = (_LABEL.sub("", sentence) for sentence in sentences(text) if not sentence.startswith("Call: "))
    return tuple(sentence for sentence in found if not is_question(sentence) and not sentence.endswith(":"))


def answer(text: str, earlier: list[BaseMessage]) -> str:
    language = is_chinese(text)
    question = " ".join(filter(is_question, sentences(text)))
    if not question:
        return NOTED[language]
    asked = terms(question)
    statements = [
        (statement, message.type != "ai") for message in earlier for statement in _statements(_knowledge(message))
    ]
    statements += [(statement, True) for statement in _statements(text)]
    matches = [(shared, said) for said in statements if (shared := asked & terms(said[0]))]
    spread = Counter(term for shared, _ in matches for term in shared)

    def strength(match: tuple[frozenset[str], tuple[str, bool]]) -> tuple[float, bool]:
        shared, (_, first_hand) = match
        return math.fsum(math.log(1 + len(statements) / spread[term]) for term in shared), first_hand

    # One shared word out of many is chance. Among equals, the latest statement wins.
    strong = [match for match in reversed(matches) if 3 * len(match[0]) >= len(asked)]
    if not strong:
        return UNKNOWN[language]
    return FOUND[language].format(shorten(max(strong, key=strength)[1][0], 300))


def _knowledge(message: BaseMessage) -> str:
    """A system prompt's prose is instructions; only its listed items are things to know."""
    if message.type == "system":
        return "\n".join(line for line in message.text.splitlines() if line.startswith("- "))
    return str(message.text)
