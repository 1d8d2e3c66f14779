"""Checks a reading against its log, knowing no vendor. What fails a check is marked with a key of DOUBTS."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import dropwhile, pairwise
from typing import Any

from memory_core.logs.fields import unquoted
from memory_core.logs.reading import SAID, Conversation, LogEntry, MessageLog, key_of
from memory_core.logs.script import MAX_DEPTH, Script

_MUCH_TEXT = 2000
_MUCH_GROWTH = 10_000
# What a log keeps about its messages, and a model is never sent as text.
_ABOUT = re.compile(
    r"meta|think|thought|reason|signature|serialized|schema|tools$|stack|error|artifact|citation|annotation|logprob",
    re.IGNORECASE,
)
_RESULT = r"(observation|output|result|stdout|returned|return_?code|exit[ _]?code|tool[ _]?response|结果|输出)s?"
_LABELLED = re.compile(
    rf"<[\w-]+[ >]|\[?\{{\s*\"|={{3}}|\[(?!attachment\]|automatic message\])[a-z].*\]"
    rf"|\W*(\w++\W++){{0,3}}?\w{{0,12}}?{_RESULT}[:：\]]",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(i|my|me|we|you|please|still|again|now)\b|[我请还]", re.IGNORECASE)
_COMMAND = re.compile(
    r"```|</\w+>|\{\s*\"\w+\":|\w[(\[].*[)\]]\s*$|^([$>] |(action|command|run|tool)\b.{0,9}:)", re.I | re.M
)
_WORD = re.compile(r"[(\"']?[^\W\d_]+(['’-][^\W\d_]+)*[)\"']?[.,:;!?]*|\d{1,4}[.,]?|.*[\u3040-\u9fff].*")
_LAYOUT = re.compile(r"(```\w*|#{1,6} .+|> .+)$")

Lines = dict[int, int]
"""The length of each distinct line, by its end, since a reader may put a name or a number before it."""


def lines_in(value: Any, depth: int = 0) -> Lines:
    """Those that hold words, as ids and encoded files do not. A history that is repeated counts once."""
    with suppress(RecursionError):
        value = unquoted(value) if depth < MAX_DEPTH else None
    if isinstance(value, str):
        lines = map(str.strip, value.split("\n"))
        return {hash(line[-24:]): len(line) for line in lines if " " in line or not line.isascii()}
    if isinstance(value, dict):
        is_about = _ABOUT.search(str(value.get("type", value.get("key")))) or value.get("thought") is True
        value = [] if is_about else [item for key, item in value.items() if not _ABOUT.search(key)]
    found: Lines = {}
    for item in value if isinstance(value, list) else ():
        found |= lines_in(item, depth + 1)
    return found


def lines_read(items: Iterable[MessageLog | Conversation]) -> Lines:
    logs = [item for item in items if isinstance(item, MessageLog)]
    return _lines_of(entry for log in logs for entry in log.entries + log.loose) | lines_in(
        [[log.title, log.tools] for log in logs]
    )


def _lines_of(entries: Iterable[LogEntry]) -> Lines:
    texts = {entry.text if entry.kind != "call" else key_of(entry): entry for entry in entries}
    return lines_in([entry.data if entry.kind == "call" else entry.text for entry in texts.values()])


def is_mostly_unread(logged: Lines, read: Lines) -> bool:
    unread = sum(size for line, size in logged.items() if line not in read)
    return unread > max(_MUCH_TEXT, sum(logged.values()) / 2)


def may_lack_prompts(items: list[MessageLog | Conversation]) -> bool:
    """Of a trace, which also holds much that no model saw: unless its bills show that each request was read whole."""
    logs = [item for item in items if isinstance(item, MessageLog)]
    requests = [log for log in logs if log.reply_at is not None or log.is_aside]
    whole = [log for log in requests if 0 < max(_billed(log), default=0) <= _size(log) / 2]
    return len(whole) < len(requests) if requests else any(log.is_root for log in logs)


def is_mostly_aside(records: Iterable[MessageLog], kept: Iterable[MessageLog]) -> bool:
    """Whether most of what the traced requests held is in no conversation. A sub-agent's work rightly is not, and
    is known by the call that started it."""
    traces: dict[str, list[LogEntry]] = defaultdict(list)
    for log in records:
        if log.trace and log.reply_at is not None:
            traces[log.trace] += (entry for entry in log.entries if entry.kind in SAID)
    if not traces:
        return False
    read = [entry for log in kept for entry in log.entries]
    calls = {key_of(entry) for entry in read if entry.kind == "call"}
    alone = (own for own in traces.values() if calls.isdisjoint(key_of(e) for e in own if e.kind == "call"))
    lines = _lines_of(read)
    return is_mostly_unread(_lines_of(entry for own in alone for entry in own) | lines, lines)


def doubts_of(log: MessageLog, script: Script) -> Iterator[str]:
    if _lost_its_calls(log, script) or _outgrew_its_text(log):
        yield "unread"
    is_document = sum(turn.assistant is None and bool(_LAYOUT.match(turn.user)) for turn in script.turns) > 2
    if is_document or _is_answered_by_a_program(script):
        yield "program"


def _lost_its_calls(log: MessageLog, script: Script) -> bool:
    """A log may rightly start after a call, and stop before a result."""
    entries = list(dropwhile(lambda entry: entry.kind != "user", log.entries))
    kept = [call.result for turn in script.turns for step in turn.steps for call in step.calls]
    answered = dropwhile(lambda entry: entry.kind not in ("user", "assistant"), reversed(entries))
    calls = sum(entry.kind == "call" for entry in answered)
    results = [entry.text for entry in entries if entry.kind == "tool"]
    if max(calls, len(results)) <= len(kept):
        return False
    text = "".join(kept)
    return max(calls - len(kept), 0) + sum(result not in text for result in results) > max(1, len(kept))


def _outgrew_its_text(log: MessageLog) -> bool:
    """A prompt or tools that were not logged add the same to every bill. Images and the like explain any growth."""
    billed = _billed(log)
    is_explained = any(e.kind == "omitted" and e.text not in ("side request", "branch", "empty") for e in log.entries)
    return bool(billed) and not is_explained and max(billed) - min(billed) > _MUCH_GROWTH + _size(log)


def _billed(log: MessageLog) -> list[int]:
    return [entry.data.input for entry in log.entries if entry.kind == "request" and entry.data]


def _size(log: MessageLog) -> int:
    """In characters, of which a token has several."""
    return len(str(log.tools)) + sum(len(e.text) + len(str(e.data)) * (e.kind == "call") for e in log.entries)


def _is_answered_by_a_program(script: Script) -> bool:
    """People paste output too, but not in most of their messages, and mostly after words of their own."""
    # An app may put the same wrapper around all that its user types.
    opening = script.turns[0].user[:6]
    later = [(before.assistant or "", turn.user[:200].strip()) for before, turn in pairwise(script.turns)]
    later = [(reply, text) for reply, text in later if reply and not text.startswith(opening)]
    forms = Counter(text[:12] for _reply, text in later)
    outputs = sum(_is_output(text, reply, forms[text[:12]] > 2) for reply, text in later)
    return outputs > max(1, (len(script.turns) - 1) / 2)


def _is_output(text: str, reply: str, is_set_form: bool) -> bool:
    line, _break, rest = text.partition("\n")
    if _PERSONAL.search(line[:30]):
        return False
    if _LABELLED.match(line):
        return True
    words = line.split()
    is_data = 2 * sum(bool(_WORD.fullmatch(word)) for word in words) < len(words) and (rest or len(words) > 1)
    return bool((is_data or (rest and is_set_form)) and _COMMAND.search(reply[-500:]))
