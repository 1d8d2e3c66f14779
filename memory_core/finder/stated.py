"""Finds the facts that the user stated, and follows their corrections."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from memory_core.finder.passages import WORD, Passages, fact_limit, in_chinese
from memory_core.finder.questions import (
    SELF_EXPLANATORY,
    gives_away,
    question_about_statement,
    subjects,
)
from memory_core.finder.values import Value, spellings, values_in
from memory_core.logs.script import Fact
from memory_core.text.matching import casefolded, mentions

FACTS_PER_TURN = 4
NEAREST_SUBJECTS = 3
LONGEST_SENTENCE = 400
TYPED_CHARACTERS = 1000
"""Of a longer message, this many characters at each end are read. What lies between is usually pasted."""
_WEAK_KINDS = {"number": 1, "time": 1, "proper": 1, "detail": 2}
"""The rank of each kind that makes a weaker fact. Other kinds rank 0, and lower ranks are chosen first."""
_PASTED = re.compile(r"```.*?(?:```|\Z)|<([\w-]+)>.*?</\1>|^\s*(?:>|\$ |    |\t).*?$|\[[^\[\]\n]{12,}\]", re.S | re.M)
_SPEAKER = re.compile(r"\A\s*[A-Z][a-z]+: ")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\bM[rs]\.)(?<!\bDr\.)(?<!\bMrs\.)\s+|(?<=[。！？；])|\n")
_SUMS_OR_CODE = re.compile(r"\d ?[=*×] ?-?\d|[{}]|\w\(.*\);|\|.*\||\d (?:plus|minus)\b|\b(?:divided|multiplied) by")
_CORRECTION_WORDS = re.compile(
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
_CHANGE_VERB = re.compile(r"\b(?:chang|mov|switch|push|rais|lower|reschedul|updat)(?:e|ed|ing)?\b", re.IGNORECASE)
_DENIAL_BEFORE_VALUE = re.compile(r"(?:\bnot|n['’]t|instead of|rather than|不是|原来是?) ?$", re.I)


@dataclass(frozen=True)
class _Statement:
    """Holds a value that the user stated, the words that say what it is about, and the values that it replaced."""

    turn: int
    sentence: str
    value: Value
    subjects: tuple[str, ...]
    corrects: bool
    """Whether its sentence is worded as a correction."""
    stale: tuple[str, ...] = ()

    @property
    def category(self) -> tuple[str, str]:
        """Return the value's kind and unit. A value can replace only its like: 3 nights does not correct 2 bags."""
        kind = self.value.kind
        return kind, re.sub(r"[\d\W]|s$", "", self.value.text) if kind == "number" else ""


def stated_facts(log: Passages) -> list[Fact]:
    """Return facts for what the user stated, preferring corrections and exact values, spread over the conversation."""

    def rank(statement: _Statement) -> int:
        """Return a lower number for a statement that makes a better fact. Corrections come first."""
        return -1 if statement.stale else _WEAK_KINDS.get(statement.value.kind, 0)

    by_question: dict[str, Fact] = {}
    facts_in_turn: Counter[int] = Counter()
    for statement in sorted(_current_statements(log), key=rank):
        if facts_in_turn[statement.turn] >= FACTS_PER_TURN or not _worth_asking(statement, log):
            continue
        if fact := _fact(statement, log, by_question):
            by_question[fact.ask] = fact
            facts_in_turn[statement.turn] += 1
    ranked = _with_repeated_turns_later(list(by_question.values()))
    chosen = log.choose_evenly(ranked, lambda fact: fact.source[0], fact_limit(log.script))
    return [fact for fact in chosen if mentions(fact.quote, fact.expect)]  # The measure has to find it there too.


def _with_repeated_turns_later(facts: list[Fact]) -> list[Fact]:
    """Move each further fact of a turn a third of the way down the list, since it is lost along with the first."""
    seen_in_turn: Counter[int] = Counter()
    ranks = {}
    for place, fact in enumerate(facts):
        ranks[fact] = place + seen_in_turn[fact.source[0]] * len(facts) // 3
        seen_in_turn[fact.source[0]] += 1
    return sorted(ranks, key=ranks.__getitem__)


def _current_statements(log: Passages) -> list[_Statement]:
    """Return the first statement of each value, without the values that a later one replaced."""
    current: dict[str, _Statement] = {}
    by_category: dict[tuple[str, str], list[_Statement]] = {}
    for statement in _statements(log):
        if casefolded(statement.value.text) in current:
            continue
        earlier = by_category.setdefault(statement.category, [])
        recent = [other for other in earlier[-20:] if casefolded(other.value.text) in current]
        if old := _corrected_statement(statement, recent):
            del current[casefolded(old.value.text)]
            both_subjects = tuple(dict.fromkeys((*old.subjects[:1], *statement.subjects)))
            statement = replace(statement, stale=(old.value.text, *old.stale[:2]), subjects=both_subjects)
        earlier.append(statement)
        current[casefolded(statement.value.text)] = statement
    return list(current.values())


