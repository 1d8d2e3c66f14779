"""What the agent told the user, who may well ask for it again."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from memory_core.finder.log import Log, in_chinese, most_facts
from memory_core.finder.questions import TOLD_KINDS, about_reply, gives_away, subjects
from memory_core.finder.stated import by_topic, sentences_of
from memory_core.finder.values import spellings, values_in
from memory_core.logs.script import Fact
from memory_core.text.matching import mentions

_ADDRESS = re.compile(r"[\w.+:-]*[@/][\w./@-]*", re.ASCII)


def told_facts(log: Log, besides: Sequence[Fact]) -> list[Fact]:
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


def _was_a_choice(codes: set[str], log: Log, number: int) -> bool:
    """Of several alike, one was taken up later. Nobody misses the options that they did not choose."""
    shapes = Counter(re.sub(r"\d", "0", code) for code in codes)
    options = [code for code in codes if shapes[re.sub(r"\d", "0", code)] > 1]
    return any(code in entry.text for code in options for entry in log.entries if entry.turn > number)


def _told(log: Log, number: int) -> Iterator[Fact]:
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
