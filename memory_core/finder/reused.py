"""Finds what the agent reused from an earlier message or tool result: identifiers, paths and quoted text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memory_core.finder.passages import Passage, Passages, fact_limit, in_chinese
from memory_core.finder.questions import question_about_reuse
from memory_core.logs.script import Fact
from memory_core.text.matching import UNSPACED, mentions

MAX_CHECKS_WITHIN_A_TURN = 4
"""The most checks of reuse within a turn. Most strategies cut between turns, so more would pad their scores."""
_TOKEN = re.compile(r"[\w@~/][\w@~/.:%+=?&-]{4,}", re.ASCII)
_QUOTED = re.compile(r'"([^"\n]*)"|“([^“”\n]*)”|「([^「」\n]*)」|《([^《》\n]*)》|\*\*([^*\n]*)\*\*')
_PROSE = re.compile(rf"(?=.{{12,80}}$)\w[\w,.'’&-]*(?: [\w,.'’&-]+){{2,}}|[{UNSPACED}]{{5,30}}")
_PATH = re.compile(
    r"https?://[^/]+/.+|[~.]{0,2}/[\w.-]+/[\w./-]+|[\w.-]+/[\w./-]+\.[a-z]{1,5}|\w+[_-][\w-]+\.[a-z]{2,4}"
)
_IDENTIFIER = re.compile(
    r"[\w.+-]+@[\w-]+\.[\w.]+|(?!\d+000$)\d{5,}"
    # Not a measure or a description, such as 100px or 30-day, nor a time or a range.
    r"|(?!\d+(?:[_-]\d+)*-?[a-z-]+$|\d+[AP]M$|\d{4}-\d\d-)(?=(?:\D*\d){2})(?=[^A-Za-z]*[A-Za-z])[\w-]+"
)


@dataclass(frozen=True)
class _Use:
    """Holds a value, the passage that gave it to the agent, and the passage in which the agent used it."""

    value: str
    given: Passage
    used: Passage
    turns_back: int
    """How many turns ago anyone last wrote the value."""
    requests_back: int
    """If that was in the same turn, how many requests ago. Otherwise 0."""

    @property
    def gap(self) -> tuple[int, int]:
        """Return how far back the agent had to reach, in a form that sorts."""
        return self.turns_back, self.requests_back


def reused_facts(log: Passages, besides: Sequence[Fact]) -> list[Fact]:
    """Return a fact for each reused value, at the request that had to reach back furthest for it.

    Args:
        log: The conversation.
        besides: Facts that were already found, whose values are skipped.
    """
    furthest: dict[str, _Use] = {}
    for use in _uses(log):
        if use.value not in furthest or use.gap > furthest[use.value].gap:
            furthest[use.value] = use
    already_checked = log.already_checked(besides)
    # A step's results are lost together, so the values that one request took from them are one check.
    checks: dict[tuple[int, ...], _Use] = {}
    for use in sorted(furthest.values(), key=lambda use: use.gap, reverse=True):
        if use.value.casefold() not in already_checked:
            checks.setdefault((use.given.turn, use.given.request, use.used.turn, use.used.request), use)
    limit = fact_limit(log.script)
    across_turns = [use for use in checks.values() if use.turns_back]
    across_turns = log.choose_evenly(across_turns, lambda use: use.used.turn, limit)
    room_left = max(0, MAX_CHECKS_WITHIN_A_TURN - len(across_turns))
    within_a_turn = [use for use in checks.values() if not use.turns_back][:room_left]
    return [
        _fact(use, in_chinese(log.script.turns[use.used.turn - 1].user[:2000]))
        for use in sorted([*across_turns, *within_a_turn], key=lambda use: (use.used.turn, use.used.request))
        if mentions(use.given.text, (use.value,)) and not mentions(log.always_sent, (use.value,))
    ]


def _uses(log: Passages) -> Iterator[_Use]:
    """Yield each time that the agent wrote a value which it had to remember from an earlier request."""
    given: dict[str, Passage] = {}
    latest: dict[str, Passage] = {}
    for passage in log.in_order:
        for value in dict.fromkeys(_values(passage)):
            before, latest[value] = latest.get(value), passage
            if passage.role in ("user", "result"):
                # What the agent wrote first it can write again, even if a result repeats it.
                if before is None or value in given:
                    given[value] = passage
            elif before and value in given:
                turns = passage.turn - before.turn
                requests = 0 if turns else passage.request - before.request
                if turns or requests > 1:
                    yield _Use(value, given[value], passage, turns, requests)
            elif passage.text == value and value.startswith("/"):
                given[value] = passage  # But it has to remember where it put a file.


def _values(passage: Passage) -> Iterator[str]:
    """Yield the identifiers, paths and quoted phrases in a passage."""
    for token in _TOKEN.findall(passage.text.replace("\\n", " ")):
        token = token.rstrip(".:?/-")
        if 5 <= len(token) <= 200 and (_IDENTIFIER.fullmatch(token) or _PATH.fullmatch(token)):
            yield token
    if passage.role != "argument":  # The wording that a call copies is measured as a quote.
        yield from filter(_PROSE.fullmatch, map("".join, _QUOTED.findall(passage.text)))


def _fact(use: _Use, chinese: bool) -> Fact:
    """Write a use as a fact, quoting up to 50 characters of the line on each side of the value."""
    text = use.given.text
    position = text.find(use.value)
    start, end = max(0, position - 50), position + len(use.value) + 50
    start = max(start, text.rfind("\n", start, position) + 1)
    kind = "path" if _PATH.fullmatch(use.value) else "code" if _IDENTIFIER.fullmatch(use.value) else "text"
    return Fact(
        ask=question_about_reuse(kind, use.given.turn, use.used.turn, chinese),
        expect=(use.value,),
        source=(use.given.turn,),
        origin="found",
        quote=text[start:end].partition("\n")[0].strip(),
        used_at=(use.used.turn, use.used.request),
    )