def _corrected_statement(statement: _Statement, earlier: list[_Statement]) -> _Statement | None:
    """Return the one of these earlier statements of the same category that the new one replaces, if any."""
    kind = statement.value.kind
    earlier = [old for old in earlier if (old.turn, old.sentence) != (statement.turn, statement.sentence)]
    # A value that contains an earlier one only adds to it.
    earlier = [old for old in earlier if not mentions(statement.value.text, (old.value.text,))]
    if not earlier or kind in ("rule", "detail", "allergy"):
        return None
    if kind == "home":
        return earlier[-1]
    for old in reversed(earlier):
        if statement.corrects and mentions(statement.sentence, (old.value.text,)):
            return old
    for old in reversed(earlier):
        # A second budget replaces the first without saying so. A second order does not.
        subject_count = 3 if statement.corrects else 1 if kind == "amount" else 0
        has_same_subject = gives_away(" ".join(statement.subjects[:subject_count]), old.subjects[:1])
        if has_same_subject:
            return old
    # "Sorry, make that 3 May" names no subject: it means what was just said, or the one value of its sort.
    last = earlier[-1]
    just_said = statement.turn - last.turn <= 2 and _REFERS_BACK.search(statement.sentence[: statement.value.start])
    if statement.corrects and (just_said or (len(earlier) == 1 and kind in ("address", "email", "name"))):
        return next(old for old in earlier if old.turn == last.turn)
    return None


def _statements(log: Passages) -> Iterator[_Statement]:
    """Yield each value in the user's messages, other than those that the same sentence withdraws."""
    previous_reply = log.script.greeting
    for number, turn in enumerate(log.script.turns, 1):
        sentences = sentences_of(turn.user)
        for index, sentence in enumerate(sentences):
            previous_sentence = sentences[index - 1] if index else ""
            values = values_in(sentence)
            corrects = bool(
                _CORRECTION_WORDS.search(sentence)
                or (len(previous_sentence) < 30 and _CORRECTION_WORDS.search(previous_sentence))
            )
            corrects = corrects or any(_is_withdrawn(value, sentence) for value in values)
            without_values = sentence
            for value in values:
                if value.kind not in ("rule", "detail", "proper"):
                    without_values = without_values[: value.start] + " " * len(value.text) + without_values[value.end :]
            for value in values:
                if _is_withdrawn(value, sentence):
                    continue
                answers = [value.text]
                subject_words = subjects(without_values, value.start, answers)
                # A bare value answers what was said or asked just before it.
                for context in (previous_sentence, previous_reply[-200:]):
                    subject_words = subject_words or subjects(context, len(context), answers)
                yield _Statement(number, sentence, value, tuple(subject_words), corrects)
        previous_reply = turn.assistant or ""


def _is_withdrawn(value: Value, sentence: str) -> bool:
    """Return whether the sentence names the value only to reject it, as in "not 3 May" or "moved from 3 May to"."""
    before, after = sentence[: value.start], sentence[value.end :]
    if value.kind in ("date", "time", "amount", "number") and before.endswith("from ") and after.startswith(" to "):
        return _CHANGE_VERB.search(before) is not None
    return value.kind != "rule" and _DENIAL_BEFORE_VALUE.search(before) is not None


def sentences_of(text: str) -> list[str]:
    """Split a message into the sentences that its writer typed, without code, quotations, sums or pasted text."""
    if len(text) > 2 * TYPED_CHARACTERS:
        # The sentence that each cut falls in is dropped.
        start = _SENTENCE_END.split(text[:TYPED_CHARACTERS])[:-1]
        end = _SENTENCE_END.split(text[-TYPED_CHARACTERS:])[1:]
        open_fence = "```" if text.count("```", 0, -TYPED_CHARACTERS) % 2 else ""
        return [
            *sentences_of("\n".join(start)[:TYPED_CHARACTERS]),
            *sentences_of((open_fence + "\n".join(end))[:TYPED_CHARACTERS]),
        ]
    parts = map(str.strip, _SENTENCE_END.split(_SPEAKER.sub("", _PASTED.sub("\n", text))))
    return [part for part in parts if 0 < len(part) <= LONGEST_SENTENCE and not _SUMS_OR_CODE.search(part)]


def _worth_asking(statement: _Statement, log: Passages) -> bool:
    """Return whether a question about this statement could show that a strategy forgot something."""
    text = statement.value.text.casefold()
    if text in log.needed_values:
        return False
    if statement.turn == len(log.script.turns) and not statement.stale:  # Nothing has come after it to push it out.
        return False
    if statement.value.kind in ("proper", "detail", "rule") and (words := WORD.findall(text)):
        # A word that keeps coming up is in every request, whatever became of this statement.
        return min(log.turn_counts_by_word[word] for word in words) <= max(3, len(log.script.turns) // 50)
    return True


def with_rare_words_last(words: list[str], log: Passages) -> list[str]:
    """Reorder the nearest subject words so that those which only one turn contains come last.

    Such a word would point straight at its turn. People ask by the topic, and seldom in the same words.
    """
    return [
        *sorted(words[:NEAREST_SUBJECTS], key=lambda word: log.turn_counts_by_word[word.casefold()] == 1),
        *words[NEAREST_SUBJECTS:],
    ]


def _fact(statement: _Statement, log: Passages, asked: Container[str]) -> Fact | None:
    """Write a statement as a fact, or return None if every question is already in `asked` or gives the answer away."""
    kind = statement.value.kind
    expect = spellings(statement.value)
    answers = [*expect, *statement.stale]
    subject_words = [word for word in statement.subjects if not gives_away(word, answers)]
    if not (subject_words or kind in (*SELF_EXPLANATORY, "code", "path")) or mentions(log.always_sent, expect):
        return None
    subject_words = with_rare_words_last(subject_words, log)
    for count in (0, 1, 2) if kind in SELF_EXPLANATORY else (1, 2):
        ask = question_about_statement(kind, subject_words[:count], in_chinese(statement.sentence))
        if ask not in asked and not gives_away(ask, answers):
            source = (statement.turn,)
            return Fact(
                ask=ask, expect=expect, stale=statement.stale, source=source, origin="found", quote=statement.sentence
            )
    return None
