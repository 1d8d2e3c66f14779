"""Checks what was read against its log, for signs of misreading in any format. Each sign gives a key of DOUBTS."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import dropwhile, pairwise
from typing import Any

from memory_core.logs.fields import unquoted
from memory_core.logs.reading import SAID, Conversation, LogEntry, MessageLog, key_of
from memory_core.logs.script import Script
from memory_core.logs.script_data import MAX_DEPTH

_MUCH_TEXT = 2000
_MUCH_GROWTH = 10_000
# What a log keeps about its messages, and a model is never sent as text.
_METADATA_KEY = re.compile(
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
_MARKDOWN = re.compile(r"(```\w*|#{1,6} .+|> .+)$")

Lines = dict[int, int]
"""The length of each distinct line, by a hash of its end, since a reader may put a name or a number before it."""


def lines_in(value: Any) -> Lines:
    """Return the lines of words anywhere in the data, other than in metadata. A repeated history counts once."""
    lines: Lines = {}
    _collect_lines(value, lines, depth=0)
    return lines


def _collect_lines(value: Any, lines: Lines, depth: int) -> None:
    """Add a value's lines of words to `lines`, also from inside JSON text."""
    if depth >= MAX_DEPTH:
        return
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        with suppress(RecursionError):
            value = unquoted(value)
    if isinstance(value, str):
        for line in map(str.strip, value.split("\n")):
            if " " in line or not line.isascii():  # Ids and encoded files have no words.
                lines[hash(line[-24:])] = len(line)
    elif isinstance(value, list):
        for item in value:
            _collect_lines(item, lines, depth + 1)
    elif isinstance(value, dict):
        if _is_metadata(str(value.get("type", value.get("key")))) or value.get("thought") is True:
            return
        for key, item in value.items():
            if isinstance(item, str | list | dict) and not _is_metadata(key):
                _collect_lines(item, lines, depth + 1)


def _is_metadata(name: str) -> bool:
    """Return whether a key or a type names metadata. Short names recur in every record, so their answers are cached."""
    return _is_short_metadata(name) if len(name) < 40 else bool(_METADATA_KEY.search(name))


@lru_cache(maxsize=1024)
def _is_short_metadata(name: str) -> bool:
    return bool(_METADATA_KEY.search(name))


def lines_read(items: Iterable[MessageLog | Conversation]) -> Lines:
    """Return the lines of words in the logs' entries, titles and tools."""
    logs = [item for item in items if isinstance(item, MessageLog)]
    in_entries = _lines_in_entries(entry for log in logs for entry in log.entries + log.loose)
    return in_entries | lines_in([[log.title, log.tools] for log in logs])


def _lines_in_entries(entries: Iterable[LogEntry]) -> Lines:
    distinct = {entry.text if entry.kind != "call" else key_of(entry): entry for entry in entries}
    return lines_in([entry.data if entry.kind == "call" else entry.text for entry in distinct.values()])


def is_mostly_unread(logged: Lines, read: Lines) -> bool:
    """Return whether over half of the logged text, and more than a little, is missing from what was read."""
    unread = sum(size for line, size in logged.items() if line not in read)
    return unread > max(_MUCH_TEXT, sum(logged.values()) / 2)


def may_lack_prompts(items: list[MessageLog | Conversation]) -> bool:
    """Return whether a trace may hold prompts that were not read, so that all its text has to be checked.

    A trace also holds much that no model saw. It is spared the check if its bills show that each request was read
    whole.
    """
    logs = [item for item in items if isinstance(item, MessageLog)]
    requests = [log for log in logs if log.reply_at is not None or log.is_aside]
    whole = [log for log in requests if 0 < max(_billed_inputs(log), default=0) <= _characters(log) / 2]
    return len(whole) < len(requests) if requests else any(log.is_root for log in logs)


def is_mostly_aside(records: Iterable[MessageLog], kept: Iterable[MessageLog]) -> bool:
    """Return whether most of what the traced requests held is in no conversation.

    A sub-agent's work is rightly in none, and is known by the call that started it.
    """
    traces: dict[str, list[LogEntry]] = defaultdict(list)
    for log in records:
        if log.trace and log.reply_at is not None:
            traces[log.trace] += (entry for entry in log.entries if entry.kind in SAID)
    if not traces:
        return False
    read = [entry for log in kept for entry in log.entries]
    calls = {key_of(entry) for entry in read if entry.kind == "call"}
    unexplained: list[LogEntry] = []
    for entries in traces.values():
        if calls.isdisjoint(key_of(entry) for entry in entries if entry.kind == "call"):
            unexplained += entries
    lines = _lines_in_entries(read)
    return is_mostly_unread(_lines_in_entries(unexplained) | lines, lines)


def doubts_of(log: MessageLog, script: Script) -> Iterator[str]:
    """Yield the key of each doubt about a script that was read from this log."""
    if _lost_its_calls(log, script) or _outgrew_its_text(log):
        yield "unread"
    is_document = sum(turn.assistant is None and bool(_MARKDOWN.match(turn.user)) for turn in script.turns) > 2
    if is_document or _is_answered_by_a_program(script):
        yield "program"


def _lost_its_calls(log: MessageLog, script: Script) -> bool:
    """Return whether more calls and results were dropped than kept. A log may start or stop in mid-call."""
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
    """Return whether the billed prompts grow far more than the conversation's text could explain.

    A prompt or tools that were not logged add the same to every bill. Images and the like explain any growth.
    """
    billed = _billed_inputs(log)
    is_explained = any(
        entry.kind == "omitted" and entry.text not in ("side request", "branch", "empty") for entry in log.entries
    )
    return bool(billed) and not is_explained and max(billed) - min(billed) > _MUCH_GROWTH + _characters(log)


def _billed_inputs(log: MessageLog) -> list[int]:
    return [entry.data.input for entry in log.entries if entry.kind == "request" and entry.data]


def _characters(log: MessageLog) -> int:
    """Count the characters in a log's tools, texts and arguments. A token has several."""
    arguments = sum(len(str(entry.data)) for entry in log.entries if entry.kind == "call")
    return len(str(log.tools)) + sum(len(entry.text) for entry in log.entries) + arguments


def _is_answered_by_a_program(script: Script) -> bool:
    """Return whether most of the user's later messages look like a program's output.

    People paste output too, but not in most of their messages, and mostly after words of their own.
    """
    # An app may put the same wrapper around all that its user types.
    opening = script.turns[0].user[:6]
    later = [(before.assistant or "", turn.user[:200].strip()) for before, turn in pairwise(script.turns)]
    later = [(reply, text) for reply, text in later if reply and not text.startswith(opening)]
    forms = Counter(text[:12] for _reply, text in later)
    outputs = sum(_is_output(text, reply, forms[text[:12]] > 2) for reply, text in later)
    return outputs > max(1, (len(script.turns) - 1) / 2)


def _is_output(text: str, reply: str, is_set_form: bool) -> bool:
    """Return whether a user's message looks like a program's output.

    Args:
        text: The start of the message.
        reply: The reply before it, which may end in a command.
        is_set_form: Whether several of the user's messages open in the same way.
    """
    line, _break, rest = text.partition("\n")
    if _PERSONAL.search(line[:30]):
        return False
    if _LABELLED.match(line):
        return True
    words = line.split()
    is_data = 2 * sum(bool(_WORD.fullmatch(word)) for word in words) < len(words) and (rest or len(words) > 1)
    return bool((is_data or (rest and is_set_form)) and _COMMAND.search(reply[-500:]))
