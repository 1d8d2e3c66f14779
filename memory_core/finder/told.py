"""Finds the facts that the agent told the user, who may well ask for them again."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from memory_core.finder.passages import Passages, fact_limit, in_chinese
from memory_core.finder.questions import TOLD_KINDS, gives_away, question_about_reply, subjects
from memory_core.finder.stated import sentences_of, with_rare_words_last
from memory_core.finder.values import Value, spellings, values_in
from memory_core.logs.script import Fact
from memory_core.text.matching import mentions
from memory_core.text.search import TextSearch

_EMAIL_OR_PATH = re.compile(r"[\w.+:-]*[@/][\w./@-]*", re.ASCII)


def told_facts(log: Passages, besides: Sequence[Fact]) -> list[Fact]:
    """Return at most one fact from each reply, spread over the conversation.

    Only a value that no other turn contains counts. Any other was stated, reused or read again.

    Args:
        log: The conversation.
        besides: Facts that were already found, whose values are skipped.
    """
    already_checked = log.already_checked(besides)
    # Nothing has come after the last turn to push it out.
    replies = [_values_in_reply(turn.assistant or "") for turn in log.script.turns[:-1]]
    search = TextSearch(log.turn_texts, step=2)  # Half the index, which still serves five-digit numbers.
    by_question: dict[str, Fact] = {}
    for number, values in enumerate(replies, 1):
        codes = {value.text for value, _sentence in values if value.kind == "code"}
        if _offered_a_choice(codes, log, number, search):
            continue
        for fact in _facts_in_reply(log, number, values):
            value = fact.expect[0].casefold()
            is_new = fact.ask not in by_question and value not in already_checked
            if is_new and all(index + 1 == number for index in search.containing(value)):
                by_question[fact.ask] = fact
                break
    return log.choose_evenly(list(by_question.values()), lambda fact: fact.source[0], fact_limit(log.script) // 2)


def _offered_a_choice(codes: set[str], log: Passages, number: int, search: TextSearch) -> bool:
    """Return whether turn `number` gave several codes of one shape, and a later turn took one of them up.

    Nobody misses the options that they did not choose.
    """
    shapes = Counter(re.sub(r"\d", "0", code) for code in codes)
    options = [code for code in codes if shapes[re.sub(r"\d", "0", code)] > 1]
    for code in options:
        later_turns = (log.script.turns[index] for index in search.containing(code.casefold()) if index + 1 > number)
        if any(code in text for turn in later_turns for text in turn.texts()):
            return True
    return False


def _values_in_reply(reply: str) -> list[tuple[Value, str]]:
    """Return the values in a reply that may be worth asking for, each with its sentence, the surest kinds first."""
    values = [(value, sentence) for sentence in sentences_of(reply) for value in values_in(sentence)]
    told = [(value, sentence) for value, sentence in values if value.kind in TOLD_KINDS]
    return sorted(told, key=lambda pair: TOLD_KINDS.index(pair[0].kind))


def _facts_in_reply(log: Passages, number: int, values: list[tuple[Value, str]]) -> Iterator[Fact]:
    """Yield a fact for each of the values in turn `number`'s reply that was news to the user."""
    turn = log.script.turns[number - 1]
    results = [call.result for step in turn.steps for call in step.calls]
    for value, sentence in values:
        expect = spellings(value)
        is_news = not mentions(turn.user, expect) and not mentions(log.always_sent, expect)
        # After a lookup, what matters is what the lookup gave. Without one, the reply is the only source.
        is_sourced = not results or any(value.text in result for result in results)
        is_label = value.kind == "proper" and sentence[value.end :].lstrip("*").startswith(":")
        if not is_news or not is_sourced or is_label or not mentions(sentence, expect):
            continue
        request = _EMAIL_OR_PATH.sub("", turn.user[-200:])
        if subject_words := subjects(request, len(request), expect) or subjects(sentence, value.start, expect):
            ask = question_about_reply(value.kind, with_rare_words_last(subject_words, log)[0], in_chinese(sentence))
            if not gives_away(ask, expect):
                yield Fact(ask=ask, expect=expect, source=(number,), origin="found", quote=sentence)
