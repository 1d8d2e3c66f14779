"""Typed or pasted text: speakers' labels, or one user message a line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from memory_core.errors import InputError
from memory_core.scripts.readers.reading import Conversation, Reading, counted, quoted
from memory_core.scripts.readers.roles import plain_name, role_of
from memory_core.scripts.readers.transcript import Transcript
from memory_core.scripts.script import MAX_TURNS

_TIME = r"(?:\[[^\]\n]{1,40}\]|[(（][^)）\n]{1,40}[)）]|\d[\d/.:T -]{0,24}\d(?: ?[AaPp][Mm])?)"
_WORD = r"[^\W\d_]{1,20}+"
_SPACE = r"[^\S\n]*+"
# As in "User:", "[10:02] Customer:", "- **Agent (Sam):**" and "用户：".
_LABEL = re.compile(
    rf"^{_SPACE}(?:[-*#>]{{1,4}}|\d{{1,4}}[.)])?{_SPACE}(?:{_TIME}[ \t-]{{0,3}})?(?:\*\*)?"
    rf"(?P<speaker>{_WORD}(?:[^\S\n]{_WORD})?){_SPACE}{_TIME}?(?:\*\*)?{_SPACE}[:：](?!//)(?:\*\*(?=\s))?",
    re.MULTILINE,
)
_LINE = re.compile(r"\S.*")
_SURE_NAMES = {"user", "human", "customer", "assistant", "ai", "agent", "bot", "用户", "客户", "助手", "客服"}


def read_plain_text(text: str) -> Reading:
    sample = text[:200_000]
    found = Counter(plain_name(label["speaker"]) for label in _LABEL.finditer(sample))
    speakers = _speakers(found)
    roles = set(speakers.values())
    if not {"user", "assistant"} <= roles:
        lines = sum(1 for _ in _LINE.finditer(sample))
        unknown = [name for name in found if name not in speakers]
        sides = [name for name in found if found[name] > 1 or found.total() == lines]
        if set(sides) & set(unknown) and 2 <= len(sides) <= 3 and 2 * found.total() >= lines:
            raise InputError(
                f"cannot tell which of the speakers {quoted(*sides)} is the user and which the assistant. "
                "Label the lines 'User:' and 'Assistant:'."
            )
        if "user" not in roles and speakers.keys() & _SURE_NAMES:
            raise InputError("only the assistant's lines have a known label. Label the others 'User:'.")
        # A stray "Question: ..." among unlabelled lines is a message like the others.
        if "user" not in roles or not (speakers.keys() & _SURE_NAMES or found.total() == lines):
            messages = (("user", line[0].strip()) for line in islice(_LINE.finditer(text), MAX_TURNS + 1))
            return Reading("plain text, one user message a line", (_conversation(messages),))
    first = next(_labels(text, speakers))
    above = sum(1 for _ in _LINE.finditer(text, 0, first.start()))
    left_out = (counted(above, "line(s) before the first speaker"),) if above else ()
    return Reading("plain text with speakers", (_conversation(_messages(text, speakers)),), left_out)


def starts_with_speaker(text: str) -> bool:
    label = _LABEL.match(text.lstrip())
    return label is not None and role_of(label["speaker"]) in ("user", "assistant")


def _speakers(found: Counter[str]) -> dict[str, str]:
    """The role of each label. Replies hold lines such as "Answer:" and "Model:", so a vague label counts
    only when it is the first of a side that has no sure one."""
    speakers: dict[str, str] = {}
    for role in ("system", "user", "assistant"):
        names = [name for name in found if role_of(name) == role]
        speakers |= dict.fromkeys([name for name in names if name in _SURE_NAMES] or names[:1], role)
    return speakers


def _labels(text: str, speakers: dict[str, str]) -> Iterator[re.Match[str]]:
    return (label for label in _LABEL.finditer(text) if plain_name(label["speaker"]) in speakers)


def _messages(text: str, speakers: dict[str, str]) -> Iterator[tuple[str, str]]:
    labels = _labels(text, speakers)
    label: re.Match[str] | None = next(labels)
    while label:
        following = next(labels, None)
        message = text[label.end() : following.start() if following else None]
        yield label["speaker"], "\n".join(line.rstrip() for line in message.strip().split("\n"))
        label = following


def _conversation(messages: Iterable[tuple[str, str]]) -> Conversation:
    transcript = Transcript()
    for speaker, message in messages:
        transcript.say(speaker, message)
    return transcript.finish(1)
