"""What the user stated, with its corrections, and what the agent told the user, who may well ask for it again."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from memory_core.finder.passages import WORD, Passages, in_chinese, most_facts
from memory_core.finder.questions import (
    SELF_EXPLANATORY,
    TOLD_KINDS,
    about_reply,
    about_statement,
    gives_away,
    subjects,
)
from memory_core.finder.values import Value, spellings, values_in
from memory_core.logs.script import Fact
from memory_core.text.matching import fold, mentions

PER_TURN = 4
NEAREST = 3
LONGEST_SENTENCE = 400
OWN_WORDS = 1000
"""Of a longer message, this many characters at each end are read. What lies between is usually pasted."""
_WEAKER = {"number": 1, "time": 1, "proper": 1, "detail": 2}
_NOT_SAID = re.compile(r"```.*?(?:```|\Z)|<([\w-]+)>.*?</\1>|^\s*(?:>|\$ |    |\t).*?$|\[[^\[\]\n]{12,}\]", re.S | re.M)
_SPEAKER = re.compile(r"\A\s*[A-Z][a-z]+: ")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\bM[rs]\.)(?<!\bDr\.)(?<!\bMrs\.)\s+|(?<=[。！？；])|\n")
_WORKING = re.compile(r"\d ?[=*×] ?-?\d|[{}]|\w\(.*\);|\|.*\||\d (?:plus|minus)\b|\b(?:divided|multiplied) by")
_CORRECTS = re.compile(
    r"\b(?:actually|correction|(?:sorry|oops|no),? it['’]?s|instead|i meant?"
    r"|make (?:it|that)|scratch that|wrong|(?:is|it['’]s) now|no longer"
    r"|(?:moved|changed?|pushed|switch(?:ed)?|raised|updated?|rescheduled?)(?: \w+){0,3} to)\b|\bnot \W?\d"
    r"|改[成为到]|换[成到]|不对|[说记写]错|更正|[提降调涨]到|搬到",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(
    r"(?:\b(?:it|that)(?:['’]?s| is| to| should be)?|\bmeant?"
    r"|(?:^|\W)(?:[改换][成为到]|应该是|是)) ?$",
    re.I,
)
_CHANGES = re.compile(r"\b(?:chang|mov|switch|push|rais|lower|reschedul|updat)(?:e|ed|ing)?\b", re.IGNORECASE)
_DENIES = re.compile(r"(?:\bnot|n['’]t|instead of|rather than|不是|原来是?) ?$", re.I)


@dataclass(frozen=True)
class _Statement:
    turn: int
    sentence: str
    value: Value
    subjects: tuple[str, ...]
    corrects: bool
    stale: tuple[str, ...] = ()

    @property
    def sort(self) -> tuple[str, str]:
        """Only a value of the same sort can replace it: 3 nights does not correct 2 bags."""
        kind = self.value.kind
        return kind, re.sub(r"[\d\W]|s$", "", self.value.text) if kind == "number" else ""


def stated_facts(log: Passages) -> list[Fact]:
    ranked = sorted(_current(log), key=lambda said: -1 if said.stale else _WEAKER.get(said.value.kind, 0))
    facts: dict[str, Fact] = {}
    in_turn: Counter[int] = Counter()
    for said in ranked:
        # A second fact from the same turn is lost with the first, so other turns come before it.
        if in_turn[said.turn] < PER_TURN and _worth_asking(said, log) and (fact := _fact(said, log, facts)):
            facts[fact.ask] = fact
            in_turn[said.turn] += 1
    in_turn.clear()
    rank = {}
    for place, fact in enumerate(facts.values()):
        rank[fact] = place + in_turn[fact.source[0]] * len(facts) // 3
        in_turn[fact.source[0]] += 1
    chosen = log.spread(sorted(rank, key=rank.__getitem__), lambda fact: fact.source[0], most_facts(log.script))
    return [fact for fact in chosen if mentions(fact.quote, fact.expect)]  # The measure has to find it there too.


def _current(log: Passages) -> list[_Statement]:
    """Each value where it was first stated, without those that a later one replaced."""
    current: dict[str, _Statement] = {}
    by_sort: dict[tuple[str, str], list[_Statement]] = {}
    for said in _statements(log):
        if fold(said.value.text) in current:
            continue
        earlier = by_sort.setdefault(said.sort, [])
        if old := _replaced(said, [other for other in earlier[-20:] if fold(other.value.text) in current]):
            del current[fold(old.value.text)]
            named = tuple(dict.fromkeys((*old.subjects[:1], *said.subjects)))
            said = replace(said, stale=(old.value.text, *old.stale[:2]), subjects=named)
        earlier.append(said)
        current[fold(said.value.text)] = said
    return list(current.values())


def _replaced(said: _Statement, earlier: list[_Statement]) -> _Statement | None:
    kind = said.value.kind
    earlier = [old for old in earlier if (old.turn, old.sentence) != (said.turn, said.sentence)]
    earlier = [old for old in earlier if not mentions(said.value.text, (old.value.text,))]  # It only adds to those.
    if not earlier or kind in ("rule", "detail", "allergy"):
        return None
    if kind == "home":
        return earlier[-1]
    for old in reversed(earlier):
        if said.corrects and mentions(said.sentence, (old.value.text,)):
            return old
    for old in reversed(earlier):
        # A second budget replaces the first without saying so. A second order does not.
        named = said.subjects[:3] if said.corrects else said.subjects[:1] if kind == "amount" else ()
        if gives_away(" ".join(named), old.subjects[:1]):
            return old
    # "Sorry, make that 3 May" names no subject: it means what was just said, or the one value of its sort.
    last = earlier[-1]
    just_said = said.turn - last.turn <= 2 and _REFERS_BACK.search(said.sentence[: said.value.start])
    if said.corrects and (just_said or (len(earlier) == 1 and kind in ("address", "email", "name"))):
        return next(old for old in earlier if old.turn == last.turn)
    return None


def _statements(log: Passages) -> Iterator[_Statement]:
    asked = log.script.greeting
    for number, turn in enumerate(log.script.turns, 1):
        sentences = sentences_of(turn.user)
        for index, sentence in enumerate(sentences):
            before = sentences[index - 1] if index else ""
            values = values_in(sentence)
            corrects = bool(_CORRECTS.search(sentence) or (len(before) < 30 and _CORRECTS.search(before)))
            corrects = corrects or any(_is_withdrawn(value, sentence) for value in values)
            around = sentence
            for value in values:
                if value.kind not in ("rule", "detail", "proper"):
                    around = around[: value.start] + " " * len(value.text) + around[value.end :]
            for value in values:
                if _is_withdrawn(value, sentence):
                    continue
                hidden = [value.text]
                named = subjects(around, value.start, hidden)
                # A bare value answers what was said or asked just before it.
                for context in (before, asked[-200:]):
                    named = named or subjects(context, len(context), hidden)
                yield _Statement(number, sentence, value, tuple(named), corrects)
        asked = turn.assistant or ""


def _is_withdrawn(value: Value, sentence: str) -> bool:
    before, after = sentence[: value.start], sentence[value.end :]
    if value.kind in ("date", "time", "amount", "number") and before.endswith("from ") and after.startswith(" to "):
        return _CHANGES.search(before) is not None
    return value.kind != "rule" and _DENIES.search(before) is not None


def sentences_of(text: str) -> list[str]:
    if len(text) > 2 * OWN_WORDS:
        start, end = _SENTENCE_END.split(text[:OWN_WORDS])[:-1], _SENTENCE_END.split(text[-OWN_WORDS:])[1:]
        in_code = text.count("```", 0, -OWN_WORDS) % 2
        return [
            *sentences_of("\n".join(start)[:OWN_WORDS]),
            *sentences_of(("```" * in_code + "\n".join(end))[:OWN_WORDS]),
        ]
    parts = map(str.strip, _SENTENCE_END.split(_SPEAKER.sub("", _NOT_SAID.sub("\n", text))))
    return [part for part in parts if 0 < len(part) <= LONGEST_SENTENCE and not _WORKING.search(part)]


def _worth_asking(said: _Statement, log: Passages) -> bool:
    text = said.value.text.casefold()
    if text in log.needed:
        return False
    if said.turn == len(log.script.turns) and not said.stale:  # Nothing has come after it to push it out.
        return False
    if said.value.kind in ("proper", "detail", "rule") and (words := WORD.findall(text)):
        # A word that keeps coming up is in every request, whatever became of this statement.
        return min(log.turns_with[word] for word in words) <= max(3, len(log.script.turns) // 50)
    return True


def by_topic(named: list[str], log: Passages) -> list[str]:
    """A word that only one turn has would point straight at it. People ask by the topic, seldom in the same words."""
    return [*sorted(named[:NEAREST], key=lambda word: log.turns_with[word.casefold()] == 1), *named[NEAREST:]]


def _fact(said: _Statement, log: Passages, asked: Container[str]) -> Fact | None:
    kind = said.value.kind
    expect = spellings(said.value)
    hidden = [*expect, *said.stale]
    named = [word for word in said.subjects if not gives_away(word, hidden)]
    if not (named or kind in (*SELF_EXPLANATORY, "code", "path")) or mentions(log.always_sent, expect):
        return None
    named = by_topic(named, log)
    for count in (0, 1, 2) if kind in SELF_EXPLANATORY else (1, 2):
        ask = about_statement(kind, named[:count], in_chinese(said.sentence))
        if ask not in asked and not gives_away(ask, hidden):
            source = (said.turn,)
            return Fact(ask=ask, expect=expect, stale=said.stale, source=source, origin="found", quote=said.sentence)
    return None


_ADDRESS = re.compile(r"[\w.+:-]*[@/][\w./@-]*", re.ASCII)


def told_facts(log: Passages, besides: Sequence[Fact]) -> list[Fact]:
    """One from a turn, and only a value that comes up in no other: otherwise it was stated, reused or read again."""
    counted, texts = log.already_checked(besides), log.turn_texts
    facts: dict[str, Fact] = {}
    for number in range(1, len(texts)):  # Nothing has come after the last turn to push it out.
        for fact in _told(log, number):
            value = fact.expect[0].casefold()
            if fact.ask not in facts and value not in counted and sum(value in text for text in texts) == 1:
                facts[fact.ask] = fact
                break
    return log.spread(list(facts.values()), lambda fact: fact.source[0], most_facts(log.script) // 2)


def _was_a_choice(codes: set[str], log: Passages, number: int) -> bool:
    """Of several alike, one was taken up later. Nobody misses the options that they did not choose."""
    shapes = Counter(re.sub(r"\d", "0", code) for code in codes)
    options = [code for code in codes if shapes[re.sub(r"\d", "0", code)] > 1]
    return any(code in passage.text for code in options for passage in log.in_order if passage.turn > number)


def _told(log: Passages, number: int) -> Iterator[Fact]:
    turn = log.script.turns[number - 1]
    results = [call.result for step in turn.steps for call in step.calls]
    sentences = sentences_of(turn.assistant or "")
    values = [(value, text) for text in sentences for value in values_in(text) if value.kind in TOLD_KINDS]
    if _was_a_choice({value.text for value, text in values if value.kind == "code"}, log, number):
        return
    for value, sentence in sorted(values, key=lambda found: TOLD_KINDS.index(found[0].kind)):
        expect = spellings(value)
        is_news = not mentions(turn.user, expect) and not mentions(log.always_sent, expect)
        # After a lookup, what matters is what the lookup gave. Without one, the reply is the only source.
        is_sourced = not results or any(value.text in result for result in results)
        is_label = value.kind == "proper" and sentence[value.end :].lstrip("*").startswith(":")
        if is_news and is_sourced and not is_label and mentions(sentence, expect):
            asked = _ADDRESS.sub("", turn.user[-200:])
            named = subjects(asked, len(asked), expect) or subjects(sentence, value.start, expect)
            ask = about_reply(value.kind, by_topic(named, log)[0], in_chinese(sentence)) if named else ""
            if ask and not gives_away(ask, expect):
                yield Fact(ask=ask, expect=expect, source=(number,), origin="found", quote=sentence)
